"""The blend on graphs that are large or dense enough for its bounds to apply."""

from pathlib import Path

import edgestep
import h5py
import numpy as np
import pytest
from conftest import command, embed

KEYS = {"model.purpose": "recommendations", "data.bipartite": True, "model.dimension": 16}


def tastes(users: int, items: int, each: int) -> np.ndarray:
    """Marks each user's items, which follow hidden vectors of 6 numbers."""
    random = np.random.default_rng(0)
    liking = random.normal(size=(users, 6)) @ random.normal(size=(6, items))
    liking += random.gumbel(size=liking.shape)
    return liking >= np.sort(liking)[:, [-each]]


def train(known: np.ndarray, epochs: int = 5) -> edgestep.Embeddings:
    np.savetxt("plays.txt", np.argwhere(known), "%d")
    embed("plays.txt", KEYS | {"train.epochs": epochs})
    return edgestep.load("run")


@pytest.mark.slow
def test_users_with_more_edges_than_any_bound_are_served_as_well_as_by_ease():
    liked = tastes(200, 3000, 1000)
    hidden = liked & (np.random.default_rng(1).random(liked.shape) < 0.03)
    known = (liked & ~hidden).astype(float)
    hits = sum(
        hidden[int(link.source), int(link.target)] for link in train(known).recommend(top=20)
    )

    # EASE (Steck 2019) in its dual form, with the penalty that suits the hidden edges best.
    best = 0
    for penalty in (100, 1000, 10_000):
        solved = np.linalg.solve(known @ known.T + penalty * np.eye(len(known)), known)
        scores = known @ known.T @ solved / (1 - (known * solved).sum(0)) - 1e6 * known
        best = max(best, np.take_along_axis(hidden, np.argsort(-scores)[:, :20], 1).sum())
    assert hits > 0.9 * best


def test_the_factors_are_the_leading_singular_vectors():
    known = tastes(300, 200, 40)
    stored = train(known, epochs=0)
    ids = np.array(stored.ids, int)
    arcs = known[ids[stored.sides == 0]][:, ids[stored.sides == 1]]
    roots = [np.sqrt(arcs.sum(axis))[:, None] for axis in (1, 0)]
    left, _, right = np.linalg.svd(arcs / roots[0] / roots[1].T)
    with h5py.File("run/embeddings.h5") as file:
        factors = file["factors"][...]
    assert factors.shape[1] == 32
    for side, expected in enumerate((left, right.T)):
        found = factors[stored.sides == side] * roots[side]
        np.testing.assert_allclose(found.T @ found, np.eye(32), atol=1e-3)
        np.testing.assert_allclose(abs((found[:, :7] * expected[:, :7]).sum(0)), 1, atol=1e-3)


@pytest.fixture
def with_a_loner() -> edgestep.Embeddings:
    """No route leads anywhere from user 400, who shares their one item with nobody."""
    known = np.pad(tastes(400, 1500, 30), (0, 1))
    known[-1, -1] = True
    return train(known)


def test_lists_are_full_where_the_routes_reach_too_few(with_a_loner: edgestep.Embeddings):
    stored = with_a_loner
    items = {name for name, side in zip(stored.ids, stored.sides, strict=True) if side == 1}
    assert len({link.target for link in stored.recommend("400", 300, side="source")}) == 300
    everything = stored.recommend("7", 2000, side="source")
    assert len(everything) == len(items) - 30
    worst = everything[-40:]
    found = stored.recommend("7", 100, side="source", among=[link.target for link in worst])
    assert [(link.target, link.score) for link in found] == [
        (link.target, link.score) for link in worst
    ]
    best = stored.recommend("7", 10, side="source")
    assert len({link.target for link in best} & {link.target for link in everything[:10]}) >= 9


def test_every_way_to_ask_gives_the_same_scores(with_a_loner: edgestep.Embeddings):
    links = with_a_loner.recommend(top=5)
    scores = with_a_loner.score([link[:2] for link in links])
    np.testing.assert_allclose(scores, [link.score for link in links], atol=1e-5)
    # For so few sources, the command reads only the rows that it needs.
    table = command("recommend", "run/embeddings.h5", 7, 400, "--side", "source", "--top", 5)[0]
    rows = [line.split(",") for line in table.splitlines()[1:]]
    expected = [link for link in links if link.source in ("7", "400")]
    assert [tuple(row[:2]) for row in rows] == [link[:2] for link in expected]
    assert [float(row[-1]) for row in rows] == pytest.approx(
        [link.score for link in expected], abs=1e-4
    )


def test_extend_gives_a_copy_of_a_user_that_users_list_and_finds_a_new_item():
    known = tastes(400, 600, 30)
    old = train(known)
    fans = np.flatnonzero(known[:, known.sum(0).argmax()])
    lines = [f"twin {item}\n" for item in np.flatnonzero(known[7])]
    Path("more.txt").write_text("".join(lines + [f"{fan} sequel\n" for fan in fans[::2]]))
    command("extend", "run/embeddings.h5", "more.txt", "-o", "grown.h5")
    grown = edgestep.load("grown.h5")
    before = {link.target for link in old.recommend("7", 20, side="source")}
    assert len(before & {link.target for link in grown.recommend("twin", 20)}) >= 15
    others = grown.recommend([str(fan) for fan in fans[1::2]], 50, side="source")
    assert sum(link.target == "sequel" for link in others) > len(fans) / 4


def test_damaged_factors_are_refused():
    train(tastes(40, 40, 5), epochs=0)
    with h5py.File("run/embeddings.h5", "r+") as file:
        del file["factors"]
        file["factors"] = np.zeros((3, 2), "f4")
    assert "does not fit" in command("recommend", "run/embeddings.h5", "--all", status=2)[1]


def test_an_older_file_is_fitted_again_to_the_quality_of_a_new_one():
    liked = tastes(400, 600, 40)
    hidden = liked & (np.random.default_rng(1).random(liked.shape) < 0.2)

    def hits(stored: edgestep.Embeddings) -> int:
        return sum(hidden[int(link.source), int(link.target)] for link in stored.recommend(top=20))

    new = hits(train(liked & ~hidden))
    with h5py.File("run/embeddings.h5", "r+") as file:
        del file["factors"], file["blend"]
        file["blend"] = [0.5, -0.2, 0.5, 0.5]
        file.attrs["format_version"] = 2
    by_chance = hidden.sum() * 20 / 560
    assert hits(edgestep.load("run")) > 0.95 * new > 5 * by_chance

"""Recommendations from a history, their explanations, and questions that read little."""

import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import edgestep
import h5py
import numpy as np
import pandas as pd
import pytest
from conftest import BUILD, SOURCE, command, communities, refusal
from edgestep import WatchYourStep

PURPOSES = ["links", "recommendations", "features"]
GENRES = 6


def plays(users: int = 120, each: int = 8) -> np.ndarray:
    """User u takes items of the genre u mod 6. Item i, from 1,000 on, has the genre i mod 6."""
    random = np.random.default_rng(0)
    return np.array(
        [
            (user, 1002 + user % GENRES + GENRES * item)
            for user in range(users)
            for item in random.choice(20, each, replace=False)
        ]
    )


def fitted(purpose: str, edges: np.ndarray | None = None, **parameters: object) -> WatchYourStep:
    epochs = {"links": 50, "recommendations": 10}.get(purpose)
    parameters = {"bipartite": True, "epochs": epochs, "dimension": 16, "threads": 1} | parameters
    return WatchYourStep(purpose=purpose, **parameters).fit(plays() if edges is None else edges)


def table(*arguments: object, stdin: str | None = None) -> pd.DataFrame:
    return pd.read_csv(io.StringIO(command(*arguments, stdin=stdin)[0]), dtype=str)


@pytest.mark.parametrize("purpose", PURPOSES)
@pytest.mark.parametrize("kind", [{}, {"bipartite": False}, {"bipartite": False, "directed": True}])
def test_a_history_gets_its_genres_each_because_of_an_item_of_that_genre(purpose, kind):
    edges = plays()
    if not kind.get("bipartite", True):  # Items link to each other, within their genres.
        edges = np.c_[edges[:, 0] + 1002, edges[:, 1]]
        edges = edges[edges[:, 0] != edges[:, 1]]
    own = [1002, 1008, 1014, 1003, 1009, 1015]
    links = fitted(purpose, edges, **kind).recommend("new", 6, history=own, explain=True)
    assert len(links) == 6 and not {link.target for link in links} & set(own)
    for link in links:
        assert link.source == "new" and link.because in own
        assert link.because % GENRES == link.target % GENRES


def test_a_history_and_its_reasons_follow_a_ridge_regression():
    edges, own = plays(), [1002, 1003, 1009, 1040]
    model = fitted("links", edges)
    items = sorted(set(edges[:, 1]))
    vectors = model.transform(items).astype(float)
    sums = np.array([model.transform(edges[edges[:, 0] == u, 1]).sum(0) for u in range(120)])
    sums = sums.astype(float) / np.sqrt(8)
    queries = np.roll(model.transform(range(120)), 8, axis=1) / 2
    moments = sums.T @ sums
    ridge = np.linalg.solve(moments + 0.01 * np.trace(moments) / 16 * np.eye(16), sums.T @ queries)
    parts = pd.DataFrame(model.transform(own) / 2 @ ridge @ vectors.T, own, items).drop(columns=own)

    links = model.recommend(history={7: own}, top=40, explain=True)
    best = parts.sum().nlargest(40)
    assert [link.target for link in links] == list(best.index)
    np.testing.assert_allclose([link.score for link in links], best, atol=1e-3)
    assert [link.because for link in links] == list(parts[best.index].idxmax())


def test_a_history_stands_alone_and_takes_the_filters():
    model = fitted("recommendations")
    own = [1003, 1009, 1015]
    new = model.recommend("new", 20, history=own)
    changed = model.recommend(0, 20, history=own)
    assert [link[1:] for link in changed] == [link[1:] for link in new]
    frame = pd.DataFrame({"user": ["other", "new", "new", "new", "new"], "item": [1002, *own, 5]})
    with pytest.warns(UserWarning, match="1 edge to a node that the graph lacks"):
        both = model.recommend(top=20, history=frame)
    assert [link[:3] for link in both[20:]] == [link[:3] for link in new]

    first, second, third = (link.target for link in new[:3])
    options = {"among": [first, third, second], "exclude": [("new", second), ("other", first)]}
    assert [link.target for link in model.recommend("new", history=own, **options)] == [
        first,
        third,
    ]
    assert model.recommend("new", 20, history=own) == new
    fans = model.recommend("sequel", 5, "target", history=[1, 7, 13])
    assert [link.target % GENRES for link in fans] == [1] * 5

    assert "no edge to a node of the graph" in refusal(model.recommend, "new", history=[5])
    assert "gives 'x' no edge" in refusal(model.recommend, "x", history={"new": own})
    assert "history.verbatim" in refusal(model.recommend, history={"7": own, "7.0": own})
    assert "`history`" in refusal(model.recommend, "new")


def test_the_command_reads_a_history_as_the_graph_was_read():
    edges = plays()
    frame = pd.DataFrame({"item": edges[:, 1], "plays": 1 + edges.sum(1) % 3, "user": edges[:, 0]})
    frame.to_csv("plays.csv", index=False)
    columns = {"data.edges.source": "user", "data.edges.target": "item"}
    model = fitted("recommendations", "plays.csv", weighted=True, settings=columns)
    model.save("e.h5")
    history = "plays,item,user\n500,1002,ann\n1,1003,ann\n1,1002,bob\n500,1003,bob\n"
    options = "--history", "-", "--top", 3, "--explain"
    found = table("recommend", "e.h5", "--all", *options, stdin=history)
    assert list(found) == ["source", "target", "rank", "score", "because"]
    assert list(found.source + found.because) == ["ann1002"] * 3 + ["bob1003"] * 3
    expected = model.recommend(
        top=3, history=pd.read_csv(io.StringIO(history), dtype={"item": str})
    )
    assert list(found.target) == [link.target for link in expected]

    plain = "recommend", "e.h5", "ann", "--history", "-"
    assert "history.weighted" in command(*plain, stdin="ann 1002\n", status=2)[1]
    assert len(table(*plain, "--set", "history.weighted=false", stdin="ann 1002\n")) == 10


def test_a_link_back_is_explained_by_the_edge_that_came():
    # A follower is nearly always followed back, and nothing else says who follows whom.
    random = np.random.default_rng(0)
    edges = random.integers(300, size=(900, 2))
    edges = np.r_[edges, edges[:800, ::-1]]
    model = fitted("recommendations", edges, bipartite=False, directed=True, epochs=1)
    owed = {(v, u) for u, v in edges[800:900].tolist()}
    links = [link for link in model.recommend(top=1, explain=True) if link[:2] in owed]
    assert len(links) > 60
    assert np.mean([link.because == link.target for link in links]) > 0.9


def test_a_source_that_has_only_attributes_is_ranked_by_the_product():
    users = pd.DataFrame({"taste": [f"genre {user % GENRES}" for user in range(121)]})
    users = users.rename_axis("user")
    model = WatchYourStep(purpose="recommendations", bipartite=True, dimension=16, epochs=30)
    model.fit(plays(), attributes={"source": users}, output="e.h5")
    links = model.recommend(120, 3, explain=True)
    query = np.roll(model.transform([120])[0], 8) / 2
    products = model.transform([link.target for link in links]) @ query
    np.testing.assert_allclose([link.score for link in links], products, atol=1e-5)
    np.testing.assert_allclose(model.score([link[:2] for link in links]), products, atol=1e-5)
    assert [(link.target % GENRES, link.because) for link in links] == [(0, None)] * 3
    found = table("recommend", "e.h5", 120, "--top", 3)
    np.testing.assert_allclose(found.score.astype(float), products, atol=1e-4)


@pytest.mark.parametrize("name", ["b406864/holdout", "bd11a55/blend", "bd11a55/default_features"])
def test_released_files_take_a_history_and_explain(name):
    stored = edgestep.load(SOURCE / "tests/release" / name / "finished")
    own = stored.ids[:3]
    links = stored.recommend("new", 4, history=own, explain=True)
    assert len(links) == 4 and all(link.because in own for link in links)


def test_a_kept_ranker_answers_as_a_fresh_one_from_any_thread():
    model = fitted("recommendations")
    for ask in (model.recommend, model.similar):
        everyone = ask(list(range(120)), 5)
        with ThreadPoolExecutor(3) as threads:
            single = [link for own in threads.map(ask, range(120), [5] * 120) for link in own]
        np.testing.assert_allclose(
            [link.score for link in single], [link.score for link in everyone], atol=1e-5
        )
        assert np.mean([a[:3] == b[:3] for a, b in zip(single, everyone, strict=True)]) > 0.98


@pytest.mark.parametrize("purpose", PURPOSES)
def test_score_gives_few_pairs_from_the_file_what_it_gives_in_memory(purpose):
    model = fitted(purpose)
    model.save("e.h5")
    pairs = [(user, 1002 + 7 * user) for user in range(12)] + [(3, 5)]
    with pytest.warns(UserWarning):
        expected = model.score(pairs)
    found = table("score", "e.h5", "-", stdin="".join(f"{u} {v}\n" for u, v in pairs))
    np.testing.assert_allclose(found.score.astype(float), expected, rtol=1e-4, atol=1e-6)


@pytest.mark.slow
def test_an_approximate_search_finds_nearly_the_exact_lists():
    model = WatchYourStep(purpose="features", dimension=16).fit(communities(6000), output="e.h5")
    for ask in (model.similar, model.recommend):
        exact = {link[:2] for link in ask(None, 5)}
        found = {link[:2] for link in ask(None, 5, search="approximate")}
        assert len(found) == len(exact) and len(found & exact) > 0.95 * len(exact)
    assert "`search`" in refusal(model.similar, 1, search="quick")
    assert len(table("similar", "e.h5", "--all", "--top", 1, "--search", "approximate")) == 6000


@pytest.mark.slow
def test_score_for_one_pair_does_not_load_the_table():
    nodes = 400_000
    with h5py.File("e.h5", "w") as file:
        file.attrs.update(format="edgestep embeddings", format_version=3, purpose="links")
        file["node_ids"] = np.arange(nodes).astype("S6")
        file["edge_index"], file["attention"] = [[0], [1]], [1.0]
        vectors = file.create_dataset("embeddings", (nodes, 128), "f4")
        vectors[7], vectors[nodes - 1] = 2, 3
    Path("pair.txt").write_text(f"7 {nodes - 1}\n")
    # A child's peak includes its parent's, so the parent is a small process.
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    words = [sys.executable, "-c", script, BUILD / "edgestep", "score", "e.h5", "pair.txt"]
    _, row, kibibytes = subprocess.check_output(words, text=True).split()
    assert row == f"7,{nodes - 1},{2 * 3 * 64}"
    assert 1024 * int(kibibytes) < nodes * 128 * 4 / 3

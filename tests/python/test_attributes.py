"""data.attributes: its files, what the purposes make of it, and extend."""

import re
import subprocess
from pathlib import Path

import edgestep
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from conftest import (
    BUILD,
    command,
    communities,
    embed,
    read_all,
    refusal,
    sets,
    train,
    write_hdf5,
    write_sqlite,
)

NODES = 120
SMALL = {"model.dimension": 16, "run.threads": 1}
FEATURES = SMALL | {"model.purpose": "features"}
LINKS = SMALL | {"train.epochs": 20}


def words(nodes=NODES, seed=0):
    """Counts of 12 words, of which each community favours its own four."""
    favoured = np.arange(12) // 4 == np.arange(nodes)[:, None] % 3
    return np.random.default_rng(seed).poisson(np.where(favoured, 1.2, 0.1)).astype(float)


def vectors(file="run/embeddings.h5"):
    """By the nodes' ids, which are numbers."""
    stored = read_all(file)
    return stored["embeddings"][np.argsort(stored["node_ids"].astype(int))]


def trained_with(attributes, keys=FEATURES):
    communities()
    embed("graph.txt", keys | {"data.attributes": attributes})
    return vectors()


def share_in_own_community(known, new, first_id):
    """How many of the new nodes lie nearest to the mean of their own community."""
    means = np.array([known[community::3].mean(0) for community in range(3)])
    found = (new @ (means - means.mean(0)).T).argmax(1)
    return np.mean(found == (first_id + np.arange(len(new))) % 3)


def extend(*arguments, **options):
    return command("extend", "run/embeddings.h5", *arguments, "-o", "more.h5", **options)


def films(count=NODES):
    ids = np.arange(count)
    return pd.DataFrame(
        {
            "id": ids,
            "title": [f"T{i}" for i in ids],
            "year": 1950 + 20 * (ids % 3) + ids % 7,
            "country": np.array(["fr", "jp", "br"])[ids % 3],
            "genres": np.array(["Drama|War", "Comedy", "Drama|Comedy", "War"])[ids % 4],
            "seen": pd.date_range("2020-01-01", periods=count).strftime("%Y-%m-%d"),
        }
    )


# Files


def test_every_form_of_a_matrix_gives_the_same_vectors_in_any_order_of_its_rows():
    matrix = words()
    np.save("dense.npy", matrix)
    expected = trained_with("dense.npy")
    order = np.random.default_rng(1).permutation(NODES)
    mixed, halves = matrix[order], sp.coo_matrix(matrix / 2)
    twice = [np.tile(part, 2) for part in (halves.data, halves.row, halves.col)]
    sp.save_npz("coo.npz", sp.coo_matrix((twice[0], twice[1:]), matrix.shape))
    sp.save_npz("csc.npz", sp.csc_matrix(matrix))
    np.savez("named.npz", values=mixed, ids=order)
    rows = sp.csr_matrix(mixed)
    parts = {"m/data": rows.data, "m/indices": rows.indices, "m/indptr": rows.indptr}
    write_hdf5("group.h5", parts | {"m/shape": rows.shape, "names": order.astype("S3")})
    pd.DataFrame(mixed, pd.Index(order, name="id")).to_csv("numbered.csv")
    np.savetxt("bare.txt", np.c_[order, mixed], "%d")
    columns = {"node": order} | {f"w{i}": mixed[:, i] for i in range(12)}
    write_sqlite("table.db", {"words": columns})
    pd.DataFrame({"id": order, "words": list(mixed)}).to_parquet("lists.parquet")
    for source in (
        *"coo.npz csc.npz named.npz numbered.csv bare.txt table.db".split(),
        {"file": "group.h5", "ids": "names"},
        {"file": "lists.parquet", "dataset": "words"},
    ):
        np.testing.assert_array_equal(trained_with(source), expected, str(source))


@pytest.mark.slow
def test_anndata_is_matched_by_the_names_of_its_cells_and_of_its_genes():
    import anndata

    matrix = words(NODES + 9)
    np.save("dense.npy", matrix[:NODES])
    expected = trained_with("dense.npy")
    cells = anndata.AnnData(sp.csr_matrix(matrix), obsm={"dense": matrix})
    cells.var_names = [f"gene{i}" for i in range(12)]
    cells[:NODES][::-1].copy().write_h5ad("old.h5ad")
    np.testing.assert_array_equal(
        trained_with({"file": "old.h5ad", "dataset": "obsm/dense"}), expected
    )
    np.testing.assert_array_equal(trained_with("old.h5ad"), expected)
    placed = []
    for genes in (slice(None), slice(None, None, -1)):
        cells[NODES:, genes].copy().write_h5ad("new.h5ad")
        extend("--attributes", "new.h5ad", "--overwrite")
        placed.append(vectors("more.h5"))
    np.testing.assert_array_equal(*placed)
    cells[NODES:, 1:].copy().write_h5ad("new.h5ad")
    _, said = extend("--attributes", "new.h5ad", "--overwrite", status=2)
    assert "lacks the column 'gene0'" in said


def test_a_table_says_what_it_took_each_column_for_however_it_is_spelt():
    table = films()
    table.to_csv("films.csv", index=False)
    communities()
    log = embed("graph.txt", FEATURES | {"data.attributes": "films.csv"}).log
    assert "numbers: 'year'; dates: 'seen'; categories: 'country'; words: 'genres'" in log
    assert "no two rows share a value: 'title'" in log
    expected = vectors()
    table["year"] = table["year"] / 4
    table["genres"] = table["genres"].str.upper().str.replace("|", ",\n")
    table[::-1].reset_index(drop=True).to_csv("saved.csv", sep=";", decimal=",")
    np.testing.assert_allclose(trained_with("saved.csv"), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.assign(id="f" + table.title), "none of its 120 rows are nodes"),
        (lambda table: table.iloc[[*range(NODES), 7]], "has several rows for '7'"),
        (lambda table: table.assign(year=[*table.year[1:], "199x"]), "but '119' has '199x'"),
        (lambda table: table[["id", "title"]], "no attribute in which some nodes agree"),
        (lambda table: table.drop(columns="id").iloc[:, 1:], "--set data.attributes.id=year"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(change, message):
    change(films()).to_csv("films.csv", index=False)
    assert message in refusal(trained_with, "films.csv")


def test_a_doubtful_matrix_is_refused_with_its_cause():
    matrix = words()
    np.save("words.npy", matrix)
    np.savetxt("from_one.txt", communities() + 1, "%d")
    said = refusal(embed, "from_one.txt", FEATURES | {"data.attributes": "words.npy"})
    assert "the graph seems to count from 1 to 120" in said
    np.savez("two.npz", first=matrix, second=matrix)
    assert "set data.attributes.dataset" in refusal(trained_with, "two.npz")
    matrix[5, 2] = np.inf
    np.save("words.npy", matrix)
    assert "row 5, column 2: inf" in refusal(trained_with, "words.npy")


def test_the_labels_of_the_probe_cannot_be_attributes():
    films().to_csv("films.csv", index=False)
    keys = FEATURES | {"evaluate.labels": {"file": "films.csv", "node": "id", "label": "country"}}
    assert "would show the embeddings the labels" in refusal(trained_with, "films.csv", keys)
    trained_with({"file": "films.csv", "columns": ["year", "genres"]}, keys)


# Purposes


def test_a_node_without_edges_gets_the_ridge_regression_of_its_scaled_attributes():
    random = np.random.default_rng(2)
    raw = np.c_[words(NODES + 9)[:, ::3], random.lognormal(9, 2, NODES + 9)]
    raw[::10, -1] = np.nan
    np.savez("mixed.npz", values=raw[5:], ids=np.arange(5, len(raw)))
    degrees = np.bincount(communities().ravel(), minlength=len(raw))[5:]
    run = embed("graph.txt", FEATURES | {"data.attributes": "mixed.npz"})
    assert "124 nodes with and 5 without; 9 rows with no edges" in run.log
    assert run.metrics["graph"]["nodes_without_attributes"] == 5
    assert np.linalg.norm(vectors(), axis=1).min() > 0.01

    def scaled(column):
        known = column[~np.isnan(column)]
        centre = np.quantile(known, 0.5, method="lower")
        gaps = abs(known - centre)[known != centre]
        rarity = 1 + np.log((1 + len(known)) / (1 + len(gaps)))
        spread = np.quantile(gaps, 0.5, method="lower")
        return np.nan_to_num(rarity * np.arcsinh((column - centre) / spread))

    x = np.apply_along_axis(scaled, 0, raw[5:])
    x = np.c_[np.ones(len(x)), x / np.sqrt(1 + (x**2).sum(1, keepdims=True))]
    weighted, y = x.T * degrees / (degrees + 2), vectors()[5:]
    weights = np.linalg.solve(weighted @ x + np.diag([0] + [1.5] * 5), weighted @ y)
    np.testing.assert_allclose(y[-9:], x[-9:] @ weights, atol=2e-3)


def test_features_keep_attributes_that_neighbours_do_not_share_and_the_graph_beside_them():
    kind = np.arange(NODES) // 3 % 3
    np.save("kinds.npy", np.eye(3)[kind])
    communities()
    log = embed("graph.txt", FEATURES | {"data.attributes": "kinds.npy"}).log
    assert float(re.search(r"a correlation of (\S+)", log)[1]) < 0.08
    found = vectors()
    assert share_in_own_community(found, found, 0) > 0.9
    means = np.array([found[kind == own].mean(0) for own in range(3)])
    assert ((found @ means.T).argmax(1) == kind).all()


def test_the_agreement_is_the_correlation_of_the_ends_of_edges():
    edges = communities()
    np.save("kinds.npy", np.eye(3)[np.arange(NODES) % 3])
    log = embed("graph.txt", FEATURES | {"data.attributes": "kinds.npy"}).log
    alike = np.mean(edges[:, 0] % 3 == edges[:, 1] % 3)
    found = float(re.search(r"a correlation of (\S+)", log)[1])
    assert found == pytest.approx((alike - 1 / 3) / (2 / 3), abs=0.03)


def test_links_of_nodes_without_edges_lead_into_their_community():
    np.save("words.npy", words(NODES + 30))
    table = trained_with("words.npy", LINKS)
    scores = table[NODES:, :8] @ table[:NODES, 8:].T + table[NODES:, 8:] @ table[:NODES, :8].T
    assert np.mean(scores.argmax(1) % 3 == np.arange(30) % 3) > 0.8


def write_plays():
    """Users and films share the numbers, and a user plays films of the same remainder."""
    random = np.random.default_rng(3)
    users = np.repeat(np.arange(60), 6)
    plays = pd.DataFrame({"user": users, "film": 3 * random.integers(0, 20, 360) + users % 3})
    plays.to_csv("plays.csv", index=False)
    films(66).rename(columns={"id": "film"}).to_csv("films.csv", index=False)
    return LINKS | {"model.purpose": "recommendations", "data.bipartite": True}


def test_each_side_has_its_own_attributes_and_places_its_nodes_without_edges():
    keys = write_plays()
    np.save("users.npy", words(66) + 5 * np.repeat(np.eye(3)[np.arange(66) % 3], 4, 1))
    said = refusal(embed, "plays.csv", keys | {"data.attributes": "users.npy"})
    assert "set data.attributes.side" in said
    sources = [{"file": "users.npy", "side": "source"}, "films.csv"]
    embed("plays.csv", keys | {"data.attributes": sources})
    stored = read_all("run/embeddings.h5")
    assert np.linalg.norm(stored["factors"], axis=1).min() > 0
    ids, table, is_film = stored["node_ids"].astype(int), stored["embeddings"], stored["sides"] == 1
    for side in (is_film, ~is_film):
        scores = np.roll(table[side & (ids >= 60)], 8, 1) @ table[~side].T
        np.testing.assert_array_equal(ids[~side][scores.argmax(1)] % 3, np.arange(6) % 3)


def test_nodes_without_edges_are_recommended_by_their_attributes_whatever_the_blend():
    embed("plays.csv", write_plays() | {"data.attributes": "films.csv"})
    with h5py.File("run/embeddings.h5", "a") as stored:
        stored["blend"][:] *= -1
        del stored["blend"].attrs["crc32"]
    found, new = edgestep.load("run/embeddings.h5"), [str(film) for film in range(60, 66)]
    links = found.recommend(map(str, range(60)), 1, "source", among=new)
    links += found.recommend(new, 5, "target")
    assert [int(link.source) % 3 for link in links] == [int(link.target) % 3 for link in links]
    assert not {link.target for link in found.recommend(["0"], 40, "source")} & set(new)


# Growth, and runs


def test_extend_gives_a_node_the_vector_that_its_attributes_got_in_training():
    table = films(NODES + 6)
    table.to_csv("films.csv", index=False)
    before = trained_with("films.csv")
    twins = table[NODES:].assign(id=table.id[NODES:] + 6, extra="x")
    twins.iloc[:, ::-1].to_csv("new: films.csv", index=False)
    out, _ = extend("--attributes", "new: films.csv")
    assert "added 6 nodes, 6 with attributes, and 0 edges" in out
    np.testing.assert_array_equal(vectors("more.h5"), np.r_[before, before[NODES:]])
    twins.drop(columns="year").to_csv("short.csv", index=False)
    _, said = extend("--attributes", "short.csv", "--overwrite", status=2)
    assert "needs the column 'year'" in said


def test_extend_mixes_edges_with_attributes_and_goes_on_from_either():
    matrix = words(NODES + 3)
    np.save("old.npy", matrix[:NODES])
    old = trained_with("old.npy")
    np.savez("new.npz", values=matrix[[NODES, NODES]], ids=[200, 201])
    Path("new.txt").write_text("200 4\n201 202\n203 4\n")
    extend("new.txt", "--attributes", "new.npz")
    both, by_attributes, by_new_neighbour, by_edges = vectors("more.h5")[NODES:]
    np.testing.assert_array_equal(by_edges, old[4])
    np.testing.assert_array_equal(by_new_neighbour, by_attributes)
    shares = np.linalg.lstsq(np.c_[by_attributes, by_edges], both)[0]
    assert shares.sum() == pytest.approx(1, abs=1e-4) and shares.min() > 0.05
    np.save("nameless.npy", matrix[NODES:])
    assert "has no ids" in extend("--attributes", "nameless.npy", "--overwrite", status=2)[1]


def test_a_warm_start_turns_the_map_with_the_vectors():
    matrix = words(NODES + 30)
    np.save("words.npy", matrix)
    trained_with("words.npy")
    Path("run/embeddings.h5").rename("first.h5")
    turned = trained_with("words.npy", FEATURES | {"model.warm_start": "first.h5", "train.seed": 1})
    np.savez("twins.npz", values=matrix[NODES:], ids=np.arange(30) + NODES + 30)
    extend("--attributes", "twins.npz")
    np.testing.assert_allclose(vectors("more.h5")[-30:], turned[NODES:], atol=0.15)


def test_a_run_resumes_only_with_the_attributes_that_it_had():
    communities()
    np.save("words.npy", words())
    config = {"data.edges": "graph.txt", "model.kind": "watch_your_step", "run.output": "run"}
    keys = SMALL | {"data.attributes": "words.npy", "train.epochs": 2}
    train(config, keys)
    train(config, keys | {"train.epochs": 3}, resume=True)
    assert "attributes/embeddings" in read_all("run/embeddings.h5")
    np.save("words.npy", words(seed=1))
    assert "attributes" in refusal(train, config, keys | {"train.epochs": 4}, resume=True)


@pytest.mark.slow
def test_tune_judges_trials_with_their_attributes():
    communities()
    kind = np.arange(NODES) // 3 % 3
    np.save("kinds.npy", np.eye(3)[kind])
    np.savetxt("kinds.txt", np.c_[np.arange(NODES), kind], "%d")
    Path("job.yaml").write_text("model: {kind: watch_your_step}\nrun: {output: run}")
    keys = {"data.edges": "graph.txt", "data.attributes": "kinds.npy"}
    keys |= {"evaluate.labels": "kinds.txt"}
    result = edgestep.tune("job.yaml", FEATURES | keys | {"tune.space": {"model.hops": [4, 9]}})
    assert result["validation_accuracy"] > 0.9


@pytest.mark.slow
def test_a_damaged_map_is_refused():
    films().to_csv("films.csv", index=False)
    trained_with("films.csv")
    with h5py.File("run/embeddings.h5", "a") as stored:
        fields = stored["attributes/0/fields"]
        fields[1, 2] += 1000
        del fields.attrs["crc32"]
    assert "damaged" in extend("--attributes", "films.csv", status=2)[1]


@pytest.mark.slow
@pytest.mark.parametrize("purpose", ["features", "links"])
def test_hashed_words_stay_within_the_plan_and_give_the_same_bits_on_any_threads(purpose):
    nodes = 20_000
    command("generate", "communities", "-o", "graph.txt", f"--nodes={nodes}")
    columns = np.random.default_rng(0).integers(0, 30_000, 60 * nodes) * 30_000
    offsets = 60 * np.arange(nodes + 1)
    hashed = sp.csr_matrix((np.ones(len(columns), "f4"), columns, offsets), (nodes, 2**30))
    sp.save_npz("hashed.npz", hashed, compressed=False)
    keys = {"data.attributes": "hashed.npz", "model.purpose": purpose, "model.dimension": 32}
    keys |= {"run.device": "cpu"} | ({"train.epochs": 1} if purpose == "links" else {})
    for threads in (1, 3):
        done = subprocess.run(
            ["/usr/bin/time", "-f", "peak %M", BUILD / "edgestep", "embed", "graph.txt"]
            + ["-o", f"{threads}.h5", *sets(keys | {"run.threads": threads})],
            capture_output=True,
            text=True,
            check=True,
        )
        peak = int(re.search(r"peak (\d+)", done.stderr)[1]) / 1024
        assert peak <= float(re.search(r"memory: ([\d.]+) MiB", done.stderr)[1]) < 200
    assert Path("1.h5").read_bytes() == Path("3.h5").read_bytes()

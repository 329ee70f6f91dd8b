"""Tables of vectors, and the graphs of their nearest neighbours."""

import re

import h5py
import numpy as np
import pytest
import scipy.sparse
from conftest import NETWORK, read_all, refusal, train, write_hdf5
from scipy.spatial.distance import cdist

K = 5
QUICK = {"data.directed": True, "graph.k": K, "train.epochs": 0, "model.dimension": 2}
QUICK |= {"model.start": "random"}


def stored_neighbours(file: str = "run/embeddings.h5") -> list[np.ndarray]:
    sources, targets = read_all(file)["edge_index"]
    return np.split(targets, np.flatnonzero(np.diff(sources)) + 1)


def join(file: str, keys: dict[str, object] | None = None) -> str:
    """Embeds a file of points into run/, and returns the log."""
    config = {"data.points": file, "model.kind": "watch_your_step", "run": NETWORK["run"]}
    return str(train(config, QUICK | (keys or {})).log)


def true_recall(points: np.ndarray, found: list[np.ndarray], metric: str = "euclidean") -> float:
    """The share of the neighbours that are no farther than the Kth nearest, for the last points."""
    rows = np.arange(len(points))[-500:]
    distances = cdist(points[rows], points, metric)
    distances[np.arange(len(rows)), rows] = np.inf
    limits = np.partition(distances, K - 1, axis=1)[:, K - 1] * (1 + 1e-9)
    hits = [np.sum(distances[i, found[row]] <= limits[i]) for i, row in enumerate(rows)]
    return float(np.mean(hits)) / K


@pytest.mark.parametrize("coordinates", [3, 12])
def test_the_cosine_takes_no_notice_of_lengths(coordinates: int) -> None:
    random = np.random.default_rng(0)
    points = random.normal(size=(60, coordinates)) * np.exp(3 * random.normal(size=(60, 1)))
    np.save("points.npy", points)
    join("points.npy", {"graph.metric": "cosine"})
    assert true_recall(points, stored_neighbours(), "cosine") == 1
    assert true_recall(points, stored_neighbours()) < 0.5


def test_the_only_table_of_a_file_is_found_among_its_lists() -> None:
    points = np.random.default_rng(0).normal(size=(30, 4))
    names = [f"cell {i}" for i in range(30)]
    write_hdf5("cells.h5", {"obs/names": names, "obs/size": np.arange(30), "obsm/pca": points})
    join("cells.h5")
    assert true_recall(points, stored_neighbours()) == 1


def test_points_that_leave_a_doubt_are_refused() -> None:
    points = np.random.default_rng(0).normal(size=(30, 4))
    np.savez("two.npz", pca=points, umap=points[:, :2])
    assert re.search("set data.points.dataset .* 'pca', 'umap'", refusal(join, "two.npz"))
    np.savez("lists.npz", x=points[:, 0], y=points[:, 1])
    assert "has 'x', 'y', but no table" in refusal(join, "lists.npz")
    sparse = scipy.sparse.csr_array(points)
    scipy.sparse.save_npz("sparse.npz", sparse)
    assert "must be dense" in refusal(join, "sparse.npz")
    parts = {f"X/{part}": getattr(sparse, part) for part in ("data", "indices", "indptr")}
    with h5py.File(write_hdf5("cells.h5ad", parts | {"obsm/umap": points[:, :2]}), "a") as file:
        file["X"].attrs.update({"encoding-type": "csr_matrix", "shape": points.shape})
    assert "more than one table" in refusal(join, "cells.h5ad")

    points[7] = 0
    points[9, 2] = 9.97e36
    np.save("points.npy", points)
    assert "row 7 is all zeros" in refusal(join, "points.npy", {"graph.metric": "cosine"})
    assert "row 9, column 2: 9.97e+36 is too large" in refusal(join, "points.npy")


def many_points(kind: str, count: int) -> np.ndarray:
    random = np.random.default_rng(1)
    noise = random.normal(size=(count, 200 if kind == "wide" else 12))
    clustered = noise + 4 * random.normal(size=(30, noise.shape[1]))[np.arange(count) % 30]
    return {
        "clustered": lambda: clustered,
        "wide": lambda: noise,
        "uniform": lambda: random.random(noise.shape),
        "far away": lambda: clustered + 1e4,
        "heavy-tailed": lambda: noise / np.abs(random.normal(size=(count, 1))),
        "half zeros": lambda: clustered * (np.arange(count) % 2)[:, None],
        "few values": lambda: clustered[np.arange(count) % 90],
        "binary": lambda: noise > 0,
        "a rare cluster": lambda: np.vstack([noise[:-12], noise[-12:] + 30]),
    }[kind]().astype(np.float32)


SLOW_KINDS = ("wide", "uniform", "far away", "heavy-tailed", "few values", "binary")


@pytest.mark.parametrize(
    "kind",
    ["half zeros", *(pytest.param(kind, marks=pytest.mark.slow) for kind in SLOW_KINDS)],
)
def test_the_approximate_search_keeps_its_recall(kind: str) -> None:
    points = many_points(kind, 5000)
    np.save("points.npy", points)
    log = join("points.npy", {"graph.search": "approximate"})
    found = stored_neighbours()
    assert all(len(row) == K and point not in row for point, row in enumerate(found))
    recall = true_recall(points, found)
    assert recall >= 0.97
    printed = re.search(r"the recall is ([\d.]+)", log)
    assert printed is not None
    assert float(printed[1]) == pytest.approx(recall, abs=0.015)


def test_a_cluster_too_rare_for_any_sample_finds_itself() -> None:
    np.save("points.npy", many_points("a rare cluster", 4000))
    join("points.npy", {"graph.search": "approximate"})
    assert np.min(stored_neighbours()[-12:]) >= 4000 - 12


def test_the_approximate_graph_depends_on_neither_threads_nor_seed() -> None:
    points = many_points("clustered", 4000)
    np.save("points.npy", points)
    keys = {"graph.k": K + 1, "graph.self": True, "graph.search": "approximate"}
    graphs = []
    for threads in (1, 3):
        varied = {"run.threads": threads, "train.seed": threads}
        log = join("points.npy", keys | varied | {"graph.metric": "cosine"})
        graphs.append(read_all("run/embeddings.h5")["edge_index"])
    np.testing.assert_array_equal(*graphs)
    assert true_recall(points, stored_neighbours(), "cosine") >= 0.97
    share = re.search(r"searched ([\d.]+)% of the pairs", log)
    assert share is not None
    assert float(share[1]) < 10


@pytest.mark.parametrize(("coordinates", "mode"), [(12, "auto"), (8, "approximate")])
def test_a_search_that_is_quick_stays_exact(coordinates: int, mode: str) -> None:
    points = many_points("uniform", 3000)[:, :coordinates]
    np.save("points.npy", points)
    assert "recall" not in join("points.npy", {"graph.search": mode})
    assert true_recall(points, stored_neighbours()) == 1

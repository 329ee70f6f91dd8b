"""The spectral method's views of a region, and its warm start, against NumPy and scikit-learn."""

from pathlib import Path
from typing import Any

import edgestep
import numpy as np
import pytest
from conftest import command, embed, refusal, stored_metrics
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize

Vectors = dict[int, np.ndarray]

every_kind = pytest.mark.parametrize("kind", ["undirected", "weighted", "directed", "bipartite"])
CLASSES = 4


def planted(nodes: int, kind: str = "undirected", degree: int = 6) -> np.ndarray:
    """Edges and their weights, where node i has the class i mod 4.

    Each class consists of groups of 10, which hold most of the edges and so hide the classes.
    """
    random = np.random.default_rng(0)
    sources = np.arange(nodes * degree // 2) % nodes
    anywhere = random.integers(nodes, size=len(sources))
    in_class = anywhere // CLASSES * CLASSES + sources % CLASSES
    in_group = sources // 40 * 40 + in_class % 40
    share = random.random(len(sources))
    targets = np.select([share < 0.7, share < 0.96], [in_group, in_class], anywhere)
    pairs = np.unique(np.sort(np.c_[sources, targets][sources != targets]), axis=0)
    pairs = random.permuted(pairs, axis=1)
    if kind == "bipartite":  # The second side's ids differ from the first's, and keep their class.
        pairs = np.r_[pairs, pairs[:, ::-1]] + [0, nodes]
    return np.c_[
        pairs, random.integers(1, 4, len(pairs)) if kind == "weighted" else [1] * len(pairs)
    ]


def features(edges: np.ndarray, kind: str = "undirected", **model: Any) -> Vectors:
    np.savetxt("graph.txt", edges if kind == "weighted" else edges[:, :2], "%d")
    keys = {f"model.{key}": value for key, value in model.items()} | {"model.purpose": "features"}
    embed("graph.txt", keys | ({} if kind == "undirected" else {f"data.{kind}": True}))
    stored = edgestep.load("run")
    return dict(zip(map(int, stored.ids), stored.vectors.astype(float), strict=True))


def retrained(edges: np.ndarray, kind: str = "undirected", **model: Any) -> Vectors:
    """Starts from the last run, with the edges in another order."""
    Path("run/embeddings.h5").replace("earlier.h5")
    shuffled = np.random.default_rng(1).permutation(edges)
    return features(shuffled, kind, warm_start="earlier.h5", **model)


def table(vectors: Vectors, nodes: Any = None) -> np.ndarray:
    return np.array([vectors[node] for node in (sorted(vectors) if nodes is None else nodes)])


def cosines(old: Vectors, new: Vectors) -> np.ndarray:
    nodes = sorted(old.keys() & new.keys())
    return (normalize(table(old, nodes)) * normalize(table(new, nodes))).sum(1)


def qualities(vectors: Vectors, columns: int | None = None) -> tuple[float, float]:
    """The NMI of k-means, and the accuracy of a probe that has seen about 5 labels of a class."""
    x, labels = normalize(table(vectors)[:, :columns]), np.array(sorted(vectors)) % CLASSES
    found = KMeans(CLASSES, n_init=3, random_state=0).fit_predict(x)
    seen = np.linspace(0, len(x) // CLASSES - 2, 5 * CLASSES).astype(int) * CLASSES
    seen += np.arange(len(seen)) % CLASSES
    probe = LogisticRegression().fit(x[seen], labels[seen])
    return normalized_mutual_info_score(labels, found), probe.score(x, labels)


def principal_axes(x: np.ndarray, count: int, power: float = 0) -> np.ndarray:
    left, values, _ = np.linalg.svd(x - x.mean(0), full_matrices=False)
    return (left * values ** (1 - 2 * power))[:, :count]


@every_kind
@pytest.mark.parametrize(("nodes", "dimension"), [(400, 40), (120, 40)])
def test_the_regions_views_are_those_of_the_manual(kind: str, nodes: int, dimension: int) -> None:
    edges = planted(nodes, kind)
    own = normalize(table(features(edges, kind, dimension=dimension, region_hops=0)))
    vectors = features(edges, kind, dimension=dimension, region_hops=12)
    step = np.zeros((len(own), len(own)))
    step[tuple(np.searchsorted(sorted(vectors), edges[:, :2].T))] = edges[:, 2] / edges[:, 2].mean()
    step += step.T
    step += np.diag(step.sum(1) if kind == "bipartite" else [0.3] * len(own))
    step = normalize(step, "l1")

    near = normalize(step @ step @ step @ own)
    far = principal_axes(near, min(16, len(own) // 8))
    power = 0.3 - 0.25 * np.sqrt(near.var(0).sum())
    for steps in (3, 2, 2, 2):
        far = normalize(principal_axes(np.linalg.matrix_power(step, steps) @ far, 16, power))
    expected, found = principal_axes(np.c_[own, 1.25 * near, far], dimension), table(vectors)
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=5e-3)


@every_kind
@pytest.mark.slow
def test_large_classes_of_small_groups_are_found_even_in_the_first_columns(kind: str) -> None:
    edges = planted(2000, kind)
    vectors = features(edges, kind)
    for columns in (None, 32):
        clusters, few_labels = qualities(vectors, columns)
        assert clusters > 0.8 and few_labels > 0.93
    assert qualities(features(edges, kind, region_hops=0))[1] < 0.8


def test_a_dense_graph_keeps_all_its_classes_in_the_first_columns() -> None:
    """Walks forget their start in a few steps here, and one division outlasts the others."""
    random = np.random.default_rng(0)
    u, v = np.triu_indices(600, 1)
    odds = 0.05 + 0.1 * (u % 2 == v % 2) + 0.2 * (u % CLASSES == v % CLASSES)
    edges = np.c_[u, v, np.ones_like(u)][random.random(len(u)) < odds]
    assert min(qualities(features(edges), 8)) > 0.95


@every_kind
@pytest.mark.parametrize("nodes", [400, 2000])
@pytest.mark.slow
def test_a_graph_that_grew_by_a_hundredth_keeps_its_vectors(kind: str, nodes: int) -> None:
    edges = planted(nodes, kind)
    is_old = (edges[:, :2] % 200 != 7).all(1) & (edges[:, :2] % 200 != 108).all(1)
    old = features(edges[is_old], kind)
    new = retrained(edges, kind)
    moved, metrics = cosines(old, new), stored_metrics()
    assert moved.mean() > 0.98
    assert metrics["drift_mean_cosine"] == pytest.approx(moved.mean())
    assert metrics["drift_low_cosine"] == pytest.approx(np.quantile(moved, 0.05, method="lower"))

    cold = features(edges, kind)
    assert cosines(old, cold).mean() < 0.8 and "drift_mean_cosine" not in stored_metrics()
    assert (np.array(qualities(new)) > np.array(qualities(cold)) - 0.03).all()
    # What was fitted on the earlier vectors serves for the new nodes.
    added = np.array(sorted(new.keys() - old.keys()))
    probe = LogisticRegression().fit(table(old), np.array(sorted(old)) % CLASSES)
    assert probe.score(table(new, added), added % CLASSES) >= 0.75


def test_a_warm_start_follows_nodes_that_change_their_class_and_finds_a_new_component() -> None:
    edges = planted(1200)
    old = features(edges)
    movers = np.arange(0, 1200, 100)
    renamed = np.arange(1200)
    renamed[movers], renamed[movers + 1] = movers + 1, movers
    edges[:, :2] = renamed[edges[:, :2]]
    island = [(u, v, 1) for u in range(5000, 5008) for v in range(5000, u)]
    new = retrained(np.r_[edges, island])
    probe = LogisticRegression().fit(table(old), np.array(sorted(old)) % CLASSES)
    assert probe.score(table(new, movers), [1] * len(movers)) > 0.9
    assert all(int(link.target) >= 5000 for link in edgestep.load("run").similar("5000", top=7))


def test_a_warm_start_after_a_large_change_is_only_turned() -> None:
    edges = planted(1200)
    features(edges[np.random.default_rng(0).random(len(edges)) < 0.7])
    new = retrained(edges)
    # Turning keeps the principal axes centred, which a pull towards the earlier rows would not.
    np.testing.assert_allclose(table(new).mean(0), 0, atol=1e-5)
    assert (np.array(qualities(new)) > np.array(qualities(features(edges))) - 0.03).all()


def test_a_warm_start_fills_the_columns_that_a_smaller_graph_left_empty() -> None:
    edges = planted(1200)
    assert not table(features(edges[(edges[:, :2] < 80).all(1)]))[:, 32:].any()
    new = retrained(edges)
    assert np.linalg.matrix_rank(table(new), tol=0.1) == 128
    assert qualities(new)[0] > qualities(features(edges))[0] - 0.03


@pytest.mark.parametrize("purpose", ["links", "recommendations", "features"])
def test_the_summary_of_every_warm_start_says_how_far_the_nodes_moved(purpose: str) -> None:
    np.savetxt("graph.txt", planted(120)[:, :2], "%d")
    run = ("embed", "graph.txt", f"--set=model.purpose={purpose}", "--set=model.dimension=8")
    assert "drift" not in command(*run, "-o", "old.h5")[0]
    summary, _ = command(*run, "-o", "new.h5", "--set=model.warm_start=old.h5")
    old, new = (normalize(edgestep.load(name).vectors) for name in ("old.h5", "new.h5"))
    mean = summary.split("drift:")[1].split("mean cosine ")[1].split()[0]
    assert float(mean) == pytest.approx((old * new).sum(1).mean(), abs=1e-4)


def test_the_spectral_method_refuses_to_start_from_trained_halves() -> None:
    edges = planted(120)
    np.savetxt("graph.txt", edges[:, :2], "%d")
    embed("graph.txt", {"train.epochs": 1})
    assert "the spectral method cannot go on from" in refusal(retrained, edges)

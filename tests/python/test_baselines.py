"""The measures that cannot flatter, and their baselines, against NumPy and scikit-learn."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from conftest import (
    BUILD,
    SOURCE,
    command,
    communities,
    embed,
    refusal,
    sets,
    stored_metrics,
)
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, normalized_mutual_info_score, roc_auc_score
from sklearn.preprocessing import normalize

NODES = 320
UNTRAINED = {"train.epochs": 1, "train.learning_rate": 1e-9, "model.start": "random"}


def save(name, rows):
    np.savetxt(name, rows, "%d")
    return name


def skewed_graph(kind):
    """The adjacency matrix of four communities whose nodes differ much in popularity."""
    random = np.random.default_rng(0)
    popularity, community = random.uniform(0.15, 1, NODES) ** 2, np.arange(NODES) % 4
    odds = np.outer(popularity, popularity) * np.where(community[:, None] == community, 1, 0.1)
    matrix = (random.random(odds.shape) < odds) | np.eye(NODES, k=4, dtype=bool)
    np.fill_diagonal(matrix, False)
    return np.triu(matrix) if kind in ("undirected", "weighted") else matrix


def stored_vectors():
    """The embeddings in the order of their ids, which must be the numbers from 0."""
    with h5py.File("run/embeddings.h5") as file:
        return file["embeddings"][...][np.argsort(file["node_ids"][...].astype(int))]


def ones_at(pairs):
    matrix = np.zeros((NODES, NODES))
    matrix[tuple(pairs.T)] = 1
    return matrix


def summary_of(keys):
    Path("c.yaml").write_text(
        "data: {edges: graph.txt}\nmodel: {kind: watch_your_step}\nrun: {output: run, device: cpu}"
    )
    return command("train", "c.yaml", "--overwrite", *sets(keys))[0]


def line_of(summary, title):
    (line,) = (line for line in summary.splitlines() if line.startswith(title))
    return line


@pytest.mark.parametrize("kind", ["undirected", "weighted", "directed", "bipartite"])
def test_the_link_baselines_and_the_matched_auc_agree_with_numpy(kind):
    random = np.random.default_rng(1)
    edges = np.argwhere(skewed_graph(kind))
    is_test = (random.random(len(edges)) < 0.25) & (edges[:, 1] - edges[:, 0] != 4)
    test, train = edges[is_test], edges[~is_test]
    test = test[np.isin(test[:, 0], train[:, 0]) & np.isin(test[:, 1], train[:, 1])]
    is_symmetric = kind in ("undirected", "weighted")
    known, wanted = (m + m.T if is_symmetric else m for m in map(ones_at, (train, test)))
    is_candidate = (known == 0) & np.outer(known.any(1), known.any(0))
    if kind != "bipartite":
        is_candidate = (known == 0) & ~np.eye(NODES, dtype=bool)
    is_open = is_candidate & (wanted == 0)
    others = random.permutation(np.argwhere(is_open))[: len(test)]
    rows = np.c_[train, random.integers(1, 99, len(train))] if kind == "weighted" else train
    keys = {
        "evaluate.links": {"edges": save("test.txt", test), "non_edges": save("no.txt", others)},
        "evaluate.recall_nodes": "all",
        "model.dimension": 16,
        "train.epochs": 20,
    }
    metrics, _ = embed(
        save("graph.txt", rows), keys | ({} if kind == "undirected" else {f"data.{kind}": True})
    )

    def shares(matrix):
        return matrix / np.maximum(1, matrix.sum(1, keepdims=True))

    left, values, right = np.linalg.svd(known)
    rank = min(known.any(0).sum(), known.any(1).sum()) // 16
    joined = np.maximum(known, known.T)
    allocated = (
        known @ shares(known.T) @ shares(known) if kind == "bipartite" else joined @ shares(joined)
    )
    # The factorisation is iterative, and its last vectors are near those that are left out.
    baselines = {
        "resource_allocation": (allocated, 1e-3),
        "factorisation": (left[:, :rank] * values[:rank] @ right[:rank], 0.015),
    }
    pairs, truth = tuple(np.r_[test, others].T), np.arange(2 * len(test)) < len(test)

    def recall(scores):
        top = np.argsort(np.where(is_candidate, -scores, np.inf))[:, :20]
        hits, counts = np.take_along_axis(wanted, top, 1).sum(1), wanted.sum(1)
        return np.mean(hits[counts > 0] / counts[counts > 0])

    for name, (scores, tolerance) in baselines.items():
        found = metrics[f"{name}_auc"], metrics[f"{name}_average_precision"]
        expected = (each(truth, scores[pairs]) for each in (roc_auc_score, average_precision_score))
        assert found == pytest.approx(tuple(expected), abs=tolerance), name
        least, most = (recall(scores + tie * wanted) for tie in (-1e-6, 1e-6))
        assert least - tolerance < metrics[f"{name}_recall"] < most + tolerance, name

    # Every open pair counts as often as its ends are those of test edges.
    ends = np.outer(wanted.sum(1), wanted.sum(0))[is_open]
    scored = {f"{name}_matched_auc": scores for name, (scores, _) in baselines.items()}
    scored["degree_product_matched_auc"] = np.outer(known.sum(1), known.sum(0))
    if kind != "bipartite":
        sources, targets = np.hsplit(stored_vectors(), 2)
        product = sources @ targets.T
        scored["matched_auc"] = product + product.T if is_symmetric else product
    for key, scores in scored.items():
        expected = roc_auc_score(
            np.arange(len(test) + len(ends)) < len(test),
            np.r_[scores[tuple(test.T)], scores[is_open]],
            sample_weight=np.r_[np.ones(len(test)), ends],
        )
        assert metrics[key] == pytest.approx(expected, abs=0.02), key
    assert metrics["degree_product_auc"] > 0.7 > 0.6 > metrics["degree_product_matched_auc"]


@pytest.mark.slow
def test_few_labels_and_clusters_agree_with_scikit_learn():
    command(
        *("generate", "communities", "-o", "graph.txt", "--labels", "labels.txt"),
        *("--nodes=1500", "--edges=24000", "--communities=3", "--mixing=0.2"),
    )
    nodes = np.arange(1500)
    classes = np.where(nodes % 5 == 0, nodes // 5 % 3, nodes % 3)
    save("labels.txt", np.c_[nodes, classes])
    keys = {"evaluate.labels": "labels.txt", "model.purpose": "features", "model.dimension": 4}
    metrics, _ = embed("graph.txt", keys)

    def measures(vectors):
        x, accuracies = normalize(vectors), []
        for seed in range(20):
            seen, asked = np.split(np.random.default_rng(seed).permutation(nodes), [60])
            probe = LogisticRegression(C=1 / 0.3).fit(x[seen], classes[seen])
            accuracies.append(probe.score(x[asked], classes[asked]))
        clusters = KMeans(3, n_init=5, random_state=0).fit_predict(x)
        return np.mean(accuracies), normalized_mutual_info_score(classes, clusters)

    found = metrics["probe_few_labels"], metrics["cluster_nmi"]
    assert found == pytest.approx(measures(stored_vectors()), abs=0.015)
    assert 0.3 < metrics["cluster_nmi"] < 0.7
    assert metrics["majority_few_labels"] == pytest.approx(1 / 3, abs=0.01)

    matrix = np.zeros((1500, 1500), np.float32)
    matrix[tuple(np.loadtxt("graph.txt", dtype=int).T)] = 1
    values, vectors = np.linalg.eigh(matrix + matrix.T)
    leading = np.argsort(-abs(values))[:64]
    found = metrics["factorisation_few_labels"], metrics["factorisation_nmi"]
    expected = measures(vectors[:, leading] * abs(values[leading]) ** 0.5)
    assert found == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("bipartite", [False, True])
def test_the_neighbours_vote_agrees_with_numpy(bipartite):
    """With a fold for each node, the folds are known."""
    known = skewed_graph("bipartite" if bipartite else "undirected") * 1.0
    save("graph.txt", np.argwhere(known))
    nodes = np.arange(0, 120, 3)
    classes = np.minimum(nodes % 4, 2)
    keys = {"evaluate.labels.file": save("labels.txt", np.c_[nodes, classes]), "evaluate.folds": 40}
    keys |= {"data.bipartite": True, "evaluate.labels.side": "source"} if bipartite else {}
    metrics, _ = embed("graph.txt", keys | {"model.dimension": 4, "train.epochs": 1})
    near = known / np.maximum(1, known.sum(0)) @ known.T if bipartite else known + known.T
    others, one_hot = 1 - np.eye(40), np.eye(3)[classes]
    votes = (near[np.ix_(nodes, nodes)] + 1e-9) * others @ one_hot
    assert metrics["neighbour_vote_accuracy"] == pytest.approx(np.mean(votes.argmax(1) == classes))


def test_nodes_with_several_labels_have_a_probe_with_few_but_no_clusters():
    communities()
    Path("labels.txt").write_text("".join(f"{i} c{i % 3}\n{i} all\n" for i in range(120)))
    metrics, _ = embed("graph.txt", {"evaluate.labels": "labels.txt", "model.purpose": "features"})
    assert metrics["strongest_baselines"].keys() == {"probe_micro_f1", "probe_few_labels"}
    assert metrics["majority_micro_f1"] == pytest.approx(2 / 3) and "cluster_nmi" not in metrics
    assert metrics["probe_few_labels"] > metrics["majority_few_labels"]


def test_the_summary_names_the_strongest_baseline_and_says_when_it_wins():
    communities()
    keys = {"evaluate.links.holdout": 0.1, "evaluate.labels": "labels.txt"}
    titles = {
        "link_auc": ("link prediction:", "_auc"),
        "matched_auc": ("matched AUC:", "_matched_auc"),
        "link_recall": ("recall at 20:", "_recall"),
        "link_ndcg": ("nDCG at 20:", "_ndcg"),
        "probe_accuracy": ("node classification:", "_accuracy"),
        "probe_few_labels": ("with few labels:", "_few_labels"),
        "cluster_nmi": ("clustering:", "_nmi"),
    }
    methods = "majority popularity degree_product neighbour_vote adamic_adar resource_allocation"
    outcomes = []
    for training in (UNTRAINED, {}):
        summary, metrics = summary_of(keys | training), stored_metrics()
        for key, (title, end) in titles.items():
            best = max(metrics.get(name + end, 0) for name in [*methods.split(), "factorisation"])
            baseline = metrics["strongest_baselines"][key]
            assert baseline["value"] == metrics[baseline["key"]] == best
            assert baseline["wins"] == (round(best, 4) > round(metrics[key], 4))
            verdict = "the baseline wins with" if baseline["wins"] else "baseline"
            assert f"{metrics[key]:.4f}" in line_of(summary, title)
            assert f"; {verdict} {best:.4f}, by {baseline['name']}" in line_of(summary, title)
            outcomes.append(baseline["wins"])
    assert all(outcomes[: len(titles)]) and not all(outcomes)


def figures(folder="run"):
    return {key: value for key, value in stored_metrics(folder).items() if isinstance(value, float)}


def test_the_figures_do_not_depend_on_the_threads():
    communities(3000)
    keys = {"evaluate": {"links": {"holdout": 0.1}, "labels": "labels.txt", "refit": False}}
    found = []
    for threads in (1, 3):
        embed("graph.txt", keys | {"train.epochs": 1, "model.dimension": 8, "run.threads": threads})
        found.append(figures())
    assert found[0] == found[1]


@pytest.mark.parametrize(
    "keys",
    [{"evaluate.links.holdout": 0.1, "data.directed": True}, {"evaluate.labels": "labels.txt"}],
)
@pytest.mark.slow
def test_the_plan_holds_where_the_baselines_take_more_memory_than_the_training(keys):
    command("generate", "communities", "-o", "graph.txt", "--nodes=70000", "--edges=400000")
    save("labels.txt", [(node, node % 3) for node in range(300)])
    keys = keys | {"model.dimension": 4, "train.epochs": 1, "run.threads": 2, "run.device": "cpu"}
    timed = ["/usr/bin/time", "-f", "peak KiB %M", BUILD / "edgestep"]
    log = subprocess.run(
        [*timed, "embed", "graph.txt", "-o", "e.h5", *sets(keys)],
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    peak, planned = (
        float(re.search(pattern, log)[1]) for pattern in (r"peak KiB (\d+)", r"memory: (\S+) MiB")
    )
    assert 0.7 * planned < peak / 1024 <= planned


def test_a_refit_that_is_resumed_keeps_the_figures_of_the_holdout():
    communities()
    keys = {"evaluate.links.holdout": 0.1, "train.epochs": 2}
    summary_of(keys)
    expected = figures()
    assert {"matched_auc", "factorisation_ndcg", "resource_allocation_auc"} <= expected.keys()
    # A run is finished when its metrics say so. Its last checkpoint is the refit's.
    Path("run/metrics.json").write_text(json.dumps(stored_metrics() | {"status": "stopped"}))
    assert "resuming from" in command("train", "c.yaml", "--resume", *sets(keys))[1]
    assert figures() == expected


def test_a_released_refit_reports_only_what_its_release_measured():
    shutil.copytree(SOURCE / "tests/release/bd11a55", ".", dirs_exist_ok=True)
    summary, _ = command("train", "latest.yaml", "--resume")
    metrics = stored_metrics("latest/stopped")
    assert not any(
        name in key for key in metrics for name in ("matched", "factorisation_auc", "allocation")
    )
    assert "matched AUC" not in summary and "baseline" in line_of(summary, "link prediction:")
    assert metrics["strongest_baselines"]["link_recall"]["name"] == "popularity"


def test_a_single_test_edge_has_no_matched_auc():
    save("graph.txt", [(0, 1), (1, 2), (2, 3), (3, 4)])
    metrics, _ = embed("graph.txt", {"evaluate.links.edges": save("test.txt", [(0, 2)])})
    assert "matched_auc" not in metrics and metrics["resource_allocation_auc"] >= 0.5


@pytest.mark.parametrize("kind", ["bipartite", "directed", "undirected"])
def test_each_source_holds_out_its_own_newest_edges(kind):
    random = np.random.default_rng(0)
    table = pd.DataFrame(np.argwhere(skewed_graph(kind)), columns=["source", "target"])
    # Sources are active one after another, so a split at one moment would test only the last.
    table["when"] = 100 * table.source + random.random(len(table))
    table = table.sample(frac=1, random_state=0)
    times = table.groupby("source").when
    is_new = times.rank(ascending=False) <= np.round(0.2 * times.transform("size"))
    # Both runs then number the nodes alike, and so break ties alike.
    pd.concat([table[~is_new], table[is_new]]).to_csv("timed.csv", index=False)
    pairs = table[["source", "target"]]
    keys = {"train.epochs": 1, "model.dimension": 4, "evaluate.recall_nodes": "all"}
    keys |= {} if kind == "undirected" else {f"data.{kind}": True}
    expected, _ = embed(
        save("old.txt", pairs[~is_new]),
        keys | {"evaluate.links.edges": save("new.txt", pairs[is_new])},
    )

    keys |= {"data.edges.time": "when", "evaluate.refit": False}
    found, log = embed("timed.csv", keys | {"evaluate.links": {"latest": 0.2, "per_node": True}})
    assert f"newest edges, {is_new.sum():,} edges in all" in log
    for key in (
        "recall_nodes",
        "unknown_test_pairs",
        "popularity_ndcg",
        "resource_allocation_ndcg",
    ):
        assert found[key] == pytest.approx(expected[key]), key


def test_per_node_needs_a_split_by_time_that_leaves_something_to_test():
    save("graph.txt", [(0, 1, 5), (1, 2, 6), (2, 0, 7)])
    keys = {"data.edges.time": 2, "evaluate.links.per_node": True}
    assert "without evaluate.links.latest" in refusal(embed, "graph.txt", keys)
    assert "no source has enough edges" in refusal(
        embed, "graph.txt", keys | {"evaluate.links.latest": 0.2}
    )

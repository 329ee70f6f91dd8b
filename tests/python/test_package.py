import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import edgestep
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sparse
from conftest import clouds, command, communities, sets
from edgestep import EdgeConvClassifier, WatchYourStep
from scipy.spatial import cKDTree
from sklearn.base import clone, is_classifier
from sklearn.model_selection import cross_val_score

CONFIG = {
    "data": {"edges": Path("graph.txt")},
    "model": {"kind": "watch_your_step"},
    "run": {"output": "run"},
}


def test_embeddings_are_those_of_the_command_line():
    edges = communities()
    command("embed", "graph.txt", "-o", "e.h5", "--set=train.seed=3")
    expected = edgestep.load("e.h5")
    edgestep.train(CONFIG, {"train.seed": np.int64(3)}, device="cpu")
    np.testing.assert_array_equal(edgestep.load("run").vectors, expected.vectors)

    table = pd.DataFrame({"Target": edges[:, 1], "Source": edges[:, 0]})
    for graph in (
        "graph.txt",
        edges,
        edges.T,
        edges.astype(np.float16),
        edges.tolist(),
        table,
        table.astype(str),
    ):
        model = WatchYourStep(seed=3).fit(graph)
        np.testing.assert_array_equal(model.embeddings_, expected.vectors)
        assert list(map(str, model.nodes_)) == expected.ids


def test_matrices_and_graph_objects_keep_their_nodes_order():
    edges = communities()
    weights = np.arange(len(edges)) + 1.0
    matrix = sparse.csr_array((weights, edges.T), shape=(121, 121))
    sparse.save_npz("m.npz", matrix)
    command("embed", "m.npz", "-o", "e.h5", "--set=data.weighted=true")
    expected = edgestep.load("e.h5").vectors

    graph = nx.relabel_nodes(nx.from_scipy_sparse_array(matrix), lambda i: ("node", i))
    like_pyg = SimpleNamespace(
        edge_index=edges.T, edge_weight=weights, num_nodes=121, is_directed=lambda: False
    )
    for given, last in ((matrix, 120), (graph, ("node", 120)), (like_pyg, 120)):
        model = WatchYourStep(weighted=True).fit(given)
        np.testing.assert_array_equal(model.embeddings_, expected)
        np.testing.assert_array_equal(model.transform([last]), expected[-1:])


def test_a_classifier_is_that_of_the_command_line():
    graphs, labels = clouds()
    np.savez("g.npz", x=np.concatenate(graphs), starts=np.cumsum([0, *map(len, graphs)]), y=labels)
    Path("c.yaml").write_text(
        "data: {files: g.npz, offsets: starts, features: x, labels: y, split: [1, 0, 0]}\n"
        "model: {kind: edge_conv}"
    )
    command("train", "c.yaml", *sets({"graph.k": 4, "train.seed": 3, "run.output": "run"}))
    command("classify", "run/model.h5", "g.npz", "-o", "p.csv")
    expected = pd.read_csv("p.csv").iloc[:, -3:].to_numpy(np.float32)

    model = pickle.loads(pickle.dumps(EdgeConvClassifier(k=4, seed=3).fit(graphs, labels)))
    np.testing.assert_array_equal(model.predict_proba(graphs), expected)
    np.testing.assert_array_equal(edgestep.load("run").predict_proba(graphs), expected)
    np.testing.assert_array_equal(edgestep.load("run").predict_proba("g.npz"), expected)
    assert model.transform(graphs).shape == (36, 3 * 3 * 32)  # Three poolings of three layers.


def test_the_estimators_work_in_scikit_learn():
    assert clone(WatchYourStep(dimension=8, settings={"train.walks": 2})).settings == {
        "train.walks": 2
    }
    graphs, labels = clouds(60)
    model = EdgeConvClassifier(k=4, widths=[16, 16], activation="relu", epochs=15, batch_size=8)
    assert is_classifier(model)
    assert cross_val_score(model, graphs, np.array(["x", "y", "é"])[labels], cv=3).min() > 0.85


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.longdouble])
def test_a_classifier_takes_any_floats_and_labels(kind):
    graphs, labels = clouds()
    padded = np.stack([graph[:8] for graph in graphs]).astype(kind)
    y = labels - 1 if kind == np.float32 else labels > 0
    assert (
        EdgeConvClassifier(k=4, epochs=20, activation="relu").fit(padded, y).score(padded, y) > 0.85
    )


def test_graph_objects_bring_their_own_edges_and_labels():
    rings = [np.array([np.arange(6), (np.arange(6) + step) % 6]) for step in (0, 3)]
    graphs = [
        SimpleNamespace(x=np.arange(6.0), edge_index=rings[i % 2], y=[i % 2]) for i in range(8)
    ]
    assert EdgeConvClassifier(epochs=30).fit(graphs).score(graphs) == 1


def test_a_model_keeps_its_mapping_its_order_and_its_kind_of_labels():
    graphs, labels = clouds()
    far, y = [100 * graph + 300 for graph in graphs], labels.astype(float)
    mapping = {
        "data.features": [{"dataset": "features", "scale": 0.01, "shift": -3}],
        "data.labels.classes": [2, 0, 1],
    }
    model = EdgeConvClassifier(k=4, epochs=20, activation="relu", settings=mapping).fit(far, y)
    model.save("m.h5")
    assert model.score(far, y) == edgestep.load("m.h5").score(far, y) > 0.85


def test_a_bipartite_graph_takes_its_sides_from_its_nodes():
    graph = nx.Graph([("item", "ann"), ("bob", "item")])
    with pytest.raises(edgestep.InputError, match="attribute `bipartite`"):
        WatchYourStep(bipartite=True).fit(graph)
    nx.set_node_attributes(graph, {"ann": 0, "bob": 0, "item": 1}, "bipartite")
    model = WatchYourStep(bipartite=True).fit(graph)
    assert dict(zip(model.nodes_, model.sides_, strict=True)) == dict(graph.nodes(data="bipartite"))


def test_knn_graph_agrees_with_scipy():
    points = np.random.default_rng(0).random((50, 3), np.float32)
    edges = edgestep.knn_graph(points, 4, np.repeat([2, 7], [20, 30]))
    expected = [
        first + cKDTree(part).query(part, 5)[1][:, 1:]
        for first, part in ((0, points[:20]), (20, points[20:]))
    ]
    np.testing.assert_array_equal(
        edges, [np.concatenate(expected).ravel(), np.repeat(range(50), 4)]
    )


def test_walks_follow_the_edges():
    nodes, walks = edgestep.random_walks(nx.DiGraph([("a", "b"), ("b", "c")]), walks=1, length=3)
    assert (nodes, walks.tolist()) == (["a", "b", "c"], [[0, 1, 2], [1, 2, -1], [2, -1, -1]])


def test_queries_are_those_of_the_command_line():
    WatchYourStep().fit(communities(), output="e.h5")
    embeddings = edgestep.load("e.h5")
    for name, links in {
        "similar": embeddings.similar(5, 2),
        "recommend": embeddings.recommend([5], 2),
    }.items():
        rows = command(name, "e.h5", 5, "--top", 2)[0].splitlines()[1:]
        assert [
            f"{link.source},{link.target},{link.rank},{link.score:.6g}" for link in links
        ] == rows
    with pytest.warns(UserWarning, match="that the graph lacks"):
        scores = embeddings.score(np.array([("5", links[0].target), ("5", "stranger")]))
    np.testing.assert_allclose(scores, [links[0].score, np.nan], rtol=1e-5)


def test_errors_are_exceptions():
    with pytest.raises(ValueError, match="did you mean 'model.hops'"):
        WatchYourStep(settings={"model.hop": 1}).fit([(1, 2)])
    with pytest.raises(edgestep.InputError, match="an id is missing"):
        WatchYourStep().fit(pd.DataFrame({"a": ["x", None], "b": ["y", "x"]}))
    with pytest.raises(edgestep.Error, match="GPU|CUDA"):
        WatchYourStep().fit([(1, 2)], device="cuda:99")
    with pytest.raises(edgestep.InputError, match="cannot tell which columns"):
        WatchYourStep().fit(pd.DataFrame({"paper": [1], "author": [2], "target": [0]}))
    with pytest.raises(edgestep.Error, match="not fitted"):
        EdgeConvClassifier().predict([np.zeros((2, 2))])
    assert "cpu" in WatchYourStep().fit([(1, 2)], device="cpu").device_


def test_ctrl_c_stops_a_job_while_other_threads_run():
    communities()

    def interrupt():
        while not Path("run/checkpoint.h5").exists():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        edgestep.train(CONFIG, {"train.epochs": 10**9, "run.checkpoint_epochs": 50})
    assert '"status": "stopped"' in Path("run/metrics.json").read_text()


def test_a_job_runs_beside_another_and_keeps_its_own_messages(capsys):
    communities()
    pipe = Path("edges.pipe")
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(WatchYourStep(epochs=3).fit, pipe)
        with pipe.open("w") as edges:  # This returns once that job has opened the other end.
            WatchYourStep(epochs=2, verbose=True).fit([(1, 2), (2, 3)])
            edges.write("4 5\n5 6\n")
        assert waiting.result().nodes_ == ["4", "5", "6"]
    log = capsys.readouterr().err
    assert "epoch 2/2" in log and "epoch 3/3" not in log


def test_importing_it_imports_no_optional_library():
    optional = {"scipy", "pandas", "networkx", "torch", "sklearn"}
    script = f"import sys, edgestep; sys.exit(bool({optional} & set(sys.modules)))"
    subprocess.run([sys.executable, "-B", "-c", script], check=True)

"""ONNX Runtime and the C++ Predictor, each against `predict`."""

import json
import subprocess
from pathlib import Path

import edgestep
import numpy as np
import onnx
import onnxruntime
import pytest
import yaml
from conftest import BUILD, SOURCE, predict, train_network, write_jets

LABELS = {"data.labels": "label"}
ENERGY = {"data.targets": ["energy", "pt"], "model.pooling": ["sum", "min"]}
PARTS = {"data.labels": "part", "data.per_node": True}
OWN_EDGES = LABELS | {"graph": None, "data.edges": {"dataset": "ends", "offsets": "starts"}}
NORMS = {"model.batch_norm": True, "model.input_norm": True}


def network(name):
    shipped = yaml.safe_load((SOURCE / f"configs/{name}.yaml").read_text())
    keys = {
        f"{section}.{key}": value
        for section in ("graph", "model")
        for key, value in shipped[section].items()
    }
    return LABELS | {"graph.coordinates": None, "data.standardise": True} | keys | {"graph.k": 6}


CASES = {name: network(name) for name in ("detector", "dgcnn", "particle_net", "dyn_edge")} | {
    "numbers": ENERGY | {"data.graph_features": ["weight"], "data.standardise": True},
    "direction": {"data.targets": ["axis"], "train.loss": "direction", "model.aggregation": "min"},
    "node classes": PARTS | {"model.node_context": True, "model.head.widths": [6]},
    "node numbers": {
        "data.targets": ["charge"],
        "data.per_node": True,
        "model.activate": "outputs",
    },
    "own coordinates": LABELS
    | NORMS
    | {"graph.coordinates": {"dataset": "position"}, "model.widths": [4, 5]},
    "plain last": LABELS
    | NORMS
    | {"model.widths": [[4], [5, 6]], "model.plain_last": True, "model.node_widths": [7, 8]},
    "padding": LABELS | NORMS | {"graph.pad": True, "model.widths": [4, [5, 6]], "graph.k": 5},
    "context beside the layers": PARTS
    | {"model.node_context": "beside_layers", "model.node_widths": [7]},
    "own edges, homophily": OWN_EDGES
    | {"graph.homophily": [3, 0], "model.concatenate": "with_input"},
    "own edges": OWN_EDGES | {"model.widths": [4, [5, 6]], "model.shortcut": True},
    "own edges, mean": OWN_EDGES | {"model.aggregation": "mean"},
    "own edges, min": OWN_EDGES | {"model.aggregation": "min", "model.activate": "none"},
}


def write_graphs(sizes):
    """Returns each graph's inputs."""
    random = np.random.default_rng(len(sizes))
    positions = [random.normal(size=(size, 3)).astype("f4") for size in sizes]
    charges = [random.integers(1, 9, size).astype("f4") for size in sizes]
    ends = [random.integers(0, max(size, 1), (2, size + size // 2)) for size in sizes]
    arrays = write_jets(
        count=len(sizes),
        offsets=np.cumsum([0, *sizes]),
        position=np.concatenate(positions),
        charge=np.concatenate(charges),
        part=np.arange(sum(sizes)) % 3,
        ends=np.hstack(ends),
        starts=np.cumsum([0] + [pairs.shape[1] for pairs in ends]),
    )
    return [
        {
            "features": np.c_[position, charge],
            "coordinates": position,
            "edge_index": pairs,
            "graph_features": np.float32([[weight]]),
        }
        for position, charge, pairs, weight in zip(
            positions, charges, ends, arrays["weight"], strict=True
        )
    ]


def through_predictor(graphs):
    Path("graphs.json").write_text(
        json.dumps(
            [{name: array.ravel().tolist() for name, array in graph.items()} for graph in graphs]
        )
    )
    done = subprocess.run(
        [BUILD / "tests/serve_graphs", "run/model.h5", "graphs.json", "4"],
        capture_output=True,
        text=True,
    )
    return json.loads(done.stdout)["outputs"] if done.returncode == 0 else done.stderr


@pytest.mark.parametrize("name", CASES)
def test_both_agree_with_predict_on_graphs_of_any_size(name):
    write_graphs(range(5, 17))
    train_network(CASES[name] | {"train.epochs": 1, "train.batch_size": 4})
    graphs = write_graphs([9, 0, 1, 2, 7, 90, 3, 31])
    predictions = predict()
    output = "probabilities" if "probabilities" in predictions else "outputs"
    expected = predictions[output]
    assert np.ptp(expected, axis=0).max() > 1e-3

    edgestep.load("run").export("onnx", "model.onnx")
    onnx.checker.check_model("model.onnx", full_check=True)
    assert {node.domain for node in onnx.load("model.onnx").graph.node} == {""}
    session = onnxruntime.InferenceSession("model.onnx")
    assert (
        len(json.loads(session.get_modelmeta().custom_metadata_map["output_names"]))
        == expected.shape[1]
    )
    graphs = [{taken.name: graph[taken.name] for taken in session.get_inputs()} for graph in graphs]
    theirs = np.concatenate([session.run([output], graph)[0] for graph in graphs])
    np.testing.assert_allclose(theirs, expected, atol=1e-5, rtol=1e-5)
    np.testing.assert_allclose(
        np.concatenate(through_predictor(graphs)), expected.ravel(), atol=1e-5, rtol=1e-5
    )


def test_the_predictor_refuses_a_graph_that_does_not_fit():
    graph = write_graphs(range(5, 17))[0]
    train_network(OWN_EDGES)
    features, ends = graph["features"], graph["edge_index"]
    for given, message in (
        ({"features": features.ravel()[1:]}, "`features` has 19 numbers, but [4, 4] would have 16"),
        ({"features": features, "coordinates": features}, "this model takes none"),
        ({"features": features, "edge_index": ends + 5}, "edge 0 ends at node"),
    ):
        assert message in through_predictor([given])

"""The shipped configurations against their owners' networks, from their owners' weights."""

import json
from typing import Any

import numpy as np
import pyarrow.parquet
import pytest
import yaml
from conftest import (
    SOURCE,
    read_all,
    refusal,
    stored_weights,
    train_network,
    train_network_on,
    write_hdf5,
    write_jets,
)

Keys = dict[str, Any]

GOLDEN = json.loads((SOURCE / "tests/golden/published_networks.json").read_text())
SHARED = SOURCE.parent / "shared"
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.slow)]
SMALL_DYN_EDGE = {
    "model.widths": [[8, 6], [7, 6], [7, 6]],
    "model.node_widths": [9, 7],
    "model.head.widths": [8],
}
ONE_STEP = {"epochs": 1, "batch_size": 100, "optimiser": "sgd", "learning_rate": 1}


def shipped(name: str) -> Keys:
    config = yaml.safe_load((SOURCE / f"configs/{name}.yaml").read_text())
    return {section: config[section] for section in ("data", "graph", "model")}


def evaluate(device: str, keys: Keys) -> np.ndarray:
    train_network_on(device, keys | {"train": {"epochs": 0}, "data.split": [0, 0, 1]})
    return read_all("run/predictions.h5")["probabilities"]


def write_weights(weights: dict[str, Any], layout: str) -> Keys:
    np.savez("theirs.npz", **{name: np.float32(values) for name, values in weights.items()})
    return {"model.weights": {"file": "theirs.npz", "layout": layout}}


def check_outputs_and_gradients(device: str, keys: Keys, golden: Keys, layout: str) -> None:
    """A step of SGD at the rate 1 shows the gradients."""
    evaluate("cpu", keys | write_weights(golden["stepped_weights"], layout))
    expected = stored_weights()
    keys = keys | write_weights(golden["weights"], layout)
    np.testing.assert_allclose(evaluate(device, keys), golden["probabilities"], atol=1e-5)
    start = stored_weights()
    step = {"train": ONE_STEP, "data.split": [1, 0, 0], "model.head.dropout": 0}
    train_network_on(device, keys | step)
    for name, found in stored_weights().items():
        if name.endswith(".bias") and not start[name].any():
            continue  # Their map has no bias.
        change = np.abs(expected[name] - start[name]).max()
        assert change > 1e-4 or name.endswith(".bias"), f"{name} shows no gradient"
        np.testing.assert_allclose(found, expected[name], 0, 1e-4 * change + 2e-7, err_msg=name)


def write_events(golden: Keys) -> None:
    write_hdf5("input.h5", golden["data"])
    np.savez("geometry.npz", position=golden["position"])


@pytest.mark.parametrize("device", DEVICES)
def test_dyn_edge_has_the_outputs_and_the_gradients_of_graphnets(device: str) -> None:
    write_events(GOLDEN["dyn_edge"])
    keys = shipped("dyn_edge") | SMALL_DYN_EDGE
    check_outputs_and_gradients(device, keys, GOLDEN["dyn_edge"], "graphnet")


def test_graphnets_weights_are_refused_where_they_would_mean_something_else() -> None:
    write_events(GOLDEN["dyn_edge"])
    keys = shipped("dyn_edge") | SMALL_DYN_EDGE
    weights = GOLDEN["dyn_edge"]["weights"]
    assert "set model.weights.layout to graphnet" in refusal(
        evaluate, "cpu", keys | write_weights(weights, "edgestep")
    )
    for change in ({"graph.homophily": [0, 1, 2, 4]}, {"model.aggregation": "mean"}):
        assert "DynEdge needs graph.homophily" in refusal(
            evaluate, "cpu", keys | write_weights(weights, "graphnet") | change
        )


def small_segmenting_dgcnn() -> Keys:
    write_hdf5("rooms.h5", GOLDEN["segmenting_dgcnn"]["data"])
    return shipped("dgcnn_segmentation") | {
        "graph": {"k": 4, "self": True, "dynamic": True},
        "model.widths": [[4, 4], [4, 4], [4]],
        "model.node_widths": [7],
        "model.head.widths": [6, 5],
    }


@pytest.mark.parametrize("device", DEVICES)
def test_dgcnn_segments_with_the_outputs_and_the_gradients_of_the_original(device: str) -> None:
    golden = GOLDEN["segmenting_dgcnn"]
    check_outputs_and_gradients(device, small_segmenting_dgcnn(), golden, "dgcnn")


def test_dgcnns_head_for_segmentation_can_be_new_though_it_is_named_like_a_layer() -> None:
    weights = GOLDEN["segmenting_dgcnn"]["weights"]
    keys = small_segmenting_dgcnn() | write_weights(weights, "dgcnn")
    evaluate("cpu", keys | {"model.weights.head": "new", "model.head.widths": [3, 2]})
    np.testing.assert_allclose(stored_weights()["nodes.0.weight"], weights["conv6.0.weight"], 1e-6)


@pytest.mark.slow
def test_jet_class_gives_weavers_probabilities_even_for_jets_of_few_particles() -> None:
    golden = SHARED / "golden/particle_net_weaver.json"
    if not golden.exists():
        pytest.skip("there is no shared folder")
    jets = pyarrow.parquet.read_table(
        SHARED / "data/physics/JetClassII_example.parquet"
    ).to_pydict()
    offsets = np.cumsum([0, *map(len, jets["part_px"])])
    columns = {name: np.hstack(values) for name, values in jets.items()}
    write_hdf5("jets.h5", columns | {"offsets": offsets, "label": np.arange(100) % 10})
    keys = shipped("jet_class")
    keys["model.weights.file"] = str(SHARED / "data/physics/particle_net_kin.npz")
    expected = json.loads(golden.read_text())
    assert min(expected["particles"]) < 16
    np.testing.assert_allclose(evaluate("cpu", keys), expected["probabilities"], 0, 1e-4)


def test_a_model_keeps_its_head_when_other_layers_drop_channels() -> None:
    write_jets()
    keys = {"data.labels": "label", "model.head": {"widths": [4, 4, 4], "dropout": [0, 0.5, 0]}}
    expected = evaluate("cpu", keys)
    np.savez("first.npz", **stored_weights())
    keys |= {"model.weights": "first.npz", "train.seed": 5}
    for dropout in (0, [0.5, 0, 0]):
        found = evaluate("cpu", keys | {"model.head.dropout": dropout})
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (
            {"graph.homophily": [4]},
            "names feature 4, but data.features gives only those from 0 to 3",
        ),
        ({"model.concatenate": "input"}, "true, false or with_input"),
        ({"model.head": {"widths": [3], "dropout": [0, 0.1]}}, "has 2 shares, but"),
        (
            {"data.labels": "part", "data.per_node": True, "model.node_context": "beside_layers"},
            "needs model.node_widths",
        ),
    ],
)
def test_a_shape_that_cannot_be_built_is_refused(keys: Keys, cause: str) -> None:
    write_jets()
    assert cause in refusal(train_network, {"data.labels": "label"} | keys)

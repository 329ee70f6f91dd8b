"""Stored columns in a raw ONNX file, in the C++ Predictor and in Python, each against `predict`."""

import json
import subprocess
from pathlib import Path

import awkward as ak
import edgestep
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pyarrow.parquet as pq
import pytest
from conftest import (
    BUILD,
    SOURCE,
    command,
    predict,
    read_all,
    refusal,
    train,
    train_network,
    write_hdf5,
)

SIZES = [9, 0, 1, 2, 7, 30, 3, 14]
TABLE = np.random.default_rng(1).normal(size=(6, 2))
SHARED = SOURCE.parent / "shared"
LOOK_UP = {"file": "geometry.npz", "dataset": "place", "rows": "sensor"}
CASES = {
    "columns": {
        "data.features": [
            {"dataset": "position", "columns": [2, -3, 1], "centre": True, "scale": [1, 2, 3]},
            {"dataset": "charge", "scale": 0.5, "shift": -2, "clip": [-1, 1]},
            {"dataset": "sensor", "one_hot": True},
            {"dataset": "gains", "rows": "sensor", "columns": 1},
            LOOK_UP,
        ],
        "data.graph_features": ["pt", {"dataset": "axis", "columns": "1:"}],
        "data.max_nodes": {"count": 6, "by": "random"},
    },
    "formulas and cuts": {
        "data.features": [
            "position",
            {"formula": "charge / graph_sum(charge) + pt * axis[1]"},
            LOOK_UP | {"formula": "place[0] - graph_min(place[1])"},
        ],
        "data.graph_features": [{"formula": "log1p(node_count) + graph_mean(position[0])"}],
        "data.select_nodes": "charge > 0.3 * graph_max(charge)",
        "data.max_nodes": {"count": 5, "by": "sensor"},
        "data.labels": "part",
        "data.per_node": True,
    },
    "a chosen network on graphs that lie far apart": {
        "data.features": [
            {"formula": "position[0] + 300 * pt"},
            {"dataset": "position", "columns": "1:"},
        ],
        "data.split": [1, 0, 0],
        "model.widths": None,
        "train.epochs": 1,
    },
    "time stamps and own edges": {
        "data.features": ["position", {"dataset": "time", "centre": True}],
        "data.edges": {"dataset": "ends", "offsets": "starts"},
        "graph": None,
    },
}


def write_graphs():
    """Writes jets.h5, and returns each graph's datasets."""
    random = np.random.default_rng(0)
    graphs = [
        {
            "position": random.normal(size=(size, 3)).astype("f4"),
            "charge": random.uniform(1, 9, size).astype("f4"),
            "sensor": random.integers(0, 6, size, "i2"),
            "part": np.arange(size) % 2,
            "time": 1.7e9 + random.random(size),
            "ends": random.integers(0, max(size, 1), (2, 2 * size)),
            "pt": random.random(1, "f4"),
            "axis": random.random((1, 3), "f4"),
            "label": np.array([number % 2]),
        }
        for number, size in enumerate(SIZES)
    ]
    arrays = {
        name: np.concatenate([graph[name] for graph in graphs], axis=int(name == "ends"))
        for name in graphs[0]
    }
    offsets = np.cumsum([0, *SIZES])
    write_hdf5("jets.h5", arrays | {"offsets": offsets, "starts": 2 * offsets, "gains": TABLE**2})
    np.savez("geometry.npz", place=TABLE)
    return graphs


def train_on_graphs(keys):
    graphs = write_graphs()
    train_network({"data.labels": "label", "train.epochs": 0, "data.split": [0, 0, 1]} | keys)
    return graphs


def open_raw(folder="run"):
    edgestep.load(folder).export("onnx", "raw.onnx", raw=True, overwrite=True)
    onnx.checker.check_model("raw.onnx", full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession("raw.onnx", options)


def inputs_of(session, graph):
    types = {"tensor(float)": "f4", "tensor(double)": "f8", "tensor(int64)": "i8"}
    return {
        taken.name: np.atleast_1d(graph[taken.name]).astype(types[taken.type])
        for taken in session.get_inputs()
    }


def through_predictor(graphs):
    def describe(name, values):
        return {"name": name, "type": values.dtype.name, "values": values.ravel().tolist()}

    listed = [{"raw": [describe(*column) for column in graph.items()]} for graph in graphs]
    Path("graphs.json").write_text(json.dumps(listed))
    arguments = [BUILD / "tests/serve_graphs", "run/model.h5", "graphs.json", "2"]
    done = subprocess.run(arguments, capture_output=True, text=True)
    return json.loads(done.stdout)["outputs"] if done.returncode == 0 else done.stderr


@pytest.mark.parametrize("name", CASES)
def test_all_three_agree_with_predict(name):
    graphs = train_on_graphs(CASES[name])
    expected = predict()["probabilities"]
    assert np.ptp(expected, axis=0).max() > 1e-3

    assert ("standardisation/centring" in read_all("run/model.h5")) == ("far apart" in name)

    session = open_raw()
    given = [inputs_of(session, graph) for graph in graphs]
    results = [session.run(None, graph) for graph in given]
    np.testing.assert_allclose(np.concatenate([own[0] for own in results]), expected, atol=1e-5)
    np.testing.assert_allclose(
        np.concatenate(through_predictor(given)), expected.ravel(), atol=1e-5
    )

    found = edgestep.load("run").predict_proba(graphs)
    if "data.per_node" in CASES[name]:
        found = np.concatenate([rows[own[1]] for rows, own in zip(found, results, strict=True)])
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.slow
def test_several_outputs_keep_their_names_and_their_order():
    outputs = [
        {"name": "way", "targets": ["axis"], "loss": "von_mises_fisher"},
        {"name": "kind", "labels": "label"},
        {"name": "size", "targets": ["pt"]},
        {"name": "hard", "targets": [{"formula": "pt > 0.5"}], "loss": "binary"},
    ]
    graphs = train_on_graphs({"data.labels": None, "data.outputs": outputs})
    expected, session = predict(), open_raw()
    names = [own.name for own in session.get_outputs()]
    assert (
        names == "way_outputs way_kappa kind_probabilities size_outputs hard_probabilities".split()
    )
    given = [inputs_of(session, graph) for graph in graphs]
    results = zip(*(session.run(None, graph) for graph in given), strict=True)
    for name, rows in zip(names, results, strict=True):
        np.testing.assert_allclose(np.concatenate(rows), expected[name], atol=1e-5)
    side_by_side = np.column_stack([expected[name] for name in names])
    np.testing.assert_allclose(through_predictor(given), side_by_side, atol=1e-5)
    found = edgestep.load("run").predict(graphs)
    np.testing.assert_allclose(found["way"], expected["way_outputs"], atol=1e-5)


def test_both_kinds_of_file_name_their_inputs():
    train_on_graphs(CASES["formulas and cuts"])
    session = open_raw()
    assert {taken.name: (taken.type, taken.shape) for taken in session.get_inputs()} == {
        "position": ("tensor(float)", ["nodes", 3]),
        "charge": ("tensor(float)", ["nodes"]),
        "pt": ("tensor(float)", [1]),
        "axis": ("tensor(float)", [1, 3]),
        "sensor": ("tensor(int64)", ["nodes"]),
    }
    command("export", "run/model.h5", "--format=onnx", "-o", "plain.onnx")
    raw, plain = (
        {entry.key: entry.value for entry in onnx.load(file).metadata_props}
        for file in ("raw.onnx", "plain.onnx")
    )
    assert json.loads(raw["input_names"]) == ["position", "charge", "pt", "axis", "sensor"]
    assert json.loads(plain["input_names"]) == ["features", "graph_features"]
    assert json.loads(plain["feature_names"])[2:4] == [
        "position_2",
        "charge / graph_sum(charge) + pt * axis[1]",
    ]


def test_a_graph_that_predict_would_refuse_gets_nan_or_a_message():
    graph = train_on_graphs(CASES["columns"] | {"data.max_nodes": None})[0]
    session = open_raw()
    for name, value, message in (
        ("sensor", -1, "-1 is not"),
        ("charge", np.inf, "must be finite"),
        ("pt", np.nan, "a null or a NaN"),
    ):
        spoilt = graph | {name: np.r_[value, graph[name][1:]]}
        assert np.isnan(session.run(None, inputs_of(session, spoilt))[0]).all()
        assert message in refusal(edgestep.load("run").predict, spoilt)

    given = inputs_of(session, graph)
    short = given | {"charge": given["charge"][:1]}
    assert "'charge' has 1 row, but 'position' has 9" in through_predictor([short])
    del given["pt"]
    assert "the column 'pt' is missing" in through_predictor([given])


@pytest.mark.slow
def test_python_takes_named_columns_in_each_usual_form():
    features = [{"formula": f"position[{i}] * pt"} for i in range(3)]
    graphs = train_on_graphs({"data.features": features, "data.graph_features": ["axis"]})
    model, expected = edgestep.load("run"), predict()["probabilities"]
    assert model.inputs_ == ["position", "pt", "axis"]
    plain = [
        {"position": own["position"].tolist(), "pt": own["pt"][0], "axis": own["axis"][0]}
        for own in graphs
    ]
    by_column = {name: [own[name] for own in plain] for name in plain[0]}
    whole = {name: np.concatenate([own[name] for own in graphs]) for name in model.inputs_}
    for given in (
        plain,
        by_column,
        ak.Array(by_column),
        whole | {"offsets": np.cumsum([0, *SIZES])},
    ):
        np.testing.assert_allclose(model.predict_proba(given), expected, atol=1e-5)
    # This graph has as many nodes as `axis` has columns.
    np.testing.assert_allclose(model.predict_proba(plain[6]), expected[6:7], atol=1e-5)


@pytest.mark.slow
def test_python_trains_on_dicts_as_on_arrays():
    graphs = [graph for graph in write_graphs() if len(graph["charge"])]
    labels = np.arange(len(graphs)) % 2
    dicts = [{"position": own["position"], "pt": 1.0, "q": own["charge"]} for own in graphs]
    arrays = [np.c_[own["position"], own["charge"]] for own in graphs]
    found, expected = (
        edgestep.EdgeConvClassifier(k=2, widths=[3], epochs=1, threads=1)
        .fit(own, labels)
        .predict_proba(own)
        for own in (dicts, arrays)
    )
    np.testing.assert_array_equal(found, expected)


@pytest.mark.slow
def test_one_graph_with_padding_is_refused():
    padded = {
        "x": np.random.default_rng(0).random((4, 5, 3)),
        "n": [5, 3, 4, 2],
        "label": [0, 1] * 2,
    }
    write_hdf5("jets.h5", padded)
    train_network(
        {
            "data": {
                "files": "jets.h5",
                "counts": "n",
                "features": "x",
                "labels": "label",
                "split": [0, 0, 1],
            },
            "train.epochs": 0,
        }
    )
    model, expected = edgestep.load("run"), predict()["probabilities"]
    np.testing.assert_allclose(model.predict_proba(padded), expected, atol=1e-5)
    np.testing.assert_allclose(
        model.predict_proba({"x": padded["x"][1, :3]}), expected[1:2], atol=1e-5
    )
    assert "some rows are padding" in refusal(model.predict, {"x": padded["x"][1], "n": 3})


@pytest.mark.slow
def test_a_frame_of_nodes_may_repeat_a_value_of_its_graph():
    keys = {"data.features": ["charge"], "graph.coordinates": [0], "data.graph_features": ["pt"]}
    graph = train_on_graphs(keys)[0]
    model, frame = (
        edgestep.load("run"),
        pd.DataFrame({"charge": graph["charge"], "pt": graph["pt"][0]}),
    )
    np.testing.assert_allclose(model.predict_proba([frame]), predict()["probabilities"][:1], 1e-5)
    assert "differ within" in refusal(model.predict, [frame.assign(pt=frame["charge"])])


def test_a_released_model_says_how_to_get_a_raw_file():
    model = edgestep.load(SOURCE / "tests/release/bd11a55/default_network/finished")
    assert "train.epochs=0" in refusal(model.export, "onnx", "raw.onnx", raw=True)
    assert "only for --format onnx" in refusal(model.export, "safetensors", "raw", raw=True)


FORMULAS = [
    *(f"{name}(x)" for name in "abs acos asin asinh atan atanh ceil cos cosh exp floor".split()),
    *(f"{name}(x)" for name in "sign sin sinh tan tanh log1p float32 float64 isfinite".split()),
    *(f"{name}(abs(n) + 1)" for name in ("log", "log2", "log10", "sqrt")),
    *(f"{name}(x, n)" for name in ("atan2", "hypot", "max", "min")),
    *(f"n {sign} m" for sign in "+ - * / // % < <= == != >= > and or & |".split()),
    "atan2(n, m - 2) + atan2(n * 0, n)",
    "round(n / 2) + pow(x, 3) + n ** 2 + x ^ 2 - -x + !n",
    "(n << 2) + (n >> 1) + (~n & 6) + bitwise_xor(n, m) + ~(n > 0)",
    "x % 0.3 + x // -0.3 + n % -m",
    "where(x > 0.3, x, n) + (x * 3 == 0.9) + (h * 3 > 0.9) + floor(log10(10 ** m))",
    "graph_sum(n) + graph_mean(x) + graph_min(x) * graph_max(n) + node_count",
]


@pytest.mark.slow
def test_every_operation_of_a_formula_gives_the_same_in_onnx():
    n = np.arange(-9, 10)
    columns = {"n": n, "m": n % 4 + 1, "x": (n / 10).astype("f4"), "h": (n / 10).astype("f2")}
    write_hdf5("jets.h5", columns | {"offsets": [0, len(n)]})
    formulas = [{"formula": formula} for formula in FORMULAS]
    keys = {"data.features": formulas, "data.targets": formulas, "data.per_node": True}
    train_network(keys | {"train.epochs": 0, "data.split": [0, 0, 1]})
    session = open_raw()
    # The features are the input of the first product.
    model = onnx.load("raw.onnx")
    features = next(node.input[0] for node in model.graph.node if node.op_type == "MatMul")
    model.graph.output.append(onnx.helper.make_empty_tensor_value_info(features))
    opened = onnxruntime.InferenceSession(model.SerializeToString())
    found = opened.run([features], inputs_of(session, columns))[0]
    for formula, theirs, ours in zip(FORMULAS, found.T, predict()["targets"].T, strict=True):
        np.testing.assert_allclose(theirs, ours, rtol=2e-6, atol=1e-6, err_msg=formula)


@pytest.mark.slow
@pytest.mark.skipif(not SHARED.exists(), reason="there is no ../shared")
def test_the_raw_file_of_particle_net_gives_weavers_probabilities():
    jets = SHARED / "data/physics/JetClassII_example.parquet"
    keys = {
        "data.files": jets,
        "data.offsets": None,
        "data.labels.dataset": "jet_label",
        "data.labels.map": {label: label % 10 for label in range(10, 200)},
        "model.weights.file": SHARED / "data/physics/particle_net_kin.npz",
        "run": {"output": "run", "threads": 1},
        "run.output": "run",
    }
    train(SOURCE / "configs/jet_class.yaml", keys)
    session = open_raw()
    found = [
        session.run(None, inputs_of(session, jet))[0][0] for jet in pq.read_table(jets).to_pylist()
    ]
    golden = json.loads((SHARED / "golden/particle_net_weaver.json").read_text())
    np.testing.assert_allclose(found, golden["probabilities"], atol=1e-3)

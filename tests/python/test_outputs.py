"""Several outputs in one network, and their losses, against NumPy and scikit-learn."""

import csv
import subprocess
from pathlib import Path

import edgestep
import numpy as np
import pytest
from conftest import (
    BUILD,
    NETWORK,
    SOURCE,
    clouds,
    command,
    predict,
    read_all,
    refusal,
    stored_weights,
    train,
    train_network,
    train_network_on,
    write_jets,
)
from sklearn.metrics import average_precision_score, roc_auc_score

PROMETHEUS = SOURCE.parent / "shared/data/physics/prometheus-events.db"
KIND = {"name": "kind", "labels": {"formula": "pt > 200"}}
ENERGY = {"name": "energy", "targets": [{"formula": "log10(energy)", "name": "log"}]}
DIRECTION = {"name": "direction", "targets": ["axis"], "loss": "von_mises_fisher"}
TOXIC = {"name": "toxic", "targets": ["assays"], "loss": "binary", "weight": 2}
OUTPUTS = {"data.outputs": [DIRECTION, KIND, ENERGY | {"loss": "log_cosh", "weight": 0.5}, TOXIC]}
OF_NODES = {
    "data.per_node": True,
    "data.outputs": [
        {"name": "side", "labels": {"formula": "position[1] > 0"}},
        {"name": "way", "targets": ["position"], "loss": "von_mises_fisher"},
        {"name": "part", "labels": {"dataset": "part", "ignore": [6]}, "weight": 3},
    ],
}
ONE_STEP = {"train": {"epochs": 1, "batch_size": 99, "optimiser": "sgd", "learning_rate": 0.01}}
TEST_ALL = {"data.split": [0, 0, 1], "train.epochs": 0, "model.weights": "first.h5"}


def write_assays(file="jets.h5", **replaced):
    """Jets with three yes-or-no columns, of which a third are unknown."""
    random = np.random.default_rng(1)
    assays = np.where(random.random((24, 3)) < 0.33, np.nan, random.random((24, 3)) < 0.4)
    return write_jets(file, **({"assays": assays} | replaced))


def keep_model():
    Path("run/model.h5").rename("first.h5")


def density_loss(vectors, kappa, truth):
    along = (vectors * truth).sum(1) / np.linalg.norm(truth, axis=1)
    return np.log(4 * np.pi * np.sinh(kappa) / kappa) - kappa * along


def losses_of_graphs(found, jets):
    """Each output's mean loss, from its predictions for all the jets."""
    kind, energy = (jets["pt"] > 200).astype(int), np.log10(jets["energy"])
    toxic = found["toxic_probabilities"]
    return {
        "direction": density_loss(
            found["direction_outputs"], found["direction_kappa"], jets["axis"]
        ).mean(),
        "kind": -np.log(found["kind_probabilities"][np.arange(24), kind]).mean(),
        "energy": np.log(np.cosh((found["energy_outputs"][:, 0] - energy) / energy.std())).mean(),
        "toxic": -np.nanmean(np.log(np.abs(1 - jets["assays"] - toxic))),
    }


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.slow)])
def test_the_loss_is_the_weighted_sum_of_each_outputs_mean(device):
    jets = write_assays()
    keys = OUTPUTS | ONE_STEP | {"data.split": [1, 0, 0]}
    train_network(keys | {"train.epochs": 0})
    own = losses_of_graphs(predict(), jets)
    metrics, _ = train_network_on(device, keys)
    expected = own["direction"] + own["kind"] + 0.5 * own["energy"] + 2 * own["toxic"]
    assert metrics["history"][0]["loss"] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("keys", [OUTPUTS, OF_NODES], ids=["graphs", "nodes"])
def test_a_step_is_the_sum_of_the_steps_that_each_output_takes_alone(keys):
    write_assays()
    keys = keys | ONE_STEP | {"data.split": [1, 0, 0]}
    train_network(keys | {"train.epochs": 0})
    first = stored_weights()["conv1.nn.0.weight"]
    keep_model()

    def step(outputs):
        train_network(keys | {"data.outputs": outputs, "model.weights": "first.h5"})
        return stored_weights()["conv1.nn.0.weight"] - first

    together = step(keys["data.outputs"])
    alone = sum(step([output]) for output in keys["data.outputs"])
    assert together == pytest.approx(alone, abs=1e-4 * np.abs(together).max())


def test_each_output_has_its_metrics_and_its_columns():
    jets = write_assays()
    metrics, log = train_network(OUTPUTS | {"data.split": [0.25, 0.25, 0.5]})
    found, own = read_all("run/predictions.h5"), metrics["outputs"]
    index = found["index"]
    assert list(own) == ["direction", "kind", "energy", "toxic"]
    assert not any(key.startswith("test_") for key in metrics)
    assert "kind " in log and "energy MAE " in log
    last = {name: one["history"][-1]["validation_loss"] for name, one in own.items()}
    assert metrics["history"][-1]["validation_loss"] == pytest.approx(
        last["direction"] + last["kind"] + 0.5 * last["energy"] + 2 * last["toxic"]
    )

    assert (found["kind_labels"] == (jets["pt"][index] > 200)).all()
    assert own["kind"]["test_accuracy"] == np.mean(
        found["kind_predictions"] == found["kind_labels"]
    )
    errors = found["energy_outputs"][:, 0] - np.log10(jets["energy"][index])
    assert own["energy"]["test_mae"] == pytest.approx(np.abs(errors).mean(), rel=1e-5)
    axes = jets["axis"][index] / np.linalg.norm(jets["axis"][index], axis=1)[:, None]
    angles = np.degrees(np.arccos((axes * found["direction_outputs"]).sum(1)))
    assert own["direction"]["test_angle"] == pytest.approx(angles.mean(), rel=1e-4)

    answers, given = jets["assays"][index], found["toxic_probabilities"]
    known = ~np.isnan(answers)
    assert np.array_equal(found["toxic_targets"], answers, equal_nan=True)
    assert own["toxic"]["test_accuracy"] == pytest.approx(
        np.mean(((given > 0.5) == answers)[known])
    )
    for key, measure in {
        "auc": roc_auc_score,
        "average_precision": average_precision_score,
    }.items():
        each = [measure(answers[known[:, i], i], given[known[:, i], i]) for i in range(3)]
        assert [one[key] for one in own["toxic"]["per_target"]] == pytest.approx(each)
        assert own["toxic"][f"test_{key}"] == pytest.approx(np.mean(each))

    summary, _ = command("predict", "run/model.h5", "jets.h5", "-o", "p.csv")
    assert "toxic: accuracy" in summary
    with open("p.csv") as file:
        rows = [row for row in csv.DictReader(file) if int(row["index"]) in index]
    assert all(name.split("_")[0] in own for name in list(rows[0])[2:])
    for column, values in {
        "direction_prediction_axis_2": found["direction_outputs"][:, 2],
        "direction_kappa": found["direction_kappa"],
        "kind_label": found["kind_labels"],
        "kind_probability_1": found["kind_probabilities"][:, 1],
        "energy_prediction_log": found["energy_outputs"][:, 0],
        "energy_target_log": found["energy_targets"][:, 0],
        "toxic_probability_assays_1": given[:, 1],
    }.items():
        assert [float(row[column]) for row in rows] == pytest.approx(values, abs=1e-5), column


@pytest.mark.parametrize(
    "keys, absent, lost",
    [(OUTPUTS, "pt", "kind_labels"), (OF_NODES, "part", "part_labels")],
    ids=["graphs", "nodes"],
)
def test_new_files_may_lack_the_truth_of_some_outputs(keys, absent, lost):
    write_assays()
    train_network(keys | {"data.outputs": keys["data.outputs"][::-1]})
    whole = predict()
    write_assays("new.h5", **{absent: None})
    found = predict("new.h5")
    assert whole.keys() - found.keys() == {lost}
    for name in found.keys() - {"file"}:
        np.testing.assert_array_equal(found[name], whole[name])


def test_folds_are_reported_for_each_output_and_a_run_goes_on_to_the_same_end():
    write_assays()
    keys = OUTPUTS | {"data.split": [0.7, 0.3, 0], "evaluate.folds": 2, "model.pooling": "sum"}
    whole, _ = train_network(keys)
    weights = stored_weights()
    kind = whole["outputs"]["kind"]
    assert kind["fold_accuracy"] == np.mean([fold["test_accuracy"] for fold in kind["folds"]])
    assert weights["clf.bias_per_node"].nonzero()[0].tolist() == [5]

    Path("run/metrics.json").unlink()
    again, _ = train_network(keys, resume=True)
    assert again["outputs"] == whole["outputs"]
    assert train("run/config.yaml", {"run.output": "copy"}).metrics["outputs"] == whole["outputs"]


@pytest.mark.slow
@pytest.mark.skipif(not (BUILD / "tests/libmock_mpi_threads.so").exists(), reason="there is no MPI")
@pytest.mark.parametrize("keys", [OUTPUTS, OF_NODES], ids=["graphs", "nodes"])
def test_two_ranks_give_what_one_does(keys):
    write_assays()
    train_network(keys)
    ranks = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2", BUILD / "edgestep"]
    subprocess.run(
        [*ranks, "train", "run/config.yaml", "--set=run.output=two"], check=True, timeout=120
    )
    one, two = read_all("run/predictions.h5"), read_all("two/predictions.h5")
    for name in (name for name in one if one[name].dtype == np.float32):
        np.testing.assert_allclose(two[name], one[name], rtol=1e-3, atol=1e-4)


@pytest.mark.slow
@pytest.mark.skipif(not PROMETHEUS.exists(), reason="there is no ../shared")
def test_the_shipped_network_fits_the_energy_and_the_direction_of_the_prometheus_events():
    keys = {"data.files": PROMETHEUS, "data.split": [1, 0, 0], "run": NETWORK["run"]}
    train(SOURCE / "configs/prometheus.yaml", keys)
    found = predict(PROMETHEUS)
    energy = found["energy_targets"]
    assert np.std(found["energy_outputs"] - energy) < 0.5 * energy.std()
    assert np.mean((found["direction_outputs"] * found["direction_targets"]).sum(1)) > 0.9


def test_fine_tuning_matches_outputs_by_name():
    write_assays()
    train_network(OUTPUTS | {"model.pooling": "sum"})
    before = predict()
    keep_model()
    write_assays("new.h5", seed=5)
    plain = {"name": "direction", "targets": ["axis"]}
    keys = TEST_ALL | {"data.split": [1, 0, 0], "data.files": "new.h5"}
    train_network(keys | {"data.outputs": [ENERGY, plain]})
    after = predict()
    assert "kind_probabilities" not in after
    for name in ("energy_outputs", "direction_outputs", "direction_kappa"):
        assert after[name] == pytest.approx(before[name], rel=1e-4, abs=1e-5)
    assert list(train_network(keys).metrics["outputs"]) == ["direction", "kind", "energy", "toxic"]

    for other in (
        {"data.outputs": [KIND | {"name": "sort"}]},
        {"data.outputs": [DIRECTION | {"loss": "mse"}]},
        {"data.labels": "label"},
    ):
        assert "set model.weights.head to new" in refusal(train_network, keys | other)
        train_network(keys | other | {"model.weights": {"file": "first.h5", "head": "new"}})


def test_several_outputs_are_tuned_by_their_joint_loss():
    write_assays()
    keys = OUTPUTS | {"data.split": [0.5, 0.5, 0], "train.epochs": 1}
    space = {"tune": {"space": {"train.learning_rate": [0.01, 0.02]}}}
    best = edgestep.tune(NETWORK, keys | space, verbose=False)["validation_loss"]
    trials = [train_network(keys | {"train.learning_rate": rate}) for rate in (0.01, 0.02)]
    assert best == pytest.approx(
        min(one.metrics["history"][0]["validation_loss"] for one in trials)
    )


def test_the_short_form_is_a_list_of_one():
    write_assays()
    named, _ = train_network({"data.outputs": [TOXIC | {"weight": 1}]})
    short, _ = train_network({"data.targets": ["assays"], "train.loss": "binary"})
    assert named["outputs"]["toxic"].keys() <= short.keys()
    assert named["outputs"]["toxic"]["per_target"] == short["per_target"]


def test_a_graph_that_one_output_cannot_use_still_serves_the_others():
    jets = write_assays(depth=np.where(np.arange(24) % 2, np.nan, np.arange(24)))
    outputs = [
        {"name": "kind", "labels": {"dataset": "label", "ignore": [2]}},
        {"name": "depth", "targets": [{"dataset": "depth", "ignore": ["nan"]}]},
    ]
    metrics, _ = train_network({"data.outputs": outputs, "data.split": [0.5, 0, 0.5]})
    found = read_all("run/predictions.h5")
    assert sum(metrics["graphs"].values()) == 24
    assert np.sum(metrics["outputs"]["kind"]["confusion_matrix"]) == 8
    errors = found["depth_outputs"][:, 0] - jets["depth"][found["index"]]
    assert metrics["outputs"]["depth"]["test_mae"] == pytest.approx(np.nanmean(np.abs(errors)))


def test_one_hot_datasets_are_classes_in_the_order_listed():
    label = np.arange(24) % 3
    write_jets(
        top=label == 0, qcd=(label == 1).astype("f4"), higgs=label == 2, z=np.zeros(24, "i1")
    )
    labels = {"datasets": ["top", "z", "qcd", "higgs"]}
    metrics, _ = train_network({"data.labels": labels})
    assert metrics["classes"] == labels["datasets"]
    assert predict()["labels"].astype(str).tolist() == ["top", "qcd", "higgs"] * 8
    merged = labels | {"map": {"higgs": "top"}, "ignore": ["z"]}
    assert train_network({"data.labels": merged}).metrics["classes"] == ["top", "qcd"]


@pytest.mark.parametrize(
    "keys, message",
    [
        ({"data.labels": {"datasets": ["a", "b"]}}, "graph 2 has a 1 in none of data.labels.data"),
        ({"data.labels": {"datasets": ["a", "b", "c"]}}, "graph 0: it holds 1, as 'a' does"),
        ({"data.labels": {"formula": "pt / 2"}}, "a label must be a whole number"),
        ({"data.labels": {"formula": "pt > 2", "dataset": "pt"}}, "cannot be used with dataset"),
        ({"data.targets": ["label"], "train.loss": "binary"}, "give the target `ignore: [2]`"),
        ({"data.outputs": [KIND, KIND]}, "has 'kind' twice"),
        ({"data.outputs": [{"labels": "label"}]}, "needs a name, and labels or targets"),
        ({"data.outputs": [KIND | {"name": "a/b"}]}, "letters, digits"),
        ({"data.outputs": [KIND | {"loss": "mse"}]}, "'kind', whose loss is for numbers"),
        ({"data.outputs": [KIND, ENERGY | {"per_node": True}]}, "all of graphs or all of nodes"),
        ({"data.outputs": [KIND], "data.labels": "label"}, "data.labels cannot be used with"),
        ({"data.outputs": [ENERGY], "train.loss": "huber"}, "train.loss cannot be used with"),
        ({"data.outputs": [DIRECTION | {"targets": ["axis", "pt"]}]}, "takes 2 or 3 axes"),
        ({"data.outputs": [KIND, ENERGY | {"targets": ["none"]}]}, "holds nan"),
        ({"data.outputs": [KIND, TOXIC | {"targets": ["none"]}]}, "target for the output 'toxic'"),
        ({"data.outputs": [KIND, DIRECTION], "train.augment.rotate": 2}, "[direction].targets has"),
    ],
)
def test_outputs_that_cannot_be_meant_are_refused(keys, message):
    label = np.arange(24) % 3
    write_jets(a=label == 0, b=label == 1, c=label != 1, none=np.full(24, np.nan))
    assert message in refusal(train_network, keys)


def test_an_estimator_takes_and_gives_a_dict():
    graphs, labels = clouds()
    y = {
        "shape": np.array(["x", "y", "z"])[labels],
        "way": np.eye(3)[labels],
        "size": np.array([len(graph) for graph in graphs]),
    }
    model = edgestep.EdgeConvMultiOutput(k=3, widths=[16], epochs=25, learning_rate=0.05, threads=1)
    assert "classes or counts" in refusal(model.fit, graphs, y)
    model.set_params(losses={"way": "von_mises_fisher", "size": "mse"}, loss_weights={"size": 0.1})
    found = model.fit(graphs, y).predict(graphs)
    assert list(found) == ["shape", "way", "way_kappa", "size"]
    assert np.mean(found["shape"] == y["shape"]) > 0.9
    assert np.mean(found["way"].argmax(1) == labels) > 0.9
    assert found["way_kappa"].shape == found["size"].shape == (36,)
    model.save("model.h5")
    again = edgestep.load("model.h5").predict_proba(graphs)
    assert np.array_equal(model.classes_["shape"][again["shape"].argmax(1)], found["shape"])


def test_a_regressor_gives_kappa_apart_from_its_directions():
    graphs, labels = clouds(9)
    model = edgestep.EdgeConvRegressor(k=3, widths=[4], epochs=1, loss="von_mises_fisher")
    model.fit(graphs, np.eye(3)[labels])
    assert np.linalg.norm(model.predict(graphs), axis=1) == pytest.approx(np.ones(9))
    assert (model.predict_kappa(graphs) > 0).all()

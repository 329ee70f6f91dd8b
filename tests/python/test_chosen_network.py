"""What edgestep trains when it is given only the data, and the baseline beside it."""

import json
from pathlib import Path

import edgestep
import numpy as np
import pytest
import yaml
from conftest import (
    network_command,
    predict,
    read_all,
    stored_weights,
    train_network,
    train_network_on,
    write_hdf5,
    write_jets,
)
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

CHOSEN = {"model": {"kind": "edge_conv"}, "train": {"epochs": 1}, "data.labels": "label"}


def record():
    return yaml.safe_load(Path("run/config.yaml").read_text())


def scattered_shapes(count=48):
    """Objects of a few metres, stretched along one of three axes, all over a map."""
    random = np.random.default_rng(0)
    labels = np.arange(count) % 3
    shapes = random.normal(size=(count, 12, 3)) * (0.1 + 2 * np.eye(3)[labels])[:, None]
    points = shapes + random.uniform(0, 5000, (count, 1, 3))
    write_hdf5("shapes.h5", {"points": points, "label": labels})
    return {"data": {"files": "shapes.h5", "features": ["points"], "labels": "label"}}


def test_the_choice_is_printed_and_its_record_trains_the_same_network():
    write_jets()
    assert "chosen model: {widths: [32, 32, 32]" in train_network(CHOSEN).log
    chosen, config = stored_weights(), record()
    assert config["data"]["standardise"] == "geometric"
    edgestep.train("run/config.yaml", {"run.output": "again"})
    np.testing.assert_equal(read_all("again/model.h5"), read_all("run/model.h5"))
    assert "conv1.bn.weight" in chosen


def test_a_network_that_the_user_describes_gets_nothing_added():
    write_jets()
    assert "chosen" not in train_network({"data.labels": "label"}).log
    config = record()
    assert (config["data"]["standardise"], config["model"]["batch_norm"]) == (False, False)
    assert (config["model"]["pooling"], config["train"]["schedule"]) == (["mean"], "constant")


@pytest.mark.parametrize(
    ("keys", "pooling"),
    [
        ({"model.head.dropout": 0.5}, ["mean", "max", "sum"]),
        ({"model.pooling": "min"}, ["min"]),
        ({"model.head.widths": []}, ["mean", "max"]),
        ({"train.batch_size": 1}, ["mean", "max"]),
        ({"data.labels": "part", "data.per_node": True}, ["mean", "max"]),
    ],
)
def test_the_choice_suits_the_keys_that_are_set(keys, pooling):
    write_jets()
    train_network(CHOSEN | keys)
    assert record()["model"]["pooling"] == pooling


def test_coordinates_share_one_deviation_and_other_features_have_their_own():
    nodes = len(write_jets()["charge"])
    random = np.random.default_rng(1)
    position, charge = random.normal(size=(nodes, 3)) * [100, 30, 10], random.normal(5e3, 7, nodes)
    write_jets(position=position, charge=charge)
    train_network(CHOSEN | {"data.split": [1, 0, 0]})
    model = read_all("run/model.h5")
    shared = np.sqrt(position.var(0).mean())
    assert model["standardisation/deviation"] == pytest.approx([shared] * 3 + [charge.std()], 1e-4)
    assert model["standardisation/mean"] == pytest.approx([*position.mean(0), charge.mean()], 1e-4)
    assert "standardisation/centring" not in model


def test_shapes_that_lie_far_apart_are_told_apart_in_training_and_in_prediction():
    keys = CHOSEN | scattered_shapes() | {"train": {"epochs": 25}}
    assert train_network(keys | {"data.split": [0.75, 0, 0.25]}).metrics["test_accuracy"] > 0.9
    tested = read_all("run/predictions.h5")
    later = predict("shapes.h5")["probabilities"][tested["index"]]
    assert later == pytest.approx(tested["probabilities"], abs=1e-5)


@pytest.mark.slow
def test_the_chosen_network_and_ranger_agree_on_both_devices():
    keys = CHOSEN | scattered_shapes(12) | {"train.optimiser": "ranger", "train.epochs": 4}
    losses = [
        train_network_on(device, keys).metrics["history"][-1]["loss"] for device in ("cpu", "cuda")
    ]
    assert losses[1] == pytest.approx(losses[0], 1e-3)


@pytest.mark.slow
def test_a_stopped_run_resumes_to_the_same_weights():
    keys = CHOSEN | scattered_shapes(24)
    keys["train"] = {"epochs": 5, "optimiser": "ranger", "graphs_per_epoch": 10, "warmup": 0.3}
    keys["train"] |= {"schedule": "plateau", "step_epochs": 1, "learning_rate": 3}
    train_network(keys)
    whole = stored_weights()
    for step in range(40):
        try:
            train_network(keys | {"run.time_limit": 1e-9}, resume=step > 0)
            break
        except edgestep.Stopped:
            continue
    assert 12 < step < 39
    np.testing.assert_equal(stored_weights(), whole)


def test_tuning_starts_from_the_choice():
    write_jets()
    network_command("tune", CHOSEN | {"tune": {"space": {"train.weight_decay": [0, 0.1]}}})
    tuned = yaml.safe_load(Path("run/tuned.yaml").read_text())
    assert (tuned["model"]["widths"], tuned["data"]["standardise"]) == ([32] * 3, "geometric")


@pytest.mark.parametrize("scale", [1e4, 1e-9])
def test_wild_scales_are_named_before_training(scale):
    write_jets(charge=write_jets()["charge"] * scale)
    log = train_network({"data.labels": "label"}).log
    assert log.index("the feature 'charge' has a mean") < log.index("epoch 1")
    assert "has a mean" not in train_network(CHOSEN).log


def test_the_baseline_is_a_ridge_regression_on_the_features_statistics():
    jets = write_jets(count=120)
    graphs = np.split(np.c_[jets["position"], jets["charge"]], jets["offsets"][1:-1])
    ways = (np.mean, np.std, np.min, np.max, np.sum)
    rows = np.array([np.r_[len(x), np.log1p(len(x)), *(way(x, 0) for way in ways)] for x in graphs])
    log = network_command("train", {"data.targets": ["energy"]})
    train, test = (np.load("run/split.npz")[name] for name in ("train_idxs", "test_idxs"))
    rows = StandardScaler().fit(rows[train]).transform(rows)
    # The loss is d², and the penalty is half the squared weights.
    ridge = Ridge(alpha=0.5).fit(rows[train], jets["energy"][train])
    expected = np.abs(ridge.predict(rows[test]) - jets["energy"][test]).mean()
    metrics = json.loads(Path("run/metrics.json").read_text())
    assert metrics["baseline"]["test_mae"] == pytest.approx(expected, 0.05)
    assert metrics["baseline"]["network_mae"] == pytest.approx(metrics["test_mae"])
    assert metrics["baseline"]["wins"]
    assert "THE LINEAR BASELINE WINS" in log


@pytest.mark.parametrize(
    ("keys", "measure", "least", "most"),
    [
        ({"data.labels": "label", "evaluate.folds": 3}, "test_accuracy", 0.15, 0.5),
        ({"data.labels": "part", "data.per_node": True}, "test_accuracy", 0.93, 1),
        ({"data.targets": ["axis"], "train.loss": "direction"}, "test_angle", 0, 10),
    ],
)
def test_the_baseline_learns_what_is_linear_and_never_sees_its_test(keys, measure, least, most):
    write_jets(count=90)
    assert least <= train_network(keys).metrics["baseline"][measure] <= most

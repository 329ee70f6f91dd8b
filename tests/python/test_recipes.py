"""The keys that shape a training: the head's rate, short epochs, and the state that they add."""

import numpy as np
import pytest
from conftest import refusal, stored_weights, train_network, write_jets

LABELLED = {"data.labels": "label", "data.split": [1, 0, 0]}


def weights_after(keys):
    train_network(LABELLED | keys)
    return stored_weights()


def test_the_heads_rate_scales_the_heads_step_alone():
    write_jets()
    one_step = {"model.head.widths": [4], "train.optimiser": "sgd", "train.batch_size": 24}
    start, plain, fast = (
        weights_after(one_step | {"train.epochs": epochs, "train.head_rate": rate})
        for epochs, rate in ((0, 1), (1, 1), (1, 50))
    )
    for name, first in start.items():
        factor = 1 if name.startswith("conv") else 50
        assert np.abs(plain[name] - first).max() > 0
        assert fast[name] - first == pytest.approx(factor * (plain[name] - first), abs=1e-5)


@pytest.mark.parametrize(("graphs", "epochs"), [(8, 6), (16, 3), (48, 1)])
def test_epochs_of_any_length_go_on_with_the_same_shuffles(graphs, epochs):
    write_jets()
    keys = {"train.augment.jitter": 0.1, "train.warmup": 0.5}
    whole = weights_after(keys)
    cut = train_network(
        LABELLED | keys | {"train.graphs_per_epoch": graphs, "train.epochs": epochs}
    )
    assert len(cut.metrics["history"]) == epochs
    np.testing.assert_equal(stored_weights(), whole)


def test_a_warm_up_starts_with_a_share_of_the_rate():
    write_jets()
    # The schedule all but stops the training after its first step, which is one of four warm ones.
    keys = {"train.optimiser": "sgd", "train.batch_size": 24, "train.epochs": 8}
    keys |= {"train.schedule": "step", "train.step_epochs": 1, "train.step_factor": 1e-9}
    warm = weights_after(keys | {"train.learning_rate": 0.4, "train.warmup": 0.5})
    for name, expected in weights_after(keys | {"train.learning_rate": 0.1}).items():
        assert warm[name] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"train.schedule": "plateau"}, "plateau needs a validation set"),
        ({"train.final_rate": 1e-4}, "has no effect without train.schedule"),
        ({"train.schedule": "cosine", "train.final_rate": 0.01}, "must not exceed"),
        ({"train.optimiser": "sgd", "train.epsilon": 1e-3}, "has no effect without"),
    ],
)
def test_a_key_that_cannot_act_is_refused(keys, cause):
    write_jets()
    assert cause in refusal(train_network, LABELLED | keys)

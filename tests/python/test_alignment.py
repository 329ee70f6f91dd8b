"""The estimators match columns by name and labels by index, and give each input its own row."""

import os
import signal
import threading
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace

import edgestep
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import clouds
from edgestep import EdgeConvClassifier, EdgeConvRegressor, _forks
from edgestep._tables import Table

SMALL = {"k": 2, "widths": [4], "epochs": 2, "device": "cpu", "threads": 1}
KINDS = [pd.DataFrame, pl.DataFrame, pa.table]
NAMES = ["eta", "labels", "weights", "offsets", "features", "p t", "0", "on", "a/b"]


def classifier(**parameters):
    return EdgeConvClassifier(**SMALL | parameters)


def as_lists(graphs, names="abc"):
    return {name: [graph[:, i].tolist() for graph in graphs] for i, name in enumerate(names)}


@pytest.mark.parametrize("seed", range(9))
def test_shuffling_the_columns_of_each_frame_changes_no_prediction(seed):
    random, make = np.random.default_rng(seed), KINDS[seed % 3]
    names = random.choice(NAMES, random.integers(2, 6), replace=False).tolist()
    graphs = [random.normal(size=(random.integers(3, 8), len(names))) for _ in range(12)]
    y, weights = np.arange(12) % 2, random.uniform(1, 2, 12)
    fitted = classifier().fit(graphs, y, sample_weight=weights)
    expected = fitted.predict_proba(graphs)

    def frame(columns, shuffles=True):
        return make(
            {name: columns[name] for name in (random.permutation(names) if shuffles else names)}
        )

    nodes = [dict(zip(names, graph.T, strict=True)) for graph in graphs]
    rows = as_lists(graphs, names)
    in_order = [frame(own, shuffles=number > 0) for number, own in enumerate(nodes)]
    for given in (in_order, frame(rows, shuffles=False)):
        classifier().fit(given, y, sample_weight=weights).save("m.h5", overwrite=True)
        model = edgestep.load("m.h5")
        for shuffled in ([frame(own) for own in nodes], frame(rows), graphs):
            np.testing.assert_array_equal(model.predict_proba(shuffled), expected)
    np.testing.assert_array_equal(fitted.predict_proba(in_order), expected)


def test_frames_with_other_columns_are_refused_and_spare_columns_are_not():
    graphs, y = clouds(9)
    frames = [pd.DataFrame(graph, columns=list("abc")) for graph in graphs]
    model = classifier().fit(frames, y)
    spare = [frame.assign(note="text") for frame in frames]
    np.testing.assert_array_equal(model.predict_proba(spare), model.predict_proba(graphs))
    for names in ("abd", "xyz"):
        with pytest.raises(edgestep.InputError, match="'[ac]'"):
            model.predict([frame.set_axis(list(names), axis=1) for frame in frames])
    with pytest.raises(edgestep.InputError, match="graph 8 has the columns"):
        classifier().fit([*frames[:8], spare[8]], y)


def test_a_series_is_matched_by_its_index_or_refused():
    graphs, labels = clouds(12)
    frame = pd.DataFrame(as_lists(graphs), index=list("qwertyuiopas"))
    y, weights = pd.Series(labels, frame.index), pd.Series(np.arange(1.0, 13), frame.index)
    expected = classifier().fit(graphs, labels, sample_weight=weights.to_numpy())
    model = classifier().fit(frame, y.sort_index(), sample_weight=weights[::-1])
    np.testing.assert_array_equal(model.predict_proba(frame), expected.predict_proba(graphs))
    assert model.score(frame[:7], y[::-1]) == expected.score(graphs[:7], labels[:7])
    assert model.score(frame, pd.Series(labels)) == expected.score(graphs, labels)
    shuffled = frame.reset_index(drop=True)[::-1]
    for graphs, y in (
        (frame, pd.Series(labels, list("ABCDEFGHIJKL"))),
        (shuffled, pd.Series(labels)),
        (shuffled.reset_index(drop=True), pd.Series(labels)[::-1]),
        (shuffled[:8].reset_index(drop=True), pd.Series(labels)),
    ):
        with pytest.raises(edgestep.InputError, match="the index of y"):
            classifier().fit(graphs, y)


def test_a_column_that_only_shares_the_name_of_y_stays_a_feature():
    frames = [pd.DataFrame(graph, columns=list("xyz")) for graph in clouds(12)[0]]
    model = classifier(per_node=True).fit(frames, [frame.z > 0 for frame in frames])
    assert model.features_ == list("xyz")
    frames = [frame.assign(part=np.arange(len(frame)) % 3) for frame in frames]
    assert model.fit(frames, [frame.part > 0 for frame in frames]).features_ == list("xyz")


def test_a_frame_of_targets_names_them_and_is_scored_by_those_names():
    graphs, labels = clouds(9)
    y = pd.DataFrame({"mass": labels + 100.0, "charge": -labels})
    model = EdgeConvRegressor(**SMALL).fit(graphs, y)
    assert model.target_names_ == ["mass", "charge"]
    assert model.score(graphs, y[["charge", "mass"]]) == model.score(graphs, y.to_numpy())


@pytest.mark.parametrize("make", KINDS)
@pytest.mark.parametrize("size", [None, 8])
def test_the_column_of_labels_is_no_feature(make, size):
    graphs = [graph[:size] for graph in clouds(9)[0]]
    sides = [(graph[:, 0] > 0).astype(int) for graph in graphs]
    expected = np.concatenate(classifier(per_node=True).fit(graphs, sides).predict_proba(graphs))
    table = make({"side": [own.tolist() for own in sides]} | as_lists(graphs))
    frames = [
        make({"side": own} | dict(zip("abc", graph.T, strict=True)))
        for graph, own in zip(graphs, sides, strict=True)
    ]
    columns = [frame["side"] for frame in frames]
    for given, y in ((table, table["side"]), (table, sides), (frames, columns), (frames, "side")):
        model = classifier(per_node=True).fit(given, y)
        assert model.features_ == ["a", "b", "c"]
        np.testing.assert_array_equal(np.concatenate(model.predict_proba(given)), expected)


def test_a_graphs_label_or_vector_in_a_column_is_no_feature():
    graphs, labels = clouds(9)
    frames = [pd.DataFrame(g).assign(kind=y) for g, y in zip(graphs, labels, strict=True)]
    assert classifier().fit(frames, labels).features_ == ["0", "1", "2"]
    table = pd.DataFrame(as_lists(graphs) | {"axis": [graph.mean(0) for graph in graphs]})
    assert EdgeConvRegressor(**SMALL).fit(table, table.axis).features_ == ["a", "b", "c"]


def test_labels_of_the_wrong_lengths_are_refused_although_their_total_is_right():
    graphs, labels = clouds(8)
    sides = [graph[:, 0] > 0 for graph in graphs]
    table = pd.DataFrame(as_lists(graphs))
    model = classifier(per_node=True).fit(table, sides)
    for given in (table, graphs):
        for call in (model.score, classifier(per_node=True).fit):
            with pytest.raises(edgestep.InputError, match=r"labels for \d+ nodes"):
                call(given, sorted(sides, key=len))
    with pytest.raises(edgestep.InputError, match="4 labels for 8 graphs"):
        classifier().fit(graphs, labels.reshape(4, 2))


def test_cut_graphs_keep_their_rows():
    graphs, labels = clouds(12)
    frame = pd.DataFrame(as_lists(graphs) | {"energy": np.arange(12.0) % 4 % 3})
    passes = frame.energy.to_numpy() > 0
    model = classifier(settings={"data.select": "energy > 0"}).fit(frame, labels)
    for call in (model.predict_proba, model.transform):
        np.testing.assert_allclose(call(frame)[passes], call(frame[passes]), atol=1e-6)
        assert np.isnan(call(frame)[~passes]).all()
    assert [label is not None for label in model.predict(frame)] == passes.tolist()
    assert model.score(frame, labels) == model.score(frame[passes], labels[passes])
    without_energy = model.predict_proba(graphs)
    np.testing.assert_allclose(without_energy[passes], model.predict_proba(frame[passes]), 1e-5)


def test_cut_nodes_keep_their_rows():
    frames = [pd.DataFrame(graph, columns=list("abc")) for graph in clouds(6)[0]]
    settings = {"data.select_nodes": "a > 0"}
    model = EdgeConvRegressor(**SMALL, per_node=True, settings=settings).fit(frames, "c")
    kept = model.predict([frame[frame.a > 0] for frame in frames])
    for frame, found, expected in zip(frames, model.predict(frames), kept, strict=True):
        np.testing.assert_array_equal(np.isnan(found), frame.a <= 0)
        np.testing.assert_allclose(found[frame.a > 0], expected, atol=1e-6)


def test_fine_tuning_takes_the_first_models_neighbours_classes_and_order_of_columns():
    graphs, labels = clouds(9)
    frames = [pd.DataFrame(graph, columns=list("abc")) for graph in graphs]
    first = classifier(standardise=True, activation="relu").fit(frames, labels)
    first.save("m.h5")
    again = EdgeConvClassifier(epochs=0, settings={"model.weights": "m.h5"})
    again.fit([frame[["c", "a", "b"]] for frame in frames[:2]], labels[:2])
    np.testing.assert_allclose(again.predict_proba(frames), first.predict_proba(frames), 1e-6)


def test_what_pygs_data_holds_beside_its_features_is_not_dropped_in_silence():
    ring, x = np.array([[0, 1, 2], [1, 2, 0]]), np.eye(3)
    with pytest.warns(UserWarning, match="edge_attr is not used"):
        classifier(k=None).fit([SimpleNamespace(x=x, edge_index=ring, edge_attr=x)] * 2, [0, 1])
    masked = SimpleNamespace(x=x, edge_index=ring, y=[0, 1, 1], train_mask=x[0] > 0)
    with pytest.raises(edgestep.InputError, match="held-out nodes would be trained on"):
        classifier(k=None, per_node=True).fit([masked])


@pytest.mark.parametrize("make", KINDS)
def test_a_frames_times_are_marked_and_its_integers_stay_exact_beside_a_null(make):
    noon = datetime(1970, 1, 1, 13, tzinfo=timezone(timedelta(hours=1)))
    ids = pd.array([2**60 + 1, None], "Int64") if make is pd.DataFrame else [2**60 + 1, None]
    columns = Table(make({"when": [noon, None], "id": ids})).columns()
    assert columns["when"].holds_times
    np.testing.assert_array_equal(columns["when"].values, [12 * 3600, np.nan])
    assert (columns["id"].values[0], columns["id"].nulls) == (2**60 + 1, [1])


def status_of_child(work):
    if (child := os.fork()) == 0:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(20)
        try:
            os._exit(0 if work() else 1)
        except edgestep.Error:
            os._exit(2)
        finally:
            os._exit(3)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.slow
def test_a_child_that_is_forked_while_a_thread_predicts_can_predict():
    graphs, labels = clouds(6)
    model = classifier().fit(graphs, labels)
    expected, is_done = model.predict(graphs).tolist(), threading.Event()

    def keep_predicting():
        while not is_done.is_set():
            model.predict(graphs)

    thread = threading.Thread(target=keep_predicting)
    thread.start()
    try:
        for _ in range(6):
            assert status_of_child(lambda: model.predict(graphs).tolist() == expected) == 0
    finally:
        is_done.set()
        thread.join()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_of_a_fork_that_could_not_wait_refuses_jobs(monkeypatch):
    monkeypatch.setattr(_forks, "LONGEST_AWAITED_SECONDS", 0)
    with _forks.fork_guard.job():
        assert status_of_child(lambda: classifier().fit(*clouds(6))) == 2

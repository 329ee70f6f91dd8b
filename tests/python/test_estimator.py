"""WatchYourStep as one object that fits, answers, saves and pickles."""

import pickle
import tempfile
from pathlib import Path

import edgestep
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sparse
from conftest import command, communities, refusal
from edgestep import WatchYourStep
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import check_is_fitted

SMALL = {"dimension": 8, "epochs": 5, "threads": 1}


def rays() -> tuple[np.ndarray, np.ndarray]:
    """Points in three directions, at lengths that hide those from the Euclidean distance."""
    random = np.random.default_rng(0)
    labels = np.arange(90) % 3
    points = np.eye(6)[labels] + random.normal(0, 0.1, (90, 6))
    return points * np.exp(random.normal(0, 3, (90, 1))), labels


@pytest.mark.parametrize("purpose", ["links", "recommendations"])
def test_a_model_answers_alike_when_fitted_pickled_and_saved(purpose, monkeypatch):
    edges = communities()
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "tempdir", "absent")
        model = WatchYourStep(purpose=purpose, **SMALL).fit(edges)
        copy = pickle.loads(pickle.dumps(model))
    assert {file.name for file in Path().iterdir()} == {"graph.txt", "labels.txt"}
    copy.save("e.h5")
    loaded = pickle.loads(pickle.dumps(edgestep.load("e.h5")))
    model.fit(edges, output="direct.h5")
    assert Path("e.h5").read_bytes() == Path("direct.h5").read_bytes()
    Path("e.h5").unlink()
    for other in (copy, loaded):
        assert other.recommend([3, 4]) == model.recommend([3, 4])
        assert other.similar(3) == model.similar(3)
        np.testing.assert_array_equal(other.score(edges), model.score(edges))
        np.testing.assert_array_equal(other.transform([3]), model.transform([3]))


def test_extend_gives_a_copy_that_is_the_commands():
    model = WatchYourStep(**SMALL).fit(communities(), output="e.h5")
    Path("new.txt").write_text("500 1\n500 2\n")
    command("extend", "e.h5", "new.txt", "-o", "expected.h5")
    grown = model.extend(np.array([[500, 1], [500, 2]]))
    np.testing.assert_array_equal(grown.embeddings_, edgestep.load("expected.h5").vectors)
    assert grown.nodes_ == [*model.nodes_, 500] and grown.dimension == 8
    assert len(grown.recommend(500)) == 10
    grown.export("npy", "grown.npy")
    np.testing.assert_array_equal(np.load("grown.npy"), grown.embeddings_)


def test_an_answer_has_nodes_of_the_questions_kind():
    model = WatchYourStep(**SMALL).fit(communities(), output="e.h5")
    for stored in (model, edgestep.load("e.h5")):
        texts = stored.recommend("7", 3)
        numbers = [(7, int(link.target), *link[2:]) for link in texts]
        assert isinstance(texts[0].target, str)
        for seven in (7, np.int32(7), 7.0, [7], np.array([7]), range(7, 8), pd.Series([7])):
            assert stored.recommend(seven, 3) == numbers
    assert isinstance(model.similar(None)[0].target, int)

    grid = WatchYourStep(**SMALL).fit(nx.grid_2d_graph(3, 3))
    assert {link.target for link in grid.recommend((1, 1))} == {(0, 0), (0, 2), (2, 0), (2, 2)}
    shop = WatchYourStep(bipartite=True, **SMALL).fit([(1, "10"), (2, "10"), (2, "007")])
    assert [link[:2] for link in shop.recommend(1)] == [(1, "007")]


def test_errors_name_pythons_arguments():
    pairs = [(1, 1), (1, 2), (2, 2)]
    model = WatchYourStep(bipartite=True, **SMALL).fit(pairs, output="e.h5")
    for named, message in {
        "`top`": refusal(model.recommend, 1, 0),
        "`side`": refusal(model.similar, 1),
        "`side` must": refusal(model.transform, [1], "left"),
        "`skip_unknown`": refusal(model.similar, 9),
        "`device`": refusal(model.similar, 1, side="source", device="tpu"),
        "overwrite=True": refusal(model.save, "e.h5"),
        "`format`": refusal(model.export, "xml", "e.xml"),
        "`dimension`": refusal(WatchYourStep(dimension=3).fit, pairs),
        "`metric`": refusal(WatchYourStep(metric="taxi").fit, np.eye(5)),
        "settings={": refusal(
            model.fit, pd.DataFrame({"paper": [1], "author": [2], "target": [0]})
        ),
    }.items():
        assert named in message and "--" not in message


def test_it_follows_scikit_learns_conventions():
    edges = communities()
    model = WatchYourStep(random_state=3, **SMALL).set_output(transform="pandas")
    with pytest.raises(NotFittedError):
        check_is_fitted(model)
    with pytest.raises(edgestep.Error, match="not fitted"):
        model.recommend(1)
    frame = clone(model).fit_transform(edges)
    same = WatchYourStep(seed=3, **SMALL).fit(edges)
    check_is_fitted(same)
    np.testing.assert_array_equal(frame, same.embeddings_)
    assert list(frame.index) == same.nodes_
    assert list(frame) == list(same.get_feature_names_out())
    assert frame.columns[7] == "watchyourstep7"
    assert same.set_output(transform="polars").transform([1, 2]).shape == (2, 8)


def test_a_pipeline_is_cross_validated_on_nodes():
    graph = nx.planted_partition_graph(3, 30, 0.4, 0.01, seed=0)
    nodes = np.arange(90)
    parameters = {"purpose": "features", "dimension": 8, "threads": 1}
    for step in (
        WatchYourStep(graph=graph, **parameters),
        FrozenEstimator(WatchYourStep(**parameters).fit(graph)),
    ):
        pipeline = make_pipeline(step, LogisticRegression())
        assert cross_val_score(pipeline, nodes[:, None], nodes // 30, cv=2).min() > 0.95


def test_a_table_of_vectors_is_fitted_and_new_ones_are_placed():
    points, labels = rays()
    np.save("points.npy", points.astype("f4"))
    keys = ["graph.k=5", "graph.metric=cosine", "model.purpose=features", "model.dimension=8"]
    command("embed", "points.npy", "-o", "e.h5", *(f"--set={key}" for key in keys))
    model = WatchYourStep(k=5, metric="cosine", purpose="features", dimension=8, threads=1)
    np.testing.assert_array_equal(model.fit_transform(points), edgestep.load("e.h5").vectors)
    np.testing.assert_array_equal(model.transform(points), model.embeddings_)
    pipeline = make_pipeline(model, LogisticRegression())
    assert cross_val_score(pipeline, points, labels, cv=2).min() > 0.95

    named = pd.DataFrame(points, [f"cell {i}" for i in range(90)])
    assert int(model.fit(named).similar("cell 4", 1)[0].target[5:]) % 3 == 1
    assert WatchYourStep(**SMALL).fit(points).nodes_ == list(range(90))
    ratings = np.c_[labels, labels + 3, points[:, :2]]
    assert "`k`" in refusal(WatchYourStep().fit, ratings)
    assert "rows of 6" in refusal(model.transform, points[:, :4])


def test_attributes_are_matched_by_node_in_every_form():
    edges = communities()
    rows = np.random.default_rng(0).random((120, 3)).round(2)
    np.save("rows.npy", rows)
    parameters = {"purpose": "features", "dimension": 8, "threads": 1}
    expected = WatchYourStep(**parameters).fit(edges, attributes="rows.npy").embeddings_
    assert not np.allclose(expected, WatchYourStep(**parameters).fit(edges).embeddings_, atol=0.01)
    nodes = np.arange(120)[::-1]
    for given in (
        rows,
        sparse.coo_array(rows),
        (nodes, rows[nodes]),
        dict(zip(nodes, rows[nodes], strict=True)),
        pd.DataFrame(rows),
        pd.DataFrame(rows[nodes], nodes),
        pd.DataFrame(rows[nodes], columns=list("abc")).assign(id=nodes),
    ):
        model = WatchYourStep(**parameters).fit(edges, attributes=given)
        np.testing.assert_allclose(model.embeddings_, expected, atol=1e-3)

    graph = nx.relabel_nodes(nx.Graph(edges.tolist()), lambda node: ("node", node))
    own = rows[[node for _, node in graph]]
    model = pickle.loads(pickle.dumps(WatchYourStep(**parameters).fit(graph, attributes=own)))
    named = WatchYourStep(**parameters).fit(graph, attributes=dict(zip(graph, own, strict=True)))
    np.testing.assert_array_equal(model.embeddings_, named.embeddings_)
    assert model.extend(attributes={("new", 0): rows[0]}).nodes_ == [*graph, ("new", 0)]
    assert "119 rows for 120 nodes" in refusal(model.fit, graph, attributes=own[1:])

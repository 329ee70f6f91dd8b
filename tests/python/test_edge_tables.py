"""Edges, labels and pairs in Parquet, in SQLite and in memory, and results as Parquet."""

import io
import pickle
import sqlite3
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import edgestep
import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import clouds, command, communities, embed, read_all, refusal, sets


@pytest.fixture
def plays():
    edges = communities()
    times = pd.to_datetime(np.arange(len(edges))[::-1], unit="h", utc=True)
    users = pd.Categorical([f"n{node}" for node in edges[:, 0]])
    ends = {
        "weight": 1.0 + edges[:, 0] % 3,
        "to": [f"n{node}" for node in edges[:, 1]],
        "from": users,
    }
    return pd.DataFrame({"played": times, **ends, "note": [None, "a"] * (len(edges) // 2)})


def embedded(file, **keys):
    """The embeddings, which are also in e.h5, and the program's summary."""
    keys = {key.replace("__", "."): value for key, value in keys.items()} | {"train.epochs": 2}
    summary, _ = command("embed", file, "-o", "e.h5", "--overwrite", *sets(keys))
    return read_all("e.h5")["embeddings"].tolist(), summary


def test_a_table_gives_what_its_csv_does_in_every_format(plays):
    labels = pd.DataFrame({"class": np.arange(120) % 3, "node": [f"n{i}" for i in range(120)]})
    keys = {"data__weighted": "true", "data__edges__time": "played", "evaluate__links__latest": 0.1}
    plays.to_csv("plays.csv", index=False)
    labels.to_csv("labels.csv", index=False)
    expected = embedded("plays.csv", evaluate__labels="labels.csv", **keys)
    assert "node classification" in expected[1]

    plays.to_parquet("plays.parquet", row_group_size=100)
    labels.to_parquet("labels.parquet")
    assert embedded("plays.parquet", evaluate__labels="labels.parquet", **keys) == expected
    with sqlite3.connect("all.db") as database:
        plays.to_sql("plays", database, index=False)
        labels.to_sql("kinds", database, index=False)
    assert "has the tables 'plays', 'kinds'; name one in data.edges.dataset" in refusal(
        embed, "all.db", {}
    )
    in_database = {
        "data__edges__dataset": "plays",
        "evaluate__labels": "{file: all.db, dataset: kinds}",
    }
    assert embedded("all.db", **in_database, **keys) == expected
    assert "dataset: plays" in command("inspect", "all.db")[0]
    assert "weight: weight" in command("inspect", "plays.parquet")[0]

    settings = {"data.edges.time": "played", "evaluate.links.latest": 0.1}
    model = edgestep.WatchYourStep(epochs=2, weighted=True, settings=settings)
    assert model.fit_transform(pa.table(plays)).tolist() == expected[0]


def test_a_table_gets_the_doubts_and_errors_that_text_does(plays):
    triples = pd.DataFrame({"h": plays["from"], "r": "likes", "t": plays["to"]})
    triples.to_parquet("triples.parquet")
    assert "source=h --set data.edges.target=t" in refusal(embed, "triples.parquet", {})
    with pytest.raises(edgestep.InputError, match='source": "h", "data.edges.target": "t"'):
        edgestep.WatchYourStep(epochs=1).fit(triples)
    plays.loc[250, "to"] = None
    plays.to_parquet("plays.parquet", row_group_size=100)
    assert "column 'to': row 250 holds a null" in refusal(embed, "plays.parquet", {})
    pq.write_table(pa.table({"a": ["x", "y\0z"], "b": ["y", "x"]}), "zero.parquet")
    assert "row 1 holds 'y" in refusal(embed, "zero.parquet", {})


def test_a_frame_is_read_as_its_file_is():
    frame = pd.DataFrame({"to": ["a", "b"], "from": ["c", "a"], "n": [1, 2]})
    model = edgestep.WatchYourStep(epochs=1, dimension=4)
    bought = pd.to_datetime(["2024-03-01", "2024-03-02"])
    dated = pd.DataFrame({"bought": bought, "shopper": ["c", "a"], "book": ["a", "b"]})
    for table in (frame, frame.set_index(["to", "from"]), dated, polars.from_pandas(dated)):
        assert model.fit(table).nodes_ == ["c", "a", "b"]
    model.settings = {"data.edges.source": "to", "data.edges.target": "from"}
    assert model.fit(frame).nodes_ == ["a", "c", "b"]


def test_text_ids_are_numbered_alike_however_a_frame_holds_them():
    ends = {"source": ["é", "b", "007", "b", "c"], "target": ["c", "7", "é", "é", "7"]}
    arrow = pa.table(ends)
    frames = [
        pd.DataFrame(ends),
        pd.DataFrame(ends, dtype="string"),
        pd.DataFrame(ends, dtype=pd.CategoricalDtype(["unused", "c", "b", "7", "007", "é"])),
        polars.DataFrame(ends),
        polars.DataFrame(ends).cast(polars.Categorical),
        pa.concat_tables([arrow[:2], arrow[2:]]),
        arrow.to_batches()[0],
        pa.table({name: arrow[name].dictionary_encode() for name in ends}),
    ]
    expected = edgestep.WatchYourStep(dimension=4, epochs=2).fit(
        list(zip(*ends.values(), strict=True))
    )
    for frame in frames:
        model = edgestep.WatchYourStep(dimension=4, epochs=2).fit(frame)
        assert model.nodes_ == ["é", "c", "b", "7", "007"]
        assert np.array_equal(model.embeddings_, expected.embeddings_)

    numbers = pd.DataFrame({"source": [3.0, 1.0], "target": [1.0, 2.0]}, dtype="category")
    assert edgestep.WatchYourStep(dimension=4, epochs=2).fit(numbers).nodes_ == [3, 1, 2]


def test_results_as_parquet_have_exact_ids_and_can_be_read_again():
    Path("e.csv").write_text("user,item\n=a,x\n=a,y\n007,y\n007,z\nb,x\n")
    vectors = embedded("e.csv", data__bipartite="true", model__dimension=4)[0]
    command("export", "e.h5", "--format", "parquet", "-o", "vectors.parquet")
    assert pq.read_table("vectors.parquet").to_pydict() == {
        "id": ["=a", "x", "y", "007", "z", "b"],
        "side": ["source", "target", "target", "source", "target", "source"],
        "embedding": vectors,
    }

    command("recommend", "e.h5", "--all", "-o", "links.parquet")
    links = pd.read_parquet("links.parquet")
    exact = command("recommend", "e.h5", "--all", "--exact-text", "-o", "-")[0]
    as_text = pd.read_csv(io.StringIO(exact), dtype={"source": str})
    pd.testing.assert_frame_equal(links, as_text, check_dtype=False, rtol=1e-5)
    command("recommend", "e.h5", "--all", "-o", "links.csv")
    assert "'=a" in Path("links.csv").read_text()
    scores = [command("score", "e.h5", file)[0] for file in ("links.parquet", "links.csv")]
    assert scores[0] == scores[1] and ",\n" not in scores[0]

    pq.write_table(pa.table({"count": [1], "id": ["z"]}), "among.parquet")
    assert command("recommend", "e.h5", "b", "--among", "among.parquet")[0].count("\nb,z,1,") == 1


def test_a_loaded_model_predicts_from_several_threads_without_any_file(monkeypatch):
    graphs, labels = clouds()
    edgestep.EdgeConvClassifier(k=3, widths=[4], epochs=1).fit(graphs, labels).save("model.h5")
    model = pickle.loads(pickle.dumps(edgestep.load("model.h5")))
    Path("model.h5").unlink()
    monkeypatch.setattr(tempfile, "tempdir", "/absent")
    expected = model.predict_proba(graphs)
    with ThreadPoolExecutor(4) as threads:
        each = list(threads.map(lambda graph: model.predict_proba([graph])[0], graphs))
    np.testing.assert_allclose(each, expected, atol=1e-6)
    assert list(Path().iterdir()) == []

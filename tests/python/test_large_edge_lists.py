"""Edge lists that are long enough for several threads to share their reading."""

import numpy as np
import pandas as pd
import pytest
from conftest import embed, read_all, refusal

EDGES = 400_000


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    ends = random.integers(20_000, size=(EDGES, 2))
    weights = random.integers(1, 9, EDGES) / 4
    return pd.DataFrame({"source": ends[:, 0], "target": ends[:, 1], "weight": weights})


def store(table, file):
    if file.endswith(".npy"):
        np.save(file, np.asfortranarray(table.to_numpy()))
    elif file.endswith(".parquet"):
        table.to_parquet(file, row_group_size=50_000)
    else:
        table.to_csv(file, index=False, lineterminator="\r\n")


@pytest.mark.slow
@pytest.mark.parametrize("file", ["e.csv", "e.parquet", "e.npy"])
def test_nodes_and_edges_are_those_that_pandas_finds(table, file):
    store(table, file)
    nodes, ids = pd.factorize(table[["source", "target"]].to_numpy().ravel())
    sums = table["weight"].groupby([nodes[::2], nodes[1::2]]).sum()
    keys = {"data.weighted": True, "data.directed": True, "data.duplicates": "sum"}
    for threads in (1, 3):
        embed(file, keys | {"train.epochs": 0, "model.dimension": 4, "run.threads": threads})
        stored = read_all("run/embeddings.h5")
        np.testing.assert_equal(np.asarray(stored["node_ids"]).astype(int), ids)
        np.testing.assert_equal(stored["edge_index"].T, sums.index.to_frame().to_numpy())
        np.testing.assert_equal(stored["edge_weight"], sums.to_numpy())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "place"), [("e.csv", "e.csv:140002: "), ("e.parquet", "edge 140000: ")]
)
def test_the_first_of_several_faults_is_reported(table, file, place):
    faulty = table.copy()
    faulty.loc[[140_000, 150_001, 300_001], "weight"] = -1
    store(faulty, file)
    assert f"{place}a weight must be" in refusal(
        embed, file, {"data.weighted": True, "run.threads": 3}
    )

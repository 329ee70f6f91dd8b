"""The two graph builders alone."""

from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from . import _core
from ._edge_input import hold_edges
from ._graph_sets import as_rows, hold_graphs
from ._jobs import given, run, scratch_folder
from ._memory import as_array
from ._wording import naming_parameters


def knn_graph(
    points: Any, k: int, batch: Any = None, *, loop: bool = False, device: str = "auto"
) -> NDArray[np.int64]:
    """[2, edges]: each point's k nearest others, as neighbour and then centre, nearest first.

    `batch` has each point's graph, in rising order. With `loop`, a point is the first of its k.
    """
    rows = as_rows(points, "the points")
    ids = np.zeros(len(rows)) if batch is None else as_array(batch)
    if ids.shape != (len(rows),) or np.any(ids[1:] < ids[:-1]):
        raise _core.InputError("batch must have a graph for each point, in rising order")
    graphs = np.split(rows, np.flatnonzero(ids[1:] != ids[:-1]) + 1)
    with scratch_folder() as folder:
        points, layout = hold_graphs(graphs, with_edges=False)
        keys = {
            "data.files": points,
            "graph.k": k,
            "graph.self": loop,
            "run.device": device,
        }
        run(lambda job: _core.knn("", folder / "edges.h5", job), layout, keys, inputs=[points])
        with h5py.File(folder / "edges.h5") as edges:
            return np.asarray(edges["edge_index"])


def random_walks(
    graph: Any,
    walks: int = 10,
    length: int = 80,
    *,
    directed: bool | None = None,
    weighted: bool = False,
    bipartite: bool | None = None,
    seed: int = 0,
    device: str = "auto",
) -> tuple[list[Any], NDArray[np.int32]]:
    """The nodes, and [walks · nodes, length] of places in that list; -1 follows a dead end."""
    with scratch_folder() as folder, naming_parameters():
        edges = hold_edges(graph, weighted, bool(bipartite))
        keys = {
            "data.directed": edges.directed if directed is None else directed,
            "data.weighted": weighted,
            "data.bipartite": bipartite,
            "train.seed": seed,
            "run.device": device,
        }
        file = folder / "walks.h5"
        run(
            lambda job: _core.walk(edges.file, file, walks, length, job),
            given(keys),
            edges.settings("data.edges"),
            inputs=[edges.file],
        )
        with h5py.File(file) as stored:
            return edges.restore(stored["node_ids"].asstr()[...]), stored["walks"][...]

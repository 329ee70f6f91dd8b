"""Stores a set of graphs that Python holds as a file that the library reads."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ._core import InputError
from ._edge_input import as_array


def as_rows(values: Any, what: str) -> NDArray[Any]:
    rows = as_array(values)
    if rows.ndim not in (1, 2) or rows.dtype.kind not in "fiub":
        raise InputError(
            f"{what} must be numbers, [nodes, columns], not {rows.dtype} {list(rows.shape)}"
        )
    return rows if rows.ndim == 2 else rows[:, None]


def _features_of(graph: Any, number: int) -> NDArray[Any]:
    """Of PyG's data, they are `pos` and then `x`."""
    parts = (
        [graph]
        if not hasattr(graph, "edge_index")
        else [getattr(graph, name, None) for name in ("pos", "x")]
    )
    columns = [as_rows(part, f"graph {number}") for part in parts if part is not None]
    if not columns:
        raise InputError(f"graph {number} has neither x nor pos")
    return columns[0] if len(columns) == 1 else np.hstack(columns)


def count_nodes(graph: Any, number: int) -> int:
    return len(_features_of(graph, number))


def _join(name: str, pieces: list[NDArray[Any]]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The pieces end to end, and their offsets."""
    width = pieces[0].shape[1]
    for number, piece in enumerate(pieces):
        if piece.shape[1] != width:
            raise InputError(
                f"graph {number} has {piece.shape[1]} columns of {name}, but graph 0 has {width}"
            )
    return np.concatenate(pieces), np.cumsum([0] + [len(piece) for piece in pieces])


def has_edges(graph: Any) -> bool:
    return getattr(graph, "edge_index", None) is not None


def store_graphs(graphs: Any, path: Path, *, with_edges: bool, **arrays: Any) -> dict[str, Any]:
    """Returns the settings that describe the graphs. The `arrays` are stored beside them."""
    graphs = list(graphs)
    if not graphs:
        raise InputError("there are no graphs")
    settings = {
        "data.features": ["features"],
        "data.offsets": "offsets",
        "data.closing_offset": True,
    }
    with h5py.File(path, "w") as file:
        file["features"], file["offsets"] = _join(
            "features", [_features_of(graph, i) for i, graph in enumerate(graphs)]
        )
        file.update(arrays)
        if with_edges:
            if not all(map(has_edges, graphs)):
                raise InputError("every graph needs an edge_index, unless k is set")
            ends, file["edge_offsets"] = _join(
                "edges", [as_array(graph.edge_index).T for graph in graphs]
            )
            file["edge_index"] = ends.T
            settings["data.edges"] = {"dataset": "edge_index", "offsets": "edge_offsets"}
    return settings

"""Stores a graph that Python holds as a file that the library reads."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import InputError


def is_instance(value: object, module: str, name: str) -> bool:
    """Without importing the module: if nothing has, the value is none of its objects."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def as_array(values: Any) -> NDArray[Any]:
    """Also of a tensor, on any device."""
    if is_instance(values, "torch", "Tensor"):
        values = values.detach().cpu()
        values = values.float() if str(values.dtype) == "torch.bfloat16" else values
    array = np.asarray(values)
    return array.astype(np.float64) if array.dtype == np.longdouble else array


@dataclass
class EdgeInput:
    file: Path
    keys: dict[str, Any] = field(default_factory=dict)
    """Of the edge list's section."""
    directed: bool | None = None
    """If the graph's type says."""
    nodes: dict[str, Any] = field(default_factory=dict)
    """The user's nodes by their ids in the file, where they are not the ids themselves."""
    numbered: bool = False
    """Whether the nodes are integers."""

    def settings(self, section: str) -> dict[str, Any]:
        return {f"{section}.{key}": value for key, value in self.keys.items()}

    def restore(self, ids: Sequence[str]) -> list[Any]:
        return [int(text) if self.numbered else self.nodes.get(text, text) for text in ids]


def _named(nodes: Any) -> dict[str, Any]:
    by_id: dict[str, Any] = {}
    for node in nodes:
        if node is None or is_instance(node, "pandas.api.typing", "NAType") or node != node:
            raise InputError("an id is missing (None or NaN); drop that row, or fill it in")
        if by_id.setdefault(str(node), node) != node:
            raise InputError(
                f"the nodes {by_id[str(node)]!r} and {node!r} have one id as text; rename one"
            )
    return by_id


def _as_times(column: Any) -> NDArray[Any]:
    """Numbers, or text that the library reads as dates."""
    if column.isna().any():
        raise InputError("a time is missing; drop that row, or fill it in")
    if column.dtype.kind == "M":
        column = column.astype("int64")
    return np.array(column.tolist(), dtype=np.float64 if column.dtype.kind in "iuf" else str)


def _store_columns(
    file: Path, ends: list[NDArray[Any]], weights: Any, times: Any = None
) -> EdgeInput:
    stored = EdgeInput(file, {"source": "source", "target": "target"})
    stored.numbered = all(end.dtype.kind in "iuf" for end in ends)
    if not stored.numbered:
        stored.nodes = _named(dict.fromkeys(node for end in ends for node in end.tolist()))
        ends = [np.array([str(node) for node in end.tolist()]) for end in ends]
    extra = {} if weights is None else {"weight": as_array(weights).astype(np.float64)}
    if times is not None:
        stored.keys["time"] = "time"
        extra["time"] = _as_times(times)
    np.savez(file, source=ends[0], target=ends[1], **extra)  # type: ignore[arg-type, unused-ignore]
    return stored


def _store_matrix(
    file: Path, shape: Sequence[int], ends: Any, values: Any, nodes: Any = None
) -> EdgeInput:
    """A matrix keeps the nodes' order, and those that have no edge."""
    stored = EdgeInput(file, numbered=nodes is None)
    arrays = {
        "format": "coo",
        "shape": shape,
        "row": ends[0],
        "col": ends[1],
        "data": as_array(values),
    }
    if nodes is not None:
        stored.nodes = _named(nodes)
        stored.keys["ids"] = "ids"
        arrays["ids"] = np.array(list(stored.nodes))
    np.savez(file, **arrays)
    return stored


def _store_table(file: Path, table: Any, weighted: bool, time: object) -> EdgeInput:
    """Columns named source, target and weight, in any letter case; otherwise the first ones."""
    times = None
    if time is not None:
        if time not in table.columns:
            raise InputError(
                f"the table has no column {time!r} of times, but {list(table.columns)}"
            )
        times, table = table[time], table.drop(columns=time)
    roles = ["source", "target", "weight"][: 3 if weighted else 2]
    by_name = {str(name).lower(): i for i, name in enumerate(table.columns)}
    ends = [by_name[role] for role in roles[:2] if role in by_name]
    if len(ends) == 1 or len(table.columns) < len(roles):
        raise InputError(
            f"the table needs the columns {roles}, or none of them, but has {list(table.columns)}"
        )
    places = ends or [0, 1]
    places += [by_name.get("weight", min({0, 1, 2} - set(places)))] if weighted else []
    columns = [table.iloc[:, place].to_numpy() for place in places]
    return _store_columns(file, columns[:2], columns[2] if weighted else None, times)


def _store_networkx(file: Path, graph: Any, weighted: bool) -> EdgeInput:
    rows = {node: i for i, node in enumerate(graph)}
    edges = list(graph.edges(data="weight", default=1))
    ends = [np.array([rows[edge[end]] for edge in edges], dtype=np.int64) for end in (0, 1)]
    weights = [float(edge[2]) if weighted else 1.0 for edge in edges]
    stored = _store_matrix(file, (len(rows), len(rows)), ends, weights, rows)
    stored.directed = graph.is_directed()
    return stored


def _store_bipartite(file: Path, graph: Any, weighted: bool) -> EdgeInput:
    """The nodes' attribute `bipartite` gives the sides, as it does in NetworkX."""
    sides = dict(graph.nodes(data="bipartite"))
    edges = list(graph.edges(data="weight", default=1))
    if any({sides[u], sides[v]} != {0, 1} for u, v, _ in edges):
        raise InputError(
            "every edge must join a node whose attribute `bipartite` is 0 to one where it is 1"
        )
    ends = [np.fromiter((edge[end ^ sides[edge[0]]] for edge in edges), object) for end in (0, 1)]
    return _store_columns(file, ends, [edge[2] for edge in edges] if weighted else None)


def _store_pyg(file: Path, data: Any, weighted: bool) -> EdgeInput:
    ends = as_array(data.edge_index)
    weights = getattr(data, "edge_weight", None) if weighted else np.ones(ends.shape[1], np.uint8)
    if weights is None:
        raise InputError("weighted is set, but the data has no edge_weight")
    stored = _store_matrix(file, (data.num_nodes, data.num_nodes), ends, weights)
    stored.directed = data.is_directed()
    return stored


def store_edges(
    graph: Any, folder: Path, weighted: bool = False, bipartite: bool = False, time: object = None
) -> EdgeInput:
    if isinstance(graph, str | os.PathLike):
        return EdgeInput(Path(graph))
    file = folder / "edges.npz"
    if is_instance(graph, "pandas", "DataFrame"):
        return _store_table(file, graph, weighted, time)
    if time is not None:
        raise InputError("data.edges.time names a column, so the graph must be a table or a path")
    if is_instance(graph, "networkx", "Graph"):
        return (_store_bipartite if bipartite else _store_networkx)(file, graph, weighted)
    if hasattr(graph, "edge_index"):
        return _store_pyg(file, graph, weighted)
    if hasattr(graph, "tocoo"):
        matrix = graph.tocoo(copy=True)
        matrix.sum_duplicates()
        return _store_matrix(file, matrix.shape, (matrix.row, matrix.col), matrix.data)

    # A list is of pairs. An array may also be [2, edges], as PyG has it, unless it is [2, 2].
    listed = isinstance(graph, list | tuple)
    pairs = np.array(graph, dtype=object) if listed else as_array(graph)
    width = 3 if weighted else 2
    if pairs.ndim == 2 and len(pairs) == 2 and pairs.shape[1] != width and not listed:
        pairs = pairs.T
    if pairs.ndim != 2 or pairs.shape[1] != width:
        wanted = (
            "[edges, 3]" if weighted else "[edges, 2] or [2, edges], or [edges, 3] with `weighted`"
        )
        raise InputError(f"expected a graph, or the shape {wanted}, but found {list(pairs.shape)}")
    return _store_columns(file, [pairs[:, 0], pairs[:, 1]], pairs[:, 2] if weighted else None)

"""Hands a graph that Python holds to the library."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ._core import InputError, choose_columns
from ._ids import Naming, by_id
from ._jobs import FilePath, Settings, run
from ._memory import Coded, Held, as_array, is_instance
from ._tables import Table, is_table

ROLES = ("source", "target", "weight", "time")
SAMPLE_ROWS = 100
"""By which the library judges what a table's columns hold."""


@dataclass
class EdgeInput:
    file: FilePath
    keys: dict[str, Any] = field(default_factory=dict)
    """Of the edge list's section."""
    directed: bool | None = None
    """If the graph's type says."""
    naming: Naming = field(default_factory=Naming)
    has_own_order: bool = False
    """Whether the graph lists its nodes, as a matrix does."""

    def settings(self, section: str) -> dict[str, Any]:
        return {f"{section}.{key}": value for key, value in self.keys.items()}

    def restore(self, ids: Sequence[str]) -> list[Any]:
        return [self.naming.node(text) for text in ids]


def _with_ends(file: Held, arrays: dict[str, Any], names: Sequence[str]) -> EdgeInput:
    """Turns the two arrays of ends into text, unless both are numbers."""
    ends = [arrays[name] for name in names]
    if all(not isinstance(end, Coded) and end.dtype.kind in "iuf" for end in ends):
        return EdgeInput(file, naming=Naming(numbered=True))
    coded = [end if isinstance(end, Coded) else Coded.of(end) for end in ends]
    arrays.update(zip(names, coded, strict=True))
    return EdgeInput(file, naming=Naming(by_id(node for end in coded for node in end.objects)))


def _hold_columns(ends: list[NDArray[Any]], weights: Any) -> EdgeInput:
    arrays = {"source": ends[0], "target": ends[1]}
    if weights is not None:
        arrays["weight"] = as_array(weights).astype(np.float64)
    held = _with_ends(Held("edges", arrays), arrays, ["source", "target"])
    held.keys = {role: role for role in arrays}
    return held


def _hold_matrix(shape: Sequence[int], ends: Any, values: Any, nodes: Any = None) -> EdgeInput:
    """A matrix keeps the nodes' order, and those that have no edge."""
    arrays = {
        "format": "coo",
        "shape": shape,
        "row": ends[0],
        "col": ends[1],
        "data": as_array(values),
    }
    held = EdgeInput(
        Held("edges", arrays), naming=Naming(numbered=nodes is None), has_own_order=True
    )
    if nodes is not None:
        held.naming.nodes = by_id(nodes)
        held.keys["ids"] = "ids"
        arrays["ids"] = np.array(list(held.naming.nodes))
    return held


def _with_index(frame: Any, keys: Settings) -> Any:
    """A named index holds columns, as it does in Parquet, unless keys count the columns."""
    if not is_instance(frame, "pandas", "DataFrame") or int in map(type, keys.values()):
        return frame
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(levels) if levels else frame


def _choose_columns(
    table: Table, weighted: bool, keys: Settings, section: str, earlier: Sequence[str]
) -> dict[str, int]:
    """The place of each role's column, as the library finds it in the first rows."""
    labels = [keys.get(role) for role in ROLES]
    given = [
        "" if label is None else str(table.labels.index(label) if label in table.labels else label)
        for label in labels
    ]
    head = Held(section.removeprefix("data."), table.head(SAMPLE_ROWS).columns(), is_table=True)
    return run(
        lambda job: choose_columns(head, section, given, weighted, earlier, job),
        inputs=[head],
        is_brief=True,
    )


def _hold_table(table: Table, places: dict[str, int]) -> EdgeInput:
    names = {role: table.names[places[role]] for role in ROLES if role in places}
    arrays: dict[str, Any] = {}
    for role, name in names.items():
        place = places[role]
        if (row := table.first_null(place)) is not None:
            raise InputError(
                f"{'an id' if role in ROLES[:2] else 'a value'} is missing (None or NaN) in row "
                f"{row} of the column {table.labels[place]!r}; drop that row, or fill it in"
            )
        if role == "weight":
            arrays[name] = table.values(place).astype(np.float64)
        else:
            arrays[name] = table.column(place) if role == "time" else table.ids(place)
    held = _with_ends(Held("edges", arrays, is_table=True), arrays, list(arrays)[:2])
    held.keys = {role: place for place, role in enumerate(names)}
    return held


def _hold_networkx(graph: Any, weighted: bool) -> EdgeInput:
    rows = {node: i for i, node in enumerate(graph)}
    listed = graph.edges(data="weight", default=1)
    edges = np.fromiter(
        ((rows[u], rows[v], float(weight) if weighted else 1) for u, v, weight in listed),
        [("source", np.int64), ("target", np.int64), ("weight", np.float64)],
    )
    ends = edges["source"], edges["target"]
    held = _hold_matrix((len(rows), len(rows)), ends, edges["weight"], rows)
    held.directed = graph.is_directed()
    return held


def _hold_bipartite(graph: Any, weighted: bool) -> EdgeInput:
    """The nodes' attribute `bipartite` gives the sides, as it does in NetworkX."""
    sides = dict(graph.nodes(data="bipartite"))
    edges = list(graph.edges(data="weight", default=1))
    if any({sides[u], sides[v]} != {0, 1} for u, v, _ in edges):
        raise InputError(
            "every edge must join a node whose attribute `bipartite` is 0 to one where it is 1"
        )
    ends = [np.fromiter((edge[end ^ sides[edge[0]]] for edge in edges), object) for end in (0, 1)]
    return _hold_columns(ends, [edge[2] for edge in edges] if weighted else None)


def _hold_pyg(data: Any, weighted: bool) -> EdgeInput:
    ends = as_array(data.edge_index)
    weights = getattr(data, "edge_weight", None) if weighted else np.ones(ends.shape[1], np.uint8)
    if weights is None:
        raise InputError("weighted is set, but the data has no edge_weight")
    held = _hold_matrix((data.num_nodes, data.num_nodes), ends, weights)
    held.directed = data.is_directed()
    return held


def _hold_any(
    graph: Any,
    weighted: bool,
    bipartite: bool,
    settings: Settings | None,
    section: str,
    earlier: Sequence[str],
) -> EdgeInput:
    keys = {
        key.removeprefix(f"{section}."): value
        for key, value in (settings or {}).items()
        if key.startswith(f"{section}.") and value is not None
    }
    if is_table(graph):
        table = Table(_with_index(graph, keys))
        weighted |= "weight" in keys
        return _hold_table(table, _choose_columns(table, weighted, keys, section, earlier))
    if "time" in keys:
        raise InputError("data.edges.time names a column, so the graph must be a table or a path")
    if is_instance(graph, "networkx", "Graph"):
        return (_hold_bipartite if bipartite else _hold_networkx)(graph, weighted)
    if hasattr(graph, "edge_index"):
        return _hold_pyg(graph, weighted)
    if hasattr(graph, "tocoo"):
        matrix = graph.tocoo(copy=True)
        matrix.sum_duplicates()
        return _hold_matrix(matrix.shape, (matrix.row, matrix.col), matrix.data)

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
        hint = "; to fit a table of vectors, set the parameter `k`" * (section == "data.edges")
        raise InputError(
            f"expected a graph, or the shape {wanted}, but found {list(pairs.shape)}{hint}"
        )
    return _hold_columns([pairs[:, 0], pairs[:, 1]], pairs[:, 2] if weighted else None)


def hold_edges(
    graph: Any,
    weighted: bool = False,
    bipartite: bool = False,
    settings: Settings | None = None,
    section: str = "data.edges",
    earlier: Sequence[str] = ("", "", ""),
) -> EdgeInput:
    """`settings` may name a table's columns, with the keys of its `section`.

    `earlier` has the names of the columns that the graph itself was read from.
    """
    if isinstance(graph, str | os.PathLike):
        return EdgeInput(graph)
    held = _hold_any(graph, weighted, bipartite, settings, section, earlier)
    # A job may borrow several lists, and tells them apart by their names.
    cast(Held, held.file).name = section.removeprefix("data.")
    return held

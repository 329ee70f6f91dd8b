"""Hands a set of graphs that Python holds to the library."""

from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import InputError
from ._memory import Held, Ragged, Unreadable, as_array
from ._named_columns import ModelInputs, join_columns, named_columns
from ._tables import Table, as_lists, is_table
from ._truth import Truth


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


def _join(name: str, pieces: list[NDArray[Any]]) -> Ragged:
    width = pieces[0].shape[1]
    for number, piece in enumerate(pieces):
        if piece.shape[1] != width:
            raise InputError(
                f"graph {number} has {piece.shape[1]} columns of {name}, but graph 0 has {width}"
            )
    return Ragged.of(pieces)


def _edges_of(graph: Any, name: str = "edge_index") -> Any:
    columns = named_columns(graph)
    return getattr(graph, "edge_index", None) if columns is None else columns.get(name)


def has_edges(graph: Any) -> bool:
    return _edges_of(graph) is not None


def _free_name(name: str, taken: Container[str]) -> str:
    return _free_name(name + "_", taken) if name in taken else name


@dataclass
class GraphSet:
    """Some graphs as named arrays, with the settings that say how those make graphs."""

    arrays: dict[str, Any]
    nodes: dict[str, NDArray[Any]]
    """For each array that may be a feature, its number of rows in each graph."""
    layout: dict[str, Any] = field(default_factory=dict)
    is_table: bool = False
    is_named: bool = True
    """Whether the names are the user's columns."""

    def held(self) -> Held:
        return Held("graphs", self.arrays, self.is_table)

    def add(self, name: str, values: Any, sizes: list[int] | None = None) -> str:
        """Returns its name, which is none of the user's. Rows of nodes need their `sizes`."""
        name = _free_name(name, self.arrays)
        if self.is_table and sizes is not None:
            values = as_lists(Ragged([values], np.cumsum([0, *sizes])))
        self.arrays[name] = values
        return name

    def features_beside(self, truth: Truth, noun: str) -> list[str]:
        """All the arrays of nodes, but for a column that would give the truth away."""

        def gives_away(name: str) -> bool:
            column = self.arrays[name]
            if isinstance(column, Unreadable):
                return name in truth.names
            values = np.concatenate(column.parts) if isinstance(column, Ragged) else column
            return truth.are_in(name, values, self.nodes[name])

        names = [name for name in self.nodes if not (self.is_named and gives_away(name))]
        if self.nodes and not names:
            raise InputError(f"the only columns, {list(self.nodes)}, are the {noun}s themselves")
        sizes = [self.nodes[name] for name in names]
        if sizes and not any(np.array_equal(own, truth.sizes or own) for own in sizes):
            truth.check_sizes(sizes[0], noun)
        return names

    def join_columns(self) -> None:
        """Makes one array of the frames' columns, for a model that knows no names for them."""
        columns = [self.arrays.pop(name) for name in self.nodes]
        if any(isinstance(column, Unreadable) for column in columns):
            raise InputError("the frames' columns must all be numbers")
        self.arrays["features"] = np.column_stack(columns)
        self.is_named = False


def _of_table(table: Table) -> GraphSet:
    """A table has a row for each graph, and its columns of lists describe the nodes."""
    columns = table.columns()
    nodes = {
        name: np.diff(own.offsets) if isinstance(own, Ragged) else np.full(len(own), own.shape[1])
        for name, own in columns.items()
        if name != "edge_index" and (isinstance(own, Ragged) or np.ndim(own) > 1)
    }
    return GraphSet(columns, nodes, is_table=True)


def _as_numbers(values: NDArray[Any]) -> Any:
    if values.dtype.kind in "fiub":
        return values
    if any(isinstance(value, str) for value in values[:1]):
        return Unreadable("expected numbers, but found text")
    try:
        return values.astype(float)
    except (TypeError, ValueError) as error:
        return Unreadable(f"expected numbers: {error}")


def _of_frames(frames: list[Table], *, is_strict: bool) -> GraphSet:
    """Each frame is a graph with a row for each node. Only the columns that all have are held."""
    first = frames[0].names
    shared = set(first).intersection(*(frame.names for frame in frames))
    for number, frame in enumerate(frames if is_strict else []):
        if set(frame.names) != set(first):
            raise InputError(
                f"graph {number} has the columns {frame.names}, but graph 0 has {first}"
            )
    names = [name for name in first if name in shared]
    rows = np.concatenate(
        [np.asarray(own.frame)[:, [own.names.index(name) for name in names]] for own in frames]
    )
    sizes = np.array([len(frame) for frame in frames])
    columns = {name: _as_numbers(rows[:, place]) for place, name in enumerate(names)}
    return GraphSet(columns, dict.fromkeys(names, sizes))


def _of_dicts(graphs: list[Any], inputs: ModelInputs, edges: str) -> GraphSet:
    dicts = [named_columns(graph) for graph in graphs]
    if None in dicts:
        raise InputError("some graphs have named columns and others do not; use one kind")
    arrays, nodes, sizes = join_columns(
        [
            {str(name): own[name] for name in own if name != edges}
            for own in dicts
            if own is not None
        ],
        inputs,
    )
    return GraphSet(arrays, dict.fromkeys(nodes, sizes))


def _of_arrays(graphs: list[Any]) -> GraphSet:
    rows = _join("features", [_features_of(graph, i) for i, graph in enumerate(graphs)])
    return GraphSet({"features": rows}, {"features": np.diff(rows.offsets)}, is_named=False)


def gather(
    graphs: Any, *, with_edges: bool, inputs: ModelInputs | None = None, edges: str = "edge_index"
) -> GraphSet:
    """Of a table, or of a list of graphs. A dict has its edges under the name `edges`.

    `inputs` are those of a trained model, which picks its own columns, so frames may then differ.
    """
    if is_table(graphs):
        return _of_table(Table(graphs))
    graphs = list(graphs)
    frames = [Table(graph) for graph in graphs if is_table(graph)]
    if not graphs:
        raise InputError("there are no graphs")
    if 0 < len(frames) < len(graphs):
        raise InputError("some graphs are frames and others have no names of columns; use one kind")
    if frames:
        found = _of_frames(frames, is_strict=inputs is None)
    elif named_columns(graphs[0]) is None:
        found = _of_arrays(graphs)
    else:
        found = _of_dicts(graphs, inputs or ModelInputs(), edges)
    if not found.nodes:
        raise InputError("the frames have no column in common")
    offsets = np.cumsum([0, *next(iter(found.nodes.values()))])
    found.layout = {"data.offsets": found.add("offsets", offsets), "data.closing_offset": True}
    if with_edges:
        if frames or any(_edges_of(graph, edges) is None for graph in graphs):
            named = "" if edges == "edge_index" else f", which a dict has as {edges!r}"
            raise InputError(f"every graph needs an edge_index, unless k is set{named}")
        ends = _join("edges", [as_array(_edges_of(graph, edges)).T for graph in graphs])
        found.layout["data.edges"] = {
            "dataset": found.add("edge_index", np.concatenate(ends.parts).T),
            "offsets": found.add("edge_offsets", ends.offsets),
        }
    return found


def hold_graphs(graphs: Any, *, with_edges: bool) -> tuple[Held, dict[str, Any]]:
    """Also returns the settings that describe the graphs."""
    found = gather(graphs, with_edges=with_edges)
    return found.held(), found.layout | {"data.features": list(found.nodes)}

"""Matches what `y` says to the graphs or the nodes that it is about."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import InputError
from ._memory import as_array, is_instance
from ._tables import Table, is_table


def _is_pandas(value: object) -> bool:
    return is_instance(value, "pandas", "Series") or is_instance(value, "pandas", "DataFrame")


def _only_counts(index: Any) -> bool:
    """Whether pandas may have made the index up, for want of one."""
    return bool(np.array_equal(index, np.arange(len(index))))


def aligned(values: Any, owner: Any, what: str) -> Any:
    """The values in the order of their owner's rows, if both have an index that tells."""
    if not (_is_pandas(values) and _is_pandas(owner)) or values.index.equals(owner.index):
        return values
    is_covered = values.index.is_unique and owner.index.isin(values.index).all()
    fits_by_place = len(values) == len(owner)
    has_made_up_index = _only_counts(values.index) or _only_counts(owner.index)
    if is_covered and not (_only_counts(owner.index) or (fits_by_place and has_made_up_index)):
        return values.loc[owner.index]
    if fits_by_place and has_made_up_index and not (is_covered and owner.index.is_unique):
        return values
    raise InputError(
        f"the index of {what} differs from the frame's, and does not settle which rows belong "
        f"together; pass {what}.loc[frame.index] to match them by index, or {what}.to_numpy() "
        "to match them by position"
    )


def _as_rows(values: Any) -> NDArray[Any]:
    """Also of a frame's column whose cells are lists."""
    rows = np.atleast_1d(as_array(values))
    is_nested = rows.dtype == object and rows.ndim == 1 and len(rows) and np.ndim(rows[0]) > 0
    return np.stack(list(rows)) if is_nested else rows


def _names_of(values: Any) -> list[str]:
    if is_table(values):
        return Table(values).names
    name = getattr(values, "name", None)
    return [name] if isinstance(name, str) else []


def _column_of(table: Any, name: str | None, noun: str) -> NDArray[Any]:
    columns = Table(table)
    if name not in columns.names:
        raise InputError(f"y must be the {noun}s, or one of {columns.names}")
    return columns.values(columns.names.index(name))


def _named_in_graph(graph: Any, name: str, noun: str, per_node: bool) -> NDArray[Any]:
    if not is_table(graph):
        raise InputError("y can name a column only where the graphs are frames")
    values = _column_of(graph, name, noun)
    if not per_node and len(np.unique(values)) != 1:
        raise InputError(f"the column {name!r} must have one {noun} in each graph, or set per_node")
    return values if per_node else values[0]


def _is_recoded(column: NDArray[Any], truth: NDArray[Any]) -> bool:
    """Whether the truth is a column's classes renamed, or its numbers on another scale."""
    old, new = (
        np.unique(values.astype(str) if values.dtype == object else values, return_inverse=True)[1]
        for values in (column, truth)
    )
    if 2 * (old.max() + 1) <= len(old):
        return bool(len(np.unique(old * len(old) + new)) == old.max() + 1)
    return np.array_equal(old, new) or np.array_equal(old, new.max() - new)


@dataclass
class Truth:
    """The labels or the targets."""

    rows: NDArray[Any]
    """One for each graph, or for each node."""
    names: list[str]
    """The columns that they were taken from, if that is known."""
    sizes: list[int] | None = None
    """Each graph's number of rows, if the rows are nodes."""

    @classmethod
    def of(cls, graphs: Any, y: Any, noun: str, per_node: bool) -> "Truth":
        """`y` may also name a column of frames, or be None for that of PyG's data."""
        is_listed = not is_table(graphs) and not isinstance(graphs, str | os.PathLike)
        names = [y] if isinstance(y, str) else _names_of(y)
        if is_table(graphs) and (y is None or isinstance(y, str)):
            y = _column_of(graphs, y, noun)
        elif is_listed and isinstance(y, str):
            y = [_named_in_graph(graph, y, noun, per_node) for graph in graphs]
        elif y is None:
            # A frame's column y is as likely to be a coordinate.
            if not is_listed or any(is_table(g) or getattr(g, "y", None) is None for g in graphs):
                raise InputError(f"the graphs have no {noun}s; pass y")
            y = [as_array(graph.y) if per_node else as_array(graph.y).ravel() for graph in graphs]
        y = aligned(y, graphs, "y")
        if not isinstance(graphs, str | os.PathLike) and len(y) != len(graphs):
            raise InputError(
                f"with per_node, y must have an array for each of the {len(graphs)} graphs"
                if per_node
                else f"there are {len(y)} {noun}s for {len(graphs)} graphs; give one for each"
            )
        if not per_node:
            return cls(_as_rows(y), names)
        pieces = list(as_array(y) if hasattr(y, "to_numpy") else y)
        if is_listed:
            pieces = [
                aligned(own, graph, "y[i]") for own, graph in zip(pieces, graphs, strict=True)
            ]
        if pieces and is_table(pieces[0]):
            columns = Table(pieces[0]).names
            rows = [np.column_stack([_column_of(own, n, noun) for n in columns]) for own in pieces]
        else:
            rows = [_as_rows(own) for own in pieces]
        if not rows:
            raise InputError("there are no graphs")
        return cls(np.concatenate(rows), names or _names_of(pieces[0]), [len(own) for own in rows])

    def check_sizes(self, nodes: Any, noun: str) -> None:
        """Against each graph's number of nodes."""
        if self.sizes is None:
            return
        if len(self.sizes) != len(nodes):
            raise InputError(f"y must have an array for each of the {len(nodes)} graphs")
        for number in np.flatnonzero(np.not_equal(self.sizes, nodes))[:1]:
            raise InputError(
                f"graph {number} has {self.sizes[number]} {noun}s for {nodes[number]} nodes; "
                "give one for each"
            )

    def are_in(self, name: str, values: NDArray[Any], nodes: Any = None) -> bool:
        """Whether a column is the truth, or its source, and so must not be a feature.

        With each graph's number of `nodes`, a graph's truth may also be repeated for its nodes.
        """
        known = self.rows.reshape(len(self.rows), -1)
        spread = known.repeat(nodes, axis=0) if self.sizes is None and nodes is not None else known
        found = values.ravel()
        return any(
            own.size == found.size
            and (
                bool(np.all((own == found) | (own != own) & (found != found)))
                or (name in self.names and _is_recoded(found, own))
            )
            for own in (known.ravel(), spread.ravel(), *spread.T)
        )


class JointTruth(Truth):
    """The truths of several outputs, none of which a feature may give away."""

    def __init__(self, parts: list[Truth]) -> None:
        first = parts[0]
        super().__init__(first.rows, [name for part in parts for name in part.names], first.sizes)
        self.parts = parts

    def check_sizes(self, nodes: Any, noun: str) -> None:
        for part in self.parts:
            part.check_sizes(nodes, noun)

    def are_in(self, name: str, values: NDArray[Any], nodes: Any = None) -> bool:
        return any(part.are_in(name, values, nodes) for part in self.parts)

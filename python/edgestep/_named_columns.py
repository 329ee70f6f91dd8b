"""Graphs as dicts of named columns, such as a training file's datasets."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ._core import InputError
from ._memory import Unreadable, as_array


@dataclass
class ModelInputs:
    """The datasets that a model reads. An older model lists none."""

    rows: dict[str, str] = field(default_factory=dict)
    """Whether each has a row for the "nodes", for the "graph" or for a "table"'s entries."""
    ranks: dict[str, int] = field(default_factory=dict)
    """The dimensions of each, in one graph."""
    tables: dict[str, NDArray[Any]] = field(default_factory=dict)
    """The look-up tables of the training files, which serve where a caller gives none."""

    @classmethod
    def of(cls, model: h5py.File) -> "ModelInputs":
        found = cls()
        if "inputs" not in model:
            return found
        for place, own in enumerate(json.loads(model["inputs/description"][0])["datasets"]):
            found.rows[own["name"]] = own["rows"]
            found.ranks[own["name"]] = 2 if own["columns"] else 1
            if own["is_kept"]:
                found.tables[own["name"]] = model[f"inputs/tables/{place}"][...]
        return found

    def full_name(self, name: str) -> str:
        """A column may leave out its table, as "x" does of "hits/x"."""
        matches = [own for own in self.rows if own.rpartition("/")[2] == name]
        return matches[0] if len(matches) == 1 and name not in self.rows else name

    def rows_of(self, name: str) -> str | None:
        return self.rows.get(self.full_name(name))


def named_columns(graph: Any) -> Mapping[str, Any] | None:
    """Of a dict, a NumPy array with fields or an Awkward record, and None of anything else."""
    if isinstance(graph, Mapping):
        return graph
    is_awkward = type(graph).__module__.startswith("awkward")
    names = graph.fields if is_awkward else getattr(getattr(graph, "dtype", None), "names", None)
    return {name: graph[name] for name in names} if names else None


def _rank(values: Any) -> int:
    """It also serves lists whose items differ in length."""
    if isinstance(values, np.ndarray) and values.dtype != object:
        return values.ndim
    try:
        return 0 if isinstance(values, str) else 1 + (_rank(values[0]) if len(values) else 0)
    except TypeError:
        return 0


def stands_for_file(
    columns: Mapping[str, Any], data: Mapping[str, Any], inputs: ModelInputs
) -> bool:
    """Whether one dict has the offsets, ids, counts or mask of the model's section `data`."""
    for key in ("offsets", "graph_ids", "counts", "mask"):
        name = data[key].get("dataset") if isinstance(data.get(key), Mapping) else data.get(key)
        # One graph may have a count or a mask too, but with a dimension less.
        if name is not None and name in columns:
            return _rank(columns[name]) > (inputs.ranks.get(name, 1) if key == "mask" else 0)
    return False


def refuse_padding(arrays: Mapping[str, Any], sizes: NDArray[Any], data: Mapping[str, Any]) -> None:
    """Graphs that come one by one have no padding, so the model's counts or mask must show none."""
    name = data.get("counts") or data.get("mask", {}).get("dataset")
    marks = arrays.get(name)
    if not isinstance(marks, np.ndarray):
        return
    if data.get("counts"):
        is_padded = marks.shape == sizes.shape and np.any(marks < sizes)
    else:
        is_padded = not np.all(
            marks[:, data["mask"].get("columns", 0)] if marks.ndim > 1 else marks
        )
    if is_padded:
        raise InputError(
            f"{name!r} shows that some rows are padding; leave those out of each graph, or pass "
            "one dict with the padded arrays of all the graphs"
        )


def split_into_graphs(columns: Mapping[str, Any], inputs: ModelInputs) -> list[Mapping[str, Any]]:
    """One dict is one graph, unless its columns have an entry for each of several."""
    own = {name: columns[name] for name in columns if inputs.rows_of(name) != "table"}
    known = [name for name in own if inputs.rows_of(name) == "nodes"]
    if known:
        is_several = _rank(own[known[0]]) > inputs.ranks[inputs.full_name(known[0])]
    else:
        is_several = any(
            not hasattr(values, "dtype") and _rank(values) > 1 for values in own.values()
        )
    if not is_several:
        return [columns]
    lengths = {name: len(values) if _rank(values) else None for name, values in own.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(
            f"each column needs an entry for each graph, but their lengths are {lengths}"
        )
    count = len(next(iter(own.values())))
    # A pandas Series would take a number for a label of its index.
    entries = {name: list(values) for name, values in own.items()}
    return [{**columns, **{name: entries[name][i] for name in own}} for i in range(count)]


def _numbers(pieces: list[NDArray[Any]]) -> Any:
    """An empty list has no type or columns of its own, so it must not decide those."""
    filled = [piece for piece in pieces if piece.size] or pieces[:1]
    if any(piece.dtype.kind not in "fiub" for piece in filled):
        return Unreadable("expected numbers in every graph")
    if len({piece.shape[1:] for piece in filled}) > 1:
        return Unreadable("its shape differs between the graphs")
    return np.concatenate(filled)


def _pieces(graphs: list[Mapping[str, Any]], name: str) -> list[NDArray[Any]] | None:
    try:
        return [as_array(graph[name]) for graph in graphs]
    except ValueError:
        return None


def join_columns(
    graphs: list[Mapping[str, Any]], inputs: ModelInputs
) -> tuple[dict[str, Any], list[str], NDArray[Any]]:
    """All the graphs' arrays, the names of those that describe nodes, and the graphs' sizes."""
    arrays: dict[str, Any] = {}
    columns: dict[str, list[NDArray[Any]]] = {}
    for name in dict.fromkeys(name for graph in graphs for name in graph):
        if lacking := [number for number, graph in enumerate(graphs) if name not in graph]:
            arrays[name] = Unreadable(f"graph {lacking[0]} lacks it")
        elif (pieces := _pieces(graphs, name)) is None:
            arrays[name] = Unreadable("it is not an array of numbers in every graph")
        else:
            columns[name] = pieces

    lengths = {
        name: tuple(map(len, pieces))
        for name, pieces in columns.items()
        if all(piece.ndim for piece in pieces) and inputs.rows_of(name) in ("nodes", None)
    }
    known = [own for name, own in lengths.items() if inputs.rows_of(name)]
    if not lengths:
        raise InputError(
            f"none of the columns {list(graphs[0])} is an array of nodes in every graph"
        )
    sizes = Counter(known or lengths.values()).most_common(1)[0][0]
    nodes = [name for name, own in lengths.items() if own == sizes]
    for name, pieces in columns.items():
        if name in nodes:
            arrays[name] = _numbers(pieces)
        else:
            arrays[name] = _not_of_nodes(pieces, inputs.rows_of(name), sizes)
    return arrays, nodes, np.array(sizes)


def _not_of_nodes(pieces: list[NDArray[Any]], rows: str | None, sizes: tuple[int, ...]) -> Any:
    if rows == "table":
        is_shared = all(np.array_equal(own, pieces[0], equal_nan=True) for own in pieces[1:])
        return pieces[0] if is_shared else Unreadable("one call takes one look-up table")
    if rows == "nodes":
        number = next(i for i, own in enumerate(pieces) if own.shape[:1] != (sizes[i],))
        return Unreadable(
            f"graph {number} has {sizes[number]} nodes, but its shape there is "
            f"{list(pieces[number].shape)}"
        )
    return _numbers([own.reshape(1, -1) if own.size != 1 else own.ravel() for own in pieces])


def value_of_each_graph(values: Any, sizes: NDArray[Any]) -> Any:
    """Of a column that repeats each graph's value in the rows of its nodes, as a frame must."""
    if isinstance(values, Unreadable):
        return values
    if not sizes.all():
        return Unreadable(f"graph {sizes.argmin()} has no row to take its value from")
    firsts = values[sizes.cumsum() - sizes]
    if np.array_equal(np.repeat(firsts, sizes), values, equal_nan=True):
        return firsts
    return Unreadable("it describes whole graphs, but its values differ within one")

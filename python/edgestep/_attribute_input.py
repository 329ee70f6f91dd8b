"""Hands the nodes' attributes that Python holds to the library."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._core import InputError
from ._ids import Naming, by_id
from ._jobs import Settings
from ._memory import Held, as_array, is_instance
from ._tables import Table, is_table

SECTION = "data.attributes"
SIDES = ("source", "target")


@dataclass
class AttributeInput:
    keys: dict[str, Any] = field(default_factory=dict)
    files: list[object] = field(default_factory=list)
    naming: Naming = field(default_factory=Naming)


def _hold_matrix(name: str, matrix: Any, nodes: Sequence[Any] | None) -> tuple[Held, Naming]:
    if hasattr(matrix, "tocsr"):
        rows = matrix.tocsr()
        arrays = {part: getattr(rows, part) for part in ("data", "indices", "indptr", "shape")}
        arrays["format"] = "csr"
    else:
        rows = as_array(matrix)
        if rows.ndim != 2 or rows.dtype.kind not in "fiub":
            raise InputError(
                "attributes must be a matrix of numbers with a row for each node, or a table, but "
                f"it has the shape {list(rows.shape)} and the type {rows.dtype}"
            )
        arrays = {"values": rows}
    if nodes is None:
        return Held(name, arrays), Naming(numbered=True)
    if len(nodes) != rows.shape[0]:
        raise InputError(
            f"attributes has {rows.shape[0]} rows for {len(nodes)} nodes; give one for each, or "
            "pass (nodes, matrix) to say whose they are"
        )
    arrays["ids"] = np.array([str(node) for node in nodes], dtype=object)
    return Held(name, arrays), Naming(by_id(nodes))


def _holds_only_fractions(frame: Any) -> bool:
    return all(column.dtype.kind == "f" and (column % 1 > 0).any() for _, column in frame.items())


def _hold_table(name: str, frame: Any, keys: dict[str, Any]) -> tuple[Held, Naming]:
    """A pandas index names the nodes, unless a column does.

    One that only counts the rows may mean nothing. It is taken only if all the columns hold
    fractions, since none of them can then have the ids.
    """
    if is_instance(frame, "pandas", "DataFrame") and keys.get("id") not in frame.columns:
        index = frame.index
        counts = index.name is None and np.array_equal(index, np.arange(len(index)))
        has_ids = "id" in frame.columns or (counts and not _holds_only_fractions(frame))
        if index.name not in frame.columns and (index.name is not None or not has_ids):
            keys["id"] = str(index.name or "id")
            columns = {keys["id"]: np.array(list(map(str, index)), dtype=object)}
            held = Held(name, columns | Table(frame).columns(), is_table=True)
            return held, Naming(by_id(index))
    return Held(name, Table(frame).columns(), is_table=True), Naming()


def _hold_one(
    name: str, given: Any, keys: dict[str, Any], order: Sequence[Any] | None
) -> tuple[object, Naming]:
    if isinstance(given, str | os.PathLike):
        return given, Naming()
    if is_table(given):
        return _hold_table(name, given, keys)
    if is_instance(given, "anndata", "AnnData"):
        return _hold_matrix(name, given.X, list(given.obs_names))
    if isinstance(given, Mapping):
        return _hold_matrix(name, list(given.values()), list(given))
    if isinstance(given, tuple) and len(given) == 2 and np.ndim(given[1]) == 2:
        return _hold_matrix(name, given[1], Naming().listed(given[0]))
    return _hold_matrix(name, given, order)


def hold_attributes(
    attributes: Any, settings: Settings | None, order: Sequence[Any] | None = None
) -> AttributeInput:
    """`order` has the graph's nodes, if they have an order that a matrix's rows can follow."""
    held = AttributeInput()
    if attributes is None:
        return held
    shared = {
        key.removeprefix(f"{SECTION}."): value
        for key, value in (settings or {}).items()
        if key.startswith(f"{SECTION}.")
    }
    by_side = isinstance(attributes, Mapping) and attributes and set(attributes) <= set(SIDES)
    sources = []
    for side, given in attributes.items() if by_side else [(None, attributes)]:
        keys = shared | ({"side": side} if side else {})
        file, naming = _hold_one(f"{side or 'node'} attributes", given, keys, order)
        sources.append(keys | {"file": file})
        held.files.append(file)
        held.naming.nodes |= naming.nodes
    held.keys = {SECTION: sources if len(sources) > 1 else sources[0]}
    return held

"""pandas, polars and Arrow tables, by their columns."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._memory import Coded, Marked, Ragged, Unreadable, is_instance


def is_table(value: object) -> bool:
    return (
        is_instance(value, "pandas", "DataFrame")
        or is_instance(value, "polars", "DataFrame")
        or is_instance(value, "pyarrow", "Table")
        or is_instance(value, "pyarrow", "RecordBatch")
    )


def _holds_lists(values: NDArray[Any]) -> bool:
    return (
        values.dtype == object
        and len(values) > 0
        and isinstance(values[0], list | tuple | np.ndarray)
    )


def as_lists(rows: Ragged, name: str = "") -> Any:
    """As in Parquet, lists that all have one length are a dimension."""
    lengths = np.diff(rows.offsets)
    if name == "edge_index" or lengths[0] == 0 or np.any(lengths != lengths[0]):
        return rows
    values = rows.parts[0] if len(rows.parts) == 1 else np.concatenate(rows.parts)
    return values.reshape(len(lengths), lengths[0], *values.shape[1:])


def _as_block(cell: Any) -> NDArray[Any]:
    """Arrow gives a list of lists as an array of arrays."""
    block = np.asarray(cell)
    is_nested = len(block) > 0 and block.dtype == object and np.ndim(block[0]) > 0
    return np.stack(cell) if is_nested else block


def _join_cells(cells: NDArray[Any], name: str) -> Any:
    try:
        pieces = [_as_block(cell) for cell in cells]
    except (TypeError, ValueError):
        return Unreadable("its cells are not all lists of numbers, or tables of them")
    if name == "edge_index" and all(len(piece) in (0, 2) for piece in pieces):
        pieces = [piece.T for piece in pieces]
    rows = Ragged.of(pieces)
    rows.parts = [piece for piece in pieces if len(piece)] or [np.empty(0)]
    if len({part.shape[1:] for part in rows.parts}) > 1:
        return Unreadable("its inner lists differ in length")
    return as_lists(rows, name)


class Table:
    def __init__(self, table: Any) -> None:
        self.frame = table
        self.is_pandas = is_instance(table, "pandas", "DataFrame")
        self._is_polars = is_instance(table, "polars", "DataFrame")
        self.labels = list(
            table.columns if self.is_pandas or self._is_polars else table.schema.names
        )
        texts = [str(label) for label in self.labels]
        self.names = [
            text if text not in texts[:i] else f"{text}.{i}" for i, text in enumerate(texts)
        ]
        """As text, and each different."""

    def __len__(self) -> int:
        return len(self.frame)

    def _series(self, place: int) -> Any:
        if self.is_pandas:
            return self.frame.iloc[:, place]
        return self.frame.to_series(place) if self._is_polars else self.frame.column(place)

    def _to_numpy(self, series: Any) -> NDArray[Any]:
        if self._is_polars:
            return np.asarray(series.to_numpy())
        if not self.is_pandas:
            return np.asarray(series.to_numpy(zero_copy_only=False))
        # Times that have a zone would otherwise become objects.
        return np.asarray(series.to_numpy("datetime64[us]" if series.dtype.kind == "M" else None))

    def values(self, place: int) -> NDArray[Any]:
        return self._to_numpy(self._series(place))

    def ids(self, place: int) -> NDArray[Any] | Coded:
        """A column without nulls. Its own library finds the distinct texts much faster."""
        series = self._series(place)
        if self.is_pandas and series.dtype.kind == "O":
            codes, distinct = series.factorize()
        elif self._is_polars and series.dtype == sys.modules["polars"].String:
            distinct = series.unique()
            codes = series.cast(sys.modules["polars"].Enum(distinct)).to_physical()
        elif not self.is_pandas and not self._is_polars and "string" in str(series.type):
            whole = series.combine_chunks() if hasattr(series, "chunks") else series
            encoded = whole.dictionary_encode()
            codes, distinct = encoded.indices, encoded.dictionary
        else:
            return self.values(place)
        objects = self._to_numpy(distinct)
        return (
            Coded(np.asarray(codes), objects.tolist())
            if objects.dtype == object
            else objects[codes]
        )

    def nulls(self, place: int) -> NDArray[Any]:
        """The rows that have no value. In pandas, NaN is such a row too."""
        series = self._series(place)
        return np.flatnonzero(series.isna() if self.is_pandas else series.is_null())

    def first_null(self, place: int) -> int | None:
        rows = self.nulls(place)
        return int(rows[0]) if len(rows) else None

    def _filled(self, place: int, nulls: NDArray[Any]) -> NDArray[Any]:
        """Converting a column with its nulls would turn integers into floats, and lose digits."""
        series = self._series(place)
        drop = "dropna" if self.is_pandas else "drop_nulls" if self._is_polars else "drop_null"
        present = self._to_numpy(getattr(series, drop)())
        values = np.zeros((len(self), *present.shape[1:]), present.dtype)
        values[np.delete(np.arange(len(self)), nulls)] = present
        if values.dtype.kind == "f":
            values[nulls] = np.nan
        elif _holds_lists(present):
            for row in nulls:
                values[row] = np.full((1, *np.shape(present[0])[1:]), np.nan)
        elif values.dtype == object:
            values[nulls] = ""
        return values

    def column(self, place: int) -> Any:
        """As a job takes it. A null is an error only where its row is used."""
        nulls = self.nulls(place)
        values = self._filled(place, nulls) if len(nulls) else self.values(place)
        if _holds_lists(values):
            return _join_cells(values, self.names[place])
        if values.dtype.kind == "M":
            seconds = (values - np.datetime64(0, "s")) / np.timedelta64(1, "s")
            seconds[nulls] = np.nan
            return Marked(seconds, holds_times=True)
        return Marked(values, nulls.tolist()) if len(nulls) and values.dtype.kind != "f" else values

    def head(self, rows: int) -> "Table":
        return Table(self.frame.iloc[:rows] if self.is_pandas else self.frame.slice(0, rows))

    def columns(self) -> dict[str, Any]:
        return {name: self.column(place) for place, name in enumerate(self.names)}

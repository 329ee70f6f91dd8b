"""Hands a table of vectors to the library, which joins each to its nearest others."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import InputError
from ._edge_input import EdgeInput
from ._ids import Naming, by_id
from ._memory import Held, as_array, is_instance

USUAL_NEIGHBOURS = 15
BLOCK_DISTANCES = 1 << 22


def can_only_be_points(table: Any) -> bool:
    """An array of edges has whole numbers in its first two columns, or its first two rows."""
    if not (isinstance(table, np.ndarray) or is_instance(table, "torch", "Tensor")):
        return False
    array = as_array(table)
    if array.dtype.kind != "f" or array.ndim != 2 or min(array.shape) < 4:
        return False
    return all(np.any(ends % 1 > 0) for ends in (array[:, :2], array[:2]))


def as_points(table: Any) -> NDArray[np.float32]:
    if hasattr(table, "tocsr"):
        raise InputError(
            "a table of vectors must be dense; reduce a sparse one first, as TruncatedSVD does"
        )
    try:
        points = as_array(table).astype(np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"a table of vectors must hold only numbers: {error}") from None
    if points.ndim != 2:
        raise InputError(f"expected the shape [points, coordinates], not {list(points.shape)}")
    return points


def hold_points(table: Any) -> tuple[EdgeInput, NDArray[np.float32] | None]:
    """The nodes are a pandas frame's index, or else the rows' numbers."""
    if isinstance(table, str | os.PathLike):
        return EdgeInput(table), None
    points = as_points(table)
    arrays: dict[str, Any] = {"values": points}
    held = EdgeInput(Held("points", arrays), {"dataset": "values"}, has_own_order=True)
    held.naming.numbered = True
    # The rows of a cross-validation's fold keep their labels, and a bootstrap repeats them.
    if is_instance(table, "pandas", "DataFrame") and table.index.is_unique:
        held.naming = Naming(by_id(table.index))
        held.keys["ids"] = "ids"
        arrays["ids"] = np.array(list(held.naming.nodes), dtype=object)
    return held, points


@dataclass
class FittedPoints:
    """Places new vectors among those of a fit, which are its first nodes."""

    points: NDArray[np.float32]
    k: int
    metric: str

    def _comparable(self, points: NDArray[np.float32]) -> NDArray[np.float64]:
        exact = points.astype(np.float64)
        if self.metric != "cosine":
            return exact
        return np.asarray(exact / np.linalg.norm(exact, axis=1, keepdims=True).clip(1e-300))

    def place(self, table: Any, embeddings: NDArray[np.float32]) -> NDArray[np.float32]:
        """A vector gets the mean of its k nearest points' embeddings, and a fitted one its own."""
        new = as_points(table)
        if new.shape[1] != self.points.shape[1] or not np.isfinite(new).all():
            raise InputError(
                f"expected rows of {self.points.shape[1]} finite numbers, as fit had, but found "
                f"{'others' if new.shape[1] == self.points.shape[1] else new.shape[1]}"
            )
        fitted = self._comparable(self.points)
        half_squares = np.square(fitted).sum(1) / 2
        k = min(self.k, len(fitted))
        placed = np.empty((len(new), embeddings.shape[1]), np.float32)
        step = max(1, BLOCK_DISTANCES // max(len(fitted), k * embeddings.shape[1]))
        for first in range(0, len(new), step):
            some = new[first : first + step]
            distances = half_squares - self._comparable(some) @ fitted.T
            nearest = distances.argmin(1)
            means = embeddings[np.argpartition(distances, k - 1)[:, :k]].mean(1)
            is_fitted = (self.points[nearest] == some).all(1, keepdims=True)
            placed[first : first + step] = np.where(is_fitted, embeddings[nearest], means)
        return placed

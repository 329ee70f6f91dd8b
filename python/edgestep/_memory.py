"""Arrays that a job reads where Python holds them."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import InputError, Job


def is_instance(value: object, module: str, name: str) -> bool:
    """Without importing the module: if nothing has, the value is none of its objects."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def as_array(values: Any) -> NDArray[Any]:
    """Also of a tensor, on any device."""
    if is_instance(values, "torch", "Tensor"):
        values = values.detach().cpu()
        values = values.float() if str(values.dtype) == "torch.bfloat16" else values
    if np.ma.is_masked(values):
        raise InputError("an array has masked values; drop them, or fill them in")
    array = np.asarray(values)
    return array.astype(np.float64) if array.dtype == np.longdouble else array


@dataclass
class Ragged:
    """The rows of some graphs, in any number of parts."""

    parts: list[NDArray[Any]]
    offsets: NDArray[Any]

    @classmethod
    def of(cls, pieces: list[NDArray[Any]]) -> "Ragged":
        return cls(pieces, np.cumsum([0] + [len(piece) for piece in pieces]))


@dataclass
class Coded:
    """A column of objects that repeat, which the library knows by their text."""

    codes: NDArray[Any]
    """Each row's place in `objects`."""
    objects: list[Any]

    @classmethod
    def of(cls, values: NDArray[Any]) -> "Coded":
        places: dict[Any, int] = {}
        codes = [places.setdefault(value, len(places)) for value in values.tolist()]
        return cls(np.array(codes, np.int64), list(places))


@dataclass
class Unreadable:
    """A column that is an error only if it is read."""

    cause: str


@dataclass
class Marked:
    """A column, with what its NumPy type cannot say."""

    values: NDArray[Any]
    nulls: Sequence[int] = ()
    """The rows whose value is only a filler, in rising order."""
    holds_times: bool = False
    """Whether the values are seconds since 1970."""


def _describe(name: str, values: Any) -> Any:
    """As Job.hold takes it."""
    column = values if isinstance(values, Marked) else Marked(values)
    return (*_describe_values(name, column.values), column.nulls, column.holds_times)


def _describe_values(name: str, values: Any) -> Any:
    """Numbers are copied only if their type or their order demands it."""
    if isinstance(values, Unreadable):
        return name, [0], [], [], [], values.cause
    if isinstance(values, Coded):
        codes = np.ascontiguousarray(values.codes)
        return name, codes.shape, [codes], list(map(str, values.objects)), [], ""
    is_ragged = isinstance(values, Ragged)
    parts = values.parts if is_ragged else [np.atleast_1d(as_array(values))]
    shape = [sum(map(len, parts)), *parts[0].shape[1:]]
    offsets = values.offsets.tolist() if is_ragged else []
    types = {part.dtype for part in parts}
    if all(own.kind in "fiub" for own in types):
        common = np.result_type(*types).newbyteorder("=")
        return name, shape, [np.ascontiguousarray(part, common) for part in parts], [], offsets, ""
    if len(shape) > 1:
        return name, [0], [], [], [], f"expected numbers, but found {parts[0].dtype}"
    return name, shape, [], [str(text) for part in parts for text in part.tolist()], offsets, ""


@dataclass
class Held:
    """Arrays that stand in for a file. A table's are its columns, in order."""

    name: str
    arrays: Mapping[str, Any]
    is_table: bool = False

    def __fspath__(self) -> str:
        return f"<memory: {self.name}>"

    def lend(self, job: Job) -> None:
        job.hold(self, [_describe(*named) for named in self.arrays.items()], self.is_table)

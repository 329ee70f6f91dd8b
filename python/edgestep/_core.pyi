from collections.abc import Sequence
from enum import Enum
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Path: TypeAlias = str | PathLike[str]
_Rows: TypeAlias = list[tuple[str, str, int, float]]
_Array: TypeAlias = tuple[
    str, Sequence[int], list[NDArray[Any]], list[str], list[int], str, Sequence[int], bool
]

class Error(RuntimeError): ...
class InputError(Error, ValueError): ...
class Stopped(Error): ...

class Result:
    metrics: dict[str, float]
    device: str

class Job:
    def __init__(self, settings: Sequence[str], overwrite: bool, resume: bool, /) -> None: ...
    def hold(self, name: _Path, arrays: Sequence[_Array], is_table: bool, /) -> None: ...
    def take_messages(self) -> bytes: ...
    def stop(self) -> None: ...

class Side(Enum):
    either = 0
    source = 1
    target = 2

class NodeEmbeddings:
    purpose: str
    weighted: bool
    def __init__(self, file: _Path, job: Job, /) -> None: ...
    def rank(
        self,
        by_cosine: bool,
        nodes: Sequence[str] | None,
        top: int,
        side: Side,
        skip_unknown: bool,
        device: str,
        job: Job,
        /,
    ) -> _Rows: ...
    def score(self, pairs: _Path, job: Job, /) -> _Rows: ...

def train(config: _Path, job: Job, /) -> Result: ...
def tune(config: _Path, job: Job, /) -> Result: ...
def embed(edges: _Path, output: _Path, job: Job, /) -> Result: ...
def extend(embeddings: _Path, edges: _Path, output: _Path, job: Job, /) -> Result: ...
def knn(config: _Path, output: _Path, job: Job, /) -> Result: ...
def predict(
    model: bytes, input: _Path, embeds_graphs: bool, job: Job, /
) -> tuple[NDArray[np.float32], NDArray[np.int64]]: ...
def choose_columns(
    file: _Path, key: str, given: Sequence[str], weighted: bool, earlier: Sequence[str], job: Job, /
) -> dict[str, int]: ...
def walk(edges: _Path, output: _Path, walks: int, length: int, job: Job, /) -> Result: ...
def export_file(
    file: _Path, format: str, output: _Path, job: Job, /, raw: bool = False
) -> None: ...

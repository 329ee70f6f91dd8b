"""Runs the library's jobs as Python calls."""

import json
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias, TypeVar

import numpy as np

from . import _core
from ._forks import fork_guard
from ._memory import Held

FilePath: TypeAlias = str | os.PathLike[str]
Settings: TypeAlias = Mapping[str, Any]
T = TypeVar("T")


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"a setting cannot be a {type(value).__name__}")


def assignments(settings: Settings) -> list[str]:
    """As --set takes them, for JSON is YAML."""
    return [
        f"{key}={json.dumps(value, default=_plain, ensure_ascii=False)}"
        for key, value in settings.items()
    ]


def given(settings: Settings) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None}


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="edgestep-") as folder:
        yield Path(folder)


def _depth_of_caller() -> int:
    """The stacklevel, for this function's caller, of the first frame outside the package."""
    frames = enumerate(traceback.walk_stack(sys._getframe(1)), 1)
    return next(
        (n for n, (frame, _) in frames if frame.f_globals.get("__package__") != __package__), 1
    )


def run(
    work: Callable[[_core.Job], T],
    *layers: Settings | None,
    inputs: Iterable[object] = (),
    verbose: bool = False,
    overwrite: bool = False,
    resume: bool = False,
    is_brief: bool = False,
) -> T:
    """Later layers of settings overrule earlier ones. The job borrows the `inputs` that are Held.

    The job has a thread of its own, so that this one can hear Ctrl-C and stop it between steps.
    One that `is_brief` has none, since starting a thread would take longer than the job.
    """
    job = _core.Job(
        [text for layer in layers for text in assignments(layer or {})], overwrite, resume
    )
    for held in inputs:
        if isinstance(held, Held):
            held.lend(job)
    log: list[str] = []

    def relay() -> None:
        log.append(job.take_messages().decode(errors="replace"))
        if verbose and log[-1]:
            print(log[-1], end="", file=sys.stderr, flush=True)

    def guarded_work() -> T:
        with fork_guard.job():
            return work(job)

    def wait_for_thread() -> Future[T]:
        with ThreadPoolExecutor(1) as thread:
            future = thread.submit(guarded_work)
            try:
                while not wait([future], timeout=0.1).done:
                    relay()
            finally:
                job.stop()
        return future

    try:
        return guarded_work() if is_brief else wait_for_thread().result()
    finally:
        relay()
        for line in "".join(log).replace("\x1b[K", "").splitlines():
            if not verbose and line.startswith("warning: "):
                warnings.warn(line.removeprefix("warning: "), stacklevel=_depth_of_caller())

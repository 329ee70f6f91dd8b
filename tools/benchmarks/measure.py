"""Runs a command as a process of its own, and measures it."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "TF_NUM_INTRAOP", "TF_NUM_INTEROP")
}


@dataclass
class Measurement:
    seconds: float
    cpu_seconds: float
    user_seconds: float
    peak_mib: float
    output: str


def measure(*command: str | Path, status: int = 0) -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        # GNU time stands between, because a child of this process starts with its peak memory.
        figures = Path(folder, "figures")
        start = time.perf_counter()
        result = subprocess.run(
            ["/usr/bin/time", "--quiet", "--format=%U %S %M", f"--output={figures}", *command],
            capture_output=True,
            text=True,
            check=False,
            env=os.environ | ONE_THREAD | {"DGLBACKEND": "pytorch"},
        )
        seconds = time.perf_counter() - start
        if result.returncode != status:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
        user, system, peak_kib = map(float, figures.read_text().split())
    return Measurement(seconds, user + system, user, peak_kib / 1024, result.stdout)


class Program:
    """edgestep, with a folder for its runs."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self.path = path
        self.scratch = scratch

    def __call__(self, *arguments: str | Path) -> Measurement:
        return measure(self.path, *arguments)

    def embed(
        self, edges: Path, command: str = "train", **keys: object
    ) -> tuple[Measurement, dict[str, Any]]:
        """The whole command's figures, and its metrics.json."""
        config = self.scratch / "run.yaml"
        config.write_text("model: {kind: watch_your_step}\nrun: {output: run, device: cpu}\n")
        run = self(command, config, "--overwrite", *settings(data__edges=edges, **keys))
        return run, json.loads((self.scratch / "run/metrics.json").read_text())


def spread(values: Iterable[float], digits: int = 2) -> str:
    """The median, and the range."""
    ordered = sorted(values)
    return f"{median(ordered):.{digits}f} ({ordered[0]:.{digits}f} to {ordered[-1]:.{digits}f})"


def beside_baseline(metrics: dict[str, Any], key: str) -> str:
    """A figure of metrics.json in per cent, and its strongest baseline, in bold where that wins."""
    if key not in metrics:
        return ""
    baseline = metrics["strongest_baselines"][key]
    theirs = (
        f"{100 * baseline['value']:.1f}, {baseline['name'].removeprefix('a ').removeprefix('the ')}"
    )
    return f"{100 * metrics[key]:.1f} ({f'**{theirs}**' if baseline['wins'] else theirs})"


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def write_synced(file: Path, data: memoryview) -> float:
    """The seconds of a bare write to a new file."""
    file.unlink(missing_ok=True)
    start = time.perf_counter()
    with file.open("wb") as opened:
        opened.write(data)
        opened.flush()
        os.fsync(opened.fileno())
    return time.perf_counter() - start


def settings(**keys: object) -> list[str]:
    """settings(run__threads=1) is --set run.threads=1."""
    return [f"--set={key.replace('__', '.')}={value}" for key, value in keys.items()]


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--program", type=Path, default=ROOT / "build/release/edgestep")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data")
    parser.add_argument("--only", nargs="+", help="the names of some of its parts")
    return parser


def run_parts(
    arguments: argparse.Namespace, *parts: Callable[[Program, argparse.Namespace], None]
) -> None:
    for part in parts:
        if not arguments.only or part.__name__ in arguments.only:
            with tempfile.TemporaryDirectory() as scratch:
                part(Program(arguments.program, Path(scratch)), arguments)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)

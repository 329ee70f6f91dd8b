import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("EDGESTEP_BUILD", SOURCE / "build/dev"))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*arguments, status=0, stdin=None, **environment):
    """Runs the program, and returns its output and its messages."""
    done = subprocess.run(
        [BUILD / "edgestep", *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )
    assert done.returncode == status, done.stderr
    assert "HDF5-DIAG" not in done.stderr
    return done.stdout, done.stderr


def sets(keys):
    return [f"--set={key}={value}" for key, value in keys.items()]


def communities(nodes=120):
    """Edges as [edges, 2], among three communities; node i is in community i mod 3."""
    command(
        "generate",
        "communities",
        "-o",
        "graph.txt",
        "--nodes",
        nodes,
        "--communities",
        3,
        "--labels",
        "labels.txt",
    )
    return np.loadtxt("graph.txt", dtype=int)


def clouds(count=36):
    """Graphs of points, and labels that say along which axis each is stretched."""
    random = np.random.default_rng(0)
    labels = np.arange(count) % 3
    return [
        random.normal(size=(random.integers(8, 14), 3)) * (0.1 + 2 * np.eye(3)[label])
        for label in labels
    ], labels

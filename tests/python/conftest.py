import json
import os
import subprocess
from pathlib import Path

import h5py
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


def on(device):
    """Arguments of command() that run on the CPU or on the emulated GPU."""
    module = BUILD / "tests/libemulated_hooks.so"
    if device == "cuda" and not module.exists():
        pytest.skip("there is no CUDA toolkit")
    return {"EDGESTEP_CUDA_MODULE": str(module)} if device == "cuda" else {}


def write_jets(file="jets.h5", count=24, seed=0, **replaced):
    """Writes ragged graphs with arrays of many kinds, and returns those arrays."""
    random = np.random.default_rng(seed)
    sizes = random.integers(5, 12, count)
    nodes, offsets = sizes.sum(), np.r_[0, sizes.cumsum()]
    position, charge = random.normal(size=(nodes, 3)), random.uniform(1, 9, nodes)
    arrays = {
        "offsets": offsets,
        "position": position,
        "charge": charge,
        "part": np.digitize(position[:, 0], [-0.4, 0.4]) + 5,
        "energy": np.add.reduceat(charge, offsets[:-1]),
        "axis": np.add.reduceat(position, offsets[:-1]),
        "pt": random.uniform(100, 300, count),
        "weight": random.uniform(0.1, 2, count),
        "label": np.arange(count) % 3,
    } | replaced
    with h5py.File(file, "w") as stored:
        stored.update({name: array for name, array in arrays.items() if array is not None})
    return arrays


def train_network(keys, *flags, job="train", status=0, **environment):
    """Trains on jets.h5 into run/. Returns metrics.json, and all that was printed."""
    Path("network.yaml").write_text("""
        data: {files: jets.h5, offsets: offsets, closing_offset: true, features: [position, charge]}
        graph: {k: 3, coordinates: [0, 1, 2]}
        model: {kind: edge_conv, widths: [[5]]}
        train: {epochs: 2, batch_size: 8}
        run: {output: run, device: cpu}""")
    settings = sets({key: json.dumps(value) for key, value in keys.items()})
    out, errors = command(
        job, "network.yaml", *(flags or ["--overwrite"]), *settings, status=status, **environment
    )
    record = Path("run/metrics.json")
    return json.loads(record.read_text()) if status == 0 and record.exists() else None, errors + out


def read_all(file):
    """Every dataset of an HDF5 file, by its path."""
    with h5py.File(file) as stored:
        names = []
        stored.visit(names.append)
        return {name: stored[name][...] for name in names if isinstance(stored[name], h5py.Dataset)}


def predict(*inputs, flags=(), **environment):
    """Applies run/model.h5, and returns the predictions' datasets."""
    command(
        "predict",
        "run/model.h5",
        *(inputs or ["jets.h5"]),
        "-o",
        "p.h5",
        "--overwrite",
        *flags,
        **environment,
    )
    return read_all("p.h5")


def stored_weights():
    tensors = read_all("run/model.h5").items()
    return {name[8:]: array.astype(float) for name, array in tensors if name.startswith("weights/")}

"""Several outputs in one network: beside each trained alone, and on the Prometheus events."""

import json
import sqlite3
from argparse import Namespace
from contextlib import closing
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from measure import ROOT, Program, argument_parser, print_header, print_row, run_parts, spread

SEEDS = range(3)
OUTPUTS: list[dict[str, Any]] = [
    {"name": "kind", "labels": {"formula": "length > 3"}},
    {"name": "energy", "targets": [{"formula": "log10(energy)"}], "loss": "log_cosh"},
    {"name": "direction", "targets": ["axis"], "loss": "von_mises_fisher"},
]
FIGURES = {"kind": "test_accuracy", "energy": "test_mae", "direction": "test_angle"}


def generate_tracks(count: int) -> dict[str, Any]:
    """Hits that are scattered about a line, and come later the further along it they lie."""
    random = np.random.default_rng(0)
    energy, length = 10 ** random.uniform(1, 3, count), random.uniform(1, 5, count)
    axis = random.normal(size=(count, 3))
    axis /= np.linalg.norm(axis, axis=1, keepdims=True)
    sizes = 10 + random.poisson(np.sqrt(energy))
    event = np.repeat(np.arange(count), sizes)
    along = random.uniform(-0.5, 0.5, len(event)) * length[event]
    return {
        "offsets": np.r_[0, sizes.cumsum()],
        "position": along[:, None] * axis[event] + random.normal(0, 0.3, (len(event), 3)),
        "time": along + random.normal(0, 0.3, len(event)),
        "charge": (energy / sizes)[event] * random.lognormal(0, 1, len(event)),
        "energy": energy,
        "length": length,
        "axis": axis,
    }


def train(program: Program, *arguments: Any) -> dict[str, Any]:
    """Returns each output's metrics."""
    run = program.scratch / "run"
    keys = [f"--set=run={{output: {run}, device: cpu, threads: 1}}"]
    program("train", *arguments, "--overwrite", *keys)
    return dict(json.loads((run / "metrics.json").read_text())["outputs"])


def together(program: Program, _: Namespace) -> None:
    with h5py.File(program.scratch / "tracks.h5", "w") as file:
        file.update(generate_tracks(4000))

    def figures(outputs: list[dict[str, Any]], seed: int) -> dict[str, float]:
        config = {
            "data": {
                "files": "tracks.h5",
                "offsets": "offsets",
                "features": ["position", "time", {"formula": "log10(charge)"}],
                "outputs": outputs,
                "standardise": True,
            },
            "graph": {"k": 6, "coordinates": [0, 1, 2]},
            "model": {
                "kind": "edge_conv",
                "widths": [32, 64],
                "activation": "relu",
                "pooling": ["mean", "max", "sum"],
                "head": {"widths": [64]},
            },
            "train": {"epochs": 20, "batch_size": 32, "schedule": "cosine", "seed": seed},
        }
        (program.scratch / "tracks.yaml").write_text(json.dumps(config))
        metrics = train(program, program.scratch / "tracks.yaml")
        return {name: own[FIGURES[name]] for name, own in metrics.items()}

    # Of four settings of the weights, this one had the best validation figures.
    weighted = [own | {"weight": 10 if own["name"] == "energy" else 1} for own in OUTPUTS]
    joint = [[figures(outputs, seed) for seed in SEEDS] for outputs in (OUTPUTS, weighted)]
    print_header("Output", "Figure", "Alone", "Together", "Together, energy's weight 10")
    for output in OUTPUTS:
        name = output["name"]
        alone = [figures([output], seed) for seed in SEEDS]
        cells = (spread([run[name] for run in runs], 3) for runs in (alone, *joint))
        print_row(name, FIGURES[name], *cells)


def write_as_prometheus(file: Path, tracks: dict[str, Any]) -> None:
    sizes, (x, y, z) = np.diff(tracks["offsets"]), tracks["axis"].T
    events = np.arange(len(sizes))
    tables = {
        "total (event_no, sensor_pos_x, sensor_pos_y, sensor_pos_z, t)": (
            events.repeat(sizes),
            *tracks["position"].T,
            tracks["time"],
        ),
        "mc_truth (event_no, total_energy, injection_zenith, injection_azimuth)": (
            events,
            tracks["energy"],
            np.arccos(z),
            np.arctan2(y, x),
        ),
    }
    with closing(sqlite3.connect(file)) as database, database:
        for table, columns in tables.items():
            database.execute(f"CREATE TABLE {table}")
            rows = zip(*(column.tolist() for column in columns), strict=True)
            database.executemany(
                f"INSERT INTO {table} VALUES ({','.join('?' * len(columns))})", rows
            )


def print_errors(title: str, predictions: Path) -> None:
    """Beside those of always predicting the mean of the other events."""
    with h5py.File(predictions) as found:
        energy, axis = found["energy_targets"][:, 0], found["direction_targets"][...]
        energies = (found["energy_outputs"][:, 0], (energy.sum() - energy) / (len(energy) - 1))
        axes = (found["direction_outputs"][...], axis.sum(0) - axis)
    cosines = ((axis * own).sum(1) / np.linalg.norm(own, axis=1) for own in axes)
    print_row(
        title,
        *(f"{np.abs(own - energy).mean():.3f}" for own in energies),
        *(f"{np.degrees(np.arccos(own.clip(-1, 1))).mean():.1f}" for own in cosines),
    )


def prometheus(program: Program, given: Namespace) -> None:
    config, run = ROOT / "configs/prometheus.yaml", program.scratch / "run"
    events, generated = given.data / "physics/prometheus-events.db", program.scratch / "tracks.db"
    print_header("Events", "MAE of log10 E", "of the mean", "Mean angle", "of the mean")

    train(program, config, f"--set=data.files={events}", "--set=data.split=[1, 0, 0]")
    program("predict", run / "model.h5", events, "-o", program.scratch / "fitted.h5")
    print_errors("The 50 that it was trained on", program.scratch / "fitted.h5")

    folds = ("--set=evaluate={folds: 5, refit: false}", "--set=data.split=[0.8, 0.2, 0]")
    train(program, config, f"--set=data.files={events}", *folds)
    print_errors("Those 50, held out in 5 folds", run / "predictions.h5")

    write_as_prometheus(generated, generate_tracks(1000))
    train(program, config, f"--set=data.files={generated}")
    print_errors("200 held out of 1,000 generated ones", run / "predictions.h5")


if __name__ == "__main__":
    run_parts(argument_parser(__doc__).parse_args(), together, prometheus)

"""DGCNN, ParticleNet and kNN in 64 dimensions beside PyTorch. Needs it, h5py and GNU time."""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median

import h5py
import numpy as np
import torch
import torch_family
from measure import ROOT, argument_parser, cpu_seconds, measure, print_header, print_row, settings

BATCH = 32
STEPS = 5
EPOCHS = {"dgcnn": 50, "particle_net": 20, "dyn_edge": 30}
# These points have no time.
OF_POINTS = {"dyn_edge": {"graph__homophily": [0, 1, 2]}}


class Benchmark:
    def __init__(self, program: Path, scratch: Path) -> None:
        self.program = program
        self.scratch = scratch
        self.file = scratch / "points.h5"

    def write_points(self, *shape: int) -> np.ndarray:
        points = np.random.default_rng(0).standard_normal(shape, np.float32)
        with h5py.File(self.file, "w") as file:
            file["data"] = points
            file["label"] = np.arange(shape[0]) % 4
        return points

    def options(self, **keys: object) -> list[str]:
        data = f"{{files: {self.file}, features: data, labels: label, split: [1, 0, 0]}}"
        run = f"{{output: {self.scratch / 'run'}, device: cpu, threads: 1}}"
        return ["--overwrite", *settings(data=data, run=run, **keys)]

    def compare_training(self, name: str, points: int) -> None:
        self.write_points(BATCH, points, 3)
        options = self.options(train__epochs=STEPS, train__batch_size=BATCH)
        run = measure(self.program, "train", ROOT / f"configs/{name}.yaml", *options)
        history = json.loads((self.scratch / "run/metrics.json").read_text())["history"]
        ours = median(epoch["seconds"] for epoch in history)

        peer = measure(sys.executable, torch_family.__file__, name, str(BATCH), str(points))
        theirs, their_mib = map(float, peer.output.split())
        print_row(
            *(name, f"{points:,}", f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}×"),
            *(f"{run.peak_mib:,.0f}", f"{their_mib:,.0f}", f"{their_mib / run.peak_mib:.1f}×"),
        )

    def compare_knn(self, graphs: int, points: int) -> None:
        clouds = torch.from_numpy(self.write_points(graphs, points, 64))
        command: list[str | Path] = [
            "knn",
            ROOT / "configs/dgcnn.yaml",
            "-o",
            self.scratch / "knn.h5",
        ]

        def one_round() -> tuple[float, float]:
            ours = measure(self.program, *command, *self.options()).cpu_seconds
            return ours, cpu_seconds(lambda: [torch_family.nearest(x, 20) for x in clouds.split(1)])

        ours, theirs = 1000 * np.median([one_round() for _ in range(5)], axis=0) / graphs
        print_row(f"{points:,}", f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}×")

    def measure_large_step(self, name: str) -> None:
        """The configuration on 64 graphs of 3,500 nodes, on two threads."""
        self.write_points(64, 3500, 3)
        keys = {"train__epochs": 1, "train__batch_size": 64, "run__memory_limit": "3GiB"}
        options = self.options(**keys, **OF_POINTS.get(name, {}), run__threads=2)
        run = measure(self.program, "train", ROOT / f"configs/{name}.yaml", *options)
        print_row(name, f"{run.peak_mib:,.0f}", f"{run.seconds:.0f}")

    def measure_accuracy(self, dales: Path, name: str, epochs: int) -> None:
        """Every fifth object from the first is tested, after the last epoch."""
        split = self.scratch / "split.npz"
        graphs = np.arange(499)
        np.savez(split, train_idxs=graphs[graphs % 5 > 0], test_idxs=graphs[::5])
        options = self.options(
            data__files=dales,
            data__counts="num_points",
            data__split=split,
            graph__coordinates=[0, 1, 2],
            train__epochs=epochs,
            train__batch_size=BATCH,
            run__threads=2,
            **OF_POINTS.get(name, {}),
        )
        run = measure(self.program, "train", ROOT / f"configs/{name}.yaml", *options)
        accuracy = json.loads((self.scratch / "run/metrics.json").read_text())["test_accuracy"]
        print_row(name, epochs, f"{100 * accuracy:.0f}", f"{run.seconds:.0f}")


def compare_speed(benchmark: Benchmark, _data: Path) -> None:
    print_header(
        *("Network", "Points", "edgestep, s", "PyTorch, s", "Ratio"),
        *("edgestep, MiB", "PyTorch, MiB", "Ratio"),
    )
    benchmark.compare_training("dgcnn", 1024)
    benchmark.compare_training("particle_net", 128)


def compare_knn(benchmark: Benchmark, _data: Path) -> None:
    print_header("Points in 64 dimensions", "edgestep, ms", "matmul and topk, ms", "Ratio")
    benchmark.compare_knn(128, 1024)
    benchmark.compare_knn(16, 3500)


def measure_memory(benchmark: Benchmark, _data: Path) -> None:
    print_header("A step on 64 graphs of 3,500 nodes", "Peak MiB", "Seconds")
    for name in EPOCHS:
        benchmark.measure_large_step(name)


def measure_accuracy(benchmark: Benchmark, data: Path) -> None:
    print_header("DALES objects", "Epochs", "Accuracy, %", "Seconds")
    dales = data / "graph-classification/dales-objects/dales_dense128.h5"
    for name, epochs in EPOCHS.items():
        benchmark.measure_accuracy(dales, name, epochs)


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        for part in (compare_speed, compare_knn, measure_memory, measure_accuracy):
            if not arguments.only or part.__name__ in arguments.only:
                part(Benchmark(arguments.program, Path(scratch)), arguments.data.resolve())


if __name__ == "__main__":
    main()

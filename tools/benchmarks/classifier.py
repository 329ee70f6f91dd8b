"""EdgeConv beside DGL, factored PyTorch and SciPy. Needs those, h5py and GNU time."""

import itertools
import json
import os
import shutil
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import dgl
import h5py
import numpy as np
import scipy
import torch
from measure import (
    ROOT,
    Measurement,
    argument_parser,
    cpu_seconds,
    measure,
    print_header,
    print_row,
    settings,
    spread,
)
from scipy.spatial import cKDTree
from torch_models import DetectorNetwork, FactoredEdgeConv

K = 30
EVENTS = 256
ROUNDS = 5
SEEDS = 8
PRECISIONS = ("float32", "bfloat16")
# Each layer has a product for Θ and for Φ: forward, and for the gradients of inputs and weights.
STEP_FLOPS_PER_NODE = 4 * (3 * (16 * 32 + 32 * 64 + 64 * 128) + 2 * 8 * 16)
PEER_BATCHES = (1, 4)  # Larger batches fall out of the cache, and are slower.


def sgemm_rate() -> float:
    """Floating-point operations a second, in a large product."""
    square = torch.ones(1536, 1536)
    return 2 * 1536.0**3 / min(cpu_seconds(lambda: square @ square) for _ in range(3))


def nearest(points: np.ndarray) -> np.ndarray:
    return np.asarray(cKDTree(points).query(points, K + 1)[1][:, 1:])


def as_dgl_graph(neighbours: torch.Tensor) -> dgl.DGLGraph:
    nodes, k = neighbours.shape
    graph = dgl.graph((neighbours.flatten(), torch.arange(nodes).repeat_interleave(k)))
    graph.create_formats_()
    return graph


def peer_rate(layer: type, graphs: list[np.ndarray]) -> float:
    """Graphs per CPU second of a step whose batch and edges are ready."""
    sizes = [len(graph) for graph in graphs]
    firsts = np.cumsum([0, *sizes[:-1]])
    lists = [nearest(graph[:, :3]) + first for graph, first in zip(graphs, firsts, strict=True)]
    neighbours = torch.from_numpy(np.concatenate(lists))
    edges = neighbours if layer is FactoredEdgeConv else as_dgl_graph(neighbours)
    x = torch.from_numpy(np.concatenate(graphs))
    labels = torch.arange(len(graphs)) % 3
    network = DetectorNetwork(layer, 3)
    optimiser = torch.optim.Adam(network.parameters(), 0.005)

    def step() -> None:
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(edges, x, sizes), labels).backward()
        optimiser.step()

    step()
    return len(graphs) / cpu_seconds(step)


class Benchmark:
    def __init__(self, program: Path, data: Path, scratch: Path) -> None:
        self.program = program
        self.data = data / "graph-classification"
        self.scratch = scratch
        self.detector = Path(shutil.copy(ROOT / "configs/detector.yaml", scratch))

    def generate(self, events: int, *flags: str) -> None:
        output = self.scratch / "input.h5"
        command = ("generate", "events", f"--events={events}", "--overwrite", *flags)
        measure(self.program, *command, "-o", output)

    def read_events(self, count: int) -> list[np.ndarray]:
        geometry = np.load(self.scratch / "geometry.npz")
        with h5py.File(self.scratch / "input.h5") as file:
            offsets = file["event_hits_index"][: count + 1]
            sensors, charge, time = (
                file[name][: offsets[-1]] for name in ("hit_pmt", "hit_charge", "hit_time")
            )
        columns = [geometry["position"][sensors] / 100, geometry["orientation"][sensors]]
        features = np.column_stack([*columns, charge, time / 1000]).astype(np.float32)
        return list(np.split(features, offsets[1:-1]))

    def train(self, config: Path, **keys: object) -> tuple[Measurement, dict[str, Any]]:
        """The whole command's figures, and its metrics.json."""
        options = settings(run__output=self.scratch / "run", run__device="cpu", **keys)
        run = measure(self.program, "train", config, "--overwrite", *options)
        return run, json.loads((self.scratch / "run/metrics.json").read_text())

    def epoch(self, threads: int, batch: int = 64, precision: str = "float32") -> tuple[float, ...]:
        """Graphs a second, peak MiB, the seconds of the steps and kNN, and those of the kNN."""
        run, metrics = self.train(
            self.detector,
            data__split=[1, 0, 0],
            train__epochs=1,
            train__batch_size=batch,
            run__threads=threads,
            run__precision=precision,
        )
        stages = {stage["stage"]: stage["seconds"] for stage in metrics["time"]["stages"]}
        work = sum(stages[name] for name in ("kNN", "forward", "backward", "update"))
        rate = metrics["graphs"]["train"] / metrics["history"][0]["seconds"]
        return rate, run.peak_mib, work, stages["kNN"]

    def compare_speed(self) -> None:
        self.generate(EVENTS)
        graphs = self.read_events(16)

        flops = STEP_FLOPS_PER_NODE * np.mean([len(graph) for graph in graphs])

        def one_round() -> list[float]:
            steps = [
                max(peer_rate(layer, graphs[:batch]) for batch in PEER_BATCHES)
                for layer in (dgl.nn.EdgeConv, FactoredEdgeConv)
            ]
            tree = len(graphs) / cpu_seconds(lambda: [nearest(graph[:, :3]) for graph in graphs])
            epoch, _, work, searching = self.epoch(1)
            step = EVENTS / (work - searching)
            return [
                step,
                epoch,
                *steps,
                EVENTS / searching,
                tree,
                EVENTS / epoch / work,
                sgemm_rate(),
            ]

        step, epoch, with_dgl, factored, our_knn, tree, overhead, sgemm = np.transpose(
            [one_round() for _ in range(ROUNDS)]
        )
        print_header("One thread", "edgestep, graphs/s", "Peer", "Its graphs/s", "Ratio")
        for title, ours, name, theirs in (
            ("A training step", step, f"DGL {dgl.__version__}", with_dgl),
            ("A training step", step, f"Factored PyTorch {torch.__version__}", factored),
            ("kNN in 3 dimensions", our_knn, f"cKDTree of SciPy {scipy.__version__}", tree),
        ):
            print_row(
                title,
                spread(ours, 0),
                name,
                spread(theirs, 1),
                f"{median(ours) / median(theirs):.1f}×",
            )
        print_header(
            "An epoch from the file, graphs/s",
            "Over its steps and kNN",
            "sgemm, GFLOP/s",
            "A step's share of that",
        )
        print_row(
            spread(epoch, 0),
            spread(overhead),
            spread(sgemm / 1e9, 0),
            f"{median(step * flops / sgemm):.0%}",
        )

    def compare_precisions(self) -> None:
        if "avx512_bf16" not in Path("/proc/cpuinfo").read_text():
            print("\nThis processor has no bfloat16 products, so their speed is not measured.")
            return
        self.generate(EVENTS)

        def step_rate(precision: str) -> float:
            _, _, work, searching = self.epoch(1, precision=precision)
            return EVENTS / (work - searching)

        full, half = np.transpose([[step_rate(each) for each in PRECISIONS] for _ in range(ROUNDS)])
        print_header("A step on one thread in float32, graphs/s", "In bfloat16", "Ratio")
        print_row(spread(full, 0), spread(half, 0), spread(half / full))

    def measure_memory(self) -> None:
        print_header("Events, on two threads", "Batch", "Peak MiB", "Graphs/s")
        for flags in ((), ("--compress",)):
            for events, batches in ((1024, (64, 1024)), (10240, (64,))):
                self.generate(events, *flags)
                for batch in batches:
                    rate, peak, *_ = self.epoch(2, batch)
                    title = f"{events:,}{', compressed' if flags else ''}"
                    print_row(title, f"{batch:,}", f"{peak:.0f}", f"{rate:.0f}")

    def measure_accuracy(self) -> None:
        """Graph i is tested in fold i mod the number of folds, after the last epoch."""
        config = self.scratch / "folds.yaml"
        config.write_text(
            "data: {split: {file: folds.npz}}\nmodel: {kind: edge_conv}\nevaluate: {refit: false}\n"
        )
        dales: dict[str, object] = {
            "data__files": self.data / "dales-objects/dales_dense128.h5",
            "data__counts": "num_points",
            "data__features": "data",
            "data__labels": "label",
            "graph__k": K,
        }
        # Where the processor lacks bfloat16 products, their twin gives the same results.
        os.environ["EDGESTEP_PORTABLE_BFLOAT16"] = "1"
        print_header("Set", "Precision", "Folds", "Epochs", f"Mean of {SEEDS} seeds, %", "Range")
        sets = (("MUTAG", 188, 10, 100), ("PROTEINS", 1113, 5, 30), ("DALES", 499, 5, 20))
        for (name, graphs, folds, epochs), precision in itertools.product(sets, PRECISIONS):
            np.savez(self.scratch / "folds.npz", folds=np.arange(graphs) % folds)
            keys = dales if name == "DALES" else {"data__tu": self.data / name}
            keys |= {"evaluate__folds": folds, "train__epochs": epochs, "run__precision": precision}
            runs = [self.train(config, train__seed=seed, **keys)[1] for seed in range(SEEDS)]
            means = [100 * run["fold_accuracy"] for run in runs]
            print_row(
                *(name, precision, folds, epochs),
                *(f"{np.mean(means):.1f}", f"{min(means):.1f} to {max(means):.1f}"),
            )


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(arguments.program, arguments.data.resolve(), Path(scratch))
        for part in (
            benchmark.compare_speed,
            benchmark.compare_precisions,
            benchmark.measure_memory,
            benchmark.measure_accuracy,
        ):
            if not arguments.only or part.__name__ in arguments.only:
                part()


if __name__ == "__main__":
    main()

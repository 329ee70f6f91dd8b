"""The approximate neighbours of many points, beside Faiss. Needs faiss-cpu, h5py and GNU time."""

import json
import time
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

import faiss
import h5py
import numpy as np
from measure import Program, argument_parser, print_header, print_row, run_parts, settings, spread

K = 15
THREADS = 2
POINTS, DIMENSIONS = 200_000, 50
INDEXES = {"IVF1024,Flat": "nprobe=8", "HNSW16": "efSearch=40"}


@dataclass
class Search:
    seconds: float
    cpu_seconds: float
    recall: float


def clustered(count: int, clusters: int) -> np.ndarray:
    random = np.random.default_rng(0)
    centres = 3 * random.standard_normal((clusters, DIMENSIONS), dtype=np.float32)
    noise = random.standard_normal((count, DIMENSIONS), dtype=np.float32)
    return np.asarray(centres[random.integers(clusters, size=count)] + noise)


def true_recall(points: np.ndarray, neighbours: np.ndarray, sample: int = 1000) -> float:
    """The share of a sample's neighbours that are no farther than its Kth nearest other point."""
    rows = np.random.default_rng(1).choice(len(points), sample, replace=False)
    # A wide shortlist, measured again in float64, leaves no rounding in the truth.
    shortlists = faiss.knn(points[rows], points, 2 * K)[1]

    def distances(lists: np.ndarray) -> np.ndarray:
        squares = np.square(points[lists].astype(float) - points[rows, None]).sum(axis=2)
        return np.where((lists == rows[:, None]) | (lists < 0), np.inf, squares)

    limits = np.sort(distances(shortlists), axis=1)[:, K - 1 : K]
    return float(np.minimum(np.sum(distances(neighbours[rows]) <= limits, axis=1), K).mean()) / K


def search_with_edgestep(program: Program, points: np.ndarray) -> tuple[Search, float]:
    """The figures of a whole command, which trains nothing, and the seconds of its search alone."""
    np.save(program.scratch / "points.npy", points)
    config = program.scratch / "run.yaml"
    config.write_text(
        "data: {points: points.npy, directed: true}\n"
        f"graph: {{k: {K}, search: approximate}}\n"
        "model: {kind: watch_your_step, dimension: 2, start: random}\n"
        "train: {epochs: 0}\nrun: {output: run, device: cpu}\n"
    )
    run = program("train", config, "--overwrite", *settings(run__threads=THREADS))
    stages = json.loads((program.scratch / "run/metrics.json").read_text())["time"]["stages"]
    with h5py.File(program.scratch / "run/embeddings.h5") as file:
        neighbours = file["edge_index"][1].reshape(len(points), K)
    searching = next(stage["seconds"] for stage in stages if stage["stage"] == "kNN")
    return Search(run.seconds, run.cpu_seconds, true_recall(points, neighbours)), searching


def search_with_faiss(name: str, points: np.ndarray) -> Search:
    start, cpu_start = time.perf_counter(), time.process_time()
    index = faiss.index_factory(points.shape[1], name)
    index.train(points)
    index.add(points)
    faiss.ParameterSpace().set_index_parameters(index, INDEXES[name])
    neighbours = index.search(points, K + 1)[1]
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    return Search(seconds, cpu_seconds, true_recall(points, neighbours))


def print_searches(title: str, searches: list[Search], *more: str) -> None:
    print_row(
        title,
        spread(search.seconds for search in searches),
        spread(search.cpu_seconds for search in searches),
        f"{searches[0].recall:.3f}",
        *more,
    )


def compare_with_faiss(program: Program, arguments: Namespace) -> None:
    points = clustered(POINTS, arguments.clusters)
    rounds = [
        (
            *search_with_edgestep(program, points),
            {name: search_with_faiss(name, points) for name in INDEXES},
        )
        for _ in range(arguments.rounds)
    ]
    searching = median(seconds for _, seconds, _ in rounds)
    title = f"{POINTS:,} points in {arguments.clusters:,} clusters"
    print_header(title, "Seconds", "CPU seconds", "Recall", "Over edgestep's search")
    print_row("edgestep's search", spread(seconds for _, seconds, _ in rounds), "", "", "")
    print_searches("edgestep's whole command", [ours for ours, _, _ in rounds], "")
    for name, parameters in INDEXES.items():
        theirs = [peers[name] for _, _, peers in rounds]
        ratio = median(search.seconds for search in theirs) / searching
        print_searches(f"Faiss {faiss.__version__}, {name}, {parameters}", theirs, f"{ratio:.1f}×")


def measure_growth(program: Program, arguments: Namespace) -> None:
    """The clusters stay as many, so each has five times the points."""
    print_header("Points", "Seconds", "CPU seconds", "Recall", "The search, s", "Over the first")
    first = None
    for count in (POINTS, 5 * POINTS):
        points = clustered(count, arguments.clusters)
        rounds = [search_with_edgestep(program, points) for _ in range(arguments.rounds)]
        searching = [seconds for _, seconds in rounds]
        first = first or median(searching)
        growth = f"{median(searching) / first:.1f}×"
        print_searches(f"{count:,}", [ours for ours, _ in rounds], spread(searching), growth)


def measure_other_shapes(program: Program, _: Namespace) -> None:
    count = POINTS // 2
    random = np.random.default_rng(2)

    def normal(*shape: int) -> np.ndarray:
        return np.asarray(random.standard_normal(shape, dtype=np.float32))

    shapes: dict[str, Callable[[], np.ndarray]] = {
        "Uniform in 12 dimensions": lambda: random.random((count, 12)),
        "Uniform in 50": lambda: random.random((count, 50)),
        "Cauchy in 20": lambda: normal(count, 20) / np.abs(normal(count, 1)),
        "Clustered in 50, every second point 0": lambda: (
            clustered(count, 200) * (np.arange(count) % 2)[:, None]
        ),
        "A surface of 10 dimensions in 384": lambda: np.tanh(
            normal(count, 10) @ normal(10, 384) / 3
        ),
    }
    print_header(f"{count:,} points", "Seconds", "CPU seconds", "Recall", "The search, s")
    for title, make in shapes.items():
        ours, searching = search_with_edgestep(program, make().astype(np.float32))
        print_searches(title, [ours], f"{searching:.2f}")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clusters", type=int, default=200)
    faiss.omp_set_num_threads(THREADS)
    run_parts(parser.parse_args(), compare_with_faiss, measure_growth, measure_other_shapes)


if __name__ == "__main__":
    main()

"""The way in and out on two threads: reading edges beside polars and SciPy, a whole `embed` on a
device that does nothing, and results as text. Needs polars, SciPy, GNU time, a build with the
tests, and 4 GiB in TMPDIR. Each round runs every contestant once, so all meet the same load."""

import os
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse
from measure import (
    ROOT,
    Measurement,
    Program,
    argument_parser,
    measure,
    print_header,
    print_row,
    run_parts,
    settings,
    spread,
    write_synced,
)

THREADS = 2
DIMENSION = 128

os.environ["POLARS_MAX_THREADS"] = str(THREADS)
import polars as pl  # noqa: E402 (it reads that variable when it is imported)


def store_edges(folder: Path, nodes: int) -> pl.DataFrame:
    """Ten shuffled edges for each node, as edges.csv."""
    ends = np.random.default_rng(0).integers(nodes, size=(10 * nodes, 2))
    edges = pl.DataFrame({"source": ends[:, 0], "target": ends[:, 1]})
    edges.write_csv(folder / "edges.csv")
    return edges


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def read_as_peers(file: Path, nodes: int) -> scipy.sparse.csr_array:
    """The peers take integers for row numbers as they are, where edgestep numbers its ids."""
    edges = pl.read_csv(file)
    ends = pl.concat([edges["source"], edges["target"]], rechunk=True)
    if ends.dtype == pl.String:
        ends = ends.cast(pl.Categorical).to_physical()
    weights = edges["weight"].to_numpy() if "weight" in edges else np.ones(len(edges), np.float32)
    return scipy.sparse.csr_array((weights, ends.to_numpy().reshape(2, -1)), shape=(nodes, nodes))


def run(program: Program, *arguments: str | Path, **keys: object) -> Measurement:
    """The whole process. A GPU, where it is asked for, is the idle device."""
    module = f"EDGESTEP_CUDA_MODULE={program.path.parent / 'tests/libidle_device.so'}"
    keys = {"run__threads": THREADS, "run__device": "cpu"} | keys
    return measure("env", module, program.path, *arguments, *settings(**keys))


def figures(runs: list[Measurement]) -> list[str]:
    return [
        spread(one.seconds for one in runs),
        spread(one.cpu_seconds for one in runs),
        f"{max(one.peak_mib for one in runs):.0f}",
    ]


def reading(program: Program, arguments: Namespace) -> None:
    folder = program.scratch
    edges = store_edges(folder, arguments.nodes)
    edges.write_parquet(folder / "edges.parquet")
    np.save(folder / "edges.npy", edges.to_numpy(order="c"))
    weights = np.random.default_rng(1).random(len(edges)).round(4) + 1
    edges.with_columns(weight=weights.astype(np.float32)).write_csv(folder / "weighted.csv")
    edges.select(pl.format("user_{}", end).alias(end) for end in edges.columns).write_csv(
        folder / "named.csv"
    )
    # Each row has the file that edgestep reads, and the CSV file that the peers do.
    rows = {
        "CSV": ("edges.csv", "edges.csv"),
        "Parquet": ("edges.parquet", "edges.csv"),
        "npy": ("edges.npy", "edges.csv"),
        "CSV with weights": ("weighted.csv", "weighted.csv"),
        "CSV with ids such as `user_7`": ("named.csv", "named.csv"),
    }
    ours: dict[str, list[Measurement]] = {title: [] for title in rows}
    theirs: dict[str, list[float]] = {file: [] for _, file in rows.values()}
    for _ in range(arguments.rounds):
        for file, times in theirs.items():
            times.append(seconds(partial(read_as_peers, folder / file, arguments.nodes)))
        for title, (file, _peers_file) in rows.items():
            read = ("walk", folder / file, "--dry-run", f"--output={folder}/unused")
            ours[title].append(run(program, *read, data__weighted=file == "weighted.csv"))

    print_header(
        *(f"{len(edges):,} edges", "edgestep, s", "CPU s", "Peak MiB"),
        *(
            f"polars {pl.__version__} and SciPy {scipy.__version__}, from CSV, s",
            "Speed over theirs",
        ),
    )
    for title, (_file, file) in rows.items():
        ratios = np.divide(theirs[file], [one.seconds for one in ours[title]])
        print_row(title, *figures(ours[title]), spread(theirs[file]), spread(ratios))


def embedding(program: Program, arguments: Namespace) -> None:
    folder = program.scratch
    store_edges(folder, arguments.nodes)
    edges, output = folder / "edges.csv", folder / "embeddings.h5"
    table = np.ones((arguments.nodes, DIMENSION), np.float32)
    ours, reads, writes = [], [], []
    for _ in range(arguments.rounds):
        output.unlink(missing_ok=True)
        ours.append(run(program, "embed", edges, "-o", output, run__device="cuda"))
        reads.append(seconds(partial(read_as_peers, edges, arguments.nodes)))
        writes.append(write_synced(folder / "table", table.data))

    print_header(
        *("`embed` on the idle device, s", "CPU s", "Peak MiB", "polars and SciPy, s"),
        *("A synced write of the table, s", "Time over their sum"),
    )
    ratios = [one.seconds for one in ours] / np.add(reads, writes)
    print_row(*figures(ours), spread(reads), spread(writes), spread(ratios))


def writing(program: Program, arguments: Namespace) -> None:
    """Each command also reads its input, and `walk` takes the walks."""
    folder = program.scratch
    store_edges(folder, arguments.nodes)
    edges, embeddings = folder / "edges.csv", folder / "embeddings.h5"
    run(program, "embed", edges, "-o", embeddings, train__epochs=1)
    commands: dict[str, Callable[[], Measurement]] = {
        "walks.h5": partial(run, program, "walk", edges, "-o", folder / "walks.h5"),
        "walks.txt": partial(run, program, "walk", edges, "-o", folder / "walks.txt"),
    }
    for name, kind in (("vectors.txt", "word2vec"), ("vectors.npy", "npy")):
        export = ("export", embeddings, f"--format={kind}", "-o", folder / name)
        commands[name] = partial(program, *export)

    print_header("Output", "MiB", "edgestep, s", "CPU s", "Peak MiB", "A synced write of it, s")
    for name, command in commands.items():
        ours, bare = [], []
        for _ in range(arguments.rounds):
            ours.append(command())
            data = np.fromfile(folder / name, np.uint8)
            bare.append(write_synced(folder / name, data.data))
            for output in folder.glob(f"{Path(name).stem}.*"):
                output.unlink()
        print_row(f"`{name}`", f"{data.size / 2**20:,.0f}", *figures(ours), spread(bare))


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.set_defaults(program=ROOT / "build/dev/edgestep")
    parser.add_argument("--nodes", type=int, default=10**6)
    parser.add_argument("--rounds", type=int, default=7)
    run_parts(parser.parse_args(), reading, embedding, writing)

"""Recommendations from a history, and single questions beside NumPy. Needs NumPy and h5py.

The package is imported from the folder `python` beside the program, as the dev build has it.
"""

import os
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

from measure import (
    ONE_THREAD,
    Program,
    argument_parser,
    print_header,
    print_row,
    run_parts,
    settings,
)

os.environ |= ONE_THREAD  # NumPy reads this when it is imported.

import h5py  # noqa: E402
import numpy as np  # noqa: E402
from numpy.typing import NDArray  # noqa: E402

Edges = NDArray[np.int64]
TOP = 20


def read_edges(path: Path) -> Edges:
    return np.loadtxt(path, np.int64, usecols=(0, 1))


def train_and_test(data: Path, name: str) -> tuple[Edges, Edges]:
    """The dense set joins the even drugs to the odd ones, and a fifth of its edges are the test."""
    if name != "drugs":
        folder = data / "recommendation" / name
        return read_edges(folder / "train.txt.gz"), read_edges(folder / "test.txt.gz")
    edges = np.unique(np.sort(read_edges(data / "dense/drug-interactions/edges.txt.gz")), axis=0)
    edges = np.vstack([edges, edges[:, ::-1]])
    edges = edges[(edges % 2 == [0, 1]).all(1)] // 2
    hidden = np.random.default_rng(0).random(len(edges)) < 0.2
    return edges[~hidden], edges[hidden]


def saved(program: Program, name: str, edges: Edges) -> Path:
    np.savetxt(program.scratch / name, edges, "%d")
    return program.scratch / name


def embed(program: Program, edges: Edges, purpose: str) -> Path:
    options = settings(model__purpose=purpose, data__bipartite=True, run__threads=1)
    file = program.scratch / "e.h5"
    program("embed", saved(program, "edges.txt", edges), "-o", file, "--overwrite", *options)
    return file


def recall(program: Program, file: Path, test: Edges, *options: str | Path) -> float:
    table = program("recommend", file, "--all", f"--top={TOP}", "--threads=1", *options).output
    links = np.loadtxt(table.splitlines()[1:], np.int64, delimiter=",", usecols=(0, 1))
    hits = np.isin(test @ [1 << 32, 1], links @ [1 << 32, 1])
    users = np.unique(test[:, 0], return_inverse=True)[1]
    return float(100 * np.mean(np.bincount(users, hits) / np.bincount(users)))


def histories(program: Program, given: Namespace) -> None:
    """A fifth of the users are left out of the training, and then give their edges as a history."""
    print_header(f"Recall at {TOP}, %", "Purpose", "Trained on", "By `--history`", "Share")
    for name, purposes in {
        "gowalla": ["recommendations"],
        "drugs": ["recommendations", "links"],
        "lastfm": ["recommendations", "links"],
    }.items():
        train, test = train_and_test(given.data, name)
        users = np.unique(train[:, 0])
        users = users[np.random.default_rng(1).random(len(users)) < 0.2]
        is_new, test = np.isin(train[:, 0], users), test[np.isin(test[:, 0], users)]
        history = saved(program, "history.txt", train[is_new])
        for purpose in purposes:
            trained = recall(program, embed(program, train, purpose), test)
            file = embed(program, train[~is_new], purpose)
            new = recall(program, file, test, "--history", history)
            print_row(name, purpose, f"{trained:.2f}", f"{new:.2f}", f"{new / trained:.1%}")


def beside_numpy(name: str, ask: Callable[[int], object], table: Any, nodes: Sequence[int]) -> None:
    """No node is asked about twice. The two take turns, ten questions at a time."""

    def with_numpy(node: int) -> object:
        scores = table @ table[node]
        best = np.argpartition(-scores, 10)[:10]
        return best[np.argsort(-scores[best])]

    def milliseconds(work: Callable[[int], object], node: int) -> float:
        start = time.process_time()
        work(node)
        return 1000 * (time.process_time() - start)

    first = milliseconds(ask, 0)
    ours: list[float] = []
    theirs: list[float] = []
    for start in range(0, len(nodes), 10):
        ours += [milliseconds(ask, node) for node in nodes[start : start + 10]]
        theirs += [milliseconds(with_numpy, node) for node in nodes[start : start + 10]]
    print_row(name, f"{first:.0f}", f"{median(ours):.2f}", f"{median(theirs):.2f}")


def load(program: Program, file: Path) -> Any:
    sys.path.insert(0, str(program.path.parent / "python"))
    embeddings = import_module("edgestep").load(file)
    embeddings.threads = 1
    return embeddings


def write_million(program: Program) -> Path:
    """Random vectors, in a file that edgestep has written for a ring of nodes."""
    nodes, file = np.arange(1_000_000), program.scratch / "million.h5"
    ring = saved(program, "ring.txt", np.c_[nodes, np.roll(nodes, 1)])
    options = settings(train__epochs=0, model__start="random", model__hops=1, run__threads=1)
    program("embed", ring, "-o", file, *options)
    return file


def questions(program: Program, given: Namespace) -> None:
    random = np.random.default_rng(0)
    print_header("One question, CPU ms", "The first", "Later ones", "NumPy")
    gowalla = embed(program, train_and_test(given.data, "gowalla")[0], "recommendations")
    shop = load(program, gowalla)
    beside_numpy(
        "`recommend` on gowalla",
        lambda user: shop.recommend(user, side="source"),
        shop.vectors[shop.sides == 1],
        random.permutation(29_858)[:200].tolist(),
    )
    file = write_million(program)
    with h5py.File(file) as stored:
        table = stored["embeddings"][...]
    similar = load(program, file).similar
    beside_numpy("`similar` among a million", similar, table, range(1, 21))
    pair = saved(program, "pair.txt", np.array([[7, 999_999]]))
    print(f"\n`score` for one pair among them: {program('score', file, pair).peak_mib:.0f} MiB")


if __name__ == "__main__":
    run_parts(argument_parser(__doc__).parse_args(), histories, questions)

"""Watch Your Step beside its peers. Needs gensim, scikit-learn and GNU time."""

import json
import time
from argparse import Namespace
from pathlib import Path
from statistics import median
from typing import Any

import gensim
import numpy as np
from link_sets import find, test_auc
from measure import (
    ROOT,
    Program,
    argument_parser,
    measure,
    print_header,
    print_row,
    run_parts,
    spread,
)
from sklearn.metrics import roc_auc_score

REPEATS = 7
GRAPHS = ("ppi", "ca-HepTh", "soc-facebook")


def peer_auc(data: Path, name: str, ids: list[str], vectors: np.ndarray) -> float:
    """The better of the dot product and the cosine. As in edgestep, an unknown node scores 0."""
    edges = np.loadtxt(find(data, name, "test"), dtype=str)
    pairs = np.concatenate([edges, np.loadtxt(find(data, name, "test.neg"), dtype=str)])
    rows = {node: i for i, node in enumerate(ids)}
    padded = np.vstack([vectors, np.zeros(vectors.shape[1])])
    left, right = (padded[[rows.get(node, -1) for node in column]] for column in pairs.T)
    dot = (left * right).sum(1)
    cosine = dot / np.maximum(np.linalg.norm(left, axis=1) * np.linalg.norm(right, axis=1), 1e-30)
    return 100 * max(
        float(roc_auc_score(np.arange(len(pairs)) < len(edges), scores)) for scores in (dot, cosine)
    )


def older_peer(given: Namespace, *arguments: str | Path) -> dict[str, Any]:
    return dict(
        json.loads(
            measure(
                given.older_python, Path(__file__).with_name("older_peers.py"), *arguments
            ).output
        )
    )


def deepwalk(program: Program, edges: Path) -> tuple[float, list[str], np.ndarray]:
    """CPU seconds without the walks, and the embeddings."""
    file = program.scratch / "walks.txt"
    program("walk", edges, "-o", file, "--overwrite")
    walks = [line.split() for line in file.read_text().splitlines()]
    start = time.process_time()
    model = gensim.models.Word2Vec(
        walks, vector_size=128, window=10, min_count=0, sg=1, workers=1, epochs=1
    )
    return time.process_time() - start, model.wv.index_to_key, model.wv.vectors


def pecanpy(
    program: Program, given: Namespace, edges: Path
) -> tuple[dict[str, Any], list[str], np.ndarray]:
    plain, stored = program.scratch / "edges.txt", program.scratch / "vectors.npz"
    np.savetxt(plain, np.loadtxt(edges, dtype=int), "%d")
    figures = older_peer(given, "pecanpy", plain, stored)
    return figures, list(np.load(stored)["ids"]), np.load(stored)["vectors"]


def sampled(program: Program, given: Namespace) -> None:
    print_header("Graph", "edgestep, CPU s", "AUC", "Peer", "Its CPU s", "Its AUC", "Ratio")
    for name in GRAPHS:
        edges = find(given.data, name, "train")
        ours = [program.embed(edges, run__threads=1)[0].cpu_seconds for _ in range(REPEATS)]
        figures, ids, vectors = pecanpy(program, given, edges)
        peers = {
            f"DeepWalk on gensim {gensim.__version__}": deepwalk(program, edges),
            f"PecanPy {figures['version']}": (figures["seconds"], ids, vectors),
        }
        auc = test_auc(program, given.data, name)
        for title, (seconds, ids, vectors) in peers.items():
            print_row(
                *(name, spread(ours), f"{auc:.1f}", title, f"{seconds:.1f}"),
                *(
                    f"{peer_auc(given.data, name, ids, vectors):.1f}",
                    f"{seconds / median(ours):.0f}×",
                ),
            )


def exact(program: Program, given: Namespace) -> None:
    edges = find(given.data, "ca-HepTh", "train")
    model = "{kind: watch_your_step, method: exact, objective: stellargraph, hops: 10}"
    ours, theirs = [], []
    for _ in range(3):
        run, metrics = program.embed(edges, model=model, train__epochs=REPEATS, run__threads=1)
        ours.append(median(epoch["seconds"] for epoch in metrics["history"]))
        peer = older_peer(given, "stellargraph", edges)
        theirs.append(peer["seconds"])
    print_header("Graph", "An exact epoch, s", "Peak MiB", "Peer", "Its CPU s", "Ratio")
    print_row(
        *("ca-HepTh", spread(ours), f"{run.peak_mib:.0f}", f"StellarGraph {peer['version']}"),
        *(spread(theirs, 1), f"{median(theirs) / median(ours):.0f}×"),
    )


def threads(program: Program, given: Namespace) -> None:
    print_header("Two threads beside one", "Whole command", "Epochs")
    for name in GRAPHS:
        ratios = []
        for _ in range(REPEATS):
            runs = [
                program.embed(find(given.data, name, "train"), run__threads=count)
                for count in (1, 2)
            ]
            one, two = np.array(
                [
                    [run.seconds, sum(epoch["seconds"] for epoch in metrics["history"])]
                    for run, metrics in runs
                ]
            )
            ratios.append(one / two)
        print_row(name, *map(spread, np.transpose(ratios)))


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--older-python", type=Path, default=ROOT / "build/older-peers/bin/python")
    run_parts(parser.parse_args(), sampled, exact, threads)

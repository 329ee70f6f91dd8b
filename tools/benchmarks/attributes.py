"""What attributes add to features, to links and to recommendations. Needs scikit-learn and h5py.

A cold node is one whose edges were all kept from the training.
"""

import csv
from argparse import Namespace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.sparse as sp
from measure import Program, argument_parser, print_header, print_row, run_parts, settings
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize

SETS = ("cora", "amazon-photo", "coauthor-cs", "actor")
Array = NDArray[Any]


class Nodes:
    """A public set, of whose nodes a random twentieth are new."""

    def __init__(self, program: Program, given: Namespace, name: str) -> None:
        self.program, self.folder = program, given.data / "attributes" / name
        self.matrix = sp.load_npz(self.folder / "attributes.npz").tocsr()
        self.edges = np.loadtxt(self.folder / "edges.txt.gz", dtype=int)
        labels = np.loadtxt(self.folder / "labels.txt", dtype=int)
        self.labels = labels[labels[:, 0].argsort(), 1]
        self.random = np.random.default_rng(given.seed)
        self.is_new = self.random.random(len(self.labels)) < 0.05

    def save_edges(self, name: str, edges: Array) -> Path:
        np.savetxt(self.program.scratch / name, edges, "%d")
        return self.program.scratch / name

    def save_rows(self, name: str, chosen: Array) -> Path:
        rows, file = self.matrix[chosen], self.program.scratch / name
        parts = {part: getattr(rows, part) for part in ("data", "indices", "indptr", "shape")}
        np.savez(file, format="csr", ids=np.flatnonzero(chosen), **parts)
        return file

    def embed(self, edges: Path, **keys: object) -> float:
        """Writes e.h5, and returns the CPU seconds."""
        options = settings(run__threads=1, run__device="cpu", **keys)
        output = self.program.scratch / "e.h5"
        return self.program("embed", edges, "-o", output, "--overwrite", *options).cpu_seconds

    def vectors(self, name: str = "e.h5") -> Array:
        """By id. A node that the file lacks has zeros."""
        with h5py.File(self.program.scratch / name) as file:
            table = np.zeros((len(self.labels), file["embeddings"].shape[1]), "f4")
            table[file["node_ids"][:].astype(int)] = file["embeddings"][:]
        return table

    def probe(self, table: Array, known: Array) -> Any:
        return LogisticRegression(C=3, max_iter=300).fit(
            normalize(table[known]), self.labels[known]
        )

    def accuracy(self, probe: Any, table: Array, tested: Array) -> str:
        return f"{100 * probe.score(normalize(table[tested]), self.labels[tested]):.1f}"


def features(program: Program, given: Namespace) -> None:
    print_header("Accuracy from a tenth of the labels, %", "Edges", "With attributes", "CPU, s")
    for name in given.sets:
        nodes = Nodes(program, given, name)
        known, row = nodes.random.random(len(nodes.labels)) < 0.1, []
        for keys in ({}, {"data__attributes": nodes.folder / "attributes.npz"}):
            seconds = nodes.embed(nodes.folder / "edges.txt.gz", model__purpose="features", **keys)
            row.append(nodes.accuracy(nodes.probe(nodes.vectors(), known), nodes.vectors(), ~known))
        print_row(name, *row, f"{seconds:.1f}")


def extension(program: Program, given: Namespace) -> None:
    print_header("Accuracy on the nodes that extend adds, %", "Attributes", "Edges", "Both")
    for name in given.sets:
        nodes = Nodes(program, given, name)
        is_later = nodes.is_new[nodes.edges].any(1)
        nodes.embed(
            nodes.save_edges("old.txt", nodes.edges[~is_later]),
            model__purpose="features",
            data__attributes=nodes.save_rows("old.npz", ~nodes.is_new),
        )
        probe, row = nodes.probe(nodes.vectors(), ~nodes.is_new), []
        attributes = f"--attributes={nodes.save_rows('new.npz', nodes.is_new)}"
        edges = str(nodes.save_edges("new.txt", nodes.edges[is_later]))
        for inputs in ([attributes], [edges], [edges, attributes]):
            output = program.scratch / "more.h5"
            program("extend", program.scratch / "e.h5", *inputs, "-o", output, "--overwrite")
            row.append(nodes.accuracy(probe, nodes.vectors("more.h5"), nodes.is_new))
        print_row(name, *row)


def links(program: Program, given: Namespace) -> None:
    """Each hidden edge stands against a pair of its lesser end and a random node that has edges."""
    print_header("AUC without and with attributes, %", "Cold nodes", "1 or 2 edges", "More")
    for name in given.sets:
        nodes = Nodes(program, given, name)
        is_hidden = nodes.is_new[nodes.edges].any(1) | (nodes.random.random(len(nodes.edges)) < 0.1)
        degrees = np.bincount(nodes.edges[~is_hidden].ravel(), minlength=len(nodes.labels))
        hidden = nodes.edges[is_hidden]
        hidden = np.take_along_axis(hidden, degrees[hidden].argsort(1), 1)
        u, v = hidden[degrees[hidden[:, 1]] > 0].T
        others = nodes.random.choice(np.flatnonzero(degrees), len(u))
        groups = np.digitize(degrees[u], [1, 3])
        figures = []
        for keys in ({}, {"data__attributes": nodes.folder / "attributes.npz"}):
            nodes.embed(nodes.save_edges("old.txt", nodes.edges[~is_hidden]), **keys)
            table = nodes.vectors()
            turned = np.roll(table, table.shape[1] // 2, 1)
            scores = np.array([(turned[u] * table[ends]).sum(1) for ends in (others, v)])
            parts = [scores[:, groups == group] for group in range(3)]
            figures.append(
                [roc_auc_score(np.repeat([0, 1], part.shape[1]), part.ravel()) for part in parts]
            )
        print_row(name, *(f"{100 * a:.1f}, {100 * b:.1f}" for a, b in zip(*figures, strict=True)))


def recommendations(program: Program, given: Namespace) -> None:
    """The nodes with even ids are the sources, and those with odd ids the targets."""
    titles = "Cold sources", "Popularity", "Among cold targets", "Chance"
    print_header("Recall at 20, %", *titles)
    for name in given.sets:
        nodes = Nodes(program, given, name)
        edges = np.r_[nodes.edges, nodes.edges[:, ::-1]]
        edges = edges[(edges % 2 == [0, 1]).all(1)]
        is_new, sides = nodes.is_new[edges], np.arange(len(nodes.labels)) % 2
        old = edges[~is_new.any(1)]
        files = [str(nodes.save_rows(f"{side}.npz", sides == side)) for side in (0, 1)]
        nodes.embed(
            nodes.save_edges("old.txt", old),
            model__purpose="recommendations",
            data__bipartite=True,
            data__attributes=files,
        )
        of_sources, of_targets = (edges[(is_new == ends).all(1)] for ends in ([1, 0], [0, 1]))
        targets = np.flatnonzero(nodes.is_new & (sides == 1))
        among = f"--among={nodes.save_edges('new.txt', targets)}"
        print_row(
            name,
            recall(of_sources, recommended(program, of_sources)),
            recall(of_sources, np.isin(of_sources[:, 1], np.bincount(old[:, 1]).argsort()[-20:])),
            recall(of_targets, recommended(program, of_targets, among)),
            f"{100 * 20 / len(targets):.1f}",
        )


def recommended(program: Program, edges: Array, *flags: str) -> Array:
    """Marks the edges that are among their sources' first 20 recommendations."""
    output, sources = program.scratch / "links.csv", map(str, np.unique(edges[:, 0]))
    options = "--top=20", "--overwrite", f"--output={output}", *flags
    program("recommend", program.scratch / "e.h5", *sources, *options)
    with open(output) as file:
        listed = {(int(row["source"]), int(row["target"])) for row in csv.DictReader(file)}
    return np.array([tuple(edge) in listed for edge in edges])


def recall(edges: Array, is_found: Array) -> str:
    counts = np.bincount(edges[:, 0])
    return f"{100 * (is_found / counts[edges[:, 0]]).sum() / np.count_nonzero(counts):.1f}"


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--seed", type=int, default=0, help="decides which nodes are new")
    run_parts(parser.parse_args(), features, extension, links, recommendations)

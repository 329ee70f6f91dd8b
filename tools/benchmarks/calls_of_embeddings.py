"""The calls that embed a graph and ask about it, for calls.py.

The graph is a file of tab-separated text ids, with 2,000 or 300,000 nodes of 16 neighbours on
average. A node's edges go to nearby nodes on a ring, or else to popular ones.
"""

import pickle
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import csrgraph
import edgestep
import faiss
import h5py
import networkx
import numpy as np
import polars as pl
import scipy.sparse
from call import WRITE, Bench, Call
from scipy.spatial import KDTree
from sklearn.utils.extmath import randomized_svd

ASKED = 1000  # The nodes of a query about many.
SVD = "polars, and scikit-learn's SVD"
PRODUCT = "NumPy's product"
LOAD = "h5py, and NumPy's product"


def named(ends: np.ndarray, prefix: str = "n") -> pl.DataFrame:
    frame = pl.DataFrame({"source": ends[:, 0], "target": ends[:, 1]})
    return frame.select(pl.format(prefix + "{}", end).alias(end) for end in frame.columns)


class Graph:
    def __init__(self, bench: Bench) -> None:
        self.folder = bench.folder
        self.nodes = 300_000 if bench.is_large else 2000
        random = np.random.default_rng(5)
        sources = random.permutation(np.arange(self.nodes).repeat(8))
        near = (sources + random.geometric(0.02, len(sources))) % self.nodes
        popular = (self.nodes * random.random(len(sources)) ** 3).astype(int)
        targets = np.where(random.random(len(sources)) < 0.7, near, popular)
        self.ends = np.column_stack([sources, targets])
        self.frame = named(self.ends)
        self.pairs = named(random.integers(self.nodes, size=(self.nodes // 3, 2)))
        self.newcomers = self.frame[: self.nodes // 30].with_columns(
            source=pl.format("new{}", pl.int_range(pl.len()) // 10)
        )
        self.asked = [f"n{node}" for node in random.choice(self.nodes, ASKED, replace=False)]
        self.points = random.normal(size=(self.nodes, 3)).astype(np.float32)
        for name in ("frame", "pairs", "newcomers"):
            getattr(self, name).write_csv(self.folder / f"{name}.tsv", separator="\t")
        columns = random.normal(size=(self.nodes, 16)).round(3)
        ids = pl.format("n{}", pl.int_range(pl.len()))
        pl.DataFrame(columns).select(ids.alias("id"), pl.all()).write_csv(self.folder / "nodes.csv")

    def matrix(self, frame: pl.DataFrame | None = None) -> scipy.sparse.csr_matrix:
        """The adjacency matrix of a frame, or else of the file."""
        frame = pl.read_csv(self.folder / "frame.tsv", separator="\t") if frame is None else frame
        ends = pl.concat([frame["source"], frame["target"]]).cast(pl.Categorical).to_physical()
        return self.symmetric(ends.to_numpy().reshape(2, -1))

    @staticmethod
    def symmetric(ends: np.ndarray) -> scipy.sparse.csr_matrix:
        both = np.hstack([ends, ends[::-1]])
        return scipy.sparse.csr_matrix((np.ones(both.shape[1], np.float32), both))

    def factorise(self) -> None:
        np.save(self.folder / "svd.npy", randomized_svd(self.matrix(), 128, n_iter=4)[0])

    def load(self) -> tuple[pl.Series, np.ndarray]:
        with h5py.File(self.folder / "links.h5") as file:
            return pl.Series(file["node_ids"].asstr()[:]), file["embeddings"][:]


def best(table: np.ndarray, count: int) -> None:
    """The ten best rows for each of the first rows, a block of them at a time."""
    for first in range(0, count, 100):
        np.argpartition(table[first : min(count, first + 100)] @ table.T, -10)[:, -10:]


def best_by_faiss(table: np.ndarray) -> None:
    index = faiss.index_factory(table.shape[1], f"IVF{2 * int(len(table) ** 0.5)},Flat")
    index.cp.min_points_per_centroid = 1
    index.train(table)
    index.add(table)
    index.nprobe = 8
    index.search(table, 11)


def score(ids: pl.Series, table: np.ndarray, pairs: pl.DataFrame) -> np.ndarray:
    left, right = (ends.cast(pl.Enum(ids)).to_physical().to_numpy() for ends in pairs)
    return np.asarray(np.einsum("ij,ij->i", table[left, :64], table[right, 64:]))


def walker(graph: Graph) -> Callable[[], np.ndarray]:
    csrgraph.csrgraph(graph.symmetric(np.array([[0], [1]]))).random_walks(2)  # Numba compiles it.
    return lambda: csrgraph.csrgraph(graph.matrix()).random_walks(walklen=40, epochs=2)


def commands(bench: Bench) -> Iterator[Call]:
    graph, folder = Graph(bench), bench.folder

    yield Call("`--version`", bench.command("--version"))
    yield Call("`doctor`", bench.command("doctor"))
    generate = bench.writes("made.txt", "generate", "communities", f"--nodes={graph.nodes}")
    yield Call("`generate communities`", generate, WRITE, bench.rewrite("made.txt"))
    yield Call("`inspect`", bench.command("inspect", "frame.tsv"), "polars and SciPy", graph.matrix)
    for purpose in ("links", "recommendations", "features"):
        embed = bench.writes(
            f"{purpose}.h5", "embed", "frame.tsv", f"--set=model.purpose={purpose}"
        )
        yield Call(f"`embed` for {purpose}", embed, SVD, graph.factorise, folder / f"{purpose}.h5")
    features = ("embed", "frame.tsv", "--set=model.purpose=features")
    attributed = bench.writes("attributed.h5", *features, "--set=data.attributes=nodes.csv")
    yield Call("`embed` with attributes", attributed, SVD, graph.factorise)
    (folder / "graph.yaml").write_text(
        "data: {edges: frame.tsv}\nmodel: {kind: watch_your_step}\ntrain: {epochs: 4}\n"
        "evaluate: {links: {holdout: 0.1}}\nrun: {output: run}\n"
    )
    train = bench.command("train", "graph.yaml", "--overwrite")
    yield Call("`train` for 4 epochs, with a holdout", train)
    tune = bench.command("tune", "graph.yaml", "--overwrite", "--set=tune.trials=3")
    yield Call("`tune` of that, with 3 trials", tune)

    def ask(count: int) -> Callable[[], None]:
        return lambda: best(graph.load()[1], count)

    yield Call("`similar` of one node", bench.command("similar", "links.h5", "n7"), LOAD, ask(1))
    many = bench.command("similar", "links.h5", *graph.asked)
    yield Call("`similar` of 1,000", many, LOAD, ask(ASKED))
    every = bench.writes("similar.csv", "similar", "features.h5", "--all", "--search=auto")
    yield Call(
        "`similar --all --search auto`",
        every,
        "Faiss's IVF",
        lambda: best_by_faiss(graph.load()[1]),
    )
    for name, file in (
        ("`recommend`", "links.h5"),
        ("`recommend` by a blend", "recommendations.h5"),
    ):
        yield Call(f"{name} for one node", bench.command("recommend", file, "n7"), LOAD, ask(1))
        many = bench.command("recommend", file, *graph.asked)
        yield Call(f"{name} for 1,000", many, LOAD, ask(ASKED))
    history = ("recommend", "recommendations.h5", "--history=newcomers.tsv", "--all", "--explain")
    sources = graph.newcomers["source"].n_unique()
    yield Call("`recommend --history --explain`", bench.command(*history), LOAD, ask(sources))
    pairs = partial(pl.read_csv, folder / "pairs.tsv", separator="\t")
    scores = bench.writes("scores.csv", "score", "links.h5", "pairs.tsv")
    yield Call("`score`", scores, "h5py, polars and NumPy", lambda: score(*graph.load(), pairs()))
    for purpose in ("links", "recommendations", "features"):
        extend = bench.writes("grown.h5", "extend", f"{purpose}.h5", "newcomers.tsv")
        yield Call(f"`extend` for {purpose}", extend, WRITE, bench.rewrite("grown.h5"))

    def frame() -> pl.DataFrame:
        ids, table = graph.load()
        return pl.DataFrame(table).insert_column(0, ids)

    text = ("h5py and polars", lambda: frame().write_csv(folder / "peer.txt"))
    exports = {
        "word2vec": text,
        "tsv": text,
        "projector": text,
        "parquet": ("h5py and polars", lambda: frame().write_parquet(folder / "peer.parquet")),
        "npy": ("h5py and NumPy", lambda: np.save(folder / "peer.npy", graph.load()[1])),
    }
    for kind, beside in exports.items():
        export = bench.writes(f"out.{kind}", "export", "links.h5", f"--format={kind}")
        yield Call(f"`export` as {kind}", export, *beside)

    walk, shape = walker(graph), ("walk", "frame.tsv", "--walks=2", "--length=40")
    yield Call("`walk` to HDF5", bench.writes("walks.h5", *shape), "polars and CSRGraph", walk)
    yield Call(
        *("`walk` to text", bench.writes("walks.txt", *shape), "polars and CSRGraph"),
        lambda: pl.DataFrame(walk()).write_csv(folder / "peer.txt"),
    )
    np.save(folder / "points.npy", graph.points)
    points = (
        "--set=data.points=points.npy",
        "--set=graph.k=15",
        "--set=model.kind=watch_your_step",
    )
    (folder / "empty.yaml").write_text("run: {output: run}\n")
    yield Call(
        "`train --dry-run` on points",
        bench.command("train", "empty.yaml", "--dry-run", *points),
        "SciPy's `KDTree`",
        lambda: KDTree(graph.points).query(graph.points, 16, workers=-1),
    )


def library(bench: Bench) -> Iterator[Call]:
    graph, file = Graph(bench), bench.folder / "links.h5"
    if not file.exists():
        bench.command("embed", "frame.tsv", "-o", file)()
    ids, table = graph.load()
    as_matrix = graph.symmetric(graph.ends.T)
    as_networkx = cache(lambda: networkx.from_edgelist(graph.ends.tolist()))
    inputs: dict[str, tuple[Callable[[], Any], str, Callable[[], object]]] = {
        "an array": (lambda: graph.ends, "SciPy's CSR", lambda: graph.symmetric(graph.ends.T)),
        "a polars frame": (
            lambda: graph.frame,
            "polars and SciPy",
            partial(graph.matrix, graph.frame),
        ),
        "a SciPy matrix": (lambda: as_matrix, "SciPy's CSR", lambda: graph.symmetric(graph.ends.T)),
        "NetworkX": (
            as_networkx,
            "Its export to SciPy",
            lambda: networkx.to_scipy_sparse_array(as_networkx()),
        ),
    }

    def untrained(make: Callable[[], Any]) -> Callable[[], object]:
        return lambda: edgestep.WatchYourStep(epochs=0, dimension=2).fit(make())

    for name, (make, beside, theirs) in inputs.items():
        yield Call(f"`fit` of {name}, without epochs", untrained(make), beside, theirs)

    yield Call("`load`", partial(edgestep.load, file), "h5py", graph.load)
    model = edgestep.load(file)
    assert isinstance(model, edgestep.Embeddings)
    for name in ("similar", "recommend"):
        ask = getattr(model, name)
        yield Call(f"`{name}` of one node", partial(ask, "n7"), PRODUCT, partial(best, table, 1))
        many = partial(ask, graph.asked)
        yield Call(f"`{name}` of 1,000", many, PRODUCT, partial(best, table, ASKED))
    history = partial(model.recommend, "new", history=graph.asked[:10])
    yield Call("`recommend` from a history", history, PRODUCT, partial(best, table, 1))
    scores = partial(model.score, graph.pairs)
    yield Call("`score`", scores, "polars and NumPy", partial(score, ids, table, graph.pairs))
    rows = {name: row for row, name in enumerate(ids)}
    vectors = partial(model.transform, graph.asked)
    yield Call(
        "`transform` of 1,000", vectors, "A dict", lambda: table[[rows[i] for i in graph.asked]]
    )
    yield Call(
        "`extend`", partial(model.extend, graph.newcomers), "A copy of the table", table.copy
    )
    save = partial(model.save, bench.folder / "saved.h5", overwrite=True)
    yield Call("`save`", save, WRITE, bench.rewrite("links.h5"))
    export = partial(model.export, "npy", bench.folder / "saved.npy", overwrite=True)
    yield Call(
        "`export` as npy", export, "NumPy", partial(np.save, bench.folder / "peer.npy", table)
    )
    yield Call(
        *("A pickle's round trip", lambda: pickle.loads(pickle.dumps(model))),
        *("That of the table", lambda: pickle.loads(pickle.dumps(table))),
    )
    walks = partial(edgestep.random_walks, graph.frame, 2, 40)
    yield Call("`random_walks`", walks, "polars and CSRGraph", walker(graph))
    yield Call(
        *("`knn_graph`", partial(edgestep.knn_graph, graph.points, 15), "SciPy's `KDTree`"),
        lambda: KDTree(graph.points).query(graph.points, 16, workers=-1),
    )

    yield Call("C++ `NodeEmbeddings`", bench.cpp("load", file), "h5py", graph.load)
    for name in ("similar", "recommend"):
        yield Call(f"C++ `{name}`", bench.cpp(name, file, "n7"), PRODUCT, partial(best, table, 1))
    scored = bench.cpp("score", file, "pairs.tsv")
    yield Call("C++ `score`", scored, "polars and NumPy", partial(score, ids, table, graph.pairs))
    np.savetxt(bench.folder / "ends.txt", graph.ends, "%d")
    yield Call(
        *("C++ `embed` of Boost.Graph, without epochs", bench.cpp("embed", "ends.txt")),
        *("SciPy's CSR", lambda: graph.symmetric(graph.ends.T)),
    )


PARTS = {"Command, on a graph": commands, "Call, on a graph": library}

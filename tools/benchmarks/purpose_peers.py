"""Runs a peer on one thread: purpose_peers.py PEER EDGES OUTPUT

It prints its CPU seconds, without imports, reading, writing or Numba's compilation.
"""

import sys
from collections.abc import Callable
from typing import Any

import h5py
import numpy as np
import scipy.sparse
from measure import cpu_seconds

DIMENSION = 128


def als(edges: np.ndarray, output: str) -> float:
    from implicit.cpu.als import AlternatingLeastSquares

    known = scipy.sparse.csr_matrix((np.ones(len(edges), np.float32), edges.T))
    users = np.flatnonzero(known.getnnz(1))
    model = AlternatingLeastSquares(64, alpha=10, iterations=15, num_threads=1, random_state=0)
    best = []
    seconds = cpu_seconds(lambda: model.fit(known, show_progress=False))
    seconds += cpu_seconds(lambda: best.append(model.recommend(users, known[users], N=20)[0]))
    pairs = np.c_[users.repeat(20), best[0].ravel()]
    np.savetxt(output, pairs, "%d", ",", header="source,target", comments="")
    return seconds


def store(output: str, ids: Any, embed: Callable[[], np.ndarray]) -> float:
    tables = []
    seconds = cpu_seconds(lambda: tables.append(embed()))
    with h5py.File(output, "w") as file:
        file["node_ids"] = [str(name) for name in ids]
        file["embeddings"] = tables[0]
    return seconds


def cleora(edges: np.ndarray, output: str) -> float:
    import pycleora

    lines = (f"{source} {target}" for source, target in edges)
    graph = pycleora.SparseMatrix.from_iterator(lines, "complex::reflexive::node")
    return store(output, graph.entity_ids, lambda: pycleora.embed(graph, DIMENSION, num_workers=1))


def prone(edges: np.ndarray, output: str) -> float:
    from nodevectors import ProNE

    ids, ends = np.unique(edges, return_inverse=True)
    shape = (len(ids), len(ids))
    one_way = scipy.sparse.csr_matrix((np.ones(len(edges)), ends.reshape(-1, 2).T), shape)
    graph = one_way.maximum(one_way.T)
    ProNE(2, verbose=False).fit_transform(scipy.sparse.csr_matrix(np.ones((20, 20)) + np.eye(20)))
    return store(output, ids, lambda: ProNE(DIMENSION, verbose=False).fit_transform(graph))


if __name__ == "__main__":
    peer, file, result = sys.argv[1:]
    run = {"als": als, "cleora": cleora, "prone": prone}[peer]
    print(run(np.loadtxt(file, dtype=int), result))

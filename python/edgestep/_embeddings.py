from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import h5py
import numpy as np
from numpy.typing import NDArray

from . import _core
from ._edge_input import store_edges
from ._jobs import FilePath, run, scratch_folder

Side: TypeAlias = Literal["either", "source", "target"]


class Link(NamedTuple):
    source: str
    target: str
    rank: int
    score: float


class Embeddings:
    """An embeddings.h5. Row i of `vectors` is that of `ids[i]`. A node is named by its text."""

    def __init__(self, file: FilePath) -> None:
        self.file = Path(file).absolute()
        self._queries = _core.NodeEmbeddings(self.file)  # It checks the file.
        with h5py.File(self.file) as stored:
            self.ids: list[str] = stored["node_ids"].asstr()[...].tolist()
            self.vectors: NDArray[np.float32] = stored["embeddings"][...]
            self.attention: NDArray[np.float32] = stored["attention"][...]
            self.sides: NDArray[np.uint8] | None = (
                stored["sides"][...] if "sides" in stored else None
            )

    def similar(self, node: object, top: int = 10, side: Side = "either") -> list[Link]:
        """The nearest other nodes, by cosine."""
        rows = run(lambda job: self._queries.similar(str(node), top, _core.Side[side], job))
        return [Link(*row) for row in rows]

    def recommend(
        self, nodes: Iterable[object] | None = None, top: int = 10, side: Side = "either"
    ) -> list[Link]:
        """The likeliest new links of these nodes, or of all."""
        ids = (
            [nodes]
            if isinstance(nodes, str)
            else [str(node) for node in (() if nodes is None else nodes)]
        )
        rows = run(
            lambda job: self._queries.recommend(ids, nodes is None, top, _core.Side[side], job)
        )
        return [Link(*row) for row in rows]

    def score(self, pairs: Any) -> NDArray[np.float64]:
        """Each pair's link score, or NaN where a node is unknown."""
        with scratch_folder() as folder:
            stored = store_edges(pairs, folder)
            rows = run(lambda job: self._queries.score(stored.file, job), stored.settings("pairs"))
        return np.array([row[3] for row in rows])

    def export(self, format: str, output: FilePath, *, overwrite: bool = False) -> None:
        """As word2vec, tsv, npy or projector."""
        run(lambda job: _core.export_file(self.file, format, output, job), overwrite=overwrite)

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._attribute_input import hold_attributes
from ._edge_input import hold_edges
from ._embeddings import Embeddings
from ._estimator import Transformer
from ._jobs import FilePath, given, run
from ._memory import is_instance
from ._point_input import USUAL_NEIGHBOURS, FittedPoints, can_only_be_points, hold_points
from ._wording import naming_parameters

PARAMETERS = {
    "data.directed": "directed",
    "data.weighted": "weighted",
    "data.bipartite": "bipartite",
    "data.attributes": "attributes",
    "graph.k": "k",
    "graph.metric": "metric",
    "model.purpose": "purpose",
    "model.dimension": "dimension",
    "model.hops": "hops",
    "model.warm_start": "warm_start",
    "train.epochs": "epochs",
    "train.learning_rate": "learning_rate",
    "train.seed": "seed",
    "run.device": "device",
    "run.threads": "threads",
}
"""The name that stands for each key."""


def _is_matrix(given: Any) -> bool:
    if isinstance(given, list):
        return bool(given) and isinstance(given[0], list | np.ndarray)
    return len(getattr(given, "shape", ())) == 2


@dataclass(eq=False, kw_only=True)
class WatchYourStep(Transformer, Embeddings):
    """Node embeddings. Once fitted, this answers, saves and pickles as `load`'s result does.

    After `fit`, row i of `embeddings_` is that of `nodes_[i]`. `sides_` is None unless the graph
    is bipartite, `attention_` has each hop's weight, and `metrics_` what `settings` asked for.
    """

    purpose: str | None = None
    """links, recommendations or features."""
    dimension: int = 128
    hops: int | None = None
    directed: bool | None = None
    """By default, what a NetworkX or PyG graph says, and otherwise False."""
    weighted: bool = False
    bipartite: bool | None = None
    """Whether sources and targets are two kinds of node. By default they are one, and `fit` stops
    where that may merge users with items."""
    warm_start: FilePath | None = None
    """A file that `save` wrote."""
    k: int | None = None
    """For a table of vectors: how many of its nearest others each is joined to; 15 by default."""
    metric: str | None = None
    """For a table of vectors: euclidean, the default, or cosine."""
    graph: Any = None
    """The graph, for a pipeline whose samples are nodes. `fit` then takes those nodes."""

    @property
    def _library(self) -> _core.NodeEmbeddings:
        self._require("_stored")
        return self._stored

    @cached_property
    def nodes_(self) -> list[Any]:
        return [self._naming.node(text) for text in self._library.ids()]

    @property
    def embeddings_(self) -> NDArray[np.float32]:
        return self.vectors

    @embeddings_.setter
    def embeddings_(self, values: NDArray[np.float32]) -> None:
        self.vectors = values

    @property
    def attention_(self) -> NDArray[np.float32]:
        return self.attention

    @property
    def sides_(self) -> NDArray[np.uint8] | None:
        return self.sides

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "metrics_")

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An older pickle has no graph, so it can only transform."""
        if "embeddings_" in state:
            state |= {
                "ids": [str(node) for node in state["nodes_"]],
                "vectors": state.pop("embeddings_"),
                "attention": state.pop("attention_"),
                "sides": state.pop("sides_", None),
                "_points": None,
            }
        super().__setstate__(state)

    def _output_width(self) -> int:
        return int(self.vectors.shape[1])

    def fit(
        self,
        graph: Any,
        y: Any = None,
        *,
        attributes: Any = None,
        output: FilePath | None = None,
        overwrite: bool = False,
        device: str | None = None,
    ) -> "WatchYourStep":
        """Takes a path, pairs, a sparse matrix, a table, a NetworkX graph or PyG data.

        With `k` or `metric`, or if an array cannot be one of edges, it takes a table of vectors.
        `attributes` is a matrix, (nodes, matrix), a dict of rows, a table, AnnData or a path; or a
        dict with one of those for "source" or "target". `output` saves the result, as `save` does.
        """
        settings = self.settings or {}
        if {"data", "data.weighted", "data.bipartite"} & set(settings):
            raise _core.InputError(
                "settings cannot hold data, data.weighted or data.bipartite; use the parameters"
            )
        graph = graph if self.graph is None else self.graph
        wiring = given({"k": self.k, "metric": self.metric}) | dict(settings.get("graph", {}))
        wiring |= {key[6:]: value for key, value in settings.items() if key.startswith("graph.")}
        has_points = bool(wiring) or can_only_be_points(graph)
        with naming_parameters({key: PARAMETERS[key] for key in PARAMETERS.keys() - settings}):
            if has_points:
                held, points = hold_points(graph)
                wiring.setdefault("k", USUAL_NEIGHBOURS)
            else:
                held, points = (
                    hold_edges(graph, self.weighted, bool(self.bipartite), settings),
                    None,
                )
            order = list(held.naming.nodes.values()) if held.has_own_order else None
            known = hold_attributes(attributes, settings, order or None)
            keys = {
                "data.directed": held.directed if self.directed is None else self.directed,
                "data.weighted": self.weighted or None,
                "data.bipartite": self.bipartite,
                "graph.k": wiring.get("k"),
                "graph.metric": self.metric,
                "model.purpose": self.purpose,
                "model.dimension": self.dimension,
                "model.hops": self.hops,
                "model.warm_start": self.warm_start,
            }
            stored, result = run(
                lambda job: _core.NodeEmbeddings.fit(held.file, output or "", job),
                given(keys | self._training() | self._resources(device)),
                settings,
                held.settings("data.points" if has_points else "data.edges"),
                known.keys,
                inputs=[held.file, *known.files],
                verbose=self.verbose,
                overwrite=overwrite,
            )
        self.__dict__ = self._without_copies()
        self._stored, self._has_own_order = stored, held.has_own_order
        self._naming = held.naming.joined(known.naming)
        self._points: FittedPoints | None = None
        if points is not None and "coordinates" not in wiring:
            self._points = FittedPoints(points, wiring["k"], wiring.get("metric", "euclidean"))
        self.metrics_, self.device_ = result.metrics, result.device
        return self

    def transform(self, nodes: Any, side: str | None = None) -> Any:
        """These nodes' embeddings. `side` is needed if both sides of a bipartite graph have one.

        After a fit on vectors it takes new vectors too, and places each among its nearest.
        """
        self._require("metrics_")
        if self._points is not None and _is_matrix(nodes):
            return self._as_output(self._points.place(nodes, self.vectors), nodes)
        listed = self._naming.listed(nodes)
        return self._as_output(super().transform(listed, side), nodes, listed)

    def fit_transform(self, graph: Any, y: Any = None, **options: Any) -> Any:
        """A row for each of `nodes_` or, in a pipeline, for each sample."""
        self.fit(graph, **options)
        if self.graph is not None:
            return self.transform(graph)
        if self._points is not None:
            return self._as_output(self.vectors[: len(self._points.points)], graph)
        if is_instance(y, "pandas", "Series") or is_instance(y, "pandas", "DataFrame"):
            return self.transform(y.index)
        if y is not None and not self._has_own_order:
            raise _core.InputError(
                "a list of edges gives its nodes no order for y to follow; pass y as a pandas "
                "Series whose index has the nodes"
            )
        return self._as_output(self.vectors, None, self.nodes_)

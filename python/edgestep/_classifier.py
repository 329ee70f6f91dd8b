import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import yaml
from numpy.typing import NDArray

from . import _core
from ._edge_input import as_array
from ._estimator import Estimator
from ._graph_sets import has_edges, store_graphs
from ._jobs import FilePath, given, run, scratch_folder

DEFAULT_K = 16


@dataclass(eq=False, kw_only=True)
class EdgeConvClassifier(Estimator):
    """A classifier of graphs, each an array of [nodes, features] or PyG data.

    After `fit`, `classes_` has the labels in the order of the probabilities.
    """

    k: int | None = None
    """By default, PyG data keeps its own edges, and other graphs get 16 neighbours."""
    coordinates: Sequence[int] | None = None
    """The features that distances are measured in; all by default."""
    widths: Sequence[int | Sequence[int]] | None = None
    activation: str | None = None
    standardise: bool = False
    batch_size: int | None = None
    validation_share: float = 0.0
    """Above 0, it keeps the model of the epoch with the lowest validation loss."""

    _estimator_type = "classifier"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        tags.target_tags.required = True
        return tags

    def fit(self, graphs: Any, y: Any = None, *, device: str | None = None) -> "EdgeConvClassifier":
        """Without `y`, the labels are those of PyG's data."""
        graphs = list(graphs)
        labels = _labels_of(graphs, y)
        classes, places = np.unique(labels, return_inverse=True)
        whole = classes.dtype.kind in "iub" or (
            classes.dtype.kind == "f" and not np.any(classes % 1)
        )
        names = (
            classes.astype(np.int64)
            if whole
            else np.array([str(label) for label in classes], dtype=object)
        )
        k = self.k or (None if graphs and has_edges(graphs[0]) else DEFAULT_K)
        with scratch_folder() as folder:
            layout = store_graphs(
                graphs, folder / "graphs.h5", with_edges=k is None, labels=names[places]
            )
            keys = {
                "data.files": folder / "graphs.h5",
                "data.labels": {"dataset": "labels", "classes": names},
                "data.standardise": self.standardise,
                "data.split": [1 - self.validation_share, self.validation_share, 0],
                "graph.k": k,
                "graph.coordinates": self.coordinates,
                "model.kind": "edge_conv",
                "model.widths": self.widths,
                "model.activation": self.activation,
                "train.batch_size": self.batch_size,
            }
            self.device_ = run(
                lambda job: _core.train("", job),
                given(layout | keys | self._training() | self._resources(device)),
                self.settings,
                {"run.output": folder / "run"},
                verbose=self.verbose,
            ).device
            self._adopt(folder / "run/model.h5")
        # The user's own labels, in the model's order, which `settings` may have changed.
        own = dict(zip(names.tolist(), classes, strict=True))
        self.classes_: Any = np.array([own.get(name, name) for name in self.classes_.tolist()])
        return self

    def _adopt(self, file: Path) -> None:
        self._model = file.read_bytes()
        with h5py.File(file) as model:
            classes = model["classes"]
            self.classes_ = (
                classes.asstr()[...].astype(str) if classes.dtype == object else classes[...]
            )
            self._settings = yaml.safe_load(model["settings"].asstr()[0])

    def _mapping_for_arrays(self) -> list[dict[str, Any]]:
        """The model's data.features, for graphs that are one array each."""
        features = self._settings["data"].get("features", [])
        plain = {"centre": False, "scale": 1, "shift": 0, "one_hot": False}
        if len(features) == 1 and "rows" not in features[0]:
            return [features[0] | {"dataset": "features"}]
        if any(feature != plain | {"dataset": feature["dataset"]} for feature in features):
            raise _core.InputError(
                "this model's features come from several datasets; pass a file that has them"
            )
        return [{"dataset": "features"}]

    def save(self, file: FilePath, *, overwrite: bool = False) -> None:
        """As a model.h5, for `load` and for `edgestep classify`."""
        self._require("_model")
        with open(file, "wb" if overwrite else "xb") as stored:
            stored.write(self._model)

    def _classify(self, graphs: Any, dataset: str, device: str | None) -> NDArray[np.float32]:
        self._require("_model")
        with scratch_folder() as folder:
            self.save(folder / "model.h5")
            layout: dict[str, Any] = {}
            file = folder / "graphs.h5"
            if isinstance(graphs, str | os.PathLike):
                file = Path(graphs)
            else:
                layout = store_graphs(graphs, file, with_edges="k" not in self._settings["graph"])
                layout["data.features"] = self._mapping_for_arrays()
            wanted = dataset == "graph_embeddings"
            run(
                lambda job: _core.classify(
                    folder / "model.h5", [file], folder / "out.h5", wanted, job
                ),
                given(self._resources(device)),
                layout,
                verbose=self.verbose,
            )
            with h5py.File(folder / "out.h5") as predictions:
                return np.asarray(predictions[dataset])

    def predict_proba(self, graphs: Any, *, device: str | None = None) -> NDArray[np.float32]:
        """`graphs` may also be the path of a file that is laid out as the model's own were."""
        return self._classify(graphs, "probabilities", device)

    def predict(self, graphs: Any, *, device: str | None = None) -> NDArray[Any]:
        likeliest = self.predict_proba(graphs, device=device).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def transform(self, graphs: Any, *, device: str | None = None) -> NDArray[np.float32]:
        """Each graph's pooled embedding."""
        return self._classify(graphs, "graph_embeddings", device)

    def score(self, graphs: Any, y: Any = None) -> float:
        """The accuracy."""
        predictions = self.predict(graphs)
        return float(
            np.mean(predictions == (_labels_of(graphs, y) if y is None else as_array(y).ravel()))
        )


def _labels_of(graphs: Any, y: Any) -> NDArray[Any]:
    if y is None and any(getattr(graph, "y", None) is None for graph in graphs):
        raise _core.InputError("the graphs have no labels; pass y")
    labels = as_array([as_array(graph.y) for graph in graphs] if y is None else y).ravel()
    if len(labels) != len(graphs):
        raise _core.InputError(
            f"there are {len(labels)} labels for {len(graphs)} graphs; give one for each"
        )
    if np.any(labels != labels):
        raise _core.InputError("a label is NaN; leave its graph out")
    return labels

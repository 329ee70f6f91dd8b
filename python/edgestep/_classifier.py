import warnings
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ._core import InputError
from ._edge_conv import EdgeConv, by_graph, listed
from ._graph_sets import GraphSet
from ._truth import Truth


def _labels_in(truth: Truth) -> NDArray[Any]:
    if truth.rows.size != len(truth.rows):
        raise InputError(f"y must have one label in each row, but has {truth.rows.shape[1]}")
    return truth.rows.ravel()


def _as_texts(labels: Any) -> set[str]:
    """Of a setting, which may be one label, a list or None."""
    return set() if labels is None else set(map(str, np.ravel(labels)))


def _names_of(classes: NDArray[Any]) -> NDArray[Any]:
    """As a model keeps them: whole numbers, or else text."""
    if classes.dtype.kind in "iub" or (classes.dtype.kind == "f" and not np.any(classes % 1)):
        return classes.astype(np.int64)
    return np.array([str(label) for label in classes], dtype=object)


class Labels:
    """A user's labels, and the names that a model gives their classes."""

    def __init__(self, truth: Truth) -> None:
        labels = _labels_in(truth)
        if np.any(labels != labels) or (labels.dtype == object and None in labels):
            raise InputError("a label is NaN or None; leave its graph out")
        self.sizes = truth.sizes
        self.classes, self.places = np.unique(labels, return_inverse=True)
        self.names = _names_of(self.classes)
        if self.classes.dtype.kind == "f" and self.names.dtype == object:
            warnings.warn(
                f"the labels are not whole numbers, but each of the {len(self.classes)} values is "
                "taken for a class; EdgeConvRegressor predicts numbers",
                stacklevel=3,
            )

    def add_to(self, found: GraphSet) -> dict[str, Any]:
        """Returns the keys of `labels` that read them."""
        if self.sizes is None or self.names.dtype != object:
            return {"dataset": found.add("labels", self.names[self.places], self.sizes)}
        # A file's labels of nodes are numbers.
        dataset = found.add("labels", self.places, self.sizes)
        return {"dataset": dataset, "map": dict(enumerate(self.names))}

    def own_classes(self, stored: NDArray[Any]) -> NDArray[Any]:
        """The user's own labels, in the order of a model's classes."""
        own = dict(zip(self.names.tolist(), self.classes, strict=True))
        return np.array([own.get(name, name) for name in stored.tolist()])


def read_classes(stored: h5py.Dataset) -> NDArray[Any]:
    return np.asarray(stored.asstr()[...].astype(str) if stored.dtype == object else stored[...])


def likeliest(classes: NDArray[Any], probabilities: NDArray[np.float32]) -> NDArray[Any]:
    """A row that the model has cut gets None."""
    labels = np.asarray(classes[probabilities.argmax(axis=1)])
    is_cut = np.isnan(probabilities[:, 0])
    return np.where(is_cut, np.array(None), labels) if is_cut.any() else labels


@dataclass(eq=False, kw_only=True)
class EdgeConvClassifier(EdgeConv):
    """A classifier of graphs or of their nodes.

    A graph is an array of [nodes, features], a frame of its nodes or PyG data, or else a row of a
    table with columns of lists. After `fit`, `classes_` has the labels in the order of the
    probabilities.
    """

    _estimator_type = "classifier"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        tags.target_tags.required = True
        return tags

    def fit(
        self, graphs: Any, y: Any = None, *, device: str | None = None, sample_weight: Any = None
    ) -> "EdgeConvClassifier":
        """Without `y`, the labels are those of PyG's data. `sample_weight` is by graph."""
        graphs = listed(graphs)
        truth = Truth.of(graphs, y, "label", self.per_node)
        labels = Labels(truth)
        keys: dict[str, Any] = {}
        if not ((first := self._first_model()) and first.outputs):
            ignored = _as_texts(self._setting("data.labels.ignore"))
            keys["classes"] = [name for name in labels.names.tolist() if str(name) not in ignored]

        def add_task(found: GraphSet) -> dict[str, Any]:
            return {"data.labels": keys | labels.add_to(found)}

        self._train(graphs, truth, "label", add_task, sample_weight, device)
        self.classes_: Any = labels.own_classes(self.classes_)
        return self

    def _adopt_task(self, model: h5py.File) -> None:
        self.classes_ = read_classes(model["classes"])

    def predict_proba(self, graphs: Any, *, device: str | None = None) -> Any:
        """`graphs` may also be the path of a file that is laid out as the model's own were."""
        return by_graph(*self._run_model(graphs, device))

    def predict(self, graphs: Any, *, device: str | None = None) -> Any:
        """A graph or a node that the model cuts gets None."""
        probabilities, nodes = self._run_model(graphs, device)
        return by_graph(likeliest(self.classes_, probabilities), nodes)

    def score(self, graphs: Any, y: Any = None) -> float:
        """The accuracy, without the rows that the model cuts or whose label it ignores."""
        probabilities, truth = self._judge(graphs, y, "label")
        labels = _labels_in(truth)
        distinct, places = np.unique(labels, return_inverse=True)
        ignored = _as_texts(self._settings["data"].get("labels", {}).get("ignore"))
        is_ignored = np.array([str(name) in ignored for name in _names_of(distinct)])[places]
        counts = ~is_ignored & ~np.isnan(probabilities[:, 0])
        return float(np.mean(likeliest(self.classes_, probabilities[counts]) == labels[counts]))

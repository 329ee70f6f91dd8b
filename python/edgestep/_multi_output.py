from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ._classifier import Labels, likeliest, read_classes
from ._core import InputError
from ._edge_conv import EdgeConv, by_graph, listed
from ._graph_sets import GraphSet
from ._regressor import add_targets, flat_if_one
from ._truth import JointTruth, Truth

CLASSES_LOSS = "cross_entropy"


def _default_loss(name: str, truth: Truth) -> str:
    kind = truth.rows.dtype.kind
    if kind in "iu":
        raise InputError(
            f"y[{name!r}] has whole numbers, which may be classes or counts; give it "
            f"{CLASSES_LOSS!r} or 'mse' in `losses`"
        )
    return "mse" if kind == "f" else CLASSES_LOSS


@dataclass(eq=False, kw_only=True)
class EdgeConvMultiOutput(EdgeConv):
    """Predicts several things with one network. A graph is as for EdgeConvClassifier.

    After `fit`, `classes_` and `target_names_` name the columns of each output that has them.
    """

    losses: Mapping[str, str] | None = None
    """By output. Floats get mse by default, and text and booleans get cross_entropy."""
    loss_weights: Mapping[str, float] | None = None
    """By output; 1 by default."""

    def fit(
        self, graphs: Any, y: Any, *, device: str | None = None, sample_weight: Any = None
    ) -> "EdgeConvMultiOutput":
        """`y` is a dict or a frame, with each output's labels or targets under its name."""
        if not hasattr(y, "items") or not (given := dict(y.items())):
            raise InputError("y must be a dict, with each output's labels or targets")
        losses, weights = dict(self.losses or {}), self.loss_weights or {}
        if strays := (losses.keys() | weights.keys()) - given.keys():
            raise InputError(f"y has no output {min(strays)!r}, but {list(given)}")
        graphs = listed(graphs)
        truths = {
            name: Truth.of(graphs, own, "value", self.per_node) for name, own in given.items()
        }
        for name in truths.keys() - losses.keys():
            losses[name] = _default_loss(name, truths[name])
        labels = {name: Labels(own) for name, own in truths.items() if losses[name] == CLASSES_LOSS}
        keeps_classes = self._first_model() and self._setting("model.weights.head") != "new"

        def add_output(found: GraphSet, name: str) -> dict[str, Any]:
            keys: dict[str, Any] = {"name": name, "loss": losses[name], "weight": weights.get(name)}
            if name in labels:
                classes = {} if keeps_classes else {"classes": labels[name].names.tolist()}
                return keys | {"labels": classes | labels[name].add_to(found)}
            truth = truths[name]
            names = truth.names if len(truth.names) == truth.rows[:1].size > 1 else ["y"]
            targets = add_targets(found, truth, names)
            return keys | {"targets": [target | {"ignore": ["nan"]} for target in targets]}

        def add_task(found: GraphSet) -> dict[str, Any]:
            return {"data.outputs": [add_output(found, name) for name in truths]}

        joint = JointTruth(list(truths.values()))
        self._train(graphs, joint, "value", add_task, sample_weight, device)
        for name, own in labels.items():
            self.classes_[name] = own.own_classes(self.classes_[name])
        return self

    def _adopt_task(self, model: h5py.File) -> None:
        self.classes_: dict[str, NDArray[Any]] = {}
        self.target_names_: dict[str, list[str]] = {}
        self._columns: dict[str, slice] = {}
        end = 0
        names, losses = (model[f"outputs/{part}"].asstr()[...] for part in ("name", "loss"))
        for name, loss in zip(names, losses, strict=True):
            if loss == CLASSES_LOSS:
                self.classes_[name] = read_classes(model[f"{name}_classes"])
                widths = {name: len(self.classes_[name])}
            else:
                self.target_names_[name] = model[f"{name}_target_names"].asstr()[...].tolist()
                widths = {name: len(self.target_names_[name])}
            if loss == "von_mises_fisher":
                widths[f"{name}_kappa"] = 1
            for key, width in widths.items():
                self._columns[key] = slice(end, end + width)
                end += width

    def predict(self, graphs: Any, *, device: str | None = None) -> dict[str, Any]:
        """Each output's labels or numbers, by its name. A binary one gives probabilities.

        A direction's concentration is under NAME_kappa. `graphs` may also be the path of a file
        that is laid out as the model's own were.
        """
        rows, nodes = self._run_model(graphs, device)
        return {
            name: by_graph(
                likeliest(self.classes_[name], rows[:, own])
                if name in self.classes_
                else flat_if_one(np.ascontiguousarray(rows[:, own])),
                nodes,
            )
            for name, own in self._columns.items()
        }

    def predict_proba(self, graphs: Any, *, device: str | None = None) -> dict[str, Any]:
        """The probabilities of each output that has classes, by its name."""
        rows, nodes = self._run_model(graphs, device)
        return {name: by_graph(rows[:, self._columns[name]], nodes) for name in self.classes_}

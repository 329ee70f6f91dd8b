from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ._core import InputError
from ._edge_conv import EdgeConv, by_graph, listed
from ._graph_sets import GraphSet
from ._truth import Truth


def add_targets(found: GraphSet, truth: Truth, names: list[str]) -> list[dict[str, Any]]:
    """Returns the list of `targets` that reads them. There is a name for each, or one for all."""
    targets = truth.rows
    if targets.dtype.kind not in "fiub" or targets.ndim not in (1, 2):
        raise InputError(
            f"y must be a list or a table of numbers, not {targets.dtype} {list(targets.shape)}"
        )
    dataset = found.add("targets", targets, truth.sizes)
    return [
        {"dataset": dataset, "name": name} | ({"columns": [i]} if len(names) > 1 else {})
        for i, name in enumerate(names)
    ]


def flat_if_one(columns: NDArray[np.float32]) -> NDArray[np.float32]:
    return columns[:, 0] if columns.shape[1] == 1 else columns


@dataclass(eq=False, kw_only=True)
class EdgeConvRegressor(EdgeConv):
    """Predicts numbers for graphs or for their nodes. A graph is as for EdgeConvClassifier.

    After `fit`, `target_names_` names the columns of the predictions.
    """

    loss: str | None = None
    """mse, huber, log_cosh, direction, von_mises_fisher, or binary for probabilities of yes."""

    _estimator_type = "regressor"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def fit(
        self, graphs: Any, y: Any = None, *, device: str | None = None, sample_weight: Any = None
    ) -> "EdgeConvRegressor":
        """`y` is [graphs] or [graphs, targets]; without it, the targets are those of PyG's data."""
        graphs = listed(graphs)
        truth = Truth.of(graphs, y, "target", self.per_node)
        names = self._names_for(truth)

        def add_task(found: GraphSet) -> dict[str, Any]:
            return {"data.targets": add_targets(found, truth, names), "train.loss": self.loss}

        self._train(graphs, truth, "target", add_task, sample_weight, device)
        return self

    def _names_for(self, truth: Truth) -> list[str]:
        """One for each target, or one for all of them."""
        count = truth.rows[:1].size
        if len(truth.names) == count > 1:
            return truth.names
        first = self._first_model()
        return first.outputs if first and len(first.outputs) == count else ["y"]

    def _adopt_task(self, model: h5py.File) -> None:
        self.target_names_: list[str] = model["target_names"].asstr()[...].tolist()

    def predict(self, graphs: Any, *, device: str | None = None) -> Any:
        """One target gives [graphs], and several give [graphs, targets]. What is cut gets NaN.

        `graphs` may also be the path of a file that is laid out as the model's own were.
        """
        outputs, nodes = self._run_model(graphs, device)
        return by_graph(flat_if_one(outputs[:, : len(self.target_names_)]), nodes)

    def predict_kappa(self, graphs: Any, *, device: str | None = None) -> Any:
        """The concentration of each direction, for the loss von_mises_fisher."""
        outputs, nodes = self._run_model(graphs, device)
        if outputs.shape[1] == len(self.target_names_):
            raise InputError("this model has no kappa; train it with loss='von_mises_fisher'")
        return by_graph(outputs[:, -1], nodes)

    def score(self, graphs: Any, y: Any = None) -> float:
        """R², as a mean over the targets. A constant target counts as 0, unless it is met.

        It leaves out the rows that the model cuts, and those with a target of NaN.
        """
        outputs, truth = self._judge(graphs, y, "target")
        outputs = outputs[:, : len(self.target_names_)]
        targets = truth.rows.astype(float).reshape(len(outputs), -1)
        if set(self.target_names_) <= set(truth.names) and len(truth.names) == targets.shape[1]:
            targets = targets[:, [truth.names.index(name) for name in self.target_names_]]
        if targets.shape != outputs.shape:
            raise InputError(f"y has {targets.shape[1]} columns for {self.target_names_}")
        counts = ~np.isnan(outputs + targets).any(axis=1)
        outputs, targets = outputs[counts], targets[counts]
        errors, spread = np.mean((outputs - targets) ** 2, axis=0), targets.var(axis=0)
        return float(
            np.mean(np.where(spread > 0, 1 - errors / np.where(spread > 0, spread, 1), errors == 0))
        )

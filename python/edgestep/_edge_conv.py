"""What EdgeConv's estimators share."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import h5py
import numpy as np
import yaml
from numpy.typing import NDArray

from . import _core
from ._estimator import Estimator
from ._graph_sets import GraphSet, gather, has_edges
from ._jobs import FilePath, given, run, scratch_folder
from ._memory import as_array
from ._named_columns import (
    ModelInputs,
    named_columns,
    refuse_padding,
    split_into_graphs,
    stands_for_file,
    value_of_each_graph,
)
from ._tables import Table, is_table
from ._truth import Truth, aligned

DEFAULT_K = 16
MASKS = ("mask", "train_mask", "val_mask", "test_mask")
EDGE_VALUES = ("edge_attr", "edge_weight")


def _attributes(graph: Any, names: Sequence[str]) -> str:
    """Those of the names that PyG's data has."""
    own = [name for name in names if not is_table(graph) and getattr(graph, name, None) is not None]
    return ", ".join(own)


def listed(graphs: Any, inputs: ModelInputs | None = None) -> Any:
    """So that they can be counted and read twice. Whatever has an index keeps it."""
    if (columns := named_columns(graphs)) is not None:
        return split_into_graphs(columns, inputs or ModelInputs())
    return graphs if is_table(graphs) or hasattr(graphs, "loc") else list(graphs)


@dataclass
class FirstModel:
    """What the model.h5 of `model.weights` brings, in place of the estimators' defaults."""

    k: int | None
    outputs: list[str]
    """The names of its classes or its targets; empty if the head is new."""


@dataclass(eq=False, kw_only=True)
class EdgeConv(Estimator):
    k: int | None = None
    """By default, PyG data keeps its own edges, and other graphs get 16 neighbours."""
    coordinates: Sequence[int] | None = None
    """The features that distances are measured in; all by default."""
    widths: Sequence[int | Sequence[int]] | None = None
    """By default, edgestep chooses the network, the scaling and the training."""
    activation: str | None = None
    standardise: bool | Literal["geometric"] | None = None
    batch_size: int | None = None
    validation_share: float = 0.0
    """Above 0, it keeps the model of the epoch with the lowest validation loss."""
    per_node: bool = False
    """Whether `y` and the predictions are lists, with an array of its nodes for each graph."""

    _inputs = ModelInputs()

    def _setting(self, key: str) -> Any:
        """From `settings`, where it may also lie in the map of a shorter key."""
        parts = key.split(".")
        for length in range(len(parts), 0, -1):
            value = (self.settings or {}).get(".".join(parts[:length]))
            for part in parts[length:]:
                value = value.get(part) if isinstance(value, Mapping) else None
            if value is not None:
                return value
        return None

    def _first_model(self) -> FirstModel | None:
        file = self._setting("model.weights.file") or self._setting("model.weights")
        if not isinstance(file, str | os.PathLike) or not h5py.is_hdf5(file):
            return None
        with h5py.File(file) as model:
            if "settings" not in model or self._setting("model.weights.settings") == "new":
                return None
            names = model.get("target_names", model.get("classes"))
            return FirstModel(
                yaml.safe_load(model["settings"].asstr()[0])["graph"].get("k"),
                []
                if names is None or self._setting("model.weights.head") == "new"
                else [str(name) for name in (names.asstr() if names.dtype == object else names)[:]],
            )

    def _choose_k(self, graphs: Any) -> int | None:
        if self.k:
            return self.k
        if first := self._first_model():
            return first.k
        if is_table(graphs):
            return None if "edge_index" in Table(graphs).names else DEFAULT_K
        return None if any(map(has_edges, list(graphs)[:1])) else DEFAULT_K

    def _check_unused(self, graph: Any) -> None:
        """Of the attributes of PyG's data."""
        if masks := _attributes(graph, MASKS):
            leaves_nodes_out = self._setting("data.labels.ignore") or self._setting("data.targets")
            if self.per_node and not leaves_nodes_out:
                raise _core.InputError(
                    f"{masks} is not used, so held-out nodes would be trained on; give them a "
                    "label that the setting data.labels.ignore lists, or delete the masks"
                )
            warnings.warn(f"{masks} is not used", stacklevel=4)
        if values := _attributes(graph, EDGE_VALUES):
            warnings.warn(
                f"{values} is not used, since EdgeConv reads only the features of an edge's ends",
                stacklevel=4,
            )

    def _train(
        self,
        graphs: Any,
        truth: Truth,
        noun: str,
        add_task: Callable[[GraphSet], dict[str, Any]],
        sample_weight: Any,
        device: str | None,
    ) -> None:
        """`add_task` adds the truth to the set, and returns the keys that name it."""
        k = self._choose_k(graphs)
        found = gather(graphs, with_edges=k is None)
        if not is_table(graphs):
            self._check_unused(next(iter(graphs)))
        features = found.features_beside(truth, noun)
        task = add_task(found)
        if sample_weight is not None:
            weights = as_array(aligned(sample_weight, graphs, "sample_weight"))
            task["data.sample_weights"] = found.add("weights", weights)
        held = found.held()
        with scratch_folder() as folder:
            keys = {
                "data.files": held,
                "data.features": features or None,
                "data.per_node": self.per_node,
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
                given(found.layout | task | keys | self._training() | self._resources(device)),
                self.settings,
                {"run.output": folder / "run"},
                inputs=[held],
                verbose=self.verbose,
            ).device
            self._adopt(folder / "run/model.h5")

    def _adopt(self, file: Path) -> None:
        self._model = file.read_bytes()
        with h5py.File(file) as model:
            self._settings = yaml.safe_load(model["settings"].asstr()[0])
            self._inputs = ModelInputs.of(model)
            self._adopt_task(model)
        self.per_node = self._settings["data"].get("per_node", False)

    def _adopt_task(self, model: h5py.File) -> None:
        raise NotImplementedError

    @property
    def features_(self) -> list[str]:
        """The columns, datasets or formulas that the model reads, in its order."""
        self._require("_model")
        features = self._settings["data"].get("features", [])
        return [str(own.get("formula") or own.get("dataset")) for own in features]

    @property
    def inputs_(self) -> list[str]:
        """The stored columns that a graph must have. A model of edgestep 0.1 lists none."""
        self._require("_model")
        names = [name for name in self._inputs.rows if name not in self._inputs.tables]
        return (
            names + [self._edges_name()] if names and "k" not in self._settings["graph"] else names
        )

    def _edges_name(self) -> str:
        return str(self._settings["data"].get("edges", {}).get("dataset", "edge_index"))

    def _match_frames(self, found: GraphSet) -> None:
        """By name, unless the model's features were the columns of an array, which have none."""
        columns = {name: name.rpartition("/")[2] for name in self.features_}
        width = _parsed(self._model).features
        is_named = found.nodes.keys() & {*columns, *columns.values()} or any(
            "formula" in own for own in self._settings["data"].get("features", [])
        )
        has_arrays = list(columns) == ["features"] or (width > len(columns) and not is_named)
        if has_arrays and width == len(found.nodes):
            return found.join_columns()
        for name in list(found.arrays):
            if name in found.nodes and self._inputs.rows_of(name) == "graph":
                found.arrays[name] = value_of_each_graph(found.arrays[name], found.nodes[name])
            found.arrays.setdefault(self._inputs.full_name(name), found.arrays[name])
        # An older model lists no inputs, so only its plain features can be matched.
        for name, column in columns.items():
            if column in found.nodes and not self._inputs.rows:
                found.arrays.setdefault(name, found.arrays[column])

    def _mapping_for_arrays(self) -> list[dict[str, Any]]:
        """The model's data.features, for graphs that are one array each."""
        features = self._settings["data"].get("features", [])
        plain = {"centre": False, "scale": 1, "shift": 0, "one_hot": False}
        if len(features) == 1 and not features[0].keys() & {"rows", "formula"}:
            return [features[0] | {"dataset": "features"}]
        if any(feature != plain | {"dataset": feature.get("dataset")} for feature in features):
            raise _core.InputError(
                "this model's features come from several datasets; pass each graph as a dict or a "
                f"frame with the columns {self.inputs_ or self.features_}, or a file or table "
                "with them"
            )
        return [{"dataset": "features"}]

    def save(self, file: FilePath, *, overwrite: bool = False) -> None:
        """As a model.h5, for `load` and for `edgestep predict`."""
        self._require("_model")
        with open(file, "wb" if overwrite else "xb") as stored:
            stored.write(self._model)

    def export(
        self, format: str, output: FilePath, *, overwrite: bool = False, raw: bool = False
    ) -> None:
        """As onnx or safetensors. With `raw`, an ONNX file takes the stored columns."""
        with scratch_folder() as folder:
            self.save(folder / "model.h5")
            run(
                lambda job: _core.export_file(folder / "model.h5", format, output, job, raw),
                overwrite=overwrite,
            )

    def _gather(self, graphs: Any) -> GraphSet:
        """Some graphs in memory, with the settings that replace those of the model's own files."""
        data = self._settings["data"]
        if isinstance(graphs, Mapping) and stands_for_file(graphs, data, self._inputs):
            found = GraphSet({name: graphs[name] for name in graphs}, {})
        else:
            found = gather(
                listed(graphs, self._inputs),
                with_edges="k" not in self._settings["graph"],
                inputs=self._inputs,
                edges=self._edges_name(),
            )
        if found.nodes and found.is_named and not found.is_table:
            refuse_padding(found.arrays, next(iter(found.nodes.values())), data)
            self._match_frames(found)
        found.arrays = self._inputs.tables | found.arrays
        found.layout |= dict.fromkeys(("data.labels", "data.targets", "data.keep"))
        if "outputs" in data:
            found.layout["data.outputs"] = None
        if found.is_table and data.get("offsets") and data["offsets"] not in found.arrays:
            found.layout["data.offsets"] = None  # The table's lists say where each graph ends.
        if not found.is_named:
            found.layout["data.features"] = self._mapping_for_arrays()
        return found

    def _run_model(
        self, graphs: Any, device: str | None, *, embeds: bool = False
    ) -> tuple[NDArray[np.float32], Any]:
        """The predictions and, for a task of nodes, each graph's number of them.

        A graph or a node that the model cuts has a row of NaN.
        """
        self._require("_model")
        layout: dict[str, Any] = {}
        if not isinstance(graphs, str | os.PathLike):
            found = self._gather(graphs)
            layout, graphs = found.layout, found.held()
        model = _parsed(self._model)
        rows, nodes = run(
            lambda job: _core.predict(model, graphs, embeds, job),
            given(self._resources(device) | {"data.unpadded": self._setting("data.unpadded")}),
            layout,
            inputs=[graphs],
            verbose=self.verbose,
        )
        return rows, nodes.ravel() if self._settings["data"].get("per_node") else None

    def _judge(self, graphs: Any, y: Any, noun: str) -> tuple[NDArray[np.float32], Truth]:
        """The predictions, and the truth for the same rows."""
        self._require("_model")
        graphs = graphs if isinstance(graphs, str | os.PathLike) else listed(graphs, self._inputs)
        rows, nodes = self._run_model(graphs, None)
        truth = Truth.of(graphs, y, noun, nodes is not None)
        truth.check_sizes(nodes, noun)
        if len(truth.rows) != len(rows):
            raise _core.InputError(
                f"there are {len(truth.rows)} {noun}s for {len(rows)} graphs; give one for each"
            )
        return rows, truth

    def transform(self, graphs: Any, *, device: str | None = None) -> NDArray[np.float32]:
        """Each graph's pooled embedding."""
        return self._run_model(graphs, device, embeds=True)[0]


@lru_cache(maxsize=8)
def _parsed(image: bytes) -> _core.Model:
    """An estimator keeps only its file's bytes, which pickle. Reading them takes milliseconds."""
    return run(lambda _: _core.Model.of_image(image), is_brief=True)


def by_graph(rows: NDArray[Any], nodes: Any) -> Any:
    """The rows as they are or, if they are nodes, an array for each graph."""
    return rows if nodes is None else np.split(rows, nodes.cumsum()[:-1])

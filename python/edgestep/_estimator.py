"""scikit-learn's conventions, without depending on it."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields
from importlib import import_module
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._core import Error, InputError
from ._jobs import Settings
from ._memory import is_instance

E = TypeVar("E", bound="Estimator")
T = TypeVar("T", bound="Transformer")


class NotFittedError(Error, ValueError, AttributeError):
    pass


@dataclass(eq=False, kw_only=True)
class Estimator:
    """A parameter that is None has edgestep's default. `settings` takes any other keys.

    After `fit`, `device_` is where it trained; `verbose` prints why, and the progress.
    """

    epochs: int | None = None
    learning_rate: float | None = None
    seed: int = 0
    device: str = "auto"
    threads: int | None = None
    settings: Settings | None = None
    verbose: bool = False
    random_state: int | np.random.RandomState | np.random.Generator | None = None
    """scikit-learn's name for the seed. If it is set, it takes the place of `seed`."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self: E, **parameters: Any) -> E:
        for name, value in parameters.items():
            if name not in self.get_params():
                raise InputError(
                    f"there is no parameter {name!r}; there are {list(self.get_params())}"
                )
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    def _resources(self, device: str | None) -> dict[str, Any]:
        return {"run.device": device or self.device, "run.threads": self.threads}

    def _seed(self) -> int:
        if isinstance(self.random_state, np.random.RandomState | np.random.Generator):
            return int.from_bytes(self.random_state.bytes(4), "little")
        return self.seed if self.random_state is None else self.random_state

    def _training(self) -> dict[str, Any]:
        return {
            "train.epochs": self.epochs,
            "train.learning_rate": self.learning_rate,
            "train.seed": self._seed(),
        }

    def _require(self, attribute: str) -> None:
        if not hasattr(self, attribute):
            raise NotFittedError(f"this {type(self).__name__} is not fitted; call fit first")


class Transformer(Estimator):
    """An estimator whose `transform` gives columns that have no names of their own."""

    def _output_width(self) -> int:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=["float32"])
        return tags

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The class's name in lower case, with each column's number."""
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{i}" for i in range(self._output_width())], dtype=object)

    def set_output(self: T, *, transform: str | None = None) -> T:
        """Makes `transform` give a frame of "pandas" or "polars", or by "default" an array."""
        if transform not in (None, "default", "pandas", "polars"):
            raise InputError(f"transform must be default, pandas or polars, not {transform!r}")
        if transform is not None:
            # scikit-learn's `clone` copies the attribute of this name.
            self._sklearn_output_config = {"transform": transform}
        return self

    def _as_output(
        self, rows: NDArray[np.float32], samples: Any, labels: Sequence[Any] | None = None
    ) -> Any:
        """A pandas frame has the index of the `samples`, if they have one, or else the `labels`."""
        kind = getattr(self, "_sklearn_output_config", {}).get("transform")
        if kind is None and "sklearn" in sys.modules:
            kind = sys.modules["sklearn"].get_config()["transform_output"]
        if kind not in ("pandas", "polars"):
            return rows
        frame, names = import_module(kind).DataFrame, self.get_feature_names_out().tolist()
        if kind == "polars":
            return frame(rows, schema=names, orient="row")
        has_index = any(is_instance(samples, "pandas", name) for name in ("Series", "DataFrame"))
        return frame(rows, index=samples.index if has_index else labels, columns=names)

"""scikit-learn's conventions, without depending on it."""

from dataclasses import dataclass, fields
from typing import Any, TypeVar

from ._core import Error, InputError
from ._jobs import Settings

E = TypeVar("E", bound="Estimator")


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

    def _training(self) -> dict[str, Any]:
        return {
            "train.epochs": self.epochs,
            "train.learning_rate": self.learning_rate,
            "train.seed": self.seed,
        }

    def _require(self, attribute: str) -> None:
        if not hasattr(self, attribute):
            raise NotFittedError(f"this {type(self).__name__} is not fitted; call fit first")

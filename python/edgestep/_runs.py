"""Whole runs, as the command line has them."""

from collections.abc import Mapping
from pathlib import Path

import h5py

from . import _core
from ._classifier import EdgeConvClassifier
from ._embeddings import Embeddings
from ._jobs import FilePath, Settings, given, run
from ._multi_output import EdgeConvMultiOutput
from ._regressor import EdgeConvRegressor


def _split(config: FilePath | Settings) -> tuple[FilePath, Settings]:
    return ("", config) if isinstance(config, Mapping) else (config, {})


def train(
    config: FilePath | Settings,
    settings: Settings | None = None,
    *,
    device: str | None = None,
    overwrite: bool = False,
    resume: bool = False,
    verbose: bool = True,
) -> dict[str, float]:
    """Trains from a YAML file or a dict, writes the run folder, and returns the metrics.

    `settings` are as --set takes them: {"train.epochs": 20}. Ctrl-C saves a checkpoint.
    """
    file, keys = _split(config)
    layers = (keys, settings, given({"run.device": device}))
    return run(
        lambda job: _core.train(file, job),
        *layers,
        verbose=verbose,
        overwrite=overwrite,
        resume=resume,
    ).metrics


def tune(
    config: FilePath | Settings,
    settings: Settings | None = None,
    *,
    device: str | None = None,
    overwrite: bool = False,
    verbose: bool = True,
) -> dict[str, float]:
    """Chooses settings on validation data, and writes tuned.yaml in the run folder."""
    file, keys = _split(config)
    layers = (keys, settings, given({"run.device": device}))
    return run(
        lambda job: _core.tune(file, job), *layers, verbose=verbose, overwrite=overwrite
    ).metrics


def _estimator_for(
    model: h5py.File,
) -> EdgeConvClassifier | EdgeConvRegressor | EdgeConvMultiOutput:
    if "classes" in model:
        return EdgeConvClassifier()
    return EdgeConvRegressor() if "target_names" in model else EdgeConvMultiOutput()


def load(
    path: FilePath,
) -> Embeddings | EdgeConvClassifier | EdgeConvRegressor | EdgeConvMultiOutput:
    """An embeddings.h5, a model.h5, or the run folder that holds one."""
    file = Path(path)
    if file.is_dir():
        file /= "model.h5" if (file / "model.h5").exists() else "embeddings.h5"
    try:
        with h5py.File(file) as stored:
            is_model = stored.attrs.get("format") == "edgestep model"
            model = _estimator_for(stored)
        if is_model:
            model._adopt(file)
            return model
    except (OSError, KeyError) as error:
        raise _core.InputError(f"cannot read {file} as a result of edgestep: {error}") from None
    return Embeddings(file)

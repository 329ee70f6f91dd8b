"""Graph embeddings (Watch Your Step) and EdgeConv networks, on the CPU or a GPU."""

from ._builders import knn_graph, random_walks
from ._classifier import EdgeConvClassifier
from ._core import Error, InputError, Stopped
from ._embeddings import Embeddings, ExplainedLink, Link
from ._multi_output import EdgeConvMultiOutput
from ._regressor import EdgeConvRegressor
from ._runs import load, train, tune
from ._watch_your_step import WatchYourStep

__all__ = [
    "EdgeConvClassifier",
    "EdgeConvMultiOutput",
    "EdgeConvRegressor",
    "Embeddings",
    "Error",
    "ExplainedLink",
    "InputError",
    "Link",
    "Stopped",
    "WatchYourStep",
    "knn_graph",
    "load",
    "random_walks",
    "train",
    "tune",
]

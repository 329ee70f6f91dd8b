"""Makes the library's errors name Python's arguments, where they name flags and keys."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ._core import Error

GRAPH_PARAMETERS = {"data.bipartite": "bipartite", "data.directed": "directed"}
_FLAG = r"(?<![\w'-])--(top|side|skip-unknown|history|search|device|threads|overwrite|format)\b"
_ASSIGNMENT = r"--set ([\w.]+)=(\S*[^\s.,;])"


def _as_settings(assignments: re.Match[str]) -> str:
    pairs = re.findall(_ASSIGNMENT, assignments[0])
    return "settings=" + json.dumps(
        {key: int(value) if value.isdigit() else value.strip("'") for key, value in pairs}
    )


def reword(message: str, parameters: Mapping[str, str]) -> str:
    # The place of a bad value is the assignment that Python made of it.
    message = re.sub(r"^--set '.*?': ", "", message)
    message = re.sub(rf"{_ASSIGNMENT}( {_ASSIGNMENT})*", _as_settings, message)
    message = message.replace("pass --overwrite", "pass overwrite=True")
    message = re.sub(_FLAG, lambda flag: f"`{flag[1].replace('-', '_')}`", message)
    for key, name in parameters.items():
        message = re.sub(rf"(?<![\w.'\"]){key}(?!\w|\.\w)", f"the parameter `{name}`", message)
    return message


@contextmanager
def naming_parameters(parameters: Mapping[str, str] = GRAPH_PARAMETERS) -> Iterator[None]:
    """`parameters` has the name that stands for each of some keys."""
    try:
        yield
    except Error as error:
        error.args = (reword(str(error), parameters),)
        raise

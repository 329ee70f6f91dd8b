"""The library knows a node by its id, which is text. Python's nodes may be any objects."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._core import InputError
from ._memory import as_array, is_instance


def as_number(text: str) -> int | str:
    """The integer that is spelt exactly so, or else the text, as for 007."""
    try:
        number = int(text)
    except ValueError:
        return text
    return number if str(number) == text else text


def _is_missing(node: Any) -> bool:
    return node is None or is_instance(node, "pandas.api.typing", "NAType") or bool(node != node)


def by_id(nodes: Iterable[Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for node in nodes:
        if not isinstance(node, str) and _is_missing(node):
            raise InputError("an id is missing (None or NaN); drop that row, or fill it in")
        if found.setdefault(str(node), node) != node:
            raise InputError(
                f"the nodes {found[str(node)]!r} and {node!r} have one id as text; rename one"
            )
    return found


@dataclass
class Naming:
    """How a graph's ids stand for the user's own nodes."""

    nodes: dict[str, Any] = field(default_factory=dict)
    """The nodes by their ids, where they are not the ids themselves."""
    numbered: bool = False
    """Whether the other nodes are integers."""

    def node(self, text: str) -> Any:
        if text in self.nodes:
            return self.nodes[text]
        return as_number(text) if self.numbered else text

    def id(self, node: object) -> str:
        """A column that once held a NaN has turned its integers into floats, such as 7.0."""
        text = str(node)
        if isinstance(node, float | np.floating) and text not in self.nodes and node.is_integer():
            return str(int(node))
        return text

    def listed(self, nodes: Any) -> list[Any]:
        """Takes one node, or any collection of them, such as a table's only column."""
        if isinstance(nodes, list):
            return nodes
        if hasattr(nodes, "__array__"):
            array = as_array(nodes)
            if array.ndim > 1 and array.size != len(array):
                raise InputError(f"expected nodes, but found the shape {list(array.shape)}")
            return list(array.ravel().tolist())
        is_one = isinstance(nodes, str) or not isinstance(nodes, Iterable)
        return [nodes] if is_one or str(nodes) in self.nodes else list(nodes)

    def like(self, given: Mapping[str, Any]) -> Callable[[str], Any]:
        """Turns ids into nodes of the kind that a question has given, which are by their ids."""
        for text, node in given.items():
            if (text in self.nodes or self.numbered or not self.nodes) and self.node(text) != node:
                return str if isinstance(node, str) else as_number
        return self.node

    def joined(self, other: "Naming") -> "Naming":
        """An id keeps the node that it had."""
        if not self.nodes and not self.numbered:
            return self
        new = {
            text: node
            for text, node in other.nodes.items()
            if not self.numbered or as_number(text) == text
        }
        return Naming(new | self.nodes, self.numbered or other.numbered)

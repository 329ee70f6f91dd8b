import os
from collections.abc import Iterator, Mapping, Set
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._attribute_input import hold_attributes
from ._core import InputError
from ._edge_input import EdgeInput, hold_edges
from ._ids import Naming
from ._jobs import FilePath, Settings, run
from ._memory import Held
from ._tables import Table, is_table
from ._wording import naming_parameters

Side: TypeAlias = Literal["either", "source", "target"]
E = TypeVar("E", bound="Embeddings")

FEW_NODES = 16
"""A question about so few is answered before anyone could press Ctrl-C."""


class Link(NamedTuple):
    source: Any
    target: Any
    rank: int
    score: float


class ExplainedLink(NamedTuple):
    source: Any
    target: Any
    rank: int
    score: float
    because: Any
    """The source's own neighbour that adds most to the score, or None if it has none."""


def _side(name: str | None) -> _core.Side:
    try:
        return _core.Side[name or "either"]
    except KeyError:
        raise InputError(f"`side` must be source, target or either, not {name!r}") from None


def _as_pairs(history: Any, nodes: list[Any] | None, side: Side) -> Any:
    """Takes a dict of each node's neighbours, or one node's list of them, as pairs."""
    if isinstance(history, list | tuple | Set | Iterator):
        history = list(history) or {}
    is_flat = getattr(history, "ndim", None) == 1 or (
        isinstance(history, list) and not isinstance(history[0], list | tuple | np.ndarray)
    )
    if is_flat:
        if nodes is None or len(nodes) != 1:
            raise InputError(
                "a `history` that only lists neighbours needs one node to be named, as in "
                "recommend('ann', history=[...]); for several, pass pairs or a dict"
            )
        history = {nodes[0]: history}
    if not isinstance(history, Mapping):
        return history
    pairs = [(node, other) for node, own in history.items() for other in Naming().listed(own)]
    if not pairs:
        raise InputError("`history` is empty; give at least one edge")
    return [pair[::-1] for pair in pairs] if side == "target" else pairs


def _has_two_columns(edges: Any) -> bool:
    if is_table(edges):
        return len(Table(edges).labels) == 2
    if isinstance(edges, list):
        return all(len(edge) == 2 for edge in edges)
    return isinstance(edges, np.ndarray) and edges.shape[1:] == (2,)


class Embeddings:
    """Node embeddings with their graph, in memory. Row i of `vectors` is that of `ids[i]`.

    A question may give a node as its id, which is text, or as an integer. The nodes of its answer
    are then of the same kind.
    """

    _stored: _core.NodeEmbeddings
    _naming = Naming()
    threads: int | None = None

    def __init__(self, file: FilePath) -> None:
        self.file = Path(file).absolute()
        self._stored = run(lambda job: _core.NodeEmbeddings.open(self.file, job))
        self.purpose: str | None = self._stored.purpose()

    @property
    def _library(self) -> _core.NodeEmbeddings:
        return self._stored

    # The library holds all of these, so a copy is made only when one is asked for.

    @cached_property
    def ids(self) -> list[str]:
        return self._library.ids()

    @cached_property
    def vectors(self) -> NDArray[np.float32]:
        return self._library.vectors()

    @cached_property
    def attention(self) -> NDArray[np.float32]:
        return self._library.attention().ravel()

    @cached_property
    def sides(self) -> NDArray[np.uint8] | None:
        sides = self._library.sides().ravel()
        return sides if len(sides) else None

    def _without_copies(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the bytes of an embeddings.h5, so later versions can upgrade it."""
        if "_stored" not in vars(self):
            return vars(self)
        state = self._without_copies() | {"_stored": run(lambda job: self._stored.image())}
        if "vectors" in vars(self) and not np.array_equal(self.vectors, self._stored.vectors()):
            state["vectors"] = self.vectors  # The user has changed them.
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_stored" in state:
            self._stored = run(lambda job: _core.NodeEmbeddings.of_image(state["_stored"], job))

    def similar(
        self,
        node: object,
        top: int = 10,
        side: Side = "either",
        *,
        among: Any = None,
        exclude: Any = None,
        skip_unknown: bool = False,
        device: str = "cpu",
        search: str = "exact",
        settings: Settings | None = None,
    ) -> list[Link]:
        """The nearest other nodes by cosine: of this node, of a list of nodes, or for None of all.

        The options are those of `recommend`.
        """
        query = self._query(top, side, skip_unknown, device, search)
        return self._rank(True, self._asked(node), query, among, exclude, None, settings)

    @overload
    def recommend(
        self,
        nodes: Any = None,
        top: int = 10,
        side: Side = "either",
        *,
        explain: Literal[True],
        **options: Any,
    ) -> list[ExplainedLink]: ...

    @overload
    def recommend(
        self, nodes: Any = None, top: int = 10, side: Side = "either", **options: Any
    ) -> list[Link]: ...

    def recommend(  # type: ignore[misc]
        self,
        nodes: Any = None,
        top: int = 10,
        side: Side = "either",
        *,
        history: Any = None,
        explain: bool = False,
        among: Any = None,
        exclude: Any = None,
        skip_unknown: bool = False,
        device: str = "cpu",
        search: str = "exact",
        settings: Settings | None = None,
    ) -> list[Any]:
        """The likeliest new links of a node, of a list of nodes, or for None of all.

        With a `history`, the lists are for its sources, new or not, and from its edges alone. It is
        a graph as `fit` takes one, a dict of each node's neighbours, or one node's list of them.
        `explain` gives each link a `because`. `among` has the nodes that may be answered, and
        `exclude` pairs that may not; either may be a path. `skip_unknown` counts unknown nodes in a
        warning. `settings` say how to read a table, as {"history.source": "user"} does.
        `search` may be "approximate" or "auto", which speed up a question about very many nodes.
        """
        query = self._query(top, side, skip_unknown, device, search)
        query.explain = bool(explain)
        asked = self._asked(nodes)
        if history is not None:
            history = _as_pairs(history, asked, side)
        return self._rank(False, asked, query, among, exclude, history, settings)

    def _asked(self, nodes: Any) -> list[Any] | None:
        return None if nodes is None else self._naming.listed(nodes)

    @staticmethod
    def _query(top: int, side: Side, skip_unknown: bool, device: str, search: str) -> _core.Query:
        if not isinstance(top, int | np.integer):
            raise InputError(f"`top` must be an integer, not {top!r}")
        query = _core.Query()
        query.top, query.side, query.device = min(int(top), 1 << 62), _side(side), device
        query.skip_unknown, query.search = bool(skip_unknown), search
        return query

    def _hold(
        self, edges: Any, section: str, settings: Settings | None, weighted: bool = False
    ) -> EdgeInput:
        """Takes edges as the graph's own were taken."""
        has_sides = self.sides is not None
        return hold_edges(edges, weighted, has_sides, settings, section, self._library.columns())

    def _hold_history(self, history: Any, settings: Settings | None) -> EdgeInput:
        weighted = (settings or {}).get("history.weighted")
        if weighted is None and _has_two_columns(history):
            weighted = False
        held = self._hold(
            history, "history", settings, self._library.weighted() and weighted is not False
        )
        held.keys["weighted"] = "auto" if weighted is None else weighted
        return held

    def _rank(
        self,
        by_cosine: bool,
        nodes: list[Any] | None,
        query: _core.Query,
        among: Any,
        exclude: Any,
        history: Any,
        settings: Settings | None,
    ) -> list[Any]:
        library, naming = self._library, self._naming
        ids = None if nodes is None else [naming.id(node) for node in nodes]
        given = dict(zip(ids or (), nodes or (), strict=True))
        if isinstance(exclude, list | tuple | Set | Iterator):
            exclude = list(exclude) or None
        keys: dict[str, Any] = {}
        with naming_parameters():
            if isinstance(among, str | os.PathLike):
                keys["among.file"] = among
            elif among is not None:
                listed = np.array([naming.id(node) for node in naming.listed(among)], object)
                keys["among.file"] = Held("among", {"id": listed}, is_table=True)
            if exclude is not None:
                pairs = self._hold(exclude, "exclude", settings)
                keys |= pairs.settings("exclude") | {"exclude.file": pairs.file}
            if history is not None:
                edges = self._hold_history(history, settings)
                keys |= edges.settings("history") | {"history.file": edges.file}
                given = ({"0": 0} if edges.naming.numbered else edges.naming.nodes) | given
            rows = run(
                lambda job: library.rank(by_cosine, ids, query, self.threads or 0, job),
                settings,
                keys,
                inputs=keys.values(),
                is_brief=not keys and ids is not None and len(ids) <= FEW_NODES,
            )
        node = naming.like(given)
        links = [
            Link(given[source] if source in given else node(source), node(target), rank, score)
            for source, target, rank, score, _ in rows
        ]
        if not query.explain:
            return links
        reasons = (node(row[-1]) if row[-1] else None for row in rows)
        return [ExplainedLink(*link, because) for link, because in zip(links, reasons, strict=True)]

    def score(self, pairs: Any, *, settings: Settings | None = None) -> NDArray[np.float64]:
        """Each pair's link score, or NaN where a node is unknown."""
        library = self._library
        with naming_parameters():
            held = hold_edges(pairs, settings=settings, section="pairs", earlier=library.columns())
            scores = run(
                lambda job: library.score(held.file, self.threads or 0, job),
                settings,
                held.settings("pairs"),
                inputs=[held.file],
            )
        return np.array(scores)

    @cached_property
    def _rows(self) -> tuple[dict[str, int], dict[str, int]]:
        """Each side's rows, by id."""
        rows: tuple[dict[str, int], dict[str, int]] = ({}, {})
        sides = [0] * len(self.ids) if self.sides is None else self.sides.tolist()
        for row, (text, side) in enumerate(zip(self.ids, sides, strict=True)):
            rows[side][text] = row
        return rows

    def transform(self, nodes: Any, side: str | None = None) -> NDArray[np.float32]:
        """These nodes' embeddings. `side` is needed if both sides of a bipartite graph have one."""
        which = _side(side) if self.sides is not None else _core.Side.either
        sides = self._rows if which == _core.Side.either else [self._rows[which.value - 1]]
        chosen = []
        for node in self._naming.listed(nodes):
            text = self._naming.id(node)
            rows = [own[text] for own in sides if text in own]
            if not rows:
                first = self._naming.node(self.ids[0])
                raise InputError(f"the graph has no node {node!r}; its first is {first!r}")
            if len(rows) > 1:
                raise InputError(
                    f"both sides of the graph have a node {node!r}; set side to source or target"
                )
            chosen += rows
        return self.vectors[chosen]

    def extend(
        self: E,
        edges: Any = None,
        output: FilePath | None = None,
        settings: Settings | None = None,
        *,
        attributes: Any = None,
        overwrite: bool = False,
    ) -> E:
        """A copy with new nodes, each placed by its edges, its attributes or both.

        Both are given as `fit` takes them. The copy is also saved, if there is an `output`.
        """
        library = self._library
        if edges is None and attributes is None:
            raise InputError("extend needs `edges`, `attributes` or both")
        weighted = bool((settings or {}).get("data.weighted", library.weighted()))
        with naming_parameters({"data.attributes": "attributes"}):
            held = self._hold("" if edges is None else edges, "data.edges", settings, weighted)
            known = hold_attributes(attributes, settings)
            grown = run(
                lambda job: library.extended(held.file, job),
                settings,
                held.settings("data.edges"),
                known.keys,
                inputs=[held.file, *known.files],
            )
        copy = object.__new__(type(self))
        vars(copy).update(self._without_copies())
        vars(copy).pop("file", None)
        copy._stored = grown
        copy._naming = self._naming.joined(held.naming).joined(known.naming)
        if output is not None:
            copy.save(output, overwrite=overwrite)
            copy.file = Path(output).absolute()
        return copy

    def save(self, file: FilePath, *, overwrite: bool = False) -> None:
        """Writes an embeddings.h5, for `load` and the commands."""
        library = self._library
        with naming_parameters():
            run(lambda job: library.save(file, job), overwrite=overwrite)

    def export(self, format: str, output: FilePath, *, overwrite: bool = False) -> None:
        """As word2vec, tsv, npy, parquet or projector."""
        library = self._library
        with naming_parameters():
            run(lambda job: library.export(format, output, job), overwrite=overwrite)

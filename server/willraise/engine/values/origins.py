"""What a value rests on: the places where it was written, and assumptions."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from willraise.base.findings import Span

if TYPE_CHECKING:
    from willraise.sources import ModuleFile, Parsed


class Origin:
    """One thing that a value was computed from."""

    __slots__ = ()


Deps: TypeAlias = frozenset[Origin]
NO_DEPS: Deps = frozenset()


class Written(Origin):
    """A literal, keyword or command word in one of the user's files.

    `place` is a span, or a parsed file and a node of it. `value` is the host value of a constant
    or the name of a keyword. `data` marks a file that the program reads, such as a config.json.
    """

    __slots__ = ("data", "place", "value")

    def __init__(
        self, place: Span | tuple[Parsed, ast.AST], value: object = None, data: bool = False
    ) -> None:
        self.place = place
        self.value = value
        self.data = data

    @property
    def node(self) -> ast.AST | None:
        """The syntax node, for a place in Python source."""
        return None if isinstance(self.place, Span) else self.place[1]

    @property
    def span(self) -> Span:
        """Where it was written."""
        if isinstance(self.place, Span):
            return self.place
        parsed, node = self.place
        return parsed.lines.node_span(node)


@dataclass(frozen=True, slots=True)
class Assumption(Origin):
    """Something taken for granted, which turns an error into a warning."""

    text: str
    """A clause that follows "assuming that"."""
    variable: str | None = None
    """The environment variable taken to be unset, if that is the assumption."""
    placeholder: bool = False
    """Whether the value is a made-up stand-in, which must not itself decide a raise."""


@dataclass(frozen=True, slots=True)
class Shared(Origin):
    """A module's or a class's container or object, which other code might change."""

    file: ModuleFile
    name: str
    """The variable or attribute that holds it. With none, it is the module itself."""
    attribute: str | None = None
    """For an object, the attribute that they might assign. With none, only its name is meant."""
    is_inner: bool = False
    """Whether it is inside the container of that name."""
    is_open: bool = False
    """Whether what its own module adds to it has been taken into account."""


DEFAULTED: Deps = frozenset({Origin()})
"""Marks a default that applied because the caller left an argument out."""


MANY_PLACES = Origin()
"""Stands for more written places than are worth keeping, which may be any."""
MOST_DEPS = 200


def thinned(deps: Deps) -> Deps:
    """The deps, with `MANY_PLACES` for the written ones if there are too many."""
    if len(deps) <= MOST_DEPS:
        return deps
    return frozenset({MANY_PLACES, *(dep for dep in deps if type(dep) is not Written)})


def written(deps: Iterable[Origin]) -> list[Written]:
    """The written places among `deps`, in reading order."""
    return sorted((dep for dep in deps if isinstance(dep, Written)), key=lambda dep: dep.span)


def assumptions(deps: Iterable[Origin]) -> frozenset[Assumption]:
    """The assumptions among `deps`."""
    return frozenset(dep for dep in deps if isinstance(dep, Assumption))

"""A function's parameters in an outline, which are parsed when they are first looked at."""

from __future__ import annotations

import ast
import weakref
from typing import Any, cast

from willraise.sources.parsing.cpython import parse_strictly
from willraise.sources.parsing.skeleton import Cut
from willraise.sources.parsing.tolerant import Parsed

_KEYWORD = "def f"


class WaitingParameters(ast.arguments):
    """Stands in for an `ast.arguments`, and turns into one when any field is read."""

    __slots__ = ()

    def __init__(self, source: str, place: Cut, owner: weakref.ref[Parsed]) -> None:
        self.waiting = source, place, owner

    def become(self, parsed: ast.arguments) -> None:
        """Takes the fields of the real node."""
        self.__dict__ = dict(vars(parsed))
        cast(Any, self).__class__ = ast.arguments

    def parse(self) -> ast.arguments:
        """The real node. Parameters that don't parse accept anything."""
        source, (start, end, line), owner = self.waiting
        column = len(source[source.rfind("\n", 0, start) + 1 : start].encode("utf-8", "replace"))
        # Blank lines and spaces put each node in its own place.
        header = "\n" * (line - 1) + _KEYWORD.ljust(column)
        tree = parse_strictly(f"{header}{source[start:end]}: 0")
        if tree is None:
            tree = ast.parse(f"{header}(*args, **kwargs): 0")
            if parsed := owner():
                lines = line, line + source.count("\n", start, end)
                parsed.broken = tuple(sorted((*parsed.broken, lines)))
        return cast(ast.FunctionDef, tree.body[0]).args


def _field(name: str) -> property:
    def read(node: WaitingParameters) -> object:
        node.become(node.parse())
        return getattr(node, name)

    return property(read)


# Visitors such as `ast.unparse` pick their method by the name of a node's class.
WaitingParameters.__name__ = ast.arguments.__name__
for _name in ast.arguments._fields:
    setattr(WaitingParameters, _name, _field(_name))

"""The path to a known raise, so that a second run can pass over what lies beside it."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from willraise.engine.values import containers
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.kinds import Function
from willraise.engine.values.origins import Written

if TYPE_CHECKING:
    from willraise.engine.checking.checker import Failure


@dataclass(frozen=True)
class RaisePath:
    """The functions that lead to some raises, and the places of the values that decide them."""

    functions: frozenset[ast.AST]
    places: frozenset[object]
    uses_objects: bool
    """Whether a failing operation is given an instance, which an earlier call may have shaped."""

    def passes_by(self, function: Function, arguments: Arguments) -> bool:
        """Whether a call of a library's function is given none of those values."""
        if function.node in self.functions or function.scope.module.users:
            return False
        given = (containers.deep_deps(value, 3) for value in arguments.values())
        return not any(
            type(dep) is Written and _place(dep) in self.places for deps in given for dep in deps
        )


def path_to(failures: Sequence[Failure]) -> RaisePath | None:
    """None if some raise is decided by no written value, but by an omission for instance."""
    functions: set[ast.AST] = set()
    places: set[object] = set()
    for verdict in (failure.verdict for failure in failures):
        written = {_place(dep) for dep in verdict.deciding if type(dep) is Written}
        if not written:
            return None
        places |= written
        frames = [verdict.root.frame, *(place.frame for place in verdict.trace)]
        functions.update(frame.function.node for frame in frames if frame.function)
    return RaisePath(frozenset(functions), frozenset(places), any(f.uses_objects for f in failures))


def _place(written: Written) -> object:
    return written.node or written.span

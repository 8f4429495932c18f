"""Which statements of a module's or a class's body bind or change each name."""

from __future__ import annotations

import ast
from collections import Counter
from functools import cached_property

from willraise.engine.syntax.nodes import (
    DEFINITIONS,
    bound_names,
    changed_names,
    is_for_checkers,
    is_main_guard,
    statements_in,
)

_ASSIGNING = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.For)


class Bindings:
    """An index of a body. Statements are given by their position in it."""

    def __init__(self, body: list[ast.stmt]) -> None:
        self.body = body
        self.binders: dict[str, list[int]] = {}
        """The statements that bind each name, in the order of the names' first binding."""
        self.changers: dict[str, list[int]] = {}
        self.stars: list[ast.ImportFrom] = []
        self.possible_stars: list[ast.ImportFrom] = []
        """Those that stand under a condition or a handler."""
        self.has_run_stars = False
        """Whether any of `stars` is run, and not only there for type checkers."""
        for position, statement in enumerate(body):
            self._index(position, statement)

    def statements_of(self, name: str) -> list[ast.stmt]:
        """The statements that bind a name."""
        return [self.body[position] for position in self.binders.get(name, ())]

    @cached_property
    def reassigned(self) -> frozenset[str]:
        """The variables that functions may find in more than one state while a script runs."""
        variables = (s for s in self.body if isinstance(s, _ASSIGNING))
        counts = Counter(name for each in variables for name in set(bound_names([each])))
        names = {name for name, count in counts.items() if count > 1}
        for statement in filter(is_main_guard, self.body):
            names.update(bound_names([statement]))
            names.update(name for name in changed_names(statement) if name in counts)
        return frozenset(names)

    def _index(self, position: int, statement: ast.stmt) -> None:
        if isinstance(statement, (*DEFINITIONS, ast.ClassDef)):
            self.binders.setdefault(statement.name, []).append(position)
            return
        if is_main_guard(statement):
            return
        for part in statements_in([statement]):
            for name in _bound_by(part):
                if name == "*":
                    assert isinstance(part, ast.ImportFrom)
                    self.stars.append(part)
                    is_for_typing = is_for_checkers(statement) and part in statement.body
                    self.has_run_stars |= not is_for_typing
                    self.possible_stars += [] if is_for_typing or part is statement else [part]
                elif position not in self.binders.setdefault(name, []):
                    self.binders[name].append(position)
        for name in changed_names(statement):
            self.changers.setdefault(name, []).append(position)


def _bound_by(statement: ast.stmt) -> list[str]:
    """The names that one statement binds, not counting the statements inside it."""
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
    if isinstance(statement, (*DEFINITIONS, ast.ClassDef)):
        return [statement.name]
    if isinstance(statement, ast.Assign):
        target = statement.targets[0]
        if len(statement.targets) == 1 and isinstance(target, ast.Name):
            return [target.id]
        return bound_names(statement.targets)
    if isinstance(statement, ast.AnnAssign):
        target = statement.target
        return [target.id] if statement.value and isinstance(target, ast.Name) else []
    if isinstance(statement, ast.AugAssign | ast.For):
        return bound_names([statement.target])
    if isinstance(statement, ast.With):
        return bound_names(statement.items)
    if isinstance(statement, ast.If | ast.While):
        return bound_names([statement.test])
    if isinstance(statement, ast.Match):
        return bound_names(case.pattern for case in statement.cases)
    name = getattr(statement, "name", None)  # A `type` statement, from Python 3.12 on.
    return [name.id] if isinstance(name, ast.Name) else []

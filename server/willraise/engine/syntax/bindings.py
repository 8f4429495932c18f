"""Which statements of a module's or a class's body bind or change each name."""

from __future__ import annotations

import ast

from willraise.engine.syntax.nodes import (
    DEFINITIONS,
    bound_names,
    changed_names,
    is_main_guard,
    last_name,
    statements_in,
)


class Bindings:
    """An index of a body. Statements are given by their position in it."""

    def __init__(self, body: list[ast.stmt]) -> None:
        self.body = body
        self.binders: dict[str, list[int]] = {}
        """The statements that bind each name, in the order of the names' first binding."""
        self.changers: dict[str, list[int]] = {}
        self.stars: list[ast.ImportFrom] = []
        self.has_run_stars = False
        """Whether any of `stars` is run, and not only there for type checkers."""
        for position, statement in enumerate(body):
            self._index(position, statement)

    def statements_of(self, name: str) -> list[ast.stmt]:
        """The statements that bind a name."""
        return [self.body[position] for position in self.binders.get(name, ())]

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
                    is_for_typing = isinstance(statement, ast.If) and part in statement.body
                    test = last_name(statement.test) if isinstance(statement, ast.If) else ""
                    self.has_run_stars |= not (is_for_typing and test == "TYPE_CHECKING")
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
    if isinstance(statement, ast.If):
        return bound_names([statement.test])
    name = getattr(statement, "name", None)  # A `type` statement, from Python 3.12 on.
    return [name.id] if isinstance(name, ast.Name) else []

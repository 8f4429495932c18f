"""Checks the keys that a dict gets under a condition, where it is then passed as `**options`."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from willraise.engine.checking import muting
from willraise.engine.syntax.nodes import nodes_in
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import Maybe, Value
from willraise.engine.values.origins import Assumption, written

if TYPE_CHECKING:
    from willraise.engine.checking.checker import Checker

SUPPOSED_STEPS = 10_000
MAX_KEYS = 12


def check(checker: Checker, node: ast.Call, frame: Frame, callee: Value, given: Arguments) -> None:
    """Tries a call with each such key. A failure that one causes is a warning where it is added."""
    tables = [keyword.value for keyword in node.keywords if keyword.arg is None]
    names = [name for name, value in given.keywords.items() if type(value) is Maybe]
    for name in names[:MAX_KEYS] if len(tables) == 1 else ():
        for place in written(given.name_deps(name)):
            if place.node is not None and _is_free(checker, frame, tables[0], place.node):
                _try(checker, node, callee, given, name, place.node)


def _try(
    checker: Checker, node: ast.Call, callee: Value, given: Arguments, name: str, key: ast.AST
) -> None:
    value, count = given.keywords[name], len(checker.failures)
    assert type(value) is Maybe
    arguments = given.with_args(given.args)
    arguments.keywords = {**given.keywords, name: value.value}
    assumption = Assumption(f"the line that adds {name!r} is run")
    checker.suppose(node, lambda: callee, arguments, assumption, SUPPOSED_STEPS)
    own = given.name_deps(name) | value.value.deps
    caused = [f for f in checker.failures[count:] if not own.isdisjoint(f.blame.culprits[:1])]
    checker.failures[count:] = caused
    for failure in caused:
        culprit = failure.blame.culprits[0].node
        is_beside = getattr(culprit, "lineno", 0) == getattr(key, "lineno", 0)
        failure.blame.node = culprit if is_beside else key


def _is_free(checker: Checker, frame: Frame, table: ast.expr, key: ast.AST) -> bool:
    """Whether a key goes straight into a dict, under conditions that say nothing of the call."""
    assert frame.module.parsed is not None
    scope = frame.function.node if frame.function else frame.module.parsed.tree
    nodes = nodes_in(ast.iter_child_nodes(scope))
    spelt = ast.dump(table)
    parts = (node for node in nodes if isinstance(node, ast.Attribute | ast.Subscript))
    uses = [node for node in parts if ast.dump(node.value) == spelt]
    if any(getattr(n, "attr", "") == "pop" or type(getattr(n, "ctx", 0)) is ast.Del for n in uses):
        return False
    adders = [n for n in nodes if isinstance(n, ast.Assign | ast.Expr) and key in ast.walk(n)]
    if not adders or set(uses).isdisjoint(ast.walk(adders[0])):
        return False
    tests = [n.test for n in nodes if isinstance(n, ast.If) and adders[0] in ast.walk(n)]
    guards = [guard.node for guard in checker.unknown_guards() if guard.frame is frame]
    if not tests or not set(_subjects(tests)).isdisjoint(_subjects(guards)):
        return False
    return not any(muting.is_probe(checker.run, frame, test) for test in tests)


def _subjects(tests: list[ast.expr] | list[ast.AST]) -> Iterator[str]:
    """The variables and attributes that some conditions look at."""
    nodes = nodes_in(tests)
    inner = {node.value for node in nodes if type(node) is ast.Attribute}
    named = (node for node in nodes if isinstance(node, ast.Name | ast.Attribute))
    return (ast.unparse(node) for node in named if node not in inner)

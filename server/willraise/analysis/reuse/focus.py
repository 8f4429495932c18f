"""The functions that have to be evaluated to answer a question about some lines."""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from willraise.engine.checking.units import Body, UnitResult
from willraise.engine.syntax.nodes import DEFINITIONS, bound_names, changed_names, last_name
from willraise.sources import Parsed
from willraise.sources.parsing.walking import first_line, lines_naming, nodes_on

_FEW_NAMES = 8
"""So few are found sooner in the text than in the tree."""


def in_focus(
    parsed: Parsed, bodies: list[Body], lines: Sequence[int], top: UnitResult
) -> list[Body]:
    """The functions around some lines, those inside them, and those that a change there reaches."""
    lines = sorted(lines)
    around = [body for body in holding(bodies, lines) if not _is_inner(body)]
    names = {body.node.name for body in around}
    names.update(p.name for body in around if body.node.name.startswith("__") for p in body.parents)
    covered = {line for body in around for line in _among(lines, body.node)}
    if outside := [line for line in lines if line not in covered]:
        if top.environ or top.patches:
            return bodies
        names |= _reached(parsed.tree.body, outside)
    naming = lines_naming(parsed, names) if len(names) <= _FEW_NAMES else None
    roots = {body.node for body in around}

    def is_concerned(body: Body) -> bool:
        nodes = ast.walk(body.node) if naming is None else nodes_on([body.node], naming)
        is_inside = body.node in roots or not roots.isdisjoint(body.parents)
        is_member = bool(outside) and any(parent.name in names for parent in body.parents)
        return is_inside or is_member or any(last_name(node) in names for node in nodes)

    return list(filter(is_concerned, bodies))


def holding(bodies: Iterable[Body], lines: Sequence[int]) -> list[Body]:
    """The functions that have any of some lines, which are in order."""
    return [body for body in bodies if _among(lines, body.node)]


def _reached(block: list[ast.stmt], lines: Sequence[int]) -> set[str]:
    """The globals whose values may rest on the top-level statements at some lines."""
    readers: dict[str, list[ast.stmt]] = {}
    read: dict[ast.stmt, set[str]] = {}
    for statement in block:
        read[statement] = {node.id for node in ast.walk(statement) if type(node) is ast.Name}
        for name in read[statement]:
            readers.setdefault(name, []).append(statement)
    assignments = (each for each in block if isinstance(each, ast.Assign | ast.AnnAssign))
    variables = set(bound_names(assignments))
    waiting = [each for each in block if _among(lines, each, first_line(each))]
    names: set[str] = set()
    while waiting:
        statement = waiting.pop()
        # A call may change any object that it is given.
        given = set() if isinstance(statement, DEFINITIONS) else read[statement] & variables
        for name in {*bound_names([statement]), *changed_names(statement), *given} - names:
            names.add(name)
            waiting += (each for each in readers.get(name, ()) if each is not statement)
    return names


def _is_inner(body: Body) -> bool:
    return any(isinstance(parent, DEFINITIONS) for parent in body.parents)


def _among(lines: Sequence[int], node: ast.stmt, first: int | None = None) -> Sequence[int]:
    start, end = first or node.lineno, node.end_lineno or node.lineno
    return lines[bisect_left(lines, start) : bisect_left(lines, end + 1)]

"""The functions that have to be evaluated to answer a question about one line."""

from __future__ import annotations

import ast

from willraise.engine.checking.units import Body
from willraise.engine.syntax.nodes import last_name
from willraise.sources import Parsed
from willraise.sources.parsing.walking import lines_naming, nodes_on


def in_focus(parsed: Parsed, bodies: list[Body], line: int | None) -> list[Body]:
    """The function around a line, those inside it and those that mention it; else all of them."""
    around = next((body for body in bodies if line and _holds(body.node, line)), None)
    if around is None:
        return bodies
    names = {around.node.name}
    if around.node.name.startswith("__"):
        names |= {parent.name for parent in around.parents}
    lines = lines_naming(parsed, names)
    return [
        body
        for body in bodies
        if _holds(around.node, body.node.lineno)
        or any(last_name(node) in names for node in nodes_on([body.node], lines))
    ]


def _holds(node: ast.stmt, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or node.lineno)

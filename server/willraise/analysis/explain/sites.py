"""The statements of a file that write a message, and the wording of each."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from willraise.analysis.explain.wordings import HOLE, LEAST
from willraise.sources import Sources

Function = ast.FunctionDef | ast.AsyncFunctionDef
Scopes = tuple[ast.ClassDef | Function, ...]
_PLACEHOLDER = re.compile(r"%[-#0-9.]*[srdfgi]|\{[^{}]*\}")
_DEPTH = 30


class Role(StrEnum):
    """What a statement has to do with an error."""

    RAISED = "raised"
    RETURNED = "returned"
    WRITTEN = "written"
    """It logs the message, stores it or hands it on."""
    DECLARED = "declared"
    """It declares the field whose value was refused."""


@dataclass(frozen=True)
class Site:
    """A statement, and what surrounds it."""

    path: Path
    node: ast.stmt
    scopes: Scopes
    guard: ast.stmt
    """The `if` or `try` that leads straight to it, else the statement itself."""
    role: Role
    wording: str = HOLE

    @property
    def function(self) -> str:
        return ".".join(scope.name for scope in self.scopes)

    @property
    def condition(self) -> ast.expr | None:
        return self.guard.test if isinstance(self.guard, ast.If | ast.Assert) else None

    @property
    def template(self) -> str:
        """The message, with `{}` for what is only known at run time."""
        return re.sub(f"{HOLE}+", "{}", self.wording)


class _Text(NamedTuple):
    """What a variable holds, and the statements that put it there."""

    wording: str
    statements: tuple[ast.stmt, ...]


def sites_in(sources: Sources, path: Path | None) -> list[Site]:
    """Every `raise` and `assert` of a file, and every other statement that holds some text."""
    parsed = sources.parse(path) if path else None
    if parsed is None:
        return []
    sites: list[Site] = []
    used: set[ast.stmt] = set()
    pending: list[tuple[ast.AST, Scopes, ast.stmt | None, dict[str, _Text]]]
    pending = [(parsed.tree, (), None, {})]
    while pending:
        node, scopes, guard, texts = pending.pop()
        if isinstance(node, ast.ClassDef | Function):
            scopes, guard = (*scopes, node), None
        elif isinstance(node, ast.If | ast.Try):
            guard = node
        elif isinstance(node, ast.stmt) and (role := _role_of(node)):
            reader = _Reader(texts)
            own_guard = node if isinstance(node, ast.Assert) else guard or node
            wordings = reader.read(node) or ([HOLE] if role is Role.RAISED else [])
            sites += (Site(parsed.path, node, scopes, own_guard, role, each) for each in wordings)
            # A message that is built in a variable is shown where it is used.
            used.update(reader.statements)
            continue
        for _, block in reversed(list(ast.iter_fields(node))):
            if isinstance(block, list):
                inner, kinds = dict(texts), ast.stmt | ast.ExceptHandler | ast.match_case
                pending += [(n, scopes, guard, inner) for n in block[::-1] if isinstance(n, kinds)]
    return [site for site in sites if site.node not in used]


def _role_of(node: ast.stmt) -> Role | None:
    match node:
        case ast.Raise() | ast.Assert():
            return Role.RAISED
        case ast.Return() | ast.Expr(ast.Yield()):
            return Role.RETURNED
        case ast.Expr(ast.Constant()):
            return None
        case ast.Expr() | ast.Assign() | ast.AnnAssign() | ast.AugAssign():
            return Role.WRITTEN
    return None


class _Reader:
    """Reads one statement, given the texts of the variables that are certainly set before it."""

    def __init__(self, texts: dict[str, _Text]) -> None:
        self.texts = texts
        self.statements: list[ast.stmt] = []
        """Those whose text this one uses."""

    def read(self, node: ast.stmt) -> list[str]:
        part = {ast.Raise: "exc", ast.Assert: "msg"}.get(type(node), "value")
        value = getattr(node, part)
        wordings = [each for each in self._wordings(value, 0) if each.strip(HOLE)] if value else []
        match node:
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                self.texts.pop(name, None)
                # A short text is one of several values that a variable can have, not a message.
                if len(wordings) == 1 and len(wordings[0]) >= 2 * LEAST:
                    self.texts[name] = _Text(wordings[0], (*self.statements, node))
            case ast.AugAssign(ast.Name(name)) if before := self.texts.get(name):
                wording = HOLE.join([before.wording, *wordings[:1]])
                self.texts[name] = _Text(wording, (*before.statements, node))
        if isinstance(node, ast.Raise | ast.Assert):
            return wordings
        return [each for each in wordings if len(each) >= LEAST]

    def _wordings(self, node: ast.AST, depth: int) -> Iterator[str]:
        """Each text in an expression, however deep in calls and containers."""
        if (wording := self._joined(node, depth)).strip(HOLE):
            yield wording
        elif depth < _DEPTH:
            for child in ast.iter_child_nodes(node):
                if not (isinstance(node, ast.Attribute | ast.Compare | ast.Subscript)):
                    yield from self._wordings(child, depth + 1)

    def _joined(self, node: ast.AST, depth: int) -> str:
        match node:
            case _ if depth > _DEPTH:
                pass
            case ast.Constant(str(text)):
                return text
            case ast.JoinedStr(parts):
                return "".join(self._joined(part, depth + 1) for part in parts)
            case ast.FormattedValue(ast.Name() as name):
                return HOLE + self._joined(name, depth + 1)
            case ast.BinOp(left, ast.Add(), right):
                return self._joined(left, depth + 1) + self._joined(right, depth + 1)
            case ast.BinOp(text, ast.Mod()) | ast.Call(ast.Attribute(text, "format")):
                return _PLACEHOLDER.sub(HOLE, self._joined(text, depth + 1))
            case ast.Call(_, [ast.Constant(str(text)), _, *_]) if "%" in text:
                return _PLACEHOLDER.sub(HOLE, text)
            case ast.Name(name) if name in self.texts:
                self.statements += self.texts[name].statements
                return self.texts[name].wording + HOLE
        return HOLE

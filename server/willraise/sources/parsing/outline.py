"""Trees whose functions are parsed on first use. Most of a library's never are."""

from __future__ import annotations

import ast
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from willraise.base.text import Text
from willraise.sources.parsing.cpython import parse_strictly, with_plain_line_ends
from willraise.sources.parsing.parameters import WaitingParameters
from willraise.sources.parsing.skeleton import Cut, skeleton_of
from willraise.sources.parsing.tolerant import Parsed, parse_tolerantly

Function = ast.FunctionDef | ast.AsyncFunctionDef


def body_of(node: Function) -> list[ast.stmt]:
    """The statements of a function, which are parsed now if they have not been."""
    body = node.body
    if type(body) is _WaitingBody:
        body = node.body = body.statements()
    return body


def parse_outline(path: Path, text: str) -> Parsed:
    """Parses all but the bodies and parameters of functions, or everything when in doubt."""
    source = with_plain_line_ends(text)
    skeleton = skeleton_of(source)
    tree = parse_strictly(skeleton.text) if skeleton else None
    if skeleton is None or tree is None:
        return parse_tolerantly(path, text)
    parsed = Parsed(path, text, tree)
    owner = weakref.ref(parsed)
    for function in _functions(tree):
        body = skeleton.bodies.get(function.lineno)
        if body and function.body[0].lineno == body.line:
            function.body = _WaitingBody(source, body, owner)
            del skeleton.bodies[function.lineno]
        if parameters := skeleton.parameters.pop(function.lineno, None):
            function.args = WaitingParameters(source, parameters, owner)
    # A stub that is no part of a function was cut from something else.
    return parse_tolerantly(path, text) if skeleton.bodies or skeleton.parameters else parsed


def fill_in(outline: Parsed) -> bool:
    """Gives every function its body, with one parse. False if some part doesn't parse."""
    waiting = {f.lineno: f for f in _functions(outline.tree) if type(f.body) is _WaitingBody}
    if waiting and not outline.broken:
        tree = parse_strictly(with_plain_line_ends(outline.text))
        if tree is None:
            return False
        for function in _functions(tree):
            stub = waiting.get(function.lineno)
            if stub is not None and type(stub.body) is _WaitingBody:
                stub.body = stub.body.statements(function.body)
                if type(stub.args) is WaitingParameters:
                    stub.args.become(function.args)
    return not outline.broken


def hollow_out(parsed: Parsed) -> None:
    """Turns a tree into an outline, which frees most of its memory."""
    if parsed.broken:
        return
    source = with_plain_line_ends(parsed.text)
    starts = (parsed.lines if source is parsed.text else Text(parsed.path, source)).starts
    owner = weakref.ref(parsed)
    for function in _functions(parsed.tree):
        if type(function.body) is not list or getattr(function.body[0], "decorator_list", None):
            continue
        line, last = function.body[0].lineno, function.end_lineno or 0
        start = starts[line - 1]
        indent = source[start : start + function.body[0].col_offset]
        if indent.isspace() and source[start - 2] != "\\":
            end = starts[last] if last < len(starts) else len(source)
            function.body = _WaitingBody(source, Cut(start, end, line), owner)


class _WaitingBody(list[ast.stmt]):
    """Stands in for a body. Code that reads it directly, such as `ast.walk`, gets the real one.

    An empty stand-in would make such code take the function for one that does nothing.
    """

    __slots__ = ("_body", "_owner", "_source", "_statements")

    def __init__(self, source: str, body: Cut, owner: weakref.ref[Parsed]) -> None:
        self._source = source
        self._body = body
        self._owner = owner
        self._statements: list[ast.stmt] | None = None

    def statements(self, parsed: list[ast.stmt] | None = None) -> list[ast.stmt]:
        if self._statements is None:
            self._statements = parsed or self._parse()
            self.extend(self._statements)
        return self._statements

    def __iter__(self) -> Iterator[ast.stmt]:
        return iter(self.statements())

    def __reversed__(self) -> Iterator[ast.stmt]:
        return reversed(self.statements())

    def __len__(self) -> int:
        return len(self.statements())

    def __getitem__(self, index: Any) -> Any:
        return self.statements()[index]

    def __contains__(self, item: object) -> bool:
        return item in self.statements()

    def __eq__(self, other: object) -> bool:
        return self.statements() == other

    def __ne__(self, other: object) -> bool:
        return self.statements() != other

    def __add__(self, other: Any) -> Any:
        return self.statements() + other

    def __radd__(self, other: Any) -> Any:
        return other + self.statements()

    def _parse(self) -> list[ast.stmt]:
        start, end, line = self._body
        # Blank lines put the body on its own lines, at far less cost than renumbering its nodes.
        padded = "if 1:" + "\n" * (line - 1) + self._source[start:end]
        parsed = parse_tolerantly(Path(), padded)
        match parsed.tree.body:
            case [ast.If(body=statements)]:
                broken = parsed.broken
            case _:
                statements = [ast.Pass(lineno=line, col_offset=0, end_lineno=line)]
                broken = ((line, padded.count("\n") + 1),)
        if broken and (owner := self._owner()):
            owner.broken = tuple(sorted((*owner.broken, *broken)))
            owner.broken_locals |= parsed.broken_names
        return statements


def _functions(tree: ast.Module) -> Iterator[Function]:
    pending: list[ast.AST] = list(tree.body)
    while pending:
        node = pending.pop()
        if isinstance(node, Function):
            yield node
        if hasattr(node, "body") or isinstance(node, ast.Match):
            for block in ("body", "orelse", "finalbody", "handlers", "cases"):
                children = getattr(node, block, ())
                if type(children) is list:
                    pending += children

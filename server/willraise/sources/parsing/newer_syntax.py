"""Reads the syntax of Python 3.12 to 3.14 on a Python that doesn't have it.

libcst parses the lines that CPython refuses. Each new construct is overwritten with an old one in
which all that matters keeps its position, and the tree is then mended.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import libcst as cst
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider

from willraise.sources.parsing.logical_lines import LogicalLine, completions

UNKNOWN = "<not evaluated>"
"""A name that nothing binds."""

_Place = tuple[int, int]
"""A line counted from 1, and a column in characters."""


class _Field(NamedTuple):
    conversion: int
    has_format: bool


_Parts = list[str | _Field]


class Lowered:
    """A text in which some lines have been rewritten, and what their nodes stand for."""

    def __init__(self, source: str) -> None:
        self._lines = source.split("\n")
        self._cells: dict[int, list[str]] = {}
        """For each line that is rewritten, what stands in the place of each character."""
        self._strings: dict[_Place, _Parts | None] = {}
        """The parts of each f-string, or None for a template, by line and column in bytes."""
        self._aliases: set[_Place] = set()

    def source(self) -> str:
        """The text as it is now."""
        cells = self._cells
        return "\n".join("".join(cells.get(n, [line])) for n, line in enumerate(self._lines, 1))

    def lower(self, line: LogicalLine) -> None:
        """Rewrites a logical line, if it is valid in a newer Python."""
        text = "\n".join(self._lines[line.first : line.last + 1]) + "\n"
        for before, after in completions(line):
            try:
                module = cst.parse_module(f"{before}{text}{after}")
            except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError):
                continue
            wrapper = MetadataWrapper(module, unsafe_skip_copy=True)
            shift = line.first - before.count("\n")
            module.visit(_Rewriter(self, wrapper.resolve(PositionProvider), shift))
            return

    def mend(self, tree: ast.Module) -> None:
        """Turns the stand-ins in the tree of the rewritten text into what they stand for."""
        for node in ast.walk(tree):
            place = (getattr(node, "lineno", 0), getattr(node, "col_offset", 0))
            if type(node) is ast.Assign and place in self._aliases:
                node.value = ast.copy_location(ast.Name(UNKNOWN, ast.Load()), node.value)
            elif type(node) is ast.List and place in self._strings:
                _become(node, _string(node, self._strings.pop(place)))

    def blank(self, start: _Place, end: _Place, is_bracketed: bool) -> None:
        """Overwrites a stretch with spaces."""
        for number in range(start[0], end[0] + 1):
            line = self._lines[number - 1]
            first, last = start[1] * (number == start[0]), end[1] if number == end[0] else len(line)
            for column in range(first, last):
                self.put((number, column), "")
            if number < end[0] and not is_bracketed:
                self.row(number).append("\\")

    def put(self, place: _Place, text: str) -> None:
        """Overwrites one character, keeping its width in UTF-8."""
        number, column = place
        width = len(self._lines[number - 1][column].encode("utf-8", "replace"))
        self.row(number)[column] = text + " " * (width - len(text.encode("utf-8", "replace")))

    def restore(self, start: _Place, end: _Place) -> None:
        """Takes back what has been put over a stretch."""
        for number in range(start[0], end[0] + 1):
            line = self._lines[number - 1]
            first, last = start[1] * (number == start[0]), end[1] if number == end[0] else len(line)
            self.row(number)[first:last] = line[first:last]

    def note_string(self, start: _Place, parts: _Parts | None) -> None:
        """Says what the list that starts at a place stands for."""
        self._strings[self._in_bytes(start)] = parts

    def note_alias(self, start: _Place) -> None:
        """Says that the assignment at a place stands for a `type` statement."""
        self._aliases.add(self._in_bytes(start))

    def _in_bytes(self, place: _Place) -> _Place:
        return place[0], len(self._lines[place[0] - 1][: place[1]].encode("utf-8", "replace"))

    def row(self, number: int) -> list[str]:
        """What stands in the place of each character of a line."""
        return self._cells.setdefault(number, list(self._lines[number - 1]))


class _Rewriter(cst.CSTVisitor):
    def __init__(self, text: Lowered, ranges: Mapping[cst.CSTNode, CodeRange], shift: int) -> None:
        self._text = text
        self._ranges = ranges
        self._shift = shift

    def on_visit(self, node: cst.CSTNode) -> bool:
        if isinstance(node, cst.TypeParameters):
            self._text.blank(self._span(node.lbracket)[0], self._span(node.rbracket)[1], False)
        elif isinstance(node, cst.TypeAlias):
            self._alias(node)
        elif isinstance(node, cst.FormattedString | cst.TemplatedString | cst.ConcatenatedString):
            self._string(node)
        else:
            if isinstance(node, cst.ExceptHandler | cst.ExceptStarHandler):
                self._handler(node.type)
            return True
        return False

    def _span(self, node: cst.CSTNode) -> tuple[_Place, _Place]:
        start, end = self._ranges[node].start, self._ranges[node].end
        return (start.line + self._shift, start.column), (end.line + self._shift, end.column)

    def _alias(self, node: cst.TypeAlias) -> None:
        """Its value is evaluated only on demand, so that the statement just binds a name."""
        start, end = self._span(node)[0], self._span((node.value, *node.value.rpar)[-1])[1]
        self._text.blank(start, end, is_bracketed=False)
        self._text.put(start, f"{node.name.value}=0")
        for offset in range(1, len(node.name.value) + 2):
            self._text.row(start[0])[start[1] + offset] = ""
        self._text.note_alias(start)

    def _handler(self, classes: cst.BaseExpression | None) -> None:
        if isinstance(classes, cst.Tuple) and not classes.lpar:
            (line, column), (last_line, last) = self._span(classes)
            self._text.row(line)[column - 1] = self._text.row(line)[column - 1].strip() + "("
            self._text.row(last_line)[last - 1] += ")"

    def _string(self, node: cst.BaseString) -> None:
        """Leaves a list of the string's expressions, each where it was."""
        pieces = list(_pieces(node))
        if all(isinstance(piece, cst.SimpleString) for piece in pieces):
            return
        start, end = self._span(pieces[0])[0], self._span(pieces[-1])[1]
        self._text.blank(start, end, is_bracketed=True)
        self._text.put(start, "[")
        self._text.put((end[0], end[1] - 1), "]")
        parts: _Parts = []
        for piece in pieces:
            if isinstance(piece, cst.SimpleString):
                parts.append(str(piece.evaluated_value))
            for part in getattr(piece, "parts", ()):
                parts.append(
                    self._field(part) if hasattr(part, "expression") else _text(piece, part)
                )
        is_template = any(isinstance(piece, cst.TemplatedString) for piece in pieces)
        self._text.note_string(start, None if is_template else parts)

    def _field(self, part: Any) -> _Field:
        expression: cst.BaseExpression = part.expression
        first, last = (*expression.lpar, expression)[0], (expression, *expression.rpar)[-1]
        self._text.restore(self._span(first)[0], self._span(last)[1])
        line, column = self._span(part)[1]
        self._text.put((line, column - 1), ",")
        expression.visit(self)
        conversion = ord(part.conversion) if part.conversion else -1
        return _Field(conversion, part.format_spec is not None or part.equal is not None)


def _pieces(node: cst.BaseExpression) -> Iterator[cst.BaseExpression]:
    if isinstance(node, cst.ConcatenatedString):
        yield node.left
        yield from _pieces(node.right)
    else:
        yield node


def _text(string: Any, part: Any) -> str:
    """The value of a stretch of an f-string between its fields."""
    raw = part.value.replace("{{", "{").replace("}}", "}")
    if "r" in string.prefix or "\\" not in raw:
        return str(raw)
    return str(cst.SimpleString(f"{string.end}{raw} {string.end}").evaluated_value)[:-1]


def _string(node: ast.List, parts: _Parts | None) -> ast.expr:
    unknown = ast.Name(UNKNOWN, ast.Load())
    if parts is None:
        return ast.Call(unknown, node.elts, [])
    values: list[ast.expr] = []
    expressions = iter(node.elts)
    for part in parts:
        if isinstance(part, str):
            values.append(ast.Constant(part))
        else:
            spec = (
                ast.JoinedStr([ast.FormattedValue(unknown, -1, None)]) if part.has_format else None
            )
            values.append(ast.FormattedValue(next(expressions, unknown), part.conversion, spec))
    return ast.JoinedStr(values)


def _become(node: Any, other: ast.expr) -> None:
    vars(node).update(vars(other))
    node.__class__ = type(other)
    del node.elts, node.ctx
    ast.fix_missing_locations(node)

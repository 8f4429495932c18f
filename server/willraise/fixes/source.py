"""A parsed file, as edits need it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cached_property

from willraise.base.findings import Edit
from willraise.base.text import common_length
from willraise.engine.syntax.nodes import DEFINITIONS
from willraise.sources import Parsed
from willraise.sources.parsing.walking import Parents


class Source:
    """Offsets, parents and habits of one Python file."""

    def __init__(self, parsed: Parsed) -> None:
        self.path = parsed.path
        self.text = parsed.text
        self.tree = parsed.tree
        self.lines = parsed.lines
        self._broken = parsed.broken
        self.broken_names = parsed.broken_names

    @cached_property
    def parents(self) -> Parents:
        """The node around each node."""
        return Parents(self.tree)

    @cached_property
    def imports(self) -> list[ast.Import | ast.ImportFrom]:
        """Its import statements, at any depth."""
        return [node for node in self.parents if isinstance(node, ast.Import | ast.ImportFrom)]

    @cached_property
    def newline(self) -> str:
        """The file's line end."""
        found = re.search(r"\r\n|\r|\n", self.text)
        return found[0] if found else "\n"

    @cached_property
    def quote(self) -> str:
        """The quotation mark that the file's short strings use most."""
        starts = [
            self.of(node)[:3]
            for node in self.parents
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]
        marks = [start[:1] for start in starts if start not in ('"""', "'''")]
        return "'" if marks.count("'") > marks.count('"') else '"'

    @cached_property
    def declared_names(self) -> set[str]:
        """The names that are declared global or nonlocal anywhere."""
        statements = (n for n in self.parents if isinstance(n, ast.Global | ast.Nonlocal))
        return {name for statement in statements for name in statement.names}

    @cached_property
    def function_names(self) -> set[str]:
        """The names of all its functions and methods."""
        return {node.name for node in self.parents if isinstance(node, DEFINITIONS)}

    def is_broken(self, line: int) -> bool:
        """Whether a line is in a statement that did not parse."""
        return any(first <= line <= last for first, last in self._broken)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """The nodes around a node, innermost first."""
        while node in self.parents:
            node = self.parents[node]
            yield node

    def statement_of(self, node: ast.AST) -> ast.stmt:
        """The innermost statement that holds a node."""
        return next(each for each in (node, *self.ancestors(node)) if isinstance(each, ast.stmt))

    def is_inside(self, node: ast.AST, outer: ast.AST) -> bool:
        """Whether a node is `outer` or part of it."""
        return node is outer or outer in self.ancestors(node)

    def comes_before(self, statement: ast.stmt, node: ast.AST) -> bool:
        """Whether a statement is earlier in a block that holds a node."""
        fields = (value for _, value in ast.iter_fields(self.parents[statement]))
        block = next(each for each in fields if isinstance(each, list) and statement in each)
        later = block[block.index(statement) + 1 :]
        return any(each in later for each in (node, *self.ancestors(node)))

    def start(self, node: ast.AST) -> int:
        """The offset of a node's first character."""
        return self.lines.offsets(self.lines.node_span(node))[0]

    def end(self, node: ast.AST) -> int:
        """The offset after a node's last character."""
        return self.lines.offsets(self.lines.node_span(node))[1]

    def of(self, node: ast.AST) -> str:
        """A node as it is written."""
        return self.lines.slice(self.lines.node_span(node))

    def line_start(self, offset: int) -> int:
        """The offset at which the line around an offset starts."""
        return self.lines.starts[self.lines.position(offset)[0] - 1]

    def line_end(self, offset: int) -> int:
        """The offset of the line break after an offset."""
        return self.line_start(offset) + len(self.lines.line(self.lines.position(offset)[0]))

    def next_line(self, offset: int) -> int:
        """The offset at which the line after an offset starts."""
        return self.lines.offset(self.lines.position(offset)[0] + 1, 1)

    def indent(self, offset: int) -> str | None:
        """The blanks before an offset, or None if its line has more than blanks there."""
        before = self.text[self.line_start(offset) : offset]
        return None if before.strip() else before

    def edit(self, start: int, end: int, text: str = "") -> Edit:
        """Replaces the text between two offsets."""
        return Edit(self.lines.span(start, end), text)

    def replace(self, node: ast.AST, text: str) -> Edit:
        """Replaces a node."""
        return Edit(self.lines.node_span(node), text)

    def rewrite(self, node: ast.AST, text: str) -> Edit:
        """Replaces as little of a node as gives this text. The tree stands for the whole file."""
        start, end = (
            (0, len(self.text)) if node is self.tree else (self.start(node), self.end(node))
        )
        before = self.text[start:end]
        same = common_length(before, text)
        # A line break of two characters is not to be cut in the middle.
        same -= before[same - 1 : same] == "\r"
        kept = common_length(before[same:][::-1], text[same:][::-1])
        kept -= kept > 0 and before[len(before) - kept - 1 :].startswith("\r\n")
        return self.edit(start + same, end - kept, text[same : len(text) - kept])

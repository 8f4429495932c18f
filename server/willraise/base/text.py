"""Lines and columns of a text. Lines break at `\\n`, `\\r\\n` and `\\r`, and nowhere else."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import AnyStr

from willraise.base.findings import Edit, Span

_LINE_BREAK = re.compile(r"\r\n|\r|\n")


class Text:
    """Converts between offsets, positions and syntax nodes in one file's text."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = text
        if "\r" in text:
            self.starts = [0, *(match.end() for match in _LINE_BREAK.finditer(text))]
        else:
            lengths = [len(line) + 1 for line in text.split("\n")]
            self.starts = list(accumulate(lengths[:-1], initial=0))

    def line(self, number: int) -> str:
        """A line without its line break; empty past the end of the file."""
        if not 1 <= number <= len(self.starts):
            return ""
        end = self.starts[number] if number < len(self.starts) else len(self.text)
        return self.text[self.starts[number - 1] : end].rstrip("\r\n")

    def offset(self, line: int, column: int) -> int:
        """The offset of a position, clamped to the text."""
        if line > len(self.starts):
            return len(self.text)
        return min(self.starts[max(line, 1) - 1] + max(column, 1) - 1, len(self.text))

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset."""
        line = bisect_right(self.starts, offset)
        return line, offset - self.starts[line - 1] + 1

    def span(self, start: int, end: int) -> Span:
        """The span between two offsets."""
        return Span(self.path, *self.position(start), *self.position(end))

    def offsets(self, span: Span) -> tuple[int, int]:
        """The start and end offsets of a span."""
        return self.offset(span.line, span.column), self.offset(span.end_line, span.end_column)

    def slice(self, span: Span) -> str:
        """The text of a span."""
        start, end = self.offsets(span)
        return self.text[start:end]

    def whole_lines(self, span: Span) -> str:
        """The lines that a span is on, with `\\n` between them."""
        return "\n".join(map(self.line, range(span.line, span.end_line + 1)))

    def node_span(self, node: ast.AST) -> Span:
        """The span of a syntax node, whose own columns count UTF-8 bytes."""
        line = getattr(node, "lineno", 1)
        end_line = getattr(node, "end_lineno", None) or line
        column = self._column(line, getattr(node, "col_offset", 0))
        end_column = self._column(end_line, getattr(node, "end_col_offset", None) or 0)
        return Span(self.path, line, column, end_line, end_column)

    def apply(self, edits: Iterable[Edit]) -> str:
        """The text after edits that don't overlap."""
        pieces: list[str] = []
        rest = len(self.text)
        for edit in sorted(edits, key=lambda edit: edit.span, reverse=True):
            start, end = self.offsets(edit.span)
            pieces += (self.text[end:rest], edit.text)
            rest = start
        return self.text[:rest] + "".join(reversed(pieces))

    def _column(self, line: int, byte_offset: int) -> int:
        content = self.line(line)
        if content.isascii():
            return byte_offset + 1
        before = content.encode("utf-8", "surrogatepass")[:byte_offset]
        return len(before.decode("utf-8", "ignore")) + 1


def common_length(first: Sequence[str], second: Sequence[str]) -> int:
    """How many characters, or lines, two texts start with in common."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((i for i, (a, b) in pairs if a != b), min(len(first), len(second)))


def lines_with(text: AnyStr, part: AnyStr, line_end: AnyStr) -> AnyStr:
    """The lines that hold `part`, found without splitting the text."""
    lines = []
    position = text.find(part)
    while position >= 0:
        end = text.find(line_end, position) + 1 or len(text)
        lines.append(text[text.rfind(line_end, 0, position) + 1 : end])
        position = text.find(part, end)
    return text[:0].join(lines)

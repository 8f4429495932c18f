"""The one place where the protocol's positions become willraise's, and the reverse.

The protocol counts from 0, in the code units that the client chose. willraise counts from 1, in
code points, and never sees a byte order mark.
"""

from __future__ import annotations

from pathlib import Path

from lsprotocol import types

from willraise.base.findings import Span
from willraise.base.text import Text

ENCODINGS = ("utf-8", "utf-16", "utf-32")
BYTE_ORDER_MARK = "\ufeff"

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Positions:
    """Converts positions in one text, as the client holds it. Any beyond the text is clamped."""

    def __init__(self, path: Path, text: str, encoding: str) -> None:
        self._text = Text(path, text)
        self._codec, self._unit_size = _CODECS[encoding]
        self._mark = int(text.startswith(BYTE_ORDER_MARK))

    def offset(self, position: types.Position) -> int:
        """The offset in the client's text."""
        if position.line >= len(self._text.starts):
            return len(self._text.text)
        line = self._text.line(position.line + 1)
        return self._text.starts[position.line] + self._code_points(line, position.character)

    def point(self, position: types.Position) -> tuple[int, int]:
        """The line and column of a position."""
        line, column = self._text.position(self.offset(position))
        return line, max(column - self._mark, 1) if line == 1 else column

    def range(self, span: Span) -> types.Range:
        """The range of a span."""
        return types.Range(
            self._position(span.line, span.column), self._position(span.end_line, span.end_column)
        )

    def _position(self, line: int, column: int) -> types.Position:
        if line > (last := len(self._text.starts)):
            return types.Position(last - 1, self._units(self._text.line(last)))
        line = max(line, 1)
        length = max(column, 1) - 1 + (self._mark if line == 1 else 0)
        return types.Position(line - 1, self._units(self._text.line(line)[:length]))

    def _units(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._unit_size

    def _code_points(self, line: str, units: int) -> int:
        if line.isascii():
            return min(units, len(line))
        for index, character in enumerate(line):
            units -= self._units(character)
            if units < 0:
                return index
        return len(line)

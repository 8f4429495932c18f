"""Where a text's statements and comments lie, found without parsing so that broken text works."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

from willraise.base import fences, python_text
from willraise.base.documents import Document, Language
from willraise.base.text import Text

Lines = tuple[int, int]
"""A first and a last line."""

_SHELL_TOKEN = re.compile(
    r"""
      (?<![^\s;&|(])\#[^\r\n]*
    | '[^']*+' | "(?:\\.|[^"\\])*+"
    | \\(?:\r\n|.)
    | <<< | <<-?[ \t]*+['"\\]?(?P<heredoc>[A-Za-z_]\w*)['"]?
    | (?P<end>\r\n|\r|\n)
    """,
    re.VERBOSE | re.DOTALL,
)
_LINE_TOKEN = re.compile(r"""(?<!\S)(?P<comment>\#|<!--)|'[^']*+'|"(?:\\.|[^"\\])*+"|\\.""")
_YAML_ENTRY = re.compile(r"""\s*+(?:-(?:\s|$)|["']?\w[\w./-]*+["']?:(?:\s|$))""")
_YAML_BLOCK_SCALAR = re.compile(r"[:-]\s+(?:[&!]\S+\s+)*[|>][-+\d]*\s*(?:#.*)?$")


class StatementLayout:
    """The statements and comments of one document."""

    def __init__(self, document: Document) -> None:
        self.language = document.language
        self.text = Text(document.path, document.text)
        self.line_count = len(self.text.starts)
        self._starts = list(self._statement_starts())

    def comments(self) -> Iterator[tuple[int, int]]:
        """The start and end offsets of each comment."""
        if self.language is Language.PYTHON:
            tokens = python_text.TOKEN.finditer(self.text.text)
            yield from (token.span() for token in tokens if token["comment"])
            return
        # Line by line, because a quoted script or a YAML block holds comments of its own.
        for number, start in enumerate(self.text.starts, 1):
            line = self.text.line(number)
            opening = next((t for t in _LINE_TOKEN.finditer(line) if t["comment"]), None)
            if opening:
                yield start + opening.start(), start + len(line)

    def statement(self, line: int) -> Lines:
        """The lines of the statement or command that a line is part of."""
        index = bisect_right(self._starts, line)
        last = self._starts[index] - 1 if index < len(self._starts) else self.line_count
        return self._starts[max(index, 1) - 1], last

    def extent(self, line: int) -> Lines:
        """The lines of whatever begins on a line: a statement, a YAML entry or a code block."""
        first, last = self.statement(line)
        if first != line:
            last = line
            while last < self.line_count and self._continues(last):
                last += 1
        if self.language is Language.YAML:
            last = max(last, self._yaml_entry_end(line))
        if self.language is Language.MARKDOWN:
            last = next((end for start, end in self._code_blocks if start == line), last)
        return line, last

    def next_code_line(self, line: int) -> int:
        """The first line after this one that is neither blank nor a comment."""
        for number in range(line + 1, self.line_count + 1):
            if not self._is_filler(number):
                return number
        return line

    def opening_fence(self, line: int) -> tuple[int, str] | None:
        """The line and the indent of the Markdown fence that opens a line's code block."""
        for (first, last), margin in self._code_blocks.items():
            if first < line <= last and not margin.strip(" \t>"):
                return first, margin
        return None

    def yaml_entry_start(self, line: int) -> int:
        """The nearest line at or above this one where a comment is not part of a YAML value."""
        ancestors = [line]
        for number in range(line - 1, 0, -1):
            if not self._is_filler(number) and self._indent(number) < self._indent(ancestors[-1]):
                ancestors.append(number)
        blocks = [n for n in ancestors if _YAML_BLOCK_SCALAR.search(self.text.line(n)[-200:])]
        entries = [n for n in ancestors if _YAML_ENTRY.match(self.text.line(n))]
        return blocks[-1] if blocks else entries[0] if entries else ancestors[-1]

    def _statement_starts(self) -> Iterator[int]:
        yield 1
        if self.language is Language.PYTHON:
            offset = 0
            while (offset := python_text.statement_end(self.text.text, offset)) < len(
                self.text.text
            ):
                yield self.text.position(offset)[0]
        elif self.language is Language.SHELL:
            yield from self._shell_starts()
        else:
            continued = False
            for number in range(1, self.line_count):
                # A container file's instruction goes on past comments and blank lines.
                if not (self.language is Language.DOCKERFILE and self._is_filler(number)):
                    continued = self._continues(number)
                if not continued:
                    yield number + 1

    def _shell_starts(self) -> Iterator[int]:
        offset, heredoc = 0, None
        while token := _SHELL_TOKEN.search(self.text.text, offset):
            offset = token.end()
            heredoc = token["heredoc"] or heredoc
            if not token["end"]:
                continue
            line = self.text.position(offset)[0]
            yield line
            # A here-document is often prose, whose apostrophes open no string.
            while heredoc and line < self.line_count:
                if self.text.line(line).strip() == heredoc:
                    heredoc = None
                if not self._continues(line):
                    yield line + 1
                line += 1
                offset = self.text.starts[line - 1]

    @cached_property
    def _code_blocks(self) -> dict[Lines, str]:
        """The margin of each block of Markdown, by the lines of its fences."""
        lines = [self.text.line(number) for number in range(1, self.line_count + 1)]
        return {
            (block.opening + 1, min(block.closing + 1, self.line_count)): block.margin
            for block in fences.code_blocks(lines)
        }

    def _yaml_entry_end(self, line: int) -> int:
        last, indent = line, self._indent(line)
        for number in range(line + 1, self.line_count + 1):
            if self._is_filler(number):
                continue
            # A key's list may stand at the key's own indent.
            own_item = self._is_item(number) and not self._is_item(line)
            if self._indent(number) + own_item <= indent:
                break
            last = number
        return last

    def _is_item(self, line: int) -> bool:
        return self.text.line(line).split(None, 1)[:1] == ["-"]

    def _is_filler(self, line: int) -> bool:
        content = self.text.line(line).strip()
        return not content or content.startswith(("#", "<!--"))

    def _continues(self, line: int) -> bool:
        content = self.text.line(line).strip()
        return content.endswith("\\") and not content.startswith("#")

    def _indent(self, line: int) -> int:
        content = self.text.line(line)
        return len(content) - len(content.lstrip())

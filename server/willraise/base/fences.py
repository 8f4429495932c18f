"""The fenced code blocks of Markdown.

A fence counts at any indent, unlike in CommonMark, since documentation sites nest blocks in tabs
and notes by indenting them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_FENCE = re.compile(
    r"(?P<margin>[ \t>]*+(?:(?:[-*+]|\d+[.)])[ \t]+)?)(?P<fence>`{3,}|~{3,})(?P<info>[^`]*)"
)
_LANGUAGE = re.compile(r"\{?\.?([\w-]*)")


class CodeBlock(NamedTuple):
    """One block. Lines are indexes into those that were searched."""

    opening: int
    closing: int
    """The number of lines, if the block is never closed."""
    margin: str
    """What stands before the opening fence: an indent, quote marks, a list item's marker."""
    info: str
    """What follows the opening fence."""

    @property
    def content(self) -> range:
        """The lines between the fences."""
        return range(self.opening + 1, self.closing)

    @property
    def language(self) -> str:
        """The first word of `info`, as in `bash` or `{.bash}`."""
        match = _LANGUAGE.match(self.info)
        return match[1] if match else ""


def code_blocks(lines: Sequence[str]) -> Iterator[CodeBlock]:
    """The blocks among these lines, which may have their line breaks."""
    opening: re.Match[str] | None = None
    first = 0
    for index, line in enumerate(lines):
        if not (fence := _FENCE.fullmatch(line)):
            continue
        if opening is None:
            opening, first = fence, index
        elif fence["fence"].startswith(opening["fence"]) and not fence["info"].strip():
            yield CodeBlock(first, index, opening["margin"], opening["info"].strip())
            opening = None
    if opening is not None:
        yield CodeBlock(first, len(lines), opening["margin"], opening["info"].strip())


def sections(markdown: str) -> Iterator[tuple[CodeBlock | None, list[str]]]:
    """A page as runs of lines, each of prose or the content of a block."""
    lines, position = markdown.split("\n"), 0
    for block in code_blocks(lines):
        yield None, lines[position : block.opening]
        yield block, lines[block.opening + 1 : block.closing]
        position = block.closing + 1
    yield None, lines[position:]

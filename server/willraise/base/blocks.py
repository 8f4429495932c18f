"""The blocks of code on a page of Markdown or reStructuredText."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from willraise.base import fences

_DIRECTIVE = re.compile(r"\s*(?:[-*+] +)?\.\. +(?:code-block|code|sourcecode):: *([\w+-]*)\s*")
_OPTION = re.compile(r"\s*:[\w-]+:(?:\s|$)")


class Block(NamedTuple):
    """Lines are indexes into those that were searched."""

    language: str
    """In lower case, and empty if the block names none."""
    opening: int
    content: range
    margin: int
    """How many blanks and quote marks at the start of its lines are the page's."""

    def margin_of(self, line: str) -> int:
        """The same for one line, which may have fewer."""
        return min(self.margin, len(line) - len(line.lstrip(" \t>" if self.margin else "")))


def fenced_blocks(lines: Sequence[str]) -> Iterator[Block]:
    """Those of Markdown that are closed and not empty."""
    for block in fences.code_blocks(lines):
        if block.closing < len(lines) and block.content:
            yield Block(block.language.lower(), block.opening, block.content, len(block.margin))


def indented_blocks(lines: Sequence[str]) -> Iterator[Block]:
    """Those of reStructuredText: under a code directive, or after a paragraph that ends in `::`."""
    index = 0
    while index < len(lines):
        line, opening = lines[index], index
        directive, index = _DIRECTIVE.fullmatch(line), index + 1
        is_literal = line.rstrip().endswith("::") and not line.lstrip().startswith("..")
        if not directive and not is_literal:
            continue
        while directive and index < len(lines) and _OPTION.match(lines[index]):
            index += 1
        filled = []
        outer = line.index("..") if directive else _indent(line)
        while index < len(lines) and (not lines[index].strip() or _indent(lines[index]) > outer):
            filled += [index] if lines[index].strip() else []
            index += 1
        if filled:
            margin = min(_indent(lines[each]) for each in filled)
            language = directive[1].lower() if directive else ""
            yield Block(language, opening, range(filled[0], filled[-1] + 1), margin)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))

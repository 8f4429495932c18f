"""Parses Python so that a statement that doesn't parse costs only itself."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from willraise.base.facts import Facts
from willraise.base.text import Text
from willraise.sources.disk.decoding import MAX_FILE_BYTES
from willraise.sources.parsing.cpython import Parser, parse_or_locate, with_plain_line_ends


@dataclass(eq=False, repr=False)
class Parsed:
    """A file's text and tree.

    `broken` holds the first and last line of each stretch that did not parse. The tree has `pass`
    in its place, or an unknown name for the condition of a block. `broken_names` are the
    identifiers in those lines, any of which the lost code may bind or change. In an outline, a body
    that is parsed later and turns out to be broken adds to `broken` and to `broken_locals`.
    """

    path: Path
    text: str
    tree: ast.Module
    broken: tuple[tuple[int, int], ...] = ()
    broken_names: frozenset[str] = frozenset()
    broken_locals: frozenset[str] = frozenset()
    facts: Facts = field(default_factory=Facts)
    """What has been read off this tree, and rests on nothing else."""

    @cached_property
    def lines(self) -> Text:
        """Converts positions in the text."""
        return Text(self.path, self.text)


def parse_tolerantly(path: Path, text: str, parse: Parser = parse_or_locate) -> Parsed:
    """Parses any text. What does parse keeps its lines and columns."""
    source = with_plain_line_ends(text)
    if len(source) > MAX_FILE_BYTES:
        return Parsed(path, text, ast.Module([], []), ((1, source.count("\n") + 1),))
    result = parse(source)
    if not isinstance(result, int):
        return Parsed(path, text, result)
    from willraise.sources.parsing.logical_lines import refused_lines
    from willraise.sources.parsing.recovery import recover

    # The parser refuses a whole text for one of these. The stand-ins are as wide in UTF-8.
    source = re.sub("[\ud800-\udfff]", "\ufffd", source.replace("\0", "\x01"))
    if refused := refused_lines(source):
        from willraise.sources.parsing.newer_syntax import Lowered

        lowered = Lowered(source)
        for line in refused:
            lowered.lower(line)
        if (older := lowered.source()) != source:
            tree = parse_or_locate(older)
            parts = recover(older, tree, parse_or_locate) if isinstance(tree, int) else (tree,)
            lowered.mend(parts[0])
            return Parsed(path, text, *parts)
    return Parsed(path, text, *recover(source, result, parse))

"""A Python file as the pieces that an edit can change apart from one another."""

from __future__ import annotations

import ast
import re
import sys
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from willraise.engine.syntax.nodes import DEFINITIONS, bound_names, parameters_of, statements_in
from willraise.sources import Parsed
from willraise.sources.parsing.walking import first_line

_WORD = re.compile(r"[^\W\d]\w*")
_MAX_ANNOTATION = 200
_NAMED = (*DEFINITIONS, ast.ClassDef)


@dataclass
class Identifiers:
    """The identifiers in some code."""

    names: set[str] = field(default_factory=set)
    """Those that may stand for a global variable."""
    free: set[str] = field(default_factory=set)
    """Those that are read, and that the code doesn't bind."""
    others: set[str] = field(default_factory=set)
    """Parameters and attributes."""
    has_class: bool = False

    def add(self, other: Identifiers) -> None:
        """Takes in those of other code."""
        self.names |= other.names
        self.free |= other.free
        self.others |= other.others
        self.has_class |= other.has_class


class Lines(NamedTuple):
    """Whole lines, and which of them don't parse, for that can depend on other lines."""

    text: str
    column: int
    broken: tuple[tuple[int, int], ...]


@dataclass(eq=False)
class FilePart:
    """A statement of the module or of a class. A class's own part is just its header."""

    key: Hashable
    """What it is known by in every version of the file."""
    node: ast.stmt
    position: int
    """The index of the top-level statement that it is, or is in."""
    head: Lines
    """Its text, without the body if it is a definition."""
    whole: Lines
    """Its text, with the body if it is a function."""

    @cached_property
    def head_words(self) -> Identifiers:
        """The identifiers in `head`."""
        body = self.node.body if isinstance(self.node, _NAMED) else None
        if body is None:
            return _words([self.node], set())
        words = _words([n for n in ast.iter_child_nodes(self.node) if n not in body], set())
        words.has_class |= isinstance(self.node, ast.ClassDef)
        return words

    @cached_property
    def body_words(self) -> Identifiers:
        """The identifiers that `whole` has besides."""
        if not isinstance(self.node, DEFINITIONS):
            return Identifiers()
        return _words([*self.node.body], {each.arg for each in parameters_of(self.node)})


class FileParts:
    """The parts of one version of a file."""

    def __init__(self, parsed: Parsed) -> None:
        self._parsed = parsed
        self._seen: Counter[Hashable] = Counter()
        self.of_statement = [
            list(self._split(statement, position, ()))
            for position, statement in enumerate(parsed.tree.body)
        ]
        """The parts of each top-level statement."""
        self.all = [part for parts in self.of_statement for part in parts]
        self.by_key = {part.key: part for part in self.all}
        self._starts = [first_line(part.node) for part in self.all]

    def at(self, line: int) -> FilePart | None:
        """The last part that starts on a line or before it."""
        index = bisect_right(self._starts, line)
        return self.all[index - 1] if index else None

    @cached_property
    def defining(self) -> dict[str, list[FilePart]]:
        """For each name, the parts that are or hold a function of that name, outside any other."""
        found: dict[str, list[FilePart]] = {}
        for part in self.all:
            blocks = [] if isinstance(part.node, ast.ClassDef) else [[part.node]]
            while blocks:
                for node in statements_in(blocks.pop()):
                    if isinstance(node, DEFINITIONS):
                        found.setdefault(node.name, []).append(part)
                    elif isinstance(node, ast.ClassDef):
                        blocks.append(node.body)
        return found

    def _split(self, node: ast.stmt, position: int, owner: Hashable) -> Iterator[FilePart]:
        first, last = first_line(node), node.end_lineno or node.lineno
        head = whole = self._text(first, last, node.col_offset)
        label: Hashable = whole
        if isinstance(node, _NAMED):
            label, start = node.name, node.body[0]
            if not self._parsed.lines.line(start.lineno)[: start.col_offset].strip():
                head = self._text(first, max(first_line(start) - 1, node.lineno), node.col_offset)
        self._seen[owner, label] += 1
        key = (owner, label, self._seen[owner, label])
        yield FilePart(key, node, position, head, head if isinstance(node, ast.ClassDef) else whole)
        for member in node.body if isinstance(node, ast.ClassDef) else ():
            yield from self._split(member, position, key)

    def _text(self, first: int, last: int, column: int) -> Lines:
        lines = self._parsed.lines
        broken = [(a - first, b - first) for a, b in self._parsed.broken if first <= a <= last]
        # Many versions of a file are remembered, and most of their parts are the same.
        text = sys.intern(lines.text[lines.offset(first, 1) : lines.offset(last + 1, 1)])
        return Lines(text, column, tuple(broken))


def _words(roots: list[ast.AST], parameters: set[str]) -> Identifiers:
    words = Identifiers()
    read, deleted = set(), set()
    for node in (each for root in roots for each in ast.walk(root)):
        if isinstance(node, ast.Name):
            read.add(node.id)
            if isinstance(node.ctx, ast.Del):
                deleted.add(node.id)
        elif isinstance(node, ast.Attribute):
            words.others.add(node.attr)
        elif isinstance(node, ast.Global):
            deleted.update(node.names)
        elif isinstance(node, ast.ClassDef):
            words.has_class = True
        elif isinstance(node, ast.arg | ast.AnnAssign) and node.annotation:
            words.names.update(_quoted_in(node.annotation))
    words.free = (read | words.names) - parameters - set(bound_names(roots)) | deleted
    words.names |= read - parameters | deleted
    words.others |= parameters
    return words


def _quoted_in(annotation: ast.expr) -> Iterator[str]:
    for node in ast.walk(annotation):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from _WORD.findall(node.value[:_MAX_ANNOTATION])

"""Finds nodes by their lines, at a cost that doesn't grow with the rest of the file."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from willraise.sources.parsing.tolerant import Parsed

_LONG_BLOCK = 16


def first_line(node: ast.AST) -> int:
    """The line that a node starts on, which for a definition is its first decorator's."""
    decorators = getattr(node, "decorator_list", None)
    line: int = (decorators[0] if decorators else node).lineno  # type: ignore[union-attr]
    return line


def lines_matching(parsed: Parsed, pattern: str) -> list[int]:
    """The lines on which a regular expression's matches start, in order."""
    return [parsed.lines.position(each.start())[0] for each in re.finditer(pattern, parsed.text)]


def lines_holding(parsed: Parsed, text: str) -> list[int]:
    """The lines that hold a text, in order."""
    return lines_matching(parsed, re.escape(text)) if text in parsed.text else []


def lines_naming(parsed: Parsed, names: Iterable[str]) -> list[int]:
    """The lines that may hold one of these identifiers, in order."""
    choices = "|".join(map(re.escape, sorted(names)))
    return lines_matching(parsed, rf"(?:{choices})\b") if choices else []


def nodes_on(roots: Iterable[ast.AST], lines: Sequence[int]) -> Iterator[ast.AST]:
    """As `ast.walk`, without the nodes that touch none of the lines, which are in order."""
    waiting = deque(roots)
    while waiting:
        node = waiting.popleft()
        if (last := getattr(node, "end_lineno", None)) is not None:
            index = bisect_left(lines, first_line(node))
            if index == len(lines) or lines[index] > last:
                continue
        if isinstance(node, ast.JoinedStr):
            # Before Python 3.12, what is inside an f-string has no reliable position.
            yield from ast.walk(node)
        else:
            yield node
            if isinstance(node, ast.Module) and len(node.body) > _LONG_BLOCK * len(lines):
                waiting.extend(_statements_on(node.body, lines))
            else:
                waiting.extend(ast.iter_child_nodes(node))


def _statements_on(block: list[ast.stmt], lines: Sequence[int]) -> Iterable[ast.stmt]:
    starts = (bisect_left(block, line, key=lambda each: each.end_lineno or 0) for line in lines)
    ends = (bisect_right(block, line, key=first_line) for line in lines)
    spans = zip(starts, ends, strict=True)
    return dict.fromkeys(each for start, end in spans for each in block[start:end])


class Parents(Mapping[ast.AST, ast.AST]):
    """The node around each node of a tree."""

    def __init__(self, tree: ast.Module) -> None:
        self._tree = tree
        self._known: dict[ast.AST, ast.AST] = {}

    def __getitem__(self, node: ast.AST) -> ast.AST:
        if node is self._tree:
            raise KeyError(node)
        if node not in self._known and "_all" not in vars(self) and hasattr(node, "lineno"):
            self._known = self._known or dict.fromkeys(self._tree.body, self._tree)
            self._known.update(_links(list(nodes_on([self._tree], [node.lineno]))[1:]))
        return self._known.get(node) or self._all[node]

    def __iter__(self) -> Iterator[ast.AST]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    @cached_property
    def _all(self) -> dict[ast.AST, ast.AST]:
        return _links(ast.walk(self._tree))


def _links(nodes: Iterable[ast.AST]) -> dict[ast.AST, ast.AST]:
    return {child: node for node in nodes for child in ast.iter_child_nodes(node)}

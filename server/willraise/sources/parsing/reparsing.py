"""Parses a text that is being edited, keeping the statements and methods that stayed in place."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from willraise.sources.parsing.cpython import parse_or_locate
from willraise.sources.parsing.tolerant import Parsed, parse_tolerantly
from willraise.sources.parsing.walking import first_line

_FAR_REACHING = ('"""', "'''", "\\", "@")
"""With one of these, a method further down may parse where its stub doesn't."""


class Reparser:
    """Gives the trees that `parse_tolerantly` gives. They share nodes, and none is ever changed."""

    def __init__(self) -> None:
        self.base: Parsed | None = None
        self._lines: list[str] = []
        """The source of the base's tree, in which what did not parse is blanked."""
        self._latest: list[str] = []

    def parse(self, path: Path, text: str, as_base: bool) -> Parsed:
        """A text's parse. With `as_base`, later texts are compared with this one."""
        if self.base is not None and self.base.text == text:
            return self.base
        self._latest = []
        parsed = parse_tolerantly(path, text, self._parse_or_locate)
        if as_base:
            self.base, self._lines = parsed, self._latest
        return parsed

    def _parse_or_locate(self, source: str) -> ast.Module | int:
        lines = source.split("\n")
        result = self._spliced(lines)
        if not isinstance(result, int):
            self._latest = lines
        return result

    def _spliced(self, lines: list[str]) -> ast.Module | int:
        body: list[ast.stmt] = []
        done = 0
        for start, end, statements in self._runs():
            # With the next run's first line in place, nothing can have been added to this one.
            if lines[start : end + 1] != self._lines[start : end + 1]:
                continue
            if done < start:
                between = self._part(lines, done, start)
                if isinstance(between, int):
                    # A bracket, a string or a decorator may reach into what follows.
                    break
                body += between.body
            body += statements
            done = end
        rest = self._part(lines, done, len(lines))
        return rest if isinstance(rest, int) else ast.Module([*body, *rest.body], [])

    def _part(self, lines: list[str], start: int, end: int) -> ast.Module | int:
        """Parses some lines, with `pass` standing for each method that is as it was."""
        stubbed, kept = lines[:end], {}
        ending = [""] if end < len(lines) else []
        for first, after, method in self._methods(start, end):
            before = lines[first - 1]
            if lines[first:after] == self._lines[first:after] and not before.endswith("\\"):
                last = method.end_lineno or 0
                stubbed[first:last] = [lines[first][: method.col_offset] + "pass"]
                stubbed[first + 1 : first + 1] = [""] * (last - first - 1)
                kept[first + 1] = method
        tree = _parse_from(start, [*stubbed[start:], *ending])
        if isinstance(tree, int):
            pairs = zip(lines[start : max(kept, default=0)], self._lines[start:], strict=False)
            changed = "".join(new + old for new, old in pairs if new != old)
            if not any(mark in changed for mark in _FAR_REACHING):
                return tree
        elif _put_back(tree, kept):
            return tree
        return _parse_from(start, [*lines[start:end], *ending])

    def _methods(self, start: int, end: int) -> Iterator[tuple[int, int, ast.stmt]]:
        """The base's methods among some lines. Each range takes in the next member's first line."""
        for cls in self.base.tree.body if self.base and self._lines else ():
            for method, following in pairwise(cls.body) if type(cls) is ast.ClassDef else ():
                first, after = first_line(method) - 1, first_line(following)
                is_inside = start < first and after <= end
                if is_inside and type(method) in (ast.FunctionDef, ast.AsyncFunctionDef):
                    opening = self._lines[first][method.col_offset :]
                    if opening.startswith(("@", "def ", "async ")):
                        yield first, after, method

    def _runs(self) -> list[tuple[int, int, list[ast.stmt]]]:
        """The base's top-level statements, in groups with whole lines to themselves."""
        lines = self._lines
        starts: list[int] = []
        groups: list[list[ast.stmt]] = []
        for statement in self.base.tree.body if self.base and lines else ():
            start = first_line(statement) - 1
            is_clear = not (statement.col_offset or (start and lines[start - 1].endswith("\\")))
            if start + 1 != statement.lineno and not lines[start].startswith("@"):
                is_clear = False
            if is_clear or not groups:
                starts.append(start if is_clear else 0)
                groups.append([])
            groups[-1].append(statement)
        return list(zip(starts, [*starts[1:], len(lines)], groups, strict=False))


def _put_back(tree: ast.Module, kept: dict[int, ast.stmt]) -> bool:
    """Puts methods in place of their stubs. False if one isn't a plain member of a class."""
    waiting = dict(kept)
    for cls in (each for each in tree.body if type(each) is ast.ClassDef):
        cls.body = [waiting.pop(each.lineno, each) for each in cls.body]
        if cls.body[-1] in kept.values():
            return False
    return not waiting


def _parse_from(start: int, lines: list[str]) -> ast.Module | int:
    return parse_or_locate("\n" * start + "\n".join(lines))

"""Parses a text that is being edited, keeping the top-level statements that stayed in place."""

from __future__ import annotations

import ast
from pathlib import Path

from willraise.sources.parsing.cpython import parse_or_locate
from willraise.sources.parsing.tolerant import Parsed, parse_tolerantly
from willraise.sources.parsing.walking import first_line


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
                between = _parse_from(done, [*lines[done:start], ""])
                if isinstance(between, int):
                    # A bracket, a string or a decorator may reach into what follows.
                    break
                body += between.body
            body += statements
            done = end
        rest = _parse_from(done, lines[done:])
        return rest if isinstance(rest, int) else ast.Module([*body, *rest.body], [])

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


def _parse_from(start: int, lines: list[str]) -> ast.Module | int:
    return parse_or_locate("\n" * start + "\n".join(lines))

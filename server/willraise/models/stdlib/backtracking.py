"""A bound on the work that matching a regular expression can cost the host.

It counts the ways in which each part of the pattern can be reached at each place in the text,
which is at least the number of steps that a backtracking matcher takes.
"""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache
from importlib import import_module
from typing import Any

_parser: Any = import_module("re._parser")
_compiler: Any = import_module("re._compiler")

MAX_PATHS = 2_000_000
MAX_EFFORT = 40_000
"""How many places the estimate itself may visit."""

_Ways = Counter[int]
"""For each place in the text, the number of ways to get there."""


class _TooCostly(Exception):
    pass


def effort(pattern: re.Pattern[Any], text: str | bytes, anchored: bool) -> int | None:
    """The work that it took to find the match cheap enough; None if it may not be."""
    if len(text) > MAX_EFFORT:
        return None
    estimate = _Estimate(text)
    starts = Counter([0] if anchored else range(len(text) + 1))
    try:
        estimate.sequence(_parsed(pattern), starts, pattern.flags)
    except (_TooCostly, RecursionError):
        return None
    return estimate.effort


@lru_cache(maxsize=256)
def _parsed(pattern: re.Pattern[Any]) -> Any:
    return _parser.parse(pattern.pattern, pattern.flags)


@lru_cache(maxsize=2048)
def _character_test(operation: Any, operand: Any, flags: int) -> Any:
    return _compiler.compile(_parser.SubPattern(_parser.State(), [(operation, operand)]), flags)


class _Estimate:
    def __init__(self, text: str | bytes) -> None:
        self.text = text
        self.paths = 0
        self.effort = 0

    def sequence(self, nodes: Any, ways: _Ways, flags: int) -> _Ways:
        self._pay(ways)
        for operation, operand in nodes:
            if not ways:
                break
            ways = self._node(operation, operand, ways, flags)
            self._pay(ways)
        return ways

    def _pay(self, ways: _Ways) -> None:
        self.paths += ways.total()
        self.effort += 1 + len(ways)
        if self.paths > MAX_PATHS or self.effort > MAX_EFFORT:
            raise _TooCostly

    def _node(self, operation: Any, operand: Any, ways: _Ways, flags: int) -> _Ways:
        name = str(operation)
        if name in ("LITERAL", "NOT_LITERAL", "ANY", "IN"):
            test = _character_test(operation, tuple(operand) if name == "IN" else operand, flags)
            return Counter({at + 1: n for at, n in ways.items() if test.match(self.text, at)})
        if name == "SUBPATTERN":
            _, added, removed, nodes = operand
            if added & (re.ASCII | re.UNICODE | re.LOCALE):
                raise _TooCostly
            return self.sequence(nodes, ways, (flags | added) & ~removed)
        if name == "ATOMIC_GROUP":
            return self.sequence(operand, ways, flags)
        if name == "BRANCH":
            return sum((self.sequence(nodes, ways, flags) for nodes in operand[1]), Counter())
        if name.endswith("_REPEAT"):
            least, most, nodes = operand
            return self._repeat(least, most, nodes, ways, flags)
        if name in ("ASSERT", "ASSERT_NOT"):
            direction, nodes = operand
            back = nodes.getwidth()[0] if direction < 0 else 0
            starts = Counter({at - back: n for at, n in ways.items() if at >= back})
            self.sequence(nodes, starts, flags)
            return ways
        if name in ("AT", "FAILURE"):
            return ways
        raise _TooCostly

    def _repeat(self, least: int, most: int, nodes: Any, ways: _Ways, flags: int) -> _Ways:
        reached: _Ways = Counter() if least else ways.copy()
        for count in range(1, min(most, least + len(self.text) + 1) + 1):
            ways = self.sequence(nodes, ways, flags)
            if not ways:
                break
            if count >= least:
                reached.update(ways)
        return reached

"""Who else uses a shell variable, judged by the whole text and not only by what was followed."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from willraise.launch.mapped import Read, Stretch

_NAMING = re.compile(
    r"\$\{?#?(?P<read>[A-Za-z_]\w*|\d+|[@*#])|(?<![\w)])--?\w[\w-]*"
    r"|\bfor[ \t]+(?P<looped>\w+)(?=[ \t]+in\b)|(?P<assigned>\b\w+)\+?=(?!=)|(?P<bare>\w+)"
)
_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_SHOWS_ALL = re.compile(
    r"\$\{[!(]|\bset +(?:-\w+ +)*-[b-z]*a|all_?export|\b(?:declare|typeset) +-p|\bcompgen\b"
    r"|(?<![\w-])set *(?:[|>)]|$)",
    re.MULTILINE | re.IGNORECASE,
)
_EXPORTS = re.compile(r"\b(?:export|(?:declare|typeset|local) +-\w*x\w*) (?:.*\\\r?\n)*.*")
_ALL_PARAMETERS = frozenset("@*#")


@dataclass
class Readers:
    text: str
    function_bodies: Sequence[Stretch]
    shares_variables: Callable[[], bool]
    """Whether the code of another file runs in the same shell."""

    def are_all(self, reads: Collection[Read]) -> bool:
        """Whether nothing but these reads can see the variables that they read."""
        known = {(read.origin.start, read.origin.end) for read in reads}
        for read in {(read.name, read.origin.start): read for read in reads}.values():
            if not all(any(a < end <= b for a, b in known) for end in self._mentions_of(read)):
                return False
        names = {read.name for read in reads if not _is_parameter(read.name)}
        if not names:
            return True
        is_exported = not names.isdisjoint(self._exported) or _SHOWS_ALL.search(self._code)
        return not is_exported and not self.shares_variables()

    def is_steady(self, read: Read) -> bool:
        """Whether a read gives the same value on every path."""
        if not read.plain or len(self._ends["assigned", read.name]) != 1:
            return False
        if self._ends["looped", read.name] or self._may_be_written(read.name):
            return False
        return not (self._body_around(read.origin.start) and self.shares_variables())

    def _may_be_written(self, name: str) -> bool:
        """As by `read NAME` or `${NAME:=default}`. `export NAME` leaves it alone."""
        written = rf"\b(?:read|unset|mapfile|readarray|getopts|printf|let|select)\b.*[ '\"]{name}\b"
        return (
            re.search(rf"{written}|\$\{{{name}:?=|\(\(.*\b{name}\b|\b{name}\[.*\]=", self._code)
            is not None
        )

    def _mentions_of(self, read: Read) -> Iterator[int]:
        if not _is_parameter(read.name):
            yield from (*self._ends["read", read.name], *self._ends["bare", read.name])
            return
        body = self._body_around(read.origin.start)
        ends = {name: ends for (role, name), ends in self._ends.items() if role == "read"}
        shifts = any(self._body_around(end) == body for end in self._ends["bare", "shift"])
        for name in filter(_is_parameter, ends):
            if shifts or name == read.name or not _ALL_PARAMETERS.isdisjoint({name, read.name}):
                yield from (end for end in ends[name] if self._body_around(end - 1) == body)

    def _body_around(self, offset: int) -> tuple[int, int] | None:
        bodies = ((b.start, b.end) for b in self.function_bodies if b.start <= offset < b.end)
        return max(bodies, default=None)

    @cached_property
    def _code(self) -> str:
        """In a heredoc, what looks like a comment is expanded too."""
        if "<<" in self.text:
            return self.text
        return _COMMENT.sub(lambda match: " " * len(match[0]), self.text)

    @cached_property
    def _ends(self) -> defaultdict[tuple[str, str], list[int]]:
        """Where each name ends, by the role that it has there."""
        ends: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        for match in _NAMING.finditer(self._code):
            if role := match.lastgroup:
                ends[role, match[role]].append(match.end())
        return ends

    @cached_property
    def _exported(self) -> set[str]:
        lines = _EXPORTS.findall(self._code)
        return {name for line in lines for name in re.findall(r"(?<![\w$])(\w+)\+?=", line)}


def _is_parameter(name: str) -> bool:
    return name.isdigit() or name in _ALL_PARAMETERS

"""Recognises a library's options where nothing says which program gets them.

It goes by the names alone: nearly all are that library's, and several are no other program's.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from willraise.catalog import Catalog, Library
from willraise.launch.commands import Command, Container, Pair, Word, any_words_at, implied
from willraise.launch.mapped import UNKNOWN
from willraise.launch.misspellings import meant_by
from willraise.launch.options import group_options
from willraise.launch.pairs import as_option, handed_to

_OWN_TO_FOREIGN = 3
"""How many of the library's names it takes to outweigh one that isn't."""
_KEY = re.compile(r"[a-z][\w-]*")
_POSITIVE = re.compile(r"[1-9]\d*|\d+\.\d*[1-9]\d*|[1-9]\d*\.0")
_ENOUGH = 2
_ENOUGH_KEYWORDS = 3


@dataclass(frozen=True, slots=True)
class Recognised:
    """Options that look like a library's."""

    library: Library
    first: Word
    command: Command | None
    """What can be checked of them."""
    misspelt: tuple[str, ...] = ()
    is_checked: bool = False
    """Whether so many are the library's that their names are checked."""


@dataclass(frozen=True, slots=True)
class _Tally:
    library: Library
    to: str
    own: frozenset[str]
    misspelt: frozenset[str]
    foreign: int
    telling: int

    @property
    def is_mostly_own(self) -> bool:
        return self.foreign * _OWN_TO_FOREIGN <= len(self.own) + len(self.misspelt)


class Recogniser:
    """Serves one document, whose text may name a library."""

    def __init__(self, catalog: Catalog, text: str) -> None:
        self._catalog = catalog
        self._text = text.lower()
        self._libraries = [each for each in catalog.libraries.values() if each.server]

    def flags(self, words: Sequence[Word]) -> Recognised | None:
        """A list of flags, as a part of the command of a library's server."""
        options = [each for each in group_options(words) if each.name.startswith("--")]
        options = [each for each in options if UNKNOWN not in each.name]
        names = {option.name.partition(".")[0] for option in options}
        tallies = [self._flag_tally(each, names) for each in self._libraries if names]
        best = self._best([t for t in tallies if t.telling >= _ENOUGH - self._is_named(t)])
        if best is None:
            return None
        is_sole = all(
            len(t.own) < len(best.own) or not self._is_named(t) for t in tallies if t != best
        )
        kept: list[Word] = []
        for option in options if best.is_mostly_own else ():
            name = option.name.partition(".")[0]
            # A program with flags of its own may have values of its own too.
            is_own = name in best.own and is_sole and not best.foreign and len(best.own) > 1
            # With several words after it, the flag may be the start of a sentence.
            if name in best.misspelt or (is_own and len(option.values) < 2):
                kept += (*option.words, any_words_at(option.words[-1]))
        return self._recognised(best, options[0].words[0], kept)

    def keywords(self, pairs: Sequence[Pair]) -> Iterator[Recognised]:
        """The mappings among some named values. Keys with hyphens are flags without dashes."""
        groups: dict[str, dict[str, Pair]] = defaultdict(dict)
        for pair in pairs:
            owner, _, name = pair.key.text.rpartition(".")
            if _KEY.fullmatch(name):
                groups[owner][name] = pair
        for group in groups.values():
            are_flags = sum("-" in name for name in group) > sum("_" in name for name in group)
            if sum(_length(name) > 1 for name in group) >= _ENOUGH_KEYWORDS:
                yield from self._mapping(
                    {f"--{n}" if are_flags else n: p for n, p in group.items()}
                )

    def _mapping(self, group: dict[str, Pair]) -> Iterator[Recognised]:
        tally = self._flag_tally if next(iter(group)).startswith("--") else self._keyword_tally
        tallies = (tally(each, group) for each in self._libraries)
        best = self._best([each for each in tallies if each.telling >= _ENOUGH_KEYWORDS])
        if best is None:
            return
        words: list[Word] = []
        for name, pair in group.items() if best.is_mostly_own else ():
            # A program may give a meaning of its own to a word, to zero and to a negative number.
            numbers = tuple(each for each in pair.values if _POSITIVE.fullmatch(each.text))
            if name in best.misspelt or (name in best.own and numbers):
                key = pair.key.content[-len(name.removeprefix("--")) :]
                words += as_option(key, replace(pair, values=numbers))
        first = next(pair.key for name, pair in group.items() if name in best.own | best.misspelt)
        yield self._recognised(best, first, words)

    def _recognised(self, tally: _Tally, first: Word, words: list[Word]) -> Recognised:
        source = Command(
            (implied("", first),), directory=None, container=Container(), is_guess=True
        )
        clause = f"these options are handed to {tally.to}"
        command = handed_to(tally.to, words, source, clause) if words else None
        return Recognised(tally.library, first, command, tuple(tally.misspelt), tally.is_mostly_own)

    def _best(self, tallies: list[_Tally]) -> _Tally | None:
        return max(tallies, key=lambda t: (len(t.own), self._is_named(t), t.telling), default=None)

    def _is_named(self, tally: _Tally) -> bool:
        return tally.library.name in self._text

    def _flag_tally(self, library: Library, names: Collection[str]) -> _Tally:
        assert library.server is not None
        known = self._catalog.history(library.name).server_flags
        own = {name for name in names if name.replace("_", "-") in known}
        histories = [self._catalog.history(each.name) for each in self._libraries]
        strange = (n for n in names if not any(each.accepting(n) for each in histories))
        return _tally(library, library.server.plain_command, names, own, strange, known)

    def _keyword_tally(self, library: Library, names: Collection[str]) -> _Tally:
        history = self._catalog.history(library.name)
        point = next(
            (p.paths[0] for p in library.entry_points if p.paths[0] in history.keywords), ""
        )
        histories = [self._catalog.history(each.name) for each in self._libraries]
        strange = (n for n in names if not any(n in each.names for each in histories))
        own = history.names.intersection(names)
        return _tally(library, point, names, own, strange, history.keywords.get(point, ()))


def _tally(
    library: Library,
    to: str,
    names: Collection[str],
    own: Collection[str],
    strange: Iterator[str],
    known: Collection[str],
) -> _Tally:
    meant = (
        {name: meant_by(name, known) for name in strange} if len(own) * 4 >= len(names) - 1 else {}
    )
    misspelt = {name: each for name, each in meant.items() if each and _length(each) > 1}
    common = set(library.server.common if library.server else ())
    long_ones = (each for each in (*own, *misspelt.values()) if _length(each) > 1)
    telling = sum(each.lstrip("-").replace("-", "_") not in common for each in long_ones)
    foreign = len(names) - len(own) - len(misspelt)
    return _Tally(library, to, frozenset(own), frozenset(misspelt), foreign, telling)


def _length(name: str) -> int:
    return len(re.findall(r"[^-_]+", name))

"""What results rest on, and whether they still hold.

A workspace answers from memory whatever an earlier check made it read. So a file's result rests
on everything that its workspace had read by then. A trail lists one workspace's checks in order,
each with what it read first, and is good up to the first of those things that has changed.

A trail holds nothing out of a file. A word that was searched for, and the name of a file that isn't
there, may have come out of one, so checksums stand for them.
"""

from __future__ import annotations

import os
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from willraise.sources import Files, text_index
from willraise.sources.disk import packages
from willraise.sources.disk.cache import checksum
from willraise.sources.disk.files import Stamp, stamp_of
from willraise.sources.disk.journal import Journal

_Listings = Callable[[str], dict[str | int, list[str]] | None]

_SECOND = 10**9
_words_in = lru_cache(maxsize=256)(text_index.checksums)


class Step(NamedTuple):
    """One check. It holds only what JSON can."""

    path: str
    stamp: Stamp
    report: str | None
    """As `serial.encode` gives it; None if it is not to be used again."""
    used: Sequence[tuple[str, Stamp]]
    searched: Sequence[tuple[str, Stamp]]
    searches: Sequence[tuple[str, str, int, Sequence[str]]]


class Recorder:
    """Writes the trail of one workspace."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._known: set[object] = set()
        self._listings = cache(_name_checksums)
        self._journal = files.journal = Journal(used=dict(files.stamps()))

    def step(self, path: Path, stamp: Stamp, report: str | None) -> Step:
        """The step for the check that has just ended. `stamp` is from before the file was read."""
        journal = self._journal
        self._journal = self._files.journal = Journal()
        used = [self._lasting(*item) for item in journal.used.items() if self._is_new(item)]
        used += ((str(folder), ("package", seen)) for folder, seen in journal.packages.items())
        return Step(
            str(path),
            _trusted(stamp),
            report,
            [item for item in used if self._is_new(item)],
            [(str(place), _trusted(seen)) for place, seen in journal.searched.items()],
            [
                (str(folder), question, checksum(word), found)
                for (folder, question, word), found in journal.searches.items()
                if self._is_new((folder, question, word))
            ],
        )

    def _is_new(self, item: object) -> bool:
        is_new = item not in self._known
        self._known.add(item)
        return is_new

    def _lasting(self, path: Path, stamp: Stamp) -> tuple[str, Stamp]:
        # Saving a file by renaming changes its folder's times, but not the names in it.
        if stamp[0] == "dir" and len(stamp) > 1:
            return str(path), ("names", _digest(self._files.list(path) or ()))
        return self._absence(path) if stamp[0] == "none" else (str(path), _trusted(stamp))

    def _absence(self, path: Path) -> tuple[str, Stamp]:
        """The nearest folder that is there, and the names that lead nowhere from it."""
        folder = next((each for each in path.parents if os.path.lexists(each)), path.parent)
        if self._listings(str(folder)) is None:
            return str(folder), stamp_of(folder)
        names = [_name_checksum(name) for name in path.relative_to(folder).parts]
        # Something that isn't a file, or a name in another case, is no secret.
        is_listed = _leads_somewhere(self._listings, str(folder), names)
        return (str(path), ("none",)) if is_listed else (str(folder), ("lacks", *names))


class Verifier:
    """Tests trails against the disk, looking at each path once."""

    def __init__(self) -> None:
        self._listings = cache(_name_checksums)
        self._stamps = cache(_stamp_now)

    def sound_steps(self, trail: Iterable[Step]) -> Iterator[Step]:
        """The steps that still hold, with no report where the checked file itself has changed."""
        edited: dict[str, str] = {}
        for step in trail:
            if not all(self._holds(path, stamp) for path, stamp in step.used):
                return
            for path, stamp in step.searched:
                if not self._holds(path, stamp):
                    edited[path] = _searched_text(path)
            if not all(_same_answer(edited, *search) for search in step.searches):
                return
            yield step if self._holds(step.path, step.stamp) else step._replace(report=None)

    def _holds(self, path: str, stamp: Stamp) -> bool:
        if stamp[0] == "lacks":
            return not _leads_somewhere(self._listings, path, stamp[1:])
        return self._stamps(path, stamp[0])[: len(stamp)] == tuple(stamp)


def _same_answer(
    edited: dict[str, str], folder: str, question: str, word: int, found: Sequence[str]
) -> bool:
    prefix = folder + os.sep
    return all(
        (word in _words_in(text, question))
        == (path.removeprefix(prefix).replace(os.sep, "/") in found)
        for path, text in edited.items()
        if path.startswith(prefix)
    )


def _searched_text(path: str) -> str:
    return Files().read_text(Path(path)) or ""


def _stamp_now(path: str, kind: str | int) -> Stamp:
    if kind == "package":
        return (kind, packages.survey(Path(path), packages.stored_survey(Path(path))).stamp)
    if kind != "names":
        return stamp_of(path)
    try:
        return (kind, _digest(sorted(os.listdir(path))))
    except OSError:
        return ("none",)


def _leads_somewhere(listings: _Listings, folder: str, names: Sequence[str | int]) -> bool:
    """Whether there may be something at the end of a path of checksums."""
    listing = listings(folder) if names else None
    if listing is None:
        return os.path.lexists(folder)
    found = (os.path.join(folder, name) for name in listing.get(names[0], ()))
    return any(_leads_somewhere(listings, each, names[1:]) for each in found)


def _name_checksums(folder: str) -> dict[str | int, list[str]] | None:
    try:
        names = os.listdir(folder)
    except OSError:
        return None
    listing: dict[str | int, list[str]] = {}
    for name in names:
        listing.setdefault(_name_checksum(name), []).append(name)
    return listing


def _name_checksum(name: str) -> int:
    # Some file systems ignore case.
    return checksum(name.casefold())


def _digest(names: Iterable[str]) -> int:
    return zlib.crc32(os.fsencode("/".join(name for name in names if name != "__pycache__")))


def _trusted(stamp: Stamp) -> Stamp:
    """Where times are in whole seconds, a file that was just saved can change and keep its own."""
    changed = int(stamp[2]) if len(stamp) > 2 else 1
    is_unsettled = changed % _SECOND == 0 and time.time_ns() - changed < 3 * _SECOND
    return ("unsettled",) if is_unsettled else stamp

"""What results rest on, and whether they still hold.

A workspace answers from memory whatever an earlier check made it read. So a file's result rests
on everything that its workspace had read by then. A trail lists one workspace's checks in order,
each with what it read first, and is good up to the first of those things that has changed.
"""

from __future__ import annotations

import os
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from willraise.sources import Files, text_index
from willraise.sources.disk.files import Stamp, stamp_of
from willraise.sources.disk.journal import Journal

_SECOND = 10**9


class Step(NamedTuple):
    """One check. It holds only what JSON can."""

    path: str
    stamp: Stamp
    report: str | None
    """As `serial.encode` gives it; None if it is not to be used again."""
    used: Sequence[tuple[str, Stamp]]
    searched: Sequence[tuple[str, Stamp]]
    searches: Sequence[tuple[str, str, str, Sequence[str]]]


class Recorder:
    """Writes the trail of one workspace."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._known: set[object] = set()
        self._searched_folders: set[Path] = set()
        self._journal = files.journal = Journal(used=dict(files.stamps()))

    def step(self, path: Path, stamp: Stamp, report: str | None) -> Step:
        """The step for the check that has just ended. `stamp` is from before the file was read."""
        journal = self._journal
        self._journal = self._files.journal = Journal()
        used = [item for item in journal.used.items() if self._is_new(item)]
        for folder in {file.parent for file in journal.searched}:
            self._searched_folders.update((folder, *folder.parents))
        return Step(
            str(path),
            _trusted(stamp),
            report,
            [(str(place), self._lasting(place, seen)) for place, seen in used],
            [(str(place), _trusted(seen)) for place, seen in journal.searched.items()],
            # An installed package is stamped as a whole, which covers the searches in it.
            [
                (str(search[0]), search[1], search[2], found)
                for search, found in journal.searches.items()
                if search[0] in self._searched_folders and self._is_new(search)
            ],
        )

    def _is_new(self, item: object) -> bool:
        is_new = item not in self._known
        self._known.add(item)
        return is_new

    def _lasting(self, path: Path, stamp: Stamp) -> Stamp:
        # Saving a file by renaming changes its folder's times, but not the names in it.
        if stamp[0] == "dir" and len(stamp) > 1:
            return ("names", _digest(self._files.list(path) or ()))
        return _trusted(stamp)


class Verifier:
    """Tests trails against the disk, looking at each path once."""

    def __init__(self) -> None:
        self._stamps: dict[tuple[str, bool], Stamp] = {}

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
        by_names = stamp[0] == "names"
        if (path, by_names) not in self._stamps:
            self._stamps[path, by_names] = _names_stamp(path) if by_names else stamp_of(path)
        return self._stamps[path, by_names][: len(stamp)] == tuple(stamp)


def _same_answer(
    edited: dict[str, str], folder: str, question: str, word: str, found: Sequence[str]
) -> bool:
    holds = text_index.defines if question == "defines" else text_index.mentions
    prefix = folder + os.sep
    return all(
        holds(text, word) == (path.removeprefix(prefix).replace(os.sep, "/") in found)
        for path, text in edited.items()
        if path.startswith(prefix)
    )


def _searched_text(path: str) -> str:
    return Files().read_text(Path(path)) or ""


def _names_stamp(folder: str) -> Stamp:
    try:
        return ("names", _digest(sorted(os.listdir(folder))))
    except OSError:
        return ("none",)


def _digest(names: Iterable[str]) -> int:
    return zlib.crc32(os.fsencode("/".join(name for name in names if name != "__pycache__")))


def _trusted(stamp: Stamp) -> Stamp:
    """Where times are in whole seconds, a file that was just saved can change and keep its own."""
    changed = int(stamp[2]) if len(stamp) > 2 else 1
    is_unsettled = changed % _SECOND == 0 and time.time_ns() - changed < 3 * _SECOND
    return ("unsettled",) if is_unsettled else stamp

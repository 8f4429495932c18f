"""Keeps parsed files in memory, bounded by the size of their source."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from weakref import WeakValueDictionary

from cachetools import LRUCache

from willraise.sources.disk.files import Files
from willraise.sources.parsing.reparsing import Reparser
from willraise.sources.parsing.tolerant import Parsed, parse_tolerantly

# A full tree takes about 30 times the memory of its source.
MAX_KEPT_CHARACTERS = 2 * 1024 * 1024


class Trees:
    """The latest parse of each file. One that a caller still holds is never made twice."""

    def __init__(self, files: Files, parse: Callable[[Path, str], Parsed]) -> None:
        self._files = files
        self._parse = parse
        self._alive: WeakValueDictionary[Path, Parsed] = WeakValueDictionary()
        self._recent: LRUCache[Path, Parsed] = LRUCache(MAX_KEPT_CHARACTERS, _size)
        self._same_as_disk: set[Path] = set()
        self._edited: dict[Path, Reparser] = {}

    def of_file(self, path: Path) -> Parsed | None:
        """The parse of a file's unsaved text, else of what is on disk."""
        is_saved = path not in self._files.buffers
        if is_saved and path in self._same_as_disk and (parsed := self._alive.get(path)):
            return self._keep(parsed)
        text = self._files.read_text(path)
        if text is None:
            return None
        parsed = self.of_text(path, text)
        if is_saved:
            self._same_as_disk.add(path)
        return parsed

    def of_text(self, path: Path, text: str) -> Parsed:
        """The parse of a given text."""
        parsed = self._alive.get(path)
        if parsed is None or parsed.text != text:
            parsed = self._alive[path] = self._parse_anew(path, text)
            self._same_as_disk.discard(path)
        return self._keep(parsed)

    def forget(self, paths: Iterable[Path]) -> None:
        """Makes these files be read again."""
        self._same_as_disk.difference_update(paths)

    def _parse_anew(self, path: Path, text: str) -> Parsed:
        buffers = self._files.buffers
        self._edited = {each: kept for each, kept in self._edited.items() if each in buffers}
        if path not in buffers or self._parse is not parse_tolerantly:
            return self._parse(path, text)
        return self._edited.setdefault(path, Reparser()).parse(path, text, text == buffers[path])

    def _keep(self, parsed: Parsed) -> Parsed:
        self._recent[parsed.path] = parsed
        return parsed


def _size(parsed: Parsed) -> int:
    """A file that is larger than the bound is kept alone."""
    return min(len(parsed.text), MAX_KEPT_CHARACTERS)

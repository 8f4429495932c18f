"""The one way to the disk: it lays unsaved buffers over it and records what was seen."""

from __future__ import annotations

import os
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from willraise.base.errors import WillraiseError
from willraise.sources.disk.decoding import MAX_FILE_BYTES, decode, read_regular_file
from willraise.sources.disk.journal import Journal

Kind = Literal["file", "dir"]

# A stamp is the kind ("file", "dir" or "none"), followed by the times and the size when the
# content was used too. It holds only strings and integers, so it can be stored as JSON.
Stamp = tuple[str | int, ...]

_PYTHON = (".py", ".pyi", ".pyw")
_UNICODE_ONLY = (*_PYTHON, ".json", ".yaml", ".yml", ".ipynb")


class Files:
    """Reads files and folders, and later tells which of them have changed."""

    def __init__(self) -> None:
        # Grows whenever an answer of `kind` or `list` may have changed.
        self.generation = 0
        self.journal: Journal | None = None
        self._buffers: dict[Path, str] = {}
        self._read_unsaved: set[Path] = set()
        self._stamps: dict[Path, Stamp] = {}
        self._listings: dict[Path, tuple[str, ...] | None] = {}
        self._appeared_or_went: set[Path] = set()

    @property
    def buffers(self) -> Mapping[Path, str]:
        """The unsaved texts."""
        return self._buffers

    def set_text(self, path: Path, text: str | None) -> None:
        """Lays an unsaved text over a file, which need not exist. None goes back to the disk."""
        had_buffer = path in self._buffers
        if text is None:
            self._buffers.pop(path, None)
        else:
            self._buffers[path] = text
        if had_buffer != (text is not None) and stamp_of(path)[0] != "file":
            self.generation += 1
            self._appeared_or_went.add(path)

    def read_text(self, path: Path) -> str | None:
        """A file's text, or None if it can't be read or decoded."""
        if path in self._buffers:
            self._read_unsaved.add(path)
            return self._buffers[path]
        data = self.read_bytes(path, MAX_FILE_BYTES)
        if data is None:
            return None
        try:
            is_python = path.suffix in _PYTHON
            return decode(data, is_python, any_bytes=path.suffix not in _UNICODE_ONLY).text
        except WillraiseError:
            return None

    def read_bytes(self, path: Path, limit: int, head: bool = False) -> bytes | None:
        """A regular file's bytes. One over the limit gives None, or with `head` its start."""
        if path in self._buffers:
            self._read_unsaved.add(path)
            data = self._buffers[path].encode("utf-8", "replace")
            return data[:limit] if head or len(data) <= limit else None
        self.watch(path)
        try:
            return read_regular_file(path, limit, head)
        except WillraiseError:
            return None

    def kind(self, path: Path) -> Kind | None:
        """What is at a path, following links. FIFOs, devices and link loops count as nothing."""
        if path in self._buffers:
            return "file"
        stamp = self._stamps.get(path)
        if stamp is None:
            stamp = self._stamps[path] = stamp_of(path)[:1]
            if self.journal:
                self.journal.used[path] = stamp
        if stamp[0] == "file":
            return "file"
        return "dir" if stamp[0] == "dir" else None

    def list(self, path: Path) -> tuple[str, ...] | None:
        """The sorted names in a folder, or None if it can't be listed."""
        if path not in self._listings:
            self.watch(path)
            self._listings[path] = _names_in(path)
        names = self._listings[path]
        if names is None or not self._buffers:
            return names
        unsaved = {buffer.name for buffer in self._buffers if buffer.parent == path}
        return tuple(sorted(unsaved.union(names))) if unsaved else names

    def watch(self, path: Path) -> Stamp:
        """Records that a result depends on the content at a path, without reading it."""
        stamp = self._stamp(path)
        if self.journal:
            self.journal.used[path] = stamp
        return stamp

    def _stamp(self, path: Path) -> Stamp:
        # The earliest stamp is kept, since results may rest on what was there then.
        earlier = self._stamps.get(path)
        if earlier is not None and len(earlier) > 1:
            return earlier
        stamp = stamp_of(path)
        if earlier is None or earlier[0] == stamp[0]:
            self._stamps[path] = stamp
        return stamp

    def changed(self) -> set[Path]:
        """The paths that differ from when they were seen. They are then forgotten."""
        changed = {path for path, stamp in self._stamps.items() if not still_holds(path, stamp)}
        for path in tuple(changed):
            if self._renew_listing(path):
                changed.remove(path)
                continue
            earlier = self._stamps.pop(path)
            if earlier[0] != "file" or stamp_of(path)[0] != "file":
                self.generation += 1
            self._listings.pop(path, None)
        changed |= self._appeared_or_went
        self._appeared_or_went = set()
        return changed

    def was_read(self, path: Path) -> bool:
        """Whether any result can rest on what is in a file, saved or not."""
        return len(self._stamps.get(path, ())) > 1 or path in self._read_unsaved

    def stamps(self) -> Mapping[Path, Stamp]:
        """Everything that was looked at on disk. `still_holds` tests an entry."""
        return self._stamps

    def _renew_listing(self, path: Path) -> bool:
        """Saving a file by renaming touches its folder, though the names in it stay the same."""
        earlier = self._listings.get(path)
        if earlier is None:
            return False
        stamp = stamp_of(path)
        if _names_in(path) != earlier:
            return False
        self._stamps[path] = stamp
        return True


def stamp_of(path: Path | str) -> Stamp:
    """The stamp of what is on disk now."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ("none",)
    if stat.S_ISREG(status.st_mode):
        return ("file", status.st_mtime_ns, status.st_ctime_ns, status.st_size)
    if stat.S_ISDIR(status.st_mode):
        return ("dir", status.st_mtime_ns, status.st_ctime_ns)
    return ("none",)


def still_holds(path: Path | str, stamp: Sequence[str | int]) -> bool:
    """Whether the disk still agrees with a stamp, which may come from another process."""
    return stamp_of(path)[: len(stamp)] == tuple(stamp)


def _names_in(folder: Path) -> tuple[str, ...] | None:
    try:
        return tuple(sorted(os.listdir(folder)))
    except (OSError, ValueError):
        return None

"""The source files of a package, and one stamp for them all."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from willraise.sources.disk.cache import INDEX, cache_folder, load_entry, store_entry

_SKIPPED_FOLDERS = frozenset({"tests", "test", "__pycache__"})
_MAX_FILES = 50_000
_SURVEY = "survey"


class Survey(NamedTuple):
    """A package at one time. Files and folders are named by their path below it, with `/`."""

    files: list[str]
    stamp: int
    """Differs once a file is edited, added or removed."""
    folders: list[str]
    folders_stamp: int


def survey(package: Path, earlier: Survey | None = None) -> Survey:
    """An earlier survey saves listing the folders, which is half of the work."""
    if earlier and _stamp(package, earlier.folders) == earlier.folders_stamp:
        return earlier._replace(stamp=_stamp(package, earlier.files))
    # Each folder is stamped before it is listed, so that no new file can slip between the two.
    folders: dict[str, bytes] = {}
    files = source_files(package, lambda name: folders.update({name: _times(package, name)}))
    return Survey(
        files, _stamp(package, files), list(folders), _checksum(folders, folders.values())
    )


def stored_survey(package: Path) -> Survey | None:
    """What `store_survey` wrote, which may be out of date."""
    data = load_entry(entry_path(package, _SURVEY), str(package))
    if data is None:
        return None
    files, stamp, folders, folders_stamp = os.fsdecode(data).split("\0")
    return Survey(files.split(), int(stamp), folders.split("\n"), int(folders_stamp))


def store_survey(package: Path, found: Survey) -> None:
    """Keeps a survey for other processes."""
    parts = (" ".join(found.files), found.stamp, "\n".join(found.folders), found.folders_stamp)
    data = os.fsencode("\0".join(map(str, parts)))
    store_entry(entry_path(package, _SURVEY), str(package), data)


def entry_path(package: Path, entry: str) -> Path:
    """Where the cache keeps something about a package. Keys tell apart two that share a place."""
    folder = f"{package.name}-{zlib.crc32(os.fsencode(package)):08x}"
    return cache_folder() / INDEX / folder / f"{zlib.crc32(entry.encode()):08x}"


def source_files(package: Path, on_folder: Callable[[str], object]) -> list[str]:
    """The sorted Python files, tests left out. Links are followed, and no folder is read twice."""
    found: list[str] = []
    pending = [""]
    entered = set()
    while pending and len(found) < _MAX_FILES:
        prefix = pending.pop()
        folder = f"{package}/{prefix}"
        on_folder(prefix)
        try:
            status = os.stat(folder)
            if (status.st_dev, status.st_ino) in entered:
                continue
            entered.add((status.st_dev, status.st_ino))
            names = sorted(os.listdir(folder))
        except OSError:
            continue
        for name in names:
            if is_source_name(name):
                found.append(prefix + name)
            elif is_package_name(name) and os.path.isdir(folder + name):
                pending.append(f"{prefix}{name}/")
    return sorted(found)


def is_source_name(name: str) -> bool:
    """Whether a file can be a module."""
    return name.endswith(".py") and name.count(".") == 1 and name.isprintable() and " " not in name


def is_package_name(name: str) -> bool:
    """Whether a folder can be a part of the package."""
    return name.isidentifier() and name not in _SKIPPED_FOLDERS


def _stamp(package: Path, names: Sequence[str]) -> int:
    folder = str(package)
    return _checksum(names, [_times(folder, name) for name in names])


def _times(package: Path | str, name: str) -> bytes:
    try:
        status = os.stat(f"{package}/{name}")
    except OSError:
        return b""
    return b"%d %d %d" % (status.st_mtime_ns, status.st_ctime_ns, status.st_size)


def _checksum(names: Iterable[str], times: Iterable[bytes]) -> int:
    return zlib.crc32(b",".join(times), zlib.crc32(os.fsencode(" ".join(names))))

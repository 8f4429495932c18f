"""Takes the Python files out of a wheel. Nothing is written outside the given folder."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from willraise.base.errors import WillraiseError
from willraise.sources.disk.cache import make_private_folder, open_privately
from willraise.sources.disk.decoding import MAX_FILE_BYTES

MAX_FILES = 100_000
MAX_TOTAL_BYTES = 1024**3

_INSTALLED_ELSEWHERE = re.compile(r"[^/]+\.data/(?:purelib|platlib)/")
_METADATA = re.compile(r"[^/]+\.dist-info/(?:METADATA|entry_points\.txt)")
_EXTENSION_MODULE = re.compile(r"(?:\w+/)*\w+(?:\.[\w-]+)?\.(?:so|pyd)")
_UNSAFE_PART = re.compile(r"|.*[. ]|.*[\\:\x00-\x1f].*", re.S)
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?", re.I)
# A member's header holds its name and a field whose length only the header itself gives.
_HEADER_ALLOWANCE = 256


class Member(NamedTuple):
    """A file to write. An extension module has no `entry`: an empty file marks its place."""

    path: str
    entry: ZipInfo | None


def members_to_keep(archive: ZipFile) -> list[Member]:
    """The Python files, the metadata and the extension modules. Refuses an unsafe archive."""
    members: dict[str, Member] = {}
    for entry in archive.infolist():
        elsewhere = _INSTALLED_ELSEWHERE.match(entry.filename)
        path = entry.filename[elsewhere.end() :] if elsewhere else entry.filename
        is_wanted = path.endswith(".py") or _METADATA.fullmatch(path)
        if not is_wanted and not _EXTENSION_MODULE.fullmatch(path):
            continue
        if any(map(_UNSAFE_PART.fullmatch, path.split("/"))):
            raise WillraiseError(f"it holds the unsafe path {entry.filename!r}")
        # Other methods can't be unpacked within a bound on memory.
        if is_wanted and entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise WillraiseError(f"{entry.filename!r} is compressed in an unsupported way")
        is_readable = is_wanted and entry.file_size <= MAX_FILE_BYTES
        if is_readable or not is_wanted:
            members[path] = Member(path, entry if is_readable else None)
        elif path.endswith(".py"):
            # It could not be parsed anyway, but the module does exist.
            members[path + "c"] = Member(path + "c", None)
    if len(members) > MAX_FILES:
        raise WillraiseError(f"it holds more than the limit of {MAX_FILES:,} Python files")
    if sum(each.entry.file_size for each in members.values() if each.entry) > MAX_TOTAL_BYTES:
        raise WillraiseError(f"its Python files are over the limit of {MAX_TOTAL_BYTES:,} bytes")
    return list(members.values())


def extent_of(entry: ZipInfo) -> tuple[int, int]:
    """The stretch of the archive that holds a member."""
    length = _HEADER_ALLOWANCE + len(entry.filename.encode()) + entry.compress_size
    return entry.header_offset, entry.header_offset + length


def unpack(
    archive: ZipFile, members: list[Member], site: Path, poll: Callable[[], None]
) -> tuple[int, int]:
    """Writes the members as plain files, never as links, and gives their count and size."""
    make_private_folder(site)
    made = {""}
    for path, entry in members:
        poll()
        if site.drive and any(map(_WINDOWS_DEVICE.fullmatch, path.split("/"))):
            continue
        folder = path.rpartition("/")[0]
        if folder not in made:
            make_private_folder(site / folder)
            made.add(folder)
        with open(f"{site}/{path}", "wb", opener=open_privately) as file:
            if entry is not None:
                with archive.open(entry) as content:
                    # Reading to the end checks the CRC. The size bounds a member that lies.
                    file.write(content.read(entry.file_size + 1))
    return measure(site)


def measure(site: Path) -> tuple[int, int]:
    """The number of files below a folder, and their size."""
    sizes = [
        os.lstat(f"{folder}/{name}").st_size for folder, _, names in os.walk(site) for name in names
    ]
    return len(sizes), sum(sizes)

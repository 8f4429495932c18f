"""The cache folder. An entry that is missing, damaged or can't be written costs only time.

What is written here is private to the user, since findings quote the user's files.
"""

from __future__ import annotations

import contextlib
import os
import stat
import zlib
from collections.abc import Iterator
from pathlib import Path

from willraise.base.errors import WillraiseError
from willraise.sources.disk.decoding import read_regular_file

RESULTS, INDEX, SOURCES, MODELS = "results-v2", "index-v2", "sources-v1", "models-v1"

_MAX_ENTRY_BYTES = 256 * 1024 * 1024
_TAG = "CACHEDIR.TAG"
_TAG_TEXT = b"Signature: 8a477f597d28d172789f06886806bc55\n# The cache of willraise.\n"
_ENTRY = "[0-9a-f]" * 8
_OUTDATED = {
    "results": (_ENTRY, f".{_ENTRY * 2}.tmp"),
    "index-v1": (f"*/{_ENTRY}", f"*/.{_ENTRY * 2}.tmp"),
    "jedi": ("*/*-*.pkl", "PARSO-CACHE-LOCK"),
}
"""Files of other formats, which may hold secrets. Nothing else in those folders is removed."""


def cache_folder() -> Path:
    """Where willraise keeps what it can make again. The folder may not exist yet."""
    if configured := os.environ.get("WILLRAISE_CACHE_DIR"):
        return Path(os.path.abspath(os.path.expanduser(configured)))
    import platformdirs

    return platformdirs.user_cache_path("willraise", appauthor=False)


def claim_cache() -> None:
    """Readies the cache for writing. Raises OSError.

    It is made private once, so that its owner can share the fetched releases afterwards. A folder
    that has other uses, such as /tmp, keeps its own permissions.
    """
    root = cache_folder()
    make_private_folder(root)
    names = set(os.listdir(root))
    for name in names.intersection(_OUTDATED):
        _remove_outdated(root / name)
    if _TAG in names or not root.stat().st_mode & stat.S_IWUSR:
        return
    if names <= {RESULTS, INDEX, SOURCES, MODELS, *_OUTDATED}:
        for path in (root, *_below(root)):
            _make_private(path)
        write_atomically(root / _TAG, _TAG_TEXT)


def make_private_folder(path: Path) -> None:
    """Makes a folder, and those above it that are missing. Raises OSError."""
    if not path.parent.exists() and path.parent != path:
        make_private_folder(path.parent)
    with contextlib.suppress(FileExistsError):
        path.mkdir(0o700)


def open_privately(path: str, flags: int) -> int:
    """An `opener` for `open`."""
    return os.open(path, flags, 0o600)


def write_atomically(path: Path, data: bytes) -> None:
    """Replaces a file, so that readers see all of it or none. Raises OSError."""
    make_private_folder(path.parent)
    temporary = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb", opener=open_privately) as file:
            file.write(data)
        os.replace(temporary, path)
    except BaseException:
        with contextlib.suppress(OSError):
            temporary.unlink()
        raise


def load_entry(path: Path, key: str) -> bytes | None:
    """What `store_entry` wrote here under the same key, if it is intact."""
    try:
        content = read_regular_file(path, _MAX_ENTRY_BYTES)
    except WillraiseError:
        return None
    header, _, data = content.partition(b"\n")
    return data if header == _header(key, data) else None


def store_entry(path: Path, key: str, data: bytes) -> None:
    """Writes data with checksums of it and of its key, if the cache can be written."""
    with contextlib.suppress(OSError):
        claim_cache()
        write_atomically(path, _header(key, data) + b"\n" + data)


def checksum(text: str | bytes) -> int:
    """Stands in the cache for a word or a name that may have come out of a user's file."""
    data = text if isinstance(text, bytes) else text.encode("utf-8", "surrogatepass")
    return zlib.crc32(data) << 32 | zlib.adler32(data)


def _header(key: str, data: bytes) -> bytes:
    return f"{zlib.crc32(data):08x} {len(data)} {checksum(key):x}".encode("ascii")


def _remove_outdated(folder: Path) -> None:
    with contextlib.suppress(OSError):
        files = [file for pattern in _OUTDATED[folder.name] for file in folder.glob(pattern)]
        for file in files:
            file.unlink()
        for emptied in sorted({file.parent for file in files} | {folder}, reverse=True):
            emptied.rmdir()


def _below(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        yield from (Path(parent, name) for name in (*folders, *files))


def _make_private(path: Path) -> None:
    with contextlib.suppress(OSError):
        status = path.lstat()
        is_own = not hasattr(os, "geteuid") or status.st_uid == os.geteuid()
        if is_own and not stat.S_ISLNK(status.st_mode):
            path.chmod(status.st_mode & 0o700)

"""The cache folder. An entry that is missing, damaged or can't be written costs only time."""

from __future__ import annotations

import contextlib
import os
import zlib
from pathlib import Path

from willraise.base.errors import WillraiseError
from willraise.sources.disk.decoding import read_regular_file

_MAX_ENTRY_BYTES = 256 * 1024 * 1024


def cache_folder() -> Path:
    """Where willraise keeps what it can make again. The folder may not exist yet."""
    if configured := os.environ.get("WILLRAISE_CACHE_DIR"):
        return Path(os.path.abspath(os.path.expanduser(configured)))
    import platformdirs

    return platformdirs.user_cache_path("willraise", appauthor=False)


def write_atomically(path: Path, data: bytes) -> None:
    """Replaces a file, so that readers see all of it or none. Raises OSError."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        temporary.write_bytes(data)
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
    """Writes data with its key and a checksum, if the cache can be written."""
    with contextlib.suppress(OSError):
        write_atomically(path, _header(key, data) + b"\n" + data)


def _header(key: str, data: bytes) -> bytes:
    return f"{zlib.crc32(data):08x} {len(data)} {key!a}".encode("ascii")

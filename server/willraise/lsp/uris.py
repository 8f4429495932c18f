"""The paths that URIs stand for."""

from __future__ import annotations

import os
from pathlib import Path

from pygls.uris import to_fs_path


def path_of(uri: str) -> Path | None:
    """The absolute path of a `file:` URI, the same however the client spells it."""
    try:
        path = to_fs_path(uri)
    except ValueError:
        return None
    if not path or "\0" in path:
        return None
    # Away from Windows, `c:/name` would otherwise be relative to wherever the server started.
    drive, rest = os.path.splitdrive(os.path.normpath(os.path.join(os.sep, path)))
    # pygls puts a drive's letter in lower case, and Windows itself doesn't.
    return Path((drive.upper() if drive.endswith(":") else drive) + rest)


def uri_of(path: Path) -> str:
    """The URI of a file that the client has not named."""
    return path.as_uri()


def identity(uri: str) -> str:
    """What two spellings of one URI have in common."""
    path = path_of(uri)
    return uri if path is None else key_of(path)


def key_of(path: Path) -> str:
    """The identity of a path's URI. On Windows, `C:` and `c:` are one drive."""
    return os.path.normcase(path)

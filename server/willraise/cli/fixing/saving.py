"""Writes a fixed file so that, whatever happens, it is either the old file or the new one."""

from __future__ import annotations

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from willraise.base.errors import WillraiseError


def replace_file(path: Path, old: bytes, new: bytes) -> None:
    """Replaces the bytes of a file, or of a link's target, if it still holds `old`."""
    try:
        _replace(Path(os.path.realpath(path)), old, new)
    except OSError as error:
        raise WillraiseError(error.strerror or str(error)) from error


def _replace(target: Path, old: bytes, new: bytes) -> None:
    status = target.stat()
    # Renaming over a file needs no permission on it, but whoever made it read-only meant that.
    if not status.st_mode & 0o222 or not os.access(target, os.W_OK):
        raise WillraiseError("it is read-only")
    if status.st_nlink > 1:
        # A new file would leave the other names behind, and writing in place would change them.
        raise WillraiseError("it has other hard links; apply `--diff` by hand, or copy it first")
    descriptor, temporary = tempfile.mkstemp(dir=target.parent, prefix=".willraise-", suffix=".tmp")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(new)
            file.flush()
            os.fsync(descriptor)
        if hasattr(os, "chown"):
            with suppress(PermissionError):
                os.chown(temporary, status.st_uid, status.st_gid)
        shutil.copystat(target, temporary)
        os.utime(temporary)
        if target.read_bytes() != old:
            raise WillraiseError("it changed while it was being checked")
        os.replace(temporary, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)

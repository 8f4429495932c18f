"""Every file that may run as part of a project, excluded and ignored ones too."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from willraise.project.discovery import ENVIRONMENT_MARKERS, SKIPPED_FOLDERS
from willraise.sources.disk.files import Files

MAX_PATHS = 20_000


def files_under(root: Path, files: Files, name: str | None = None) -> Sequence[Path] | None:
    """Those of one name, or all. None if there are too many to look through.

    Environments and links to folders are left out.
    """
    return _found(root, files, files.generation, name)


@lru_cache(maxsize=16)
def _found(root: Path, files: Files, generation: int, name: str | None) -> Sequence[Path] | None:
    paths = _walk(root, files) if name is None else _found(root, files, generation, None)
    return paths and [path for path in paths if name in (None, path.name)]


def _walk(root: Path, files: Files) -> list[Path] | None:
    found, waiting, count = [], [root], 0
    while waiting:
        folder = waiting.pop()
        names = files.list(folder) or ()
        if folder != root and not set(ENVIRONMENT_MARKERS).isdisjoint(names):
            continue
        count += len(names)
        if count > MAX_PATHS:
            return None
        for path in (folder / name for name in names if name not in SKIPPED_FOLDERS):
            if not os.path.isdir(path):
                found.append(path)
            elif not os.path.islink(path):
                waiting.append(path)
    return found

"""Every file that may run as part of a project, excluded and ignored ones too."""

from __future__ import annotations

import os
from pathlib import Path

from willraise.project.discovery import ENVIRONMENT_MARKERS, SKIPPED_FOLDERS
from willraise.sources.disk.files import Files

MAX_PATHS = 20_000


def files_under(root: Path, files: Files) -> list[Path] | None:
    """None if there are too many. Environments and links to folders are left out."""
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

"""Tells whether another file of the project runs a script in its own shell."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from willraise.base.documents import language_of
from willraise.project.discovery import ENVIRONMENT_MARKERS, SKIPPED_FOLDERS
from willraise.sources import Files

MAX_PATHS = 20_000
"""In a project with more files and folders, any script may be sourced."""
MAX_BYTES = 1_000_000

_SOURCE = re.compile(
    r"""(?:^|[;&|({"'@]|\b(?:then|do|else|RUN|CMD)|run:|^[ \t]*[-$])"""
    r"[ \t]*(?:source|\.)[ \t]+(?=(.+))",
    re.MULTILINE,
)
_SUBSTITUTION = re.compile(r"\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`|\$\{[^}]*\}")


def may_be_sourced(script: Path, root: Path, files: Files) -> bool:
    """Excluded and ignored files count too: they aren't checked, but they still run."""
    for count, path in enumerate(_paths(root, files)):
        if count > MAX_PATHS:
            return True
        if path == script or (path.suffix and language_of(path, "") is None) or os.path.isdir(path):
            continue
        text = (files.read_bytes(path, MAX_BYTES, head=True) or b"").decode("utf-8", "replace")
        if "\0" not in text and any(_may_name(rest, script) for rest in _SOURCE.findall(text)):
            return True
    return False


def _may_name(rest: str, script: Path) -> bool:
    operand = re.split(r"[\s;&|)]", _SUBSTITUTION.sub("$", rest))[0]
    name = re.sub(r"[\"',\]]", "", operand).rpartition("/")[2]
    return name == script.name or "$" in name


def _paths(root: Path, files: Files) -> Iterator[Path]:
    waiting = [root]
    while waiting:
        folder = waiting.pop()
        names = files.list(folder) or ()
        if folder == root or set(ENVIRONMENT_MARKERS).isdisjoint(names):
            for path in (folder / name for name in names if name not in SKIPPED_FOLDERS):
                yield path
                if os.path.isdir(path) and not os.path.islink(path):
                    waiting.append(path)

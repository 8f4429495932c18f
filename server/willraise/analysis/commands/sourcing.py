"""Tells whether another file of the project runs a script in its own shell."""

from __future__ import annotations

import re
from pathlib import Path

from willraise.base.documents import language_of
from willraise.sources import Files
from willraise.sources.project_files import files_under

MAX_BYTES = 1_000_000

_SOURCE = re.compile(
    r"""(?:^|[;&|({"'@]|\b(?:then|do|else|RUN|CMD)|run:|^[ \t]*[-$])"""
    r"[ \t]*(?:source|\.)[ \t]+(?=(.+))",
    re.MULTILINE,
)
_SUBSTITUTION = re.compile(r"\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`|\$\{[^}]*\}")


def may_be_sourced(script: Path, root: Path, files: Files) -> bool:
    """Excluded and ignored files count too: they aren't checked, but they still run."""
    paths = files_under(root, files)
    if paths is None:
        return True
    for path in paths:
        if path == script or (path.suffix and language_of(path, "") is None):
            continue
        text = (files.read_bytes(path, MAX_BYTES, head=True) or b"").decode("utf-8", "replace")
        if "\0" not in text and any(_may_name(rest, script) for rest in _SOURCE.findall(text)):
            return True
    return False


def _may_name(rest: str, script: Path) -> bool:
    operand = re.split(r"[\s;&|)]", _SUBSTITUTION.sub("$", rest))[0]
    name = re.sub(r"[\"',\]]", "", operand).rpartition("/")[2]
    return name == script.name or "$" in name

"""Finding a model id in the Hugging Face cache on this machine's disk."""

from __future__ import annotations

import os
import re
from pathlib import Path

from willraise.models.toolkit import OTHER_KEYS, Assumption, Run, string_of

CACHED = Assumption("the model's copy in the Hugging Face cache is complete and is the one used")

_MODEL_ID = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
_COMMIT = re.compile(rb"[0-9a-f]{40}")
_ROOTS = {"HF_HUB_CACHE": "", "HF_HOME": "hub", "XDG_CACHE_HOME": "huggingface/hub"}


def is_model_id(text: str) -> bool:
    """Whether a text has the form of a repository's name."""
    return _MODEL_ID.fullmatch(text) is not None


def cached_path(run: Run, text: str) -> Path | None:
    """Where the cache keeps `organization/model`, or a path inside it, at the main revision."""
    parts = text.split("/")
    root, files = _root(run), run.program.sources.files
    if root is None or files.kind(root) != "dir" or ".." in parts:
        return None
    for count in (2, 1):
        if len(parts) < count or not is_model_id("/".join(parts[:count])):
            continue
        folder = root / "--".join(["models", *parts[:count]])
        commit = (files.read_bytes(folder / "refs" / "main", 64) or b"").strip()
        if _COMMIT.fullmatch(commit):
            return folder.joinpath("snapshots", commit.decode(), *parts[count:])
    return None


def _root(run: Run) -> Path | None:
    """The program's own setting counts before the one that we were started with."""
    entries = run.environ.entries
    for name, inside in _ROOTS.items():
        value = string_of(entries[name].value) if name in entries else os.environ.get(name)
        if value and os.path.isabs(value):
            return Path(value, inside)
        if value or name in entries or OTHER_KEYS in entries:
            return None
    return Path(os.path.expanduser("~/.cache/huggingface/hub"))

"""Finding a model id in the Hugging Face cache on this machine's disk."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from pathlib import Path

from willraise.models.toolkit import OTHER_KEYS, Assumption, Run, string_of

CACHED = Assumption("the model's copy in the Hugging Face cache is the one used")

_MODEL_ID = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
_COMMIT = re.compile(rb"[0-9a-f]{40}")
_MAX_TREE_BYTES = 4 << 20
_ROOTS = {
    "HF_HUB_CACHE": "",
    "HUGGINGFACE_HUB_CACHE": "",
    "HF_HOME": "hub",
    "XDG_CACHE_HOME": "huggingface/hub",
}


def is_model_id(text: str) -> bool:
    """Whether a text has the form of a repository's name."""
    return _MODEL_ID.fullmatch(text) is not None


def cached_path(run: Run, text: str) -> Path | None:
    """Where the cache keeps `organization/model`, or a path inside it, at the main revision."""
    parts = text.replace(os.sep, "/").split("/")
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


def is_in_snapshot(path: Path) -> bool:
    """Whether a path is a cached revision or in one, which holds only what has been downloaded."""
    return _snapshot_of(path) is not None


def may_be_downloaded(run: Run, path: Path) -> bool:
    """Whether a file that isn't on the disk may be in the model all the same."""
    snapshot = _snapshot_of(path)
    if snapshot is None:
        return False
    name = path.relative_to(snapshot).as_posix()
    # The hub was asked for such a file, and had none.
    if (
        run.program.sources.files.kind(snapshot.parents[1] / ".no_exist" / snapshot.name / name)
        == "file"
    ):
        return False
    listed = _repository_files(run, snapshot)
    return listed is None or any(each == name or each.startswith(f"{name}/") for each in listed)


def _snapshot_of(path: Path) -> Path | None:
    for folder in (path, *path.parents) if "snapshots" in path.parts else ():
        if folder.parent.name == "snapshots" and folder.parent.parent.name.startswith("models--"):
            return folder
    return None


def _repository_files(run: Run, snapshot: Path) -> Collection[str] | None:
    """Every file of a revision, if a download has left the list."""
    import json

    path = snapshot.parents[1] / "trees" / f"{snapshot.name}.json"
    try:
        tree = json.loads(run.program.sources.files.read_bytes(path, _MAX_TREE_BYTES) or b"")
        return tree["files"].keys() if tree["format_version"] == 1 else None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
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

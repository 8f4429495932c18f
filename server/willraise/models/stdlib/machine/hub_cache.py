"""Finding a model id among the copies on this machine's disk."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

from willraise.models.toolkit import OTHER_KEYS, Assumption, Deps, Run, string_of
from willraise.sources.disk import hub_models

CACHED = Assumption("the model's copy in the Hugging Face cache is the one used")
FETCHED = Assumption("the model is as `models add` fetched it")

_MAX_TREE_BYTES = 4 << 20


def is_by_id(deps: Deps) -> bool:
    """Whether something was found by a model's id."""
    return CACHED in deps or FETCHED in deps


def cached_path(run: Run, text: str) -> tuple[Path, Assumption] | None:
    """Where the main revision of `organization/model` is kept, or a path inside it."""
    parts = text.replace(os.sep, "/").split("/")
    for count in (2, 1) if ".." not in parts else ():
        model, files = "/".join(parts[:count]), run.program.sources.files
        if len(parts) >= count and (found := hub_models.snapshot_of(model, _root(run), files)):
            is_fetched = found.is_relative_to(hub_models.store_folder())
            return found.joinpath(*parts[count:]), FETCHED if is_fetched else CACHED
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

    def variable(name: str) -> str | None:
        if name in entries:
            return string_of(entries[name].value) or "."
        return os.environ.get(name) or ("." if OTHER_KEYS in entries else None)

    return hub_models.hub_cache(variable)

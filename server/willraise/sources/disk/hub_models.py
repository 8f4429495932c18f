"""Where the hub's models are on this disk: in willraise's cache, or in Hugging Face's.

Both have one layout. `models--ORG--NAME/refs/main` holds a commit, `snapshots/COMMIT/` its files
and `trees/COMMIT.json` the list of all that it has. In willraise's `models-v1` the folder's name is
in lower case, `model.json` describes it, and a `.safetensors` file ends after its header.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path

from willraise.sources.disk.cache import MODELS, cache_folder
from willraise.sources.disk.files import Files

MANIFEST_NAME = "model.json"
HUB_CACHE_VARIABLES = {
    "HF_HUB_CACHE": "",
    "HUGGINGFACE_HUB_CACHE": "",
    "HF_HOME": "hub",
    "XDG_CACHE_HOME": "huggingface/hub",
}
"""The first that is set counts. Each has the cache's path inside its folder."""

_MODEL_ID = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
_COMMIT = re.compile(rb"[0-9a-f]{40}")


def is_model_id(text: str) -> bool:
    """Whether a text has the form of a repository's name."""
    return _MODEL_ID.fullmatch(text) is not None and ".." not in text and "--" not in text


def store_folder() -> Path:
    return cache_folder() / MODELS


def folder_in_store(model: str) -> Path:
    """The hub ignores the case of a name."""
    return store_folder() / _folder_name(model.lower())


def hub_cache(variable: Callable[[str], str | None] = os.environ.get) -> Path | None:
    """None if a variable gives it as a relative path."""
    for name, inside in HUB_CACHE_VARIABLES.items():
        if value := variable(name):
            return Path(value, inside) if os.path.isabs(value) else None
    return Path(os.path.expanduser("~/.cache/huggingface/hub"))


def snapshot_of(model: str, cache: Path | None, files: Files) -> Path | None:
    """The folder with a model's main revision. What `models add` has fetched comes first."""
    folders = [folder_in_store(model), *([cache / _folder_name(model)] if cache else [])]
    for folder in folders if is_model_id(model) else ():
        is_there = files.kind(folder.parent) == "dir"
        commit = (is_there and files.read_bytes(folder / "refs" / "main", 64)) or b""
        if _COMMIT.fullmatch(commit.strip()):
            return folder / "snapshots" / commit.strip().decode()
    return None


def _folder_name(model: str) -> str:
    return "--".join(["models", *model.split("/")])

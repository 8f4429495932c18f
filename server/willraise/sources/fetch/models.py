"""Adds, lists and removes the small files of hub models. A model appears and goes in one rename."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from willraise.base.errors import Cancelled, WillraiseError
from willraise.sources.disk.cache import write_atomically
from willraise.sources.disk.hub_models import (
    MANIFEST_NAME,
    folder_in_store,
    is_model_id,
    store_folder,
)
from willraise.sources.fetch.staging import move_into_place, work_folder

_THREADS = 8

Report = Callable[[str, int, int], None]
"""Is told a model, how many of its files are in, and how many there are."""


class FetchedModel(NamedTuple):
    name: str
    commit: str
    files: int
    size: int


@dataclass
class ModelsResult:
    added: list[FetchedModel] = field(default_factory=list)
    present: list[FetchedModel] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def add_models(
    names: Sequence[str], progress: Report, cancelled: Callable[[], bool] = lambda: False
) -> ModelsResult:
    """Fetches the main revision of each. One that can't be had is a problem, and the rest go on."""
    result = ModelsResult()
    for name in dict.fromkeys(names):
        try:
            model, is_new = _add(name, progress, cancelled)
        except WillraiseError as error:
            result.problems.append(str(error))
        else:
            (result.added if is_new else result.present).append(model)
    return result


def list_models() -> list[FetchedModel]:
    folders = sorted(store_folder().glob("models--*"))
    return [model for folder in folders if (model := _model_in(folder))]


def remove_model(name: str) -> FetchedModel:
    model = _model_in(folder_in_store(name)) if is_model_id(name) else None
    if model is None:
        raise WillraiseError(f"{name} has not been fetched")
    with work_folder(store_folder()) as work:
        folder_in_store(name).rename(work / "old")
    return model


def _add(name: str, progress: Report, cancelled: Callable[[], bool]) -> tuple[FetchedModel, bool]:
    from willraise.sources.fetch import hub

    if not is_model_id(name):
        raise WillraiseError(f"{name!r:.120} is not a model's id, such as organization/model")
    listing, folder = hub.listing_of(name), folder_in_store(name)
    snapshot = Path("snapshots", listing.commit)
    present = _model_in(folder)
    if present and (present.files, present.size) == _measure(folder / snapshot):
        return present, False
    progress(name, 0, len(listing.wanted))
    pool = ThreadPoolExecutor(_THREADS)
    with work_folder(store_folder()) as work:
        staged = work / "new"
        try:
            contents = pool.map(lambda file: hub.read(name, listing.commit, file), listing.wanted)
            for done, (file, data) in enumerate(zip(listing.wanted, contents, strict=True), 1):
                if cancelled():
                    raise Cancelled
                if data is not None:
                    write_atomically(staged / snapshot / file, data)
                progress(name, done, len(listing.wanted))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        model = FetchedModel(name, listing.commit, *_measure(staged / snapshot))
        tree = {"format_version": 1, "files": {file: {} for file in listing.files}}
        write_atomically(staged / "trees" / f"{listing.commit}.json", json.dumps(tree).encode())
        write_atomically(staged / "refs" / "main", listing.commit.encode())
        write_atomically(staged / MANIFEST_NAME, json.dumps(model._asdict(), indent=2).encode())
        move_into_place(staged, folder, work / "old", MANIFEST_NAME)
    return model, True


def _measure(folder: Path) -> tuple[int, int]:
    sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
    return len(sizes), sum(sizes)


def _model_in(folder: Path) -> FetchedModel | None:
    with suppress(OSError, ValueError, TypeError, KeyError):
        read = json.loads((folder / MANIFEST_NAME).read_bytes())
        return FetchedModel(
            str(read["name"]), str(read["commit"]), *map(int, (read["files"], read["size"]))
        )
    return None

"""Adds, lists and removes the small files of hub models. A model appears and goes in one rename."""

from __future__ import annotations

import json
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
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

MAX_MODEL = 256 << 20

_THREADS = 8
_MAIN = Path("refs", "main")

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
    for name in {name.lower(): name for name in names}.values():
        if cancelled():
            raise Cancelled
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


def remove_model(name: str) -> FetchedModel | None:
    """None for one that was too damaged to describe."""
    if not (is_model_id(name) and (folder := folder_in_store(name)).is_dir()):
        raise WillraiseError(f"{name} has not been fetched")
    model = _model_in(folder)
    with work_folder(store_folder()) as work:
        folder.rename(work / "old")
    return model


def _add(name: str, progress: Report, cancelled: Callable[[], bool]) -> tuple[FetchedModel, bool]:
    from willraise.sources.fetch import hub

    if not is_model_id(name):
        raise WillraiseError(f"{name!r:.120} is not a model's id, such as organization/model")
    listing, folder = hub.listing_of(name), folder_in_store(name)
    commit, wanted = listing.commit, listing.wanted
    snapshot, tree = Path("snapshots", commit), Path("trees", f"{commit}.json")
    present = _model_in(folder)
    is_listed = all((folder / each).is_file() for each in (tree, _MAIN))
    if present and is_listed and (present.files, present.size) == _measure(folder / snapshot):
        return present, False
    progress(name, 0, len(wanted))
    with work_folder(store_folder()) as work:
        staged, size = work / "new", 0
        with closing(_ahead(partial(hub.read, name, commit), wanted)) as contents:
            for done, (file, data) in enumerate(zip(wanted, contents, strict=True), 1):
                if cancelled():
                    raise Cancelled
                if (size := size + len(data or b"")) > MAX_MODEL:
                    raise WillraiseError(f"{name}: its small files are over {MAX_MODEL >> 20} MiB")
                if data is not None:
                    write_atomically(staged / snapshot / file, data)
                progress(name, done, len(wanted))
        model = FetchedModel(name, commit, *_measure(staged / snapshot))
        files = {"format_version": 1, "files": {file: {} for file in listing.files}}
        write_atomically(staged / tree, json.dumps(files).encode())
        write_atomically(staged / _MAIN, commit.encode())
        write_atomically(staged / MANIFEST_NAME, json.dumps(model._asdict(), indent=2).encode())
        move_into_place(staged, folder, work / "old", MANIFEST_NAME)
    return model, True


def _ahead(read: Callable[[str], bytes | None], files: Sequence[str]) -> Generator[bytes | None]:
    """Reads a few files at a time, so that a slow one can't make the others pile up in memory."""
    pool = ThreadPoolExecutor(_THREADS)
    try:
        for start in range(0, len(files), _THREADS):
            yield from pool.map(read, files[start : start + _THREADS])
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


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

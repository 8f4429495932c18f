"""Keeps one project's results on disk, for as long as nothing that they rest on changes."""

from __future__ import annotations

import json
import os
import sys
import time
import zlib
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import willraise
from willraise.base.findings import Report
from willraise.cli.running import serial
from willraise.cli.running.trails import Step, Verifier
from willraise.project.discovery import Project
from willraise.sources import Environment
from willraise.sources.disk.cache import RESULTS, cache_folder, load_entry, store_entry
from willraise.sources.disk.files import stamp_of
from willraise.sources.disk.hub_models import HUB_CACHE_VARIABLES

_MOST_TRAILS = 64
_STORE_SECONDS = 1.0
_STORING_SHARE = 0.02
"""The most of a run's time that goes on storing, however large the project."""
_KEPT_SECONDS = 14 * 24 * 3600


class ResultCache:
    """The results for one project, environment and kind of run. The last writer wins."""

    def __init__(self, project: Project, environment: Environment, *, fixes: bool) -> None:
        identity = ascii((project, environment.search_paths, fixes))
        catalogs = _fingerprint(project.settings.catalog_paths)
        model_folders = [os.environ.get(name) for name in (*HUB_CACHE_VARIABLES, "HOME")]
        self._key = f"{identity} {_own_fingerprint()} {catalogs} {model_folders}"
        self._file = cache_folder() / RESULTS / f"{zlib.crc32(identity.encode()):08x}"
        self._trails = self._load()
        self._new: dict[Hashable, list[Step]] = {}
        self._is_stored = True
        self._next_store = time.monotonic() + _STORE_SECONDS

    def reports(self, paths: Collection[Path]) -> dict[Path, Report]:
        """The stored reports for those of the files that would get the same again."""
        wanted = {str(path): path for path in paths}
        verifier = Verifier()
        found: dict[Path, Report] = {}
        for index, trail in enumerate(self._trails):
            if not any(step.path in wanted for step in trail):
                continue
            self._trails[index] = list(verifier.sound_steps(trail))
            for step in self._trails[index]:
                if step.path in wanted and step.report is not None:
                    found[wanted[step.path]] = serial.decode(step.report)
        return found

    def add(self, trail: Hashable, step: Step) -> None:
        """Adds a step to a new trail. It is stored soon, so that a run that dies loses little."""
        self._new.setdefault(trail, []).append(step)
        self._is_stored = False
        if time.monotonic() >= self._next_store:
            self.store()

    def store(self) -> None:
        """Writes the trails that still lead to a report, if any is new."""
        if self._is_stored:
            return
        start, trails = time.monotonic(), (*self._trails, *self._new.values())
        useful = [trail for trail in trails if any(step.report is not None for step in trail)]
        # The longest are kept, and among equals the newest.
        kept = sorted(useful, key=len)[-_MOST_TRAILS:]
        store_entry(self._file, self._key, json.dumps(kept, separators=(",", ":")).encode())
        _remove_old_files(self._file.parent)
        end, self._is_stored = time.monotonic(), True
        self._next_store = end + max(_STORE_SECONDS, (end - start) / _STORING_SHARE)

    def _load(self) -> list[list[Step]]:
        data = load_entry(self._file, self._key)
        return [[Step(*step) for step in trail] for trail in json.loads(data)] if data else []


@cache
def _own_fingerprint() -> str:
    """Covers willraise's code and catalog, which in a checkout change under the same version."""
    package = Path(willraise.__file__).parent
    is_installed = (package / "catalog" / "data").is_dir()
    folders = [package] if is_installed else [package, package.parents[1] / "catalog"]
    return f"{willraise.__version__} {sys.hexversion} {_fingerprint(folders)}"


def _fingerprint(folders: Iterable[Path]) -> int:
    files = sorted(file for folder in folders for file in _files_under(folder))
    return zlib.crc32(ascii([(file, stamp_of(file)) for file in files]).encode())


def _files_under(folder: Path) -> Iterator[str]:
    yield from () if os.path.isdir(folder) else (str(folder),)
    for parent, children, names in os.walk(folder):
        children[:] = [child for child in children if child not in ("__pycache__", ".git")]
        yield from (os.path.join(parent, name) for name in names)


@cache
def _remove_old_files(folder: Path) -> None:
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
                os.unlink(entry.path)

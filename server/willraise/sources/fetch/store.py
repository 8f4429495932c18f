"""Adds, lists and removes fetched releases. A release appears and goes in one rename."""

from __future__ import annotations

import contextlib
import json
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from packaging.requirements import Requirement

from willraise.base.errors import Cancelled, WillraiseError
from willraise.sources.disk.cache import make_private_folder, write_atomically
from willraise.sources.disk.files import Files
from willraise.sources.environments.choosing import ProjectRequirements
from willraise.sources.environments.distributions import canonical_name
from willraise.sources.environments.interpreters import Environment, discover
from willraise.sources.environments.releases import (
    MANIFEST_NAME,
    SITE_NAME,
    FetchedReleases,
    Release,
    store_folder,
)
from willraise.sources.environments.wanted import Wanted
from willraise.sources.fetch.requirements import parse_requirement, required_by
from willraise.sources.fetch.staging import move_into_place, work_folder, writing
from willraise.sources.fetch.unpacking import measure

if TYPE_CHECKING:
    from willraise.sources.fetch.fetcher import Fetcher


class Progress(NamedTuple):
    """How far one download has come. `expected` is None until the size is known."""

    name: str
    version: str
    received: int
    expected: int | None


@dataclass
class FetchResult:
    """The releases that were fetched, those that were there already, and what could not be had."""

    added: list[Release] = field(default_factory=list)
    present: list[Release] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def add_sources(
    requirements: Sequence[str],
    *,
    root: Path,
    libraries: Mapping[str, Sequence[str]],
    environment: Environment | None = None,
    progress: Callable[[Progress], None] | None = None,
    cancelled: Callable[[], bool] | None = None,
    aside: bool = False,
) -> FetchResult:
    """Fetches the Python files of releases such as "name==1.0", and of their dependencies.

    `libraries` maps each catalogued distribution to the dependencies that its analysis reads.
    The newest release is taken that also fits the project at `root`, if any does. `environment`
    gives pip's settings and the Python version. The callbacks may be called from other threads.
    Bad arguments raise WillraiseError; a release that can't be had is a line in the outcome's
    problems, and the rest are still fetched. What is fetched `aside` is read only where it is
    named, until it is added for its own sake.
    """
    environment = environment or discover(root, None, Files())
    project = ProjectRequirements(root, Files(), environment.python_version)
    needs = {canonical_name(name): needed for name, needed in libraries.items()}
    wanted = [parse_requirement(text) for text in requirements]
    session = _Session(project.wanted, environment.prefix, progress, cancelled, aside)
    with contextlib.closing(session):
        for requirement in wanted:
            if release := session.obtain(requirement):
                session.obtain_dependencies(release, needs.get(release.name, ()))
        return session.outcome


def list_sources() -> list[Release]:
    """The fetched releases, by name and then newest first."""
    return FetchedReleases(Files(), lambda name: None).all()


def remove_sources(requirement: str) -> list[Release]:
    """Deletes the fetched releases that match "name" or "name==1.0", and returns them."""
    wanted = parse_requirement(requirement)
    releases = [release for release in list_sources() if _meets(release, wanted)]
    if not releases:
        raise WillraiseError(f"{wanted} has not been fetched")
    for release in releases:
        with work_folder(store_folder()) as work:
            release.folder.rename(work / "old")
        with contextlib.suppress(OSError):
            release.folder.parent.rmdir()
    return releases


class _Session:
    def __init__(
        self,
        wanted: Callable[[str], Wanted | None],
        prefix: Path | None,
        progress: Callable[[Progress], None] | None,
        cancelled: Callable[[], bool] | None,
        aside: bool,
    ) -> None:
        self.outcome = FetchResult()
        self._aside = aside
        self._wanted = wanted
        self._prefix = prefix
        self._progress = progress
        self._cancelled = cancelled
        self._progress_lock = threading.Lock()
        self._fetcher: Fetcher | None = None

    def close(self) -> None:
        if self._fetcher:
            self._fetcher.close()

    def obtain(self, requirement: Requirement, any_will_do: bool = False) -> Release | None:
        """Fetches a release unless it is there. With `any_will_do`, it need not be the newest."""
        requirement = self._narrowed(requirement)
        is_exact = any(
            each.operator == "==" and "*" not in each.version for each in requirement.specifier
        )
        if (is_exact or any_will_do) and (release := self._present(requirement)):
            return release
        fetcher = self._connected()
        try:
            return self._fetch(fetcher, requirement)
        except WillraiseError as error:
            self.outcome.problems.append(str(error))
            return None

    def obtain_dependencies(self, release: Release, names: Sequence[str]) -> None:
        """Fetches each at the version that the release, or an earlier dependency, asks for."""
        obtained = [release]
        for name in (parse_requirement(each).name for each in names):
            asked = (required_by(each, name) for each in obtained)
            requirement = next(filter(None, asked), Requirement(name))
            if dependency := self.obtain(requirement, any_will_do=True):
                obtained.append(dependency)
        versions = release.dependencies | {each.name: each.version for each in obtained[1:]}
        if versions != release.dependencies:
            with writing(store_folder()):
                _write_manifest(replace(release, dependencies=versions), release.folder)

    def _narrowed(self, requirement: Requirement) -> Requirement:
        wanted = self._wanted(requirement.name)
        fitting = wanted.within(str(requirement.specifier)).requirement if wanted else None
        return parse_requirement(fitting) if fitting else requirement

    def _present(self, requirement: Requirement) -> Release | None:
        for release in list_sources():
            # A release that has lost files would make imports seem to be missing.
            if _meets(release, requirement) and measure(release.site) == (
                release.files,
                release.size,
            ):
                if release.is_aside and not self._aside:
                    release = replace(release, is_aside=False)
                    with writing(store_folder()):
                        _write_manifest(release, release.folder)
                known = (*self.outcome.added, *self.outcome.present)
                if all(each.folder != release.folder for each in known):
                    self.outcome.present.append(release)
                return release
        return None

    def _connected(self) -> Fetcher:
        if self._fetcher is None:
            from willraise.sources.fetch.fetcher import Fetcher

            self._fetcher = Fetcher(self._prefix)
        return self._fetcher

    def _fetch(self, fetcher: Fetcher, requirement: Requirement) -> Release:
        self._poll()
        wheel = fetcher.find(requirement)
        version = wheel.version.public
        if present := self._present(Requirement(f"{wheel.name}=={version}")):
            return present

        def report(received: int, expected: int | None) -> None:
            self._poll()
            if self._progress:
                with self._progress_lock:
                    self._progress(Progress(wheel.name, version, received, expected))

        report(0, None)
        folder = store_folder() / wheel.name / version
        with work_folder(store_folder()) as work:
            staged = work / "new"
            make_private_folder(staged)
            files, size = fetcher.fetch(wheel, staged / SITE_NAME, report, self._poll)
            release = Release(wheel.name, version, folder, files, size, {}, self._aside)
            _write_manifest(release, staged)
            move_into_place(staged, folder, work / "old", MANIFEST_NAME)
        self.outcome.added.append(release)
        return release

    def _poll(self) -> None:
        if self._cancelled and self._cancelled():
            raise Cancelled


def _meets(release: Release, requirement: Requirement) -> bool:
    if release.name != requirement.name:
        return False
    try:
        return requirement.specifier.contains(release.version, prereleases=True)
    except ValueError:
        return False


def _write_manifest(release: Release, folder: Path) -> None:
    manifest = {"files": release.files, "size": release.size, "dependencies": release.dependencies}
    manifest |= {"aside": True} if release.is_aside else {}
    write_atomically(folder / MANIFEST_NAME, json.dumps(manifest, indent=2).encode())

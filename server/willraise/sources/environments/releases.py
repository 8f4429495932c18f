"""The releases that `willraise sources add` has put into the cache.

A release is the folder `sources-v1/NAME/VERSION`, with the wheel's Python files in `site/` and a
`release.json`. It is renamed into place when it is complete. The number in the folder's name
changes with the format, so that releases in another format are simply not seen.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from willraise.sources.disk.cache import SOURCES, cache_folder
from willraise.sources.disk.files import Files
from willraise.sources.environments.distributions import canonical_name
from willraise.sources.environments.wanted import Wanted

if TYPE_CHECKING:
    from packaging.version import Version

MANIFEST_NAME = "release.json"
SITE_NAME = "site"


@dataclass(frozen=True)
class Release:
    """One fetched wheel. `dependencies` are the versions that were fetched along with it."""

    name: str
    version: str
    folder: Path
    files: int
    size: int
    dependencies: dict[str, str]
    is_aside: bool = False
    """Whether it was fetched only for a comparison. Then it is read only where it is named."""

    @property
    def site(self) -> Path:
        """The folder to put on the search path."""
        return self.folder / SITE_NAME


class FetchedReleases:
    """Chooses among the fetched releases for one project."""

    def __init__(self, files: Files, wanted: Callable[[str], Wanted | None]) -> None:
        self._files = files
        self._wanted = wanted

    def all(self) -> list[Release]:
        """Every complete release, by name and then newest first."""
        return [release for releases in self._by_name.values() for release in releases]

    def exactly(self, distribution: str, version: str) -> Release | None:
        """The release of a version, however the version is spelt."""
        releases = self._by_name.get(canonical_name(distribution), [])
        matches = (release for release in releases if same_version(release.version, version))
        return next(matches, None)

    def chosen(self, distribution: str) -> Release | None:
        """Of those that the code can run with: one fetched for a library, else the newest."""
        name = canonical_name(distribution)
        releases = self._fitting(name)
        usable = self._usable(name)
        for other in self._by_name if releases != usable[:1] else ():
            for library in self._usable(other)[:1]:
                version = library.dependencies.get(name)
                if version and (release := self.exactly(name, version)) in releases:
                    return release
        return usable[0] if usable else None

    def modules_of(self, release: Release) -> tuple[str, ...]:
        """The top-level modules that a release may hold."""
        return tuple(entry.partition(".")[0] for entry in self._files.list(release.site) or ())

    def providing(self, module: str) -> list[Path]:
        """The folders of chosen releases that may hold a top-level module."""
        chosen = (self.chosen(name) for name in self._providers.get(module, ()))
        return [release.site for release in chosen if release]

    def is_site(self, folder: Path) -> bool:
        """Whether a folder is the search path entry of a release."""
        return folder.name == SITE_NAME and folder.parent.parent.parent.name == SOURCES

    def _fitting(self, name: str) -> list[Release]:
        releases = self._by_name.get(name, [])
        wanted = self._wanted(name) if releases else None
        return [each for each in releases if wanted is None or wanted.allows(each.version)]

    def _usable(self, name: str) -> list[Release]:
        releases = self._fitting(name)
        wanted = self._wanted(name) if releases else None
        return [each for each in releases if not each.is_aside or (wanted and wanted.pin)]

    @cached_property
    def _providers(self) -> dict[str, dict[str, None]]:
        providers: dict[str, dict[str, None]] = {}
        for release in self.all():
            for module in self.modules_of(release):
                providers.setdefault(module, {})[release.name] = None
        return providers

    @cached_property
    def _by_name(self) -> dict[str, list[Release]]:
        store = store_folder()
        by_name = {}
        for name in self._files.list(store) or ():
            versions = () if name.startswith(".") else self._files.list(store / name) or ()
            releases = [found for each in versions if (found := self._read(store / name / each))]
            if len(releases) > 1:
                releases.sort(key=lambda release: _ordered(release.version), reverse=True)
            if releases:
                by_name[name] = releases
        return by_name

    def _read(self, folder: Path) -> Release | None:
        import json

        try:
            manifest = json.loads(self._files.read_text(folder / MANIFEST_NAME) or "")
            dependencies = {name: str(each) for name, each in manifest["dependencies"].items()}
            counts = int(manifest["files"]), int(manifest["size"])
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            return None
        if self._files.kind(folder / SITE_NAME) != "dir":
            return None
        is_aside = manifest.get("aside") is True
        return Release(folder.parent.name, folder.name, folder, *counts, dependencies, is_aside)


def store_folder() -> Path:
    """Where fetched releases are kept."""
    return cache_folder() / SOURCES


def same_version(release: str, wanted: str) -> bool:
    """Whether two versions have the same source. A local part such as `+cpu` names a build."""
    if release == wanted:
        return True
    first, second = (_ordered(version.partition("+")[0]) for version in (release, wanted))
    return first[0] and first == second


def _ordered(version: str) -> tuple[bool, Version]:
    from packaging.version import Version

    try:
        return True, Version(version)
    except ValueError:
        return False, Version("0")

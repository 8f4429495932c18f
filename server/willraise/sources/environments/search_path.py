"""The folders that imports search, in order, and whose code each one holds."""

from __future__ import annotations

import os
from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from willraise.sources.disk.files import Files
from willraise.sources.environments.editables import read_additions
from willraise.sources.environments.interpreters import Environment


class Ownership(Enum):
    """Whose code a folder holds. A checkout is a library that may be edited at any time."""

    PROJECT = auto()
    CHECKOUT = auto()
    INSTALLED = auto()
    STDLIB = auto()


class SearchFolder(NamedTuple):
    """One folder of the search path."""

    folder: Path
    origin: Ownership


class SearchPath:
    """The entries that every importer sees, and those that the project's own files see."""

    def __init__(
        self,
        root: Path,
        environment: Environment,
        extra: Sequence[Path],
        releases: Sequence[Path],
        files: Files,
    ) -> None:
        self._root = root
        self._origins: dict[Path, Ownership] = {
            **dict.fromkeys(extra, Ownership.CHECKOUT),
            **dict.fromkeys((*releases, *environment.site_packages), Ownership.INSTALLED),
            **dict.fromkeys(environment.stdlib_paths, Ownership.STDLIB),
        }
        variable = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        python_path = [Path(os.path.abspath(folder)) for folder in variable if folder]
        early = [*releases, *extra, *python_path, *environment.stdlib_paths]
        late: list[Path] = []
        # The modules that editable installs place by name.
        self.placed: dict[str, SearchFolder] = {}
        for site in environment.site_packages:
            additions = read_additions(site, files)
            late += [site, *additions.folders]
            for name, place in additions.modules.items():
                self.placed.setdefault(name, SearchFolder(place, self._origin_of(place.parent)))
        self.shared = self._entries([*early, *late])
        self._of_project = self._entries([*early, root, root / "src", *late])
        self._releases = self.shared[: len(releases)]

    def of_project(self, base: Path | None = None) -> tuple[SearchFolder, ...]:
        """What a project file sees. `base` is its folder, or the one that holds its package."""
        if base is None:
            return self._of_project
        first = (*self._releases, SearchFolder(base, self._origins.get(base, Ownership.PROJECT)))
        return (*first, *(entry for entry in self._of_project if entry not in first))

    def _entries(self, folders: list[Path]) -> tuple[SearchFolder, ...]:
        return tuple(
            SearchFolder(folder, self._origin_of(folder)) for folder in dict.fromkeys(folders)
        )

    def _origin_of(self, folder: Path) -> Ownership:
        for enclosing in (folder, *folder.parents):
            origin = self._origins.get(enclosing)
            if origin is not None:
                return origin
            if enclosing == self._root:
                return Ownership.PROJECT
        return Ownership.CHECKOUT

"""Decides which releases a file may run with, and which installed ones it can't."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from willraise.base.documents import is_notebook
from willraise.sources.disk.files import Files
from willraise.sources.environments.distributions import locate, metadata_in, modules_of
from willraise.sources.environments.search_path import Ownership, SearchFolder
from willraise.sources.environments.wanted import UNPUBLISHED, Demand, Wanted, combine

if TYPE_CHECKING:
    from willraise.sources.environments.requirements import Requirements


class PassedOver(NamedTuple):
    """A release that is at hand, and is not read because the code can't run with it."""

    wanted: Wanted
    version: str | None
    is_installed: bool
    modules: tuple[str, ...]
    """Its top-level modules."""


class ProjectRequirements:
    """The requirements of each folder of a project, read when they are first needed."""

    def __init__(self, root: Path, files: Files, python: tuple[int, int]) -> None:
        self._root = root
        self._files = files
        self._python = python
        self._by_folder: dict[Path, Requirements] = {}

    def wanted(self, distribution: str, path: Path | None = None) -> Wanted | None:
        """What the root asks for, together with the folders around a file. The nearest wins."""
        nearest_first = (*self.around(path), self._of(self._root))
        found = [wanted for each in nearest_first if (wanted := each.wanted(distribution))]
        demands = [Demand(each.name, each.choices, each.origin) for each in found if each.applies]
        return combine(demands, self._python) or next(iter(found), None)

    def around(self, path: Path | None) -> list[Requirements]:
        """Those of the folders between a file and the root that have any, the nearest first."""
        if path is None or not path.is_relative_to(self._root):
            return []
        folders = path.parents[: len(path.parts) - len(self._root.parts) - 1]
        return [found for found in map(self._of, folders) if found.names()]

    def of_script(self, path: Path, text: str) -> Requirements | None:
        """What a Python file's own metadata asks for."""
        if not ("# /// script" in text or "--with" in text[:200] or is_notebook(path)):
            return None
        from willraise.sources.environments import requirements

        return requirements.of_script(path, text, self._files, self._python)

    def needs_another_python(self, script: Requirements) -> bool:
        """Whether a script's `requires-python` rules out the environment's."""
        wanted = script.wanted("python")
        return wanted is not None and not wanted.within("=={}.{}.*".format(*self._python)).choices

    def _of(self, folder: Path) -> Requirements:
        if folder not in self._by_folder:
            from willraise.sources.environments import requirements

            found = requirements.of_folder(folder, self._root, self._files, self._python)
            self._by_folder[folder] = found
        return self._by_folder[folder]


def ruled_out(
    script: Requirements, entries: Sequence[SearchFolder], files: Files
) -> Iterable[PassedOver]:
    """The copies in the environment that a script's runner would not give it."""
    libraries = [entry for entry in entries if entry.origin is not Ownership.PROJECT]
    for wanted in filter(None, map(script.wanted, script.names())):
        copy = locate(wanted.name, libraries, files) if any(wanted.choices) else None
        if copy is None or (copy.version and wanted.allows(copy.version)):
            continue
        folder, origin = copy.entry
        metadata = metadata_in(folder, wanted.name, files)
        is_published = origin is Ownership.INSTALLED and not (
            metadata and files.kind(metadata / "direct_url.json")
        )
        # A checkout that the user has put on the path is taken to be the one that is meant.
        if is_published or (copy.version and UNPUBLISHED not in wanted.choices):
            yield PassedOver(wanted, copy.version, True, modules_of(folder, wanted.name, files))

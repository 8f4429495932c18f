"""Finds the files to check in a folder, and the project that each belongs to."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from willraise.base.documents import is_notebook, language_of
from willraise.base.errors import WillraiseError
from willraise.project import patterns
from willraise.project.settings import Settings, find_root, load_settings

SKIPPED_FOLDERS = frozenset(
    {
        *(".git", ".hg", ".svn", ".jj", ".tox", ".nox", ".venv", ".direnv", ".pixi", ".eggs"),
        *(".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints"),
        *("__pycache__", "__pypackages__", "__MACOSX", "node_modules", "site-packages"),
    }
)
ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")

_IgnoreFiles = tuple[tuple[Path, tuple[str, ...]], ...]
"""The folder and the patterns of each .gitignore in force, innermost first."""


@dataclass(frozen=True)
class Project:
    """A root folder and the settings of the files under it."""

    root: Path
    settings: Settings

    def excludes(self, path: Path, *, folder: bool = False) -> bool:
        """Whether the `exclude` setting covers a path."""
        return bool(patterns.match(self.settings.exclude, self.root, path, folder=folder))

    def leaves_out(self, path: Path) -> bool:
        """Whether checking the root would pass a file by, because of where it is."""
        if not path.is_relative_to(self.root):
            return False
        ignore_files = _inherited_ignore_files(self.root)
        current = self.root
        for name in path.relative_to(self.root).parts:
            ignore_files = _ignore_files(current) + ignore_files
            current /= name
            is_folder = current != path
            if self.excludes(current, folder=is_folder) or (is_folder and name in SKIPPED_FOLDERS):
                return True
            if self.settings.respect_gitignore and _is_ignored(ignore_files, current, is_folder):
                return True
        return False


class Projects:
    """Finds each folder's project once. `default` is the root of files that have no project."""

    def __init__(self, default: Path, overrides: Mapping[str, object] | None = None) -> None:
        self._default = default
        self._overrides = overrides
        self._by_folder: dict[Path, Project] = {}
        self._by_root: dict[Path, Project] = {}

    def of_folder(self, folder: Path) -> Project:
        """The project of the files in a folder. Wrong settings raise WillraiseError."""
        if folder not in self._by_folder:
            root = find_root(folder, self._default)
            if root not in self._by_root:
                self._by_root[root] = Project(root, load_settings(root, self._overrides))
            self._by_folder[folder] = self._by_root[root]
        return self._by_folder[folder]

    def files(
        self,
        folder: Path,
        on_error: Callable[[str], object],
        on_unlisted: Callable[[str], object] | None = None,
        is_wanted: Callable[[Path], bool] | None = None,
    ) -> Iterator[Path]:
        """The files to check under a folder, in a fixed order. Links to folders are not followed.

        A folder that can't be listed, or whose settings are wrong, is described to `on_error`.
        `on_unlisted` takes over the first kind, below the folder itself. `is_wanted` picks
        other files than those that can be checked.
        """
        is_wanted = is_wanted or is_checkable
        pending = [(folder, _inherited_ignore_files(folder))]
        while pending:
            current, ignore_files = pending.pop()
            try:
                project = self.of_folder(current)
                with os.scandir(current) as listing:
                    entries = sorted(listing, key=lambda entry: entry.name)
            except OSError as error:
                tell = on_unlisted if on_unlisted and current != folder else on_error
                tell(f"{current}: {(error.strerror or str(error)).lower()}")
                continue
            except WillraiseError as error:
                on_error(str(error))
                continue
            names = {entry.name for entry in entries}
            if current != folder and names.intersection(ENVIRONMENT_MARKERS):
                continue
            ignore_files = _ignore_files(current) + (() if ".git" in names else ignore_files)
            in_force = ignore_files if project.settings.respect_gitignore else ()
            folders = []
            for entry in entries:
                path, is_folder = current / entry.name, entry.is_dir(follow_symlinks=False)
                wanted = entry.name not in SKIPPED_FOLDERS if is_folder else is_wanted(path)
                if not wanted or project.excludes(path, folder=is_folder):
                    continue
                if _is_ignored(in_force, path, is_folder):
                    continue
                if is_folder:
                    folders.append((path, ignore_files))
                else:
                    yield path
            pending += reversed(folders)


def is_checkable(path: Path) -> bool:
    """Whether a path is a file of a kind that willraise reads."""
    # macOS leaves a binary `._name` beside each file that it copies to another file system.
    if path.name.startswith("._"):
        return False
    return (is_notebook(path) or language_of(path) is not None) and os.path.isfile(path)


def _is_ignored(ignore_files: _IgnoreFiles, path: Path, is_folder: bool) -> bool:
    for base, lines in ignore_files:
        if (verdict := patterns.match(lines, base, path, folder=is_folder)) is not None:
            return verdict
    return False


def _inherited_ignore_files(folder: Path) -> _IgnoreFiles:
    """Those of the folders above, up to the top of the repository."""
    found: _IgnoreFiles = ()
    for parent in folder.parents:
        found += _ignore_files(parent)
        if os.path.exists(parent / ".git"):
            # Naming an ignored folder, such as a package in .venv, asks for its files.
            return () if _is_ignored(found, folder, True) else found
    return ()


def _ignore_files(folder: Path) -> _IgnoreFiles:
    found = []
    for file in (folder / ".gitignore", folder / ".git" / "info" / "exclude"):
        if not os.path.isfile(file):
            continue
        try:
            text = file.read_text("utf-8-sig", "surrogateescape")
        except OSError:
            continue
        found.append((folder, tuple(text.split("\n"))))
    return tuple(found)

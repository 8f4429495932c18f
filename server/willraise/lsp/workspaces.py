"""Each project's analysis, reopened when its settings or its environment change.

Only the worker's thread may use what is here.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from willraise.analysis.workspace import Workspace
from willraise.base.errors import WillraiseError
from willraise.lsp.buffers import stamp
from willraise.lsp.folders import EditorSettings, FolderView
from willraise.lsp.snapshots import Snapshot
from willraise.project.discovery import Project
from willraise.project.settings import Settings, check_codes, find_root, load_settings
from willraise.sources.disk.files import Files
from willraise.sources.environments.interpreters import Environment, discover

_SPARE_PROJECTS = 4
_ANY_FILE = "file.py"


@dataclass(frozen=True)
class ProjectStatus:
    """What the user may want to know about a project's environment."""

    folder: Path
    environment: str | None
    python: str | None
    libraries: Mapping[str, str | None]
    problems: tuple[str, ...]
    fetched: frozenset[str] = frozenset()
    """The libraries whose release is fetched, and not installed."""


class Workspaces:
    """Finds a document's workspace. The two functions give the event loop's latest state."""

    def __init__(
        self, layout: Callable[[], FolderView], texts: Callable[[], Mapping[Path, str]]
    ) -> None:
        self._layout = layout
        self._texts = texts
        self._projects: dict[Path, _OpenProject] = {}
        """Least recently used first."""
        self._homes: dict[Path, Path] = {}
        self._homes_layout: FolderView | None = None

    def of(self, snapshot: Snapshot) -> Workspace | None:
        """The workspace with every unsaved text in it, or None if the file is not to be checked."""
        project = self._project(self.project_of(snapshot.path))
        workspace = project.workspace
        if workspace is None or Project(workspace.root, workspace.settings).excludes(snapshot.path):
            return None
        texts = self._texts()
        for path in project.texts.keys() | texts.keys():
            if project.texts.get(path) != texts.get(path):
                workspace.set_text(path, texts.get(path))
        project.texts = texts
        return workspace

    def at(self, project: Path) -> Workspace | None:
        """The workspace of a project that `project_of` named."""
        return self._project(project).workspace

    def project_of(self, path: Path) -> Path:
        """The folder of a file's project: its root, or the client's folder if that is inside it.

        So two folders of one repository can each have their own environment.
        """
        layout = self._layout()
        if layout is not self._homes_layout:
            self._homes, self._homes_layout = {}, layout
        if path.parent not in self._homes:
            # A file from elsewhere, such as a library's, is read in the first folder's environment.
            if layout.folders and not layout.around(path):
                return self.project_of(next(iter(layout.folders)) / _ANY_FILE)
            folder = layout.around(path)
            root = find_root(path, folder)
            self._homes[path.parent] = folder if folder and folder.is_relative_to(root) else root
        return self._homes[path.parent]

    def refresh(self, open_paths: Iterable[Path]) -> bool:
        """Looks at the disk, and says whether findings may have changed."""
        before, self._homes = self._homes, {}
        in_use = self._in_use(open_paths)
        changed = any(before.get(folder, home) != home for folder, home in self._homes.items())
        for home in [home for home in self._projects if home not in in_use][:-_SPARE_PROJECTS]:
            del self._projects[home]
        for home, project in list(self._projects.items()):
            setup = _Setup.of(home, project.options)
            if setup != project.setup:
                self._projects[home] = _OpenProject(home, project.options, setup)
                changed = True
            elif project.workspace and project.workspace.refresh():
                changed = True
        return changed

    def statuses(self, open_paths: Iterable[Path]) -> list[ProjectStatus]:
        """The status of each folder's project, and of each open document's."""
        return [self._project(home).status() for home in self._in_use(open_paths)]

    def _in_use(self, open_paths: Iterable[Path]) -> list[Path]:
        paths = [*(folder / _ANY_FILE for folder in self._layout().folders), *open_paths]
        return list(dict.fromkeys(map(self.project_of, paths)))

    def _project(self, home: Path) -> _OpenProject:
        options = self._layout().options(home)
        project = self._projects.get(home)
        if project is None or project.options != options:
            setup = _Setup.of(home, options)
            if project is None or project.setup != setup:
                project = _OpenProject(home, options, setup)
            project.options = options
        self._projects.pop(home, None)
        self._projects[home] = project
        return project


@dataclass(frozen=True)
class _Setup:
    """Everything that a workspace is made from. While it stays the same, so can the workspace."""

    root: Path
    settings: Settings
    environment: Environment | None
    catalog_stamps: tuple[object, ...]
    problems: tuple[str, ...]

    @classmethod
    def of(cls, home: Path, options: EditorSettings) -> _Setup:
        root = find_root(home, home)
        problems = [options.problem] if options.problem else []
        settings = _settings(root, options, problems)
        own = home / ".venv"
        fallback = str(own) if home != root and os.path.isdir(own) else None
        environment = None
        for python in dict.fromkeys((settings.python or options.fallback_python or fallback, None)):
            settings = replace(settings, python=python)
            try:
                environment = discover(root, python, Files())
                break
            except WillraiseError as error:
                problems.append(f"{error}; using the default environment" if python else str(error))
        patterns = product(settings.catalog_paths, ("*.md", "*.toml"))
        entries = (file for folder, pattern in patterns for file in folder.rglob(pattern))
        stamps = tuple((file, stamp(file)) for file in sorted(entries))
        return cls(root, settings, environment, stamps, tuple(dict.fromkeys(problems)))


def _settings(root: Path, options: EditorSettings, problems: list[str]) -> Settings:
    """As much of the settings as can be read. A mistake must not cost the environment."""
    python = options.overrides.get("python")
    settings = Settings(python=python if isinstance(python, str) else None)
    for overrides in (options.overrides, {"python": python}, {}):
        try:
            settings = load_settings(root, overrides)
            break
        except WillraiseError as error:
            problems.append(str(error))
    return settings


class _OpenProject:
    def __init__(self, home: Path, options: EditorSettings, setup: _Setup) -> None:
        self.home = home
        self.options = options
        self.setup = setup
        self.texts: Mapping[Path, str] = {}
        self.workspace: Workspace | None = None
        self._problems = setup.problems
        try:
            self.workspace = Workspace(setup.root, setup.settings)
            self.workspace.evaluator.start_editing()
            self.workspace.catalog.check_settings()
            if setup.settings.ignore or setup.settings.per_file_ignores:
                check_codes(setup.settings, [each.code for each in self.workspace.catalog.entries])
        except WillraiseError as error:
            self._problems = tuple(dict.fromkeys((*setup.problems, str(error))))

    def status(self) -> ProjectStatus:
        if self.workspace is None:
            return ProjectStatus(self.home, None, None, {}, self._problems)
        environment = self.workspace.sources.environment
        python = ".".join(map(str, environment.python_version))
        libraries = self.workspace.libraries()
        problems = (*self._problems, *map(str, self.workspace.catalog.problems))
        fetched = self.workspace.fetched_libraries()
        return ProjectStatus(
            self.home, environment.description, python, libraries, problems, fetched
        )

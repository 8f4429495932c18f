"""Reads the files that a script has installed from, for the release that they ask for."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from willraise.analysis.commands.targets import Target
from willraise.launch.commands import Command, Preparation, Supply
from willraise.launch.installs import supplies_in
from willraise.launch.mapped import UNKNOWN
from willraise.sources import Sources
from willraise.sources.environments import demands, requirements
from willraise.sources.environments.distributions import canonical_name, read_toml, table_at
from willraise.sources.environments.wanted import Wanted

MAX_FILES = 50

_ARCHIVE = re.compile(r".*\.(?:whl|zip|tar\.gz)")
_HOST_AND_OWNER = re.compile(r".*?://[^/]*/(?:[^/]*/)?")

_Pins = Iterator[str | None]
"""The versions of the library that a step puts in place of the usual one. None is for unknown."""


@dataclass
class Preparations:
    """Serves one command."""

    sources: Sources
    library: str
    distribution: str
    _seen: set[Path] = field(default_factory=set)

    def applied(self, target: Target) -> Target:
        """The target, as if what those files do were written in its own document."""
        return replace(target, command=self._applied(target.command, target.starts))

    def _applied(self, command: Command, starts: tuple[Path, ...]) -> Command:
        for step in command.preparations:
            if self.distribution not in step.overridden:
                for version in self._installed(step, starts):
                    command = replace(command, pins={**command.pins, self.distribution: version})
        return command

    def _installed(self, step: Preparation, starts: tuple[Path, ...]) -> _Pins:
        is_package = step.supply is Supply.PACKAGE
        if is_package and ("://" in step.written or _ARCHIVE.fullmatch(step.written)):
            if self._may_name_library(step.written):
                yield None
            return
        path = self._find(replace(step, written=step.written.partition("[")[0]), starts)
        if path is None:
            yield None
        elif is_package:
            yield from self._of_project(path)
        elif self._is_new(path):
            yield from self._of_requirements(path, step, starts)

    def _of_requirements(self, path: Path, step: Preparation, starts: tuple[Path, ...]) -> _Pins:
        text = (self.sources.files.read_text(path) or "").replace("\\\n", "")
        lines = [re.sub(r"(?:^|\s)#.*", "", line) for line in text.splitlines()]
        for line in lines:
            for supply, written in supplies_in(line.split()[: 2 if line.startswith("-") else 1]):
                # An included file counts from this one, and a folder from where pip runs.
                directory = str(path.parent) if supply is Supply.REQUIREMENTS else step.directory
                yield from self._installed(Preparation(supply, written, directory), starts)
        named = (line for line in lines if self.distribution in canonical_name(line))
        asked = [demand for line in named for demand in demands.of_line(line, path.name)]
        listed = requirements.Requirements((), asked, self.sources.environment.python_version)
        yield from self._in_place_of_usual(listed.wanted(self.distribution))

    def _of_project(self, folder: Path) -> _Pins:
        files, found = self.sources.files, self.sources.find(self.library)
        packages = [folder / parent / self.library for parent in ("", "src", "python")]
        if found and any(package in found.folders for package in packages):
            return
        name = table_at(read_toml(folder / "pyproject.toml", files), "project").get("name")
        is_named = canonical_name(str(name)) == self.distribution
        if is_named or any(files.kind(package / "__init__.py") for package in packages):
            yield None
            return
        python = self.sources.environment.python_version
        listed = requirements.of_folder(folder, self.sources.root, files, python)
        yield from self._in_place_of_usual(listed.wanted(self.distribution))

    def _in_place_of_usual(self, wanted: Wanted | None) -> _Pins:
        """An installer keeps a release that will do."""
        if wanted is None or not wanted.applies:
            return
        usual = self.sources.version(self.distribution)
        if wanted.pin or (usual and not wanted.allows(usual)):
            yield wanted.pin

    def _may_name_library(self, address: str) -> bool:
        name = address.rpartition("/")[2]
        if UNKNOWN in name.partition("-")[0]:
            return True
        if name.endswith(".whl"):
            return canonical_name(name.partition("-")[0]) == self.distribution
        return self.distribution in canonical_name(_HOST_AND_OWNER.sub("", address, count=1))

    def _find(self, step: Preparation, starts: tuple[Path, ...]) -> Path | None:
        written = os.path.expanduser(step.written) if UNKNOWN not in step.written else None
        if written is None or (step.directory is None and not os.path.isabs(written)):
            return None
        paths = (Path(os.path.normpath(each / (step.directory or "") / written)) for each in starts)
        kind = "dir" if step.supply is Supply.PACKAGE else "file"
        return next((path for path in paths if self.sources.files.kind(path) == kind), None)

    def _is_new(self, path: Path) -> bool:
        is_new = path not in self._seen and len(self._seen) < MAX_FILES
        self._seen.add(path)
        return is_new

"""Checks files one after another in one process, within a bound on memory."""

from __future__ import annotations

import gc
import logging
import os
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from willraise.analysis.files import about, check_source, open_workspace, read_source
from willraise.base.errors import WillraiseError
from willraise.base.stack import run_with_deep_stack
from willraise.cli.running import serial
from willraise.cli.running.results import FileResult
from willraise.cli.running.trails import Recorder, Step
from willraise.project.discovery import Project
from willraise.sources.disk.files import stamp_of
from willraise.sources.text_index import Scanning

if TYPE_CHECKING:
    from willraise.analysis.workspace import Workspace

_OBJECTS_BEFORE_COLLECTING = 400_000
# About 450 MB. Unlike the size of the process, this count falls again when objects are freed.
_MOST_MEMORY_BLOCKS = 4_000_000
_FEW_FILES = 120
_MORE_FOR_FEW = 1.5
"""What so few files have read is mostly libraries, which a fresh start would read again."""


class Job(NamedTuple):
    """A file to check."""

    project: Project
    path: Path


@dataclass(frozen=True, slots=True)
class Checked:
    """A file's outcome, and the step that it adds to the trail of its workspace."""

    outcome: FileResult
    trail: tuple[int, int] = (0, 0)
    step: Step | None = None


class FileChecker:
    """Keeps a workspace from file to file. `unsaved` holds texts that are not on the disk."""

    def __init__(
        self,
        *,
        fixes: bool,
        unsaved: Mapping[Path, str] | None = None,
        scanner: Scanning | None = None,
    ) -> None:
        self._fixes = fixes
        self._scanner = scanner
        self._unsaved = unsaved or {}
        self._project: Project | None = None
        self._workspace: Workspace | None = None
        self._recorder: Recorder | None = None
        self._opened = self._checked = 0

    def check(self, project: Project, path: Path) -> Checked:
        """Checks a file. A failure is part of the outcome, and does not stop the others."""
        return run_with_deep_stack(lambda: self._check_and_record(project, path))

    def is_full(self) -> bool:
        """Whether this process holds so much that it had better start afresh."""
        allowance = _MORE_FOR_FEW if self._checked < _FEW_FILES else 1
        return sys.getallocatedblocks() > _MOST_MEMORY_BLOCKS * allowance

    def _check_and_record(self, project: Project, path: Path) -> Checked:
        try:
            workspace = self._workspace_for(project)
        except WillraiseError as error:
            return Checked(FileResult(path, None, (str(error),)))
        _tidy(workspace)
        self._checked += 1
        stamp, start = stamp_of(path), time.perf_counter()
        outcome = self._check_file(workspace, path)
        seconds = time.perf_counter() - start
        logging.getLogger("willraise").info("%s: checked in %.2f s", path, seconds)
        if self._recorder is None:
            return Checked(outcome)
        whole = outcome.report if not outcome.failures else None
        report = serial.encode(whole) if whole and not whole.internal_failures else None
        step = self._recorder.step(path, stamp, report)
        return Checked(outcome, (os.getpid(), self._opened), step)

    def _check_file(self, workspace: Workspace, path: Path) -> FileResult:
        try:
            text = self._unsaved[path] if path in self._unsaved else read_source(path).text
            report = check_source(workspace, path, text, fixes=self._fixes)
        except WillraiseError as error:
            return FileResult(path, refusal=about(path, str(error)))
        except Exception as error:
            logging.getLogger("willraise").debug("checking %s failed", path, exc_info=True)
            return FileResult(path, None, (f"{path}: internal error: {error!r:.200}",))
        problems = workspace.catalog.problems if workspace.settings.catalog_paths else ()
        return FileResult(path, report, tuple(map(str, problems)))

    def _workspace_for(self, project: Project) -> Workspace:
        if self._workspace and (project != self._project or self.is_full()):
            self._workspace = self._recorder = None
            gc.unfreeze()
            gc.collect()
        if not self._workspace:
            self._project, self._workspace = project, open_workspace(project)
            self._workspace.sources.scanner = self._scanner
            self._opened, self._checked = self._opened + 1, 0
            if project.settings.cache and not self._unsaved:
                self._recorder = Recorder(self._workspace.sources.files)
        return self._workspace


def _tidy(workspace: Workspace) -> None:
    """Clears up after the last file. What survives is mostly library code, and is set aside."""
    for evaluator in workspace.evaluator.with_views():
        evaluator.release()
    if gc.get_count()[0] > _OBJECTS_BEFORE_COLLECTING:
        gc.collect()
        gc.freeze()

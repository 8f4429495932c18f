"""Gets the outcome for each of many files: from the cache, from workers, or from this process."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from willraise.base.errors import WillraiseError
from willraise.cli.running.batches import Batch, BatchChecker, Checked
from willraise.cli.running.processors import can_fork, most_children, processors
from willraise.cli.running.progress import ProgressBar
from willraise.cli.running.result_cache import ResultCache
from willraise.cli.running.results import FileResult
from willraise.cli.running.trails import Step
from willraise.project.discovery import Project
from willraise.sources import Files
from willraise.sources.environments.interpreters import discover

_FILES_IN_A_BATCH = 12
# Each worker reads the libraries for itself, which a few files don't repay.
_FILES_FOR_A_WORKER = 24
_MOST_WORKERS = 8

# The last checker is kept, because taking its workspace apart would only delay the results.
_last_checker: list[BatchChecker] = []


@dataclass(frozen=True)
class CheckRun:
    """How to check. The outcomes are the same with any number of jobs, cached or not."""

    fixes: bool
    jobs: int | None = None
    progress: bool = False
    unsaved: Mapping[Path, str] = field(default_factory=dict)

    def check(self, files: Mapping[Project, Sequence[Path]]) -> list[FileResult]:
        """The outcomes, ordered by path."""
        outcomes: list[FileResult] = []
        caches: dict[Project, ResultCache] = {}
        batches: list[Batch] = []
        for project, paths in files.items():
            try:
                environment = discover(project.root, project.settings.python, Files())
            except WillraiseError as error:
                outcomes += (FileResult(path, None, (str(error),)) for path in paths)
                continue
            stored = {}
            if project.settings.cache and not self.unsaved:
                caches[project] = ResultCache(project, environment, fixes=self.fixes)
                stored = caches[project].reports(paths)
            message = "%s: environment %s; %d of %d results from the cache"
            logging.getLogger("willraise").info(
                message, project.root, environment.description, len(stored), len(paths)
            )
            outcomes += (FileResult(path, report) for path, report in stored.items())
            batches += _batches(project, sorted(path for path in paths if path not in stored))

        trails: dict[Project, dict[tuple[int, int], list[Step]]] = {}
        for batch, checked in self._check_batches(batches):
            outcomes += checked.outcomes
            if checked.steps:
                trail = trails.setdefault(batch.project, {}).setdefault(checked.trail, [])
                trail += checked.steps
        for project, new in trails.items():
            caches[project].store(new.values())
        return sorted(outcomes, key=lambda outcome: outcome.path)

    def _check_batches(self, batches: Sequence[Batch]) -> Iterator[tuple[Batch, Checked]]:
        total = sum(len(batch.paths) for batch in batches)
        jobs = self.jobs or min(processors(), total // _FILES_FOR_A_WORKER, _MOST_WORKERS)
        if not batches:
            return
        with ProgressBar(total, enabled=self.progress) as bar:
            if min(jobs, len(batches)) <= 1:
                from willraise.cli.running.scanner import spare_scanner

                has_spare = self.jobs != 1 and processors() > 1
                with spare_scanner(has_spare and can_fork()) as scanner:
                    checker = BatchChecker(fixes=self.fixes, unsaved=self.unsaved, scanner=scanner)
                    _last_checker[:] = [checker]
                    yield from ((batch, checker.check(batch, bar.advance)) for batch in batches)
                return
            from willraise.cli.running.workers import check_in_workers

            jobs = min(jobs, len(batches), most_children())
            for batch, checked in check_in_workers(batches, jobs, fixes=self.fixes):
                bar.advance(len(checked.outcomes))
                yield batch, checked


def _batches(project: Project, paths: Sequence[Path]) -> Iterator[Batch]:
    for start in range(0, len(paths), _FILES_IN_A_BATCH):
        yield Batch(project, tuple(paths[start : start + _FILES_IN_A_BATCH]))

"""Gets the outcome for each of many files: from the cache, from workers, or from this process."""

from __future__ import annotations

import logging
import math
from collections import deque
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from willraise.base.errors import WillraiseError
from willraise.cli.running.checking import Checked, FileChecker, Job
from willraise.cli.running.processors import can_fork, most_children, processors
from willraise.cli.running.progress import ProgressBar
from willraise.cli.running.result_cache import ResultCache
from willraise.cli.running.results import FileResult
from willraise.project.discovery import Project
from willraise.sources import Files
from willraise.sources.environments.interpreters import discover

# Each worker reads the libraries for itself, which a few files don't repay.
_FILES_FOR_A_WORKER = 24
_FEWEST_FILES = 12
"""For each worker, whatever `--jobs` says."""
_MOST_WORKERS = 8

# The last checker is kept, because taking its workspace apart would only delay the results.
_last_checker: list[FileChecker] = []


@dataclass(frozen=True)
class CheckRun:
    """How to check. The outcomes are the same with any number of jobs, cached or not."""

    fixes: bool
    jobs: int | None = None
    progress: bool = False
    unsaved: Mapping[Path, str] = field(default_factory=dict)

    def check(
        self,
        files: Mapping[Project, Sequence[Path]],
        show: Callable[[FileResult, ProgressBar], None] | None = None,
    ) -> list[FileResult]:
        """The outcomes, ordered by path. Each goes to `show` once all before it have."""
        ready: dict[Path, FileResult] = {}
        caches: dict[Project, ResultCache] = {}
        jobs: list[Job] = []
        for project, paths in files.items():
            ready |= self._known(project, paths, caches)
            jobs += (Job(project, path) for path in sorted(paths) if path not in ready)
        waiting = deque(sorted({*ready, *(job.path for job in jobs)}))
        outcomes: list[FileResult] = []

        def pass_on() -> None:
            while waiting and waiting[0] in ready:
                outcomes.append(ready.pop(waiting.popleft()))
                if show:
                    show(outcomes[-1], bar)

        with ExitStack() as stack:
            for cache in caches.values():
                stack.callback(cache.store)
            bar = stack.enter_context(ProgressBar(len(jobs), enabled=self.progress))
            pass_on()
            for project, checked in stack.enter_context(closing(self._checked(jobs))):
                if checked.step:
                    caches[project].add(checked.trail, checked.step)
                ready[checked.outcome.path] = checked.outcome
                pass_on()
                bar.advance()
        return outcomes

    def _known(
        self, project: Project, paths: Sequence[Path], caches: dict[Project, ResultCache]
    ) -> dict[Path, FileResult]:
        """The outcomes that need no check. The project's cache, if it has one, is added."""
        try:
            environment = discover(project.root, project.settings.python, Files())
        except WillraiseError as error:
            return {path: FileResult(path, None, (str(error),)) for path in paths}
        stored = {}
        if project.settings.cache and not self.unsaved:
            caches[project] = ResultCache(project, environment, fixes=self.fixes)
            stored = caches[project].reports(paths)
        message = "%s: environment %s; %d of %d results from the cache"
        logging.getLogger("willraise").info(
            message, project.root, environment.description, len(stored), len(paths)
        )
        return {path: FileResult(path, report) for path, report in stored.items()}

    def _checked(self, jobs: Sequence[Job]) -> Generator[tuple[Project, Checked], None, None]:
        workers = self.jobs or min(processors(), len(jobs) // _FILES_FOR_A_WORKER, _MOST_WORKERS)
        workers = min(workers, math.ceil(len(jobs) / _FEWEST_FILES), most_children())
        if workers > 1:
            from willraise.cli.running.workers import check_in_workers

            yield from check_in_workers(jobs, workers, fixes=self.fixes)
        elif jobs:
            from willraise.cli.running.scanner import spare_scanner

            has_spare = self.jobs != 1 and processors() > 1
            with spare_scanner(has_spare and can_fork()) as scanner:
                checker = FileChecker(fixes=self.fixes, unsaved=self.unsaved, scanner=scanner)
                _last_checker[:] = [checker]
                yield from ((job.project, checker.check(*job)) for job in jobs)

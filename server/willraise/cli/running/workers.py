"""Spreads files over processes."""

from __future__ import annotations

import gc
from collections import deque
from collections.abc import Generator, Sequence
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection, wait

from willraise.cli.garbage import OBJECTS_BETWEEN_COLLECTIONS
from willraise.cli.running.checking import Checked, FileChecker, Job
from willraise.cli.running.children import Child
from willraise.cli.running.results import FileResult
from willraise.project.discovery import Project


def check_in_workers(
    files: Sequence[Job], jobs: int, *, fixes: bool
) -> Generator[tuple[Project, Checked], None, None]:
    """Each file's result, as they are finished.

    A worker gets neighbouring files, which import much the same, and then helps the others. When
    its memory is full it is replaced, which is quicker than collecting its garbage.
    """
    # A fork then starts with the engine loaded.
    import_module("willraise.analysis.workspace")
    count = len(files)
    shares = [deque(files[n * count // jobs : (n + 1) * count // jobs]) for n in range(jobs)]
    workers = [_Worker(share, fixes) for share in shares]
    try:
        busy = {worker.start(worker.share.popleft()): worker for worker in workers}
        while busy:
            ready = wait(busy)
            for connection in [each for each in busy if each in ready]:
                worker = busy.pop(connection)
                finished = worker.job.project, worker.result()
                if worker.share or any(shares):
                    job = worker.share.popleft() if worker.share else max(shares, key=len).pop()
                    busy[worker.start(job)] = worker
                yield finished
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    """One process after another, each checking a file at a time."""

    job: Job

    def __init__(self, share: deque[Job], fixes: bool) -> None:
        self.share = share
        self._fixes = fixes
        self._child: Child | None = None

    def start(self, job: Job) -> Connection:
        """Begins on a file. The connection becomes readable when it is done."""
        self._child = self._child or Child(partial(_serve, fixes=self._fixes))
        self.job = job
        self._child.send(job)
        return self._child.connection

    def result(self) -> Checked:
        assert self._child is not None
        checked: Checked
        try:
            checked, is_spent = self._child.connection.recv()
        except (EOFError, OSError):
            path = self.job.path
            reason = f"{path}: not checked, because a worker was killed; try a lower --jobs"
            checked, is_spent = Checked(FileResult(path, None, (reason,))), True
        if is_spent:
            self.stop()
        return checked

    def stop(self) -> None:
        if self._child is not None:
            self._child.stop()
            self._child = None


def _serve(connection: Connection, fixes: bool) -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    checker = FileChecker(fixes=fixes)
    while True:
        connection.send((checker.check(*connection.recv()), checker.is_full()))

"""Spreads batches of files over processes."""

from __future__ import annotations

import gc
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection, wait

from willraise.cli.garbage import OBJECTS_BETWEEN_COLLECTIONS
from willraise.cli.running.batches import Batch, BatchChecker, Checked, is_full
from willraise.cli.running.children import Child
from willraise.cli.running.results import FileResult


def check_in_workers(
    batches: Sequence[Batch], jobs: int, *, fixes: bool
) -> Iterator[tuple[Batch, Checked]]:
    """Each batch with its result, as they are finished.

    A worker gets neighbouring files, which import much the same, and then helps the others. When
    its memory is full it is replaced, which is quicker than collecting its garbage.
    """
    # A fork then starts with the engine loaded.
    import_module("willraise.analysis.workspace")
    count = len(batches)
    shares = [deque(batches[n * count // jobs : (n + 1) * count // jobs]) for n in range(jobs)]
    workers = [_Worker(share, fixes) for share in shares]
    try:
        busy = {worker.start(worker.share.popleft()): worker for worker in workers}
        while busy:
            ready = wait(busy)
            for connection in [each for each in busy if each in ready]:
                worker = busy.pop(connection)
                finished = worker.batch, worker.result()
                if worker.share or any(shares):
                    batch = worker.share.popleft() if worker.share else max(shares, key=len).pop()
                    busy[worker.start(batch)] = worker
                yield finished
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    """One process after another, each checking a batch at a time."""

    batch: Batch

    def __init__(self, share: deque[Batch], fixes: bool) -> None:
        self.share = share
        self._fixes = fixes
        self._child: Child | None = None

    def start(self, batch: Batch) -> Connection:
        """Begins on a batch. The connection becomes readable when it is done."""
        self._child = self._child or Child(partial(_serve, fixes=self._fixes))
        self.batch = batch
        self._child.send(batch)
        return self._child.connection

    def result(self) -> Checked:
        assert self._child is not None
        checked: Checked
        try:
            checked, is_spent = self._child.connection.recv()
        except (EOFError, OSError):
            reason = "not checked, because a worker was killed; try a lower --jobs"
            lost = [FileResult(path, None, (f"{path}: {reason}",)) for path in self.batch.paths]
            checked, is_spent = Checked(lost, (0, 0), []), True
        if is_spent:
            self.stop()
        return checked

    def stop(self) -> None:
        if self._child is not None:
            self._child.stop()
            self._child = None


def _serve(connection: Connection, fixes: bool) -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    checker = BatchChecker(fixes=fixes)
    while True:
        connection.send((checker.check(connection.recv()), is_full()))

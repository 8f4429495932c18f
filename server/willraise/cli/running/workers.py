"""Spreads batches of files over processes."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait

from willraise.cli.running.batches import (
    OBJECTS_BETWEEN_COLLECTIONS,
    Batch,
    BatchChecker,
    Checked,
    is_full,
)
from willraise.cli.running.processors import can_fork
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
            for connection in wait(busy):
                assert isinstance(connection, Connection)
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
        self._running: tuple[multiprocessing.process.BaseProcess, Connection] | None = None

    def start(self, batch: Batch) -> Connection:
        """Begins on a batch. The connection becomes readable when it is done."""
        if self._running is None:
            context = (
                multiprocessing.get_context("fork")
                if can_fork()
                else multiprocessing.get_context("spawn")
            )
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, self._fixes), daemon=True)
            process.start()
            theirs.close()
            self._running = process, ours
        self.batch, connection = batch, self._running[1]
        # If the process has been killed, `result` says so.
        with suppress(OSError):
            connection.send(batch)
        return connection

    def result(self) -> Checked:
        assert self._running is not None
        checked: Checked
        try:
            checked, is_spent = self._running[1].recv()
        except (EOFError, OSError):
            reason = "not checked, because a worker was killed; try a lower --jobs"
            lost = [FileResult(path, None, (f"{path}: {reason}",)) for path in self.batch.paths]
            checked, is_spent = Checked(lost, (0, 0), []), True
        if is_spent:
            self.stop()
        return checked

    def stop(self) -> None:
        """A worker has nothing to save, and an orderly exit would free its objects one by one."""
        if self._running is not None:
            (process, connection), self._running = self._running, None
            process.kill()
            process.join()
            connection.close()


def _serve(connection: Connection, fixes: bool) -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    checker = BatchChecker(fixes=fixes)
    with suppress(EOFError, BrokenPipeError):
        while True:
            connection.send((checker.check(connection.recv()), is_full()))


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

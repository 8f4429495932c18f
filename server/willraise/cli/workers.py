"""Spreads batches of files over processes."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache

from willraise.cli.checker import OBJECTS_BETWEEN_COLLECTIONS, Batch, Checked, Checker
from willraise.cli.outcomes import Outcome


def check_in_workers(batches: Sequence[Batch], jobs: int, *, fixes: bool) -> Iterator[Checked]:
    """The result of each batch, in the order given."""
    # A fork starts at once, but is only safe on Linux and while there is one thread.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(jobs, context, initializer=_start_worker)
    try:
        futures = [pool.submit(_check, batch, fixes) for batch in batches]
        for batch, future in zip(batches, futures, strict=True):
            try:
                yield future.result()
            except BrokenProcessPool:
                reason = "not checked, because a worker was killed; try a lower --jobs"
                lost = [Outcome(path, None, (f"{path}: {reason}",)) for path in batch.paths]
                yield Checked(lost, (0, 0), [])
    finally:
        # A worker has nothing to save, and an orderly exit would free its objects one by one.
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        pool.shutdown(wait=True, cancel_futures=True)


def _start_worker() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _check(batch: Batch, fixes: bool) -> Checked:
    return _checker(fixes).check(batch)


@cache
def _checker(fixes: bool) -> Checker:
    return Checker(fixes=fixes)

"""The one thread that runs analysis, most urgent job first."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from heapq import heappop, heappush
from typing import Any, TypeVar

from willraise.base.errors import Cancelled
from willraise.base.stack import run_with_deep_stack
from willraise.lsp.garbage import Collector

T = TypeVar("T")
IsCancelled = Callable[[], bool]

_ANSWER_SECONDS = 0.01
_IDLE_SECONDS = 10


class Priority(IntEnum):
    """Who is waiting. A job gives way to any that comes earlier in this list."""

    CURSOR = 0
    """Hover and completion."""
    EDITED = 1
    ACTIONS = 2
    BACKGROUND = 3
    """The other open documents, and the thorough pass."""
    IDLE = 4
    """Closed files, and looking for changes on disk."""


class Worker:
    """Runs jobs one at a time, because a workspace is not thread-safe.

    A job is given a function to poll, and raises `Cancelled` when that says so. If it only gave
    way to a more urgent job, it is run again from the start, so it must be safe to repeat.
    """

    def __init__(self, collector: Collector | None = None) -> None:
        self._collector = collector
        self._last_waited_for = time.monotonic()
        self._waiting: list[_Job] = []
        self._order = itertools.count()
        self._changed = threading.Condition()
        self._most_urgent = Priority.IDLE
        threading.Thread(target=run_with_deep_stack, args=(self._work,), daemon=True).start()

    async def run(self, priority: Priority, function: Callable[[IsCancelled], T]) -> T:
        """The function's result. Cancelling the awaiting task cancels the job."""
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._add(_Job(priority, next(self._order), function, future))
        return await future

    def _add(self, job: _Job) -> None:
        with self._changed:
            heappush(self._waiting, job)
            self._most_urgent = self._waiting[0].priority
            self._changed.notify()

    def _take(self) -> _Job:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            job = heappop(self._waiting)
            self._most_urgent = self._waiting[0].priority if self._waiting else Priority.IDLE
            return job

    def _work(self) -> None:
        while True:
            job = self._take()
            self._attempt(job)
            if job.priority < Priority.BACKGROUND:
                self._last_waited_for = time.monotonic()
            if self._collector:
                self._collect(self._collector)

    def _collect(self, collector: Collector) -> None:
        """Lets the job's answer go out first, and puts it off if someone is waiting."""
        is_idle = time.monotonic() - self._last_waited_for >= _IDLE_SECONDS
        if not collector.is_due(is_idle):
            return
        with self._changed:
            self._changed.wait_for(lambda: self._most_urgent < Priority.BACKGROUND, _ANSWER_SECONDS)
        is_free = self._most_urgent >= Priority.BACKGROUND
        if is_free or collector.is_overdue():
            collector.collect(is_idle and is_free)

    def _attempt(self, job: _Job) -> None:
        future = job.future
        if future.done():
            return
        try:
            result = job.function(lambda: self._most_urgent < job.priority or future.done())
        except Cancelled:
            self._add(job)
        except BaseException as error:
            # Whatever a job raises, even SystemExit, must reach its caller as a plain failure.
            failure = error if isinstance(error, Exception) else RuntimeError(repr(error))
            _finish(future, future.set_exception, failure)
        else:
            _finish(future, future.set_result, result)


@dataclass(order=True)
class _Job:
    priority: Priority
    order: int
    function: Callable[[IsCancelled], Any] = field(compare=False)
    future: asyncio.Future[Any] = field(compare=False)


def _finish(future: asyncio.Future[Any], setter: Callable[[Any], None], value: object) -> None:
    # The loop is closed once the session is over.
    with contextlib.suppress(RuntimeError):
        future.get_loop().call_soon_threadsafe(lambda: None if future.done() else setter(value))

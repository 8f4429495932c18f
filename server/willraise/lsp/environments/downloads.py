"""Runs a download beside the server, with progress that the user can cancel."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

from willraise.lsp.progress import ClientProgress
from willraise.lsp.session import Session

T = TypeVar("T")


async def download(
    session: Session, title: str, work: Callable[[Callable[[str], None], Callable[[], bool]], T]
) -> T | None:
    """None as soon as the user cancels, even if the other end has stopped answering.

    `work` gets a function to report with, and one that says whether to stop.
    """
    loop, stop = asyncio.get_running_loop(), threading.Event()
    with ClientProgress(session, title, None) as progress:

        def report(message: str) -> None:
            loop.call_soon_threadsafe(progress.report, message)

        running = _in_background(partial(work, report, stop.is_set))
        try:
            await progress.begin(on_cancel=running.cancel)
            await asyncio.wait([running])
            return None if running.cancelled() else running.result()
        finally:
            stop.set()
            running.cancel()


def _in_background(work: Callable[[], T]) -> asyncio.Future[T]:
    """Unlike a thread of the loop's own pool, this one doesn't hold up the server's exit."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="willraise-fetch", daemon=True).start()
    return asyncio.wrap_future(outcome)

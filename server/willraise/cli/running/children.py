"""A process that works for this one, and ends with it."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from willraise.cli.running.processors import can_fork


class Child:
    """Runs `serve`, which is given the other end of `connection`."""

    def __init__(self, serve: Callable[[Connection], None]) -> None:
        context: Any = multiprocessing.get_context("fork" if can_fork() else "spawn")
        ours, theirs = context.Pipe()
        self.connection: Connection = ours
        self.process = context.Process(target=_main, args=(serve, theirs), daemon=True)
        with theirs:
            self.process.start()

    def send(self, message: object) -> None:
        """If the process has been killed, that shows when its answer is received."""
        with suppress(OSError):
            self.connection.send(message)

    def stop(self) -> None:
        """A child has nothing to save, and an orderly exit would free its objects one by one."""
        self.process.kill()
        self.process.join()
        self.connection.close()


def _main(serve: Callable[[Connection], None], connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    with suppress(EOFError, BrokenPipeError):
        serve(connection)


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

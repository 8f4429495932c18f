"""A progress bar that appears on a terminal once a run has taken long enough to need one."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.1


class ProgressBar:
    """Counts checked files on standard error, and leaves nothing behind."""

    def __init__(self, total: int, *, enabled: bool) -> None:
        self._total = total
        self._done = 0
        self._enabled = enabled and sys.stderr.isatty()
        self._next_draw = time.monotonic() + _QUIET_SECONDS
        self._bar: Progress | None = None

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *exception: object) -> None:
        self._enabled = False
        self.clear()

    def clear(self) -> None:
        """Makes way for other output, until the next file is done."""
        if self._bar:
            self._bar.stop()
            self._bar = None

    def advance(self) -> None:
        """Records that one more file is done."""
        self._done += 1
        if not self._enabled or self._done >= self._total or time.monotonic() < self._next_draw:
            return
        self._next_draw = time.monotonic() + _REDRAW_SECONDS
        self._bar = self._bar or self._start()
        self._bar.update(self._bar.task_ids[0], completed=self._done, refresh=True)

    def _start(self) -> Progress:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress

        bar = Progress(
            "Checking",
            BarColumn(),
            MofNCompleteColumn(),
            "files",
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        )
        bar.add_task("", total=self._total, completed=self._done)
        bar.start()
        return bar

"""Shows on standard error what the analysis logs."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from willraise.base.redaction import LogFormatter, summary_of
from willraise.cli.terminal import say


@contextmanager
def showing_logs(*, verbose: bool) -> Iterator[None]:
    """Shows warnings in a line each, or with `verbose` everything, tracebacks included."""
    logger, handler = logging.getLogger("willraise"), _Handler(verbose)
    level = logger.level
    logger.setLevel(logging.DEBUG if verbose else logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


class _Handler(logging.Handler):
    def __init__(self, verbose: bool) -> None:
        super().__init__()
        self._verbose = verbose
        self.setFormatter(LogFormatter())

    def emit(self, record: logging.LogRecord) -> None:
        if self._verbose:
            for line in f"willraise: {self.format(record)}".split("\n"):
                say(line)
        elif record.exc_info:
            cause = summary_of(record.exc_info[1] or Exception())
            say(f"willraise: {record.getMessage()}: {cause} (--verbose shows where)")
        else:
            say(f"willraise: {record.getMessage()}")

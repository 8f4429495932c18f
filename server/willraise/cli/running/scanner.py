"""Reads one large package's text on a spare processor, while the check goes on."""

from __future__ import annotations

import marshal
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from willraise.sources.text_index import Digest, digest_of


class Scanner:
    """A forked process that waits for the name of a folder, and answers with its digest."""

    def __init__(self) -> None:
        (asked, self._asks), (self._answers, answering) = os.pipe(), os.pipe()
        self._folder: Path | None = None
        self._is_free = True
        self._process = os.fork()
        if not self._process:
            try:
                for unused in (self._asks, self._answers):
                    os.close(unused)
                _serve(asked, answering)
            finally:
                os._exit(0)
        for unused in (asked, answering):
            os.close(unused)

    def begin(self, folder: Path) -> None:
        """Starts on a folder, if it is the first."""
        if self._is_free:
            self._folder, self._is_free = folder, False
            with suppress(OSError):
                os.write(self._asks, os.fsencode(folder) + b"\0")

    def digest(self, folder: Path) -> Digest | None:
        """Waits for the digest, which is given once. None if there is none to wait for."""
        if folder != self._folder:
            return None
        try:
            with open(self._answers, "rb", closefd=False) as answers:
                return Digest(*marshal.loads(answers.read()))
        except (OSError, EOFError, ValueError):
            return None

    def close(self) -> None:
        """Ends the process."""
        self._folder, self._is_free = None, False
        for pipe in (self._asks, self._answers):
            os.close(pipe)
        with suppress(OSError):
            os.kill(self._process, signal.SIGKILL)
            os.waitpid(self._process, 0)


@contextmanager
def spare_scanner(is_wanted: bool) -> Iterator[Scanner | None]:
    """A scanner for a while, or None if the system refuses another process."""
    try:
        scanner = Scanner() if is_wanted else None
    except OSError:
        scanner = None
    try:
        yield scanner
    finally:
        if scanner is not None:
            scanner.close()


def _serve(asked: int, answering: int) -> None:
    name = b""
    while not name.endswith(b"\0"):
        if not (more := os.read(asked, 4096)):
            return
        name += more
    with open(answering, "wb") as answer:
        answer.write(marshal.dumps(tuple(digest_of(Path(os.fsdecode(name[:-1]))))))

"""Reads one large package's text on a spare processor, while the check goes on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path

from willraise.cli.running.children import Child
from willraise.sources.text_index import Digest, digest_of


class Scanner:
    """A process that waits for the name of a folder, and answers with its digest."""

    def __init__(self) -> None:
        self.child = Child(_serve)
        self._folder: Path | None = None
        self._is_free = True

    def begin(self, folder: Path) -> None:
        """Starts on a folder, if it is the first."""
        if self._is_free:
            self._folder, self._is_free = folder, False
            self.child.send(folder)

    def digest(self, folder: Path) -> Digest | None:
        """Waits for the digest, which is given once. None if there is none to wait for."""
        if folder != self._folder:
            return None
        self._folder = None
        try:
            digest: Digest = self.child.connection.recv()
        except (OSError, EOFError):
            return None
        return digest

    def close(self) -> None:
        """Ends the process."""
        self._folder, self._is_free = None, False
        self.child.stop()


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


def _serve(connection: Connection) -> None:
    connection.send(digest_of(connection.recv()))

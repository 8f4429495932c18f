"""Names the places that findings point at, and fetches their text."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from willraise.analysis.files import read_source
from willraise.base.documents import is_notebook
from willraise.base.errors import WillraiseError
from willraise.base.findings import Span
from willraise.base.text import Text
from willraise.cli.terminal import printable
from willraise.notebooks import ipynb


class Places:
    """`unsaved` holds texts that are not on the disk, such as standard input."""

    def __init__(self, folder: Path, unsaved: Mapping[Path, str] | None = None) -> None:
        self.folder = folder
        self._unsaved = unsaved or {}
        self._texts: dict[Path, list[str | None]] = {}

    def name(self, path: Path) -> str:
        """The path from the working folder if it is inside it, and otherwise in full."""
        inside = path.is_relative_to(self.folder)
        return (path.relative_to(self.folder) if inside else path).as_posix()

    def label(self, span: Span) -> str:
        """A place as terminals and editors recognise it, such as `serve.py:3:50`."""
        cell = f":cell {span.cell}" if span.cell else ""
        return printable(f"{self.name(span.path)}{cell}:{span.line}:{span.column}")

    def shortened(self, message: str) -> str:
        """A message that begins with a path, with the path named as `name` does."""
        return message.removeprefix(f"{self.folder}{os.sep}")

    def text(self, span: Span) -> Text:
        """The text of the span's file or cell, which is empty if it can no longer be read."""
        if span.path not in self._texts:
            self._texts[span.path] = self._read(span.path)
        parts = self._texts[span.path]
        return Text(span.path, (parts[span.cell] if span.cell < len(parts) else None) or "")

    def _read(self, path: Path) -> list[str | None]:
        try:
            text = self._unsaved[path] if path in self._unsaved else read_source(path).text
            return [text, *(ipynb.read_cells(text) if is_notebook(path) else ())]
        except WillraiseError:
            return []

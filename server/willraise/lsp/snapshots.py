"""One version of a file or a notebook. Snapshots never change, so both threads can read them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from lsprotocol import types

from willraise.base.documents import Document, Language
from willraise.base.findings import Edit, Fix, Span
from willraise.lsp.positions import BYTE_ORDER_MARK, Positions
from willraise.notebooks.joining import Notebook


@dataclass(frozen=True, eq=False)
class Buffer:
    """The text of a file or a cell, as the client holds it. A closed file's has no version."""

    uri: str
    path: Path
    text: str
    encoding: str
    language: Language | None = None
    version: int | None = None

    @cached_property
    def positions(self) -> Positions:
        """Converts positions in this text."""
        return Positions(self.path, self.text, self.encoding)

    @property
    def content(self) -> str:
        """The text as analysis takes it."""
        return self.text.removeprefix(BYTE_ORDER_MARK)

    def edited(
        self, changes: Iterable[types.TextDocumentContentChangeEvent], version: int | None
    ) -> Buffer:
        """The buffer after changes, each of which counts positions in the result of the last."""
        buffer = self
        for change in changes:
            text = change.text
            if isinstance(change, types.TextDocumentContentChangePartial):
                ends = change.range.start, change.range.end
                start, end = sorted(map(buffer.positions.offset, ends))
                text = buffer.text[:start] + text + buffer.text[end:]
            buffer = replace(buffer, text=text)
        return replace(buffer, version=version)


class Snapshot:
    """A file, which is one buffer and at most one document."""

    def __init__(self, buffer: Buffer) -> None:
        self.uri = buffer.uri
        self.path = buffer.path
        self.buffers: tuple[Buffer, ...] = (buffer,)

    @cached_property
    def documents(self) -> tuple[Document, ...]:
        """What there is to check."""
        buffer = self.buffers[0]
        return (Document(self.path, buffer.content, buffer.language),) if buffer.language else ()

    def locate(self, buffer: Buffer, position: types.Position) -> tuple[Document, int, int] | None:
        """The document, line and column at a position in one of the buffers."""
        return (self.documents[0], *buffer.positions.point(position)) if self.documents else None

    def place(self, span: Span) -> tuple[Buffer, types.Range]:
        """Where the client sees a span of the documents."""
        return self.buffers[0], self.buffers[0].positions.range(span)

    def allows(self, fix: Fix) -> bool:
        """Whether a fix to the documents can be made in the buffers."""
        return True

    def applying(self, edits: Iterable[Edit]) -> Snapshot:
        """The snapshot after edits to its documents that don't overlap."""
        changes: dict[Buffer, list[types.TextDocumentContentChangeEvent]] = {}
        for edit in sorted(edits, key=lambda edit: edit.span, reverse=True):
            buffer, where = self.place(edit.span)
            change = types.TextDocumentContentChangePartial(range=where, text=edit.text)
            changes.setdefault(buffer, []).append(change)
        return self._of([buffer.edited(changes.get(buffer, ()), None) for buffer in self.buffers])

    def _of(self, buffers: list[Buffer]) -> Snapshot:
        return Snapshot(buffers[0])


class NotebookSnapshot(Snapshot):
    """A notebook, whose code cells make one Python and one shell document."""

    def __init__(self, uri: str, path: Path, cells: Iterable[Buffer]) -> None:
        self.uri = uri
        self.path = path
        self.buffers = tuple(cells)

    @cached_property
    def documents(self) -> tuple[Document, ...]:
        return self._notebook.documents if self.buffers else ()

    def locate(self, buffer: Buffer, position: types.Position) -> tuple[Document, int, int]:
        line, column = buffer.positions.point(position)
        line = self._notebook.from_cell(self.buffers.index(buffer) + 1, line)
        return self._notebook.document_at(line), line, column

    def place(self, span: Span) -> tuple[Buffer, types.Range]:
        span = self._notebook.cell_span(span)
        buffer = self.buffers[span.cell - 1]
        return buffer, buffer.positions.range(span)

    def allows(self, fix: Fix) -> bool:
        return bool(self._notebook.cell_fixes([fix]))

    def _of(self, buffers: list[Buffer]) -> Snapshot:
        return NotebookSnapshot(self.uri, self.path, buffers)

    @cached_property
    def _notebook(self) -> Notebook:
        cells = [
            cell.content if cell.language is Language.PYTHON else None for cell in self.buffers
        ]
        return Notebook(self.path, cells)

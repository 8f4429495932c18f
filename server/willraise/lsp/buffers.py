"""What the client has open, kept in step with its notifications."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from lsprotocol import types

from willraise.base.documents import Language, language_of
from willraise.base.errors import WillraiseError
from willraise.base.findings import Span
from willraise.lsp.snapshots import Buffer, NotebookSnapshot, Snapshot
from willraise.lsp.uris import identity, key_of, path_of, uri_of
from willraise.sources.disk.decoding import read_file

_LANGUAGES = {
    "python": Language.PYTHON,
    **dict.fromkeys(("shellscript", "sh", "bash"), Language.SHELL),
    "dockerfile": Language.DOCKERFILE,
    **dict.fromkeys(("yaml", "dockercompose", "yaml.docker-compose", "helm"), Language.YAML),
    "markdown": Language.MARKDOWN,
    **dict.fromkeys(("restructuredtext", "rst"), Language.RESTRUCTURED_TEXT),
}


class Buffers:
    """The open files and notebooks. Each change gives the new snapshot, or None if it is ignored.

    `home` gives the folder that a document with no file is taken to be in.
    """

    def __init__(self, encoding: str, home: Callable[[], Path]) -> None:
        self.encoding = encoding
        self.snapshots: dict[str, Snapshot] = {}
        """By the identity of the file's or notebook's URI."""
        self.texts: Mapping[Path, str] = {}
        """The text of each open file. It is replaced, never changed: the other thread reads it."""
        self._home = home
        self._notebooks: dict[str, _OpenNotebook] = {}

    def get(self, uri: str) -> Snapshot | None:
        """The latest snapshot of a file or notebook."""
        return self.snapshots.get(identity(uri))

    def find(self, uri: str) -> tuple[Snapshot, Buffer] | None:
        """The buffer of a file or a cell, and the snapshot that it is in."""
        snapshot = self.get(uri)
        if snapshot and not isinstance(snapshot, NotebookSnapshot):
            return snapshot, snapshot.buffers[0]
        for key in self._notebooks:
            for buffer in self.snapshots[key].buffers:
                if buffer.uri == uri:
                    return self.snapshots[key], buffer
        return None

    def place(self, snapshot: Snapshot, span: Span) -> tuple[Buffer, types.Range]:
        """Where the client sees a span that checking `snapshot` gave, in whichever file."""
        if span.path == snapshot.path:
            return snapshot.place(span)
        if span.path in self.texts:
            return self.snapshots[key_of(span.path)].place(span)
        buffer = _closed_buffer(span.path, stamp(span.path), self.encoding)
        return buffer, buffer.positions.range(span)

    def open(self, params: types.DidOpenTextDocumentParams) -> Snapshot:
        """Follows `textDocument/didOpen`."""
        item = params.text_document
        self.close(item.uri)
        return self._store(self._buffer(item, self._path(item.uri)))

    def change(self, params: types.DidChangeTextDocumentParams) -> Snapshot | None:
        """Follows `textDocument/didChange`."""
        snapshot = self.get(params.text_document.uri)
        if snapshot is None or isinstance(snapshot, NotebookSnapshot):
            return None
        version = params.text_document.version
        return self._store(snapshot.buffers[0].edited(params.content_changes, version))

    def open_notebook(self, params: types.DidOpenNotebookDocumentParams) -> Snapshot:
        """Follows `notebookDocument/didOpen`."""
        uri = params.notebook_document.uri
        self.close(uri)
        notebook = _OpenNotebook(uri, self._path(uri), list(params.notebook_document.cells))
        for item in params.cell_text_documents:
            notebook.buffers[item.uri] = self._buffer(item, notebook.path)
        return self._store_notebook(notebook)

    def change_notebook(self, params: types.DidChangeNotebookDocumentParams) -> Snapshot | None:
        """Follows `notebookDocument/didChange`."""
        notebook = self._notebooks.get(identity(params.notebook_document.uri))
        cells = params.change.cells
        if notebook is None or cells is None or not (cells.structure or cells.text_content):
            return None
        if structure := cells.structure:
            array = structure.array
            notebook.cells[array.start : array.start + array.delete_count] = array.cells or ()
            for closed in structure.did_close or ():
                notebook.buffers.pop(closed.uri, None)
            for item in structure.did_open or ():
                notebook.buffers[item.uri] = self._buffer(item, notebook.path)
        for content in cells.text_content or ():
            uri, version = content.document.uri, content.document.version
            if uri in notebook.buffers:
                notebook.buffers[uri] = notebook.buffers[uri].edited(content.changes, version)
        return self._store_notebook(notebook)

    def close(self, uri: str) -> Snapshot | None:
        """Forgets a file or a notebook, and gives its last snapshot."""
        self._notebooks.pop(identity(uri), None)
        snapshot = self.snapshots.pop(identity(uri), None)
        if snapshot:
            self.texts = {path: text for path, text in self.texts.items() if path != snapshot.path}
        return snapshot

    def _path(self, uri: str) -> Path:
        return path_of(uri) or self._home() / quote(uri, safe="", errors="replace")[-200:]

    def _buffer(self, item: types.TextDocumentItem, path: Path) -> Buffer:
        language = _LANGUAGES.get(item.language_id) or language_of(path, item.text)
        # Editors call a stub Python, but a stub never runs.
        language = None if path.suffix == ".pyi" else language
        return Buffer(item.uri, path, item.text, self.encoding, language, item.version)

    def _store(self, buffer: Buffer) -> Snapshot:
        snapshot = self.snapshots[identity(buffer.uri)] = Snapshot(buffer)
        if path_of(buffer.uri):
            self.texts = {**self.texts, buffer.path: buffer.content}
        return snapshot

    def _store_notebook(self, notebook: _OpenNotebook) -> Snapshot:
        code = (
            notebook.buffers[cell.document]
            for cell in notebook.cells
            if cell.kind == types.NotebookCellKind.Code and cell.document in notebook.buffers
        )
        key = identity(notebook.uri)
        self._notebooks[key] = notebook
        self.snapshots[key] = NotebookSnapshot(notebook.uri, notebook.path, code)
        return self.snapshots[key]


def stamp(path: Path) -> tuple[int, int] | None:
    """What changes when a file is written."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


@dataclass
class _OpenNotebook:
    uri: str
    path: Path
    cells: list[types.NotebookCell]
    buffers: dict[str, Buffer] = field(default_factory=dict)


@lru_cache(maxsize=64)
def _closed_buffer(path: Path, stamp: object, encoding: str) -> Buffer:
    try:
        text = read_file(path, python=path.suffix == ".py").text
    except WillraiseError:
        text = ""
    return Buffer(uri_of(path), path, text, encoding)

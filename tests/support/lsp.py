"""Drives a real server over standard streams, with a small mock library to check against.

Nothing here measures time. `until` waits for what must happen, and its limit only ends a hang.
"""

from __future__ import annotations

import asyncio
import os
import re
import sys
import venv
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import pytest_lsp
from lsprotocol import converters, types

SERVER = [sys.executable, "-c", "import willraise.lsp as lsp; raise SystemExit(lsp.serve())"]

LIBRARY = """\
def brew(kind, cups=1):
    if kind not in {accepted}:
        raise ValueError(f"kind must be one of {accepted}, got {{kind!r}}")
    return kind
"""
BAD = 'from kettle import brew\n\nbrew("Green")\n'
GOOD = BAD.replace("Green", "green")

FULL = {
    "textDocument": {
        "publishDiagnostics": {"relatedInformation": True, "versionSupport": True},
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}},
            "dataSupport": True,
            "resolveSupport": {"properties": ["edit"]},
        },
    },
    "workspace": {"workspaceEdit": {"documentChanges": True}, "workspaceFolders": True},
    "window": {"workDoneProgress": True},
    "experimental": {"willraiseStatus": True},
}

_CONVERTER = converters.get_converter()
_PATIENCE_SECONDS = 60


def make_environment(folder: Path, accepted: tuple[str, ...] = ("green", "black")) -> None:
    """A virtual environment whose library `kettle` accepts some values."""
    venv.create(folder, symlinks=os.name != "nt")
    library = next(folder.glob("[Ll]ib/**/site-packages")) / "kettle.py"
    library.write_text(LIBRARY.format(accepted=accepted))


def server_variables(cache: Path) -> dict[str, str]:
    """The process's variables, with a cache of the server's own."""
    return {**os.environ, "WILLRAISE_CACHE_DIR": str(cache)}


def merged(base: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    """Two trees of capabilities as one."""
    both = {k: merged(base[k], v) for k, v in more.items() if k in base and isinstance(v, dict)}
    return {**base, **more, **both}


async def until(condition: Callable[[], Any]) -> Any:
    async with asyncio.timeout(_PATIENCE_SECONDS):
        while not (value := condition()):
            await asyncio.sleep(0.01)
    return value


@asynccontextmanager
async def editor(
    root: Path,
    capabilities: dict[str, Any] = FULL,
    *,
    options: object = None,
    folders: Sequence[Path] = (),
    prepare: Callable[[Editor], object] = lambda _: None,
    variables: dict[str, str] | None = None,
    command: Sequence[str] = SERVER,
) -> AsyncIterator[Editor]:
    """A session that must end with exit status 0."""
    session = Editor(root)
    prepare(session)
    client = session.client
    await client.start_io(*command, env=server_variables(root / ".cache") | (variables or {}))
    try:
        params = {
            "capabilities": capabilities,
            "initializationOptions": options,
            "workspaceFolders": [{"uri": f.as_uri(), "name": f.name} for f in folders or [root]],
        }
        result = await client.initialize_session(
            _CONVERTER.structure(params, types.InitializeParams)
        )
        session.offered = result.capabilities
        yield session
        assert client.error is None, repr(client.error)
        await asyncio.wait_for(client.shutdown_session(), _PATIENCE_SECONDS)
        assert (status := client._server.returncode) == 0, f"the server ended with {status}"
    finally:
        if client._server.returncode is None:
            client._server.kill()
        await client.stop()


class Editor:
    """Holds documents as an editor does, and records all that the server says."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.client = pytest_lsp.make_test_lsp_client()
        self.offered = types.ServerCapabilities()
        self.texts: dict[str, str] = {}
        self.versions: dict[str, int] = {}
        self.published = self.record(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        self.statuses = self.record("willraise/status")

    def record(self, method: str, answer: object = None) -> list[Any]:
        """Collects the parameters of a method that the server calls."""
        calls: list[Any] = []
        self.client.protocol.fm.features[method] = lambda params: calls.append(params) or answer
        return calls

    def notify(self, method: str, **params: object) -> None:
        self.client.protocol.notify(method, _structured(method, params))

    async def request(self, method: str, **params: object) -> Any:
        answer = self.client.protocol.send_request_async(method, _structured(method, params))
        return await asyncio.wait_for(answer, _PATIENCE_SECONDS)

    def open(self, name: str, text: str, language: str = "python") -> str:
        uri = name if ":" in name else (self.root / name).as_uri()
        self.texts[uri], self.versions[uri] = text, self.versions.get(uri, 0) + 1
        item = {"uri": uri, "languageId": language, "version": self.versions[uri], "text": text}
        self.notify("textDocument/didOpen", textDocument=item)
        return uri

    def close(self, uri: str) -> None:
        self.notify("textDocument/didClose", textDocument={"uri": uri})

    def replace(self, uri: str, old: str, new: str) -> None:
        self.edit(uri, [types.TextEdit(self.range(uri, old), new)])

    def edit(self, uri: str, edits: Sequence[types.TextEdit]) -> None:
        changes = []
        for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
            start, end = (self._offset(uri, p) for p in (edit.range.start, edit.range.end))
            self.texts[uri] = self.texts[uri][:start] + edit.new_text + self.texts[uri][end:]
            changes.append({"range": _CONVERTER.unstructure(edit.range), "text": edit.new_text})
        self.versions[uri] += 1
        document = {"uri": uri, "version": self.versions[uri]}
        if uri.startswith("cell:"):
            content = {"cells": {"textContent": [{"document": document, "changes": changes}]}}
            notebook = {"uri": uri.replace("cell:", "file:").partition("#")[0], "version": 1}
            self.notify("notebookDocument/didChange", notebookDocument=notebook, change=content)
        else:
            self.notify("textDocument/didChange", textDocument=document, contentChanges=changes)

    def apply(self, edit: types.WorkspaceEdit) -> None:
        for change in edit.document_changes or ():
            assert change.text_document.version == self.versions[change.text_document.uri]
            self.edit(change.text_document.uri, change.edits)
        for uri, edits in (edit.changes or {}).items():
            self.edit(uri, edits)

    def range(self, uri: str, part: str) -> types.Range:
        """Where a text first occurs, in the units that were agreed."""
        start = self.texts[uri].index(part)
        return types.Range(self._position(uri, start), self._position(uri, start + len(part)))

    async def diagnostics(self, uri: str, count: int) -> Sequence[types.Diagnostic]:
        """Waits until the latest push is for the current version and has so many diagnostics."""

        def latest() -> Any:
            last = next((p for p in reversed(self.published) if p.uri == uri), None)
            is_current = last and last.version in (None, self.versions.get(uri))
            return is_current and len(last.diagnostics) == count and last

        return (await until(latest)).diagnostics

    async def at(self, method: str, uri: str, part: str, shift: int = 1) -> Any:
        position = self._position(uri, self.texts[uri].index(part) + shift)
        where = _CONVERTER.unstructure(position)
        return await self.request(method, textDocument={"uri": uri}, position=where)

    async def actions(self, uri: str, part: str, only: list[str] | None = None) -> list[Any]:
        where = _CONVERTER.unstructure(self.range(uri, part))
        context = {"diagnostics": [], "only": only}
        method = "textDocument/codeAction"
        return list(
            await self.request(method, textDocument={"uri": uri}, range=where, context=context)
        )

    async def take(self, action: types.CodeAction) -> None:
        self.apply(action.edit or (await self.client.code_action_resolve_async(action)).edit)

    def _position(self, uri: str, offset: int) -> types.Position:
        lines = re.split(r"\r\n|\r|\n", self.texts[uri][:offset])
        codec, size = {"utf-8": ("utf-8", 1), "utf-32": ("utf-32-le", 4)}.get(
            self.offered.position_encoding, ("utf-16-le", 2)
        )
        return types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // size)

    def _offset(self, uri: str, position: types.Position) -> int:
        offsets = range(len(self.texts[uri]) + 1)
        return next(offset for offset in offsets if self._position(uri, offset) == position)


def _structured(method: str, params: dict[str, object]) -> object:
    return _CONVERTER.structure(params, types.METHOD_TO_TYPES[method][2])

"""Connects the protocol's methods to the features, and decides when the server ends."""

from __future__ import annotations

import asyncio
import logging
import os
import sys
from collections.abc import Callable
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from willraise.base.redaction import LogFormatter
from willraise.lsp import cursor, diagnostics
from willraise.lsp.abilities import APPLY_COMMAND, FETCH_COMMAND
from willraise.lsp.actions import Actions
from willraise.lsp.checks import Checks
from willraise.lsp.connection import Connection
from willraise.lsp.environments.watching import Environments
from willraise.lsp.session import Session
from willraise.lsp.snapshots import Snapshot
from willraise.lsp.sweeps import Sweeps

_SWITCH_SECONDS = 0.001
_CLIENT_POLL_SECONDS = 1


def run() -> int:
    """Serves on the standard streams until the client says to exit, or goes away."""
    handler = logging.StreamHandler()
    handler.setFormatter(LogFormatter("%(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.INFO)
    # pygls logs every message, and a traceback for every error that it has answered.
    # The others log the addresses that they fetch, which may hold an index's password.
    for name in ("pygls", "httpx2", "unearth"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    # A message waits for the analysis thread to let go of the interpreter, several times over.
    sys.setswitchinterval(_SWITCH_SECONDS)
    # With streams of its own, the protocol is safe from a stray print in a dependency.
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # On Windows, a library that looks at standard input as it loads would wait for our read.
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return asyncio.run(_serve(reader, writer))


async def _serve(reader: BinaryIO, writer: BinaryIO) -> int:
    connection = Connection()
    connection.handle(types.INITIALIZE, lambda params: _Server(connection, params).introduction())
    connection.handle(types.EXIT, lambda _: connection.closed.set())
    connection.listen(reader, writer)
    await connection.closed.wait()
    return 0 if connection.shutting_down else 1


class _Server:
    def __init__(self, connection: Connection, params: types.InitializeParams) -> None:
        self._session = session = Session(connection, params)
        self._checks = Checks(session, lambda: self._environments.announce())
        self._environments: Environments = Environments(session, self._checks)
        self._sweeps = Sweeps(session, self._checks)
        self._actions = Actions(session, self._checks)
        self._configuring: asyncio.Task[object] | None = None
        for method, handler in self._handlers().items():
            connection.handle(method, handler)
        connection.initialized = True
        # In a container the client's process can't be seen, and the end of input must do.
        if params.process_id and _is_running(params.process_id):
            session.spawn(self._outlive_no_client(params.process_id))

    def introduction(self) -> types.InitializeResult:
        return self._session.abilities.offer()

    def _handlers(self) -> dict[str, Callable[[Any], Any]]:
        buffers = self._session.buffers
        return {
            types.INITIALIZED: self._initialized,
            types.SHUTDOWN: self._shutdown,
            types.TEXT_DOCUMENT_DID_OPEN: lambda p: self._opened(buffers.open(p)),
            types.TEXT_DOCUMENT_DID_CHANGE: lambda p: self._changed(buffers.change(p)),
            types.TEXT_DOCUMENT_DID_CLOSE: lambda p: self._close(p.text_document.uri),
            types.TEXT_DOCUMENT_DID_SAVE: lambda _: self._environments.wake(),
            types.NOTEBOOK_DOCUMENT_DID_OPEN: lambda p: self._opened(buffers.open_notebook(p)),
            types.NOTEBOOK_DOCUMENT_DID_CHANGE: lambda p: self._changed(buffers.change_notebook(p)),
            types.NOTEBOOK_DOCUMENT_DID_CLOSE: lambda p: self._close(p.notebook_document.uri),
            types.TEXT_DOCUMENT_DIAGNOSTIC: self._document_diagnostics,
            types.TEXT_DOCUMENT_HOVER: self._hover,
            types.TEXT_DOCUMENT_COMPLETION: self._complete,
            types.TEXT_DOCUMENT_CODE_ACTION: self._actions.at,
            types.CODE_ACTION_RESOLVE: self._actions.resolve,
            types.WINDOW_WORK_DONE_PROGRESS_CANCEL: self._cancel,
            types.WORKSPACE_DIAGNOSTIC: self._sweeps.pull,
            types.WORKSPACE_EXECUTE_COMMAND: self._execute,
            types.WORKSPACE_DID_CHANGE_CONFIGURATION: self._settings_changed,
            types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: self._folders_changed,
            types.WORKSPACE_DID_CHANGE_WATCHED_FILES: lambda _: self._environments.wake(),
        }

    def _initialized(self, _: object) -> None:
        session = self._session
        self._configure()
        session.spawn(self._environments.watch())
        if not session.abilities.pulls:
            session.spawn(self._sweeps.push())
        registrations = [self._environments.registration()] if session.abilities.watches else []
        if session.abilities.registers_configuration:
            method = types.WORKSPACE_DID_CHANGE_CONFIGURATION
            registrations.append(types.Registration("settings", method, {}))
        if registrations:
            params = types.RegistrationParams(registrations)
            session.spawn(session.connection.request(types.CLIENT_REGISTER_CAPABILITY, params))

    def _shutdown(self, _: object) -> None:
        self._session.connection.shutting_down = True
        self._session.stop()

    def _opened(self, snapshot: Snapshot) -> None:
        self._checks.changed(snapshot)
        self._environments.wake()

    def _changed(self, snapshot: Snapshot | None) -> None:
        if snapshot:
            self._checks.changed(snapshot)

    def _close(self, uri: str) -> None:
        if snapshot := self._session.buffers.close(uri):
            self._checks.closed(snapshot)
            self._sweeps.closed(snapshot)

    async def _document_diagnostics(
        self, params: types.DocumentDiagnosticParams
    ) -> types.DocumentDiagnosticReport:
        uri = params.text_document.uri
        if is_open := self._session.buffers.find(uri):
            found = await self._checks.pull(is_open[0], is_open[1].uri)
        else:
            found = await self._sweeps.of_closed_file(uri)
        name = diagnostics.result_id(found)
        if name == params.previous_result_id:
            return types.RelatedUnchangedDocumentDiagnosticReport(result_id=name)
        return types.RelatedFullDocumentDiagnosticReport(items=found, result_id=name)

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        return await cursor.hover(self._session, params)

    async def _complete(self, params: types.CompletionParams) -> types.CompletionList:
        return await cursor.complete(self._session, params)

    async def _execute(self, params: types.ExecuteCommandParams) -> None:
        if params.command == FETCH_COMMAND:
            await self._environments.fetch_missing(params.arguments or ())
        elif params.command == APPLY_COMMAND and params.arguments:
            await self._actions.apply(params.arguments[0])
        else:
            raise JsonRpcInvalidParams(f"unknown command {params.command!r:.80}")

    def _cancel(self, params: types.WorkDoneProgressCancelParams) -> None:
        if cancel := self._session.cancellers.get(params.token):
            cancel()

    def _settings_changed(self, params: types.DidChangeConfigurationParams) -> None:
        self._session.folders.push(params.settings)
        self._configure()

    def _folders_changed(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        self._session.folders.change(params.event)
        self._configure()

    def _configure(self) -> None:
        if self._configuring:
            self._configuring.cancel()
        self._configuring = self._session.spawn(self._session.folders.update())
        self._checks.recheck()
        self._environments.wake()

    async def _outlive_no_client(self, process: int) -> None:
        while _is_running(process):
            await asyncio.sleep(_CLIENT_POLL_SECONDS)
        self._session.connection.closed.set()


def _is_running(process: int) -> bool:
    # On Windows, os.kill has no signal that only asks.
    if sys.platform == "win32" or process <= 0:
        return False
    try:
        os.kill(process, 0)
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False
    return True

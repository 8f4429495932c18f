"""Workspace diagnostics: the findings in files that are not open."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from lsprotocol import types

from willraise.base.documents import Language, is_notebook, language_of
from willraise.base.errors import Cancelled, WillraiseError
from willraise.lsp import diagnostics
from willraise.lsp.buffers import stamp
from willraise.lsp.checks import Checks
from willraise.lsp.folders import FolderView
from willraise.lsp.progress import ClientProgress
from willraise.lsp.results import Result, check
from willraise.lsp.session import Session
from willraise.lsp.snapshots import Buffer, Snapshot
from willraise.lsp.uris import key_of, path_of, uri_of
from willraise.lsp.worker import IsCancelled, Priority
from willraise.project.discovery import Projects
from willraise.sources.disk.decoding import read_file

_REPEAT_SECONDS = 2
_QUIET_SECONDS = 1
_LISTING_SHARE = 0.05
"""Clients ask every few seconds, and listing a large tree may take this share of the time."""

logger = logging.getLogger(__name__)


class Sweeps:
    """Checks closed files at the lowest priority, and again only after something has changed.

    Closed notebooks are left out, because their cells have no URIs until the client opens them.
    """

    def __init__(self, session: Session, checks: Checks) -> None:
        self._session = session
        self._checks = checks
        self._checked: dict[Path, _Checked] = {}
        self._published: dict[Path, list[types.Diagnostic]] = {}
        self._listing = _Listing()

    async def pull(
        self, params: types.WorkspaceDiagnosticParams
    ) -> types.WorkspaceDiagnosticReport:
        """Answers `workspace/diagnostic`. A clean file is named only to clear earlier findings."""
        await self._session.folders.ready.wait()
        previous = {path_of(known.uri): known for known in params.previous_result_ids}
        items: list[types.WorkspaceDocumentDiagnosticReport] = []
        async with aclosing(self._sweep(("workspace", None), params.work_done_token)) as sweep:
            async for path, found in sweep:
                known = previous.pop(path, None)
                if not (found or known):
                    continue
                items.append(self._item(path, found, known))
                if params.partial_result_token is not None and found:
                    part = types.WorkspaceDiagnosticReportPartialResult([items.pop()])
                    progress = types.ProgressParams(params.partial_result_token, part)
                    self._session.connection.notify(types.PROGRESS, progress)
        for gone, known in previous.items():
            if gone and self._session.buffers.get(known.uri) is None:
                items.append(self._item(gone, [], known))
        return types.WorkspaceDiagnosticReport(items)

    async def push(self) -> None:
        """Publishes closed files' findings for as long as the session lasts, where asked to."""
        while True:
            await self._session.folders.ready.wait()
            gone = set(self._published)
            async for path, found in self._sweep(("workspace",), None):
                gone.discard(path)
                self._publish(path, found)
            for path in gone:
                self._publish(path, [])
            await asyncio.sleep(_REPEAT_SECONDS)

    def closed(self, snapshot: Snapshot) -> None:
        """Notes that closing a file has cleared its diagnostics in the client."""
        self._published.pop(snapshot.path, None)

    async def of_closed_file(self, uri: str) -> list[types.Diagnostic]:
        """A file's findings if they are meant to outlast its being open."""
        path = path_of(uri)
        if path is None or path not in self._listing.paths:
            return []
        if self._session.folders.layout.options(path).diagnostic_mode != "workspace":
            return []
        return await self._diagnostics(path)

    def _publish(self, path: Path, found: list[types.Diagnostic]) -> None:
        before = self._published.pop(path, [])
        if path in self._session.buffers.texts:
            return
        if found:
            self._published[path] = found
        if found != before:
            self._checks.publish(uri_of(path), found, None)

    async def _sweep(
        self, modes: tuple[str | None, ...], token: types.ProgressToken | None
    ) -> AsyncGenerator[tuple[Path, list[types.Diagnostic]], None]:
        paths = await self._paths(modes)
        self._checked = {path: self._checked[path] for path in paths if path in self._checked}
        started = time.monotonic()
        with ClientProgress(self._session, "willraise: checking the workspace", token) as progress:
            if token is not None or (paths and not self._checked):
                await progress.begin(0)
            shown = -1
            for done, path in enumerate(paths):
                # A sweep that follows a small edit is soon over, and a bar would only distract.
                if time.monotonic() - started > _QUIET_SECONDS:
                    await progress.begin(0)
                if (percentage := 100 * done // len(paths)) != shown:
                    progress.report(f"{done}/{len(paths)} files", shown := percentage)
                yield path, await self._diagnostics(path)

    async def _paths(self, modes: Iterable[str | None]) -> dict[Path, None]:
        layout, listing = self._session.folders.layout, self._listing
        folders = [f for f, options in layout.folders.items() if options.diagnostic_mode in modes]
        if not folders:
            return {}
        if listing.folders != folders or listing.expires < time.monotonic():
            listing = await self._session.analyse(Priority.IDLE, partial(_list, layout, folders))
        self._listing = listing
        return listing.paths

    async def _diagnostics(self, path: Path) -> list[types.Diagnostic]:
        session = self._session
        if snapshot := session.buffers.snapshots.get(key_of(path)):
            result = await self._checks.result(snapshot)
            return diagnostics.by_buffer(session, result)[snapshot.uri] if result else []
        state = self._checks.generation, stamp(path)
        checked = self._checked.get(path)
        if checked is None or checked.state != state:
            result = await session.analyse(Priority.IDLE, partial(self._check, path))
            found = diagnostics.by_buffer(session, result)[result.snapshot.uri]
            checked = self._checked[path] = _Checked(state, found)
        return checked.diagnostics

    def _check(self, path: Path, cancelled: IsCancelled) -> Result:
        language = language_of(path)
        buffer = Buffer(uri_of(path), path, "", self._session.abilities.encoding, language)
        try:
            buffer = replace(buffer, text=read_file(path, language is Language.PYTHON).text)
        except WillraiseError as error:
            logger.info("%s", error)
            return Result(Snapshot(buffer))
        return check(self._session.workspaces, Snapshot(buffer), True, cancelled)

    def _item(
        self, path: Path, found: list[types.Diagnostic], known: types.PreviousResultId | None
    ) -> types.WorkspaceDocumentDiagnosticReport:
        snapshot = self._session.buffers.snapshots.get(key_of(path))
        uri = snapshot.uri if snapshot else known.uri if known else uri_of(path)
        version = snapshot.buffers[0].version if snapshot else None
        name = diagnostics.result_id(found)
        if known and known.value == name:
            return types.WorkspaceUnchangedDocumentDiagnosticReport(
                uri=uri, version=version, result_id=name
            )
        return types.WorkspaceFullDocumentDiagnosticReport(
            uri=uri, version=version, items=found, result_id=name
        )


@dataclass(frozen=True)
class _Checked:
    state: object
    diagnostics: list[types.Diagnostic]


@dataclass(frozen=True)
class _Listing:
    folders: list[Path] = field(default_factory=list)
    paths: dict[Path, None] = field(default_factory=dict)
    expires: float = 0


def _list(layout: FolderView, folders: list[Path], cancelled: IsCancelled) -> _Listing:
    started = time.monotonic()
    paths: dict[Path, None] = {}
    for folder in folders:
        for path in Projects(folder).files(folder, logger.debug):
            if cancelled():
                raise Cancelled
            if not is_notebook(path) and layout.around(path) == folder:
                paths[path] = None
    now = time.monotonic()
    return _Listing(folders, paths, now + (now - started) / _LISTING_SHARE)

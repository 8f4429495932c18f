"""Watches each project's environment, and tells the user what it has and what it lacks."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from lsprotocol import types

from willraise.base.findings import MissingSource
from willraise.lsp.checks import Checks
from willraise.lsp.environments.fetching import FetchOffers
from willraise.lsp.environments.models import ModelOffers
from willraise.lsp.environments.statuses import STATUS, status_of
from willraise.lsp.results import Result
from willraise.lsp.session import Session
from willraise.lsp.uris import identity
from willraise.lsp.worker import IsCancelled, Priority
from willraise.lsp.workspaces import ProjectStatus

_POLL_SECONDS = 2
_SETTLE_SECONDS = 0.02
_WATCHED = "**/{*.py,*.pth,*.toml,*.yaml,*.yml,config.json,*_config.json,*_index.json,pyvenv.cfg}"

logger = logging.getLogger(__name__)


class Environments:
    """Looks at the disk every few seconds, and at once when the client says that it changed.

    Polling goes on even where the client watches files, since it watches only its own folders.
    """

    def __init__(self, session: Session, checks: Checks) -> None:
        self._session = session
        self._checks = checks
        self._fetcher = FetchOffers(session, self.wake)
        self._models = ModelOffers(session, self.wake)
        self._woken = asyncio.Event()
        self._statuses: list[ProjectStatus] = []
        self._sent: object = None

    async def watch(self) -> None:
        """Runs for as long as the session lasts."""
        while True:
            # A poll that took over from a long check would make it start again, every time.
            priority = Priority.BACKGROUND if self._woken.is_set() else Priority.IDLE
            self._woken.clear()
            try:
                await self._look(priority)
            except Exception:
                logger.exception("Could not look for changes on disk")
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), _POLL_SECONDS)
                await asyncio.sleep(_SETTLE_SECONDS)

    def wake(self) -> None:
        """Looks at the disk now."""
        self._woken.set()

    def registration(self) -> types.Registration:
        """What to ask the client to watch."""
        options = types.DidChangeWatchedFilesRegistrationOptions(
            [types.FileSystemWatcher(_WATCHED)]
        )
        return types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)

    def announce(self) -> None:
        """Says what is new after a check: missing libraries once, and the status if it differs."""
        results = self._checks.results()
        for missing, project in _lacking(results):
            self._fetcher.offer(missing, project)
        # A model's files say little without the library's source, so that question comes first.
        for result in (each for each in results if not each.missing):
            self._models.offer(result)
        if not (self._session.abilities.status and self._statuses):
            return
        status = status_of(self._statuses, results)
        if status != self._sent:
            self._sent = status
            self._session.connection.notify(STATUS, status)

    async def fetch_missing(self, uris: Sequence[object]) -> None:
        """Fetches what the documents with these URIs lack, or with none what any open one does."""
        named = {identity(uri) for uri in uris if isinstance(uri, str)}
        snapshots = self._session.buffers.snapshots
        chosen = [each for key, each in snapshots.items() if key in named or not named]
        results = [*filter(None, [await self._checks.result(each) for each in chosen])]
        lacking, models = _lacking(results), [n for r in results for n in r.missing_models]
        if not lacking and not models:
            message = "no open document uses a library or a model that is missing."
            self._session.connection.show(message, types.MessageType.Info)
        for missing, project in lacking:
            if not await self._fetcher.fetch(missing, project):
                return
        if models and not lacking:
            await self._models.fetch(models)

    async def _look(self, priority: Priority) -> None:
        session = self._session
        paths = [snapshot.path for snapshot in session.buffers.snapshots.values()]

        def look(_: IsCancelled) -> tuple[bool, list[ProjectStatus]]:
            return session.workspaces.refresh(paths), session.workspaces.statuses(paths)

        changed, statuses = await session.analyse(priority, look)
        if changed:
            self._checks.recheck()
        shown = {problem for status in self._statuses for problem in status.problems}
        for problem in dict.fromkeys(p for s in statuses for p in s.problems if p not in shown):
            logger.error("%s", problem)
            session.connection.show(problem)
        self._statuses = statuses
        self.announce()


def _lacking(results: Iterable[Result]) -> list[tuple[MissingSource, Path]]:
    pairs = ((each, r.project) for r in results if r.project for each in r.missing)
    return list(dict.fromkeys(pairs))

"""The state that the server's features share, once a client has introduced itself."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from lsprotocol import types

from willraise.analysis.workspace import Workspace
from willraise.base.errors import WillraiseError
from willraise.lsp.abilities import Abilities
from willraise.lsp.buffers import Buffers
from willraise.lsp.connection import Connection
from willraise.lsp.folders import Folders
from willraise.lsp.garbage import Collector
from willraise.lsp.snapshots import Snapshot
from willraise.lsp.uris import identity
from willraise.lsp.worker import IsCancelled, Priority, Worker
from willraise.lsp.workspaces import Workspaces

T = TypeVar("T")

logger = logging.getLogger(__name__)


class Session:
    """One client. `workspaces` may be used only inside a function that `analyse` runs."""

    def __init__(self, connection: Connection, params: types.InitializeParams) -> None:
        self.connection = connection
        self.abilities = Abilities.of(params)
        self.folders = Folders(connection, params, self.abilities.configuration)
        self.buffers = Buffers(self.abilities.encoding, self.folders.home)
        self.workspaces = Workspaces(lambda: self.folders.layout, lambda: self.buffers.texts)
        self.cancellers: dict[types.ProgressToken | None, Callable[[], object]] = {}
        """What the Cancel button of each progress bar does."""
        self._worker = Worker(Collector())
        self._tasks: set[asyncio.Task[Any]] = set()

    async def analyse(self, priority: Priority, function: Callable[[IsCancelled], T]) -> T:
        """Runs a function on the worker's thread, once the client's settings are known."""
        await self.folders.ready.wait()
        return await self._worker.run(priority, function)

    async def ask(
        self,
        priority: Priority,
        snapshot: Snapshot,
        question: Callable[[Workspace, IsCancelled], T],
    ) -> T | None:
        """Asks an open document's workspace. None if the text has changed, or analysis fails."""
        key = identity(snapshot.uri)

        def is_outdated() -> bool:
            return self.buffers.snapshots.get(key) is not snapshot

        def run(cancelled: IsCancelled) -> T | None:
            # Answering about old text would hold up the new. A job that stops comes back here.
            workspace = None if is_outdated() else self.workspaces.of(snapshot)
            return question(workspace, lambda: cancelled() or is_outdated()) if workspace else None

        try:
            return await self.analyse(priority, run)
        except WillraiseError:
            # The document's own check has given the reason.
            return None
        except Exception:
            logger.exception("Could not answer a request about %s", snapshot.path)
            return None

    def spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[object]:
        """Starts work that no request waits for. Its failure is logged."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def stop(self) -> None:
        """Cancels everything that was spawned."""
        for task in self._tasks:
            task.cancel()

    def _finished(self, task: asyncio.Task[object]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            logger.error("A background task failed", exc_info=task.exception())

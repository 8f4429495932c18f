"""Offers, once, to fetch the source of a library that the environment lacks."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lsprotocol import types

from willraise.base.errors import WillraiseError
from willraise.lsp.progress import ClientProgress
from willraise.lsp.session import Session
from willraise.lsp.worker import Priority
from willraise.sources.fetch import FetchResult, add_sources
from willraise.sources.fetch import Progress as Step

_FETCH = "Fetch sources"


class FetchOffers:
    """The only part of the server that uses the network, and only when the user says so."""

    def __init__(self, session: Session, on_fetched: Callable[[], None]) -> None:
        self._session = session
        self._on_fetched = on_fetched
        self._offered: set[str] = set()
        self._running: set[tuple[str, Path]] = set()

    def offer(self, library: str, project: Path) -> None:
        """Says that a library is missing, unless that was said before."""
        if library not in self._offered:
            self._offered.add(library)
            self._session.spawn(self._ask(library, project))

    async def fetch(self, library: str, project: Path) -> None:
        """Fetches the version that the project pins, or else the newest, and says how it went."""
        if (library, project) in self._running:
            return
        self._running.add((library, project))
        connection = self._session.connection
        try:
            outcome = await self._download(library, project)
        except WillraiseError as error:
            connection.show(str(error))
            return
        finally:
            self._running.discard((library, project))
        for problem in outcome.problems:
            connection.show(problem)
        if releases := [
            f"{each.name} {each.version}" for each in (*outcome.added, *outcome.present)
        ]:
            connection.show(f"fetched {', '.join(releases)}.", types.MessageType.Info)
            self._on_fetched()

    async def _download(self, library: str, project: Path) -> FetchResult:
        session, loop, stop = self._session, asyncio.get_running_loop(), threading.Event()
        add = await session.analyse(Priority.ACTIONS, lambda _: self._prepare(library, project))
        with ClientProgress(session, f"willraise: fetching {library}", None) as progress:

            def show(step: Step) -> None:
                message = f"{step.name} {step.version}, {step.received / 1e6:.0f} MB"
                loop.call_soon_threadsafe(progress.report, message)

            await progress.begin()
            try:
                # On a thread of its own, so that checking goes on meanwhile.
                return await asyncio.to_thread(add, progress=show, cancelled=stop.is_set)
            finally:
                stop.set()

    def _prepare(self, library: str, project: Path) -> Callable[..., FetchResult]:
        workspace = self._session.workspaces.at(project)
        if workspace is None:
            raise WillraiseError(f"the settings of {project} must be put right first")
        known = workspace.catalog.libraries
        return partial(
            add_sources,
            [known[library].distribution if library in known else library],
            root=workspace.root,
            libraries={each.distribution: each.source_dependencies for each in known.values()},
            environment=workspace.sources.environment,
        )

    async def _ask(self, library: str, project: Path) -> None:
        connection = self._session.connection
        message = (
            f"{library} is not in this Python environment, so only the catalog checks its use."
        )
        if not self._session.abilities.questions:
            advice = f"Choose another environment, or run `willraise sources add {library}`."
            connection.show(f"{message} {advice}", types.MessageType.Warning)
            return
        question = types.ShowMessageRequestParams(
            types.MessageType.Warning,
            f"willraise: {message} Fetch its Python files from your package index?",
            [types.MessageActionItem(_FETCH), types.MessageActionItem("Not now")],
        )
        answer = await connection.request(types.WINDOW_SHOW_MESSAGE_REQUEST, question, None)
        if getattr(answer, "title", None) == _FETCH:
            await self.fetch(library, project)

"""Offers, once, to fetch the source of a library that the environment lacks."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from lsprotocol import types

from willraise.base.errors import WillraiseError
from willraise.base.findings import MissingSource
from willraise.lsp.environments.downloads import download
from willraise.lsp.session import Session
from willraise.lsp.worker import Priority
from willraise.sources.fetch import FetchResult, add_sources
from willraise.sources.fetch import Progress as Step

_FETCH = "Fetch sources"


class FetchOffers:
    """It uses the network only when the user says so."""

    def __init__(self, session: Session, on_fetched: Callable[[], None]) -> None:
        self._session = session
        self._on_fetched = on_fetched
        self._offered: set[tuple[str, Path, bool]] = set()
        self._running: set[tuple[str, Path]] = set()

    def offer(self, missing: MissingSource, project: Path) -> None:
        """Says that a library is missing, or is the wrong release, unless that was said before."""
        key = missing.library, project, missing.reason is None
        if key not in self._offered:
            self._offered.add(key)
            self._session.spawn(self._ask(missing, project))

    async def fetch(self, missing: MissingSource, project: Path) -> bool:
        """Fetches the release that the code asks for, and says how it went. False if cancelled."""
        connection, requirement = self._session.connection, missing.requirement
        if requirement is None:
            connection.show(missing.notice, types.MessageType.Warning)
        if requirement is None or (requirement, project) in self._running:
            return True
        self._running.add((requirement, project))
        try:
            outcome = await self._download(requirement, project)
        except WillraiseError as error:
            connection.show(str(error))
            return True
        finally:
            self._running.discard((requirement, project))
            self._on_fetched()
        if outcome is None:
            return False
        for problem in outcome.problems:
            connection.show(problem)
        if releases := [
            f"{each.name} {each.version}" for each in (*outcome.added, *outcome.present)
        ]:
            connection.show(f"fetched {', '.join(releases)}.", types.MessageType.Info)
        return True

    async def _download(self, requirement: str, project: Path) -> FetchResult | None:
        session = self._session
        add = await session.analyse(Priority.ACTIONS, lambda _: self._prepare(requirement, project))

        def work(report: Callable[[str], None], cancelled: Callable[[], bool]) -> FetchResult:
            def show(step: Step) -> None:
                report(f"{step.name} {step.version}, {step.received / 1e6:.0f} MB")

            return add(progress=show, cancelled=cancelled)

        return await download(session, f"willraise: fetching {requirement}", work)

    def _prepare(self, requirement: str, project: Path) -> Callable[..., FetchResult]:
        workspace = self._session.workspaces.at(project)
        if workspace is None:
            raise WillraiseError(f"the settings of {project} must be put right first")
        known = workspace.catalog.libraries
        return partial(
            add_sources,
            [requirement],
            root=workspace.root,
            libraries={each.distribution: each.source_dependencies for each in known.values()},
            environment=workspace.sources.environment,
        )

    async def _ask(self, missing: MissingSource, project: Path) -> None:
        connection = self._session.connection
        cause = missing.reason or (
            f"{missing.library} is not in this Python environment, "
            "so only the catalog checks its use"
        )
        if not (self._session.abilities.questions and missing.requirement):
            advice = f"Choose another environment, or {missing.remedy}."
            connection.show(f"{cause}. {advice}", types.MessageType.Warning)
            return
        question = (
            f"{cause}. Fetch the Python files of {missing.requirement} from your package index?"
        )
        if await connection.ask(question, [_FETCH, "Not now"]) == _FETCH:
            await self.fetch(missing, project)

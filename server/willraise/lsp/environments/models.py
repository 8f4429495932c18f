"""Offers, once in each project, to fetch the small files of the models that it names."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from lsprotocol import types

from willraise.lsp.environments.downloads import download
from willraise.lsp.results import Result
from willraise.lsp.session import Session
from willraise.lsp.snapshots import NotebookSnapshot, Snapshot
from willraise.sources import Files
from willraise.sources.fetch.models import ModelsResult, add_models

_FETCH = "Fetch model files"
_MOST_NAMED = 3


class ModelOffers:
    """It uses the network only when the user says so."""

    def __init__(self, session: Session, on_fetched: Callable[[], None]) -> None:
        self._session = session
        self._on_fetched = on_fetched
        self._offered: set[Path] = set()

    def offer(self, result: Result) -> None:
        """A client that can't ask is told nothing, since no check has been lost."""
        names, project = result.missing_models, result.project
        if not (names and project and self._session.abilities.questions):
            return
        # The one offer must not be spent on a name that is half typed.
        if project not in self._offered and _is_saved(result.snapshot):
            self._offered.add(project)
            self._session.spawn(self._ask(list(dict.fromkeys(names))))

    async def fetch(self, names: Sequence[str]) -> None:
        """Fetches them, and says how it went."""

        def work(report: Callable[[str], None], cancelled: Callable[[], bool]) -> ModelsResult:
            return add_models(names, lambda n, done, of: report(f"{n}, {done}/{of}"), cancelled)

        connection = self._session.connection
        try:
            outcome = await download(self._session, "willraise: fetching model files", work)
        finally:
            self._on_fetched()
        for problem in outcome.problems if outcome else ():
            connection.show(problem)
        if outcome and (fetched := [each.name for each in (*outcome.added, *outcome.present)]):
            connection.show(f"fetched the files of {', '.join(fetched)}.", types.MessageType.Info)

    async def _ask(self, names: list[str]) -> None:
        more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
        question = (
            f"With the configuration of {', '.join(names[:_MOST_NAMED])}{more}, parallel sizes and"
            " memory can be checked too. Fetch it from the Hugging Face hub? No weights are read."
        )
        if await self._session.connection.ask(question, [_FETCH, "Not now"]) == _FETCH:
            await self.fetch(names)


def _is_saved(snapshot: Snapshot) -> bool:
    """A notebook passes, since its file is not its text."""
    if isinstance(snapshot, NotebookSnapshot):
        return True
    return (Files().read_text(snapshot.path) or "").split() == snapshot.buffers[0].content.split()

"""One project and its environment."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from willraise.analysis.checkers import Checkers
from willraise.analysis.environment.evaluator import Evaluator
from willraise.analysis.environment.missing_sources import missing_sources
from willraise.analysis.reuse.runner import Haste, Manner
from willraise.base import faults
from willraise.base.documents import Document, Language
from willraise.base.findings import Completion, Finding, Fix, Hover, Kind, Report, Span
from willraise.catalog import Catalog
from willraise.engine.values.memo import Topic
from willraise.project.discovery import Project
from willraise.project.settings import Settings
from willraise.sources import Sources
from willraise.suppressions import silencing

IsCancelled = Callable[[], bool]

_STARTS_COMMANDS = (
    "import subprocess",
    "from subprocess",
    "subprocess.",
    "_subprocess_",
    "system(",
    "popen(",
)
_LAUNCH_WORDS = re.compile(r"""python|executable|\.py\b|-m\b""")
_FINDING_BYTES = 5_000


class _Checked(NamedTuple):
    document: Document
    changes: int
    report: Report


_REPORTS: Topic[_Checked] = Topic()


class Workspace:
    """Checks documents, and answers an editor's questions about them. One thread at a time.

    `cancelled` is polled during long work, which ends in `errors.Cancelled` when it is true.
    """

    def __init__(self, root: Path, settings: Settings) -> None:
        self.root = root
        self.settings = settings
        self.project = Project(root, settings)
        self.sources = Sources(root, settings.python, settings.extra_search_paths, settings.cache)
        self.catalog = Catalog.load(settings.catalog_paths)
        self.evaluator = Evaluator(self.sources, self.catalog)
        self._checkers: dict[Evaluator, Checkers] = {}
        self._changes = 0
        """Counts the changes to anything that a check has read."""

    def may_launch(self, document: Document) -> bool:
        """Whether a document is worth searching for commands."""
        text = document.text
        if _is_python(document) and not any(words in text for words in _STARTS_COMMANDS):
            return False
        routes = self.evaluator.routes
        names = (*(words[0] for words in routes.commands), *routes.entry_points)
        return bool(_LAUNCH_WORDS.search(text)) or any(name in text for name in names)

    def set_text(self, path: Path, text: str | None) -> None:
        """Gives a file unsaved text, or with None goes back to what is on disk."""
        if self.sources.files.buffers.get(path) == text:
            return
        matters = self.sources.set_text(path, text)
        for evaluator in self.evaluator.with_views():
            evaluator.start_editing()
        if not matters:
            return
        self._changes += 1
        for evaluator in self.evaluator.with_views():
            _forget_units(evaluator, path)
            if path.suffix != ".py" or self.sources.identify(path).first_party:
                evaluator.forget_project()
            elif text != _library_text(evaluator, path):
                evaluator.forget_everything()
        for checkers in self._checkers.values():
            checkers.forget_commands()

    def refresh(self) -> bool:
        """Drops what has changed on disk since it was read. True if anything has."""
        releases = {each: each.sources.fetched_in_use() for each in self.evaluator.with_views()}
        changed = self.sources.refresh()
        if not changed:
            return False
        self._changes += 1
        self._checkers.clear()
        libraries = (*self.sources.environment.search_paths, *self.settings.extra_search_paths)
        is_own = all(
            path.is_relative_to(self.root) and not any(map(path.is_relative_to, libraries))
            for path in changed
        )
        for evaluator, before in releases.items():
            for path in changed:
                _forget_units(evaluator, path)
            if is_own and before == evaluator.sources.fetched_in_use():
                evaluator.forget_project()
            else:
                evaluator.forget_everything()
        return True

    def check(
        self,
        document: Document,
        *,
        fixes: bool = True,
        thorough: bool = True,
        cancelled: IsCancelled | None = None,
        haste: Haste | None = None,
    ) -> Report:
        """A document's findings. Without `thorough`, slow kinds of inference are left out."""
        if fixes or not self.evaluator.editing:
            return self._check(document, Manner(for_fixes=fixes, haste=haste), thorough, cancelled)
        memo, key = self.evaluator.program.memo, (document.path, document.language, thorough)
        last = memo.get(_REPORTS, key)
        if last and last.document == document and last.changes == self._changes:
            return last.report
        report = self._check(document, Manner(haste=haste), thorough, cancelled)
        if not (haste and haste.skipped):
            size = len(document.text) + _FINDING_BYTES * len(report.findings)
            memo.put(_REPORTS, key, _Checked(document, self._changes, report), size)
        return report

    def _check(
        self, document: Document, manner: Manner, thorough: bool, cancelled: IsCancelled | None
    ) -> Report:
        fixes, haste = manner.for_fixes, manner.haste
        findings: list[Finding] = []
        notices: list[str] = []
        checkers = self.checkers_for(document)
        with checkers.evaluator.cancellable(cancelled), faults.counting() as failed:
            python = checkers.thorough_python if thorough else checkers.python
            mistakes = python.mistakes(document, manner) if _is_python(document) else []
            findings += (mistake.finding for mistake in mistakes)
            launched: list[str] = []
            if self.may_launch(document):
                findings += checkers.launches.findings(document, fixes)
                launched += checkers.launches.missing_libraries(document)
                notices += checkers.launches.notices(document)
            kept = silencing.apply(document, findings, self.settings, self.root)
            if haste and haste.skipped:
                hints = (each for each in kept if each.kind is Kind.UNUSED_SUPPRESSION)
                unproved = {each for each in hints if haste.has_skipped(each.span.line)}
                kept = tuple(each for each in kept if each not in unproved)
            if mistakes:
                from willraise.analysis.assists import help

                kept = help.complete_all(python, document, kept, mistakes, fixes)
        page_of = self.catalog.page_of
        kept = tuple(replace(each, url=each.url or page_of(each.kind).as_uri()) for each in kept)
        missing = missing_sources(document, launched, checkers.evaluator.sources, self.catalog)
        names = [e.library for e in missing if e.library in self.catalog.libraries or not e.reason]
        notices += (each.notice for each in missing if each.reason)
        return Report(kept, tuple(names), tuple(notices), missing, len(set(failed)))

    def fixes(
        self, document: Document, finding: Finding, cancelled: IsCancelled | None = None
    ) -> tuple[Fix, ...]:
        """The fixes for a finding that was made without them."""
        from willraise.analysis.assists import help

        checkers = self.checkers_for(document)
        with checkers.evaluator.cancellable(cancelled):
            on_command = self.may_launch(document) and checkers.launches.fixes(document, finding)
            if on_command or finding.fixes or not _is_python(document):
                return on_command or finding.fixes
            return help.fixes_for(checkers.thorough_python, document, finding)

    def hover(
        self, document: Document, line: int, column: int, cancelled: IsCancelled | None = None
    ) -> Hover | None:
        """An explanation of the finding, call or flag at a position."""
        from willraise.analysis.assists import help

        checkers = self.checkers_for(document)
        with checkers.evaluator.cancellable(cancelled):
            if self.may_launch(document) and (
                shown := checkers.launches.hover(document, line, column)
            ):
                return shown
            if _is_python(document):
                return help.hover(checkers.thorough_python, document, line, column)
        return None

    def complete(
        self, document: Document, line: int, column: int, cancelled: IsCancelled | None = None
    ) -> tuple[Completion, ...]:
        """The accepted values for the argument or flag at a position."""
        checkers = self.checkers_for(document)
        with checkers.evaluator.cancellable(cancelled):
            if self.may_launch(document) and (
                values := checkers.launches.complete(document, line, column)
            ):
                return values
            if _is_python(document):
                from willraise.analysis.assists.completion import completions

                return completions(checkers.thorough_python, document, line, column)
        return ()

    def refactorings(
        self, document: Document, span: Span, cancelled: IsCancelled | None = None
    ) -> tuple[Fix, ...]:
        """Edits that check an argument before the call, where its value isn't known."""
        if not _is_python(document):
            return ()
        from willraise.analysis.assists.guards import guard_fixes

        checkers = self.checkers_for(document)
        with checkers.evaluator.cancellable(cancelled):
            return guard_fixes(checkers.thorough_python, document, span)

    def libraries(self) -> dict[str, str | None]:
        """The version found of each catalogued library, or None."""
        libraries = self.catalog.libraries.items()
        return {name: self.sources.version(library.distribution) for name, library in libraries}

    def fetched_libraries(self) -> frozenset[str]:
        """Those of `libraries` whose release is only fetched, and not installed."""
        libraries = self.catalog.libraries.items()
        return frozenset(n for n, each in libraries if self.sources.is_fetched(each.distribution))

    def checkers_for(self, document: Document) -> Checkers:
        """Those that read the releases which a document runs with."""
        text = document.text if _is_python(document) else ""
        evaluator = self.evaluator.for_file(document.path, text)
        if evaluator not in self._checkers:
            kept = self.evaluator.with_views()
            self._checkers = {key: each for key, each in self._checkers.items() if key in kept}
            self._checkers[evaluator] = Checkers(self.project, evaluator, self.catalog)
        return self._checkers[evaluator]


def _forget_units(evaluator: Evaluator, path: Path) -> None:
    if path.suffix == ".py":
        file = evaluator.sources.identify(path)
        package = file.name.partition(".")[0] if file.first_party else None
        evaluator.memory.forget_readers(path, package)
    elif path == evaluator.sources.root:
        evaluator.memory.forget_readers(path, None)
    else:
        evaluator.forget_calls()


def _library_text(evaluator: Evaluator, path: Path) -> str | None:
    sources = evaluator.sources
    module = evaluator.program.modules.get(sources.identify(path))
    return module.parsed.text if module and module.parsed else sources.files.read_text(path)


def _is_python(document: Document) -> bool:
    return document.language is Language.PYTHON

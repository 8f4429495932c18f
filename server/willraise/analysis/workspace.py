"""One project and its environment."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from willraise.analysis.environment.evaluator import Evaluator
from willraise.analysis.python import receivers
from willraise.analysis.python.documents import PythonFiles
from willraise.analysis.reuse.runner import Manner
from willraise.base.documents import Document, Language
from willraise.base.findings import Completion, Finding, Fix, Hover, Kind, Report, Span
from willraise.catalog import Catalog
from willraise.project.discovery import Project
from willraise.project.settings import Settings
from willraise.sources import Sources
from willraise.suppressions import silencing

if TYPE_CHECKING:
    from willraise.analysis.commands.documents import Launches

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
        self.python = PythonFiles(self.project, self.evaluator, self.catalog)
        self.thorough_python = self.python
        if settings.infer_receivers:
            self.thorough_python = PythonFiles(
                self.project, self.evaluator, self.catalog, [receivers.check_call]
            )

    @cached_property
    def launches(self) -> Launches:
        """The checker of launch commands, which most Python files never need."""
        from willraise.analysis.commands.documents import Launches

        return Launches(self.evaluator, self.catalog, self.python)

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
        files = self.sources.files
        if files.buffers.get(path) == text:
            return
        generation = files.generation
        files.set_text(path, text)
        self.evaluator.start_editing()
        if path.suffix == ".py":
            self._forget_units(path)
        elif files.was_seen(path) or files.generation != generation:
            self._forget_units(path)
            self.evaluator.forget_calls()
        if "launches" in vars(self) and path.suffix in (".py", ".json", ".yaml", ".yml"):
            self.launches.forget()
        if path.suffix != ".py" or self.sources.identify(path).first_party:
            self.evaluator.forget_project()
        elif text != self._library_text(path):
            self.evaluator.forget_everything()

    def refresh(self) -> bool:
        """Drops what has changed on disk since it was read. True if anything has."""
        changed = self.sources.refresh()
        if not changed:
            return False
        vars(self).pop("launches", None)
        if any(path != self.root and path.suffix != ".py" for path in changed):
            self.evaluator.forget_calls()
        for path in changed:
            self._forget_units(path)
        libraries = (*self.sources.environment.search_paths, *self.settings.extra_search_paths)
        own = (
            path.is_relative_to(self.root) and not any(map(path.is_relative_to, libraries))
            for path in changed
        )
        if all(own):
            self.evaluator.forget_project()
        else:
            self.evaluator.forget_everything()
        return True

    def check(
        self,
        document: Document,
        *,
        fixes: bool = True,
        thorough: bool = True,
        cancelled: IsCancelled | None = None,
        hurried: Callable[[], bool] | None = None,
    ) -> Report:
        """A document's findings. Without `thorough`, slow kinds of inference are left out.

        Once `hurried` is true, the functions not yet evaluated are left for the next check.
        """
        manner = Manner(for_fixes=fixes, hurried=hurried if self.evaluator.editing else None)
        findings: list[Finding] = []
        notices: list[str] = []
        with self.evaluator.cancellable(cancelled):
            python = self.thorough_python if thorough else self.python
            mistakes = python.mistakes(document, manner) if _is_python(document) else []
            findings += (mistake.finding for mistake in mistakes)
            missing = list(self._missing_libraries(document))
            if self.may_launch(document):
                findings += self.launches.findings(document, fixes)
                missing += self.launches.missing_libraries(document)
                notices += self.launches.notices(document)
            kept = silencing.apply(document, findings, self.settings, self.root)
            if manner.skipped:
                kept = tuple(each for each in kept if each.kind is not Kind.UNUSED_SUPPRESSION)
            if mistakes:
                from willraise.analysis.assists import help

                kept = help.complete_all(python, document, kept, mistakes, fixes)
        page_of = self.catalog.page_of
        kept = tuple(replace(each, url=each.url or page_of(each.kind).as_uri()) for each in kept)
        return Report(kept, tuple(dict.fromkeys(missing)), tuple(notices))

    def fixes(
        self, document: Document, finding: Finding, cancelled: IsCancelled | None = None
    ) -> tuple[Fix, ...]:
        """The fixes for a finding that was made without them."""
        from willraise.analysis.assists import help

        with self.evaluator.cancellable(cancelled):
            on_command = self.may_launch(document) and self.launches.fixes(document, finding)
            if on_command or finding.fixes or not _is_python(document):
                return on_command or finding.fixes
            return help.fixes_for(self.thorough_python, document, finding)

    def hover(
        self, document: Document, line: int, column: int, cancelled: IsCancelled | None = None
    ) -> Hover | None:
        """An explanation of the finding, call or flag at a position."""
        from willraise.analysis.assists import help

        with self.evaluator.cancellable(cancelled):
            if self.may_launch(document) and (shown := self.launches.hover(document, line, column)):
                return shown
            if _is_python(document):
                return help.hover(self.thorough_python, document, line, column)
        return None

    def complete(
        self, document: Document, line: int, column: int, cancelled: IsCancelled | None = None
    ) -> tuple[Completion, ...]:
        """The accepted values for the argument or flag at a position."""
        with self.evaluator.cancellable(cancelled):
            if self.may_launch(document) and (
                values := self.launches.complete(document, line, column)
            ):
                return values
            if _is_python(document):
                from willraise.analysis.assists.completion import completions

                return completions(self.thorough_python, document, line, column)
        return ()

    def refactorings(
        self, document: Document, span: Span, cancelled: IsCancelled | None = None
    ) -> tuple[Fix, ...]:
        """Edits that check an argument before the call, where its value isn't known."""
        if not _is_python(document):
            return ()
        from willraise.analysis.assists.guards import guard_fixes

        with self.evaluator.cancellable(cancelled):
            return guard_fixes(self.thorough_python, document, span)

    def libraries(self) -> dict[str, str | None]:
        """The version found of each catalogued library, or None."""
        libraries = self.catalog.libraries.items()
        return {name: self.sources.version(library.distribution) for name, library in libraries}

    def fetched_libraries(self) -> frozenset[str]:
        """Those of `libraries` whose release is only fetched, and not installed."""
        libraries = self.catalog.libraries.items()
        return frozenset(n for n, each in libraries if self.sources.is_fetched(each.distribution))

    def has_source(self, package: str) -> bool:
        """Whether a top-level package can be read."""
        file = self.sources.find(package)
        return file is not None and file.path is not None

    def _forget_units(self, path: Path) -> None:
        file = self.sources.identify(path) if path.suffix == ".py" else None
        if file is not None and file.first_party:
            self.evaluator.memory.forget_readers(path, file.name.partition(".")[0])
        else:
            self.evaluator.memory.forget()

    def _missing_libraries(self, document: Document) -> tuple[str, ...]:
        if document.language is not Language.PYTHON:
            return ()
        importer = self.sources.identify(document.path)
        missing = []
        for name in self.catalog.libraries:
            if re.search(rf"^[ \t]*(?:from|import)[ \t]+{name}\b", document.text, re.MULTILINE):
                file = self.sources.find(name, importer)
                if file is None or file.path is None:
                    missing.append(name)
        return tuple(missing)

    def _library_text(self, path: Path) -> str | None:
        module = self.evaluator.program.modules.get(self.sources.identify(path))
        return (
            module.parsed.text if module and module.parsed else self.sources.files.read_text(path)
        )


def _is_python(document: Document) -> bool:
    return document.language is Language.PYTHON

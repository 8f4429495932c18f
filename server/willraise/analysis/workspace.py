"""One project and its environment."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from willraise import suppressions
from willraise.analysis.evaluator import Evaluator
from willraise.analysis.python_files import PythonFiles
from willraise.catalog import Catalog
from willraise.documents import Document, Language
from willraise.findings import Completion, Finding, Fix, Hover, Report, Span
from willraise.settings import Settings
from willraise.sources import Sources

IsCancelled = Callable[[], bool]


class Workspace:
    """Checks documents, and answers an editor's questions about them. One thread at a time.

    `cancelled` is polled during long work, which ends in `errors.Cancelled` when it is true.
    """

    def __init__(self, root: Path, settings: Settings) -> None:
        self.root = root
        self.settings = settings
        self.sources = Sources(root, settings.python, settings.extra_search_paths, settings.cache)
        self.catalog = Catalog.load(settings.catalog_paths)
        self.evaluator = Evaluator(self.sources, self.catalog)
        self.python = PythonFiles(self.evaluator, self.catalog)

    def set_text(self, path: Path, text: str | None) -> None:
        """Gives a file unsaved text, or with None goes back to what is on disk."""
        if self.sources.files.buffers.get(path) == text:
            return
        self.sources.files.set_text(path, text)
        if path.suffix != ".py" or self.sources.identify(path).first_party:
            self.evaluator.forget_project()
        elif text != self._library_text(path):
            self.evaluator.forget_everything()

    def refresh(self) -> bool:
        """Drops what has changed on disk since it was read. True if anything has."""
        changed = self.sources.refresh()
        if not changed:
            return False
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
    ) -> Report:
        """A document's findings. Without `thorough`, slow kinds of inference are left out."""
        findings: list[Finding] = []
        with self.evaluator.cancellable(cancelled):
            if document.language is Language.PYTHON:
                findings += (mistake.finding for mistake in self.python.mistakes(document))
        kept = suppressions.apply(document, findings, self.settings, self.root)
        return Report(kept, self._missing_libraries(document))

    def fixes(
        self, document: Document, finding: Finding, cancelled: IsCancelled | None = None
    ) -> tuple[Fix, ...]:
        """The fixes for a finding that was made without them."""
        return finding.fixes

    def hover(
        self, document: Document, line: int, column: int, cancelled: IsCancelled | None = None
    ) -> Hover | None:
        """An explanation of the finding, call or flag at a position."""
        return None

    def complete(
        self, document: Document, line: int, column: int, cancelled: IsCancelled | None = None
    ) -> tuple[Completion, ...]:
        """The accepted values for the argument or flag at a position."""
        return ()

    def refactorings(
        self, document: Document, span: Span, cancelled: IsCancelled | None = None
    ) -> tuple[Fix, ...]:
        """Edits that check an argument before the call, where its value isn't known."""
        return ()

    def libraries(self) -> dict[str, str | None]:
        """The version found of each catalogued library, or None."""
        libraries = self.catalog.libraries.items()
        return {name: self.sources.version(library.distribution) for name, library in libraries}

    def has_source(self, package: str) -> bool:
        """Whether a top-level package can be read."""
        file = self.sources.find(package)
        return file is not None and file.path is not None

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
        return module.parsed.text if module and module.parsed else self.sources.files.read_text(path)

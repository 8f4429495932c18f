"""Evaluates a document again with edits made, to see whether they mend a mistake."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from willraise.analysis.python.documents import PythonFiles
from willraise.analysis.python.reports import PythonMistake
from willraise.analysis.reuse.runner import Manner, Meter
from willraise.base.documents import Document
from willraise.base.findings import Edit, Severity
from willraise.base.text import Text
from willraise.engine.syntax.nodes import DEFINITIONS
from willraise.fixes.source import Source


@dataclass
class Trials:
    """Tries edits on one document."""

    python: PythonFiles
    document: Document
    before: dict[int | None, Sequence[PythonMistake]]
    """The mistakes of the unedited text that are known so far, by the line in focus."""

    def mends(
        self, mistake: PythonMistake, source: Source, edits: Sequence[Edit], meter: Meter
    ) -> bool:
        """Whether the edits remove a mistake and bring no other. The rest may remain."""
        focus = _focus(source, mistake, edits)
        after = self.after(edits, focus, meter)
        if after is None:
            return False
        if focus not in self.before:
            self.before[focus] = self.python.mistakes(self.document, Manner(), False, focus)
        hints = mistake.finding.severity is Severity.HINT
        return _tally(after, hints) <= _tally(self.before[focus], hints) - _tally([mistake], hints)

    def after(
        self, edits: Sequence[Edit], focus: int | None, meter: Meter
    ) -> list[PythonMistake] | None:
        """The mistakes with the edits made; None if they can't be made."""
        texts = self._edited(edits)
        if texts is None:
            return None
        edited = replace(self.document, text=texts.pop(self.document.path, self.document.text))
        with _unsaved(self.python, texts):
            return self.python.mistakes(edited, Manner(meter, is_variant=True), False, focus)

    def _edited(self, edits: Sequence[Edit]) -> dict[Path, str] | None:
        """The text of each file that changes; None if one isn't the user's, or no longer parses."""
        sources = self.python.evaluator.sources
        texts = {}
        for path in {edit.span.path for edit in edits}:
            is_own = path == self.document.path
            before = self.document.text if is_own else sources.files.read_text(path)
            if before is None or not (is_own or self._is_the_projects(path)):
                return None
            texts[path] = Text(path, before).apply(each for each in edits if each.span.path == path)
            broken = len(sources.parse_text(path, before).broken)
            if len(sources.parse_text(path, texts[path]).broken) > broken:
                return None
        return texts

    def _is_the_projects(self, path: Path) -> bool:
        is_first_party = self.python.evaluator.sources.identify(path).first_party
        return is_first_party and not self.python.project.leaves_out(path)


def _focus(source: Source, mistake: PythonMistake, edits: Sequence[Edit]) -> int | None:
    """The first line of the outermost function around a mistake, if it holds every edit too."""
    functions = [n for n in source.ancestors(mistake.failure.node) if isinstance(n, DEFINITIONS)]
    if not functions:
        return None
    span = source.lines.node_span(functions[-1])
    return span.line if all(edit.span.overlaps(span) for edit in edits) else None


def _tally(mistakes: Sequence[PythonMistake], hints: bool) -> Counter[tuple[object, ...]]:
    """Counts mistakes by what an edit to some other argument leaves the same."""
    sites = ((each, each.failure.verdict.site) for each in mistakes)
    return Counter(
        (each.finding.kind, each.option, site and site.function)
        for each, site in sites
        if hints or each.finding.severity is not Severity.HINT
    )


@contextmanager
def _unsaved(python: PythonFiles, texts: dict[Path, str]) -> Iterator[None]:
    evaluator = python.evaluator
    files, editing = evaluator.sources.files, evaluator.editing

    def show(contents: dict[Path, str] | dict[Path, str | None]) -> None:
        for path, text in contents.items():
            files.set_text(path, text)
            evaluator.forget_project()

    before = {path: files.buffers.get(path) for path in texts}
    show(texts)
    # What is remembered rests on the other files as they really are.
    evaluator.editing = editing and not texts
    try:
        yield
    finally:
        evaluator.editing = editing
        show(before)

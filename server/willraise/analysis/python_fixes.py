"""Tries proposals on a Python document, and offers those that evaluate cleanly."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from willraise.analysis import python_remedies
from willraise.analysis.catalog_mistakes import prediction_in
from willraise.analysis.python_files import PythonFiles
from willraise.analysis.reports import Mistake
from willraise.documents import Document
from willraise.engine.run import Run
from willraise.findings import Edit, Finding, Fix, Kind, Severity
from willraise.fixes.literals import is_writable, spell
from willraise.fixes.proposals import Proposal, Rank, derive
from willraise.fixes.source import Source
from willraise.fixes.suspects import Scene
from willraise.sources import Sources
from willraise.text import Text

MAX_FIXES = 5
MAX_TRIALS = 10
SPARE_STEPS = 150_000
"""How much evaluation may go into further fixes, once a finding has its preferred one."""


class Meter:
    """An observer that adds up the steps of the runs that it has seen."""

    def __init__(self) -> None:
        self._runs: dict[Run, None] = {}
        self._finished = 0

    def __call__(self, run: Run, *_: object) -> None:
        self._runs[run] = None

    def steps(self) -> int:
        """The total so far. It is asked for between evaluations."""
        self._finished += sum(run.steps for run in self._runs)
        self._runs.clear()
        return self._finished


def scene_of(python: PythonFiles, mistake: Mistake) -> Scene:
    """The values to blame for a mistake, and where they are written."""
    reader = partial(_is_read_elsewhere, python.evaluator.sources, mistake.finding.span.path)
    return Scene(mistake.failure, reader)


def accepted_values(mistake: Mistake, scene: Scene) -> list[object]:
    """The values that the failing check would let through, if it is a choice among some."""
    if mistake.finding.kind is not Kind.INVALID_VALUE:
        return []
    predicted = prediction_in(mistake.failure.verdict)
    if predicted and predicted.accepted:
        return [value for value in predicted.accepted if is_writable(value)]
    return scene.suspects[0].limits.accepted if scene.suspects else []


def with_accepted(mistake: Mistake, scene: Scene) -> Finding:
    """A mistake's finding with its accepted values."""
    return replace(mistake.finding, accepted=tuple(map(spell, accepted_values(mistake, scene))))


def checked_fixes(
    python: PythonFiles,
    document: Document,
    mistake: Mistake,
    scene: Scene,
    others: Sequence[Mistake],
) -> tuple[Fix, ...]:
    """The fixes that remove a mistake and add none. `others` are all those of the document."""
    proposals = [
        *python_remedies.from_entry(mistake, scene),
        *python_remedies.for_import(mistake, scene, python.evaluator.sources),
        *derive(scene),
    ]
    predicted = prediction_in(mistake.failure.verdict)
    counts_hints = mistake.finding.severity is Severity.HINT
    allowed = _tally([each for each in others if each is not mistake], counts_hints)
    meter, trials, is_documented = Meter(), 0, False
    fixes: dict[str, Fix] = {}
    for proposal in _in_order(proposals):
        has_preferred = any(fix.preferred for fix in fixes.values())
        is_spare = has_preferred or (bool(fixes) and proposal.rank is Rank.OTHER)
        if len(fixes) == MAX_FIXES or trials == MAX_TRIALS:
            break
        if is_spare and meter.steps() > SPARE_STEPS and proposal.rank is not Rank.LISTED:
            continue
        if proposal.title in fixes or (is_documented and proposal.rank is Rank.LAST_RESORT):
            continue
        trials += 1
        remaining = _mistakes_after(python, document, proposal.edits, meter)
        if remaining is None or not _tally(remaining, counts_hints) <= allowed:
            continue
        is_documented |= proposal.rank is Rank.DOCUMENTED
        preferred = not has_preferred and proposal.rank is not Rank.OTHER
        # A hint may be about another version than the user's, where the code is right as it is.
        safe = proposal.safe and preferred and not (predicted and counts_hints)
        fixes[proposal.title] = Fix(proposal.title, tuple(proposal.edits), preferred, safe)
    return tuple(fixes.values())


def _in_order(proposals: Sequence[Proposal]) -> list[Proposal]:
    distinct: dict[tuple[Edit, ...], Proposal] = {}
    for proposal in sorted(proposals, key=lambda each: each.rank):
        if proposal.edits:
            distinct.setdefault(tuple(proposal.edits), proposal)
    return list(distinct.values())


def _tally(mistakes: Sequence[Mistake], counts_hints: bool) -> Counter[tuple[object, ...]]:
    """Counts mistakes by what an edit to some other argument leaves the same."""
    return Counter(
        (
            each.finding.kind,
            each.option,
            each.failure.verdict.site and each.failure.verdict.site.function,
        )
        for each in mistakes
        if counts_hints or each.finding.severity is not Severity.HINT
    )


def _mistakes_after(
    python: PythonFiles, document: Document, edits: Sequence[Edit], meter: Meter
) -> list[Mistake] | None:
    """The document's mistakes with the edits made; None if they can't be made."""
    sources = python.evaluator.sources
    texts = {}
    for path in {edit.span.path for edit in edits}:
        is_own = path == document.path
        before = document.text if is_own else sources.files.read_text(path)
        if before is None or not (is_own or sources.identify(path).first_party):
            return None
        texts[path] = Text(path, before).apply(edit for edit in edits if edit.span.path == path)
        broken = len(sources.parse_text(path, before).broken)
        if len(sources.parse_text(path, texts[path]).broken) > broken:
            return None
    edited = replace(document, text=texts.pop(document.path, document.text))
    with _unsaved(python, texts):
        return python.mistakes(edited, [meter], graded=False)


@contextmanager
def _unsaved(python: PythonFiles, texts: dict[Path, str]) -> Iterator[None]:
    files = python.evaluator.sources.files

    def show(contents: dict[Path, str] | dict[Path, str | None]) -> None:
        for path, text in contents.items():
            files.set_text(path, text)
            python.evaluator.forget_project()

    before = {path: files.buffers.get(path) for path in texts}
    show(texts)
    try:
        yield
    finally:
        show(before)


def _is_read_elsewhere(sources: Sources, failing: Path, source: Source, name: str) -> bool:
    """Whether a third file, in the same package or folder, mentions both a module and its name."""
    module = sources.identify(source.path)
    paths = {file.path for file in sources.mentions(module, name) if file.path}
    for folder in {failing.parent, source.path.parent}:
        paths |= {
            folder / each for each in sources.files.list(folder) or () if each.endswith(".py")
        }
    stem = re.escape(module.name.rpartition(".")[2])
    imports = re.compile(rf"^[ \t]*(?:from|import)\b.*\b{stem}\b", re.MULTILINE)
    word = re.compile(rf"\b{re.escape(name)}\b")
    texts = (sources.files.read_text(path) or "" for path in sorted(paths - {failing, source.path}))
    return any(word.search(text) and imports.search(text) for text in texts)

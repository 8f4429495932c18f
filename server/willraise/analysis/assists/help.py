"""Fixes and hovers for the findings of Python documents."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from willraise.analysis.assists.hovers import finding_hover
from willraise.analysis.assists.probes import Prober
from willraise.analysis.assists.raise_conditions import call_hover
from willraise.analysis.assists.scenes import scene_of, with_accepted
from willraise.analysis.assists.trials import Trial, Trials
from willraise.analysis.python.documents import PythonFiles
from willraise.analysis.python.reports import PythonMistake
from willraise.analysis.reuse.runner import Haste, Manner
from willraise.base import faults
from willraise.base.documents import Document
from willraise.base.findings import Finding, Fix, Hover

if TYPE_CHECKING:
    from willraise.analysis.assists.fixes import Search


def complete_all(
    python: PythonFiles,
    document: Document,
    findings: Sequence[Finding],
    mistakes: Sequence[PythonMistake],
    fixes: bool,
) -> tuple[Finding, ...]:
    """The findings, with accepted values and perhaps fixes for those that come from `mistakes`."""
    origins = {mistake.finding: mistake for mistake in mistakes}
    shown = [origins[each] for each in findings if each in origins]
    completed = iter(_completed(Trials(python, document, mistakes), shown, fixes))
    return tuple(next(completed) if each in origins else each for each in findings)


def fixes_for(python: PythonFiles, document: Document, finding: Finding) -> tuple[Fix, ...]:
    """The fixes for a finding that was made without them."""
    mistakes = python.mistakes(document, graded=False, focus=[finding.span.line])
    here = [each for each in mistakes if each.finding.span == finding.span]
    here.sort(key=lambda each: not finding.message.startswith(each.finding.message.split(" (")[0]))
    return _completed(Trials(python, document), here[:1], True)[0].fixes if here else ()


def hover(python: PythonFiles, document: Document, line: int, column: int) -> Hover | None:
    """Explains the innermost finding at a position, or else the call there."""

    def innermost(for_fixes: bool) -> PythonMistake | None:
        manner = Manner(for_fixes=for_fixes, haste=Haste(lambda: True, [line]), line=line)
        mistakes = python.mistakes(document, manner, graded=False)
        return next((m for m in reversed(mistakes) if m.finding.span.contains(line, column)), None)

    mistake = innermost(for_fixes=False)
    if mistake is not None and mistake.entry is None:
        mistake = innermost(for_fixes=True)
    if mistake is None:
        return call_hover(Prober(python, document, line), line, column)
    # An entry says how to fix it. With none, the fixes are listed.
    [finding] = _completed(Trials(python, document), [mistake], fixes=mistake.entry is None)
    return finding_hover(finding, mistake.entry, python.catalog)


def _completed(trials: Trials, mistakes: Sequence[PythonMistake], fixes: bool) -> list[Finding]:
    """The searches for fixes go on side by side, so that their trials can be made together."""
    findings = [mistake.finding for mistake in mistakes]
    searches: dict[int, Search] = {}
    waiting: dict[int, Trial] = {}

    def advance(index: int, mends: bool | None) -> None:
        try:
            search = searches[index]
            waiting[index] = next(search) if mends is None else search.send(mends)
        except StopIteration as end:
            findings[index] = replace(findings[index], fixes=end.value)

    for index, mistake in enumerate(mistakes):
        with _sparing(trials, mistake):
            scene = scene_of(trials.python, mistake, trials.importers)
            findings[index] = with_accepted(mistake, scene)
            if fixes:
                from willraise.analysis.assists.fixes import search

                searches[index] = search(trials, mistake, scene)
                advance(index, None)
    while asked := dict(waiting):
        waiting.clear()
        with _sparing(trials, mistakes[min(asked)]):
            passed = trials.mending(asked.values())
            for index, trial in asked.items():
                with _sparing(trials, trial.mistake):
                    advance(index, trial in passed)
    return findings


@contextmanager
def _sparing(trials: Trials, mistake: PythonMistake) -> Iterator[None]:
    """A fault of ours costs accepted values and fixes, and not the finding."""
    try:
        yield
    except Exception:
        faults.note(f"{trials.document.path}:{mistake.finding.span.line}")

"""Fixes and hovers for the findings of Python documents."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from willraise.analysis.assists.hovers import finding_hover
from willraise.analysis.assists.probes import Prober
from willraise.analysis.assists.raise_conditions import call_hover
from willraise.analysis.assists.scenes import scene_of, with_accepted
from willraise.analysis.assists.trials import Trials
from willraise.analysis.python.documents import PythonFiles
from willraise.analysis.python.reports import PythonMistake
from willraise.analysis.reuse.runner import Manner
from willraise.base import faults
from willraise.base.documents import Document
from willraise.base.findings import Finding, Fix, Hover


def complete_all(
    python: PythonFiles,
    document: Document,
    findings: Sequence[Finding],
    mistakes: Sequence[PythonMistake],
    fixes: bool,
) -> tuple[Finding, ...]:
    """The findings, with accepted values and perhaps fixes for those that come from `mistakes`."""
    origins = {mistake.finding: mistake for mistake in mistakes}
    trials = Trials(python, document, {None: mistakes})
    return tuple(
        _completed(trials, origins[each], fixes) if each in origins else each for each in findings
    )


def fixes_for(python: PythonFiles, document: Document, finding: Finding) -> tuple[Fix, ...]:
    """The fixes for a finding that was made without them."""
    mistakes = python.mistakes(document, graded=False, focus=finding.span.line)
    here = [each for each in mistakes if each.finding.span == finding.span]
    here.sort(key=lambda each: not finding.message.startswith(each.finding.message.split(" (")[0]))
    return _completed(Trials(python, document, {}), here[0], True).fixes if here else ()


def hover(python: PythonFiles, document: Document, line: int, column: int) -> Hover | None:
    """Explains the innermost finding at a position, or else the call there."""

    def innermost(manner: Manner) -> PythonMistake | None:
        mistakes = python.mistakes(document, manner, graded=False, focus=line)
        return next((m for m in reversed(mistakes) if m.finding.span.contains(line, column)), None)

    mistake = innermost(Manner(line=line))
    if mistake is not None and mistake.entry is None:
        mistake = innermost(Manner(for_fixes=True, line=line))
    if mistake is None:
        return call_hover(Prober(python, document, line), line, column)
    # An entry says how to fix it. With none, the fixes are listed.
    finding = _completed(Trials(python, document, {}), mistake, fixes=mistake.entry is None)
    return finding_hover(finding, mistake.entry, python.catalog)


def _completed(trials: Trials, mistake: PythonMistake, fixes: bool) -> Finding:
    """A fault of ours costs the accepted values and the fixes, and not the finding."""
    try:
        scene = scene_of(trials.python, mistake)
        finding = with_accepted(mistake, scene)
        if not fixes:
            return finding
        from willraise.analysis.assists.fixes import checked_fixes

        return replace(finding, fixes=checked_fixes(trials, mistake, scene))
    except Exception:
        faults.note(f"{trials.document.path}:{mistake.finding.span.line}")
        return mistake.finding

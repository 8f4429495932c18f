"""What `willraise check` says on standard error after the findings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from willraise.analysis.files import placed_notices, skipped
from willraise.base.findings import Coverage, Finding, Severity, Status
from willraise.cli.places import Places
from willraise.cli.running.results import FileResult
from willraise.cli.running.selection import Selection
from willraise.cli.terminal import counted, say


def print_problems(
    selection: Selection, outcomes: Sequence[FileResult], places: Places, others: Sequence[str] = ()
) -> list[str]:
    """Says what was not checked, each thing once, so that silence can't pass for a clean result.

    It returns the problems that kept willraise from doing its job, `others` among them.
    """
    failures = [*selection.failures, *others, *(f for each in outcomes for f in each.failures)]
    refusals = {each.path: each.refusal for each in outcomes if each.refusal}
    failures += (refusals.pop(path) for path in sorted(selection.named) if path in refusals)
    problems = [*map(skipped, [*selection.unlisted, *refusals.values()]), *failures]
    reports = [(outcome.path, outcome.report) for outcome in outcomes if outcome.report]
    missing = sorted({each.notice for _, report in reports for each in report.missing_sources})
    notices = [notice for each in reports for notice in placed_notices(*each)]
    for line in dict.fromkeys([*notices, *missing, *problems]):
        say(f"willraise: {places.shortened(line)}")
    return failures


def counts_of(coverage: Iterable[Coverage]) -> str:
    """Such as "3 checked, 1 partly, 0 skipped"."""
    counts = Counter(each.status for each in coverage)
    return ", ".join(f"{counts[status]} {status}" for status in Status)


def print_totals(
    outcomes: Sequence[FileResult],
    findings: Sequence[Finding],
    fixed: int,
    *,
    failed: bool,
    diff: bool,
) -> None:
    """Says how much was checked, found and fixed."""
    checked = sum(outcome.report is not None for outcome in outcomes)
    if not checked:
        if not failed:
            say("No files to check.")
        return
    if fixed:
        say(f"{'Would apply' if diff else 'Applied'} {counted(fixed, 'fix', 'fixes')}.")
    counts = Counter(finding.severity for finding in findings)
    found = [counted(counts[severity], severity) for severity in Severity if counts[severity]]
    listed = " and ".join(filter(None, (", ".join(found[:-1]), *found[-1:])))
    reports = [each.report for each in outcomes if each.report]
    if coverage := [each for report in reports for each in report.coverage]:
        is_whole = all(each.status is Status.CHECKED for each in coverage)
        where = "" if is_whole else " (`willraise coverage` says why)"
        say(f"Calls and commands: {counts_of(coverage)}{where}.")
    if known := sum(report.in_baseline for report in reports):
        say(f"Left out {counted(known, 'earlier finding')}.")
    if faults := sum(report.internal_failures for report in reports):
        files, lost = counted(checked, "file"), counted(faults, "internal failure")
        say(f"Checked {files} only in part, after {lost}: {listed or 'no finding'} in the rest.")
    else:
        say(f"Found {listed or 'nothing that will raise'} in {counted(checked, 'file')}.")
    safe = sum(finding.automatic_fix(unsafe=False) is not None for finding in findings)
    guesses = sum(finding.automatic_fix(unsafe=True) is not None for finding in findings) - safe
    if safe and guesses and not diff:
        say(f"--fix repairs {safe}, and {guesses} more with --unsafe-fixes.")
    elif (safe or guesses) and not diff:
        say(f"--fix{'' if safe else ' --unsafe-fixes'} repairs {safe or guesses}.")

"""What `willraise check` says on standard error after the findings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from willraise.analysis.files import placed_notices
from willraise.base.findings import Finding, Severity
from willraise.cli.places import Places
from willraise.cli.running.results import FileResult
from willraise.cli.terminal import counted, say


def print_problems(outcomes: Sequence[FileResult], problems: Sequence[str], places: Places) -> None:
    """Says what was not checked, each thing once, so that silence can't pass for a clean result."""
    reports = [(outcome.path, outcome.report) for outcome in outcomes if outcome.report]
    missing = sorted({each.notice for _, report in reports for each in report.missing_sources})
    notices = [notice for each in reports for notice in placed_notices(*each)]
    for line in dict.fromkeys([*notices, *missing, *problems]):
        say(f"willraise: {places.shortened(line)}")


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
    if faults := sum(each.report.internal_failures for each in outcomes if each.report):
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

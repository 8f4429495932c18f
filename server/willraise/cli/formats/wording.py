"""What several formats say about a finding in the same way."""

from __future__ import annotations

from willraise.base.findings import Finding, Severity

COLOURS = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.HINT: "bold cyan"}


def headline(finding: Finding) -> str:
    """The exception and its message, as the last line of a traceback has them."""
    if finding.severity is Severity.HINT or not finding.exception:
        return finding.message
    return f"{finding.exception}: {finding.message}" if finding.message else finding.exception

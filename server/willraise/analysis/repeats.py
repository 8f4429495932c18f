"""Shows once what many calls of one of the project's own definitions have in common."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from pathlib import Path

from willraise.base.findings import Finding

MANY = 5
"""If so many calls fail alike, the definition or our reading of it is the likelier fault."""


def cause_of(finding: Finding, checked: Collection[Path]) -> Hashable:
    """What a finding may share with others, or None. `checked` are the project's files."""
    is_own = finding.site is not None and finding.site.path in checked
    # A wrong value is each caller's own mistake, and needs a fix in each place.
    is_shared = is_own and not finding.blames_a_value
    key = (finding.site, finding.exception, finding.message, finding.written[:1])
    return key if is_shared else None


def folded(findings: Sequence[Finding], checked: Collection[Path]) -> list[Finding]:
    """The findings, with only the first of many that have one cause."""
    counts = Counter(cause_of(finding, checked) for finding in findings)
    kept, shown = [], set()
    for finding in findings:
        key = cause_of(finding, checked)
        if key is None or counts[key] < MANY:
            kept.append(finding)
        elif key not in shown:
            shown.add(key)
            more = f"{finding.message} ({counts[key] - 1} more calls fail in the same way)"
            kept.append(replace(finding, message=more))
    return kept

"""Whether a raise is an error, or a warning that names what it assumes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from willraise.base.findings import Finding, Severity
from willraise.engine.checking.verdicts import Verdict
from willraise.engine.values.origins import Assumption


def is_worth_confirming(verdict: Verdict) -> bool:
    """Whether assumptions were made only on the way, so that the raise may stand without them."""
    return bool(verdict.assumed) and not verdict.assumptions


def assumptions_to_name(verdict: Verdict, is_confirmed: bool) -> frozenset[Assumption]:
    """What a raise rests on. It is confirmed if a run that assumes nothing found it too."""
    return frozenset() if is_confirmed else verdict.assumptions or verdict.assumed


def resting_on(finding: Finding, clauses: Sequence[str]) -> Finding:
    """An error as the warning that it is, if anything is assumed."""
    if not clauses:
        return finding
    message = f"{finding.message} (assuming that {' and that '.join(clauses)})"
    return replace(finding, severity=Severity.WARNING, message=message, assumptions=tuple(clauses))

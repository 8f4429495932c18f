"""Findings as the protocol's diagnostics."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

from lsprotocol import types

from willraise.base.findings import Finding, Kind, Related, Severity
from willraise.lsp.explanations import address_of
from willraise.lsp.results import Result
from willraise.lsp.session import Session
from willraise.lsp.snapshots import Snapshot

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.HINT: types.DiagnosticSeverity.Hint,
}


def by_buffer(session: Session, result: Result) -> dict[str, list[types.Diagnostic]]:
    """The diagnostics of each buffer in the result's snapshot, by URI."""
    snapshot = result.snapshot
    found: dict[str, list[types.Diagnostic]] = {buffer.uri: [] for buffer in snapshot.buffers}
    for _, finding in sorted(result.found, key=lambda item: item[1].span):
        found[snapshot.place(finding.span)[0].uri].append(diagnostic(session, snapshot, finding))
    return found


def diagnostic(session: Session, snapshot: Snapshot, finding: Finding) -> types.Diagnostic:
    """One finding, with where the value was written and the `raise`.

    The calls in between are left to the hover, since editors show these places above it.
    """
    places = list(finding.written)
    if finding.site and not session.abilities.raise_in_hover:
        places.append(Related(finding.site, f"{finding.exception} is raised here"))
    related = []
    for place in places:
        buffer, where = session.buffers.place(snapshot, place.span)
        location = types.Location(buffer.uri, where)
        related.append(types.DiagnosticRelatedInformation(location, place.message))
    is_unused = finding.kind is Kind.UNUSED_SUPPRESSION
    return types.Diagnostic(
        range=snapshot.place(finding.span)[1],
        message=_message(finding),
        severity=_SEVERITIES[finding.severity],
        code=str(finding.code),
        code_description=types.CodeDescription(address_of(finding.url)) if finding.url else None,
        source="willraise",
        tags=[types.DiagnosticTag.Unnecessary] if is_unused else None,
        related_information=related or None,
    )


def result_id(diagnostics: Sequence[types.Diagnostic]) -> str:
    """A name for these diagnostics, by which a client that pulls can say that it has them."""
    return hashlib.sha256(ascii(list(diagnostics)).encode()).hexdigest()[:16]


def _message(finding: Finding) -> str:
    predicts = finding.exception and finding.severity is not Severity.HINT
    message = f"{finding.exception}: {finding.message}" if predicts else finding.message
    return f"{message}\n{finding.advice}" if finding.advice else message

"""One JSON list. Keys may be added, but those that exist keep their meaning."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from willraise.base.findings import Finding, Fix, Related, Span
from willraise.cli.places import Places
from willraise.cli.terminal import Style


def render(findings: Sequence[Finding], places: Places, style: Style) -> Iterator[str]:
    """The list, in ASCII whatever the files hold."""
    yield json.dumps([_finding(finding, places) for finding in findings], indent=2)


def _finding(finding: Finding, places: Places) -> dict[str, object]:
    return {
        **_span(finding.span, places),
        "severity": finding.severity,
        "code": finding.code,
        "kind": finding.kind,
        "exception": finding.exception,
        "message": finding.message,
        "site": finding.site and _span(finding.site, places),
        "related": [
            *(_related(related, "written", places) for related in finding.written),
            *(_related(related, "call", places) for related in finding.trace),
        ],
        "guard": finding.guard,
        "accepted": finding.accepted,
        "assumptions": finding.assumptions,
        "advice": finding.advice,
        "url": finding.url,
        "fixes": [_fix(fix, places) for fix in finding.fixes],
    }


def _related(related: Related, role: str, places: Places) -> dict[str, object]:
    return {**_span(related.span, places), "role": role, "message": related.message}


def _fix(fix: Fix, places: Places) -> dict[str, object]:
    return {
        "title": fix.title,
        "preferred": fix.preferred,
        "safe": fix.safe,
        "edits": [{**_span(edit.span, places), "text": edit.text} for edit in fix.edits],
    }


def _span(span: Span, places: Places) -> dict[str, object]:
    return {
        "path": places.name(span.path),
        **({"cell": span.cell} if span.cell else {}),
        "line": span.line,
        "column": span.column,
        "end_line": span.end_line,
        "end_column": span.end_column,
    }

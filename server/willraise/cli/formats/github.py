"""Workflow commands, which GitHub Actions shows as annotations."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from willraise.base.findings import Finding, Severity, Span
from willraise.cli.formats.wording import headline
from willraise.cli.places import Places
from willraise.cli.terminal import Style, printable

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.HINT: "notice"}


def render(findings: Sequence[Finding], places: Places, style: Style) -> Iterator[str]:
    """One command for each finding."""
    # Annotations are placed from the top of the repository, whatever folder the step runs in.
    repository = Places(Path(os.environ.get("GITHUB_WORKSPACE") or places.folder))
    for finding in findings:
        properties = {
            "title": f"willraise ({finding.code})",
            "file": repository.name(finding.span.path),
            **_position(finding.span),
        }
        listed = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
        # The log shows only the message, so that repeats the place.
        message = f"{places.label(finding.span)}: {headline(finding)}"
        if finding.site:
            message += f"\nRaised at {places.label(finding.site)}"
        if finding.advice:
            message += f"\n{finding.advice}"
        yield f"::{_COMMANDS[finding.severity]} {listed}::{_data(message)}"


def _position(span: Span) -> dict[str, int]:
    if span.cell:
        return {}
    lines = {"line": span.line, "endLine": span.end_line}
    if span.line != span.end_line:
        # GitHub refuses columns on an annotation of several lines.
        return lines
    return {**lines, "col": span.column, "endColumn": span.end_column}


def _data(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")

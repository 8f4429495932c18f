"""One line for each finding."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from willraise.base.findings import Finding
from willraise.cli.formats.wording import COLOURS, headline
from willraise.cli.places import Places
from willraise.cli.terminal import Style, one_line, printable


def render(findings: Sequence[Finding], places: Places, style: Style) -> Iterator[str]:
    """Lines such as `serve.py:3:50: error[invalid-value] ValueError: ...`."""
    for finding in findings:
        tag = style(printable(f"{finding.severity}[{finding.code}]"), COLOURS[finding.severity])
        yield f"{style(places.label(finding.span), 'bold')}: {tag} {one_line(headline(finding))}"

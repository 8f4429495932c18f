"""The output formats. Each module has `render(findings, places, style)`, which gives lines.

A format knows findings only, and not how they were found.
"""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TextIO

from willraise.base.findings import Finding
from willraise.cli.places import Places
from willraise.cli.terminal import Style

NAMES = ("full", "concise", "json", "github", "sarif")
SHOWING_FIXES = frozenset({"full", "json", "sarif"})
ONE_DOCUMENT = frozenset({"json", "sarif"})
FOR_PEOPLE = frozenset({"full", "concise"})


def write(name: str, findings: Sequence[Finding], places: Places, stream: TextIO) -> None:
    """Prints findings in one of the formats."""
    module = import_module(f"{__name__}.{name}")
    for line in module.render(findings, places, Style(stream)):
        print(line, file=stream)
    stream.flush()

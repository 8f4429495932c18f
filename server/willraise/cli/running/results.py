"""What comes of checking a file."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from willraise.base.findings import Report


@dataclass(frozen=True, slots=True)
class FileResult:
    """The result for one file."""

    path: Path
    report: Report | None = None
    """None if the file could not be checked."""
    failures: tuple[str, ...] = ()
    """What kept willraise from doing its job, a line each."""
    refusal: str | None = None
    """What is wrong with the file itself, such as its encoding or its size."""

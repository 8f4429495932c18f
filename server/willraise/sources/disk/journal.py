"""A record of what the disk was asked, for results that are kept between runs."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from willraise.sources.disk.files import Stamp


@dataclass
class Journal:
    """Answers that come from memory are not recorded again."""

    used: dict[Path, Stamp] = field(default_factory=dict)
    """What was read, listed or tested for."""
    searched: dict[Path, Stamp] = field(default_factory=dict)
    """Files that the text index went through. Only `searches` depend on their content."""
    packages: dict[Path, int] = field(default_factory=dict)
    """Installed packages that were searched, each with one stamp for all its files."""
    searches: dict[tuple[Path, str, str], list[str]] = field(default_factory=dict)
    """By package folder, "defines" or "mentions", and word: the files below it that were found."""

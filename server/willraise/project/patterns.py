"""Matches paths against .gitignore-style patterns."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def match(
    patterns: tuple[str, ...], base: Path, path: Path, *, folder: bool = False
) -> bool | None:
    """True if the patterns, written in `base`, select the path; False if a `!` one spares it."""
    if not patterns or path == base or not path.is_relative_to(base):
        return None
    relative = path.relative_to(base).as_posix() + ("/" if folder else "")
    return _compiled(patterns).check_file(relative).include


@lru_cache(maxsize=256)
def _compiled(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns)
    except (ValueError, re.error):
        # Git passes over a malformed line and keeps the others.
        if len(patterns) == 1:
            return GitIgnoreSpec.from_lines(())
        return GitIgnoreSpec.from_lines(line for line in patterns if len(_compiled((line,))))

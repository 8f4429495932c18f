"""A launch command as the program will receive it, with where each character was written."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from willraise.findings import Span


@dataclass(frozen=True, slots=True)
class Word:
    """One element of argv, after quote removal and expansion."""

    value: str | None
    """None when it is not known."""
    span: Span
    """The word in the command, where a finding sits."""
    many: bool = False
    """Whether an unknown word can be any number of words, as `"$@"` can."""


@dataclass(frozen=True, slots=True)
class Command:
    """A program and its arguments, with wrappers such as `nohup` taken off."""

    words: tuple[Word, ...]
    span: Span
    environment: Mapping[str, str | None] = field(default_factory=dict)
    """The variables that the file sets for it; None for an unknown value."""

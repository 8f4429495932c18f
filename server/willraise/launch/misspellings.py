"""Tells a name that is misspelt from one that another release, or a fork, may have."""

from __future__ import annotations

import re
from collections.abc import Iterable

MIN_LENGTH = 4
"""Shorter words, such as `cpu` and `gpu`, begin differently by design."""
_LONG = 8


def meant_by(name: str, known: Iterable[str]) -> str | None:
    """The known flag or keyword that a name would be, but for a slip in one word or a hyphen."""
    words = _words(name)
    letters = "".join(words)
    for each in known if len(letters) >= MIN_LENGTH else ():
        if abs(len(each) - len(name.partition(".")[0])) > 6 or (other := _words(each)) == words:
            continue
        pairs = [(a, b) for a, b in zip(words, other, strict=False) if a != b]
        is_slip = len(other) == len(words) and len(pairs) == 1 and _is_slip(*pairs[0])
        if is_slip or "".join(other) == letters:
            return each
    return None


def _words(name: str) -> list[str]:
    return re.split(r"[-_]", name.partition(".")[0].lstrip("-"))


def _is_slip(wrong: str, right: str) -> bool:
    """Releases do change a word's digits."""
    short, long = sorted((wrong, right), key=len)
    if not (wrong + right).isalpha() or len(short) < MIN_LENGTH - 1:
        return False
    if len(long) < MIN_LENGTH:
        return wrong[:2] == right[:2] or wrong == right[0] + right[:0:-1]
    if long.startswith(short) and len(long) - len(short) <= 3:
        return True
    return _is_within(wrong, right, 2 if len(short) >= _LONG and wrong[0] == right[0] else 1)


def _is_within(first: str, second: str, edits: int) -> bool:
    """An edit adds, drops or changes a letter, or swaps two."""
    while first and first[0] == second[:1]:
        first, second = first[1:], second[1:]
    if not first or not second or not edits:
        return max(len(first), len(second)) <= edits
    rests = [(first[1:], second), (first, second[1:]), (first[1:], second[1:])]
    rests += [(first[2:], second[2:])] if first[1::-1] == second[:2] else []
    return any(_is_within(*each, edits - 1) for each in rests)

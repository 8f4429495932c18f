"""Tells a flag that is misspelt from one that another release may have."""

from __future__ import annotations

from collections.abc import Sequence

MIN_LENGTH = 4
"""Shorter words, such as `tp` and `dp`, are one letter apart by design."""


def is_misspelt(flag: str, known: Sequence[str]) -> bool:
    """Whether it is a known flag but for one word, which is a slip and no flag's word."""
    words = _words(flag)
    flags = [_words(each) for each in known]
    vocabulary = {word for each in flags for word in each}
    for other in (each for each in flags if len(each) == len(words)):
        pairs = [(a, b) for a, b in zip(words, other, strict=True) if a != b]
        if len(pairs) == 1 and pairs[0][0] not in vocabulary and _is_slip(*pairs[0]):
            return True
    return False


def _words(flag: str) -> list[str]:
    return flag.partition(".")[0].lstrip("-").replace("_", "-").split("-")


def _is_slip(wrong: str, right: str) -> bool:
    """Releases do change a word's number and its digits."""
    if max(len(wrong), len(right)) < MIN_LENGTH or not (wrong + right).isalpha():
        return False
    if wrong.removesuffix("s") == right.removesuffix("s"):
        return False
    if len(right) >= 3 and wrong.startswith(right):
        return True
    if len(wrong) == len(right):
        places = [index for index in range(len(wrong)) if wrong[index] != right[index]]
        return len(places) == 1 or (len(places) == 2 and sorted(wrong) == sorted(right))
    short, long = sorted((wrong, right), key=len)
    return any(long[:index] + long[index + 1 :] == short for index in range(len(long)))

"""Compares a message with the wording that a statement would give it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

HOLE = "\0"
"""Stands in a wording for what is only known at run time."""
LEAST = 12
"""Fewer characters than this say nothing of where a message is from."""
DISTINCTIVE = 30
"""This many are rarely written twice by chance."""
_WORDS = 300
_WORD = re.compile(rf"\w+|{HOLE}")


@dataclass(frozen=True, slots=True)
class Fit:
    """How a message and a wording line up, in characters of their words."""

    matched: int = 0
    missing: int = 0
    """Fixed text that the message lacks."""
    unseen: int = 0
    """Fixed text past the end of the message, which may have been cut short."""
    inserted: int = 0
    """What the message has in the midst of fixed text."""
    around: int = 0
    """What it has before or after the wording."""
    filled: int = 0
    """What it has in the holes."""

    @property
    def score(self) -> float:
        against = (self.missing + self.inserted + self.around) / 2 + self.unseen / 10
        return self.matched**2 / (self.matched + against) if self.matched else 0

    @property
    def is_verbatim(self) -> bool:
        return bool(self.matched) and not (self.missing or self.inserted)

    @property
    def is_whole(self) -> bool:
        """Whether the two are the same but for the holes."""
        return self.is_verbatim and not (self.around or self.unseen)

    @property
    def is_plausible(self) -> bool:
        """Whether it could be the same message, perhaps as another release words it."""
        if not self.is_verbatim:
            differing = max(self.missing, self.inserted)
            ratio = 0.75 if self.matched >= 2 * DISTINCTIVE else 1.5
            return self.matched >= max(DISTINCTIVE, ratio * differing)
        if self.matched < LEAST:
            return self.is_whole and self.filled <= self.matched
        return self.matched >= min(DISTINCTIVE, self.around)

    @property
    def is_slight(self) -> bool:
        """Whether a few common words are all that it rests on."""
        return self.matched < DISTINCTIVE and self.around + self.filled > self.matched


def words_of(text: str) -> list[str]:
    """Punctuation is left out, since quoting and pasting change it."""
    return _WORD.findall(text)[:_WORDS]


def fit(wording: str, message: list[str]) -> Fit:
    """Lines up a wording with the words of a message."""
    words = words_of(wording)
    if set(words).isdisjoint(message):
        return Fit()
    blocks = SequenceMatcher(None, words, message, autojunk=False).get_matching_blocks()[:-1]
    # One word alone is chance, unless it is all that stands between two holes.
    edged = [HOLE, *words, HOLE]
    blocks = [b for b in blocks if b.size > 1 or edged[b.a] == edged[b.a + 2] == HOLE]
    matched = missing = unseen = inserted = around = filled = here = there = 0
    for start, other_start, size in [*blocks, (len(words), len(message), 0)] if blocks else ():
        ours, theirs = words[here:start], message[there:other_start]
        has_hole = HOLE in ours
        if not size and (not theirs or (ours[:1] == [HOLE] and matched >= DISTINCTIVE)):
            unseen = _length(ours)
        elif not size and len(theirs) == 1 and ours and ours[0].startswith(theirs[0]):
            unseen, theirs = _length(ours), []
        elif not (size and here == 0 and not theirs and size >= 6):
            missing += _length([word for word in ours if not (has_hole and word in theirs)])
        if has_hole:
            filled += _length(theirs)
        elif size and here:
            inserted += _length(theirs)
        else:
            around += _length(theirs)
        matched += _length(words[start : start + size])
        here, there = start + size, other_start + size
    return Fit(matched, missing, unseen, inserted, around, filled)


def _length(words: list[str]) -> int:
    return sum(len(word) + 1 for word in words if word != HOLE)

"""Decides `test`, `[`, `[[` and `case` patterns. None means that it could go either way."""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from willraise.launch.commands import Word
from willraise.launch.mapped import UNKNOWN
from willraise.launch.shell.words import Literal, RawWord

_COMPARISONS = {
    f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def decide(words: Sequence[Word]) -> bool | None:
    """The result of `test` with these arguments."""
    if any(word.many or word.loose for word in words):
        return None
    match [word.text for word in words]:
        case []:
            return False
        case [text] | ["-n", text]:
            return _is_filled(text)
        case ["-z", text]:
            return negate(_is_filled(text))
        case [left, "=" | "==" | "!=" as sign, right] if UNKNOWN not in left + right:
            return (left == right) != (sign == "!=")
        case [left, sign, right] if sign in _COMPARISONS:
            if _INTEGER.fullmatch(left) and _INTEGER.fullmatch(right):
                return bool(_COMPARISONS[sign](int(left), int(right)))
        case ["!", *rest] if len(rest) <= 3:
            return negate(decide(words[1:]))
    return None


def matches(subject: Word, pattern: Word, written: RawWord) -> bool | None:
    """Whether a value fits a pattern, which was expanded from `written`."""
    if written.source == "*":
        return True
    if subject.value is None or pattern.value is None:
        return None
    if not re.search(r"[*?\[\\]", pattern.value):
        return subject.value == pattern.value
    bare = all(isinstance(part, Literal) and not part.quoted for part in written.parts)
    if not bare or "[" in pattern.value or len(pattern.value) > 200:
        return None
    return fnmatchcase(subject.value, pattern.value)


def negate(result: bool | None) -> bool | None:
    return None if result is None else not result


def _is_filled(text: str) -> bool | None:
    return None if text and not text.strip(UNKNOWN) else bool(text)

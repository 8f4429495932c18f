"""Tells which words of a text are values, and which look like secrets, in any language.

These are guesses from names and shapes. They only ever hide more, and decide no finding.
"""

from __future__ import annotations

import logging
import re
import traceback
from collections.abc import Iterator
from typing import Any, NamedTuple

MASK = "***"

_SECRET_WORDS = frozenset(
    {
        *("token", "password", "passwd", "pwd", "passphrase", "secret", "secrets", "apikey", "pat"),
        *("credential", "credentials", "auth", "authorization", "bearer", "cookie", "dsn"),
        *("tokens", "passwords"),
    }
)
_ABOUT_A_SECRET = frozenset({"mode", "type", "method", "file", "path", "ids", "size", "length"})
_OF_OTHER_KINDS = frozenset(
    {
        *("eos", "bos", "pad", "unk", "sep", "cls", "mask", "stop", "special", "max", "min", "num"),
        *("sort", "cache", "group", "column", "text", "prompt", "label", "metric"),
    }
)
"""These make `token` a model's, and `key` a table's."""
_NAME_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_SHAPE = re.compile(
    r"\b(?:hf_|sk-|gh[opsu]_|github_pat_|glpat-|xox[abp]-|nvapi-)(?=[\w-]*[A-Z0-9])[\w-]{6,}"
    r"|\b(?:AKIA|ASIA|AIza|eyJ)[\w.-]{12,}"
    r"|(?<![A-Za-z0-9])(?=[A-Za-z]{0,40}[0-9])(?=[0-9]{0,40}[A-Za-z])[A-Za-z0-9]{24,}"
    r"|(?<=://)[^\s/@]+(?=@)"
)
_WORD = re.compile(r"""[^\s"'`=,;{}()\[\]\\]+""")
_AFTER_A_KEY = re.compile(r"""=(?![=\s]|$)|\s+=|\\?["']?\]?\s*(?::|=(?!=))""")
_JOINING = frozenset({"-", "value", "value:", ":", "!", "in", "not", "str"})
"""What may stand between a name and its value."""
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


class TextWord(NamedTuple):
    """One word of a text that isn't a flag, a key or a variable."""

    start: int
    end: int
    text: str
    is_secret: bool
    """Whether it has a secret's shape, or follows a secret's name."""


def is_secret_name(name: str) -> bool:
    """Whether an option, a variable or a key is named as those that hold secrets are."""
    words = [word.lower() for word in _NAME_PARTS.findall(name)]
    if not words or words[-1] in _ABOUT_A_SECRET or _is_of_another_kind(words):
        return False
    is_a_key = len(words) > 1 and words[-1] in ("key", "keys", "pass")
    return is_a_key or not _SECRET_WORDS.isdisjoint(words)


def is_harmless(value: str) -> bool:
    """Whether a value says too little to hide, unless it is known to be a secret."""
    return len(value) < 4 or re.fullmatch(r"[A-Za-z]{1,5}|[-\d.e]{1,8}", value) is not None


def values_in(text: str) -> Iterator[TextWord]:
    """The words that may be values. A quoted value of several words is a secret as a whole."""
    secret_until = -1
    is_named = False
    for word in _WORD.finditer(text):
        start, end, content = *word.span(), word[0]
        if word.start() < secret_until:
            yield TextWord(start, end, content, True)
            is_named = False
            continue
        if content in _JOINING:
            continue
        is_key = content.endswith(":") or _AFTER_A_KEY.match(text, end) is not None
        is_name = is_key or content.startswith(("-", "$")) or re.fullmatch("[A-Z_]+", content)
        has_shape = _SECRET_SHAPE.search(content) is not None
        if is_named and not content.startswith(("--", "$")) and not content.endswith(":"):
            quoted = _QUOTED.match(text, start - 1) if start else None
            secret_until = quoted.end() if quoted else -1
            yield TextWord(start, end, content, True)
            is_named = content.lower() in ("bearer", "basic")
            continue
        if has_shape or not is_name:
            yield TextWord(start, end, content, has_shape)
        is_compared = text.startswith((" != ", " == ", " in ", " not in "), end)
        may_name = (is_name or is_compared or content == "Bearer") and content[0] != "$"
        is_named = bool(may_name) and is_secret_name(content)


def secrets_in(text: str) -> set[str]:
    """The parts of a text that look like secrets."""
    named = (word.text for word in values_in(text) if word.is_secret)
    return {*_SECRET_SHAPE.findall(text), *(text for text in named if "://" not in text)}


def without_secret_strings(code: str) -> str:
    """Python source with a mask in each string that looks like a secret."""
    for secret in secrets_in(code):
        code = re.sub(rf"""(?<=["'/]){re.escape(secret)}""", MASK, code)
    return code


def without_quoted(message: str) -> str:
    """An exception's message without what it quotes, which may be any value that was read."""
    return _QUOTED.sub(MASK, message)


def traceback_of(error: BaseException) -> str:
    """Where a failure of our own happened, without the values that it quotes."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"Traceback (most recent call last):\n{frames}{summary_of(error)}"


def summary_of(error: BaseException) -> str:
    """The last line of that."""
    return f"{type(error).__name__}: {without_quoted(str(error)):.200}"


class LogFormatter(logging.Formatter):
    """Writes exceptions as `traceback_of` does."""

    def formatException(self, ei: Any) -> str:
        return traceback_of(ei[1])


def _is_of_another_kind(words: list[str]) -> bool:
    is_ambiguous = words[-1] in ("key", "keys", "token", "tokens")
    return (
        is_ambiguous
        and not _OF_OTHER_KINDS.isdisjoint(words)
        and _SECRET_WORDS.isdisjoint(words[:-1])
        and "api" not in words
    )

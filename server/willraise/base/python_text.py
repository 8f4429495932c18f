"""Python's strings, comments and brackets, for text that can't be parsed or needn't be.

The parts are for patterns that are compiled with `re.DOTALL`. They leave out a string's prefix.
"""

from __future__ import annotations

import re


def _for_both_quotes(pattern: str) -> str:
    return "|".join(pattern.replace("Q", quote) for quote in "\"'")


LONG_STRING = _for_both_quotes(r"QQQ(?:[^Q\\]++|\\.|Q(?!QQ))*+QQQ")
ONE_LINE_STRING = _for_both_quotes(r"Q(?!QQ)(?:[^Q\\\n]++|\\[^\n])*+Q")
SHORT_STRING = _for_both_quotes(r"Q(?!QQ)(?:[^Q\\\n]++|\\.)*+Q")
"""One in single quotes, which backslashes may continue over several lines."""
OPEN_SHORT_STRING = _for_both_quotes(r"Q(?:[^Q\\\n]++|\\.)*+Q?")
"""Likewise, but one that is not closed ends with its line."""

TOKEN = re.compile(
    r"""
      (?P<comment>\#[^\r\n]*)
    | (?P<quote>(?P<long>'{3}|"{3})|['"])
      (?P<body>(?:\\\r\n|\\.|(?!(?P=quote))(?(long).|[^\r\n]))*+)
      (?P<closed>(?P=quote))?
    | (?P<open>[(\[{]) | (?P<close>[)\]}])
    | \\(?:\r\n|.)
    | (?P<end>\r\n|\r|\n)
    """,
    re.VERBOSE | re.DOTALL,
)
"""A comment, a string that may be open, a bracket, or the end of a physical line."""

_PREFIX = re.compile(r"(?<!\w)[A-Za-z]{1,2}\Z")


def prefix_of(string: re.Match[str]) -> str:
    """The letters before a string's `TOKEN`, in lower case."""
    prefix = _PREFIX.search(string.string, max(string.start() - 2, 0), string.start())
    return prefix[0].lower() if prefix else ""


def statement_end(text: str, start: int) -> int:
    """The offset after the line break that ends the logical line beginning at `start`."""
    depth = 0
    for token in TOKEN.finditer(text, start):
        if token["end"] and depth <= 0:
            return token.end()
        depth += bool(token["open"]) - bool(token["close"])
    return len(text)

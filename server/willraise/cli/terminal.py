"""Puts text on a terminal: colours, widths, and users' text made harmless."""

from __future__ import annotations

import os
import re
import sys
import unicodedata
from typing import TextIO

# Control characters, line separators, overrides of text direction, and undecodable bytes.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "blue": "94",
            "cyan": "36"}  # fmt: skip


class Style:
    """Colours text if the stream is a terminal and the user has not said otherwise."""

    def __init__(self, stream: TextIO) -> None:
        is_terminal = stream.isatty() and os.environ.get("TERM") != "dumb"
        is_forced = os.environ.get("FORCE_COLOR", "0") not in ("", "0")
        self.enabled = not os.environ.get("NO_COLOR") and (is_terminal or is_forced)

    def __call__(self, text: str, colours: str) -> str:
        """The text in colours such as "bold red"."""
        if not self.enabled or not text:
            return text
        return f"\x1b[{';'.join(_COLOURS[name] for name in colours.split())}m{text}\x1b[0m"


def say(line: str) -> None:
    """Writes one line to standard error."""
    print(printable(line), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """One line that can't move the cursor or change colours: such characters are spelt out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    """A message of several lines as one printable line."""
    return printable(" ".join(filter(None, (line.strip() for line in text.split("\n")))))


def width(text: str) -> int:
    """How many terminal columns printable text takes."""
    if text.isascii():
        return len(text)
    visible = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)


def counted(count: int, noun: str, plural: str = "") -> str:
    """A number and its noun, such as "1 error" or "2 errors"."""
    return f"{count} {noun if count == 1 else plural or noun + 's'}"

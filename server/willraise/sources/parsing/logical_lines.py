"""Splits Python that doesn't parse into logical lines, keeping each mistake to its own."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from willraise.base.python_text import LONG_STRING, OPEN_SHORT_STRING
from willraise.sources.parsing.cpython import parses

# Past a line that seems to start a statement, the search for closing brackets ends at this depth.
_MAX_BRACKET_DEPTH = 20

_TOKEN = re.compile(
    rf"""{LONG_STRING}|(?:\"\"\"|''')[^\n]*|{OPEN_SHORT_STRING}|#[^\n]*|\\\n|[][(){{}}\n]""", re.S
)
_LINE_START = re.compile(r"([ \t\f]*+)(\w+|[^\n]?)")
_BEFORE_OPENING_QUOTES = re.compile(r"(?:(?:def |class |\)).*:\n\s*|[=(] ?|\s(?=[rfb]))[rfb]{0,2}$")
_STRING_STARTS = [prefix + quote for prefix in ("f", "t", "fr", "tr") for quote in "\"'"]
_STATEMENT_KEYWORDS = frozenset(
    {"def", "class", "return", "import", "while", "try", "except", "with", "raise", "elif"}
)


class LogicalLine(NamedTuple):
    """Physical lines `first` to `last`, counted from 0, and the word or sign that starts them."""

    first: int
    last: int
    indent: int
    word: str


@lru_cache(maxsize=1)
def logical_lines(source: str) -> list[LogicalLine]:
    """The logical lines of a text that ends in a line break, without blank and comment lines."""
    source = _without_unclosed_quotes(source)
    lines = []
    position = number = 0
    while position < len(source):
        indent, word = _start_of_line(source, position)
        end = _end_of_logical_line(source, position, indent)
        count = source.count("\n", position, end)
        if word not in ("", "#"):
            lines.append(LogicalLine(number, number + count - 1, indent, word))
        position, number = end, number + count
    return lines


def completions(line: LogicalLine) -> list[tuple[str, str]]:
    """What may have to stand before and after a logical line for it to parse by itself."""
    indent = " " * line.indent
    opening = "if 1:\n" if indent else ""
    block = f"{indent} pass\n"
    before = {
        "elif": f"{opening}{indent}if 1: pass\n",
        "except": f"{opening}{indent}try: pass\n",
        "case": "match 1:\n" if indent else "",
    }.get(line.word, opening)
    after = {"@": f"{indent}def f(): pass\n", "match": f"{indent} case _: pass\n"}.get(
        line.word, block
    )
    return [(before, ""), (before, after), (opening, "")]


def refused_lines(source: str) -> list[LogicalLine]:
    """The logical lines that don't parse, among those which may have syntax that is too new."""
    physical = source.split("\n")
    refused = []
    for line in logical_lines(f"{source}\n"):
        text = "\n".join(physical[line.first : line.last + 1]) + "\n"
        if any(start in text.lower() for start in _STRING_STARTS) or line.word in (
            "def",
            "async",
            "class",
            "type",
            "except",
        ):
            whole = (f"{before}{text}{after}" for before, after in completions(line))
            refused += [] if any(map(parses, whole)) else [line]
    return refused


def _start_of_line(source: str, position: int) -> tuple[int, str]:
    match = _LINE_START.match(source, position)
    assert match is not None
    return len(match[1].rpartition("\f")[2].expandtabs(8)), match[2]


def _end_of_logical_line(source: str, start: int, indent: int) -> int:
    """An open bracket ends before the first line that is not indented under it."""
    depth = 0
    cut = None
    for token in _TOKEN.finditer(source, start):
        text = token[0]
        if text in ("(", "[", "{"):
            depth += 1
        elif text in (")", "]", "}"):
            depth -= 1
        elif text == "\n" and depth <= 0:
            # Continuation lines may be indented in any way, as long as the result parses.
            if cut is None or _is_complete(source[start : token.end()].lstrip()):
                return token.end()
            break
        elif text == "\n":
            next_indent, word = _start_of_line(source, token.end())
            if cut is None and next_indent <= indent and word not in ("", "#", ")", "]", "}"):
                cut = token.end()
            if cut is not None and (word in _STATEMENT_KEYWORDS or depth > _MAX_BRACKET_DEPTH):
                break
    return cut or len(source)


def _is_complete(line: str) -> bool:
    completions = (line, f"{line} pass", f"if 1: pass\n{line} pass", f"{line}def f(): pass")
    return any(parses(completion) for completion in completions)


def _without_unclosed_quotes(source: str) -> str:
    """Takes out unpaired triple quotes, which would turn all later strings inside out."""
    strings = list(_triple_quoted(source))
    if not strings or _is_closed(strings[-1][0]):
        return source
    culprit = next((s for s in strings if _ends_at_opening_quotes(source, s)), strings[-1])
    return source[: culprit.start()] + "???" + source[culprit.start() + 3 :]


def _triple_quoted(source: str) -> Iterator[re.Match[str]]:
    if '"""' not in source and "'''" not in source:
        return
    for token in _TOKEN.finditer(source):
        if token[0].startswith(('"""', "'''")):
            yield token
            if not _is_closed(token[0]):
                return


def _is_closed(string: str) -> bool:
    return len(string) >= 6 and string.endswith(string[:3])


def _ends_at_opening_quotes(source: str, string: re.Match[str]) -> bool:
    if "\n" not in string[0]:
        return False
    follower = source[string.end() : string.end() + 1]
    return follower.isalnum() or bool(_BEFORE_OPENING_QUOTES.search(string[0][-200:-3]))

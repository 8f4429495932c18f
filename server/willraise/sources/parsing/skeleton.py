"""Cuts the bodies and parameters of functions out of a text, much faster than it could be parsed.

A body ends before the first line that is indented no deeper than its `def`. Lines inside strings
are hidden first. Lines inside brackets are not: a cut at one of them leaves a closing bracket with
no partner in the skeleton, so a skeleton that parses was cut in the right places.
"""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from willraise.base.python_text import LONG_STRING, ONE_LINE_STRING, SHORT_STRING

_UP_TO_LONG_STRING = re.compile(
    rf"""(?:[^"'#]++|#[^\n]*+|{ONE_LINE_STRING})*+({LONG_STRING}|{SHORT_STRING}|\Z)""",
    re.S,
)
_DEF = re.compile(r"\n( *+)(?:async )?def [\w ]*+")
_CODE_LINE = re.compile(r"\n( *+)[^\n#]")

# Shorter lists of parameters take longer to set aside than to parse.
_LONG_PARAMETERS = 40

# In the masked text, long strings are runs of this character and all other strings are one line.
_MASK = "_"
_CODE = re.compile(rf"""(?:[^"'#\n]++|{ONE_LINE_STRING})*+""")
_HEADER_PART = re.compile(rf"""(?:[^"'#()\n]++|{ONE_LINE_STRING})*+(?:#[^\n]*+)?([()\n])""")


class Cut(NamedTuple):
    """The offsets in the source of a part that was cut out, and its first line."""

    start: int
    end: int
    line: int


class Skeleton(NamedTuple):
    """The source with stubs of the same extent, and what they stand for by `def` line."""

    text: str
    bodies: dict[int, Cut]
    parameters: dict[int, Cut]
    """Each takes in its brackets."""


def skeleton_of(source: str) -> Skeleton | None:
    """The skeleton of a text with `\\n` line ends, or None when in doubt."""
    masked = _masked(source)
    if masked is None:
        return None
    pieces = []
    bodies, parameters = {}, {}
    copied = counted = position = 0
    line = 1
    while definition := _DEF.search(masked, position):
        position = opening = definition.end()
        header = _ends_of_header(masked, position)
        extent = header and _extent_of_body(masked, header[1], len(definition[1]))
        if header is None or extent is None:
            continue
        start, position, indent = extent
        line += source.count("\n", counted, opening)
        counted = opening
        if masked[opening] == "(" and header[0] - opening > _LONG_PARAMETERS:
            parameters[line] = Cut(opening, header[0], line)
            pieces += [source[copied:opening], _brackets(source, opening, header[0])]
            copied = header[0]
        if source.find("\n", start, position) >= 0:
            bodies[line] = Cut(start, position, line + source.count("\n", opening, start))
            # An empty tuple that ends where the body did gives the def and its class their ends.
            pieces += [source[copied:start], " " * indent, _brackets(source, start, position)]
            copied = position
    pieces.append(source[copied:])
    return Skeleton("".join(pieces), bodies, parameters)


def _brackets(source: str, start: int, end: int) -> str:
    """Empty brackets that end on the line and in the column that a part of the source does."""
    line_breaks = source.count("\n", start, end)
    last = source[source.rfind("\n", start, end) + 1 or start + 1 : end]
    return "(" + "\n" * line_breaks + ")".rjust(len(last.encode("utf-8", "replace")))


def _masked(source: str) -> str | None:
    """The source with its triple-quoted and continued strings overwritten, line breaks too."""
    pieces = []
    position = 0
    while match := _UP_TO_LONG_STRING.match(source, position):
        start, string = match.start(1), match[1]
        pieces += [source[position:start], _MASK * len(string)]
        if not string:
            masked = "".join(pieces) + "\n"
            has_odd_indentation = "\f" in masked or ("\t" in masked and re.search("\n *\t", masked))
            return None if has_odd_indentation else masked
        # From Python 3.12 on, the braces of an f-string may hold the quotes that seem to end it.
        prefix = source[max(start - 2, 0) : start].lower()
        if ("f" in prefix or "t" in prefix) and string.count("{") != string.count("}"):
            return None
        position = match.end()
    return None


def _extent_of_body(masked: str, header_end: int, def_indent: int) -> tuple[int, int, int] | None:
    """The start of a body's first line, the end of its last token, and its indentation."""
    first = _CODE_LINE.search(masked, header_end)
    if first is None or len(first[1]) <= def_indent:
        return None
    after = _dedent(def_indent).search(masked, first.end())
    line_end = after.start() if after else len(masked)
    while True:
        line_start = masked.rfind("\n", 0, line_end) + 1
        code = _code_of_line(masked, line_start)
        if code:
            break
        line_end = line_start - 1
    if code.endswith("\\"):
        return None
    return first.start() + 1, line_start + len(code), len(first[1])


def _ends_of_header(masked: str, position: int) -> tuple[int, int] | None:
    """The end of the first brackets, and the line break after the colon.

    None for a body on the same line, and for odd headers.
    """
    depth = closed = 0
    while part := _HEADER_PART.match(masked, position):
        position = part.end()
        if part[1] != "\n":
            depth += 1 if part[1] == "(" else -1
            closed = closed or (0 if depth else position)
        elif depth == 0:
            # A return type in square brackets may go on over several lines.
            code = _code_of_line(masked, part.start())
            is_whole = code.endswith(":") and code.count("[") == code.count("]")
            return (closed, position - 1) if is_whole else None
    return None


def _code_of_line(masked: str, start: int) -> str:
    match = _CODE.match(masked, start)
    return match[0].rstrip(" \t") if match else ""


@cache
def _dedent(indent: int) -> re.Pattern[str]:
    return re.compile(rf"\n {{0,{indent}}}+[^ \n#]")

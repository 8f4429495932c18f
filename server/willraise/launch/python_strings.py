"""Maps the value of a Python string back into the literal that spells it."""

from __future__ import annotations

import re

from willraise.base import python_text
from willraise.launch.mapped import Mapped, Stretch
from willraise.launch.quoting import Quoting

_FIELD = re.compile(r"(?<!\{)\{(?!\{)(?:[^{}]|\{[^{}]*\})*\}")
_CHARACTER = re.compile(
    r"\\\r?\n|\\(?:x\w\w|u\w{4}|U\w{8}|N\{[^}]*\}|[0-7]{1,3}|[\\'\"abfnrtv])|\r\n|.", re.DOTALL
)


def map_string(value: str, origin: Stretch) -> Mapped:
    """The value of the expression at `origin`: literals side by side, f-strings or a sum of them.

    What the literals don't spell, such as an f-string's fields, maps to the text between them.
    """
    pieces: list[Mapped] = []
    position, last_end = 0, origin.start
    for run in _literal_runs(origin):
        found = value.find(run.text, position)
        if found < 0:
            return Mapped.derived(value, origin)
        between = origin._replace(start=last_end, end=run.origins[0].start)
        pieces += [Mapped.derived(value[position:found], between), run]
        position, last_end = found + len(run), run.origins[-1].end
    rest = Mapped.derived(value[position:], origin._replace(start=last_end))
    return Mapped.join([*pieces, rest])


def _literal_runs(origin: Stretch) -> list[Mapped]:
    runs = []
    for literal in python_text.TOKEN.finditer(origin.file.text, origin.start, origin.end):
        if literal["closed"] is None:
            continue
        prefix = python_text.prefix_of(literal)
        quoting = Quoting.JSON if '"' in literal["quote"] else Quoting.PYTHON_SINGLE
        inside = origin._replace(quoting=(Quoting.VERBATIM if "r" in prefix else quoting,))
        start, end = literal.span("body")
        for field in _FIELD.finditer(origin.file.text, start, end) if "f" in prefix else ():
            runs.append(_decode(inside._replace(start=start, end=field.start()), prefix))
            start = field.end()
        runs.append(_decode(inside._replace(start=start, end=end), prefix))
    return [run for run in runs if run]


def _decode(origin: Stretch, prefix: str) -> Mapped:
    if "r" in prefix:
        return Mapped.of_file(origin.file, origin.start, origin.end).quoted(Quoting.VERBATIM)
    characters: list[str] = []
    origins: list[Stretch] = []
    doubled = ""
    for match in _CHARACTER.finditer(origin.file.text, origin.start, origin.end):
        character = match[0].replace("\r\n", "\n")
        if character == doubled:
            origins[-1], doubled = origins[-1]._replace(end=match.end()), ""
            continue
        doubled = character if "f" in prefix and character in ("{", "}") else ""
        if len(character) > 1:
            character = character.encode("ascii", "replace").decode("unicode_escape", "replace")
        characters += character
        origins += [origin._replace(start=match.start(), end=match.end())] * len(character)
    return Mapped("".join(characters), tuple(origins))

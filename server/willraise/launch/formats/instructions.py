"""Splits a Dockerfile into instructions."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from willraise.launch.commands import Spacing, Word
from willraise.launch.mapped import Mapped, Stretch
from willraise.launch.quoting import Quoting

_LINE = re.compile(r"[^\n]*\n?")
_CONTINUATION = re.compile(r"\\[ \t]*\n")
_HEAD = re.compile(r"\s*([A-Za-z]+)\s+")
_FLAGS = re.compile(r"(?:--[\w-]+(?:=\S*)?\s+)*")
_QUOTED = r""" "(?:[^"\\]|\\.)*" """.strip()
HEREDOC = re.compile(r"""(?<!\S)\d*<<(-?)[ \t]*["']?([A-Za-z_][\w.-]*)["']?""")
_HEREDOC_OR_QUOTED = re.compile(f"{HEREDOC.pattern}|{_QUOTED}|'[^']*'")


@dataclass(frozen=True, slots=True)
class Instruction:
    keyword: str
    """In capitals."""
    place: Stretch
    """Where the keyword is."""
    rest: Mapped
    """With its lines joined, and without the builder's own flags."""
    heredocs: tuple[Mapped, ...]

    @property
    def listed(self) -> tuple[Word, ...] | None:
        """The words of the JSON form; None for the shell form."""
        try:
            values = json.loads(self.rest.text)
        except (ValueError, RecursionError):
            return None
        if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
            return None
        words = []
        for value, match in zip(values, re.finditer(_QUOTED, self.rest.text), strict=True):
            place = self.rest.extent(*match.span())
            inside = place._replace(start=place.start + 1, quoting=(Quoting.JSON,))
            content = Mapped.aligned(value, inside, escapes=True)
            words.append(Word(content, place.span, place, Spacing.COMMAS))
        return tuple(words)


def instructions(text: Mapped) -> Iterator[Instruction]:
    lines = (text[match.start() : match.end()] for match in _LINE.finditer(text.text))
    pieces: list[Mapped] = []
    for line in lines:
        if line and line.text.lstrip()[:1] in ("#", ""):
            continue
        if continuation := _CONTINUATION.search(line.text):
            pieces.append(line[: continuation.start()])
            continue
        whole, pieces = Mapped.join([*pieces, line]), []
        head = _HEAD.match(whole.text)
        if head is None:
            continue
        keyword = head[1].upper()
        flags = _FLAGS.match(whole.text, head.end()) if keyword != "CMD" else None
        rest = whole[(flags or head).end() : len(whole.text.rstrip())]
        takes_heredocs = keyword in ("RUN", "COPY", "ADD", "ONBUILD")
        openings = _HEREDOC_OR_QUOTED.finditer(rest.text if takes_heredocs else "")
        heredocs = tuple(_body(lines, opening) for opening in openings if opening[2])
        if rest:
            yield Instruction(keyword, whole.extent(*head.span(1)), rest, heredocs)


def _body(lines: Iterator[Mapped], opening: re.Match[str]) -> Mapped:
    """Takes the lines up to a heredoc's end. After `<<-`, they lose the tabs in front."""
    body = []
    for line in lines:
        content = line[len(line) - len(line.text.lstrip("\t")) :] if opening[1] else line
        if content.text.removesuffix("\n") == opening[2]:
            break
        body.append(content)
    return Mapped.join(body)

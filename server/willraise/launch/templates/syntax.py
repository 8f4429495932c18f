"""A template's text as a tree. What can't be read becomes an expression of unknown value."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from willraise.launch.mapped import Mapped, Stretch

MAX_NESTING = 60

_ACTION = re.compile(
    r"\{\{(?P<before>-\s)?\s*(?P<go>/\*.*?\*/|(?:\"(?:[^\"\\\n]|\\.)*+\"|`[^`]*+`|[^{]){0,2000}?)"
    r"(?P<after>\s-)?\s*\}\}|\{%[-+]?\s*(?P<jinja>\w+)[^\n]{0,500}?%\}|\{#.{0,2000}?#\}",
    re.DOTALL,
)
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|`[^`]*`|:=|\)(?:\.\w+)*|[(|,=]|[^\s(|,=)"`]+""")
_OPENING = ("if", "with", "range", "define", "block")
_FROM_JINJA = {"if": "if", "for": "range", "elif": "else if", "else": "else"}
_FROM_JINJA |= dict.fromkeys(("endif", "endfor"), "end")


@dataclass(frozen=True, slots=True)
class Action:
    """What stands between braces, without its keyword."""

    tokens: tuple[Mapped, ...]
    origin: Stretch


@dataclass(slots=True)
class Branch:
    """`if`, `with`, `range` or `define`, or an `else` with no keyword of its own."""

    keyword: str
    action: Action
    body: list[Piece] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Control:
    """Branches of which the first that applies is rendered."""

    branches: list[Branch]


Piece = Mapped | Action | Control


def parse(text: Mapped) -> list[Piece]:
    """A control that is never closed reaches to the end."""
    top: list[Piece] = []
    opened: list[Control] = []
    for keyword, piece in _pieces(text):
        body = opened[-1].branches[-1].body if opened else top
        if keyword in _OPENING and isinstance(piece, Action) and len(opened) < MAX_NESTING:
            opened.append(Control([Branch(keyword, piece)]))
            body.append(opened[-1])
        elif keyword.startswith("else") and isinstance(piece, Action) and opened:
            opened[-1].branches.append(Branch(keyword.removeprefix("else").strip(), piece))
        elif keyword == "end":
            del opened[-1:]
        else:
            body.append(piece)
    return top


def _pieces(text: Mapped) -> Iterator[tuple[str, Mapped | Action]]:
    position, trims = 0, False
    for match in _ACTION.finditer(text.text):
        yield "", _trimmed(text[position : match.start()], trims, bool(match["before"]))
        position, trims, origin = match.end(), bool(match["after"]), text.extent(*match.span())
        if match["jinja"] in _FROM_JINJA:
            yield _FROM_JINJA[match["jinja"]], Action((), origin)
        elif match["go"] is not None and not match["go"].startswith("/*"):
            found = _TOKEN.finditer(text.text, *match.span("go"))
            tokens = tuple(text[each.start() : each.end()] for each in found)
            words = [token.text for token in tokens[:2]]
            count = 2 if words in (["else", "if"], ["else", "with"]) else 1
            count = count if words[:1] and words[0] in (*_OPENING, "else", "end") else 0
            yield " ".join(words[:count]), Action(tokens[count:], origin)
    yield "", _trimmed(text[position:], trims, False)


def _trimmed(text: Mapped, at_start: bool, at_end: bool) -> Mapped:
    start = len(text) - len(text.text.lstrip()) if at_start else 0
    return text[start : len(text.text.rstrip()) if at_end else len(text)]

"""Takes a message out of what is put around it: an HTTP error body, or pydantic's report."""

from __future__ import annotations

import re
from dataclasses import dataclass

_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_STRING = r"""(?P<quote>['"])(?P<text>(?:\\.|(?!(?P=quote))[^\\])*)"""
_MESSAGE = re.compile(rf"""(?:['"]message|\{{\s*['"](?:error|detail))['"]\s*:\s*{_STRING}""", re.S)
_BODY = re.compile(
    r"""\{\s*\\*['"](?:error|detail|object\\*['"]\s*:\s*\\*['"]error)\\*['"]"""
    r"""|\{\s*\\*['"]message\\*['"].*['"]code\\*['"]"""
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.S)
_HEADER = re.compile(r"\d+ validation errors? for (?P<model>\w+)\S*\s*")
_LOCATION = re.compile(r"[a-z_0-9`](?:[^\n]*\n|\S* )\s*(?=[A-Z])")
_TAIL = re.compile(r"\s*\[type=(?P<kind>\w+).*", re.S)
_OWN_TEXT = re.compile(r"(?:Value error|Assertion failed), ")
_LISTED = re.compile(
    r"""['"]type['"]:\s*['"](?P<kind>\w+)['"],\s*"""
    r"""['"]loc['"]:\s*(?P<location>[(\['"].{0,2000}?),\s*['"]msg['"]:\s*""" + _STRING,
    re.S,
)
_NESTING = 3


@dataclass(frozen=True, slots=True)
class Refusal:
    """One problem in a report of pydantic's."""

    model: str | None
    """The class, which a server's list of problems leaves out."""
    location: tuple[str, ...]
    """The field, after those that hold it."""
    kind: str
    text: str
    is_own: bool
    """Whether a validator wrote the text, and not pydantic."""

    @property
    def is_unknown_name(self) -> bool:
        return self.kind in ("extra_forbidden", "unexpected_keyword_argument")


def has_body(text: str) -> bool:
    """Whether a text holds a server's error, as JSON or as Python prints a dict."""
    return bool(_BODY.search(_TAIL.sub("", text).translate(_STRAIGHT)))


def message_in_body(text: str) -> str:
    """The innermost message, since a proxy quotes the body that it got. It may be cut short."""
    for _ in range(_NESTING):
        if not has_body(text):
            break
        text = text.translate(_STRAIGHT)
        found = _MESSAGE.search(text)
        text = _unescaped(found["text"] if found else text)
    return text


def read_refusal(text: str) -> Refusal | None:
    """The first problem of a report, or the first that a validator wrote."""
    listed = [
        _refusal(None, each["location"], each["kind"], _unescaped(each["text"]))
        for each in _LISTED.finditer(text.translate(_STRAIGHT))
    ]
    if listed:
        return max(listed, key=lambda refusal: refusal.is_own)
    header, tail = _HEADER.search(text), _TAIL.search(text)
    if not (header or tail or _OWN_TEXT.match(text)):
        return None
    rest = _TAIL.sub("", text[header.end() :] if header else text)
    location = _LOCATION.match(rest)
    return _refusal(
        header["model"] if header else None,
        location[0] if location else "",
        tail["kind"] if tail else "",
        rest[location.end() :] if location else rest,
    )


def _refusal(model: str | None, location: str, kind: str, text: str) -> Refusal:
    # Indexes and the branches of a union, such as `list[str]`, are not fields.
    parts = re.split(r"""[\s.,'"`]+""", location.strip().strip("([])"))
    own = _OWN_TEXT.search(text)
    fields = tuple(filter(str.isidentifier, parts))
    return Refusal(model, fields, kind, text[own.end() :] if own else text, bool(own))


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if len(escape[1]) > 1:
            return chr(int(escape[1][1:], 16)).encode(errors="replace").decode()
        return {"n": "\n", "t": "\t"}.get(escape[1], escape[1])

    return _ESCAPE.sub(character, text)

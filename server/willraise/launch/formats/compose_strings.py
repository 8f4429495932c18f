"""What Compose makes of a string: variables, words, and the lines of an `env_file`."""

from __future__ import annotations

import re
from dataclasses import replace

from willraise.base.text import Text
from willraise.launch.commands import Word
from willraise.launch.mapped import UNKNOWN, Mapped, Stretch
from willraise.launch.quoting import Quoting
from willraise.launch.shell.words import Unreadable

_VARIABLE = re.compile(r"\$\$|\$\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}|\$[A-Za-z_]\w*")
_DEFAULT = re.compile(r"\$\{\w+:?-([^${}]*)\}")
_PIECE = re.compile(
    r"""(?P<blank>[ \t\r\n]+)|(?P<end>[;&|<>])|'(?P<single>[^']*)'"""
    r"""|"(?P<double>(?:[^"\\]|\\.)*)"|(?P<opaque>`[^`]*`|\$\([^()]*\))"""
    r"""|(?P<bare>(?:[^ \t\r\n;&|<>'"`()\\$]|\\.|\$(?!\())+)""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_QUOTING = {"single": Quoting.SINGLE, "double": Quoting.DOUBLE, "bare": Quoting.BARE}
_SETTING = re.compile(
    r"""[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*(?:[=:][ \t]*"""
    r"""(?:'([^'\\]*)'|"([^"\\$]*)"|([^\s'"$#\\]+)|("[^"]*"|[^'"].*))?)?(?:[ \t]+#.*|[ \t]*)"""
)


def interpolated(word: Word) -> Word:
    """A variable is unknown even with a default, since the user's shell may set it."""

    def value(match: re.Match[str], origin: Stretch) -> Mapped:
        return Mapped.derived("$" if match[0] == "$$" else UNKNOWN, origin)

    return replace(word, content=word.content.expand(_VARIABLE, value))


def by_default(text: str) -> str:
    """A text with the defaults of its variables filled in."""
    return _VARIABLE.sub(UNKNOWN, _DEFAULT.sub(r"\1", text))


def split(text: Mapped) -> list[Word]:
    """No shell runs: `#` and `*` are plain text, and an operator just ends the command."""
    words: list[Word] = []
    pieces: list[re.Match[str]] = []
    position = 0
    while position < len(text):
        piece = _PIECE.match(text.text, position)
        if piece is None:
            raise Unreadable
        position = piece.end()
        if piece.lastgroup not in ("blank", "end"):
            pieces.append(piece)
            continue
        is_descriptor = piece[0] == ">" and pieces and pieces[0][0][0].isdigit()
        words += [_word(text, pieces)] if pieces and not is_descriptor else []
        pieces = []
        if piece.lastgroup == "end":
            break
    return [*words, _word(text, pieces)] if pieces else words


def read_env_file(file: Text) -> dict[str, Word] | None:
    """None if a line can't be read, as with a value that spans several."""
    variables = {}
    for number, start in enumerate(file.starts, 1):
        line = file.line(number)
        if line.lstrip()[:1] in ("", "#"):
            continue
        setting = _SETTING.fullmatch(line)
        if setting is None:
            return None
        word = Word.unknown(Stretch(file, start, start + len(line)))
        if group := next((group for group in (2, 3, 4) if setting[group]), None):
            content = Mapped.of_file(file, start + setting.start(group), start + setting.end(group))
            word = replace(word, content=content.quoted(Quoting.VERBATIM))
        variables[setting[1]] = word
    return variables


def _word(text: Mapped, pieces: list[re.Match[str]]) -> Word:
    contents = []
    for piece in pieces:
        kind = piece.lastgroup or ""
        content = text[piece.start(kind) : piece.end(kind)]
        if kind == "opaque":
            # It is taken as it stands, but was meant for a shell.
            content = Mapped.derived(UNKNOWN, content.extent())
        elif kind != "single":
            content = content.expand(_ESCAPE, _unescaped)
        contents.append(content.quoted(_QUOTING.get(kind, Quoting.BARE)))
    place = text.extent(pieces[0].start(), pieces[-1].end())
    loose = any(UNKNOWN in (piece["bare"] or "") for piece in pieces)
    return Word(Mapped.join(contents), place.span, place, loose=loose)


def _unescaped(match: re.Match[str], origin: Stretch) -> Mapped:
    # Only newer releases read these two as a tab and a line break.
    return Mapped(UNKNOWN if match[1] in "tn" else match[1], (origin,))

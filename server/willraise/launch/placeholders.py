"""Makes the words unknown that a reader or a template's tool is meant to fill in."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from willraise.launch.commands import Word
from willraise.launch.mapped import UNKNOWN, Mapped

_TEMPLATE_BLANK = re.compile(r"(__|@@?|%%?)[A-Z][A-Z0-9_]*\1|<[A-Za-z][\w .-]*>")
_CAPITALS = re.compile(r"[A-Z][A-Z0-9_]*")
_DESCRIPTION = re.compile(r"(?i:(?:your|my)[-_].*|x{2,}|[a-z])")
_PLACEHOLDER_WORDS = frozenset({"YOUR", "MY", "NUM", "PATH", "NAME", "SIZE", "VALUE", "ID", "ARGS"})


def without_template_blanks(word: Word) -> Word:
    """Makes `__PORT__`, `@PORT@` and `<port>` unknown, as a word or after a flag's `=`."""
    return blanked(word) if _TEMPLATE_BLANK.fullmatch(value_of(word)) else word


def without_placeholders(words: Sequence[Word]) -> Iterator[Word]:
    """Makes `PORT` in `--port PORT` unknown, and keeps `EAGLE` in `--algorithm EAGLE`."""
    previous = ""
    for word in words:
        value = value_of(word)
        flag = word.text.removesuffix(value).removesuffix("=") or previous
        previous = word.text
        if value == "^":
            # The command goes on in the next line, for the Windows prompt.
            yield replace(blanked(word), many=True)
        else:
            yield blanked(word) if _is_placeholder(value, flag) else word


def value_of(word: Word) -> str:
    """A word's text without `--flag=`."""
    return word.text.partition("=")[2] if re.match(r"--?[\w.-]+=", word.text) else word.text


def blanked(word: Word) -> Word:
    """The same word with an unknown value."""
    kept = word.content[: len(word.text) - len(value_of(word))]
    blank = Mapped.derived(UNKNOWN, word.content.extent())
    return replace(word, content=kept + blank, loose=not kept)


def _is_placeholder(value: str, flag: str) -> bool:
    flag_words, is_value = re.split(r"[-_]", flag.lstrip("-").upper()), flag.startswith("--")
    if not _CAPITALS.fullmatch(value):
        repeats_flag = re.split(r"[-_]", value.upper()) == flag_words
        return is_value and (repeats_flag or _DESCRIPTION.fullmatch(value) is not None)
    if len(value) <= 2 or not flag.startswith("-") or _DESCRIPTION.fullmatch(value):
        return True
    return not _PLACEHOLDER_WORDS.union(flag_words).isdisjoint(value.split("_"))

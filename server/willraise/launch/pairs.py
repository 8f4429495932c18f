"""A command's named values, and the command that some named values amount to."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from willraise.launch import json_text
from willraise.launch.commands import Command, Pair, Word, any_words_at, implied
from willraise.launch.mapped import UNKNOWN, Mapped
from willraise.launch.options import group_options

_OVERRIDE = re.compile(r"\+{0,2}(?P<key>[A-Za-z_][\w.-]*)=")
_ITEM = re.compile(r"(?:^|,) *(?P<key>[A-Za-z_][\w.-]*)=(?P<value>[^,]*)")
_PLAIN = re.compile(r"[\w.+/%-]+")
_OFF = ("false", "null", "none", "~", "", "[]")
_SWITCHED = ("true", *_OFF)


def pairs_of(words: Sequence[Word]) -> list[Pair]:
    """Flags, overrides such as `+a.b=1`, and the items of a flag's value such as `a=1,b=2`."""
    pairs = []
    for option in group_options(words):
        values = [part.word.part(part.start, part.end) for part in option.values]
        if option.flag:
            key = option.flag.word.part(option.flag.start, option.flag.end)
            pairs.append(Pair(key, tuple(values)))
            pairs += (item for value in values[:1] for item in _items(key, value))
            values = values[1:]
        for word in values:
            if match := _OVERRIDE.match(word.text):
                value = word.part(match.end(), len(word.text))
                pairs.append(Pair(word.part(*match.span("key")), (value,)))
    return pairs


def _items(flag: Word, value: Word) -> Iterator[Pair]:
    if tokens := json_text.tokens(value.text):
        # Only in a flat object is it plain what a key belongs to.
        is_flat = value.text.count("{") == 1 and "[" not in value.text
        spans = [(t.start, t.end) for t in tokens] if is_flat and len(tokens) % 2 == 0 else []
        found = list(zip(spans[::2], spans[1::2], strict=True))
    else:
        matches = _ITEM.finditer(value.text) if _OVERRIDE.match(value.text) else ()
        found = [(each.span("key"), each.span("value")) for each in matches]
    for key, item in ((value.part(*a), value.part(*b)) for a, b in found):
        if key.content:
            dot = implied(".", flag).content
            yield Pair(replace(key, content=flag.content + dot + key.content), (item,))


def is_off(pair: Pair) -> bool:
    """Whether a key's value is false, null or empty."""
    return not pair.key.text.startswith("-") and any(v.text.lower() in _OFF for v in pair.values)


def as_option(name: Mapped, pair: Pair) -> list[Word]:
    """The flag of some name that a pair stands for, with its value if that is plain.

    What a program makes of a switch, a null, a list or a reference is its own affair.
    """
    key = pair.key
    span = name.extent().span
    span = span if span.overlaps(key.span) and name.extent().editable else key.span
    flag = Word(implied("--", key).content + name, span)
    if key.text.startswith("-") and "." not in key.text.removesuffix(name.text):
        return [flag, *pair.values, any_words_at(flag)]
    known = [v for v in pair.values if _PLAIN.fullmatch(v.text) and v.text.lower() not in _SWITCHED]
    return [flag, *known, any_words_at(flag)]


def handed_to(head: str, options: Iterable[Word], source: Command, clause: str) -> Command:
    """The part of a command that starts with `head`, and runs where another one does."""
    rest = list(options)
    program = source.words[0].text
    folder = program[: program.rfind("/") + 1] if UNKNOWN not in program else ""
    first, *others = head.split()
    words = [implied(text, rest[0]) for text in (folder + first, *others)]
    environment = {**source.environment, UNKNOWN: any_words_at(rest[0])}
    command = replace(source, words=(*words, any_words_at(rest[0]), *rest), environment=environment)
    return replace(command, entry_point=None, stray_blanks=None).supposed(clause)

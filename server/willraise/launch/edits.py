"""Changes to a command's words that keep the quoting and the continuations around them.

Each function returns None when the change can't be written at that place.
"""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Sequence
from itertools import pairwise

from willraise.base.findings import Edit
from willraise.launch.commands import Command, Spacing, Word
from willraise.launch.mapped import Stretch, common_length
from willraise.launch.quoting import Quoting, escape

_BREAK = r"(?:\r\n|\r|\n)"
_SHELL_GAP = re.compile(rf"(?:\s|\\{_BREAK})*")
_GAPS = {
    Spacing.SHELL: _SHELL_GAP,
    Spacing.SPLIT: _SHELL_GAP,
    Spacing.COMMAS: re.compile(rf"(?:[\s,]|\\{_BREAK})*"),
    Spacing.ITEMS: re.compile(r"\s*-\s+"),
}
_WORD_ON_SAME_LINE = re.compile(r"[ \t]+(?=[^\s\\;&|)#])")
_CONTINUATION_BEFORE = re.compile(rf"[ \t]*\\{_BREAK}[ \t]*\Z")
_LINE_START_BEFORE = re.compile(rf"{_BREAK}[ \t]*(?:- +)?\Z")
_LOOK_BACK = 400


def replace_text(word: Word, start: int, end: int, text: str) -> Edit | None:
    """Replaces part of a word's value, where it was written if nothing else uses it there."""
    if edit := _replace_in_place(word, start, end, text):
        return edit
    old = word.text[start:end]
    head = common_length(old, text)
    tail = common_length(old[head:][::-1], text[head:][::-1])
    if edit := _replace_in_place(word, start + head, end - tail, text[head : len(text) - tail]):
        return edit
    if word.value is None or word.place is None or not word.place.editable:
        return None
    spelled = _spell(word.text[:start] + text + word.text[end:], word)
    return None if spelled is None else Edit(word.place.span, spelled)


def remove_words(words: Sequence[Word]) -> tuple[Edit, ...] | None:
    """Removes words, each with the separator on one side of it."""
    runs: list[tuple[Stretch, Spacing]] = []
    for word in words:
        place = word.place
        if place is None or not place.editable:
            return None
        if runs and runs[-1][0].file is place.file and runs[-1][0].end <= place.start:
            previous = runs[-1][0]
            if _GAPS[word.layout].fullmatch(place.file.text, previous.end, place.start):
                runs[-1] = (previous._replace(end=place.end), word.layout)
                continue
        runs.append((place, word.layout))
    return tuple(Edit(_with_separator(place, layout).span, "") for place, layout in runs)


def insert_words(after: Word, texts: Sequence[str]) -> Edit | None:
    """Adds words after another one, in the same style."""
    place = after.place
    spelled = [_spell(text, after) for text in texts]
    if place is None or not place.editable or None in spelled:
        return None
    separator = ", " if after.layout is Spacing.COMMAS else " "
    if after.layout is Spacing.ITEMS:
        line_start = _search_before(_LINE_START_BEFORE, place)
        if line_start is None:
            return None
        separator = line_start[0]
    text = "".join(f"{separator}{word}" for word in spelled)
    return Edit(place.file.span(place.end, place.end), text)


def continue_line(command: Command) -> Edit | None:
    """Adds the backslash that is missing between a command and the flag on the next line."""
    last, flag = command.words[-1].place, command.cut_off
    if last is None or flag is None or last.file is not flag.file or last.quoting:
        return None
    gap = re.compile(rf"([ \t]*){_BREAK}[ \t]*").fullmatch(last.file.text, last.end, flag.start)
    return Edit(last.file.span(*gap.span(1)), " \\") if gap else None


def _replace_in_place(word: Word, start: int, end: int, text: str) -> Edit | None:
    origins = word.content.origins[start:end]
    if not origins and word.content:
        neighbour = word.content.origins[max(start - 1, 0)]
        position = neighbour.end if start else neighbour.start
        origins = (neighbour._replace(start=position, end=position),)
    if not origins or not all(origin.editable for origin in origins):
        return None
    for left, right in pairwise(origins):
        if left.file is not right.file or left.end != right.start or left.quoting != right.quoting:
            return None
    escaped = escape(text, origins[0].quoting)
    if escaped is None:
        return None
    return Edit(origins[0]._replace(end=origins[-1].end).span, escaped)


def _spell(text: str, neighbour: Word) -> str | None:
    """A whole word, written the way that its neighbour's place needs."""
    place = neighbour.place
    if place is None:
        return None
    if neighbour.layout is Spacing.SHELL:
        return escape(shlex.quote(text), place.quoting)
    if neighbour.layout is Spacing.SPLIT:
        return escape(text, (Quoting.SPLIT, *place.quoting))
    first = place.file.text[place.start : place.start + 1]
    if first == "'" and not re.search(r"['\\\n]", text):
        return f"'{text}'"
    if first == "-" and re.fullmatch(r"--[\w=./-]+", text):
        return text
    return json.dumps(text, ensure_ascii=False)


def _with_separator(place: Stretch, layout: Spacing) -> Stretch:
    text = place.file.text
    line_start = _search_before(_LINE_START_BEFORE, place)
    if layout is Spacing.ITEMS:
        return place._replace(start=line_start.start()) if line_start else place
    if layout is Spacing.COMMAS:
        after = re.compile(rf"[ \t]*,(?:\s|\\{_BREAK})*").match(text, place.end)
        if after and not text.startswith(("]", ")", "#"), after.end()):
            return place._replace(end=after.end())
        before = _search_before(re.compile(rf",(?:\s|\\{_BREAK})*\Z"), place)
        return place._replace(start=before.start()) if before else place
    continuation = _search_before(_CONTINUATION_BEFORE, place)
    blanks = _search_before(re.compile(r"[ \t]+\Z"), place)
    after = _WORD_ON_SAME_LINE.match(text, place.end)
    if after and (continuation or line_start or not blanks):
        return place._replace(end=after.end())
    ends_line = re.compile(rf"[ \t]*{_BREAK}").match(text, place.end)
    before = continuation or (line_start if ends_line else None) or blanks
    return place._replace(start=before.start()) if before else place


def _search_before(pattern: re.Pattern[str], place: Stretch) -> re.Match[str] | None:
    return pattern.search(place.file.text, max(place.start - _LOOK_BACK, 0), place.start)

"""Ways of writing a change to a command's words that keep the quoting and the layout around them.

None is trusted: the edited text has to be read again.
"""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from willraise.base.findings import Edit
from willraise.base.text import common_length
from willraise.launch.commands import Command, Spacing, Word
from willraise.launch.mapped import Read, Stretch
from willraise.launch.quoting import Quoting, escape
from willraise.launch.steps import Insert, Remove, Replace, Rewrite, Step

_BREAK = r"(?:\r\n|\r|\n)"
_SHELL_GAP = re.compile(rf"(?:\s|\\{_BREAK})*")
_GAPS = {
    Spacing.SHELL: _SHELL_GAP,
    Spacing.SPLIT: _SHELL_GAP,
    Spacing.COMMAS: re.compile(rf"(?:[\s,]|\\{_BREAK})*"),
    Spacing.ITEMS: re.compile(r"\s*-\s+"),
}
_WORD_ON_SAME_LINE = re.compile(r"[ \t]+(?=[^\s\\;&|)#])")
_COMMA_BEFORE = re.compile(rf",(?=(?:\s|\\{_BREAK}|#[^\r\n]*+)*+\Z)")
_CONTINUATION_BEFORE = re.compile(rf"[ \t]*\\{_BREAK}[ \t]*\Z")
_LINE_START_BEFORE = re.compile(rf"{_BREAK}[ \t]*(?:- +)?\Z")
_LINE_END = re.compile(rf"[ \t]*{_BREAK}")
_CONTINUATION_OVER_COMMENTS = re.compile(
    rf"[ \t]*\\(?={_BREAK}(?:[ \t]*#[^\r\n]*{_BREAK})+[ \t]*\Z)"
)
_LOOK_BACK = 400


@dataclass(frozen=True, slots=True)
class Spelling:
    """One way of writing a step."""

    edits: tuple[Edit, ...]
    sites: tuple[Stretch, ...] = ()
    """The text that is changed, with the variables that take it to the command."""
    overwritten: tuple[Word, ...] = ()
    """The words that go whole, with whatever they expand."""
    removes: bool = False

    def __add__(self, other: Spelling) -> Spelling:
        return Spelling(
            self.edits + other.edits, self.sites + other.sites, self.overwritten + other.overwritten
        )


def spellings(step: Step) -> Iterator[Spelling]:
    """Where the value is written comes first, and then at the command."""
    match step:
        case Replace():
            yield from _replacements(step)
        case Remove(words=words) if words:
            # A flag may go from the list that holds it. A value stays in its variable.
            is_flag = words[0].text.startswith("-")
            if is_flag and expansions(words[0]) and words[0].layout is not Spacing.PYTHON:
                yield from _removal([_where_written(words[0]), *words[1:]])
            yield from _removal(words)
        case Insert():
            yield from _insertion(step)
        case Rewrite(edits=edits) if edits:
            yield Spelling(edits)


def replace_text(word: Word, start: int, end: int, text: str) -> Edit | None:
    """The first way of replacing part of a word's value."""
    found = next(spellings(Replace(word, start, end, text)), None)
    return found.edits[0] if found else None


def expansions(word: Word) -> list[Read]:
    """The variables that a word's own text reads, and those that gave them their values."""
    return [read for origin in _distinct(word) for read in _inner_reads(word, origin)]


def continued_line(command: Command) -> Rewrite:
    """Adds the backslash that is missing between a command and the flag on the next line."""
    last, flag = command.words[-1].place, command.cut_off
    if last is None or flag is None or last.file is not flag.file or last.quoting:
        return Rewrite(())
    gap = re.compile(rf"([ \t]*){_BREAK}[ \t]*").fullmatch(last.file.text, last.end, flag.start)
    return Rewrite((Edit(last.file.span(*gap.span(1)), " \\"),) if gap else ())


def _distinct(word: Word) -> list[Stretch]:
    return list({origin.read: origin for origin in word.content.origins}.values())


def _inner_reads(word: Word, origin: Stretch) -> list[Read]:
    outer = {read.origin.start for read in word.place.reads} if word.place else set()
    return [read for read in origin.reads if read.origin.start not in outer]


def _replacements(step: Replace) -> Iterator[Spelling]:
    word, start, end, text = step.word, step.start, step.end, step.text
    old = word.text[start:end]
    head = common_length(old, text)
    tail = common_length(old[head:][::-1], text[head:][::-1])
    yield from _in_place(word, start, end, text)
    if word.place and word.place.editable and word.value is not None and not _spells_out(step):
        spelled = _spell(step.result, word)
        if spelled is not None:
            yield Spelling((Edit(word.place.span, spelled),), (word.place,), (word,))
    if head or tail:
        yield from _in_place(word, start + head, end - tail, text[head : len(text) - tail])


def _spells_out(step: Replace) -> bool:
    """Whether writing the word anew would put a variable's value, unchanged, in its place."""
    word, position = step.word, 0
    for _, run in groupby(word.content.origins, key=lambda origin: origin.read):
        origins = list(run)
        start, position = position, position + len(origins)
        is_kept = position <= step.start or step.end <= start
        is_part = start < step.start or step.end < position
        is_all = (start, position) == (step.start, step.end)
        is_repeated = word.text[start:position] in step.text and (
            position - start > 3 or not is_all
        )
        if _inner_reads(word, origins[0]) and (is_kept or is_part or is_repeated):
            return True
    return False


def _where_written(word: Word) -> Word:
    return replace(word, place=word.content.extent(), layout=Spacing.SPLIT)


def _removal(words: Sequence[Word]) -> Iterator[Spelling]:
    """Removes words, each with the separator on one side of it."""
    runs: list[tuple[Stretch, Spacing]] = []
    for word in words:
        place = word.place
        if place is None or not place.editable or word.layout is Spacing.PYTHON:
            return
        if runs and runs[-1][0].file is place.file and runs[-1][0].end <= place.start:
            previous = runs[-1][0]
            if _GAPS[word.layout].fullmatch(place.file.text, previous.end, place.start):
                runs[-1] = (previous._replace(end=place.end), word.layout)
                continue
        runs.append((place, word.layout))
    edits = (Edit(cut.span, "") for place, layout in runs for cut in _with_separator(place, layout))
    places = tuple(word.place for word in words if word.place)
    yield Spelling(tuple(edits), places, tuple(words), removes=True)


def _insertion(step: Insert) -> Iterator[Spelling]:
    """Adds words after another one, in the same style."""
    after, place = step.after, step.after.place
    spelled = [_spell(text, after) for text in step.texts]
    if place is None or not place.editable or None in spelled:
        return
    separator = " " if after.layout in (Spacing.SHELL, Spacing.SPLIT) else ", "
    if after.layout is Spacing.ITEMS:
        line_start = _search_before(_LINE_START_BEFORE, place)
        if line_start is None:
            return
        separator = line_start[0]
    text = "".join(f"{separator}{word}" for word in spelled)
    yield Spelling((Edit(place.file.span(place.end, place.end), text),), (place,))


def _in_place(word: Word, start: int, end: int, text: str) -> Iterator[Spelling]:
    origins = word.content.origins[start:end]
    if not origins and word.content:
        neighbour = word.content.origins[max(start - 1, 0)]
        position = neighbour.end if start else neighbour.start
        origins = (neighbour._replace(start=position, end=position),)
    if not origins or not all(origin.editable for origin in origins):
        return
    for left, right in pairwise(origins):
        if left.file is not right.file or left.end != right.start or left.quoting != right.quoting:
            return
    site, escaped = origins[0]._replace(end=origins[-1].end), escape(text, origins[0].quoting)
    if escaped is not None:
        yield Spelling((Edit(site.span, escaped),), (site,))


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
    if neighbour.layout is Spacing.PYTHON and first not in ("'", '"'):
        quote = _search_before(re.compile(r"""['"](?=[^'"]*\Z)"""), place)
        first = quote[0] if quote else first
    if first == "'" and not re.search(r"['\\\n]", text):
        return f"'{text}'"
    if first == "-" and re.fullmatch(r"--[\w=./-]+", text):
        return text
    return json.dumps(text, ensure_ascii=False)


def _with_separator(place: Stretch, layout: Spacing) -> list[Stretch]:
    if layout is Spacing.COMMAS:
        return _with_comma(place)
    text, line_start = place.file.text, _search_before(_LINE_START_BEFORE, place)
    if layout is Spacing.ITEMS and line_start:
        comment = re.compile(r"[ \t]+(?=#)").match(text, place.end)
        start = text.rfind("-", line_start.start(), place.start) if comment else line_start.start()
        return [place._replace(start=start, end=comment.end() if comment else place.end)]
    backslash = _search_before(_CONTINUATION_OVER_COMMENTS, place)
    if backslash and line_start and _LINE_END.match(text, place.end):
        own_line = place._replace(start=line_start.start())
        return [place._replace(start=backslash.start(), end=backslash.end()), own_line]
    return [_with_blanks(place)]


def _with_comma(place: Stretch) -> list[Stretch]:
    text = place.file.text
    after = re.compile(rf"[ \t]*,(?:\s|\\{_BREAK})*").match(text, place.end)
    if after and text.startswith("#", after.end()):
        # A Dockerfile's comment has to stay at the start of its line.
        after = re.compile(r"[ \t]*,[ \t]*").match(text, place.end)
    if after and not text.startswith("]", after.end()):
        return [place._replace(end=after.end())]
    comma = _search_before(_COMMA_BEFORE, place)
    if comma is None:
        return [place]
    if "#" in text[comma.end() : place.start]:
        return [place._replace(start=comma.start(), end=comma.end()), place]
    return [place._replace(start=comma.start())]


def _with_blanks(place: Stretch) -> Stretch:
    text = place.file.text
    if text.startswith(("<", ">"), place.end):
        # A number before the sign would become part of the redirection.
        return place
    line_start = _search_before(_LINE_START_BEFORE, place)
    continuation = _search_before(_CONTINUATION_BEFORE, place)
    blanks = _search_before(re.compile(r"[ \t]+\Z"), place)
    after = _WORD_ON_SAME_LINE.match(text, place.end)
    if after and (continuation or line_start or not blanks):
        return place._replace(end=after.end())
    ends_line = _LINE_END.match(text, place.end)
    before = continuation or (line_start if ends_line else None) or blanks
    return place._replace(start=before.start()) if before else place


def _search_before(pattern: re.Pattern[str], place: Stretch) -> re.Match[str] | None:
    return pattern.search(place.file.text, max(place.start - _LOOK_BACK, 0), place.start)

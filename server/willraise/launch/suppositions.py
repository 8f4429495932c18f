"""Commands as they are on some paths, beside what holds on all of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from willraise.base.findings import Span
from willraise.launch.commands import Command, Word, any_words_at
from willraise.launch.mapped import UNKNOWN, Mapped, Possible
from willraise.launch.options import group_options

MAX_RUNS = 100

ADDED = "the branch that adds it is taken"


def either_of(runs: Iterable[Sequence[Word]], sample: Word) -> Word:
    """Any number of unknown words, which remember the runs among these that start with a flag."""
    found: dict[object, tuple[Word, ...]] = {}
    for run in runs:
        held = (each for word in run for each in _held_by(word))
        for each in (tuple(run), *held):
            named = next((i for i, word in enumerate(each) if _is_named(word)), len(each))
            kept = each[named:] if all(word.many for word in each[:named]) else ()
            if kept and len(found) < MAX_RUNS:
                found.setdefault(tuple((w.text, w.content.origins[:1]) for w in kept), kept)
    unknown = any_words_at(sample)
    origin = unknown.content.origins[0]._replace(may_hold=Possible(tuple(found.values())))
    return replace(unknown, content=Mapped(UNKNOWN, (origin,))) if found else unknown


def with_added_words(command: Command) -> Command | None:
    """The command with all the words that only some paths give it, if there are any."""
    words: list[Word] = []
    for word in command.words:
        words.append(word)
        for run in _held_by(word) if word.many or word.loose else ():
            words += (any_words_at(word), *(replace(w, span=word.span) for w in run))
            words.append(any_words_at(word))
    if len(words) == len(command.words):
        return None
    return replace(command, words=tuple(words)).supposed(ADDED, is_guess=True)


def seen_from(path: Path, words: Sequence[Word], anchor: Span) -> tuple[Word, ...]:
    """Moves the words that stand in other files to where this one has a part in them."""
    moved: list[Word] = []
    for option in group_options(words):
        spans = [_written_in(path, word) for word in option.words]
        nearest = next(filter(None, spans), anchor)
        moved += (replace(w, span=s or nearest) for w, s in zip(option.words, spans, strict=True))
    return tuple(moved)


def has_part_in(path: Path, words: Iterable[Word]) -> bool:
    """Whether any of these words is written in a file, or takes text from it."""
    return any(_written_in(path, word) for word in words)


def _written_in(path: Path, word: Word) -> Span | None:
    if word.span.path == path:
        return word.span
    own = [index for index, each in enumerate(word.content.origins) if each.file.path == path]
    return word.content.extent(own[0], own[-1] + 1).span if own else None


def _held_by(word: Word) -> Iterator[tuple[Word, ...]]:
    if not word.text.strip(UNKNOWN):
        for origin in word.content.origins:
            yield from origin.may_hold.runs if origin.may_hold else ()


def _is_named(word: Word) -> bool:
    """A flag, or an override such as `a.b=1`."""
    return word.text.startswith("--") or "=" in word.text.partition(UNKNOWN)[0]

"""What a script knows at one point, and what two branches know in common."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from willraise.base.text import common_length
from willraise.launch.commands import Venv, Word, any_words_at
from willraise.launch.mapped import UNKNOWN, Mapped
from willraise.launch.shell.words import split_words
from willraise.launch.suppositions import either_of

MAX_SPLIT_LENGTH = 10_000
POSITIONAL = "@"
"""The name under which the positional parameters are kept, as an array."""


@dataclass(frozen=True, slots=True)
class Variable:
    """A scalar has one element, and an unset variable none."""

    elements: tuple[Word, ...]
    exported: bool = False
    opaque: bool = False
    """Whether its attributes change what is assigned, as `declare -i` does."""
    inherited: bool = False
    """Whether it was set around the script, where whoever starts that can override it."""

    @property
    def texts(self) -> list[tuple[str, bool]]:
        return [(element.text, element.many) for element in self.elements]


@dataclass(slots=True)
class ShellState:
    """A variable that is absent comes from outside the script, and is unknown."""

    variables: dict[str, Variable] = field(default_factory=dict)
    functions: dict[str, Any] = field(default_factory=dict)
    """The body of each function; None for an alias or for one of several bodies."""
    directory: str | None = "."
    export_all: bool = False
    sourced: bool = False
    """Whether another file may have defined functions."""
    venv: Venv | None = None
    """The environment that the script has activated."""
    script: Path | None = None
    """The file that was started."""
    printed: Mapped | None = None
    """Inside `$(...)`, the output so far. None once it isn't known."""

    def copy(self) -> ShellState:
        return replace(self, variables=dict(self.variables), functions=dict(self.functions))

    def assign(self, name: str, elements: tuple[Word, ...], *, export: bool = False) -> None:
        old = self.variables.get(name, Variable(()))
        if old.opaque:
            return
        export = export or old.exported or self.export_all or name == "PATH"
        self.variables[name] = Variable(elements, export)

    def forget(self, name: str) -> None:
        if (old := self.variables.get(name)) and old.elements:
            self.variables[name] = replace(old, elements=(any_words_at(old.elements[0]),))
        else:
            self.variables.pop(name, None)

    def forget_all(self) -> None:
        self.printed = None
        for name in list(self.variables):
            self.forget(name)

    def environment(self) -> dict[str, Word | None]:
        """What a command inherits. Without `export`, a variable may or may not be passed on."""
        passed: dict[str, Word | None] = {}
        for name, variable in self.variables.items():
            if name == POSITIONAL:
                continue
            if not variable.elements:
                passed[name] = None
            elif variable.exported:
                passed[name] = variable.elements[0]
            else:
                passed[name] = any_words_at(variable.elements[0])
        return passed


def change_directory(directory: str | None, target: str) -> str | None:
    if UNKNOWN in target or target.startswith(("-", "+")):
        return None
    if directory is None and not target.startswith("/"):
        return None
    return posixpath.normpath(posixpath.join(directory or "", target))


def join(states: list[ShellState | None]) -> ShellState | None:
    """What holds after any one of several paths. None stands for a path that does not get here."""
    live = [state for state in states if state is not None]
    if not live:
        return None
    joined = live[0]
    for other in live[1:]:
        names = {**joined.variables, **other.variables}
        joined = ShellState(
            {
                name: _join_variables(joined.variables.get(name), other.variables.get(name))
                for name in names
            },
            {
                name: body if joined.functions.get(name, body) == body else None
                for name, body in {**joined.functions, **other.functions}.items()
            },
            joined.directory if joined.directory == other.directory else None,
            joined.export_all and other.export_all,
            joined.sourced or other.sourced,
            joined.venv if joined.venv == other.venv else Venv(),
            joined.script,
            joined.printed if _text_of(joined.printed) == _text_of(other.printed) else None,
        )
        joined.variables = {name: kept for name, kept in joined.variables.items() if kept != _LOST}
    return joined


def _text_of(printed: Mapped | None) -> str | None:
    return None if printed is None else printed.text


_LOST = Variable((), opaque=True)


def _join_variables(one: Variable | None, other: Variable | None) -> Variable:
    if one is not None and one is other:
        return one
    present = [variable for variable in (one, other) if variable is not None]
    sample = next((variable.elements[0] for variable in present if variable.elements), None)
    opaque = any(variable.opaque for variable in present)
    if one is None or other is None:
        runs = map(_words_of, present)
        return Variable((either_of(runs, sample),), opaque=opaque) if sample else _LOST
    exported = one.exported and other.exported
    if sample is None or one.texts == other.texts:
        elements = max(one.elements, other.elements, key=_count_of_runs)
        return Variable(elements, exported, opaque, one.inherited or other.inherited)
    if len(one.elements) == len(other.elements) == 1:
        return Variable((_common_start(one.elements[0], other.elements[0]),), exported, opaque)
    shared = 0
    for left, right in zip(one.texts, other.texts, strict=False):
        if left != right:
            break
        shared += 1
    # Unknown words after unknown words add nothing, or a loop that appends would never settle.
    shared -= bool(shared) and one.elements[shared - 1].many
    rest = either_of((one.elements[shared:], other.elements[shared:]), sample)
    return Variable((*one.elements[:shared], rest), exported, opaque)


def _common_start(one: Word, other: Word) -> Word:
    """Keeps the words that two values start with, since branches often append options."""
    if one.many or other.many:
        return either_of((_split(one.content), _split(other.content)), one)
    longer = max(one, other, key=lambda word: len(word.text))
    common = (longer.text + " ")[: common_length(one.text + " ", other.text + " ")]
    kept = len(common) - len(re.split(r"\s", common)[-1])
    rest = either_of((_split(each.content[kept:]) for each in (one, other)), longer)
    return Word(longer.content[:kept] + rest.content, longer.span)


def _words_of(variable: Variable) -> Sequence[Word]:
    is_scalar = len(variable.elements) == 1 and not variable.elements[0].many
    return _split(variable.elements[0].content) if is_scalar else variable.elements


def _split(text: Mapped) -> Sequence[Word]:
    """The flags in a value. Its quotes count, since `eval` may be what reads it."""
    has_flags = "--" in text.text or any(each.may_hold for each in text.origins)
    words = split_words(text) if has_flags and len(text) < MAX_SPLIT_LENGTH else None
    return [replace(w, many=w.loose and not w.text.strip(UNKNOWN)) for w in words or ()]


def _count_of_runs(elements: tuple[Word, ...]) -> int:
    unknown = (word for word in elements if UNKNOWN in word.text)
    return sum(len(o.may_hold.runs) for w in unknown for o in w.content.origins if o.may_hold)

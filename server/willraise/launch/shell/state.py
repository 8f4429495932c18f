"""What a script knows at one point, and what two branches know in common."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass, field, replace
from typing import Any

from willraise.base.text import Text, common_length
from willraise.launch.commands import Venv, Word
from willraise.launch.mapped import UNKNOWN, Mapped, Stretch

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
            self.variables[name] = replace(old, elements=(_anything(old.elements[0]),))
        else:
            self.variables.pop(name, None)

    def forget_all(self) -> None:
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
                passed[name] = _anything(variable.elements[0])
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
        )
        joined.variables = {name: kept for name, kept in joined.variables.items() if kept != _LOST}
    return joined


_LOST = Variable((), opaque=True)


def _join_variables(one: Variable | None, other: Variable | None) -> Variable:
    if one is not None and one is other:
        return one
    present = [variable for variable in (one, other) if variable is not None]
    sample = next((variable.elements[0] for variable in present if variable.elements), None)
    opaque = any(variable.opaque for variable in present)
    if one is None or other is None:
        return Variable((_anything(sample),), opaque=opaque) if sample else _LOST
    exported = one.exported and other.exported
    if sample is None or one.texts == other.texts:
        return Variable(one.elements, exported, opaque, one.inherited or other.inherited)
    if len(one.elements) == len(other.elements) == 1:
        return Variable((_common_start(one.elements[0], other.elements[0]),), exported, opaque)
    shared = 0
    for left, right in zip(one.texts, other.texts, strict=False):
        if left != right:
            break
        shared += 1
    return Variable((*one.elements[:shared], _anything(sample)), exported, opaque)


def _common_start(one: Word, other: Word) -> Word:
    """Keeps the words that two values start with, since branches often append options."""
    if one.many or other.many:
        return _anything(one)
    longer = max(one, other, key=lambda word: len(word.text))
    common = (longer.text + " ")[: common_length(one.text + " ", other.text + " ")]
    kept = len(common) - len(re.split(r"\s", common)[-1])
    origin = longer.content.origins[-1]
    return Word(longer.content[:kept] + Mapped.derived(UNKNOWN, origin), longer.span)


def _anything(sample: Word) -> Word:
    if sample.many:
        return sample
    span = sample.span
    origin = sample.content.origins[0] if sample.content else Stretch(Text(span.path, ""), 0, 0)
    return Word(Mapped.derived(UNKNOWN, origin), span, many=True)

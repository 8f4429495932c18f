"""Gets the outcome of each unit of a file, from memory where that is as good as running it."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from willraise.analysis.reuse.focus import holding
from willraise.analysis.reuse.memory import FileUnits
from willraise.base.errors import Cancelled
from willraise.engine.checking import units
from willraise.engine.syntax.nodes import parameters_of
from willraise.engine.values.hooks import Observer
from willraise.engine.values.kinds import Module
from willraise.engine.values.run import Program
from willraise.sources.parsing.outline import body_of
from willraise.sources.parsing.walking import first_line


class Meter:
    """Adds up the steps of units, whether they ran or were recalled."""

    def __init__(self) -> None:
        self.total = 0

    def steps(self) -> int:
        """The total so far."""
        return self.total


@dataclass
class Haste:
    """Lets a check end early, with the findings of some functions only."""

    is_up: Callable[[], bool]
    """Once this is true, no further function is started."""
    first: Sequence[int] = ()
    """The lines whose functions come before the others, and are never left out."""
    skipped: list[range] = field(default_factory=list)
    """The lines of the functions that were."""

    def has_skipped(self, line: int) -> bool:
        """Whether there may be findings on a line that the check didn't give."""
        return any(line in each for each in self.skipped)


@dataclass
class Manner:
    """What a caller wants of an evaluation."""

    meter: Meter | None = None
    for_fixes: bool = False
    """Whether failures must refer to this very text, as they have to if it is to be edited."""
    is_variant: bool = False
    """Whether the text is only being tried, so that its failures aren't worth keeping."""
    haste: Haste | None = None
    line: int | None = None
    """The only line whose failures are wanted, so that its function need not be run to the end."""
    observer: Observer | None = None
    """One more to show the calls to."""


class UnitRunner:
    """Runs or recalls the units of one text."""

    def __init__(
        self, program: Program, module: Module, memory: FileUnits | None, manner: Manner
    ) -> None:
        self._program = program
        self._module = module
        self._memory = memory
        self._manner = manner

    def in_turn(self, bodies: list[units.Body]) -> Iterator[units.Body]:
        """The functions to evaluate, the most urgent first, for as long as there is time."""
        haste, cancelled = self._manner.haste, self._program.cancelled
        urgent = dict.fromkeys(holding(bodies, haste.first) if haste else ())
        yield from urgent
        for body in (each for each in bodies if each not in urgent):
            if cancelled and cancelled():
                raise Cancelled
            if haste and (haste.skipped or haste.is_up()):
                haste.skipped.append(range(body.node.lineno, (body.node.end_lineno or 0) + 1))
            else:
                yield body

    def outcome(
        self,
        body: units.Body | None,
        top: units.UnitResult | None,
        options: units.Options,
        complete: bool = False,
    ) -> units.UnitResult:
        """The outcome of a function's body, or of the top level. `complete` is with call sites."""
        manner = self._manner
        memory = self._memory
        if memory and options.observers and body and _has_receivers(body):
            memory = None
        outcome = memory.recall(body, top, options) if memory else None
        if outcome and (
            (complete and not outcome.complete) or (outcome.failures and manner.for_fixes)
        ):
            outcome = None
        if outcome is None:
            if body and not complete and (last := _last_wanted(body, manner.line)):
                outcome = self.run(body, top, replace(options, last_line=last))
                return replace(outcome, complete=False)
            outcome = self.run(body, top, options)
            if memory and not (outcome.failures and manner.is_variant):
                memory.remember(body, top, options, outcome)
        # A unit that is wanted for its call sites has been counted, or is outside the focus.
        if manner.meter and not complete:
            manner.meter.total += outcome.steps
        return outcome

    def run(
        self, body: units.Body | None, top: units.UnitResult | None, options: units.Options
    ) -> units.UnitResult:
        """The outcome of really running a unit."""
        if body is None or top is None:
            return units.check_top_level(self._program, self._module, options)
        return units.check_body(self._program, self._module, body, top, options)


def end_of_interest(block: list[ast.stmt], line: int) -> int:
    """The `last_line` that takes in the statement around a line, which may be a decorator's."""
    return max([line, *(each.lineno for each in block if first_line(each) <= line)])


def _last_wanted(body: units.Body, line: int | None) -> int | None:
    if line is None or not body.node.lineno <= line < (body.node.end_lineno or 0):
        return None
    return end_of_interest(body_of(body.node), line)


def _has_receivers(body: units.Body) -> bool:
    """Whether a function calls a method of a receiver whose class the thorough pass infers.

    That can rest on any part of any file. In other functions the thorough pass adds nothing.
    """
    annotated = {each.arg for each in parameters_of(body.node) if each.annotation}
    for node in ast.walk(body.node):
        match node:
            case ast.Call(func=ast.Attribute(value=ast.Attribute(value=ast.Name(id="self")))):
                return True
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name))) if name in annotated:
                return True
    return False

"""Runs the units of a Python file, and settles which failures stand and how sure they are."""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from willraise.analysis import grading
from willraise.analysis.python.callers import Callers
from willraise.analysis.reuse.focus import holding, in_focus
from willraise.analysis.reuse.runner import UnitRunner
from willraise.engine.checking import disturbances, muting, units
from willraise.engine.checking.checker import Failure
from willraise.engine.checking.raise_paths import path_to
from willraise.engine.checking.verdicts import Place
from willraise.engine.values.kinds import Module
from willraise.engine.values.origins import Assumption
from willraise.engine.values.run import Program

_DEEP_STEPS = 12_000
"""A failure that took longer to reach stays a warning: proving it would cost far more."""
_STRICT_STEPS = 10_000
"""With twice what a failure took, the budget for finding it again with nothing assumed."""


@dataclass
class Confirmed:
    """A failure that stands. With assumptions it is a warning."""

    failure: Failure
    body: units.Body | None
    """The function that it is in; None at the top level."""
    assumptions: frozenset[Assumption]


def check_module(
    program: Program,
    module: Module,
    options: units.Options,
    runner: UnitRunner,
    graded: bool = True,
    focus: Sequence[int] | None = None,
) -> list[Confirmed]:
    """The failures in a module. Without `graded`, no time goes on telling errors from warnings.

    With `focus`, the functions that those lines don't concern are left out.
    """
    assert module.parsed is not None
    top = runner.outcome(None, None, options)
    bodies = list(units.bodies_of(module.parsed.tree.body))
    outcomes: dict[units.Body | None, units.UnitResult] = {None: top}
    wanted = bodies if focus is None else in_focus(module.parsed, bodies, focus, top)
    for body in runner.in_turn(wanted):
        outcomes[body] = runner.outcome(body, top, options)
    # A call may fail only because of a mistake in the function that it calls.
    for body in holding(bodies, _lines_passed(module, outcomes.values())):
        outcomes[body] = outcomes.get(body) or runner.outcome(body, top, options)
    if not any(outcome.failures for outcome in outcomes.values()):
        return []

    def complete(unit: units.Body | None) -> units.UnitResult:
        if unit not in outcomes or not outcomes[unit].complete:
            outcomes[unit] = runner.outcome(unit, top, options, complete=True)
        return outcomes[unit]

    callers = Callers(module, bodies, complete)
    inner = {f.node for outcome in outcomes.values() for f in outcome.failures if _is_own(f)}

    def stands(failure: Failure, unit: units.Body | None) -> bool:
        with units.running(program, module, options) as run:
            return not (
                _repeats(failure, inner)
                or muting.follows_a_probe(run, failure)
                or (unit and callers.handle(run, failure, unit))
                or disturbances.may_undo(run, failure.verdict, module, failure.node)
            )

    confirmed = []
    for unit, outcome in list(outcomes.items()):
        failures = [failure for failure in _distinct(outcome.failures) if stands(failure, unit)]
        certain = _certain(runner, unit, top, options, failures) if graded else []
        for failure in failures:
            is_confirmed = any(_same(failure, other) for other in certain)
            named = grading.assumptions_to_name(failure.verdict, is_confirmed)
            confirmed.append(Confirmed(failure, unit, named))
    return confirmed


def _lines_passed(module: Module, outcomes: Iterable[units.UnitResult]) -> list[int]:
    """The module's lines on the way to the raises that no argument is to blame for."""
    verdicts = [f.verdict for each in outcomes for f in each.failures if f.blame.node is None]
    places = (
        Place(link.frame, link.node)
        for each in verdicts
        for link in each.raised.chain()
        if link.node
    )
    passed = [*places, *(place for each in verdicts for place in each.trace)]
    own = (place.node for place in passed if place.frame.module.file == module.file)
    return sorted({getattr(node, "lineno", 0) for node in own})


def _certain(
    runner: UnitRunner,
    body: units.Body | None,
    top: units.UnitResult,
    options: units.Options,
    failures: Sequence[Failure],
) -> list[Failure]:
    """The failures that remain when nothing is assumed, if that is in question for any."""
    doubtful = [
        f for f in failures if grading.is_worth_confirming(f.verdict) and f.steps < _DEEP_STEPS
    ]
    if not doubtful:
        return []
    last = max(getattr(failure.node, "end_lineno", 0) for failure in doubtful)
    steps = _STRICT_STEPS + 2 * max(failure.steps for failure in doubtful)
    strict = dataclasses.replace(
        options,
        strict=True,
        observers=(),
        last_line=last,
        steps=steps,
        raise_path=path_to(doubtful),
    )
    return runner.outcome(body, top, strict).failures


def _distinct(failures: Sequence[Failure]) -> Iterator[Failure]:
    """One failure for each mistake, however many passes of a loop make it."""
    seen = set()
    for failure in failures:
        site = failure.verdict.site
        key = (failure.node, failure.blame.node, site and site.node, *failure.blame.culprits[:1])
        if key not in seen:
            seen.add(key)
            yield failure


def _same(first: Failure, second: Failure) -> bool:
    return first.node is second.node and first.blame.node is second.blame.node


def _is_own(failure: Failure) -> bool:
    return failure.frame.function is not None


def _repeats(failure: Failure, inner: set[ast.AST]) -> bool:
    """Whether a call fails only because of a mistake that is reported in the function called."""
    raised = failure.verdict.raised
    places = [place.node for place in failure.verdict.trace] + [
        link.node for link in raised.chain()
    ]
    passed_in = failure.blame.node is not None
    return not passed_in and any(node in inner and node is not failure.node for node in places)

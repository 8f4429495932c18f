"""Runs the units of a Python file, and settles which failures stand and how sure they are."""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from willraise.analysis import grading
from willraise.analysis.python.callers import Callers
from willraise.analysis.reuse.focus import in_focus
from willraise.analysis.reuse.runner import UnitRunner
from willraise.engine.checking import disturbances, muting, units
from willraise.engine.checking.checker import Failure
from willraise.engine.checking.raise_paths import path_to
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
    focus: int | None = None,
) -> list[Confirmed]:
    """The failures in a module. Without `graded`, no time goes on telling errors from warnings.

    If the line `focus` is in a function, the functions that don't concern it are left out.
    """
    assert module.parsed is not None
    top = runner.outcome(None, None, options)
    bodies = list(units.bodies_of(module.parsed.tree.body))
    outcomes: dict[units.Body | None, units.UnitResult] = {None: top}
    for body in in_focus(module.parsed, bodies, focus):
        outcomes[body] = runner.outcome(body, top, options)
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
            tests = ((g.frame, g.node) for g in failure.guards if isinstance(g.node, ast.expr))
            return not (
                _repeats(failure, inner)
                or any(muting.is_probe(run, frame, test) for frame, test in tests)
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

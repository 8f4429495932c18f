"""What the failed check would have accepted, read from the comparisons that it made."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import TypeGuard

from willraise.engine.checking.verdicts import Verdict
from willraise.engine.syntax.nodes import last_name
from willraise.engine.values import containers
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import Const, Seq, Table, Value, plain
from willraise.engine.values.origins import Written
from willraise.engine.values.run import Comparison
from willraise.fixes.guesses import Number
from willraise.fixes.literals import is_writable

_ORDERINGS = ("<", "<=", ">", ">=")
_TESTS_OF_FORM = frozenset({"startswith", "endswith", "len", "match", "fullmatch", "isdigit"})


@dataclass
class Limits:
    """The tests of one value. Those nearest to the raise come first."""

    accepted: list[object] = field(default_factory=list)
    """The values that the check lets through, if it is a choice among values."""
    seen: list[object] = field(default_factory=list)
    """Whatever else the value was compared with on the way, and did not equal."""
    bounds: list[tuple[str, Number]] = field(default_factory=list)
    """Each ordering, with the value on the left."""
    tested_as: object = None
    """The value as the choice saw it, which may be in another case."""


def limits_of(verdict: Verdict, culprit: Written, value: object) -> Limits:
    """The limits on `value`, which was made from what `culprit` has written."""
    tests = [
        test
        for test in reversed(verdict.comparisons)
        if culprit in test.subject.deps
        and culprit not in test.other.deps
        and _is_form_of(_constant(test.subject), value)
    ]
    frames = [link.frame for link in verdict.raised.chain()]
    near = [test for test in tests if _is_near(test.frame, frames)]
    limits = Limits()
    for test in [*near, *tests]:
        other = _constant(test.other)
        if test.operator in _ORDERINGS and is_number(other) and is_number(_constant(test.subject)):
            limits.bounds.append((test.operator, other))
        limits.seen += _missed(test)
    limits.bounds = list(dict.fromkeys(limits.bounds))
    limits.seen = distinct(limits.seen)
    if near and _missed(near[0]) and _is_a_choice(verdict):
        own = [test for test in reversed(near) if test.frame is near[0].frame]
        # A model has no frame of its own. Its tests come last, on tuples that it makes itself.
        if verdict.guard is None and near[0].frame in frames:
            own = [*takewhile(_is_of_a_model, own[::-1])][::-1] or own[-1:]
        refused = list(_refused_in(near[0].frame))
        missed = (each for test in own for each in _missed(test))
        limits.accepted = distinct(each for each in missed if each not in refused)
        limits.tested_as = _constant(near[0].subject)
    return limits


def tested_value(verdict: Verdict, culprits: Iterable[Written]) -> Const | None:
    """The first value tested that rests on all of these."""
    needed = frozenset(culprits)
    subjects = (containers.unwrapped(test.subject) for test in verdict.comparisons)
    return next((each for each in subjects if type(each) is Const and needed <= each.deps), None)


def is_number(value: object) -> TypeGuard[Number]:
    """Whether a value is an int or a float that can be written, and not a bool."""
    return type(value) in (int, float) and is_writable(value)


def distinct(values: Iterable[object]) -> list[object]:
    """The values without repeats, where 1 is not the same as True."""
    return list({(type(value), value): value for value in values}.values())


def _constant(value: Value) -> object:
    value = containers.unwrapped(value)
    return value.value if type(value) is Const else Ellipsis


def _is_form_of(tested: object, value: object) -> bool:
    if isinstance(tested, str) and isinstance(value, str):
        return _folded(tested) == _folded(value)
    return tested is not Ellipsis and tested == value


def _folded(text: str) -> str:
    return text.strip().lower().replace("-", "_")


def _is_near(frame: Frame | None, raising: list[Frame]) -> bool:
    """Whether a test was made by a raising function, or by a helper that it called."""
    if frame is None:
        return False
    frame = frame.host or frame
    return any(each in (frame, frame.caller) for each in (f.host or f for f in raising))


def _is_of_a_model(test: Comparison) -> bool:
    return type(test.other) is Seq and not test.other.owner


def _missed(test: Comparison) -> list[object]:
    """What the value was looked for among, unless it was found."""
    if test.operator in _ORDERINGS:
        return []
    other, members = test.other, [test.other]
    if test.operator == "in" and type(other) is Table:
        members = [entry.key for entry in other.entries.values()]
    elif test.operator == "in" and type(other) is Seq:
        members = [plain(item) for item in other.items]
    values = [value for value in map(_constant, members) if is_writable(value)]
    return [] if _constant(test.subject) in values else values


def _is_a_choice(verdict: Verdict) -> bool:
    """Whether the condition at the raise could be that the value was not among some others."""
    if verdict.guard is None or not verdict.root.explicit:
        return verdict.exception != "TypeError"
    nodes = list(ast.walk(verdict.guard.node))
    called = {last_name(node) for node in nodes if isinstance(node, ast.Call)}
    if called & _TESTS_OF_FORM or any(isinstance(node, ast.Mod) for node in nodes):
        return False
    if any(isinstance(node, ast.In | ast.NotIn) for node in nodes):
        return True
    is_ordering = any(isinstance(node, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for node in nodes)
    return not is_ordering and not called & {"isinstance", "callable"}


def _refused_in(frame: Frame | None) -> Iterator[object]:
    """The constants for which a function has an `if x == ...: raise` of its own."""
    for node in ast.walk(frame.function.node) if frame and frame.function else ():
        match node:
            case ast.If(test=ast.Compare(ops=[ast.Eq() | ast.In()]), body=[*_, ast.Raise()]):
                parts = ast.walk(node.test)
                yield from (part.value for part in parts if isinstance(part, ast.Constant))

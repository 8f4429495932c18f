"""Finds out what a call's outcome rests on, of the numbers and strings that it was given.

A watched constant has no `value` of its own for a while, so any code that reads it leaves a mark,
and the outcome then holds for that very value. Only what goes through this module learns less:
that the value is positive, say.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from willraise.engine.values.kinds import Const
from willraise.engine.values.origins import NO_DEPS, Deps

NUMBERS = (int, float)
_LONGEST = 2_000
_LARGEST = 2**53
_MOST_TERMS = 400


class _Recipe(NamedTuple):
    function: Callable[..., Any]
    operands: tuple[int | Const, ...]
    """The numbers of earlier terms, and constants that aren't watched."""


class Tests(NamedTuple):
    """What a call found out about its inputs, other than by reading one whole."""

    recipes: tuple[_Recipe, ...]
    kinds: tuple[type, ...]
    read: tuple[tuple[int, str], ...]
    """The terms that were read, and how each value is spelt."""

    def terms(self, inputs: Sequence[Any]) -> list[Any] | None:
        """The value of each term for other inputs; None if the call might then go another way."""
        values = list(inputs)
        for (function, operands), kind in zip(self.recipes, self.kinds, strict=True):
            try:
                value = function(*(values[o] if isinstance(o, int) else o.value for o in operands))
            except (ArithmeticError, TypeError, ValueError):
                return None
            if type(value) is not kind or not (kind is bool or is_watchable(value)):
                return None
            values.append(value)
        return values if all(repr(values[index]) == was for index, was in self.read) else None


class Term:
    """An input, or what was computed from inputs. Several constants may stand for it."""

    def __init__(self, watch: Watch, value: Any) -> None:
        self.watch, self.index, self.value = watch, len(watch.terms), value
        self.is_read = False
        watch.terms.append(self)

    def read(self) -> Any:
        """The value, on which the outcome rests from now on."""
        self.is_read = True
        return self.value

    def attach(self, constant: Const) -> Const:
        """Makes a constant stand for this term until the watch is over."""
        del constant.value
        constant.term = self
        self.watch.constants.append(constant)
        return constant


class Watch:
    """Watches some constants for the length of a `with` block."""

    def __init__(self, inputs: Sequence[Const]) -> None:
        self.terms: list[Term] = []
        self.constants: list[Const] = []
        self.recipes: list[_Recipe] = []
        self._inputs = inputs

    def __enter__(self) -> Watch:
        for constant in self._inputs:
            Term(self, constant.value).attach(constant)
        return self

    def __exit__(self, *_: object) -> None:
        for constant in self.constants:
            assert constant.term is not None
            constant.value = constant.term.value
            del constant.term

    def read_inputs(self) -> tuple[int, ...]:
        """The positions of the inputs that were read whole."""
        return tuple(term.index for term in self.terms[: len(self._inputs)] if term.is_read)

    def tests(self) -> Tests:
        """All else that was found out so far."""
        derived = self.terms[len(self._inputs) :]
        read = tuple((term.index, repr(term.value)) for term in derived if term.is_read)
        return Tests(tuple(self.recipes), tuple(type(term.value) for term in derived), read)


def is_watchable(value: Any) -> bool:
    """Whether a host value is a short string, or a number that is quick to compute with."""
    if type(value) is str:
        return len(value) < _LONGEST
    return type(value) in NUMBERS and -_LARGEST < value < _LARGEST


def applied(function: Callable[..., Any], operands: Sequence[Const], deps: Deps) -> Const | None:
    """A pure and quick function of constants. None if none is watched, or it gives no term."""
    terms = [each.term for each in operands if each.term is not None and not each.term.is_read]
    if not terms or len((watch := terms[0].watch).terms) > _MOST_TERMS:
        return None
    try:
        value = function(
            *(each.value if each.term is None else each.term.value for each in operands)
        )
    except (ArithmeticError, TypeError, ValueError):
        return None
    if type(value) is not bool and not is_watchable(value):
        return None
    parts = (Const(each.value) if each.term is None else each.term.index for each in operands)
    watch.recipes.append(_Recipe(function, tuple(parts)))
    term = Term(watch, value)
    return Const(term.read(), deps) if type(value) is bool else term.attach(Const(value, deps))


def holds(test: Callable[..., Any], *operands: Const) -> bool:
    """Whether a pure and quick test is true of some constants."""
    answer = applied(test, operands, NO_DEPS)
    return bool(test(*(each.value for each in operands)) if answer is None else answer.value)

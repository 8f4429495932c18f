"""`math` and `operator`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from willraise.models.declaring import on_host, pure, undecided, unfollowed, words
from willraise.models.toolkit import (
    Arguments,
    Const,
    Maybe,
    Model,
    Run,
    Unknown,
    Value,
    attributes,
    branching,
    calls,
    class_of,
    comparisons,
    containers,
    error,
    is_exact,
    iteration,
    model_table,
    operators,
    subscripts,
    unknown_of,
)

_MAX_FACTOR = 1_000
_TESTS = ("isclose", "isfinite", "isinf", "isnan")
_INTEGRAL = ("ceil", "floor", "trunc", "gcd", "isqrt")
_REAL = words(
    "acos acosh asin asinh atan atan2 atanh copysign cos cosh degrees erf erfc exp expm1 fabs"
    " fmod gamma hypot ldexp lgamma log log10 log1p log2 pow radians sin sinh sqrt tan tanh"
)
_BINARY = {"and": "and_", "or": "or_"}


def _combinatorial(function: Callable[..., int]) -> Model:
    def model(run: Run, arguments: Arguments) -> Value:
        numbers = [
            getattr(containers.unwrapped(v), "value", _MAX_FACTOR) for v in arguments.values()
        ]
        if any(isinstance(number, int) and number >= _MAX_FACTOR for number in numbers):
            return undecided(run, arguments, int)
        return on_host(run, function, arguments, int)

    return model


@model_table.function("math.prod")
def _prod(run: Run, arguments: Arguments) -> Value:
    if len(arguments.args) != 1 or not arguments.exact:
        return undecided(run, arguments)
    items = iteration.elements(run, arguments.args[0])
    if not is_exact(items):
        return undecided(run, arguments)
    product = arguments.keywords.get("start", Const(1))
    for item in items:
        run.step()
        product = operators.binary(run, "*", product, item)
    return product


def _index(run: Run, value: Value) -> Value:
    inner = containers.unwrapped(value)
    if type(inner) is Const and isinstance(inner.value, int):
        return Const(int(inner.value), inner.deps)
    method, cls = attributes.special(run, value, "__index__"), class_of(value)
    if type(value) is Unknown or type(method) is Maybe or cls is None:
        run.doubts += 1
        return unknown_of(int, value.deps)
    if method is None:
        message = f"{cls.name!r} object cannot be interpreted as an integer"
        raise error(run, TypeError, message, value.deps)
    return calls.invoke(run, method)


def _operator(name: str, count: int, operation: Callable[..., Value], *first: Any) -> None:
    def model(run: Run, arguments: Arguments) -> Value:
        if len(arguments.args) != count or arguments.keywords or not arguments.exact:
            return unfollowed(run, arguments)
        return operation(run, *first, *arguments.args)

    model_table.function(f"operator.{name}", f"_operator.{name}")(model)


def _any_index(run: Run, value: Value) -> Value:
    return branching.any_of(run, containers.options_of(value), lambda one: _index(run, one))


for _name in ("pi", "e", "tau", "inf", "nan"):
    model_table.attribute(Const(getattr(math, _name)), f"math.{_name}")
for _names, _kind in ((_TESTS, bool), (_INTEGRAL, int), (_REAL, float), (("frexp", "modf"), tuple)):
    for _name in _names:
        model_table.function(f"math.{_name}")(pure(getattr(math, _name), _kind))
for _name in ("factorial", "comb", "perm", "lcm"):
    model_table.function(f"math.{_name}")(_combinatorial(getattr(math, _name)))
for _symbol, (_, _name) in operators.BINARY.items():
    _operator(_BINARY.get(_name, _name), 2, operators.binary, _symbol)
for _symbol, _ordering in comparisons.ORDERINGS.items():
    _operator(_ordering[1].strip("_"), 2, comparisons.compare, _symbol)
_operator("getitem", 2, subscripts.get_item)
_operator("index", 1, _any_index)

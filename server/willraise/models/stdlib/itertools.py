"""`itertools`. The host arranges the elements, which it needn't look into."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from typing import Any

from willraise.models.declaring import optional, words
from willraise.models.toolkit import (
    MAX_ITEMS,
    Arguments,
    Builtin,
    Const,
    Failing,
    Items,
    Iterator,
    Many,
    Model,
    Run,
    Unknown,
    Value,
    containers,
    forgetting,
    host,
    is_exact,
    iteration,
    model_table,
    operators,
    plain,
)

_MAX_CELLS = MAX_ITEMS // 4
_MAX_WIDTH = 64


def _vague(run: Run, arguments: Arguments) -> Value:
    """An iterator of unknown elements, which may be or hold those of the arguments."""
    run.doubts += 1
    element = Unknown(arguments.deps, why="an element of an iterator that isn't followed")
    values = arguments.values()
    element.aliases = forgetting.mutable_boxes(
        [*values, *(child for value in values for child in containers.children_of(value))]
    )
    for value in values:
        if not containers.children_of(value):
            forgetting.forget(run, value)
    return iteration.iterator(run, [Many(element)])


def _column(run: Run, iterable: Value) -> Items | None:
    """The elements, if they and their order are known. What an iterator has left is unknown."""
    items = iteration.stream(run, iterable)
    if type(iterable) is Iterator:
        forgetting.forget(run, iterable)
    fails = any(type(item) is Failing for item in items[-1:])
    return items if is_exact(items) and not fails and not iteration.is_unordered(iterable) else None


def _arranging(function: Callable[..., Iterable[Any]], iterables: int | None) -> Model:
    """A model of a function of this many iterables, or of any number, and then of numbers."""

    def model(run: Run, arguments: Arguments) -> Value:
        sources = arguments.args[:iterables]
        options = [*arguments.args[len(sources) :], *arguments.keywords.values()]
        repeated = len({id(one) for one in sources}) < len(sources) and Iterator in map(
            type, sources
        )
        if not arguments.exact or repeated or not all(map(_is_small, options)):
            return _vague(run, arguments)
        columns = [_column(run, source) for source in sources]
        if None in columns:
            return _vague(run, arguments)
        numbers = [host.to_host(value) for value in arguments.args[len(sources) :]]
        keywords = {name: host.to_host(value) for name, value in arguments.keywords.items()}
        try:
            rows = list(itertools.islice(function(*columns, *numbers, **keywords), _MAX_CELLS))
        except (TypeError, ValueError) as problem:
            raise host.translated(run, problem, arguments.deps) from None
        run.step(len(rows) // 4)
        if len(rows) == _MAX_CELLS:
            return _vague(run, arguments)
        return iteration.iterator(run, [_element(run, row) for row in rows])

    return model


def _is_small(value: Value) -> bool:
    return type(value) is Const and (not isinstance(value.value, int) or value.value <= _MAX_WIDTH)


def _element(run: Run, row: Any) -> Value:
    if isinstance(row, tuple):
        return containers.make_tuple(run, [_element(run, part) for part in row])
    return row if isinstance(row, Value) else Const(row)


def _chain(run: Run, arguments: Arguments) -> Value:
    if not arguments.exact or arguments.keywords:
        return _vague(run, arguments)
    sources = arguments.args

    def produce(run: Run) -> Items:
        items: list[Value] = []
        for source in sources:
            items += iteration.stream(run, source)
            if items and type(items[-1]) is Failing:
                break
        return containers.bounded(tuple(items))

    if any(type(source) is Iterator and not source.view for source in sources):
        result = iteration.iterator(run, produce(run))
        for source in sources:
            if type(source) is Iterator:
                forgetting.forget(run, source)
    else:
        result = iteration.iterator(run, produce)
    result.shuffled = any(map(iteration.is_unordered, sources))
    return result


def _from_iterable(run: Run, arguments: Arguments) -> Value:
    sources = _column(run, arguments.args[0]) if len(arguments.args) == 1 else None
    return _vague(run, arguments) if sources is None else _chain(run, Arguments(list(sources)))


@model_table.function("itertools.tee")
def _tee(run: Run, arguments: Arguments) -> Value:
    count = optional(arguments, 1, "n", Const(2))
    if not arguments.args or type(count) is not Const or count.value not in range(_MAX_WIDTH):
        return _vague(run, arguments)
    items = _column(run, arguments.args[0])
    copies = (
        _vague(run, arguments) if items is None else iteration.iterator(run, items)
        for _ in range(int(count.value))
    )
    return containers.make_tuple(run, copies)


@model_table.function("itertools.repeat")
def _repeat(run: Run, arguments: Arguments) -> Value:
    value, times = plain(arguments.get(0, "object") or Unknown()), optional(arguments, 1, "times")
    if type(times) is Const and type(times.value) is int and times.value <= _MAX_CELLS:
        return iteration.iterator(run, [value] * times.value)
    return iteration.iterator(run, [Many(value)])


@model_table.function("itertools.accumulate")
def _accumulate(run: Run, arguments: Arguments) -> Value:
    items = (
        _column(run, arguments.args[0])
        if len(arguments.values()) == len(arguments.args) == 1
        else None
    )
    if items is None or not arguments.exact or any(type(item) is not Const for item in items):
        return _vague(run, arguments)
    if not all(isinstance(getattr(item, "value", None), int | float) for item in items):
        return _vague(run, arguments)
    sums = itertools.accumulate(items, lambda total, item: operators.binary(run, "+", total, item))
    return iteration.iterator(run, sums)


_CHAIN = Builtin("itertools.chain", _chain)
_CHAIN.slots["from_iterable"] = Builtin("chain.from_iterable", _from_iterable)
model_table.attribute(_CHAIN, "itertools.chain")
for _name in ("product", "zip_longest"):
    model_table.function(f"itertools.{_name}")(_arranging(getattr(itertools, _name), None))
for _name in [
    "islice",
    "pairwise",
    "permutations",
    "combinations",
    "combinations_with_replacement",
]:
    model_table.function(f"itertools.{_name}")(_arranging(getattr(itertools, _name), 1))
for _name in words("batched compress count cycle dropwhile filterfalse groupby starmap takewhile"):
    model_table.function(f"itertools.{_name}")(_vague)

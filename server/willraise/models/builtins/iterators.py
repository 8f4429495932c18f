"""The builtins that take iterables."""

from __future__ import annotations

import types
from collections.abc import Callable

from willraise.models.builtins.wrappers import Plain, as_model, builtin
from willraise.models.toolkit import (
    CONTENT,
    Arguments,
    Const,
    Failing,
    Instance,
    Items,
    Iterator,
    Many,
    Maybe,
    Raised,
    Run,
    Seq,
    Unknown,
    Value,
    attributes,
    boolean,
    branching,
    calls,
    comparisons,
    conditions,
    containers,
    deps_of,
    error,
    forgetting,
    host,
    host_class,
    is_exact,
    is_none,
    iteration,
    join_all,
    model_table,
    operators,
    plain,
    pythons,
    skipping,
    stale_iterators,
    unknown_of,
)


def iterator_class(kind: type) -> Callable[[Plain], Plain]:
    """Registers `function(run, ...)` as what calling a class such as `zip` does."""

    def register(function: Plain) -> Plain:
        model = as_model(function)
        host_class(kind).construct = lambda run, _, arguments: model(run, arguments)
        return function

    return register


@builtin("iter", spread=True)
def iterate(run: Run, value: Value, /) -> Value:
    """`iter(value)`."""
    if type(value) is Iterator and not value.view:
        return value
    if type(value) is Instance and value.payload is None:
        method = attributes.special(run, value, "__iter__")
        if method is not None and not is_none(method):
            return calls.invoke(run, method)
    return _over(run, iteration.stream(run, value), value)


@builtin("next", spread=True)
def _next(run: Run, iterator: Value, default: Value | None = None, /) -> Value:
    if type(iterator) is not Iterator or iterator.view:
        run.doubts += 1
        forgetting.forget(run, iterator)
        return Unknown(iterator.deps, why="the next element of an unknown iterator")
    items = iteration.remaining(run, iterator)
    frame = iterator.frame
    if frame is not None and frame.function is not None and run.frame.checked and items:
        # The generator has been run to its end, while the real one waits at a `yield`.
        doubts, given = run.doubts, Arguments([plain(value) for value in frame.slots.values()])
        skipping.skip(run, frame.function, given, "is suspended")
        run.doubts = doubts
    sure = next((i for i, item in enumerate(items) if type(item) not in (Maybe, Many)), None)
    if sure == 0 and type(items[0]) is Failing:
        raise items[0].raised
    if sure == 0 and not iterator.shuffled:
        run.state.write(iterator, CONTENT, items[1:])
        return items[0]
    if not items:
        if default is None:
            raise error(run, StopIteration, "")
        return default
    run.doubts += 1
    values = [item for item in items if type(item) is not Failing]
    run.state.write(iterator, CONTENT, tuple(Many(plain(item)) for item in values))
    first = values if sure is None or iterator.shuffled else values[: sure + 1]
    return join_all([*map(plain, first), *([default] if default and sure is None else [])])


model_table.method((type(iter([])), types.GeneratorType), "__next__")(as_model(_next))
model_table.method((type(iter([])), types.GeneratorType), "__iter__")(as_model(iterate))


@iterator_class(enumerate)
def _enumerate(run: Run, iterable: Value, start: Value | None = None) -> Value:
    start = start or Const(0)
    known = (
        type(start) is Const and type(start.value) is int and not iteration.is_unordered(iterable)
    )
    pairs: list[Value] = []
    for index, item in enumerate(iteration.stream(run, iterable)):
        known = known and type(item) is not Many
        number = Const(start.value + index) if known and type(start) is Const else unknown_of(int)
        known = known and type(item) is not Maybe
        pair = Seq(run.state, tuple, (number, plain(item)))
        pairs.append(item if type(item) is Failing else _like(item, pair))
    return _over(run, tuple(pairs), iterable)


@iterator_class(zip)
def _zip(run: Run, *iterables: Value, strict: Value | None = None) -> Value:
    for lazy in iterables:
        if type(lazy) is Iterator and not lazy.view:
            iteration.remaining(run, lazy)
    columns = [iteration.elements(run, iterable) for iterable in iterables]
    shared = len({id(value) for value in iterables if type(value) is Iterator}) < sum(
        type(value) is Iterator for value in iterables
    )
    if shared or not all(map(is_exact, columns)) or any(map(iteration.is_unordered, iterables)):
        run.doubts += 1
        for value in iterables:
            if type(value) is Iterator:
                forgetting.forget(run, value)
        row = tuple(join_all(map(plain, columns[0] if shared else items)) for items in columns)
        some = [Many(Seq(run.state, tuple, row))] if shared or all(columns) else []
        return stale_iterators.watch(iteration.iterator(run, some), iterables)
    rows: list[Value] = [Seq(run.state, tuple, row) for row in zip(*columns, strict=False)]
    for value, items in zip(iterables, columns, strict=True):
        if type(value) is Iterator and not value.view and len(items) > len(rows):
            run.state.write(value, CONTENT, tuple(map(Maybe, items[len(rows) :])))
    if len(set(map(len, columns))) > 1 and strict is not None:
        if conditions.truth(run, strict):
            other = next(i for i, items in enumerate(columns) if len(items) != len(columns[0]))
            relation = "shorter" if len(columns[other]) < len(columns[0]) else "longer"
            earlier = "argument 1" if other == 1 else f"arguments 1-{other}"
            message = f"zip() argument {other + 1} is {relation} than {earlier}"
            rows.append(Failing(error(run, ValueError, message, deps_of(iterables))))
        run.doubts += 1
    return stale_iterators.watch(iteration.iterator(run, rows), iterables)


@iterator_class(reversed)
def _reversed(run: Run, sequence: Value, /) -> Value:
    if type(sequence) is Instance and sequence.payload is None:
        return iteration.iterator(run, iteration.unknown_items(run, sequence))
    return _over(run, iteration.elements(run, sequence)[::-1], sequence)


@iterator_class(map)
def _map(run: Run, function: Value, iterable: Value, /, *more: Value) -> Value:
    rows = _zip(run, iterable, *more) if more else iterable
    items = iteration.stream(run, rows)

    def apply(run: Run, item: Value) -> Value:
        args = list(item.items) if more and type(item) is Seq else [item]
        return calls.call(run, function, Arguments(args))

    return _lazily(
        run,
        items,
        iterable,
        lambda run, part: iteration.map_items(run, part, lambda i: apply(run, i)),
    )


@iterator_class(filter)
def _filter(run: Run, function: Value, iterable: Value, /) -> Value:
    def keep(run: Run, part: Items) -> Items:
        def test(item: Value) -> Value:
            result = item if is_none(function) else calls.invoke(run, function, item)
            return boolean(conditions.truth(run, result))

        verdicts = [plain(verdict) for verdict in iteration.map_items(run, part, test)]
        if verdicts and type(verdicts[0]) is Const:
            return part if verdicts[0].value else ()
        return part if type(part[0]) in (Maybe, Many, Failing) else (Maybe(part[0]),)

    return _lazily(run, iteration.stream(run, iterable), iterable, keep)


@builtin("any", spread=True)
def _any(run: Run, iterable: Value, /) -> Value:
    return _search(run, iterable, True)


@builtin("all", spread=True)
def _all(run: Run, iterable: Value, /) -> Value:
    return _search(run, iterable, False)


@builtin("sum", spread=True)
def _sum(run: Run, iterable: Value, /, start: Value | None = None) -> Value:
    total = start or Const(0)
    items = iteration.elements(run, iterable)
    for item in items:
        run.step()
        if type(item) is Many:
            run.doubts += 1
            return Unknown(deps_of(map(plain, items)))
        if type(item) is Maybe:
            total = _add_perhaps(run, total, plain(item))
        else:
            total = operators.binary(run, "+", total, item)
    return _compensated(run, total, start, items)


def _compensated(run: Run, total: Value, start: Value | None, items: Items) -> Value:
    """From Python 3.12 on, `sum` makes up for the rounding of floats."""
    parts = containers.options_of(total)
    is_float = any(type(getattr(part, "value", None)) in (float, complex) for part in parts)
    if not is_float or len(items) + (start is not None) < 3:
        return total
    if run.program.sources.environment.python_version < (3, 12):
        return total
    given = Arguments([containers.make_list(run, items), start or Const(0)])
    return host.apply(run, sum, given) if pythons.is_hosts(run) else Unknown(total.deps)


@builtin("sorted", spread=True)
def sort(
    run: Run, iterable: Value, /, *, key: Value | None = None, reverse: Value | None = None
) -> Value:
    """`sorted(iterable, key=key, reverse=reverse)`."""
    items = iteration.elements(run, iterable)
    order = _order(run, items, key, conditions.truth(run, reverse) if reverse else False)
    result = containers.make_list(run, items if order is None else (items[i] for i in order))
    result.shuffled, result.deps = order is None and len(items) > 1, iterable.deps
    return result


def _extreme(name: str) -> None:
    @builtin(name)
    def extreme(
        run: Run,
        first: Value,
        /,
        *rest: Value,
        key: Value | None = None,
        default: Value | None = None,
    ) -> Value:
        items = (first, *rest) if rest else iteration.elements(run, first)
        if not items:
            if default is None:
                raise error(run, ValueError, f"{name}() arg is an empty sequence", first.deps)
            return default
        if len(items) == 2 and key is None and is_exact(items):
            test = comparisons.compare(run, ">" if name == "max" else "<", items[1], items[0])
            outcome = conditions.truth(run, test)
            return join_all(items) if outcome is None else items[outcome]
        order = _order(run, items, key, name == "max")
        if order is None:
            return join_all([*map(plain, items), *([default] if default else [])])
        return items[order[0]]


def _add_perhaps(run: Run, total: Value, item: Value) -> Value:
    return branching.either(run, lambda: operators.binary(run, "+", total, item), lambda: total)


def _order(run: Run, items: Items, key: Value | None, reverse: bool | None) -> list[int] | None:
    """The indices of the items in sorted order; None if that isn't known."""
    keys = items
    if key is not None and not is_none(key):
        keys = iteration.map_items(run, items, lambda item: calls.invoke(run, key, item))
    try:
        if reverse is None or not is_exact(keys) or len(keys) != len(items):
            raise host.NotKnown
        known = [host.to_host(value) for value in keys]
    except (host.NotKnown, TypeError):
        run.doubts += 1
        return None
    run.step(len(known) // 4)
    try:
        return sorted(range(len(known)), key=known.__getitem__, reverse=reverse)
    except TypeError as problem:
        raise host.translated(run, problem, deps_of(keys)) from None


def _search(run: Run, iterable: Value, wanted: bool) -> Value:
    """Whether some element's truth is `wanted`, as `any` and `all` ask."""
    deps, unsure = iterable.deps, False
    items = iteration.stream(run, iterable)
    if type(iterable) is Iterator and not iterable.view:
        run.state.write(iterable, CONTENT, (Many(Unknown(why="partly used")),))
    for item in items:
        if type(item) is Failing:
            if not unsure:
                raise item.raised
            run.doubts += 1
            return Const(wanted, deps)
        value = plain(item)
        outcome = conditions.truth(run, value)
        if outcome is wanted and value is item:
            return Const(wanted, value.deps)
        unsure = unsure or outcome is not (not wanted)
        deps |= value.deps
    return boolean(None if unsure else not wanted, deps)


def _like(item: Value, value: Value) -> Value:
    return Maybe(value) if type(item) is Maybe else Many(value) if type(item) is Many else value


def _over(run: Run, items: Items, source: Value) -> Iterator:
    iterator = iteration.iterator(run, items)
    iterator.shuffled = iteration.is_unordered(source)
    return stale_iterators.watch(iterator, [source])


def _lazily(run: Run, items: Items, source: Value, step: Callable[[Run, Items], Items]) -> Value:
    """An iterator that applies `step` to each element in turn, when it is first used."""

    def produce(run: Run) -> Items:
        results: list[Value] = []
        frame, guard = run.frame, run.guard
        try:
            for item in (Many(Unknown()),) if stale_iterators.is_stale(iterator) else items:
                results += step(run, (item,))
        except Raised as raised:
            run.frame, run.guard = frame, guard
            results.append(Failing(raised))
        return tuple(results)

    iterator = iteration.iterator(run, produce)
    iterator.shuffled = iteration.is_unordered(source)
    return stale_iterators.watch(iterator, [source])


_extreme("min")
_extreme("max")

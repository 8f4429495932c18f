"""The elements of anything that can be iterated."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from willraise.engine.effects import forgetting
from willraise.engine.interpreter import calls
from willraise.engine.objects import attributes
from willraise.engine.values import branching, containers, stale_iterators
from willraise.engine.values.builtin_classes import class_of, host_class, unknown_of
from willraise.engine.values.joins import join_all, join_items, join_slot
from willraise.engine.values.kinds import (
    CONTENT,
    NONE,
    Const,
    Failing,
    Instance,
    Items,
    Iterator,
    Many,
    Maybe,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    is_exact,
    is_none,
    plain,
)
from willraise.engine.values.raising import error
from willraise.engine.values.run import MAX_ITEMS, Run

ITERATOR = host_class(type(iter([])))
ITERATOR.is_one_of_many, ITERATOR.name = True, "iterator"


def elements(run: Run, value: Value) -> Items:
    """Every element. An iterator is used up, and raises if it would on the way."""
    if type(value) is Iterator and not value.view and CONTENT not in value.slots:
        run.state.write(value, CONTENT, value.produce(run))
    items = stream(run, value)
    if items and type(items[-1]) is Failing:
        raise items[-1].raised
    return items


def stream(run: Run, value: Value) -> Items:
    """The elements, the last of which is a `Failing` if the iterator raises at that point."""
    if type(value) is Seq:
        return value.items
    if type(value) is Table:
        return containers.entry_items(value, "key")
    if type(value) is Iterator:
        items = remaining(run, value)
        if not value.view:
            run.state.write(value, CONTENT, ())
        return items
    if type(value) is Const and isinstance(value.value, str | bytes | range):
        return _characters(run, value)
    if type(value) is Union:
        return _of_union(run, value)
    if type(value) is Unknown and (value.cls is None or value.cls.host is None or not value.exact):
        return unknown_items(run, value)
    return _by_protocol(run, value)


def remaining(run: Run, iterator: Iterator) -> Items:
    """What an iterator has left, without using it up."""
    if iterator.view:
        return iterator.slots[CONTENT] if CONTENT in iterator.slots else iterator.produce(run)
    if CONTENT not in iterator.slots:
        _start(run, iterator)
    if iterator.reads and stale_iterators.is_stale(iterator):
        forgetting.forget(run, iterator)
    items: Items = iterator.slots[CONTENT]
    return items


def _start(run: Run, iterator: Iterator) -> None:
    state = run.state
    mark = state.mark()
    items = iterator.produce(run)
    # All of its work is done now, but the program will see it done one element at a time.
    for (box, key), old in state.written_since(mark).items():
        if not state.existed_at(box, mark) or box.slots.get(key) is old:
            continue
        if key == CONTENT:
            joined = (
                join_slot(box, key, old, box.slots[key]) if box.owner != state.identity else None
            )
            state.write(box, key, joined or forgetting.unknown_content(box))
        elif key.isidentifier():
            unknown = Unknown(why="changed by a generator that may not have finished")
            state.write(box, key, join_slot(box, key, old, unknown))
    state.write(iterator, CONTENT, items)
    stale_iterators.watch_code(iterator)


def iterator(run: Run, produce: Callable[[Run], Items] | Iterable[Value]) -> Iterator:
    """A new iterator over these elements, or over those that `produce` gives on first use."""
    if callable(produce):
        return Iterator(run.state, ITERATOR, produce)
    items = tuple(produce)
    return Iterator(run.state, ITERATOR, lambda _: items)


def is_unordered(value: Value) -> bool:
    """Whether the order of a value's elements is arbitrary."""
    value = containers.unwrapped(value)
    if type(value) is Table:
        return value.kind is not dict and len(value.entries) > 1
    return bool(getattr(value, "shuffled", False))


def unknown_items(run: Run, value: Value) -> Items:
    """Any number of unknown elements."""
    run.doubts += 1
    element = Unknown(value.deps, why=getattr(value, "why", "an unknown iterable"))
    if type(value) is Unknown:
        element.native, element.aliases = value.native, value.aliases
        if value.cls is host_class(str):
            element.cls = value.cls
    return (Many(element),)


def unpack(run: Run, value: Value, count: int, star: int | None) -> list[Value]:
    """The values for `count` targets, of which the one at index `star` takes the rest."""
    items = elements(run, value)
    needed = count - (star is not None)
    if not is_exact(items) or is_unordered(value):
        run.doubts += 1
        anything = join_all(map(plain, items))
        known = 0 if is_unordered(value) else _exact_start(items)
        return [
            unknown_of(list, value.deps)
            if index == star
            else items[index]
            if index < known and (star is None or index < star)
            else plain(Many(anything))
            for index in range(count)
        ]
    if len(items) < needed:
        expected = f"at least {needed}" if star is not None else needed
        message = f"not enough values to unpack (expected {expected}, got {len(items)})"
        raise error(run, ValueError, message, value.deps)
    if star is None:
        if len(items) > count:
            message = f"too many values to unpack (expected {count})"
            raise error(run, ValueError, message, value.deps)
        return list(items)
    end = len(items) - (count - star - 1)
    return [*items[:star], containers.make_list(run, items[star:end]), *items[end:]]


def map_items(run: Run, items: Items, change: Callable[[Value], Value]) -> Items:
    """Each element changed, in a way that has no other effect but perhaps to raise."""
    result: list[Value] = []
    for item in items:
        run.step()
        if type(item) is Failing:
            result.append(item)
        elif type(item) is Maybe or type(item) is Many:
            changed: list[Value] = []
            branching.perhaps(run, lambda: changed.append(change(plain(item))))  # noqa: B023
            result.extend(map(type(item), changed))
        else:
            result.append(change(item))
    return tuple(result)


def _exact_start(items: Items) -> int:
    return next((i for i, item in enumerate(items) if type(item) in (Maybe, Many)), len(items))


def _characters(run: Run, value: Const) -> Items:
    sequence = value.value
    if len(sequence[: MAX_ITEMS + 1]) > MAX_ITEMS:
        kind = str if isinstance(sequence, str) else int
        return (Const(sequence[0], value.deps), Many(unknown_of(kind, value.deps)))
    run.step(len(sequence) // 8)
    return tuple(Const(part, value.deps) for part in sequence)


def _of_union(run: Run, union: Union) -> Items:
    found: list[Items] = []

    def collect(option: Value) -> Value:
        found.append(elements(run, option))
        return NONE

    branching.each_option(run, union, collect)
    items = found[0]
    for other in found[1:]:
        items = join_items(items, other)
    return items


def _by_protocol(run: Run, value: Value) -> Items:
    method = attributes.special(run, value, "__iter__")
    if method is None or is_none(method):
        if method is not None or attributes.special(run, value, "__getitem__") is None:
            cls = class_of(value)
            raise error(run, TypeError, f"{cls and cls.name!r} object is not iterable", value.deps)
        return unknown_items(run, value)
    if type(method) is Maybe or type(value) is Unknown or type(value) is Const:
        return unknown_items(run, value)
    result = calls.invoke(run, method)
    if type(result) is Instance:
        # An object with `__next__` changes as it is used.
        forgetting.forget(run, result)
        return unknown_items(run, result)
    return stream(run, result)

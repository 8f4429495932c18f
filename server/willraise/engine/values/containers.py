"""Making lists, tuples and dicts, and looking at what containers hold."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping

from willraise.engine.values.kinds import (
    CONTENT,
    OTHER_KEYS,
    Box,
    Const,
    Entries,
    Entry,
    Instance,
    Items,
    Many,
    Maybe,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    plain,
)
from willraise.engine.values.origins import NO_DEPS, Deps
from willraise.engine.values.run import MAX_ITEMS, Run


def make_list(run: Run, items: Iterable[Value], deps: Deps = NO_DEPS) -> Seq:
    """A new list."""
    return Seq(run.state, list, bounded(tuple(items)), deps)


def make_tuple(run: Run, items: Iterable[Value], deps: Deps = NO_DEPS) -> Seq:
    """A new tuple."""
    return Seq(run.state, tuple, bounded(tuple(items)), deps)


def make_dict(run: Run, values: Mapping[str, Value] | None = None) -> Table:
    """A new dict with string keys."""
    entries: Entries = {key: Entry(Const(key), value) for key, value in (values or {}).items()}
    return Table(run.state, dict, entries)


def bounded(items: Items) -> Items:
    """The items, or unknown ones if there are too many to keep."""
    if len(items) <= MAX_ITEMS:
        return items
    return (items[0], Many(Unknown(why="a long sequence")))


def unwrapped(value: Value) -> Value:
    """The builtin value inside an instance of a builtin's subclass; else the value."""
    return value.payload if type(value) is Instance and value.payload is not None else value


def options_of(value: Value) -> Items:
    """The values that this may be."""
    return value.options if type(value) is Union else (value,)


def with_other_keys(entries: Entries, value: Value) -> Entries:
    """The entries, and any number of unknown keys."""
    return {**entries, OTHER_KEYS: Entry(Unknown(), value, False)}


def entry_items(table: Table, part: str) -> Items:
    """A table's keys or values, as the elements of a sequence. `part` is "key" or "value"."""
    return tuple(
        like_entry(hashed, entry, getattr(entry, part)) for hashed, entry in table.entries.items()
    )


def like_entry(hashed: Hashable, entry: Entry, value: Value) -> Value:
    """An element that is there as surely and as often as the entry is."""
    if entry.certain:
        return value
    return Many(value) if hashed is OTHER_KEYS else Maybe(value)


def size_range(items: Items) -> tuple[int, int | None]:
    """The least and the greatest number of elements; None for no bound."""
    least = sum(type(item) is not Maybe and type(item) is not Many for item in items)
    return least, None if any(type(item) is Many for item in items) else len(items)


def deep_deps(value: Value, depth: int = 4) -> Deps:
    """What a value and the values inside it rest on."""
    deps = value.deps
    if depth:
        for child in dict.fromkeys(children_of(value)):
            more = deep_deps(child, depth - 1) if type(child) is not Const else child.deps
            if more and not more <= deps:
                deps = deps | more
    return deps


def is_small(value: Value) -> bool:
    """Whether a container is cheap to walk. One that holds another many times may not be."""
    left, waiting = 4 * MAX_ITEMS, [value]
    while waiting and left > 0:
        children = children_of(waiting.pop())
        left -= len(children)
        waiting += [child for child in children if type(child) is Seq or type(child) is Table]
    return left > 0


def children_of(value: Value) -> list[Value]:
    """The values directly inside a container, an instance or a union."""
    if type(value) is Seq:
        return [plain(item) for item in value.items]
    if type(value) is Table:
        return [part for entry in value.entries.values() for part in (entry.key, entry.value)]
    if type(value) is Instance:
        children = [plain(slot) for slot in value.slots.values() if isinstance(slot, Value)]
        return children if value.payload is None else [*children, value.payload]
    return list(value.options) if type(value) is Union else []


def is_open(box: Box) -> bool:
    """Whether a list or a table may hold more than is known."""
    content = box.slots[CONTENT]
    return OTHER_KEYS in content if type(box) is Table else Many in map(type, content)

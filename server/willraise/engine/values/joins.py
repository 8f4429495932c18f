"""What is known where two paths meet."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any

from willraise.engine.values import builtin_classes, watches
from willraise.engine.values.kinds import (
    CONTENT,
    OTHER_KEYS,
    Bound,
    Box,
    Class,
    Const,
    Deferred,
    Entries,
    Entry,
    Items,
    Many,
    Maybe,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    deps_of,
    is_exact,
    plain,
    with_deps,
)
from willraise.engine.values.origins import MOST_DEPS

MAX_OPTIONS = 8
MAX_UNCERTAIN_ITEMS = 2000


def join(first: Value, second: Value) -> Value:
    """A value that stands for either."""
    if first is second:
        return first
    if type(first) is Const and type(second) is Const and same_constant(first, second):
        return with_deps(first, second.deps)
    if isinstance(first, Deferred) or isinstance(second, Deferred):
        return first.or_else(second) if isinstance(first, Deferred) else join(second, first)
    for bare, other in ((first, second), (second, first)):
        is_plain = type(other) is Const or (type(other) is Unknown and not other.aliases)
        if is_plain and type(bare) is Unknown and _is_bare(bare):
            return Unknown(bare.deps | other.deps if other.deps else bare.deps, why=bare.why)
    if type(first) is Seq and type(second) is Seq and _alike_tuples(first, second):
        items = tuple(map(join, first.items, second.items))
        return Seq(None, tuple, items, first.deps | second.deps)
    options = list(first.options) if type(first) is Union else [first]
    for option in second.options if type(second) is Union else (second,):
        _add_option(options, option)
    if len(options) > MAX_OPTIONS or any(is_vague(option) for option in options):
        return _either_unknown(options)
    return options[0] if len(options) == 1 else Union(tuple(options))


def join_all(values: Iterable[Value]) -> Value:
    """A value that stands for any of them; unknown if there are none."""
    result: Value | None = None
    for value in values:
        result = value if result is None else join(result, value)
    return result or Unknown()


def join_slot(box: Box, key: str, first: Any, second: Any) -> Any:
    """Joins two contents of a slot, where None is an empty slot."""
    if first is second:
        return first
    if key == CONTENT:
        if first is None or second is None:
            return (Many(Unknown(why="an iterator used on one path")),)
        return join_entries(first, second) if type(box) is Table else join_items(first, second)
    if first is None or second is None:
        value = second if first is None else first
        # Reading an unbound local raises, so any path that goes on had it bound.
        return value if type(value) is Maybe or getattr(box, "local", False) else Maybe(value)
    if type(first) is Maybe or type(second) is Maybe:
        return Maybe(join(_bare(first), _bare(second)))
    return join(first, second)


def join_items(first: Items, second: Items) -> Items:
    """Joins two versions of a list, keeping what both start with."""
    shared = common_start(first, second)
    rest, other = first[shared:], second[shared:]
    if len(rest) == len(other) and is_exact(rest) and is_exact(other):
        return first[:shared] + tuple(map(join, rest, other))
    if len(rest) + len(other) > MAX_UNCERTAIN_ITEMS or _is_anything(rest) or _is_anything(other):
        anything = [Unknown(why="a list that changes in unknown ways"), *map(plain, rest + other)]
        return (*first[:shared], Many(_either_unknown(anything)))
    return first[:shared] + _interleaved(rest, other)


def join_entries(first: Entries, second: Entries) -> Entries:
    """Joins two versions of a dict or set."""
    joined: Entries = {}
    for key, entry in first.items():
        other = second.get(key)
        if other is None:
            joined[key] = _one_sided(entry, second)
        elif other is entry:
            joined[key] = entry
        else:
            value = join(entry.value, other.value)
            joined[key] = Entry(entry.key, value, entry.certain and other.certain)
    for key, entry in second.items():
        if key not in first:
            joined[key] = _one_sided(entry, first)
    return joined


def common_start(first: Items, second: Items) -> int:
    """How many leading elements are the same objects."""
    length = min(len(first), len(second))
    if first[:length] == second[:length]:
        return length
    return next(index for index in range(length) if first[index] is not second[index])


def same_constant(first: Const, second: Const) -> bool:
    """Whether two constants can't be told apart."""
    if first.term or second.term:
        return first.kind is second.kind and watches.holds(operator.eq, first, second)
    a, b = first.value, second.value
    return a is b or (type(a) is type(b) and bool(a == b))


def _is_anything(items: Items) -> bool:
    return bool(items) and type(items[0]) is Many and is_vague(items[0].value)


def _interleaved(first: Items, second: Items) -> Items:
    """Items of which each of the two is a part. What only one of them has is optional."""
    places = {id(_bare(item)): index for index, item in enumerate(second)}
    result: list[Value] = []
    position = 0
    for item in first:
        index = places.get(id(_bare(item)), -1)
        if index < position:
            result.append(_optional(item))
            continue
        result += map(_optional, second[position:index])
        result.append(second[index] if type(second[index]) is Maybe else item)
        position = index + 1
    return (*result, *map(_optional, second[position:]))


def _one_sided(entry: Entry, other: Entries) -> Entry:
    rest = other.get(OTHER_KEYS)
    if rest is not None:
        return Entry(entry.key, join(entry.value, rest.value), False)
    return Entry(entry.key, entry.value, False) if entry.certain else entry


def _bare(item: Value) -> Value:
    return item.value if type(item) is Maybe else item


def _optional(item: Value) -> Value:
    return item if type(item) is Maybe or type(item) is Many else Maybe(item)


def _alike_tuples(first: Seq, second: Seq) -> bool:
    return (
        first.kind is tuple
        and second.kind is tuple
        and not (first.shuffled or second.shuffled)
        and len(first.items) == len(second.items)
        and is_exact(first.items)
        and is_exact(second.items)
    )


def _add_option(options: list[Value], new: Value) -> None:
    for index, old in enumerate(options):
        if old is new:
            return
        if type(old) is Const and type(new) is Const and same_constant(old, new):
            options[index] = with_deps(old, new.deps)
            return
        if type(old) is Unknown and type(new) is Unknown:
            if old.name is not None and old.name == new.name:
                return
            if old.cls is new.cls and not (old.name and new.name):
                options[index] = _either_unknown([old, new])
                return
        if (
            type(old) is Bound
            and type(new) is Bound
            and old.function is new.function
            and old.receiver is new.receiver
        ):
            return
    options.append(new)


def _is_bare(value: Unknown) -> bool:
    """Whether nothing at all is known of it, so that nothing is known of a join with it."""
    return not (value.cls or value.name or value.label or value.native or value.aliases)


def is_vague(option: Value) -> bool:
    """Whether a value has neither a known class nor a name."""
    return type(option) is Unknown and option.cls is None and option.name is None


def is_crowded(value: object) -> bool:
    """Whether so much has been joined into a value that each further join is slow."""
    value = value.value if type(value) is Maybe else value
    return type(value) is Unknown and len(value.aliases) + len(value.deps) > 2 * MOST_DEPS


def reached_by(value: Value) -> Value:
    """What stands for a value among the aliases of an unknown."""
    if type(value) is not Bound:
        return value
    is_of_container = type(value.receiver) is Seq or type(value.receiver) is Table
    return value if is_of_container else value.receiver


def _either_unknown(options: list[Value]) -> Value:
    classes = {_exact_class(option) for option in options}
    unknowns = [option for option in options if type(option) is Unknown]
    why = next((option.why for option in unknowns if option.why), "depends on an unknown branch")
    result = Unknown(deps_of(options), classes.pop() if len(classes) == 1 else None, why)
    result.native = bool(unknowns) and all(
        option.native if type(option) is Unknown else type(option) is Const for option in options
    )
    labels = {getattr(option, "label", None) for option in options}
    if len(labels) == 1:
        result.label = labels.pop()
    # A write through the result must still reach the objects that it may be.
    targets = [reached_by(option) for option in options]
    aliases = [one for one in targets if type(one) is Bound or getattr(one, "owner", None)]
    for option in unknowns:
        aliases += option.aliases
    result.aliases = tuple(dict.fromkeys(aliases))
    return result


def _exact_class(value: Value) -> Class | None:
    if type(value) is Unknown:
        return value.cls if value.exact else None
    return builtin_classes.class_of(value) if type(value) is Const else None

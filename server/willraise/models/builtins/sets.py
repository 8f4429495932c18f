"""The methods of sets and frozensets."""

from __future__ import annotations

from collections.abc import Callable

from willraise.models.builtins.wrappers import container_method
from willraise.models.toolkit import (
    CONTENT,
    NONE,
    OTHER_KEYS,
    Const,
    Entries,
    Entry,
    Maybe,
    Run,
    Table,
    Unknown,
    Value,
    boolean,
    comparisons,
    containers,
    deps_of,
    iteration,
    join_all,
    subscripts,
    tables,
)

Combine = Callable[[Run, Table, Table], Entries]


@container_method(set, "add")
def _add(run: Run, table: Table, item: Value, /) -> Value:
    tables.store(run, table, item, item)
    return NONE


@container_method(set, "discard")
def _discard(run: Run, table: Table, item: Value, /) -> Value:
    tables.discard(run, table, tables.as_member(item))
    return NONE


@container_method(set, "remove")
def _remove(run: Run, table: Table, item: Value, /) -> Value:
    found = tables.find(run, table, tables.as_member(item))
    if found is None:
        raise subscripts.key_error(run, table, item)
    run.doubts += type(found) is Maybe
    return _discard(run, table, item)


@container_method(set, "pop")
def _pop(run: Run, table: Table, /) -> Value:
    entries = list(table.entries.values())
    if not entries:
        raise subscripts.key_error(run, table, Const("pop from an empty set"))
    run.doubts += not any(entry.certain for entry in entries)
    item = join_all(entry.key for entry in entries)
    tables.discard(run, table, item if len(entries) == 1 else Unknown())
    return item


@container_method((set, frozenset), "issubset")
def _is_subset(run: Run, table: Table, other: Value, /) -> Value:
    return comparisons.compare(run, "<=", table, _as_set(run, other))


@container_method((set, frozenset), "issuperset")
def _is_superset(run: Run, table: Table, other: Value, /) -> Value:
    return comparisons.compare(run, ">=", table, _as_set(run, other))


@container_method((set, frozenset), "isdisjoint")
def _is_disjoint(run: Run, table: Table, other: Value, /) -> Value:
    others = _as_set(run, other)
    common = _intersection(run, table, others).values()
    outcome = False if any(entry.certain for entry in common) else None if common else True
    return boolean(outcome, containers.deep_deps(table, 1) | containers.deep_deps(others, 1))


def _as_set(run: Run, value: Value) -> Table:
    value = containers.unwrapped(value)
    if type(value) is Table and value.kind is not dict:
        return value
    result = tables.make_set(run, iteration.elements(run, value))
    result.deps = value.deps
    return result


def _union(run: Run, first: Table, second: Table) -> Entries:
    entries = dict(first.entries)
    tables.put_all(run, entries, second.entries)
    return entries


def _filtered(run: Run, first: Table, second: Table, inside: bool) -> Entries:
    """The entries of `first` that are in `second`, or that are not."""
    entries: Entries = {}
    for hashed, entry in first.entries.items():
        found = tables.find(run, second, entry.key)
        if type(found) is Maybe:
            entries[hashed] = Entry(entry.key, entry.key, False)
        elif (found is not None) == inside:
            key = entry.key if found is None or entry.key.deps else found
            entries[hashed] = Entry(key, key, entry.certain)
    run.step(len(first.entries) // 8)
    return entries


def _intersection(run: Run, first: Table, second: Table) -> Entries:
    if OTHER_KEYS in first.entries:
        first, second = second, first
    return _filtered(run, first, second, inside=True)


def _difference(run: Run, first: Table, second: Table) -> Entries:
    return _filtered(run, first, second, inside=False)


def _symmetric_difference(run: Run, first: Table, second: Table) -> Entries:
    return {**_difference(run, first, second), **_difference(run, second, first)}


def _operation(name: str, updater: str, operator: str, combine: Combine) -> None:
    @container_method((set, frozenset), name)
    def combined(run: Run, table: Table, /, *others: Value) -> Value:
        for other in others:
            table = Table(run.state, table.kind, combine(run, table, _as_set(run, other)))
        result = Table(run.state, table.kind, table.entries)
        result.deps = deps_of(entry.key for entry in list(table.entries.values())[:20])
        return result

    @container_method(set, updater)
    def update(run: Run, table: Table, /, *others: Value) -> Value:
        for other in others:
            run.state.write(table, CONTENT, combine(run, table, _as_set(run, other)))
        return NONE

    @container_method(set, operator)
    def in_place(run: Run, table: Table, other: Value, /) -> Value:
        update(run, table, other)
        return table


_operation("union", "update", "__ior__", _union)
_operation("intersection", "intersection_update", "__iand__", _intersection)
_operation("difference", "difference_update", "__isub__", _difference)
_operation("symmetric_difference", "symmetric_difference_update", "__ixor__", _symmetric_difference)

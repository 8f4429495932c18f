"""The methods of dicts."""

from __future__ import annotations

from collections.abc import Callable

from willraise.models.builtins.wrappers import as_model, container_method, give_up
from willraise.models.toolkit import (
    CONTENT,
    NONE,
    Arguments,
    Builtin,
    ClassMethod,
    Const,
    Entries,
    Instance,
    Items,
    Iterator,
    Many,
    Maybe,
    Run,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    attributes,
    containers,
    forgetting,
    host_class,
    iteration,
    join,
    model_table,
    plain,
    registries,
    spreading,
    subscripts,
    tables,
    with_deps,
)


@model_table.method(dict, "update")
def update(run: Run, arguments: Arguments) -> Value:
    """`table.update(other, **keywords)`."""
    table = containers.unwrapped(arguments.args[0])
    if type(table) is not Table or len(arguments.args) > 2 or arguments.more:
        return give_up(run, arguments)
    more = _entries_of(run, arguments.args[1]) if len(arguments.args) > 1 else {}
    entries = dict(table.entries)
    tables.put_all(run, entries, more)
    if arguments.more_keywords:
        tables.put(run, entries, Unknown(), Unknown(why="unknown keywords"))
    for name, value in arguments.keywords.items():
        key = Const(name, arguments.name_deps(name))
        tables.put(run, entries, key, plain(value), type(value) is not Maybe)
    run.state.write(table, CONTENT, entries)
    return NONE


@container_method(dict, "__ior__")
def _update_in_place(run: Run, table: Table, other: Value, /) -> Value:
    update(run, Arguments([table, other]))
    return table


@container_method(dict, "get")
def _get(run: Run, table: Table, key: Value, default: Value = NONE, /) -> Value:
    found = tables.find(run, table, key)
    if found is None:
        return with_deps(default, key.deps | table.deps) if not default.deps else default
    if type(found) is Maybe:
        return join(found.value, default)
    return found if found.deps else with_deps(found, key.deps)


@container_method(dict, "pop")
def _pop(run: Run, table: Table, key: Value, default: Value | None = None, /) -> Value:
    value = (
        subscripts.get_item(run, table, key) if default is None else _get(run, table, key, default)
    )
    tables.discard(run, table, key)
    return value


@container_method(dict, "setdefault")
def _setdefault(run: Run, table: Table, key: Value, default: Value = NONE, /) -> Value:
    value = _get(run, table, key, default)
    tables.store(run, table, key, value)
    return value


@container_method(dict, "popitem")
def _popitem(run: Run, table: Table, /) -> Value:
    if not table.entries:
        raise subscripts.key_error(run, table, Const("popitem(): dictionary is empty"))
    last = next(reversed(table.entries.values()))
    if not last.certain:
        return give_up(run, Arguments([table]))
    tables.discard(run, table, last.key)
    return containers.make_tuple(run, (last.key, last.value))


@container_method((dict, set, frozenset), "copy")
def _copy(run: Run, table: Table, /) -> Value:
    return Table(run.state, table.kind, table.entries, table.deps)


@container_method((dict, set), "clear")
def _clear(run: Run, table: Table, /) -> Value:
    run.state.write(table, CONTENT, {})
    return NONE


def _view(name: str, items: Callable[[Run, Table], Items]) -> None:
    cls = host_class(type(getattr({}, name)()))

    @container_method(dict, name)
    def view(run: Run, table: Table, /) -> Value:
        iterator = Iterator(run.state, cls, lambda run: items(run, table))
        iterator.view, iterator.deps = True, table.deps
        if name == "keys":
            iterator.keys_of = table
        return iterator


def _pairs(run: Run, table: Table) -> Items:
    return tuple(
        containers.like_entry(hashed, entry, Seq(run.state, tuple, (entry.key, entry.value)))
        for hashed, entry in table.entries.items()
    )


def _entries_of(run: Run, source: Value) -> Entries:
    """The entries of a mapping, or of an iterable of pairs."""
    inner = containers.unwrapped(source)
    if type(inner) is Table and inner.registry is not None:
        inner = registries.completed(run, inner) or inner
    if type(inner) is Unknown or (type(inner) is Table and inner.kind is dict):
        return spreading.as_table(run, inner)
    if type(source) is Union or (
        type(source) is Instance and attributes.probe(run, source, "keys")
    ):
        return spreading.as_table(run, source)
    entries: Entries = {}
    for item in iteration.elements(run, source):
        pair = plain(item)
        if pair is not item and (type(pair) is not Seq or len(pair.items) != 2):
            forgetting.forget(run, pair)
            pair = Unknown()
        key, value = iteration.unpack(run, pair, 2, None)
        tables.put(run, entries, key, value, type(item) not in (Maybe, Many))
    return entries


def _from_keys(run: Run, cls: Value, keys: Value, value: Value = NONE, /) -> Value:
    if cls is not host_class(dict):
        return Unknown(keys.deps)
    entries: Entries = {}
    for item in iteration.elements(run, keys):
        tables.put(run, entries, plain(item), value, type(item) not in (Maybe, Many))
    return Table(run.state, dict, entries, keys.deps)


model_table.METHODS[dict, "fromkeys"] = ClassMethod(Builtin("dict.fromkeys", as_model(_from_keys)))
_view("keys", lambda _, table: containers.entry_items(table, "key"))
_view("values", lambda _, table: containers.entry_items(table, "value"))
_view("items", _pairs)

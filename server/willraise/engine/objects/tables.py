"""Searching and changing dicts and sets, whose keys compare as their classes say."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from enum import Enum

from willraise.engine.effects import forgetting
from willraise.engine.loading import registries
from willraise.engine.objects import attributes
from willraise.engine.values import containers
from willraise.engine.values.builtin_classes import UNION_TYPE, class_of
from willraise.engine.values.containers import entry_items, is_small
from willraise.engine.values.joins import join, join_all
from willraise.engine.values.kinds import (
    CONTENT,
    OTHER_KEYS,
    Box,
    Builtin,
    Const,
    Entries,
    Entry,
    Function,
    Instance,
    Many,
    Maybe,
    Seq,
    Table,
    TypeForm,
    Union,
    Unknown,
    Value,
    is_exact,
    plain,
    string_of,
)
from willraise.engine.values.raising import Raised, error
from willraise.engine.values.run import MAX_ITEMS, Run

_MOST_ALIASES = 200


class Inexact(Enum):
    """A key that can't be told from others."""

    KEY = 0


def make_set(run: Run, items: Iterable[Value], kind: type = set) -> Table:
    """A new set or frozenset."""
    entries: Entries = {}
    for item in items:
        put(run, entries, plain(item), plain(item), type(item) not in (Maybe, Many))
    run.step(len(entries) // 4)
    return Table(run.state, kind, entries)


def key_of(run: Run, value: Value) -> Hashable:
    """What stands for a value in a table, or `Inexact.KEY`. Raises if it is unhashable."""
    if type(value) is Const:
        if type(value.value) is slice or value.value != value.value:
            return Inexact.KEY
        key: Hashable = value.value
        return key
    if type(value) is Seq or type(value) is Table:
        return _container_key(run, value)
    if type(value) is Instance:
        return _instance_key(run, value)
    if type(value) is TypeForm:
        return _form_key(run, value)
    if type(value) is Unknown and value.name is not None:
        return (Unknown, value.name)
    return value if isinstance(value, Box) else Inexact.KEY


def find(run: Run, table: Table, key: Value) -> Value | None:
    """The value under a key: None if it is certainly absent, a `Maybe` if it may be."""
    entries = table.entries
    if type(key) is Const and type(key.value) is str:
        hashed: Hashable = key.value
    elif type(key) is Union:
        options = (Unknown() if _is_unhashable(run, each) else each for each in key.options)
        found = [find(run, table, option) for option in options]
        values = [plain(value) for value in found if value is not None]
        if not values:
            return None
        sure = all(value is not None and type(value) is not Maybe for value in found)
        return join_all(values) if sure else Maybe(join_all(values))
    else:
        hashed = key_of(run, key)
    if key.deps:
        run.compared(key, "in", table)
    if hashed is Inexact.KEY:
        return _any_value(entries.values(), key)
    entry = entries.get(hashed)
    if entry is not None:
        return entry.value if entry.certain else Maybe(entry.value)
    if OTHER_KEYS in entries:
        closed = registries.completed(run, table, key)
        if type(closed) is Table:
            return find(run, closed, key)
        return Maybe(plain(Many(entries[OTHER_KEYS].value)))
    if type(key) is Unknown:
        return _any_value((e for e in entries.values() if type(e.key) is not Const), key, True)
    if type(key) is not Const:
        return _any_value((e for e in entries.values() if type(e.key) is Unknown), key)
    return None


def put(run: Run, entries: Entries, key: Value, value: Value, certain: bool = True) -> None:
    """Adds a key to entries that no table holds yet."""
    if type(key) is Union:
        for option in key.options:
            put(run, entries, option, value, certain=False)
        return
    hashed = Inexact.KEY if not certain and _is_unhashable(run, key) else key_of(run, key)
    if hashed is Inexact.KEY or (len(entries) >= MAX_ITEMS and hashed not in entries):
        others = list(entries.items()) if hashed is Inexact.KEY else []
        run.step(len(others) if run.fork_steps else len(others) // 16)
        for name, entry in others:
            if entry.value is not entry.key:
                entries[name] = Entry(entry.key, join(entry.value, value), entry.certain)
        rest = entries.get(OTHER_KEYS)
        value = value if rest is None else join(rest.value, value)
        entries[OTHER_KEYS] = Entry(Unknown(key.deps), value, False)
        return
    old = entries.get(hashed)
    if certain:
        entries[hashed] = Entry(key if old is None else old.key, value)
    elif old is not None:
        entries[hashed] = Entry(old.key, join(old.value, value), old.certain)
    else:
        rest = entries.get(OTHER_KEYS)
        entries[hashed] = Entry(key, value if rest is None else join(rest.value, value), False)


def put_all(run: Run, entries: Entries, more: Entries) -> None:
    """Adds another table's entries, as `dict.update` does."""
    if OTHER_KEYS in more:
        put(run, entries, Unknown(), more[OTHER_KEYS].value)
    for hashed, entry in more.items():
        if entry.certain and hashed not in entries:
            entries[hashed] = entry
        elif hashed is not OTHER_KEYS:
            put(run, entries, entry.key, entry.value, entry.certain)


def store(run: Run, table: Table, key: Value, value: Value) -> None:
    """`table[key] = value`."""
    if table.published:
        forgetting.enlist(run, table, value)
    entries = dict(table.entries)
    put(run, entries, key, value)
    run.state.write(table, CONTENT, entries)


def discard(run: Run, table: Table, key: Value) -> None:
    """Removes a key if it is there."""
    hashed = Inexact.KEY if type(key) is Union else key_of(run, key)
    if hashed is Inexact.KEY:
        entries = {name: Entry(e.key, e.value, False) for name, e in table.entries.items()}
    else:
        entries = {name: entry for name, entry in table.entries.items() if name != hashed}
    run.state.write(table, CONTENT, entries)


def _is_unhashable(run: Run, value: Value) -> bool:
    """For a key that is there on some paths only, and so can't make a raise certain."""
    if type(value) is not Seq and type(value) is not Table and type(value) is not Instance:
        return False
    try:
        key_of(run, value)
    except Raised:
        run.doubts += 1
        return True
    return False


def _any_value(entries: Iterable[Entry], key: Value, always: bool = False) -> Value | None:
    values = [entry.value for entry in entries]
    if not values:
        return Maybe(Unknown(key.deps)) if always else None
    joined = join_all(values[:40]) if len(values) <= 40 else Unknown(why="an unknown key")
    if type(joined) is Unknown:
        joined = Unknown(key.deps, joined.cls, joined.why)
        joined.aliases = forgetting.mutable_boxes(values[:_MOST_ALIASES])
    return Maybe(joined)


def _container_key(run: Run, value: Seq | Table) -> Hashable:
    if value.kind not in (tuple, frozenset):
        raise error(run, TypeError, f"unhashable type: {value.kind.__name__!r}", value.deps)
    items = value.items if isinstance(value, Seq) else entry_items(value, "key")
    if not is_exact(items) or not is_small(value):
        return Inexact.KEY
    keys = [Inexact.KEY if type(item) is Union else key_of(run, item) for item in items]
    hashed: Hashable = Inexact.KEY if Inexact.KEY in keys else value.kind(keys)
    return hashed


def _form_key(run: Run, form: TypeForm) -> Hashable:
    keys: list[tuple[object, ...]] = []
    for arg in form.args:
        parts = arg.items if type(arg) is Seq and arg.kind is list else (arg,)
        inner = [Inexact.KEY if type(part) is Table else key_of(run, part) for part in parts]
        if Inexact.KEY in inner:
            return form
        keys.append((type(arg.value) if type(arg) is Const else None, *inner))
    name = string_of(form.origin.slots.get("_name")) if type(form.origin) is Instance else None
    if form.origin is UNION_TYPE or name in ("Union", "Literal"):
        return (TypeForm, name == "Literal", frozenset(keys))
    return (TypeForm, form.origin, form.from_typing, *keys)


def _instance_key(run: Run, value: Instance) -> Hashable:
    cls = class_of(value)
    assert cls is not None
    if value.payload is not None and type(attributes.member(run, cls, "__hash__")) is Function:
        return Inexact.KEY
    equality = attributes.member(run, cls, "__eq__")
    if type(equality) is Builtin and equality.name.endswith(("object.__eq__", "Enum.__eq__")):
        return value if value.payload is None else key_of(run, value.payload)
    if type(equality) is Builtin and value.payload is not None:
        return key_of(run, value.payload)
    return Inexact.KEY


def as_member(item: Value) -> Value:
    """What is looked for in a set. Another set stands for the frozen one, and is no error."""
    inner = containers.unwrapped(item)
    is_set = type(inner) is Table and inner.kind is set
    return Unknown(item.deps, why="a set as a member") if is_set else item

"""The compiled containers of `collections`. The others are read from their source."""

from __future__ import annotations

from willraise.models.declaring import member_of, optional, slot_of, undecided, unfollowed, words
from willraise.models.stdlib.copy import shallow_copy
from willraise.models.toolkit import (
    CONTENT,
    NONE,
    TRUE,
    Arguments,
    Builtin,
    Class,
    ClassMethod,
    Const,
    Function,
    Instance,
    Maybe,
    Model,
    Run,
    Seq,
    Table,
    Unknown,
    Value,
    attributes,
    calls,
    containers,
    error,
    forgetting,
    host_class,
    is_none,
    iteration,
    model_class,
    model_table,
    operators,
    skipping,
    storing,
    strings,
    subscripts,
    tables,
)

_DICT = host_class(dict)
ORDERED_DICT = model_class("collections.OrderedDict", {}, _DICT, complete=True)
DEFAULT_DICT = model_class(
    "collections.defaultdict", {"default_factory": Maybe(Unknown())}, _DICT, complete=True
)
DEQUE = model_class("collections.deque")


def _as_dict(run: Run, name: str, arguments: Arguments) -> Value:
    return calls.call(run, attributes.get(run, _DICT, name), arguments)


def _changed_somehow(run: Run, arguments: Arguments) -> Value:
    forgetting.forget(run, containers.unwrapped(arguments.args[0]))
    return unfollowed(run, arguments.with_args(arguments.args[1:]))


@member_of(DEFAULT_DICT, "__init__")
def _init_default_dict(run: Run, arguments: Arguments) -> Value:
    table, factory = arguments.args[0], optional(arguments, 1, "")
    if type(factory) in (Const, Seq, Table) and not is_none(factory):
        raise error(run, TypeError, "first argument must be callable or None", factory.deps)
    storing.put(run, table, "default_factory", factory)
    return _as_dict(run, "__init__", arguments.with_args([table, *arguments.args[2:]]))


@member_of(DEFAULT_DICT, "__missing__")
def _missing(run: Run, arguments: Arguments) -> Value:
    table, key = arguments.args[0], arguments.get(1) or Unknown()
    factory = slot_of(table, "default_factory")
    if is_none(factory):
        raise subscripts.key_error(run, table, key)
    value = calls.invoke(run, factory)
    subscripts.set_item(run, table, key, value)
    return value


def _filling(name: str) -> Model:
    """Unlike a dict's, an ordered dict's methods go through a subclass's `__setitem__`."""

    def model(run: Run, arguments: Arguments) -> Value:
        table = arguments.args[0]
        hook = attributes.member(run, table.cls, "__setitem__") if type(table) is Instance else None
        if type(hook) is not Function or (len(arguments.values()) == 1 and arguments.exact):
            return _as_dict(run, name, arguments)
        skipping.skip(run, hook, arguments, "called for each item")
        return _changed_somehow(run, arguments)

    return model


@member_of(ORDERED_DICT, "move_to_end")
def _move_to_end(run: Run, arguments: Arguments) -> Value:
    table, key = containers.unwrapped(arguments.args[0]), arguments.get(1, "key")
    last = optional(arguments, 2, "last", TRUE)
    if type(table) is not Table or type(key) is not Const or type(last) is not Const:
        return _changed_somehow(run, arguments)
    subscripts.get_item(run, table, key)
    rest = dict(table.entries)
    if key.value in rest:
        moved = {key.value: rest.pop(key.value)}
        run.state.write(table, CONTENT, rest | moved if last.value else moved | rest)
    return NONE


@member_of(ORDERED_DICT, "popitem")
def _pop_item(run: Run, arguments: Arguments) -> Value:
    table, last = containers.unwrapped(arguments.args[0]), optional(arguments, 1, "last", TRUE)
    if type(table) is not Table or type(last) is not Const:
        return _changed_somehow(run, arguments)
    if last.value or not table.entries:
        return _as_dict(run, "popitem", Arguments([table]))
    first = next(iter(table.entries.values()))
    if not first.certain:
        return _changed_somehow(run, arguments)
    tables.discard(run, table, first.key)
    return containers.make_tuple(run, (first.key, first.value))


def _ordered_comparison(name: str) -> Model:
    def model(run: Run, arguments: Arguments) -> Value:
        other = arguments.get(1)
        if type(other) is Instance and ORDERED_DICT in other.cls.mro:
            return undecided(run, arguments, bool)
        return _as_dict(run, name, arguments)

    return model


def _from_keys(run: Run, arguments: Arguments) -> Value:
    table = _as_dict(run, "fromkeys", arguments.with_args(arguments.args[1:]))
    return (
        calls.invoke(run, ORDERED_DICT, table) if arguments.args[0] is ORDERED_DICT else Unknown()
    )


@model_table.function("collections._count_elements", "_collections._count_elements")
def _count_elements(run: Run, arguments: Arguments) -> Value:
    table = containers.unwrapped(arguments.get(0) or Unknown())
    if type(table) is not Table or len(arguments.args) != 2:
        return unfollowed(run, arguments)

    def count(item: Value) -> Value:
        earlier = _as_dict(run, "get", Arguments([table, item, Const(0)]))
        tables.store(run, table, item, operators.binary(run, "+", earlier, Const(1)))
        return NONE

    source = arguments.args[1]
    items = iteration.elements(run, source)
    if any(type(item) is not Const for item in items) or iteration.is_unordered(source):
        return _changed_somehow(run, arguments)
    iteration.map_items(run, items, count)
    return NONE


def _new_deque(run: Run, cls: Class, arguments: Arguments) -> Value:
    if cls is not DEQUE or not is_none(optional(arguments, 1, "maxlen")):
        return unfollowed(run, arguments)
    source = optional(arguments, 0, "iterable", containers.make_tuple(run, ()))
    made = Instance(run.state, cls)
    made.payload, made.slots["maxlen"] = calls.invoke(run, host_class(list), source), NONE
    return made


def _as_list(name: str, *first: Value) -> Model:
    def model(run: Run, arguments: Arguments) -> Value:
        items = containers.unwrapped(arguments.args[0])
        if name == "pop" and type(items) is Seq and not items.items:
            raise error(run, IndexError, "pop from an empty deque", items.deps)
        given = arguments.with_args([*first, *arguments.args[1:]])
        return calls.call(run, attributes.get(run, items, name), given)

    return model


@member_of(DEQUE, "__bool__")
def _is_filled(run: Run, arguments: Arguments) -> Value:
    return calls.invoke(run, host_class(bool), containers.unwrapped(arguments.args[0]))


for _name in words("append extend pop clear remove __len__ __iter__ __getitem__ __contains__"):
    member_of(DEQUE, _name)(_as_list(_name))
member_of(DEQUE, "popleft")(_as_list("pop", Const(0)))
member_of(DEQUE, "appendleft")(_as_list("insert", Const(0)))
member_of(
    DEQUE, *["extendleft", "insert", "reverse", "rotate", "__iadd__", "__setitem__", "__delitem__"]
)(_changed_somehow)
DEQUE.construct = _new_deque
DEQUE.is_stand_in = True
for _name in ("__init__", "update", "setdefault"):
    member_of(ORDERED_DICT, _name)(_filling(_name))
for _name in ("__eq__", "__ne__"):
    member_of(ORDERED_DICT, _name)(_ordered_comparison(_name))
ORDERED_DICT.slots["fromkeys"] = ClassMethod(Builtin("OrderedDict.fromkeys", _from_keys))
for _cls in (ORDERED_DICT, DEFAULT_DICT):
    member_of(_cls, "copy")(lambda run, arguments: shallow_copy(run, arguments.args[0]))
    member_of(_cls, "__repr__")(lambda _, arguments: strings.partly(strings.GAP, *arguments.args))
    member_of(_cls, "__or__", "__ror__")(undecided)
for _cls in (ORDERED_DICT, DEFAULT_DICT, DEQUE):
    model_table.attribute(_cls, f"collections.{_cls.name}", f"_collections.{_cls.name}")

"""Reading, assigning and deleting items."""

from __future__ import annotations

from willraise.engine.effects import forgetting, outside_writes, skipping
from willraise.engine.interpreter import calls
from willraise.engine.objects import attributes, iteration, tables
from willraise.engine.values import branching, containers, host
from willraise.engine.values.builtin_classes import class_of, host_class, unknown_of
from willraise.engine.values.joins import join, join_all
from willraise.engine.values.kinds import (
    CONTENT,
    NONE,
    Class,
    Const,
    Instance,
    Items,
    Many,
    Maybe,
    Seq,
    Table,
    TypeForm,
    Union,
    Unknown,
    Value,
    is_exact,
    is_none,
    plain,
    with_deps,
)
from willraise.engine.values.raising import Raised, error
from willraise.engine.values.run import Run


def get_item(run: Run, target: Value, index: Value) -> Value:
    """`target[index]`."""
    if type(target) is Table and target.kind is dict:
        found = tables.find(run, target, index)
        if found is None and run.catches and outside_writes.is_changed(run, target):
            # What a handler does next won't show that it rests on this table.
            found = Maybe(Unknown(why="may be added by another module"))
        if found is None:
            raise key_error(run, target, index)
        if type(found) is Maybe:
            run.doubts += 1
            return found.value
        return with_deps(found, index.deps) if index.deps and not found.deps else found
    if type(target) is Union:
        return branching.each_option(run, target, lambda one: get_item(run, one, index))
    if type(target) is Seq or (
        type(target) is Const and isinstance(target.value, str | bytes | range)
    ):
        if type(index) is Union:
            return branching.each_option(run, index, lambda one: get_item(run, target, one))
        return _of_sequence(run, target, containers.unwrapped(index))
    if type(target) is Class or type(target) is TypeForm:
        return _of_type(run, target, index)
    if type(target) is Unknown and not (target.cls and target.exact and not target.cls.host):
        return _of_unknown(run, target, index)
    return _by_method(run, target, "__getitem__", [index], "is not subscriptable")


def set_item(run: Run, target: Value, index: Value, value: Value) -> None:
    """`target[index] = value`."""
    if type(target) is Table and target.kind is dict:
        tables.store(run, target, index, value)
    elif type(target) is Seq and target.kind is list:
        _change_list(run, target, index, value)
    elif type(target) is Union:

        def set_in(option: Value) -> Value:
            set_item(run, option, index, value)
            return NONE

        branching.each_option(run, target, set_in)
    elif type(target) is Unknown and not (target.cls and target.exact and not target.cls.host):
        skipping.store_in_unknown(run, target, None, value)
    else:
        _by_method(run, target, "__setitem__", [index, value], "does not support item assignment")


def delete_item(run: Run, target: Value, index: Value) -> None:
    """`del target[index]`."""
    if type(target) is Table and target.kind is dict:
        get_item(run, target, index)
        tables.discard(run, target, index)
    elif type(target) is Seq and target.kind is list:
        _change_list(run, target, index, None)
    elif type(target) is Union:
        run.doubts += 1
        forgetting.forget(run, target)
    elif type(target) is Unknown:
        skipping.store_in_unknown(run, target, None, NONE)
    else:
        _by_method(run, target, "__delitem__", [index], "doesn't support item deletion")


def key_error(run: Run, table: Value, key: Value) -> Raised:
    """The error for a key that isn't in a table."""
    exception = Instance(run.state, host_class(KeyError))
    exception.slots["args"] = containers.make_tuple(run, [key])
    return Raised(run, exception, containers.deep_deps(key, 1) | table.deps)


def _by_method(run: Run, target: Value, name: str, args: list[Value], complaint: str) -> Value:
    method = attributes.special(run, target, name)
    if method is None:
        cls = class_of(target)
        raise error(run, TypeError, f"{cls and cls.name!r} object {complaint}", target.deps)
    if type(method) is Maybe:
        run.doubts += 1
        if name != "__getitem__":
            forgetting.forget(run, containers.unwrapped(target))
            skipping.store_in_unknown(run, method.value, None, args[-1])
        return Unknown(target.deps | args[0].deps, why=f"an unknown {name}")
    return calls.invoke(run, method, *args)


def _of_unknown(run: Run, target: Unknown, index: Value) -> Value:
    run.doubts += 1
    result = Unknown(target.deps | index.deps, why=target.why)
    result.native, result.aliases = target.native, target.aliases
    if target.cls is host_class(str) or (_is_slice(index) and target.cls and target.cls.host):
        result.cls = target.cls
    return result


def _is_slice(index: Value) -> bool:
    return class_of(index) is host_class(slice)


def _of_type(run: Run, target: Class | TypeForm, index: Value) -> Value:
    if type(target) is Class:
        method = attributes.special(run, target, "__getitem__") if target.metaclass else None
        if method is not None and type(method) is not Maybe:
            return calls.invoke(run, method, index)
        hook = attributes.member(run, target, "__class_getitem__")
        builtin = any("__class_getitem__" in vars(base.host) for base in target.mro if base.host)
        if hook is not None and type(hook) is not Maybe and not builtin:
            return calls.invoke(run, attributes.bind(run, hook, None, target), index)
    args = index.items if type(index) is Seq and index.kind is tuple else (index,)
    if type(target) is TypeForm and target.from_typing and not target.args and is_exact(args):
        args = tuple(host_class(type(None)) if is_none(arg) else arg for arg in args)
        return TypeForm(target.origin, args, from_typing=bool(args))
    if type(target) is TypeForm or not is_exact(args):
        return Unknown(why="a type with its variables filled in")
    return TypeForm(target, args)


def _of_sequence(run: Run, target: Seq | Const, index: Value) -> Value:
    deps = target.deps | index.deps
    if type(index) is Unknown or type(index) is Instance:
        run.doubts += 1
        cls = class_of(target)
        if _is_slice(index):
            return Unknown(deps, cls) if isinstance(target, Const) else _some_of(run, target)
        if isinstance(target, Const):
            return unknown_of(str, deps) if type(target.value) is str else Unknown(deps)
        return (
            _any_of(target.items) if class_of(index) is host_class(int) else _vague(target, index)
        )
    if type(index) is not Const or not isinstance(index.value, int | slice):
        owner, given = class_of(target), class_of(index)
        if given is None or owner is None:
            return Unknown(deps)
        message = f"{owner.name} indices must be integers or slices, not {given.name}"
        raise error(run, TypeError, message, deps)
    if isinstance(target, Const):
        return host.compute(run, lambda: target.value[index.value], deps)
    items, position = target.items, index.value
    if isinstance(position, slice):
        return _slice(run, target, position)
    near = items[: position + 1] if position >= 0 else items[position:]
    if target.shuffled or not is_exact(near):
        run.doubts += 1
        return _any_of(items)
    if not -len(items) <= position < len(items):
        raise error(run, IndexError, f"{target.kind.__name__} index out of range", deps)
    return items[position]


def _vague(target: Seq, index: Value) -> Value:
    """An element or a slice, by an index of unknown type."""
    result = Unknown(containers.deep_deps(target, 1) | index.deps, why="an unknown index")
    result.aliases = forgetting.mutable_boxes(map(plain, target.items))
    return result


def _any_of(items: Items) -> Value:
    return plain(Many(join_all(map(plain, items))))


def _some_of(run: Run, target: Seq) -> Seq:
    return Seq(run.state, target.kind, (Many(_any_of(target.items)),), target.deps)


def _slice(run: Run, target: Seq, bounds: slice) -> Value:
    items = target.items
    host.compute(run, lambda: bounds.indices(0), target.deps)
    if not is_exact(items):
        start, stop = bounds.start or 0, bounds.stop
        from_front = start >= 0 and is_exact(items[:start])
        if stop is not None and stop >= 0:
            fixed = from_front and is_exact(items[:stop])
        else:
            fixed = from_front and (stop is None or is_exact(items[stop:]))
        if not (fixed and bounds.step in (None, 1)) and bounds != slice(None, None, -1):
            return _some_of(run, target)
    if target.shuffled and bounds != slice(None):
        return _some_of(run, target)
    result = Seq(run.state, target.kind, items[bounds], target.deps)
    result.shuffled = target.shuffled
    return result


def _change_list(run: Run, target: Seq, index: Value, value: Value | None) -> None:
    """Assigns to an item or a slice of a list, or with None deletes it."""
    items = list(target.items)
    position = index.value if type(index) is Const else None
    if isinstance(position, slice):
        new = () if value is None else iteration.elements(run, value)
        if (is_exact(target.items) or position == slice(None)) and position.step is None:
            host.compute(run, lambda: position.indices(0), index.deps)
            items[position] = new
        else:
            run.doubts += 1
            items = [Many(_any_of((*items, *new)))]
    elif isinstance(position, int) and is_exact(target.items) and not target.shuffled:
        if not -len(items) <= position < len(items):
            message = "list assignment index out of range"
            raise error(run, IndexError, message, target.deps | index.deps)
        items[position : position + 1 or None] = [] if value is None else [value]
    else:
        run.doubts += 1
        if value is not None and is_exact(target.items) and class_of(index) is host_class(int):
            items = [join(item, value) for item in items]
        else:
            forgetting.forget(run, value or NONE)
            items = [Many(Unknown(why="changed at an unknown index"))]
    run.state.write(target, CONTENT, containers.bounded(tuple(items)))

"""`vars(obj)` and `obj.__dict__`: a dict whose writes go through to the object."""

from __future__ import annotations

from collections.abc import Container

from willraise.models.builtins.wrappers import as_model
from willraise.models.toolkit import (
    CONTENT,
    MUTATORS,
    OPEN,
    OTHER_KEYS,
    Arguments,
    Builtin,
    Class,
    Const,
    Entries,
    Entry,
    Fact,
    Instance,
    Maybe,
    Property,
    Run,
    Table,
    Union,
    Unknown,
    Value,
    attributes,
    branching,
    calls,
    classes,
    containers,
    forced,
    forgetting,
    has_unknown_bases,
    host_class,
    model_class,
    model_table,
    plain,
    unknown_of,
)

_OWNER = "<owner>"
_HIDDEN = "__dict__of_"
_MAX_CLASS_MEMBERS = 60
SURELY_IN_DICT: Fact[Container[str]] = Fact()
OUTSIDE_DICT: Fact[Container[str]] = Fact()
"""For a class, the attributes that `vars` of an instance certainly has, and certainly lacks."""


@model_table.function("builtins.vars")
@as_model
def _vars(run: Run, target: Value, /) -> Value:
    if type(target) is Union:
        return branching.each_option(run, target, lambda one: _vars(run, Arguments([one])))
    if type(target) is Class:
        return _class_dict(run, target)
    if type(target) is not Instance or any(b.defines("__slots__") for b in target.cls.mro):
        run.doubts += 1
        result = unknown_of(dict, target.deps)
        result.aliases = forgetting.mutable_boxes([target])
        return result
    view = Instance(run.state, _VIEW, target.deps)
    view.slots[_OWNER] = target
    view.payload = Table(run.state, dict, _entries(run, target))
    return view


def _entries(run: Run, instance: Instance) -> Entries:
    listed = instance.cls.facts.get(SURELY_IN_DICT)
    sure = instance.slots if listed is None else listed
    entries: Entries = {
        name: Entry(
            Const(name), forced(run, plain(value)), type(value) is not Maybe and slot in sure
        )
        for slot, value in instance.slots.items()
        for name in [slot.removeprefix(_HIDDEN)]
        if name[:1] != "<" and name not in (instance.cls.facts.get(OUTSIDE_DICT) or ())
    }
    is_foreign = any(base.foreign for base in instance.cls.mro)
    is_open = OPEN in instance.slots or instance.published or is_foreign
    return containers.with_other_keys(entries, Unknown()) if is_open else entries


def _class_dict(run: Run, cls: Class) -> Value:
    names = classes.member_names(cls)
    few = len(names) <= _MAX_CLASS_MEMBERS
    entries: Entries = {
        name: Entry(Const(name), (cls.own_member(run, name) if few else None) or Unknown())
        for name in names
    }
    if classes.annotated_names(cls):
        annotations = attributes.get(run, cls, "__annotations__")
        entries["__annotations__"] = Entry(Const("__annotations__"), annotations)
    for name in ("__module__", "__doc__", "__dict__", "__weakref__"):
        entries.setdefault(name, Entry(Const(name), Unknown(), certain=False))
    is_mangled = any(name[:2] == "__" and name[-2:] != "__" for name in names)
    if OPEN in cls.slots or cls.scope is None or has_unknown_bases(cls) or is_mangled:
        entries = containers.with_other_keys(entries, Unknown())
    return Table(run.state, dict, entries)


def _slot_for(run: Run, instance: Instance, name: str) -> str:
    """Where a key is kept: apart, if the attribute of that name is a data descriptor's to give."""
    found = attributes.member(run, instance.cls, name)
    if type(found) is Instance:
        hides = all(attributes.member(run, found.cls, hook) for hook in ("__get__", "__set__"))
    else:
        hides = type(found) is Property and not found.cached
    return _HIDDEN + name if hides else name


def _through(name: str) -> Builtin:
    """A dict method that works on the object's attributes as they are now."""

    def method(run: Run, arguments: Arguments) -> Value:
        view = arguments.args[0]
        owner = view.slots.get(_OWNER) if type(view) is Instance else None
        if type(view) is not Instance or type(owner) is not Instance:
            return Unknown()
        assert type(view.payload) is Table
        before = _entries(run, owner)
        run.state.write(view.payload, CONTENT, before)
        result = calls.call(run, model_table.METHODS[dict, name], arguments)
        after = view.payload.entries
        if name not in MUTATORS or after is before:
            return result
        if OTHER_KEYS in after and after[OTHER_KEYS] is not before.get(OTHER_KEYS):
            forgetting.forget(run, owner)
        for key in {**before, **after}:
            entry = after.get(key)
            if isinstance(key, str) and entry is not before.get(key):
                value = entry and (entry.value if entry.certain else Maybe(entry.value))
                run.state.write(owner, _slot_for(run, owner, key), value)
        return result

    return Builtin(f"dict.{name}", method, method=True)


_METHODS = "get pop setdefault update clear items keys values copy __getitem__ __setitem__"
_VIEW = model_class(
    "builtins.dict",
    {name: _through(name) for name in (*_METHODS.split(), "__delitem__", "__contains__")},
    host_class(dict),
    complete=True,
)

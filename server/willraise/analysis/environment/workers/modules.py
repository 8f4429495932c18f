"""`torch.nn.Module` and its lists, in a worker of a library that leaves torch unfollowed."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from willraise.analysis.environment.objects import unfinished
from willraise.engine.effects import forgetting
from willraise.engine.interpreter import calls
from willraise.engine.objects import iteration, subscripts
from willraise.engine.values import containers
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import model_class
from willraise.engine.values.kinds import (
    NONE,
    OPEN,
    Builtin,
    Class,
    Const,
    Instance,
    Many,
    Maybe,
    Seq,
    Table,
    Unknown,
    Value,
    is_none,
    plain,
    string_of,
)
from willraise.engine.values.run import Run
from willraise.models.libraries.torch import MODULE

ITEMS = "_modules"

_LIST = model_class("torch.nn.ModuleList", {}, MODULE)
_SETTERS = ("register_parameter", "register_buffer", "add_module", "register_module")
_READERS = ("modules", "named_modules", "parameters", "buffers", "state_dict")

Method = Callable[[Run, Instance, Arguments], Value]


def is_module(value: Value | None) -> bool:
    return type(value) is Instance and MODULE in value.cls.mro


def make_list(run: Run, items: Iterable[Value]) -> Instance:
    made = Instance(run.state, _LIST)
    made.slots[ITEMS] = listed = containers.make_list(run, items)
    run.state.kept.update((made, listed))
    return made


def answer(run: Run, method: Unknown, receiver: Value | None, arguments: Arguments) -> Value | None:
    """The result of making a list of modules, or of a method that a module inherits."""
    if method.name == "torch.nn.ModuleList" and arguments.exact:
        given = arguments.get(0, "modules") or NONE
        return make_list(run, () if is_none(given) else iteration.elements(run, given))
    model = _METHODS.get(method.label or "")
    if model is None or type(receiver) is not Instance or not is_module(receiver):
        return None
    others = (base for base in receiver.cls.mro if base.is_stand_in and base is not MODULE)
    return None if any(others) else model(run, receiver, arguments)


def leave_open(run: Run, arguments: Arguments) -> Value:
    """`leave_open(part)`: it may have any attribute, as its constructor isn't followed."""
    if type(part := arguments.get(0)) is Instance:
        run.state.kept.add(part)
    return unfinished(run, arguments)


def settle(run: Run, arguments: Arguments) -> Value:
    """`settle(cls, name=value, ...)`: gives it those that none of its bases with source has."""
    cls = arguments.get(0)
    for name, value in arguments.keywords.items() if type(cls) is Class else ():
        assert type(cls) is Class
        if not any(base.defines(name) or (base.foreign and base is not MODULE) for base in cls.mro):
            run.state.write(cls, name, value)
    return NONE


def as_written(run: Run, arguments: Arguments) -> Value:
    """`as_written(shared)`: a copy of a list or a dict as it began, or of an object with such."""
    if type(shared := arguments.args[0]) is not Instance:
        return _as_it_began(run, shared)
    copy = Instance(run.state, shared.cls)
    copy.slots.update({name: _as_it_began(run, slot) for name, slot in shared.slots.items()})
    return copy


def _as_it_began(run: Run, value: Value) -> Value:
    if (type(value) is Seq or type(value) is Table) and value.registry:
        return type(value)(run.state, value.kind, value.registry[2])
    return value


def keep(run: Run, arguments: Arguments) -> Value:
    """`keep(settings)`: code that isn't followed leaves them alone. It returns them."""
    run.state.kept.update(forgetting.boxes_reached(run, arguments.args))
    return arguments.args[0]


def _initialise(run: Run, module: Instance, arguments: Arguments) -> Value:
    return NONE


def _set(run: Run, module: Instance, arguments: Arguments) -> Value:
    name, values = string_of(arguments.get(0, "name")), arguments.values()[1:2]
    if name is None or not values:
        run.state.write(module, OPEN, Const(True))
    else:
        run.state.write(module, name, values[0])
    return NONE


def _read(run: Run, module: Instance, arguments: Arguments) -> Value:
    return forgetting.perhaps(module, why="a part of a module")


def _named_children(run: Run, module: Instance, arguments: Arguments) -> Value:
    return containers.make_list(run, _named(run, module, are_modules=True))


def _children(run: Run, module: Instance, arguments: Arguments) -> Value:
    pairs = _named(run, module, are_modules=True)
    return containers.make_list(run, (_second(pair) for pair in pairs))


def _named_tensors(run: Run, module: Instance, arguments: Arguments) -> Value:
    recurse = arguments.get(None, "recurse")
    if type(recurse) is not Const or recurse.value:
        return _read(run, module, arguments)
    return containers.make_list(run, _named(run, module, are_modules=False))


def _named(run: Run, module: Instance, *, are_modules: bool) -> list[Value]:
    """Pairs of a name and a member. An attribute that isn't known may be of either kind."""
    if OPEN in module.slots or module.cls is _LIST:
        return [Many(Unknown(why="a member of a module"))]
    pairs: list[Value] = []
    for name, slot in module.slots.items():
        options = containers.options_of(plain(slot)) if name.isidentifier() else ()
        if any(map(_may_be_member, options)) and (are_modules or not is_module(slot)):
            pair = containers.make_tuple(run, (Const(name), plain(slot)))
            pairs.append(pair if is_module(slot) else Maybe(pair))
    return pairs


def _may_be_member(value: Value) -> bool:
    if type(value) is Instance:
        return any(base.is_stand_in for base in value.cls.mro)
    return type(value) is Unknown


def _second(item: Value) -> Value:
    pair = plain(item)
    if type(pair) is not Seq:
        return item
    return Maybe(pair.items[1]) if type(item) is Maybe else pair.items[1]


def _of_items(name: str) -> Builtin:
    def model(run: Run, arguments: Arguments) -> Value:
        owner, *rest = arguments.args
        items = plain(owner.slots[ITEMS]) if type(owner) is Instance else Unknown()
        if name == "__getitem__":
            return subscripts.get_item(run, items, rest[0])
        return calls.invoke_method(run, items, name, *rest)

    return Builtin(f"ModuleList.{name}", model, method=True)


_METHODS: dict[str, Method] = {
    "__init__": _initialise,
    "_get_name": lambda run, module, arguments: Const(module.cls.name),
    "children": _children,
    "named_children": _named_children,
    **dict.fromkeys(("named_parameters", "named_buffers"), _named_tensors),
    **dict.fromkeys(_SETTERS, _set),
    **dict.fromkeys(_READERS, _read),
}
_LIST.slots.update(
    {name: _of_items(name) for name in ("__getitem__", "__iter__", "__len__", "append", "extend")}
)

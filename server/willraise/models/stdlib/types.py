"""`types`."""

from __future__ import annotations

import types

from willraise.models.declaring import giving, member_of, undecided, unfollowed, words
from willraise.models.toolkit import (
    NONE,
    OPEN,
    TRUE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Instance,
    Model,
    Run,
    Table,
    Unknown,
    Value,
    attributes,
    calls,
    construction,
    containers,
    host_class,
    model_class,
    model_table,
)

NAMESPACE = model_class("types.SimpleNamespace", complete=True)

_PROXY = host_class(types.MappingProxyType)
_PLAIN = words(
    "NoneType EllipsisType NotImplementedType FunctionType LambdaType MethodType ModuleType"
    " GeneratorType CoroutineType AsyncGeneratorType MappingProxyType CodeType TracebackType"
    " FrameType"
)


@member_of(NAMESPACE, "__init__")
def _init_namespace(run: Run, arguments: Arguments) -> Value:
    namespace = arguments.args[0]
    if type(namespace) is not Instance:
        return unfollowed(run, arguments)
    for name, value in arguments.keywords.items():
        run.state.write(namespace, name, value)
    if len(arguments.args) > 1 or arguments.more or arguments.more_keywords:
        run.state.write(namespace, OPEN, TRUE)
    return NONE


def _new_proxy(run: Run, cls: Class, arguments: Arguments) -> Value:
    table = arguments.get(0, "mapping")
    if type(table) is not Table or table.kind is not dict:
        return undecided(run, arguments)
    proxy = Instance(run.state, cls, table.deps)
    proxy.payload = table
    return proxy


def _as_dict(name: str) -> Model:
    def model(run: Run, arguments: Arguments) -> Value:
        table = containers.unwrapped(arguments.get(0) or NONE)
        if type(table) is not Table:
            return undecided(run, arguments)
        method = attributes.get(run, table, name)
        return calls.call(run, method, arguments.with_args(arguments.args[1:]))

    return model


def _new_method(run: Run, cls: Class, arguments: Arguments) -> Value:
    return Bound(*arguments.args) if len(arguments.args) == 2 else unfollowed(run, arguments)


@model_table.method(types.ModuleType, "__init__")
def _init_module(run: Run, arguments: Arguments) -> Value:
    module = arguments.get(0)
    if type(module) is Instance:
        run.state.write(module, "__name__", arguments.get(1, "name") or Unknown())
    return NONE


def _new_module(run: Run, arguments: Arguments) -> Value:
    """A plain module is filled by running code in it. A subclass has hooks that can be read."""
    cls = arguments.get(0)
    if type(cls) is not Class or cls.host is not None:
        return Unknown(why="a module made at run time")
    return construction.new_instance(run, cls)


model_table.METHODS[types.ModuleType, "__new__"] = Builtin("module.__new__", _new_module)
for _name in ("__getattribute__", "__setattr__"):
    model_table.METHODS[types.ModuleType, _name] = model_table.METHODS[object, _name]
member_of(NAMESPACE, "__eq__", "__ne__")(giving(bool))
model_table.attribute(NAMESPACE, "types.SimpleNamespace")
_PROXY.construct = _new_proxy
host_class(types.MethodType).construct = _new_method
for _name in words("get keys values items copy __getitem__ __contains__ __iter__ __len__"):
    model_table.method(types.MappingProxyType, _name)(_as_dict(_name))
for _name in _PLAIN:
    model_table.attribute(host_class(getattr(types, _name)), f"types.{_name}")

"""Ray's actors and remote functions, which are called through `.remote` in another process."""

from __future__ import annotations

import ast

from willraise.models.declaring import first_argument, member_of, slot_of, unfollowed
from willraise.models.toolkit import (
    Arguments,
    Bound,
    Builtin,
    Class,
    Function,
    Instance,
    Run,
    Unknown,
    Value,
    attributes,
    calls,
    generators,
    model_class,
    model_table,
)

_TARGET = "<target>"
_REMOTE = model_class("ray.RemoteCallable")
_HANDLE = model_class("ray.actor.ActorHandle")
_REMOTE.is_stand_in = _HANDLE.is_stand_in = True


@model_table.function("ray.remote")
def _decorate(run: Run, arguments: Arguments) -> Value:
    """As `@ray.remote`, or with options as `@ray.remote(num_gpus=1)`."""
    if not arguments.args and not arguments.more:
        return Builtin("ray.remote", _decorate)
    target = arguments.get(0)
    if target is None or type(target) not in (Class, Function):
        return unfollowed(run, arguments)
    return _remote_version(run, target)


member_of(_REMOTE, "options")(first_argument)


@member_of(_REMOTE, "remote")
def _call(run: Run, arguments: Arguments) -> Value:
    """The other process gets copies, so nothing that it changes is changed here."""
    target, given = slot_of(arguments.args[0], _TARGET), arguments.with_args(arguments.args[1:])
    mark = run.state.mark()
    callee = target
    if type(target) is Class:
        callee = attributes.get(run, Instance(run.state, target), "__init__")
    result = calls.call(run, callee, given)
    if _is_async(callee):
        generators.awaited(run, result)
    run.state.suspend(mark)
    run.doubts += 1
    return _handle(run, target) if type(target) is Class else Unknown(why="an object reference")


def _is_async(callee: Value) -> bool:
    function = callee.function if type(callee) is Bound else callee
    return type(function) is Function and isinstance(function.node, ast.AsyncFunctionDef)


def _remote_version(run: Run, target: Value) -> Instance:
    remote = Instance(run.state, _REMOTE)
    remote.slots[_TARGET] = target
    return remote


def _handle(run: Run, cls: Class) -> Instance:
    """Other calls may have changed the actor, so its methods get an unknown one."""
    handle = Instance(run.state, _HANDLE)
    body = cls.node.body if cls.node else []
    for name in (n.name for n in body if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)):
        if not name.startswith("__") and type(method := cls.own_member(run, name)) is Function:
            handle.slots[name] = _remote_version(
                run, Bound(method, Unknown(cls=cls, why="an actor"))
            )
    return handle

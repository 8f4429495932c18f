"""Locks, thread and context variables, weak references and `asyncio.run`."""

from __future__ import annotations

from willraise.models.declaring import first_argument, member_of, nothing, slot_of, undecided
from willraise.models.stdlib.contextlib import plain_manager
from willraise.models.toolkit import (
    NO_DEPS,
    NONE,
    TRUE,
    Arguments,
    Assumption,
    Builtin,
    Class,
    Deps,
    Instance,
    Maybe,
    Run,
    Unknown,
    Value,
    attributes,
    forgetting,
    generators,
    join,
    model_class,
    model_table,
    plain,
    string_of,
    with_deps,
)

_LOCAL = model_class("threading.local", complete=True)
_VARIABLE = model_class("contextvars.ContextVar")
_TOKEN = model_class("contextvars.Token")


@model_table.function("threading.Lock", "threading.RLock", "_thread.allocate_lock", "_thread.RLock")
def _lock(run: Run, arguments: Arguments) -> Value:
    return plain_manager(run, TRUE)


@member_of(_LOCAL, "__getattr__")
def _unset_attribute(run: Run, arguments: Arguments) -> Value:
    local, name = arguments.args[0], string_of(arguments.get(1))
    if type(local) is not Instance or name is None:
        return undecided(run, arguments)
    if (assumed := _untouched(run, local, name)) is None:
        return undecided(run, arguments)
    raised = attributes.missing(run, local, name)
    raised.deps |= assumed
    raise raised


def _untouched(run: Run, holder: Instance, name: str) -> Deps | None:
    """What it takes for nothing but this run to have set a thread's or a context's variable.

    A framework sets one before it calls the user's function, so its absence must decide no raise.
    """
    if run.state.owns(holder):
        return NO_DEPS
    if run.frame.checked or run.frame.module.users:
        return None
    return run.assume(Assumption(f"no earlier call has set {name}", placeholder=True))


def _new_variable(run: Run, cls: Class, arguments: Arguments) -> Value:
    variable = Instance(run.state, cls)
    variable.slots["name"] = arguments.get(0) or Unknown()
    if "default" in arguments.keywords:
        variable.slots["<default>"] = arguments.keywords["default"]
    return variable


@member_of(_VARIABLE, "get")
def _get(run: Run, arguments: Arguments) -> Value:
    variable = arguments.args[0]
    if type(variable) is not Instance:
        return undecided(run, arguments)
    value: Value | None = variable.slots.get("value")
    if value is not None and type(value) is not Maybe:
        return value
    default = arguments.get(1) or variable.slots.get("<default>")
    name = string_of(slot_of(variable, "name")) or "a context variable"
    if default is None or (assumed := _untouched(run, variable, name)) is None:
        return undecided(run, arguments)
    default = with_deps(plain(default), assumed)
    return default if value is None else join(plain(value), default)


@member_of(_VARIABLE, "set")
def _set(run: Run, arguments: Arguments) -> Value:
    variable = arguments.args[0]
    token = Instance(run.state, _TOKEN)
    if type(variable) is Instance:
        token.slots["<earlier>"] = variable.slots.get("value", token)
        run.state.write(variable, "value", arguments.get(1) or Unknown())
    return token


@member_of(_VARIABLE, "reset")
def _reset(run: Run, arguments: Arguments) -> Value:
    variable, token = arguments.args[0], arguments.get(1) or Unknown()
    earlier = slot_of(token, "<earlier>")
    if type(variable) is Instance:
        run.state.write(variable, "value", None if earlier is token else earlier)
    return NONE


@model_table.function("weakref.ref", "_weakref.ref")
def _reference(run: Run, arguments: Arguments) -> Value:
    target = arguments.get(0) or Unknown()
    for callback in arguments.args[1:]:
        forgetting.forget(run, callback)
    run.doubts += 1
    return Builtin("weakref.ref", lambda *_: join(target, NONE), state=run.state)


@model_table.function("asyncio.run")
def _run(run: Run, arguments: Arguments) -> Value:
    return generators.awaited(run, arguments.get(0, "main") or Unknown())


_VARIABLE.construct = _new_variable
member_of(_LOCAL, "__init__")(nothing)
model_table.attribute(_LOCAL, "threading.local")
model_table.attribute(_VARIABLE, "contextvars.ContextVar")
model_table.function("weakref.proxy")(first_argument)

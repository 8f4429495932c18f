"""Locks, thread and context variables, weak references and `asyncio.run`."""

from __future__ import annotations

from willraise.engine import attributes, effects, generators, registry
from willraise.engine.arguments import Arguments
from willraise.engine.builtin_classes import model_class
from willraise.engine.joins import join
from willraise.engine.origins import Assumption
from willraise.engine.run import Run
from willraise.engine.values import (
    NONE,
    TRUE,
    Builtin,
    Class,
    Instance,
    Maybe,
    Unknown,
    Value,
    plain,
    string_of,
)
from willraise.models.stdlib.contextlib import plain_manager
from willraise.models.stdlib.declaring import (
    first_argument,
    member_of,
    nothing,
    slot_of,
    undecided,
)

_LOCAL = model_class("threading.local", complete=True)
_VARIABLE = model_class("contextvars.ContextVar")
_TOKEN = model_class("contextvars.Token")


@registry.function("threading.Lock", "threading.RLock", "_thread.allocate_lock", "_thread.RLock")
def _lock(run: Run, arguments: Arguments) -> Value:
    return plain_manager(run, TRUE)


@member_of(_LOCAL, "__getattr__")
def _unset_attribute(run: Run, arguments: Arguments) -> Value:
    local, name = arguments.args[0], string_of(arguments.get(1))
    if type(local) is not Instance or name is None or not _is_untouched(run, local, name):
        return undecided(run, arguments)
    raise attributes.missing(run, local, name)


def _is_untouched(run: Run, holder: Instance, name: str) -> bool:
    """Whether nothing but this run can have set a thread's or a context's variable."""
    if run.state.owns(holder):
        return True
    if run.frame.checked or run.frame.module.users:
        return False
    return run.assume(Assumption(f"no earlier call has set {name}")) is not None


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
    if default is None or not _is_untouched(run, variable, name):
        return undecided(run, arguments)
    return plain(default) if value is None else join(plain(value), plain(default))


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


@registry.function("weakref.ref", "_weakref.ref")
def _reference(run: Run, arguments: Arguments) -> Value:
    target = arguments.get(0) or Unknown()
    for callback in arguments.args[1:]:
        effects.forget(run, callback)
    run.doubts += 1
    return Builtin("weakref.ref", lambda *_: join(target, NONE), state=run.state)


@registry.function("asyncio.run")
def _run(run: Run, arguments: Arguments) -> Value:
    return generators.awaited(run, arguments.get(0, "main") or Unknown())


_VARIABLE.construct = _new_variable
member_of(_LOCAL, "__init__")(nothing)
registry.attribute(_LOCAL, "threading.local")
registry.attribute(_VARIABLE, "contextvars.ContextVar")
registry.function("weakref.proxy")(first_argument)

"""The members of builtin classes: a model if there is one, else what is safe to say."""

from __future__ import annotations

from typing import TYPE_CHECKING

from willraise.engine.effects import forgetting
from willraise.engine.values import containers, host, model_table
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.kinds import (
    NONE,
    OPEN,
    Builtin,
    Class,
    ClassMethod,
    Const,
    Maybe,
    Property,
    Unknown,
    Value,
    string_of,
)

if TYPE_CHECKING:
    from willraise.engine.values.run import Run

_WRITERS = ("__init__", "__setitem__", "__delitem__", "__setstate__")
_members: dict[tuple[type, str], Value | None] = {}


def member(owner: type, name: str) -> Value | None:
    """What a host class itself defines under a name."""
    key = (owner, name)
    model = model_table.METHODS.get(key)
    if model is not None:
        return model
    if owner is BaseException and name in ("__setattr__", "__delattr__", "__getattribute__"):
        # Some versions list them, but they are the ones of `object`.
        return None
    if key not in _members:
        _members[key] = _default(owner, name) if name in vars(owner) else None
    return _members[key]


def _default(owner: type, name: str) -> Value:
    raw = vars(owner)[name]
    qualified = f"{owner.__name__}.{name}"
    if raw is None:
        return NONE
    if type(raw) in host.IMMUTABLE or type(raw) is owner:
        return Const(raw) if type(raw) in host.IMMUTABLE else Unknown()
    pure = any(issubclass(kind, owner) for kind in host.IMMUTABLE) and owner is not object

    def call(run: Run, arguments: Arguments) -> Value:
        if pure:
            values = [containers.unwrapped(value) for value in arguments.args]
            return host.apply(run, getattr(owner, name), arguments.with_args(values))
        run.doubts += 1
        if name[:2] != "__" or name in _WRITERS or owner is memoryview:
            for value in arguments.values():
                forgetting.forget(run, value)
        for cls in arguments.args[:1] if qualified == "type.__setattr__" else ():
            if type(cls) is Class:
                run.state.write(cls, string_of(arguments.get(1)) or OPEN, Maybe(Unknown()))
        return Unknown(arguments.deps, why=f"{qualified} has no model")

    def read(run: Run, arguments: Arguments) -> Value:
        receiver = containers.unwrapped(arguments.args[0])
        if type(receiver) is not Const:
            return Unknown(receiver.deps, why=f"{qualified} has no model")
        return host.compute(run, lambda: getattr(receiver.value, name), receiver.deps)

    def call_on_class(run: Run, arguments: Arguments) -> Value:
        if getattr(arguments.args[0], "host", None) is not owner or not pure:
            run.doubts += 1
            return Unknown(arguments.deps, why=f"{qualified} has no model")
        return host.apply(run, getattr(owner, name), arguments.with_args(arguments.args[1:]))

    if hasattr(raw, "__set__"):
        return Property(Builtin(qualified, read), cached=not pure)
    if isinstance(raw, classmethod) or type(raw).__name__ == "classmethod_descriptor":
        return ClassMethod(Builtin(qualified, call_on_class))
    return Builtin(qualified, call, method=name != "__new__" and not isinstance(raw, staticmethod))

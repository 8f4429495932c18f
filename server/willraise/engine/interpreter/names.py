"""Reading and writing variables."""

from __future__ import annotations

import builtins

from willraise.engine.loading import modules
from willraise.engine.values import module_files
from willraise.engine.values.builtin_classes import host_class
from willraise.engine.values.frames import Frame
from willraise.engine.values.joins import join
from willraise.engine.values.kinds import (
    Box,
    Const,
    Deferred,
    Maybe,
    Module,
    Unknown,
    Value,
    forced,
)
from willraise.engine.values.run import Run

_builtins: dict[str, Value] = {}


def read(run: Run, frame: Frame, name: str) -> Value:
    """A variable's value. A name that nothing binds is unknown, and keeps its name."""
    value = _slot(run, frame, name)
    return forced(run, value) if isinstance(value, Deferred) else value


def write(run: Run, frame: Frame, name: str, value: Value | None) -> None:
    """Binds a variable, or with None deletes it."""
    box: Box = frame
    if frame.redirects is not None:
        box = frame.redirects.get(name, frame)
    if value is None and type(box) is Module:
        value = Unknown(why="deleted")
    run.state.write(box, name, value)


def declare_global(frame: Frame, name: str) -> None:
    """Sends a name's reads and writes to the module."""
    root = frame
    while root.parent is not None:
        root = root.parent
    if root is not frame or root.local:
        _redirect(frame, name, root if root.is_eager_module else frame.module)


def declare_nonlocal(frame: Frame, name: str) -> None:
    """Sends a name's reads and writes to the enclosing function that has it."""
    scope = frame.parent
    while scope is not None and name not in scope.slots:
        scope = scope.parent
    owner = scope or frame.parent
    if owner is not None:
        _redirect(frame, name, owner)


def builtin(name: str) -> Value | None:
    """The builtin with this name."""
    value = _builtins.get(name)
    if value is None:
        value = modules.modelled(f"builtins.{name}")
        if value is None and name in vars(builtins) and name not in ("_", "__doc__", "__spec__"):
            host = vars(builtins)[name]
            if isinstance(host, type):
                value = host_class(host)
            elif callable(host):
                value = module_files.external(f"builtins.{name}", native=True)
            else:
                value = Const(host)
        if value is not None:
            _builtins[name] = value
    return value


def _redirect(frame: Frame, name: str, box: Box) -> None:
    if frame.redirects is None:
        frame.redirects = {}
    frame.redirects[name] = box


def _slot(run: Run, frame: Frame, name: str) -> Value:
    scope: Frame | None = frame
    if frame.redirects is not None and type(frame.redirects.get(name)) is Module:
        scope = None
    while scope is not None:
        value: Value | None = scope.slots.get(name)
        if value is not None:
            if type(value) is not Maybe:
                return value
            return _or_earlier(run, scope, name, value.value)
        if scope.namespace is not None:
            value = None if _is_modelled(scope, name) else _earlier(run, scope, name)
            if value is not None:
                return value
        elif not scope.local and scope.is_eager_module:
            return _past_eager_module(run, scope, name)
        scope = scope.parent
    module = frame.module
    value = module.slots.get(name) or module.members.get(name)
    if value is None and name not in module.members:
        value = modules.global_of(run, module, name)
    if type(value) is Maybe:
        return modules.either_global(run, module, name, value.value)
    return value or _unbound(run, module, name)


def _is_modelled(scope: Frame, name: str) -> bool:
    module = scope.module
    return (
        scope.cls is None
        and not module.file.first_party
        and modules.modelled(f"{module.name}.{name}") is not None
    )


def _earlier(run: Run, scope: Frame, name: str) -> Value | None:
    assert scope.namespace is not None
    return scope.namespace.get_before(run, name, scope.position)


def _or_earlier(run: Run, scope: Frame, name: str, value: Value) -> Value:
    earlier = _earlier(run, scope, name) if scope.namespace is not None else None
    earlier = earlier or builtin(name)
    return value if earlier is None else join(value, earlier)


def _past_eager_module(run: Run, scope: Frame, name: str) -> Value:
    module = scope.module
    namespace = modules.namespace_of(run, module)
    if namespace is not None and name not in namespace.binders:
        value = modules.global_of(run, module, name)
        if value is not None:
            return value
    return _unbound(run, module, name)


def _unbound(run: Run, module: Module, name: str) -> Value:
    if module.parsed is not None and name in module.parsed.broken_names:
        value = builtin(name)
        return value or Unknown(why="named in a statement that does not parse")
    value = builtin(name)
    if value is not None:
        return value
    run.doubts += 1
    namespace = module.namespace
    if namespace is not None and (name in namespace.binders or namespace.bindings.stars):
        return Unknown(why=f"{name} is not bound here")
    unbound = module_files.external(name, native=False)
    unbound.why = "not defined"
    return unbound

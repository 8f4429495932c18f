"""Where models register. The engine looks here, and never imports a model itself."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from willraise.engine.values.kinds import Builtin, Intercept, Model, Value

if TYPE_CHECKING:
    from willraise.engine.values.run import Run

Provider: TypeAlias = Callable[["Run"], Value]

ATTRIBUTES: dict[str, Value | Provider] = {}
"""Module attributes by dotted name. They are used in place of the module's source."""
INTERCEPTS: dict[str, Intercept] = {}
"""Hooks on functions with source, by the defining module and qualified name."""
METHODS: dict[tuple[type, str], Value] = {}
"""Members of builtin classes."""
UNREAD: set[str] = set()
"""The modules and packages of the standard library whose source says nothing that is certain."""
LOADERS: dict[str, Callable[[], object]] = {}
"""What to call the first time that a top-level package is used, to register its models."""


def function(*names: str) -> Callable[[Model], Model]:
    """Registers a model of the module-level functions with these dotted names."""

    def register(model: Model) -> Model:
        builtin = Builtin(names[0], model)
        for name in names:
            ATTRIBUTES[name] = builtin
        return model

    return register


def attribute(value: Value | Provider, *names: str) -> None:
    """Registers a value, or a function that gives one on each read, under these dotted names."""
    for name in names:
        ATTRIBUTES[name] = value


def intercept(*names: str) -> Callable[[Intercept], Intercept]:
    """Registers a hook that runs before the source of the functions with these names."""

    def register(hook: Intercept) -> Intercept:
        for name in names:
            INTERCEPTS[name] = hook
        return hook

    return register


def method(hosts: type | tuple[type, ...], *names: str) -> Callable[[Model], Model]:
    """Registers a model of a builtin class's method. The receiver is the first argument."""

    def register(model: Model) -> Model:
        for host in hosts if isinstance(hosts, tuple) else (hosts,):
            for name in names:
                METHODS[host, name] = Builtin(f"{host.__name__}.{name}", model, method=True)
        return model

    return register

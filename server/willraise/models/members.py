"""Building the classes and objects that models provide, and reading their arguments."""

from __future__ import annotations

from collections.abc import Callable

from willraise.models.toolkit import (
    Arguments,
    Builtin,
    Class,
    Instance,
    Maybe,
    Model,
    Run,
    Unknown,
    Value,
    conditions,
    model_class,
    model_table,
    module_files,
    unknown_of,
)


def methods(owner: str, **models: Model) -> dict[str, Value]:
    """The members of a class, from models whose first argument is the receiver."""
    return {name: Builtin(f"{owner}.{name}", model, method=True) for name, model in models.items()}


def fixed(cls: Class, **slots: Value) -> Instance:
    """An object that nothing changes, so that every run can share it."""
    instance = Instance(None, cls)
    instance.published = True
    instance.slots.update(slots)
    return instance


def sentinel(class_name: str) -> Instance:
    """The only instance of a class that has nothing else to it."""
    return fixed(model_class(class_name, complete=True))


def argument(arguments: Arguments, position: int | None, name: str | None = None) -> Value:
    """An argument that the call needs; unknown if it isn't certainly there."""
    value = arguments.get(position, name)
    return Unknown(why="a missing argument") if value is None or type(value) is Maybe else value


def flag(run: Run, value: Value | None, default: bool) -> bool | None:
    """The truth of an optional argument."""
    if value is None:
        return default
    return None if type(value) is Maybe else conditions.truth(run, value)


def first_argument(run: Run, arguments: Arguments) -> Value:
    """The model of a decorator that changes nothing that matters."""
    return argument(arguments, 0)


def unknown_result(kind: type | None = None) -> Model:
    """The model of a function that changes nothing, and whose result isn't worked out."""

    def model(run: Run, arguments: Arguments) -> Value:
        run.doubts += 1
        return unknown_of(kind, arguments.deps) if kind else Unknown(arguments.deps)

    return model


def decorator(name: str, apply: Callable[[Run, Value, Arguments], Value]) -> Builtin:
    """A decorator that is used bare or with keywords, which `apply` gets with the target."""

    def model(run: Run, arguments: Arguments) -> Value:
        target = arguments.get(0)
        if target is not None and getattr(target, "value", True) is not None:
            return apply(run, target, arguments)
        return Builtin(name, lambda inner, later: apply(inner, argument(later, 0), arguments))

    return Builtin(name, model)


def leave_unknown(*names: str) -> None:
    """Keeps the engine out of the source of these module attributes."""
    for name in names:
        model_table.ATTRIBUTES.setdefault(name, module_files.external(name, native=False))


def python_version(run: Run) -> tuple[int, int]:
    """The version of the Python that would run the analysed code."""
    return run.program.sources.environment.python_version

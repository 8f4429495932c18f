"""`__array_function__`, through which other kinds of array take over NumPy's functions."""

from __future__ import annotations

from willraise.models.libraries.numpy import calling, objects
from willraise.models.toolkit import (
    Arguments,
    Assumption,
    Builtin,
    Function,
    Instance,
    Run,
    Seq,
    Unknown,
    Value,
    attributes,
    calls,
    class_of,
    containers,
    is_vague,
    model_table,
    plain,
)

_ORDINARY = Assumption("no argument overrides NumPy's functions with __array_function__")


@model_table.intercept("numpy._core.overrides.array_function_dispatch")
def _array_function_dispatch(run: Run, _: Function, arguments: Arguments) -> Value:
    return _DECORATOR if arguments.args else Builtin("numpy.dispatch", _unknown_function)


def _unknown_function(run: Run, arguments: Arguments) -> Value:
    """The variant of a function that serves `like=`."""
    return Unknown(why="dispatched on like=")


def _decorate(run: Run, arguments: Arguments) -> Value:
    implementation = arguments.get(0)
    if type(implementation) is not Function:
        return Unknown(why="a dispatched function with no source")
    shortcut = implementation.intercept

    def dispatch(run: Run, function: Function, arguments: Arguments) -> Value | None:
        if any(_may_override(run, value) for value in arguments.values()):
            return calling.give_up(run, arguments, function.qualname)
        result = shortcut(run, function, arguments) if shortcut else None
        if result is None and run.frame.checked and any(map(is_vague, arguments.values())):
            # Its checks count, but a subclass of the array gives a result of its own kind.
            calls.enter_function(run, function, arguments)
            return Unknown(arguments.deps, why="may be of another kind of array")
        return result

    implementation.intercept = dispatch
    return implementation


def _may_override(run: Run, value: Value, depth: int = 1) -> bool:
    for option in containers.options_of(value):
        cls = class_of(option)
        if type(option) is Seq and depth:
            if any(_may_override(run, plain(item), 0) for item in option.items[:20]):
                return True
        elif type(option) is Unknown and cls is None:
            if run.assume(_ORDINARY) is None:
                return True
        elif isinstance(option, Instance | Unknown) and cls is not None and cls.scope is not None:
            hook = attributes.member(run, cls, "__array_function__")
            if hook is not None and hook is not objects.NDARRAY.slots["__array_function__"]:
                return True
    return False


_DECORATOR = Builtin("numpy.array_function_dispatch", _decorate)

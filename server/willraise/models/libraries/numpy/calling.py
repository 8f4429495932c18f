"""Turns a plain function of values into a model of one of NumPy's."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from willraise.models.libraries.numpy import objects
from willraise.models.libraries.numpy.facts import Array, Refused, Unsure
from willraise.models.toolkit import (
    NO_DEPS,
    Arguments,
    Builtin,
    Class,
    Const,
    Deps,
    Function,
    Instance,
    Model,
    Property,
    Raised,
    Run,
    Unknown,
    Value,
    containers,
    error,
    host_class,
    model_table,
    module_files,
    modules,
    skipping,
    with_deps,
)

_CORE = ("_multiarray_umath", "multiarray", "umath", "numeric", "numerictypes")
PLACES = ("numpy", "numpy._core", *(f"numpy._core.{name}" for name in _CORE))
"""The modules that compiled names are imported from."""


class Made:
    """A result that is an array even with no dimensions. With `base`, it may be a view of it."""

    def __init__(self, array: Array, base: Value | None = None) -> None:
        self.array = array
        self.base = base


Result: TypeAlias = Value | Array | Made
Plain: TypeAlias = Callable[..., Result]


def is_supported(run: Run) -> bool:
    """Whether the installed NumPy is one that this model describes."""
    return run.program.version_of("numpy").startswith("2.")


def export(name: str, value: Value, places: tuple[str, ...] = PLACES) -> None:
    """Makes a value an attribute of NumPy's modules."""

    def provide(run: Run) -> Value:
        return value if is_supported(run) else module_files.external(f"{places[0]}.{name}", False)

    model_table.attribute(provide, *(f"{place}.{name}" for place in places))


def function(*names: str, places: tuple[str, ...] = PLACES) -> Callable[[Plain], Plain]:
    """Registers a model of compiled functions."""

    def register(plain: Plain) -> Plain:
        for name in names:
            export(name, Builtin(f"numpy.{name}", as_model(plain, name)), places)
        return plain

    return register


def method(*names: str, of: tuple[Class, ...] = (objects.NDARRAY,)) -> Callable[[Plain], Plain]:
    """Registers a model of methods."""

    def register(plain: Plain) -> Plain:
        for cls in of:
            for name in names:
                cls.slots[name] = Builtin(f"{cls.name}.{name}", as_model(plain, name), method=True)
        return plain

    return register


def getter(name: str, of: tuple[Class, ...]) -> Callable[[Plain], Plain]:
    """Registers a model of an attribute, which never raises."""

    def register(plain: Plain) -> Plain:
        def read(run: Run, arguments: Arguments) -> Value:
            receiver = arguments.args[0]
            try:
                return _value(run, plain(run, receiver), receiver.deps)
            except Unsure:
                return opaque(receiver.deps, f"the {name} of an array")

        def assign(run: Run, arguments: Arguments) -> Value:
            if name in ("shape", "dtype", "strides"):
                objects.reform(run, arguments.args[0], Array())
            return give_up(run, arguments, name)

        for cls in of:
            cls.slots[name] = Property(Builtin(name, read), Builtin(name, assign))
        return plain

    return register


def shortcut(*names: str) -> Callable[[Plain], Plain]:
    """Registers a model of functions with source, which is read when the model is unsure."""

    def register(plain: Plain) -> Plain:
        def hook(run: Run, _: Function, arguments: Arguments) -> Value | None:
            return _attempt(run, plain, arguments) if is_supported(run) else None

        model_table.intercept(*names)(hook)
        return plain

    return register


def as_model(plain: Plain, name: str) -> Model:
    """A model that calls `plain`, whose required parameters are NumPy's, or else gives up."""
    code = plain.__code__
    required = code.co_varnames[1 : code.co_argcount - len(plain.__defaults__ or ())]

    def model(run: Run, arguments: Arguments) -> Value:
        if arguments.exact and not arguments.keywords and len(arguments.args) < len(required):
            missing = required[len(arguments.args)]
            raise error(run, TypeError, f"{name}() missing required argument {missing!r}")
        return _attempt(run, plain, arguments) or give_up(run, arguments, name)

    return model


def give_up(run: Run, arguments: Arguments, name: str) -> Value:
    """The result of a call that isn't understood, which may keep or change what it is given."""
    callee = opaque(NO_DEPS, f"numpy's {name} has no model for this")
    return skipping.call_unknown(run, callee, arguments)


def opaque(deps: Deps, why: str) -> Unknown:
    """An unknown value that compiled code made."""
    value = Unknown(deps, why=why)
    value.native = True
    return value


def _attempt(run: Run, plain: Plain, arguments: Arguments) -> Value | None:
    if not _binds(plain, arguments):
        return None
    values = arguments.values()
    deps = NO_DEPS.union(*(containers.deep_deps(value, 2) for value in values))
    try:
        result = _value(run, plain(run, *arguments.args, **arguments.keywords), deps)
    except Unsure:
        return None
    except Refused as refusal:
        raise _raised(run, refusal, deps) from None
    if not any(result is value for value in values[:1]) or len(values) > 1:
        # The errors that depend on what isn't known can't be ruled out.
        run.doubts += not all(_is_settled(run, value) for value in (result, *values))
    return result


def _binds(plain: Plain, arguments: Arguments) -> bool:
    code, count = plain.__code__, len(arguments.args) + 1
    if not arguments.exact or (count > code.co_argcount and not code.co_flags & 4):
        return False
    start = max(min(count, code.co_argcount), code.co_posonlyargcount)
    free = code.co_varnames[start : code.co_argcount + code.co_kwonlyargcount]
    required = code.co_varnames[count : code.co_argcount - len(plain.__defaults__ or ())]
    if not code.co_flags & 8 and any(name not in free for name in arguments.keywords):
        return False
    return all(name in arguments.keywords for name in required)


def _value(run: Run, result: Result, deps: Deps) -> Value:
    if isinstance(result, Array):
        return objects.new_result(run, result, deps)
    if isinstance(result, Made):
        return objects.new_array(run, result.array, deps, result.base)
    return with_deps(result, deps)


def _is_settled(run: Run, value: Value) -> bool:
    array = objects.held(run, value)
    if array is not None:
        return array.elements is not None
    return type(value) is not Unknown and all(
        type(child) in (Const, Instance) for child in containers.children_of(value)
    )


def _raised(run: Run, refusal: Refused, deps: Deps) -> Raised:
    if not isinstance(refusal.exception, str):
        return error(run, refusal.exception, refusal.message, deps)
    module = "numpy.exceptions" if refusal.exception == "AxisError" else "numpy._core._exceptions"
    cls = modules.resolve(run, f"{module}.{refusal.exception}")
    if type(cls) is not Class:
        cls = host_class(ValueError if refusal.exception == "AxisError" else TypeError)
    raised = error(run, cls, refusal.message, deps)
    if type(raised.exception) is Instance and cls.defines("__str__"):
        text = Const(refusal.message, deps)
        raised.exception.slots.update(_msg=text, axis=Const(None), ndim=Const(None))
    return raised

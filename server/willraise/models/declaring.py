"""Short ways to declare the common kinds of model."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from willraise.models.toolkit import (
    NONE,
    Arguments,
    Box,
    Builtin,
    Class,
    Const,
    Effect,
    Function,
    Instance,
    Maybe,
    Model,
    Raised,
    Run,
    Union,
    Unknown,
    Value,
    attributes,
    branching,
    calls,
    containers,
    host,
    host_class,
    model_table,
    module_files,
    plain,
    skipping,
    unknown_of,
)

_COPIED = ("__name__", "__qualname__", "__module__", "__doc__")

_CONVERSIONS = (
    *("__ceil__", "__floor__", "__trunc__", "__round__", "__abs__", "__float__", "__int__"),
    *("__index__", "__complex__", "__bytes__", "__fspath__", "__iter__"),
)


def words(text: str) -> list[str]:
    """A list of names, written with spaces between them."""
    return text.split()


def opaque(module: str, names: str | Iterable[str]) -> None:
    """Declares attributes to be like compiled ones, so that no source is read."""
    for name in words(names) if isinstance(names, str) else names:
        dotted = f"{module}.{name}"
        model_table.ATTRIBUTES.setdefault(dotted, module_files.external(dotted, native=True))


def harmless(effect: Effect, module: str, names: str) -> None:
    """Declares that some functions, or all those of some modules, change no argument."""
    for name in words(names):
        model_table.EFFECTS[f"{module}.{name}".lstrip(".")] = effect


def varying(kind: type, *names: str) -> None:
    """Declares attributes of which only the type is the same on every machine."""
    model_table.attribute(lambda _: unknown_of(kind, why="depends on the machine"), *names)


def giving(kind: type | None) -> Model:
    """A model of a function that may fail, changes no argument, and returns this type."""

    def model(run: Run, arguments: Arguments) -> Value:
        return undecided(run, arguments, kind)

    return model


def undecided(run: Run, arguments: Arguments, kind: type | None = None) -> Unknown:
    """The result of a call that changes no argument, and that may raise for all we know."""
    run.doubts += 1
    result = Unknown(
        arguments.deps, host_class(kind) if kind else None, "is known only at run time"
    )
    result.native = True
    return result


def unfollowed(run: Run, arguments: Arguments) -> Value:
    """The result of a call that may do anything with its arguments."""
    return skipping.call_unknown(run, Unknown(why="a call that its model can't follow"), arguments)


def nothing(run: Run, arguments: Arguments) -> Value:
    """A model of a function that has no effect that matters, and returns None."""
    return NONE


def first_argument(run: Run, arguments: Arguments) -> Value:
    """A model of a function that returns its first argument, or a method its receiver."""
    return arguments.get(0) or undecided(run, arguments)


def pure(function: Callable[..., Any], kind: type | None = None) -> Model:
    """A model that lets the host do work that is no larger than the arguments are."""

    def model(run: Run, arguments: Arguments) -> Value:
        return on_host(run, function, arguments, kind)

    return model


def on_host(
    run: Run, function: Callable[..., Any], arguments: Arguments, kind: type | None = None
) -> Value:
    """Calls a pure host function."""
    for index, value in enumerate(arguments.args[:2]):
        if type(value) is Union:
            return _for_each_option(run, function, arguments, kind, index)
    if any(map(_converts_itself, arguments.args)):
        return undecided(run, arguments)
    result: Value = host.quietly(lambda: host.apply(run, function, unwrapped(arguments), kind))
    return result


def member_of(cls: Class, *names: str) -> Callable[[Model], Model]:
    """Adds a method to a model's class. One called with no receiver is not followed."""

    def add(model: Model) -> Model:
        def checked(run: Run, arguments: Arguments) -> Value:
            return model(run, arguments) if arguments.args else unfollowed(run, arguments)

        for name in names:
            cls.slots[name] = Builtin(f"{cls.name}.{name}", checked, method=True)
        return model

    return add


def slot_of(target: Value, key: str) -> Value:
    """What a model keeps in one of its objects; unknown if it is no longer sure."""
    value: Value | None = target.slots.get(key) if isinstance(target, Box) else None
    return Unknown(why="not kept") if value is None or type(value) is Maybe else value


def optional(arguments: Arguments, position: int | None, name: str, default: Value = NONE) -> Value:
    """An optional argument: its default if it is surely left out, unknown if that is unsure."""
    value = arguments.get(position, name)
    if type(value) is Maybe or (value is None and (arguments.more or arguments.more_keywords)):
        return Unknown(why="may be among the unknown arguments")
    return default if value is None else value


def wrapper_of(run: Run, function: Value, model: Model) -> Builtin:
    """A function that stands in for `function`, as one made with `functools.wraps` does."""
    wrapper = Builtin("wrapper", model, method=True, state=run.state)
    copy_identity(run, wrapper, function)
    return wrapper


def copy_identity(run: Run, wrapper: Box, wrapped: Value) -> None:
    """Gives a wrapper the name and the attributes of what it wraps."""
    for name in _COPIED:
        found = attributes.probe(run, wrapped, name) if type(wrapped) is not Instance else None
        known = type(found) is Const
        run.state.write(wrapper, name, found if known else Unknown(why="copied to a wrapper"))
    if type(wrapped) is Function or type(wrapped) is Builtin:
        for name, value in list(wrapped.slots.items()):
            if name.isidentifier():
                run.state.write(wrapper, name, value)
    run.state.write(wrapper, "__wrapped__", wrapped)


def silent_exit(run: Run, cls: type[BaseException] = SystemExit) -> Raised:
    """An exception that ends the path and is never a finding, as a successful exit is."""
    return Raised(run, unknown_of(cls, why="ends the program or the test"))


def exit_with(run: Run, status: Value) -> NoReturn:
    """Ends the program. Only a status that is known to say failure can be a finding."""
    status = containers.unwrapped(status)
    is_message = type(status) is Unknown and status.cls is host_class(str)
    if not is_message and (type(status) is not Const or status.value in (None, 0)):
        raise silent_exit(run)
    raised = Raised(run, calls.invoke(run, host_class(SystemExit), status))
    raised.explicit = True
    raise raised


def call_perhaps_often(run: Run, function: Value, *values: Value) -> Value:
    """Stands in for any number of calls of a function on these values."""
    given = [plain(value) for value in values]
    return calls.call(
        run, Unknown(why="called an unknown number of times"), Arguments([function, *given])
    )


def unwrapped(arguments: Arguments) -> Arguments:
    """The arguments, with instances of a builtin's subclass replaced by the builtin value."""
    return arguments.with_args([containers.unwrapped(value) for value in arguments.args])


def _converts_itself(value: Value) -> bool:
    """Whether an object has its own say in what a builtin takes it for."""
    bases = value.cls.mro if type(value) is Instance else ()
    return any(base.scope and base.defines(name) for base in bases for name in _CONVERSIONS)


def _for_each_option(
    run: Run, function: Callable[..., Any], arguments: Arguments, kind: type | None, index: int
) -> Value:
    def compute(option: Value) -> Value:
        args = [*arguments.args[:index], option, *arguments.args[index + 1 :]]
        return on_host(run, function, arguments.with_args(args), kind)

    return branching.any_of(run, containers.options_of(arguments.args[index]), compute)

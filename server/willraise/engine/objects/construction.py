"""Calling a class."""

from __future__ import annotations

from willraise.base.findings import Kind
from willraise.engine.effects import forgetting
from willraise.engine.interpreter import calls
from willraise.engine.objects import attributes, builtin_members
from willraise.engine.values import branching, containers
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import class_of, has_unknown_bases
from willraise.engine.values.kinds import (
    NONE,
    OPEN,
    Class,
    Function,
    Instance,
    Maybe,
    Unknown,
    Value,
    plain,
)
from willraise.engine.values.raising import error
from willraise.engine.values.run import Run

_UNSEEN_HOOKS = ("__del__", "__hash__")
"""The methods that Python calls where the engine doesn't."""


def construct(run: Run, cls: Class, arguments: Arguments) -> Value:
    """Calls a class."""
    if cls.metaclass is not None:
        hook = attributes.member(run, cls.metaclass, "__call__")
        if type(hook) is Function:
            return calls.call(run, hook, arguments.after(cls))
    return instantiate(run, cls, arguments)


def instantiate(run: Run, cls: Class, arguments: Arguments) -> Value:
    """Calls a class as `type.__call__` does."""
    run.step()
    for base in cls.mro:
        if base.construct is not None and (base is cls or base.host is None):
            return base.construct(run, cls, arguments)
    new = attributes.member(run, cls, "__new__")
    plain_new = new is None or new is builtin_members.member(object, "__new__")
    if plain_new:
        if cls.before_instance is not None:
            cls.before_instance(run, cls)
        made: Value = new_instance(run, cls)
    else:
        assert new is not None
        made = calls.call(run, attributes.bind(run, new, None, cls), arguments.after(cls))

    def initialise(instance: Value) -> Value:
        actual = class_of(instance)
        if actual is None or cls not in actual.mro:
            return instance
        init = attributes.member(run, actual, "__init__")
        if init is not builtin_members.member(object, "__init__"):
            assert init is not None
            bound = attributes.bind(run, plain(init), instance, actual, "__init__")
            calls.call(run, bound, arguments)
        elif plain_new and arguments.values() and any(OPEN in base.slots for base in actual.mro):
            # A metaclass or a hook that wasn't followed may have supplied an `__init__`.
            calls.call(run, Unknown(why="an unknown __init__"), arguments.after(instance))
            forgetting.forget(run, instance)
        elif plain_new and (
            arguments.args or any(type(v) is not Maybe for v in arguments.keywords.values())
        ):
            deps = arguments.deps.union(*arguments.key_deps.values())
            raised = error(run, TypeError, f"{cls.name}() takes no arguments", deps)
            raised.kind = Kind.UNKNOWN_ARGUMENT
            raise raised
        return instance

    return branching.any_of(run, containers.options_of(made), initialise)


def new_instance(run: Run, cls: Class) -> Instance:
    """An instance with no attributes."""
    instance = Instance(run.state, cls)
    if (run.frame.checked or run.frame.module.users) and run.node is not None:
        instance.deps = run.frame.origin(run.node, None)
        for name in _UNSEEN_HOOKS if run.state.owns(cls) else ():
            forgetting.forget(run, cls.slots.get(name, NONE))
    return instance


def makes_itself(cls: Class) -> bool:
    """Whether calling the class, if that returns, surely gives an instance of that very class."""
    if cls.host is not None or has_unknown_bases(cls) or cls.construct is opaque_constructor:
        return False
    if any(base.scope and base.defines("__call__") for base in getattr(cls.metaclass, "mro", ())):
        return False
    return not any(base.scope and base.defines("__new__") for base in cls.mro)


def opaque_constructor(run: Run, cls: Class, arguments: Arguments) -> Value:
    """Constructs an instance of a class whose constructor can't be trusted to be its source."""
    calls.call(run, Unknown(why=f"{cls.name} is rewritten by its metaclass"), arguments)
    return Unknown(arguments.deps, why=f"{cls.name} is rewritten by its metaclass")

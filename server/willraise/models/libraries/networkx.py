"""The two decorators of NetworkX that write their wrappers' code at run time."""

from __future__ import annotations

from willraise.models.declaring import unfollowed, wrapper_of
from willraise.models.toolkit import (
    Arguments,
    Assumption,
    Builtin,
    Const,
    Function,
    Instance,
    Model,
    Run,
    Seq,
    Unknown,
    Value,
    binding,
    calls,
    containers,
    forced,
    iteration,
    model_table,
)

_ORIGINAL = "<original>"
"""The slot of a wrapper that holds the function whose signature it has."""
_STEPS, _TARGET = "<steps>", "<target>"
_NO_BACKEND = Assumption("no NetworkX backend takes over", variable="NETWORKX_BACKEND_PRIORITY")


@model_table.intercept("networkx.utils.backends._dispatchable.__new__")
def _dispatchable(run: Run, _: Function, arguments: Arguments) -> Value | None:
    function = arguments.get(1, "func")
    if function is None:
        return None
    implemented = arguments.keywords.get("implemented_by_nx", Const(True))

    def dispatch(run: Run, given: Arguments) -> Value:
        backend = given.keywords.get("backend", Const(None))
        own = type(backend) is Const and backend.value in (None, "networkx")
        if not own or not getattr(implemented, "value", False) or not run.assume(_NO_BACKEND):
            return unfollowed(run, given)
        rest = given.with_args(given.args)
        rest.keywords = {name: value for name, value in given.keywords.items() if name != "backend"}
        return calls.call(run, function, rest)

    return _wrapper(run, function, dispatch)


@model_table.intercept("networkx.utils.decorators.argmap.__call__")
def _argmap(run: Run, _: Function, arguments: Arguments) -> Value:
    decorator, function = arguments.get(0), arguments.get(1, "f")
    original = function.slots.get(_ORIGINAL) if type(function) is Builtin else function
    if type(decorator) is not Instance or function is None or type(original) is not Function:
        return Unknown(why="a wrapper that is compiled at run time")
    convert, places, closes = (decorator.slots.get(key) for key in ("_func", "_args", "_finally"))
    if convert is None or type(places) is not Seq or type(closes) is not Const:
        return Unknown(why="a wrapper that is compiled at run time")

    # Stacked wrappers are compiled into one, in which the innermost converts first.
    inner = function.slots if type(function) is Builtin else {}
    steps = [*inner.get(_STEPS, ()), *((convert, place) for place in places.items)]
    target = inner.get(_TARGET, function)
    if closes.value:
        return _wrapper(run, function, unfollowed)

    def mapped(run: Run, given: Arguments) -> Value:
        changed = Arguments(list(given.args), dict(given.keywords), given.key_deps)
        for converter, place in steps:
            group = place.items if type(place) is Seq else (place,)
            keys = [_key(run, original, changed, one) if given.exact else None for one in group]
            present = [key for key in keys if key is not None]
            if len(present) < len(keys):
                return unfollowed(run, given)
            old = [changed.args[k] if isinstance(k, int) else changed.keywords[k] for k in present]
            result = calls.invoke(run, converter, *old)
            new = iteration.unpack(run, result, len(old), None) if len(old) > 1 else [result]
            for key, value in zip(present, new, strict=True):
                if isinstance(key, int):
                    changed.args[key] = value
                else:
                    changed.keywords[key] = value
        return calls.call(run, target, changed)

    wrapper = _wrapper(run, function, mapped)
    wrapper.slots.update({_STEPS: steps, _TARGET: target})
    return wrapper


def _wrapper(run: Run, function: Value, model: Model) -> Builtin:
    wrapper = wrapper_of(run, function, model)
    wrapper.slots[_ORIGINAL] = getattr(function, "slots", {}).get(_ORIGINAL, function)
    return wrapper


def _key(run: Run, function: Function, arguments: Arguments, place: Value) -> int | str | None:
    """Where a parameter's value is among the arguments, to which its default is added."""
    signature = binding.signature_of(function.node)
    name = getattr(containers.unwrapped(place), "value", None)
    names = signature.positional + (() if signature.vararg else signature.keyword_only)
    if isinstance(name, int) and name < len(names):
        name = names[name]
    if name in signature.positional[: len(arguments.args)]:
        return signature.positional.index(name)
    if not isinstance(name, str) or name not in signature.keywords:
        return None
    if name not in arguments.keywords and name in function.defaults:
        arguments.keywords[name] = forced(run, function.defaults[name])
    return name if name in arguments.keywords else None

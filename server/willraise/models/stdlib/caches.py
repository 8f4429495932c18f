"""`functools.lru_cache` and `functools.cache`."""

from __future__ import annotations

from collections.abc import Hashable

from willraise.models.declaring import optional, wrapper_of
from willraise.models.toolkit import (
    DEFAULTED,
    NONE,
    Arguments,
    Builtin,
    Class,
    Const,
    Fact,
    Function,
    Maybe,
    Module,
    Note,
    Run,
    Seq,
    Table,
    Unknown,
    Value,
    branching,
    calls,
    containers,
    forced,
    model_table,
    sharing,
    tables,
)

_DEFAULT_SIZE = 128
_SLOT: Note[str | None] = Note(None)
"""For a cached function and its arguments, the slot that holds the result."""
_COUNT = Note(0)
_MAX_DEPTH = 4
_RESULT: Fact[sharing.Later] = Fact()


@model_table.function("functools.cache")
def _cache(run: Run, arguments: Arguments) -> Value:
    return _cached(run, arguments.get(0) or Unknown(), NONE)


@model_table.function("functools.lru_cache")
def _lru_cache(run: Run, arguments: Arguments) -> Value:
    first = arguments.get(0)
    if first is not None and type(first) is not Const:
        # An unknown value may be the size as well as the function.
        return Unknown() if type(first) is Unknown else _cached(run, first, Const(_DEFAULT_SIZE))
    size = optional(arguments, 0, "maxsize", Const(_DEFAULT_SIZE))
    return Builtin(
        "functools.lru_cache",
        lambda run, given: _cached(run, given.get(0) or Unknown(), size),
        state=run.state,
    )


def _cached(run: Run, function: Value, size: Value) -> Value:
    capacity = size.value if type(size) is Const and isinstance(size.value, int | None) else -1

    def call(run: Run, arguments: Arguments) -> Value:
        key = None if capacity == 0 else _key(run, arguments)
        if key is None:
            return calls.call(run, function, arguments)
        if type(function) is Function and _is_shareable(run, wrapper, function, arguments):
            return _shared_result(run, function, arguments, key)
        if (slot := run.notes.get(_SLOT, (wrapper, key))) is None:
            slot = f"<result {run.notes.get(_COUNT, wrapper)}>"
            run.notes.set(_SLOT, slot, (wrapper, key))
            run.notes.set(_COUNT, run.notes.get(_COUNT, wrapper) + 1, wrapper)

        def compute() -> Value:
            result = calls.call(run, function, arguments)
            run.state.write(wrapper, slot, result)
            return result

        kept: Value | None = wrapper.slots.get(slot)
        if kept is None:
            return compute()
        if type(kept) is Maybe or (
            capacity is not None and run.notes.get(_COUNT, wrapper) > capacity
        ):
            earlier = kept.value if type(kept) is Maybe else kept
            return branching.either(run, compute, lambda: earlier)
        return kept

    def clear(run: Run, _: Arguments) -> Value:
        for number in range(run.notes.get(_COUNT, wrapper)):
            run.state.write(wrapper, f"<result {number}>", None)
        return NONE

    wrapper = wrapper_of(run, function, call)
    wrapper.slots["cache_clear"] = Builtin("cache_clear", clear)
    return wrapper


def _key(run: Run, arguments: Arguments) -> Hashable | None:
    """What tells this call from others; None if that isn't known. Raises if one is unhashable."""
    if not arguments.exact:
        return None
    values = arguments.values()
    keys = [tables.key_of(run, value) for value in values]
    if tables.Inexact.KEY in keys:
        return None
    kinds = [type(value.value) for value in values if type(value) is Const]
    return (*keys, *kinds, *arguments.keywords)


def _is_shareable(run: Run, wrapper: Builtin, function: Function, arguments: Arguments) -> bool:
    """Whether a call is a library's own business, with the same result in every run."""
    if run.state.owns(wrapper) or function.scope.module.users:
        return False
    if not all(_is_the_librarys(run, value) for value in arguments.values()):
        return False
    text = run.checker.text if run.checker is not None else ""
    return not any(type(box) is Module and name in text for box, name in run.state.originals)


def _is_the_librarys(run: Run, value: Value) -> bool:
    if type(value) is Const:
        return value.deps <= DEFAULTED
    if type(value) is not Class or run.state.owns(value):
        return False
    return value.scope is None or not value.scope.module.users


def _shared_result(run: Run, function: Function, arguments: Arguments, key: Hashable) -> Value:
    """The result of a call that is evaluated once, apart from any run and at no cost to it."""

    def later() -> sharing.Later:
        # Whether a default applied differs between callers, and must not be kept.
        bare = Arguments(
            [_bare(value) for value in arguments.args],
            {keyword: _bare(value) for keyword, value in arguments.keywords.items()},
        )
        return sharing.Later(
            function.scope,
            lambda inner: _settled(calls.call(inner, function, bare)),
            function.qualname.rpartition(".")[2],
        )

    run.doubts += 1
    return forced(run, function.scope.module.derived.keep(_RESULT, later, (function, key)))


def _settled(value: Value, depth: int = 0) -> Value:
    """Marks the empty containers inside a result as data, not as registries to be filled."""
    if isinstance(value, Seq | Table) and not value.published and depth < _MAX_DEPTH:
        children = containers.children_of(value)
        value.published = bool(depth) and not children
        for child in children:
            _settled(child, depth + 1)
    return value


def _bare(value: Value) -> Value:
    return Const(value.value) if type(value) is Const else value

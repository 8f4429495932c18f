"""Lists, tuples, sets and dicts. Validation makes a new container."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from willraise.models.libraries.pydantic import scalars
from willraise.models.libraries.pydantic.context import Context, Fit
from willraise.models.libraries.pydantic.errors import Invalid, attempt, invalid, locate, unsure
from willraise.models.toolkit import (
    OTHER_KEYS,
    Const,
    Entries,
    Entry,
    Items,
    Iterator,
    Run,
    Seq,
    Table,
    Unknown,
    Value,
    branching,
    host_class,
    is_exact,
    iteration,
    plain,
    strings,
    tables,
)
from willraise.models.typing.forms import ANY


def validate_items(run: Run, kind: type, args: Items, value: Value, context: Context) -> Value:
    """Validates against a list, a tuple, a set or a frozenset."""
    is_collection = type(value) is Seq or (type(value) is Table and value.kind is not dict)
    if not is_collection and not (type(value) is Iterator and value.view):
        return _refuse(run, kind, value)
    given = getattr(value, "kind", None)
    if given is not kind and not context.allow(Fit.STRICT if context.json else Fit.LAX):
        raise invalid(run, value, f"be a valid {kind.__name__}")
    items = iteration.elements(run, value)
    shuffled = iteration.is_unordered(value)
    if kind is tuple and args and getattr(args[-1], "value", None) is not ...:
        if not is_exact(items) or shuffled or any(type(arg) is Seq for arg in args):
            return unsure(run, value)
        if len(items) != len(args):
            raise invalid(run, value, f"have {len(args)} items")
        items = tuple(map(partial(context.validate, run), args, items))
    elif args:
        validate = partial(context.validate, run, args[0])
        try:
            items = _each(run, items, validate)
        except Invalid as error:
            # A function or a class doesn't say where it was written, but its list does.
            error.deps = error.deps or value.deps
            raise
    if kind is list or kind is tuple:
        result = Seq(run.state, kind, items, value.deps)
        result.shuffled = shuffled
        return result
    if not all(type(plain(item)) in (Const, Unknown) for item in items):
        return unsure(run, value)
    table = tables.make_set(run, items, kind)
    table.deps = value.deps
    return table


def validate_sequence(run: Run, args: Items, value: Value, context: Context) -> Value:
    """Validates against `Sequence`, which keeps the value's type."""
    if type(value) is Seq:
        context.allow(Fit.STRICT)
        return validate_items(
            run, value.kind, (args[0], Const(...)) if args else (), value, context
        )
    is_text = type(value) is Const and isinstance(value.value, str | bytes)
    if type(value) is Table or (_is_scalar(value) and (args or not is_text)):
        raise invalid(
            run, value, "be a sequence that isn't a string" if is_text else "be a sequence"
        )
    return unsure(run, value)


def validate_dict(run: Run, args: Items, value: Value, context: Context) -> Value:
    """Validates against a dict or a mapping."""
    if type(value) is not Table or value.kind is not dict:
        return _refuse(run, dict, value)
    key_type, value_type = args if len(args) == 2 else (ANY, ANY)
    entries: Entries = {}

    def add(hashed: object, entry: Entry) -> None:
        try:
            key = context.validate(run, key_type, entry.key)
            item = context.validate(run, value_type, entry.value)
        except Invalid as error:
            locate(error, strings.shown(entry.key))
            raise
        if hashed is OTHER_KEYS:
            key = Unknown(key.deps)
        tables.put(run, entries, key, item, entry.certain)

    for hashed, entry in value.entries.items():
        run.step()
        if entry.certain:
            add(hashed, entry)
        else:
            branching.perhaps(run, partial(add, hashed, entry))
    return Table(run.state, dict, entries, value.deps)


def _each(run: Run, items: Items, validate: Callable[[Value], Value]) -> Items:
    """Validates every item, since a later one's own exception wins over an earlier refusal."""
    if not is_exact(items):
        return iteration.map_items(run, items, validate)
    trials = [attempt(run, partial(validate, item)) for item in items]
    for trial in trials:
        if trial.error is not None:
            raise trial.error
    return tuple(trial.result or Unknown() for trial in trials)


def _refuse(run: Run, kind: type, value: Value) -> Value:
    if type(value) in (Seq, Table) or _is_scalar(value) or scalars.is_inert(run, value):
        raise invalid(run, value, f"be a valid {'dictionary' if kind is dict else kind.__name__}")
    if type(value) is Iterator:
        iteration.stream(run, value)
    result = unsure(run, value)
    result.cls = host_class(kind) if kind is not dict else None
    return result


def _is_scalar(value: Value) -> bool:
    return type(value) is Const and type(value.value) in scalars.SCALARS

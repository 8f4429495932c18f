"""`functools`, apart from its caches and dispatchers."""

from __future__ import annotations

from willraise.models.declaring import (
    call_perhaps_often,
    copy_identity,
    member_of,
    opaque,
    slot_of,
    unfollowed,
)
from willraise.models.toolkit import (
    OTHER_KEYS,
    Arguments,
    Box,
    Builtin,
    Class,
    Const,
    Entries,
    Entry,
    Function,
    Instance,
    Maybe,
    Property,
    Run,
    Seq,
    Table,
    Unknown,
    Value,
    attributes,
    boolean,
    calls,
    comparisons,
    conditions,
    containers,
    error,
    is_exact,
    iteration,
    join,
    model_class,
    model_table,
    plain,
    spreading,
    string_of,
)

PARTIAL = model_class("functools.partial", complete=True)

_ORDERINGS = {"__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="}

model_table.attribute(PARTIAL, "functools.partial")
opaque("functools", "cmp_to_key WRAPPER_ASSIGNMENTS WRAPPER_UPDATES")


@model_table.function("functools.update_wrapper")
def _update_wrapper(run: Run, arguments: Arguments) -> Value:
    wrapper, wrapped = arguments.get(0, "wrapper"), arguments.get(1, "wrapped")
    if wrapper is None or wrapped is None:
        return unfollowed(run, arguments)
    if type(wrapper) in (Function, Instance, Builtin) and isinstance(wrapper, Box):
        copy_identity(run, wrapper, plain(wrapped))
    return plain(wrapper)


@model_table.function("functools.wraps")
def _wraps(run: Run, arguments: Arguments) -> Value:
    wrapped = arguments.get(0, "wrapped") or Unknown()

    def decorate(run: Run, given: Arguments) -> Value:
        return _update_wrapper(run, Arguments([given.get(0) or Unknown(), wrapped]))

    return Builtin("functools.wraps", decorate, state=run.state)


@model_table.function("functools.cached_property")
def _cached_property(run: Run, arguments: Arguments) -> Value:
    return Property(plain(arguments.get(0, "func") or Unknown()), cached=True)


def _new_partial(run: Run, arguments: Arguments) -> Value:
    if len(arguments.args) < 2 or type(arguments.args[0]) is not Class:
        return unfollowed(run, arguments)
    cls, function, *args = arguments.args
    assert type(cls) is Class
    if type(function) in (Const, Seq, Table):
        raise error(run, TypeError, "the first argument must be callable", function.deps)
    entries: Entries = {
        name: Entry(Const(name, arguments.name_deps(name)), plain(value), type(value) is not Maybe)
        for name, value in arguments.keywords.items()
    }
    if arguments.more_keywords:
        entries = containers.with_other_keys(entries, Unknown())
    made = Instance(run.state, cls)
    made.slots["func"] = function
    made.slots["args"] = containers.make_tuple(run, (*args, *arguments.more))
    made.slots["keywords"] = Table(run.state, dict, entries)
    made.slots["keywords"].published = not entries  # Being empty doesn't make it a registry.
    return made


PARTIAL.slots["__new__"] = Builtin("partial.__new__", _new_partial)


@member_of(PARTIAL, "__call__")
def _call_partial(run: Run, arguments: Arguments) -> Value:
    partial, *rest = arguments.args
    function, args, keywords = (
        attributes.get(run, partial, name) if type(partial) is Instance else slot_of(partial, name)
        for name in ("func", "args", "keywords")
    )
    if type(args) is not Seq or not is_exact(args.items):
        return unfollowed(run, arguments)
    merged = Arguments([*args.items, *rest])
    merged.more, merged.more_keywords = arguments.more, arguments.more_keywords
    for hashed, entry in spreading.as_table(run, keywords).items():
        name = string_of(entry.key)
        if hashed is OTHER_KEYS or name is None:
            merged.more_keywords = True
            continue
        value = Unknown(why="may be overridden") if arguments.more_keywords else entry.value
        merged.keywords[name] = value if entry.certain else Maybe(value)
        merged.key_deps[name] = entry.key.deps
    for name, value in arguments.keywords.items():
        earlier = merged.keywords.get(name)
        if earlier is not None and type(value) is Maybe:
            either = join(plain(earlier), value.value)
            value = Maybe(either) if type(earlier) is Maybe else either
        merged.keywords[name] = value
        merged.key_deps[name] = arguments.name_deps(name)
    return calls.call(run, function, merged)


@model_table.function("functools.reduce", "_functools.reduce")
def _reduce(run: Run, arguments: Arguments) -> Value:
    if not arguments.exact or arguments.keywords or len(arguments.args) not in (2, 3):
        return unfollowed(run, arguments)
    function, iterable, *initial = arguments.args
    items = (*initial, *iteration.elements(run, iterable))
    if not is_exact(items) or iteration.is_unordered(iterable):
        return call_perhaps_often(run, function, *items)
    if not items:
        message = "reduce() of empty iterable with no initial value"
        raise error(run, TypeError, message, iterable.deps)
    result = items[0]
    for item in items[1:]:
        result = calls.invoke(run, function, result, item)
    return result


@model_table.function("functools.total_ordering")
def _total_ordering(run: Run, arguments: Arguments) -> Value:
    cls = arguments.get(0, "cls")
    if type(cls) is not Class:
        return cls or Unknown()
    roots = [name for name in _ORDERINGS if type(attributes.member(run, cls, name)) is Function]
    for name in _ORDERINGS:
        if name not in roots:
            run.state.write(cls, name, _derived(name, roots[0]) if roots else Unknown())
    return cls


def _derived(name: str, root: str) -> Builtin:
    """One ordering in terms of another and of equality."""
    wanted, given = _ORDERINGS[name], _ORDERINGS[root]

    def compare(run: Run, arguments: Arguments) -> Value:
        if len(arguments.args) != 2:
            return unfollowed(run, arguments)
        left, right = arguments.args
        result = calls.invoke_method(run, left, root, right)
        if type(result) is not Const:
            return Unknown(result.deps)
        if result.value is NotImplemented:
            return result
        holds = bool(result.value)
        if holds != ("=" in given) or (wanted[0] != given[0] and ("=" in wanted) != ("=" in given)):
            return Const(holds == (wanted[0] == given[0]), result.deps)
        same = conditions.truth(run, comparisons.compare(run, "==", left, right))
        if same is None:
            return boolean(None, result.deps)
        return Const("=" in wanted if same else holds == (wanted[0] == given[0]), result.deps)

    return Builtin(f"total_ordering.{name}", compare, method=True)

"""The arguments of a call and the elements of a display, with `*` and `**` spread out."""

from __future__ import annotations

import ast
from functools import reduce

from willraise.base.findings import Kind
from willraise.engine.effects import forgetting
from willraise.engine.interpreter import calls, expressions
from willraise.engine.objects import iteration, subscripts, tables
from willraise.engine.values import binding, containers
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.frames import Frame
from willraise.engine.values.joins import join_all, join_entries
from willraise.engine.values.kinds import (
    NONE,
    OTHER_KEYS,
    Entries,
    Instance,
    Items,
    Many,
    Maybe,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    is_exact,
    plain,
    string_of,
)
from willraise.engine.values.origins import Deps
from willraise.engine.values.run import Run


def arguments_of(
    run: Run, args: list[ast.expr], keywords: list[ast.keyword], frame: Frame
) -> Arguments:
    """The arguments of a call or of a class statement."""
    values: list[Value] = []
    for arg in args:
        if type(arg) is ast.Starred:
            arguments = _positional(elements_of(run, args, frame, values))
            break
        values.append(expressions.evaluate(run, arg, frame))
    else:
        arguments = Arguments(values)
    if not keywords:
        return arguments
    marked = frame.checked or frame.module.users
    for keyword in keywords:
        value = expressions.evaluate(run, keyword.value, frame)
        if keyword.arg is None:
            expressions.perform(run, keyword.value, frame, _spread_keywords, arguments, value)
            continue
        earlier = arguments.keywords.get(keyword.arg)
        if earlier is not None and type(earlier) is not Maybe:
            expressions.perform(
                run, keyword, frame, _repeated, keyword.arg, arguments.name_deps(keyword.arg)
            )
        arguments.keywords[keyword.arg] = value
        if marked:
            arguments.key_deps[keyword.arg] = frame.origin(keyword, keyword.arg)
    return arguments


def elements_of(run: Run, nodes: list[ast.expr], frame: Frame, done: list[Value]) -> Items:
    """The elements of a display, of which `done` are evaluated already."""
    items = list(done)
    for node in nodes[len(done) :]:
        if type(node) is not ast.Starred:
            items.append(expressions.evaluate(run, node, frame))
            continue
        value = expressions.evaluate(run, node.value, frame)
        spread = expressions.perform(run, node, frame, _spread, value)
        items += spread.items if type(spread) is Seq else (Many(spread),)
    return containers.bounded(tuple(items))


def as_table(run: Run, mapping: Value) -> Entries:
    """The entries of anything that can follow `**`."""
    inner = containers.unwrapped(mapping)
    if type(inner) is Table:
        return inner.entries
    if type(mapping) is Union and all(type(option) is Table for option in mapping.options):
        return reduce(join_entries, [as_table(run, option) for option in mapping.options])
    if type(mapping) is not Instance:
        run.doubts += 1
        return containers.with_other_keys({}, Unknown(mapping.deps))
    entries: Entries = {}
    keys = iteration.elements(run, calls.invoke_method(run, mapping, "keys"))
    found = iteration.map_items(run, keys, lambda key: _pair(run, mapping, key))
    for item in found:
        pair = plain(item)
        assert type(pair) is Seq
        tables.put(run, entries, pair.items[0], pair.items[1], pair is item)
    return entries


def _pair(run: Run, mapping: Value, key: Value) -> Value:
    return containers.make_tuple(run, (key, subscripts.get_item(run, mapping, key)))


def _positional(items: Items) -> Arguments:
    if is_exact(items):
        return Arguments(list(items))
    count = next(index for index, item in enumerate(items) if type(item) in (Maybe, Many))
    arguments = Arguments(list(items[:count]))
    arguments.more = items[count:]
    return arguments


def _spread_keywords(run: Run, arguments: Arguments, mapping: Value) -> Value:
    for hashed, entry in as_table(run, mapping).items():
        name = string_of(entry.key)
        if hashed is OTHER_KEYS or name is None:
            arguments.more_keywords = True
            # The callee gets it, under a name that we can't follow.
            forgetting.expose(run, entry.value)
            forgetting.forget_containers(run, entry.value)
            continue
        earlier = arguments.keywords.get(name)
        if earlier is not None and type(earlier) is not Maybe:
            if entry.certain:
                _repeated(run, name, entry.key.deps | arguments.name_deps(name))
            continue
        value = entry.value if earlier is None else join_all((plain(earlier), entry.value))
        arguments.keywords[name] = value if entry.certain else Maybe(value)
        if entry.key.deps:
            arguments.key_deps[name] = entry.key.deps
    return NONE


def _repeated(run: Run, name: str, deps: Deps) -> Value:
    message = f"got multiple values for keyword argument {name!r}"
    raise binding.argument_error(run, message, Kind.CONFLICT, name, deps)


def _spread(run: Run, value: Value) -> Value:
    items = iteration.elements(run, value)
    if iteration.is_unordered(value):
        items = tuple(item if type(item) in (Maybe, Many) else Maybe(item) for item in items)
    return Seq(run.state, tuple, items)

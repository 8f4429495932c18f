"""`contextlib`."""

from __future__ import annotations

import ast
from functools import partial

from willraise.models.declaring import (
    first_argument,
    member_of,
    nothing,
    opaque,
    optional,
    slot_of,
    unfollowed,
    wrapper_of,
)
from willraise.models.toolkit import (
    CONTENT,
    NONE,
    Arguments,
    Builtin,
    Class,
    Fact,
    Frame,
    Function,
    Instance,
    Iterator,
    Maybe,
    Run,
    Seq,
    Unknown,
    Value,
    body_nodes,
    branching,
    calls,
    containers,
    forgetting,
    generators,
    handlers,
    identities,
    is_exact,
    is_none,
    join_slot,
    last_name,
    model_class,
    model_table,
    nodes_in,
    plain,
    skipping,
)

_PLAIN = model_class("contextlib.AbstractContextManager")
_GENERATED = model_class("contextlib._GeneratorContextManager")
_STACK = model_class("contextlib.ExitStack")
_PUSHING = ("push", "enter_context")
_SHAPE: Fact[tuple[bool, bool]] = Fact()


def plain_manager(run: Run, entered: Value, catches: Value = NONE) -> Instance:
    """A context manager that gives `entered`, swallows `catches`, and does nothing else."""
    manager = Instance(run.state, _PLAIN)
    manager.slots.update({"<entered>": entered, handlers.CATCHES: catches})
    return manager


@model_table.function("contextlib.nullcontext")
def _nullcontext(run: Run, arguments: Arguments) -> Value:
    return plain_manager(run, optional(arguments, 0, "enter_result"))


@model_table.function("contextlib.suppress")
def _suppress(run: Run, arguments: Arguments) -> Value:
    caught = containers.make_tuple(run, arguments.args) if arguments.exact else Unknown()
    return plain_manager(run, NONE, caught)


@model_table.function("contextlib.contextmanager")
def _contextmanager(run: Run, arguments: Arguments) -> Value:
    function = plain(arguments.get(0, "func") or Unknown())

    def make(run: Run, given: Arguments) -> Value:
        generator = calls.call(run, function, given)
        if type(generator) is not Iterator or generator.frame is None:
            return plain_manager(run, Unknown(why="an unknown generator"), Unknown())
        manager = Instance(run.state, _GENERATED)
        manager.slots["<generator>"] = generator
        manager.slots[handlers.CATCHES] = Unknown() if _shape(generator.frame)[0] else NONE
        return manager

    return wrapper_of(run, function, make)


@member_of(_GENERATED, "__enter__")
def _enter_generator(run: Run, arguments: Arguments) -> Value:
    manager, state = arguments.args[0], run.state
    mark = state.mark()
    generator = slot_of(manager, "<generator>")
    entered = generators.first_yield(run, generator)
    if type(generator) is Iterator:
        written = state.written_since(mark).items()
        older = {slot: old for slot, old in written if state.existed_at(slot[0], mark)}
        generator.overwritten = {**generator.overwritten, **older}
    return entered


@member_of(_GENERATED, "__exit__")
def _leave_generator(run: Run, arguments: Arguments) -> Value:
    """Where the code after the `yield` can't be run, it most often undoes what came before it."""
    manager = arguments.args[0]
    generator = slot_of(manager, "<generator>")
    if type(generator) is not Iterator or generator.frame is None:
        return Unknown()
    frame = generator.frame
    swallows, goes_on = _shape(frame)
    assert frame.function is not None
    # Its handlers aren't run, and they may have kept a record of the error anywhere.
    tries = (n for n in nodes_in(body_nodes(frame.function.node)) if isinstance(n, ast.Try))
    handles = swallows and any(each.handlers for each in tries)
    if not handles and (not goes_on or generators.finish(run, generator)):
        return NONE
    for (box, key), old in generator.overwritten.items():
        if box is run.environ:
            run.state.write(box, key, join_slot(box, key, old, box.slots[key]))
        elif key == CONTENT:
            run.state.write(box, key, forgetting.unknown_content(box))
        elif key.isidentifier():
            unknown = Unknown(why="changed when a context was left")
            run.state.write(box, key, Maybe(unknown) if old is None else unknown)
    given = Arguments([plain(value) for value in frame.slots.values()])
    skipping.skip(run, frame.function, given, "the code after its yield", everything=handles)
    return NONE


@member_of(_GENERATED, "__call__")
def _decorate(run: Run, arguments: Arguments) -> Value:
    manager, function = arguments.args[0], arguments.get(1) or Unknown()
    generator = slot_of(manager, "<generator>")

    def call(run: Run, given: Arguments) -> Value:
        if not is_none(slot_of(manager, handlers.CATCHES)):
            return unfollowed(run, given.after(function))
        fresh = Instance(run.state, _GENERATED)
        fresh.slots["<generator>"] = generator
        _enter_generator(run, Arguments([fresh]))
        try:
            return calls.call(run, function, given)
        finally:
            _leave_generator(run, Arguments([fresh]))

    return wrapper_of(run, function, call)


def _shape(frame: Frame) -> tuple[bool, bool]:
    """Whether a generator may swallow what is thrown in, and whether it goes on after yielding."""
    assert frame.function is not None
    function = frame.function.node

    def read() -> tuple[bool, bool]:
        body = body_nodes(function)
        yields = [node for node in nodes_in(body) if isinstance(node, ast.Yield | ast.YieldFrom)]
        swallows = any(isinstance(node, ast.YieldFrom) for node in yields) or any(
            _may_swallow(frame, node) and any(part in yields for part in nodes_in(node.body))
            for node in nodes_in(body)
            if isinstance(node, ast.Try | ast.TryStar | ast.With)
        )
        ends_there = len(yields) == 1 and getattr(body[-1], "value", None) is yields[0]
        return swallows, not ends_there

    return frame.module.derived.keep(_SHAPE, read, function)


def _may_swallow(frame: Frame, node: ast.Try | ast.TryStar | ast.With) -> bool:
    if isinstance(node, ast.With):
        managers = (item.context_expr for item in node.items)
        return not all(identities.is_plain_manager(frame.module, each) for each in managers)
    if any(isinstance(part, ast.Return) for part in nodes_in([*node.handlers, *node.finalbody])):
        return True
    endings = (handler.body[-1] for handler in node.handlers)
    return not all(isinstance(last, ast.Raise) and last.exc is None for last in endings)


def _new_stack(run: Run, cls: Class, arguments: Arguments) -> Value:
    if cls is not _STACK:
        return unfollowed(run, arguments)
    frame = run.frame
    nodes = nodes_in(body_nodes(frame.function.node)) if frame.function else []
    pushes = (n for n in nodes if isinstance(n, ast.Call) and last_name(n) in _PUSHING)
    unsure = (
        frame.checked
        or frame.module.users
        or not all(
            each.args and identities.is_plain_manager(frame.module, each.args[0]) for each in pushes
        )
    )
    stack = Instance(run.state, cls)
    stack.slots[handlers.CATCHES] = Unknown() if unsure else NONE
    stack.slots["<exits>"] = containers.make_list(run, ())
    return stack


@member_of(_STACK, "enter_context")
def _enter_context(run: Run, arguments: Arguments) -> Value:
    manager = arguments.get(1, "cm")
    if type(manager) is not Instance:
        run.doubts += 1
        return Unknown(why="entered an unknown context")
    entered = calls.invoke_method(run, manager, "__enter__")

    def leave(run: Run, _: Arguments) -> Value:
        return calls.invoke_method(run, manager, "__exit__", Unknown(), Unknown(), Unknown())

    _push(run, arguments.args[0], Builtin("leave", leave))
    return entered


@member_of(_STACK, "callback", "push")
def _callback(run: Run, arguments: Arguments) -> Value:
    given = Arguments(arguments.values()[1:])
    _push(run, arguments.args[0], Builtin("callback", lambda run, _: unfollowed(run, given)))
    function = arguments.get(1)
    return function if type(function) is Function else Unknown()


@member_of(_STACK, "__exit__", "close", "pop_all")
def _close(run: Run, arguments: Arguments) -> Value:
    exits = slot_of(arguments.args[0], "<exits>")
    if type(exits) is Seq:
        pending = exits.items
        run.state.write(exits, CONTENT, ())
        for leave in reversed(pending):
            if is_exact((leave,)):
                calls.invoke(run, leave)
            else:
                branching.perhaps(run, partial(calls.invoke, run, plain(leave)))
    return Unknown()


def _push(run: Run, stack: Value, leave: Value) -> None:
    exits = slot_of(stack, "<exits>")
    if type(exits) is Seq:
        run.state.write(exits, CONTENT, (*exits.items, leave))


member_of(_PLAIN, "__enter__")(lambda _, arguments: slot_of(arguments.args[0], "<entered>"))
member_of(_PLAIN, "__exit__")(nothing)
member_of(_STACK, "__enter__")(first_argument)
_STACK.construct = _new_stack
model_table.attribute(_STACK, "contextlib.ExitStack")
model_table.function("contextlib.redirect_stdout", "contextlib.redirect_stderr")(unfollowed)
opaque("contextlib", "chdir")

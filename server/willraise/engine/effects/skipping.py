"""Calls and assignments that aren't followed, and what each is taken to change."""

from __future__ import annotations

import re
import sys

from willraise.engine.effects import forgetting, writes
from willraise.engine.syntax import mutations
from willraise.engine.syntax.nodes import MUTATORS
from willraise.engine.syntax.summaries import READERS, Writes
from willraise.engine.values import containers
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import has_unknown_bases
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import (
    OPEN,
    TRUE,
    VOLATILE,
    Bound,
    Builtin,
    Class,
    Const,
    Function,
    Instance,
    Iterator,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    plain,
    with_deps,
)
from willraise.engine.values.run import Run

_NATIVE_WRITERS = re.compile(
    r"(?:push|pop|pushpop|shuffle|insort\w*|^heap\w+|into|setitem|delitem|attr|next"
    r"|exec|eval|iadd|iconcat|ior|patch\w*|apply\w*)$"
)
"""The names of compiled functions that do change the objects that they are given."""
_ENLISTS = re.compile(r"(?i)(?:add|set)_?\w*(?:handler|filter|listener|observer|callback|hook)")
"""The names of methods that keep an object in order to call it later."""
_MAX_WRAPPED = 12
_KEEPS_FOR_LATER = frozenset({"register", "signal", "finalize", "ref", "register_at_fork"})


def call_unknown(
    run: Run, callee: Unknown, arguments: Arguments, receiver: Value | None = None
) -> Value:
    """Calls something that has no source or isn't known."""
    run.step()
    if callee.name is not None and not callee.native and run.program.missing is not None:
        answer = run.program.missing.call(run, callee, arguments)
        if answer is not None:
            return answer
    run.doubts += 1
    values = arguments.values()
    label = callee.label or ""
    assumption = run.program.unchanged.get((run.frame.module.package, label))
    if assumption and [*map(type, values)] == [Const] and (deps := run.assume(assumption)):
        return with_deps(values[0], deps)
    if run.trace is not None and any(value.deps for value in values):
        run.explain(f"unknown callee {callee.name or label}: {callee.why}")
    result = Unknown(callee.deps | arguments.deps, why=callee.why or "an unknown callee")
    if run.has_volatile:
        _forget_volatile(run, [*values, *callee.aliases, *filter(None, [receiver])])
    for value in values if _ENLISTS.match(label) else ():
        if type(value) is Instance and value.cls.scope is not None:
            forgetting.forget_writes_of_methods(run, value, of_any_class=True)
    if callee.native and not _NATIVE_WRITERS.search(label):
        result.native = True
        if run.frame.checked or run.frame.module.users:
            _forget_own_writes(run, values)
        if (callee.name or "").partition(".")[0] not in sys.stdlib_module_names:
            _forget_filled(run, values, label)
        if label not in _KEEPS_FOR_LATER:
            callbacks = filter(None, (as_callback(run, value) for value in values))
            forgetting.apply(run, Writes(), [*callbacks, *forgetting.callables_in(values)])
        return result
    if receiver is not None:
        values.append(receiver)
    if label in READERS and callee.name is None and receiver is None:
        if run.frame.module.users:
            result.aliases = forgetting.mutable_boxes([*values, *callee.aliases])
        return result
    if label in MUTATORS and receiver is None:
        for value in (*values, *callee.aliases):
            _escape(run, value)
        return result
    values += [box for box in callee.aliases if type(box) is not Seq and type(box) is not Table]
    summary = None
    if forgetting.reachable(run, values):
        summary = _summary_by_name(run, callee)
        if type(receiver) is Instance and has_unknown_bases(receiver.cls) and label != "__init__":
            summary = _with_methods(summary, receiver.cls)
    forgetting.apply(run, summary or Writes(), values)
    return result


def skip(
    run: Run, function: Function, arguments: Arguments, why: str, everything: bool = False
) -> Value:
    """Stands in for a call of a function that has source. It may be taken to write `everything`."""
    run.doubts += 1
    run.explain(f"skipped {function.qualname}: {why}")
    values = arguments.values()
    result = Unknown(arguments.deps, why=f"{function.qualname} was skipped: {why}")
    if run.has_volatile:
        _forget_volatile(run, values)
    if forgetting.mutable_boxes(values) or any(
        type(v) in (Function, Bound, Iterator) for v in values
    ):
        summary = Writes()
        summary.everything = everything
        # Containers are forgotten anyway, so only instances make it worth reading the function.
        for one in (
            _with_wrapped(function) if forgetting.reachable(run, values) and not everything else ()
        ):
            summary.add(writes.of_function(run, one.scope.module, one.node))
        forgetting.apply(run, summary, values)
    for value in values[:1]:
        if type(value) is Class and run.state.owns(value):
            added = Const(writes.stored_names(run, function))
            run.state.write(value, OPEN, TRUE if OPEN in value.slots else added)
    if function.qualname.endswith(".__init__"):
        forgetting.forget(run, arguments.args[0] if arguments.args else Unknown())
    forgetting.forget_captured(run, function, set())
    return result


def store_in_unknown(run: Run, target: Value, name: str | None, value: Value) -> None:
    """Assigns to an attribute, or with None an item, of an object that isn't known."""
    run.doubts += 1
    _escape(run, value)
    aliases = target.aliases if type(target) is Unknown else ()
    if run.has_volatile:
        _forget_volatile(run, [value, *aliases])
    if name is None:
        for box in aliases:
            _escape(run, box)
        return
    run.stored.append(name)
    for instance in (*run.escaped, *aliases):
        may_be_target = instance in aliases or run.frame.checked
        if type(instance) is Instance and (name in instance.slots or may_be_target):
            forgetting.forget_slot(run, instance, name)


def as_callback(run: Run, value: Value) -> Value | None:
    """What compiled code can run if it is given a value; None for plain data."""
    if type(value) is not Instance:
        return value if type(value) in (Function, Builtin, Bound, Iterator) else None
    for base in value.cls.mro:
        if base.scope is not None and base.defines("__call__"):
            return Bound(base.own_member(run, "__call__") or Unknown(), value)
    return None


def _with_wrapped(function: Function) -> list[Function]:
    """A function and those that its closure holds, as a decorator's wrapper holds the original."""
    found = [function]
    for one in found:
        scope: Frame | None = one.scope
        while scope is not None and scope.local and len(found) < _MAX_WRAPPED:
            for value in scope.slots.values():
                inner = value.slots.get("__wrapped__") if type(value) is Builtin else value
                inner = getattr(inner, "function", inner)
                if type(inner) is Function and inner not in found:
                    found.append(inner)
            scope = scope.parent
    return found


def _forget_volatile(run: Run, values: list[Value]) -> None:
    for instance in forgetting.reachable(run, values):
        if type(instance.slots.get(VOLATILE)) in (Const, Union):
            forgetting.forget_slot(run, instance, VOLATILE)


def _escape(run: Run, value: Value) -> None:
    """Notes that an object is kept where we can't see it."""
    for option in containers.options_of(value):
        if type(option) is Instance:
            run.escaped[option] = None
            if run.frame.checked:
                forgetting.forget_writes_of_methods(run, option)
            if option.payload is not None:
                forgetting.forget(run, option.payload)
        elif type(option) is not Unknown:
            forgetting.apply(run, Writes(), [option])


def _forget_filled(run: Run, values: list[Value], label: str) -> None:
    """Forgets the containers that a library's unread code may well be there to fill."""
    is_for_effect = run.node is run.frame.unused and label not in READERS
    for value in values if is_for_effect or run.fork_steps else ():
        if type(value) is Table or (type(value) is Seq and (is_for_effect or not value.items)):
            forgetting.forget_containers(run, value, depth=0)


def _forget_own_writes(run: Run, values: list[Value]) -> None:
    """A framework calls the methods of its subclasses' instances, now or later."""
    for instance in forgetting.reachable(run, values):
        forgetting.forget_writes_of_methods(run, instance)
        if not has_unknown_bases(instance.cls):
            continue
        sources = {base.scope.module for base in instance.cls.mro if base.scope is not None}
        for name in [name for name in instance.slots if name.isidentifier()]:
            if any(mutations.changing_functions(module, name, None) for module in sources):
                forgetting.forget_containers(run, plain(instance.slots[name]))
            if any(mutations.storing_functions(module, name) for module in sources):
                forgetting.forget_slot(run, instance, name)


def _summary_by_name(run: Run, callee: Unknown) -> Writes | None:
    """What a method can write, going by the library's own methods of that name."""
    module = run.frame.module
    if callee.label is None or module.users or run.frame.checked or callee.name is not None:
        everything = Writes()
        everything.everything = True
        return everything
    return writes.of_name(run, module, callee.label)


def _with_methods(summary: Writes | None, cls: Class) -> Writes:
    """An inherited method with no source calls the class's own, as `__exit__` calls `close`."""
    total = Writes()
    total.add(summary or total)
    for base in cls.mro:
        if base.node is not None and base.scope is not None:
            total.add(writes.of_methods(base.scope.module, base.node))
    return total

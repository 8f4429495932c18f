"""Calls and assignments that aren't followed, and what each may change."""

from __future__ import annotations

from willraise.engine.effects import forgetting
from willraise.engine.effects.ghosts import OTHER, Method
from willraise.engine.effects.places import has_variables, is_driven, objects_in
from willraise.engine.effects.tracing import Trace, given_of
from willraise.engine.syntax import mutations
from willraise.engine.syntax.nodes import MUTATORS
from willraise.engine.values import containers, model_table
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import (
    CONTENT,
    OPEN,
    TRUE,
    VOLATILE,
    Bound,
    Box,
    Builtin,
    Class,
    Const,
    Function,
    Instance,
    Iterator,
    Module,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    plain,
)
from willraise.engine.values.model_table import Effect
from willraise.engine.values.run import Run

_CODE = (Function, Builtin, Bound, Iterator)


def call_unknown(
    run: Run, callee: Unknown, arguments: Arguments, receiver: Value | None = None
) -> Value:
    """Calls something that has no source or isn't known."""
    run.step()
    if callee.name is not None and not callee.native and run.program.missing is not None:
        answer = run.program.missing.call(run, callee, arguments)
        if answer is not None:
            return answer
    label = callee.label or ""
    if (answer := run.hook.answer(run, callee, receiver, arguments)) is not None:
        return answer
    run.doubts += 1
    values = [*arguments.values(), *filter(None, [receiver])]
    if run.trace is not None and any(value.deps for value in values):
        run.explain(f"unknown callee {callee.name or label}: {callee.why}")
    result = Unknown(callee.deps | arguments.deps, why=callee.why or "an unknown callee")
    result.native = callee.native
    effect = model_table.effect_of(callee.name or "")
    if run.program.only_reads(run.frame.module, callee, run.node is run.frame.unused):
        effect = effect or Effect.READS
    if effect is not None:
        forgetting.forget_all(
            run, [value for value in values if type(value) in (Iterator, Function)]
        )
        if effect in (Effect.TAKES_ITEMS, Effect.WRAPS):
            result.aliases, result.native = forgetting.mutable_boxes(values), False
        return result
    if run.has_volatile:
        _forget_volatile(run, [*values, *callee.aliases])
    if callee.native:
        _call_compiled(run, values)
        return result
    _forget_own(run, [*values, *filter(None, [callee.holder])])
    for cls in (each for each in values if type(each) is Class and each.scope is not None):
        if run.state.owns(cls) or cls.module == run.frame.module.name:
            run.state.write(cls, OPEN, TRUE)
    if label and callee.name is None and receiver is None and _is_any_known(values, callee):
        _call_method(run, callee, arguments, result)
    else:
        forgetting.forget_all(run, [*values, *callee.aliases])
    after_unknown_code(run)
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
    _forget_own(run, values)
    reached = [] if everything else forgetting.boxes_reached(run, values)
    # Containers alone aren't worth reading the function for.
    if has_variables(run, function) or any(type(box) in (Instance, Class) for box in reached):
        trace = Trace(run)
        effects = trace.finished(trace.outcome([function], given_of(arguments)))
        forgetting.apply(run, effects)
        result.aliases = forgetting.mutable_boxes(effects.returned)
    else:
        everything = True
    if everything:
        forgetting.forget_all(run, values)
    after_unknown_code(run)
    return result


def after_unknown_code(run: Run) -> None:
    """Forgets what code that wasn't followed can change without being given it."""
    forgetting.forget_exposed(run)
    for name, table in list(run.receiver.slots.items()) if run.receiver else ():
        _loosen(run, name, plain(table))
    for box, name in [slot for slot in run.state.originals if _is_unsettled(run, *slot)]:
        if name == CONTENT:
            run.state.write(box, name, forgetting.unknown_content(box))
        else:
            forgetting.forget_containers(run, box.slots[name])
            forgetting.forget_slot(run, box, name)


def store_in_unknown(run: Run, target: Value, name: str | None, value: Value) -> None:
    """Assigns to an attribute, or with None an item, of an object that isn't known."""
    run.doubts += 1
    run.unknown_calls += 1
    aliases, checked = target.aliases if type(target) is Unknown else (), run.frame.checked
    if run.has_volatile:
        _forget_volatile(run, [value, *aliases])
    run.steps += len(run.state.exposed) // 8
    for box in forgetting.boxes_reached(run, [*aliases, *run.state.exposed]):
        if name is None and isinstance(box, Seq | Table):
            forgetting.forget_containers(run, box, depth=0)
        elif name and type(box) is Instance and (name in box.slots or box in aliases or checked):
            forgetting.forget_slot(run, box, name, [value])
    forgetting.expose(run, value)


def as_callback(run: Run, value: Value) -> Value | None:
    """What compiled code can run if it is given a value; None for plain data."""
    if type(value) is not Instance:
        return value if type(value) in _CODE else None
    for base in value.cls.mro:
        if base.scope is not None and base.defines("__call__"):
            return Bound(base.own_member(run, "__call__") or Unknown(), value)
    return None


def _forget_own(run: Run, values: list[Value]) -> None:
    """Whoever gets the checked method's `self` can change the dicts on it."""
    if run.receiver is not None and any(getattr(v, "own", None) is run.receiver for v in values):
        forgetting.forget_all(run, map(plain, list(run.receiver.slots.values())))


def _loosen(run: Run, name: str, table: Value) -> None:
    """Code that has had `self` may add to a dict on it, or do what its module is seen to."""
    if type(table) is not Table or run.checker is None:
        return
    module = run.checker.module
    writers = (*mutations.changing(module, name), *mutations.storing(module, name))
    if any(not _is_running(run, part.node) for part in writers):
        forgetting.forget(run, table)
    elif not containers.is_open(table):
        run.state.write(table, CONTENT, containers.with_other_keys(table.entries, Unknown()))


def _is_running(run: Run, function: object) -> bool:
    frame: Frame | None = run.frame
    while frame is not None and getattr(frame.function, "node", None) is not function:
        frame = frame.caller
    return frame is not None


def _is_any_known(values: list[Value], callee: Unknown) -> bool:
    return bool(callee.aliases or forgetting.mutable_boxes(values))


def _call_method(run: Run, callee: Unknown, arguments: Arguments, result: Unknown) -> None:
    """Calls a method of an unknown object, which may be one of its aliases or a part of one."""
    name, trace = callee.label or "", Trace(run)
    assumption = run.program.as_written.get((run.frame.module.package, name))
    trace.is_hopeful = assumption is not None and run.assume(assumption) is not None
    callees: list[object] = [Method(name, OTHER)]
    for alias in callee.aliases:
        callees += objects_in(alias) if type(alias) in _CODE else ()
    for box in forgetting.boxes_reached(run, callee.aliases):
        if type(box) is Instance and (name in box.slots or trace.member(box.cls, name)):
            callees += trace.attribute(box, name, is_called=True)
        elif isinstance(box, Seq | Table) and hasattr(box.kind, name):
            callees += [Method(name, box)] if name in MUTATORS else []
            result.aliases = callee.aliases
    effects = trace.finished(trace.outcome(callees, given_of(arguments)))
    forgetting.apply(run, effects)
    result.aliases = forgetting.mutable_boxes([*result.aliases, *effects.returned])


def _call_compiled(run: Run, values: list[Value]) -> None:
    """Compiled code may fill containers, and call functions and methods."""
    callbacks = []
    for value in (option for each in values for option in containers.options_of(each)):
        parts = containers.children_of(value) if type(value) in (Seq, Table) else []
        for part in (value, *parts):
            if type(part) is Instance and is_driven(run, part.cls):
                forgetting.forget(run, part)
            elif type(part) is not Iterator and (callback := as_callback(run, part)):
                callbacks.append(callback)
        forgetting.forget_containers(run, value)
    forgetting.call_back(run, callbacks)
    forgetting.forget_exposed(run)


def _is_unsettled(run: Run, box: Box, name: str) -> bool:
    """Whether the run knows a shared slot that other code is seen to write too."""
    value = box.slots.get(name)
    if name == CONTENT:
        return getattr(box, "registry", None) is not None and not containers.is_open(box)
    if type(value) not in (Const, Union, Seq, Table) or not name.isidentifier():
        return False
    if type(box) is Module:
        users = (part for part in mutations.naming(box, name) if part.is_function)
        if type(value) is not Const and any(not _is_running(run, part.node) for part in users):
            return True
        return len(mutations.rebinding(box, name)) > 1 or (
            bool(mutations.rebinding(box, name)) and run.frame.module is not box
        )
    return getattr(run.state.originals[box, name], "is_unsettled", False)


def _forget_volatile(run: Run, values: list[Value]) -> None:
    for instance in forgetting.reachable(run, values):
        if type(instance.slots.get(VOLATILE)) in (Const, Union):
            forgetting.forget_slot(run, instance, VOLATILE)

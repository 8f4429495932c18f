"""Making unknown what may have been changed."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from willraise.engine.effects.ghosts import Effects
from willraise.engine.effects.places import (
    frames_seen_from,
    has_variables,
    is_within_reach,
    objects_in,
)
from willraise.engine.effects.tracing import WORK_IN_A_STEP, Trace
from willraise.engine.syntax import mutations
from willraise.engine.syntax.mutations import matches
from willraise.engine.syntax.operations import ANY_NAME
from willraise.engine.syntax.picking import Part
from willraise.engine.values import containers
from willraise.engine.values.frames import Frame
from willraise.engine.values.joins import is_crowded, is_vague, reached_by
from willraise.engine.values.kinds import (
    CONTENT,
    EXTENDED,
    OPEN,
    REWRITTEN,
    TRUE,
    VOLATILE,
    Bound,
    Box,
    Builtin,
    Class,
    Const,
    Entries,
    Function,
    Instance,
    Items,
    Iterator,
    Many,
    Maybe,
    Module,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    plain,
)
from willraise.engine.values.origins import thinned
from willraise.engine.values.run import Run, Stop

MAX_LOST_SETTINGS = 150
"""Once an object with more attributes is forgotten, going on costs much and finds nothing."""
MAX_RELEASED = 100_000
"""Past this work on the functions that a run lets go of, each may change all that it can see."""
_OBJECTS_IN_A_STEP = 20
_DATA = (Const, Seq, Table, Instance, Union)


def forget(run: Run, value: Value, seen: set[int] | None = None) -> None:
    """Makes unknown everything that can be changed through a value."""
    if type(value) is not Const:
        forget_all(run, [value], seen)


def forget_all(run: Run, values: Iterable[Value], seen: set[int] | None = None) -> None:
    """Likewise for several values."""
    seen = set() if seen is None else seen
    waiting, code = list(values), []
    while waiting:
        value = plain(waiting.pop())
        if type(value) is not Const and id(value) not in seen:
            seen.add(id(value))
            if type(value) is not Function:
                waiting += _forget_one(run, value)
            elif has_variables(run, value) and run.released < MAX_RELEASED:
                code.append(value)
            elif has_variables(run, value):
                waiting += [*frames_seen_from(value.scope), *value.defaults.values()]
    run.steps += len(seen) // _OBJECTS_IN_A_STEP
    if code:
        trace = Trace(run)
        trace.release([*code])
        run.released += trace.work
        apply(run, trace.finished(), seen)


def call_back(run: Run, callbacks: Iterable[Value]) -> None:
    """Forgets what some functions and methods change, if unknown code calls them."""
    callees = [one for value in callbacks for one in objects_in(value)]
    if callees:
        trace = Trace(run)
        trace.release(callees)
        apply(run, trace.finished())


def apply(run: Run, effects: Effects, seen: set[int] | None = None) -> None:
    """Forgets what a trace has found that some code may change."""
    run.steps += effects.work // WORK_IN_A_STEP
    for box, names in effects.stored.items():
        if isinstance(box, Box) and box.owner and box not in effects.lost:
            _forget_attributes(run, box, names, effects.held[box])
    for box in effects.changed:
        if isinstance(box, Seq | Table) and is_within_reach(run, box):
            _forget_items(run, box, effects.held[box])
    returned = [each for each in effects.returned if type(each) is not Instance]
    escaped = [each for each in (*effects.kept, *effects.lost) if isinstance(each, Value)]
    forget_all(run, [*escaped, *(each for each in returned if _is_code(each))], seen)
    for box in returned:
        forget_containers(run, box)


def expose(run: Run, value: Value) -> None:
    """Notes that an object is kept out of sight, where any unknown code may change it."""
    state = run.state
    for box in mutable_boxes([value]):
        if isinstance(box, Box) and type(box) is not Function:
            state.escaped[box] = state.exposed[box] = state.refreshed[box] = None
        else:
            call_back(run, [box])


def forget_exposed(run: Run) -> None:
    """Forgets what has become known of the objects that unknown code has, now that some has run."""
    run.unknown_calls += 1
    if run.state.refreshed:
        forget_all(run, list(run.state.refreshed))
        run.state.refreshed.clear()


def code_of(run: Run, value: Value) -> Function | Class | None:
    """The function or class of this run's making whose code the holder of a value can run."""
    code: Value | None = value
    if type(value) is Iterator:
        code = value.frame.function if value.frame is not None else None
    elif type(value) is Instance:
        code = value.cls
    elif type(value) is not Function and type(value) is not Class:
        return None
    if type(code) is Class and not (code.scope and code.scope.parent and code.scope.parent.local):
        # A top-level class reaches most of its module, which is too much to forget at each call.
        return None
    return code if isinstance(code, Function | Class) and run.state.owns(code) else None


def unknown_content(box: Box, aliases: tuple[Value, ...] = ()) -> Items | Entries:
    """The content of a list, a table or an iterator of which nothing is known."""
    anything = Unknown(box.deps, why="changed by code that isn't followed")
    anything.aliases = aliases
    return containers.with_other_keys({}, anything) if type(box) is Table else (Many(anything),)


def mutable_boxes(values: Iterable[Value]) -> tuple[Value, ...]:
    """The objects that a write to one of `values`, or a call of one, could change."""
    boxes: dict[Value, None] = {}
    for value in values:
        for option in map(reached_by, containers.options_of(value)):
            if type(option) is Bound or (type(option) is Function and _is_unshared(option)):
                boxes[option] = None
            elif type(option) is Unknown:
                boxes.update(dict.fromkeys(option.aliases))
            elif type(option) is Seq and option.kind is tuple:
                boxes.update(dict.fromkeys(mutable_boxes(map(plain, option.items))))
            elif isinstance(option, Seq | Table | Instance) and not option.published:
                boxes[option] = None
    return tuple(boxes)


def perhaps(value: Value, why: str) -> Unknown:
    """An unknown value that may be this one, so that a change to it counts for both."""
    unknown = Unknown(value.deps, why=why)
    unknown.aliases = mutable_boxes([value])
    return unknown


def forget_slot(run: Run, box: Box, name: str, others: Iterable[Value] = ()) -> None:
    """Makes an attribute unknown, and perhaps present if it wasn't. It may be one of `others`."""
    old = box.slots.get(name)
    new = Unknown(why=f"{name} may be assigned by code that isn't followed")
    new.aliases = mutable_boxes([*others, *([] if old is None else [plain(old)])])
    if old is not None:
        new.deps = old.deps
    run.state.write(box, name, new if old is not None and type(old) is not Maybe else Maybe(new))


def thin_out(run: Run) -> None:
    """Lets go of the objects that crowded values may be, so that they need not be listed."""
    slots, run.state.crowded = run.state.crowded, []
    for box, name in slots:
        old = box.slots.get(name)
        if old is not None and is_crowded(old):
            value = plain(old)
            forget(run, value)
            new = Unknown(thinned(value.deps), why="assigned in a great many branches")
            run.state.write(box, name, Maybe(new) if type(old) is Maybe else new)


def rewrite(run: Run, cls: Class, patterns: Iterable[str], is_sure: bool = True) -> None:
    """Notes that a class's members of such names may have been added or replaced.

    Unless `is_sure`, a name of which nothing is known leaves the methods in place, by assumption.
    """
    patterns = set(patterns)
    if not is_sure and ANY_NAME in patterns:
        run.state.write(cls, EXTENDED, TRUE)
        patterns.remove(ANY_NAME)
    earlier = plain(cls.slots.get(REWRITTEN, Const(())))
    known = earlier.value if type(earlier) is Const else (ANY_NAME,)
    if not patterns.issubset(known):
        run.state.write(cls, REWRITTEN, Const(tuple(sorted({*known, *patterns}))))


def reachable(run: Run, values: Iterable[Value]) -> list[Instance]:
    """The instances that can be reached from these values."""
    return [box for box in boxes_reached(run, values) if type(box) is Instance]


def boxes_reached(run: Run, values: Iterable[Value]) -> list[Box]:
    """The objects, containers and functions that can be reached from these values."""
    found: dict[Box, None] = {}
    stack = list(values)
    while stack:
        value = stack.pop()
        if type(value) is Bound:
            stack += [value.function, value.receiver]
        elif type(value) is Unknown:
            stack += value.aliases
        elif type(value) is Union:
            stack += value.options
        elif isinstance(value, Box) and value not in found and is_within_reach(run, value):
            found[value] = None
            stack += containers.children_of(value)
    return list(found)


def enlist(run: Run, box: Box, value: Value) -> None:
    """What is put in a shared container is there for anyone to call or change."""
    if box.published and not run.nesting:
        expose(run, value)


def forget_containers(run: Run, value: Value, depth: int = 6) -> None:
    """Forgets a container and those inside it. The instances in them stay as they are."""
    if type(value) is Iterator:
        forget(run, value)
    elif type(value) is Instance and value.payload is not None:
        forget_containers(run, value.payload, depth)
    elif type(value) is Union or (isinstance(value, Seq | Table) and is_within_reach(run, value)):
        children = containers.children_of(value)
        if isinstance(value, Seq | Table):
            _forget_items(run, value, [])
        for child in children if depth else ():
            if type(child) is not Instance:
                forget_containers(run, child, depth - 1)


def forget_variables(run: Run, frame: Box, patterns: Iterable[str] = (ANY_NAME,)) -> None:
    """Forgets the variables of a frame that hold data, as code that gets at them by name may."""
    names = [name for name, value in frame.slots.items() if type(value) in _DATA]
    for name in (name for name in names if name.isidentifier() and matches(name, patterns)):
        forget(run, frame.slots[name])
        run.state.write(frame, name, Unknown(why="reachable by exec or globals()"))


def forget_scopes(run: Run, frame: Frame) -> None:
    """Forgets all the variables that code in a frame can see."""
    scope: Frame | None = frame
    while scope is not None and run.state.owns(scope):
        forget_variables(run, scope)
        scope = scope.parent


def _forget_one(run: Run, value: Value) -> list[Value]:
    """Forgets what a value itself holds, and returns what else can be changed through it."""
    if type(value) is Unknown:
        return [*value.aliases, *(value.own.slots.values() if value.own else ())]
    if type(value) is Union:
        return list(value.options)
    if type(value) is Bound:
        return [value.function, value.receiver]
    if type(value) is Builtin:
        return [value.slots["__wrapped__"]] if "__wrapped__" in value.slots else []
    if type(value) is Iterator and not value.view:
        frame, items = value.frame, value.slots.get(CONTENT, ())
        run.state.write(value, CONTENT, (Many(Unknown(why="an iterator that was passed on")),))
        return [
            *items,
            *([*frame.slots.values(), *filter(None, [frame.function])] if frame else ()),
        ]
    if type(value) is Class:
        if run.state.owns(value) and not run.frame.checked:
            run.state.write(value, OPEN, TRUE)
        return _let_methods_run(run, value)
    if type(value) is Frame and run.state.owns(value):
        return _forget_frame(run, value)
    if not isinstance(value, Seq | Table | Instance) or not is_within_reach(run, value):
        return []
    children, state = containers.children_of(value), run.state
    if isinstance(value, Instance):
        children += _let_methods_run(run, value.cls)
    elif value.kind in (tuple, frozenset):
        return children
    was_exposed = value in state.exposed
    _lose(run, value)
    state.escaped[value] = None
    if not was_exposed:
        state.exposed.pop(value, None)
    state.refreshed.pop(value, None)
    return children


def _forget_frame(run: Run, frame: Frame) -> list[Value]:
    held = []
    for name, value in list(frame.slots.items()):
        if type(value) is Class and run.state.owns(value):
            rewrite(run, value, [ANY_NAME], is_sure=False)
        elif type(value) in _DATA and name.isidentifier():
            held.append(value)
            run.state.write(frame, name, Unknown(why="in reach of code that isn't followed"))
    return held


def _lose(run: Run, box: Seq | Table | Instance) -> None:
    """Makes a box's own content unknown. What it held escapes too, and so needs no alias."""
    write = run.state.write
    if not isinstance(box, Instance):
        if not all(map(_is_blank, containers.children_of(box))) or not containers.is_open(box):
            write(box, CONTENT, unknown_content(box))
        return
    _stop_if_large(run, box)
    for name, old in list(box.slots.items()):
        is_settled = _is_blank(plain(old)) or (isinstance(old, Box) and old in run.state.kept)
        if (name.isidentifier() or name == VOLATILE) and not is_settled:
            new = Unknown(
                plain(old).deps, why=f"{name} may be assigned by code that isn't followed"
            )
            write(box, name, Maybe(new) if type(old) is Maybe else new)
    if box.slots.get(OPEN) is not TRUE:
        write(box, OPEN, TRUE)


def _is_blank(value: Value) -> bool:
    return type(value) is Unknown and is_vague(value) and not value.aliases and value.truth is None


def _stop_if_large(run: Run, box: Box) -> None:
    if len(box.slots) > MAX_LOST_SETTINGS and run.depth and not run.frame.checked:
        raise Stop(f"every setting of {box} is unknown from here on")


def _forget_attributes(run: Run, box: Box, names: set[str], held: list[Box]) -> None:
    patterns = [name for name in names if ANY_NAME in name]
    if type(box) is Class:
        if run.state.owns(box):
            rewrite(run, box, names, is_sure=False)
        return
    if type(box) is Frame:
        forget_variables(run, box, patterns)
    elif patterns:
        _forget_matching(run, box, patterns, held)
    settable = box.cls.settable if type(box) is Instance else None
    for name in sorted(names.difference(patterns)):
        if name in box.slots or settable is None or name in settable:
            forget_slot(run, box, name, held)


def _forget_matching(run: Run, box: Box, patterns: list[str], held: list[Box]) -> None:
    is_all = ANY_NAME in patterns
    if is_all:
        _stop_if_large(run, box)
    for name in list(box.slots):
        if (name.isidentifier() or name == VOLATILE) and (is_all or matches(name, patterns)):
            forget_slot(run, box, name, held)
    run.state.write(box, OPEN, TRUE)


def _forget_items(run: Run, box: Seq | Table, held: list[Box]) -> None:
    if box.kind not in (tuple, frozenset):
        aliases = mutable_boxes([*containers.children_of(box), *held])
        run.state.write(box, CONTENT, unknown_content(box, aliases))


def _let_methods_run(run: Run, cls: Class) -> list[Value]:
    """Whoever has an object can call its methods. Returns them, and the data that they change."""
    reached: list[Value] = []
    bases = list(filter(run.state.owns, cls.mro))
    for base in bases:
        for name, member in list(base.slots.items()):
            function = getattr(member, "function", getattr(member, "getter", member))
            if type(function) is Function:
                reached.append(function)
            elif type(member) in _DATA and name.isidentifier():
                if _in_a_method(bases, mutations.storing_on_class, name):
                    forget_slot(run, base, name)
                if type(member) is not Const and _in_a_method(bases, mutations.changing, name):
                    reached.append(member)
    return reached


def _in_a_method(
    bases: list[Class], search: Callable[[Module, str], list[Part]], name: str
) -> bool:
    return any(
        base.node.lineno < part.node.lineno <= (base.node.end_lineno or 0)
        for base in bases
        if base.scope is not None and base.node is not None
        for part in search(base.scope.module, name)
    )


def _is_code(value: Value) -> bool:
    return type(value) in (Function, Class, Builtin)


def _is_unshared(function: Function) -> bool:
    """Whether a function was defined in this run's own scope, and not in a module's shared one."""
    return function.scope.namespace is None and not function.published

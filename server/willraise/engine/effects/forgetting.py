"""Making unknown what may have been changed."""

from __future__ import annotations

from collections.abc import Iterable

from willraise.engine.effects import implicit_writes, writes
from willraise.engine.syntax.nodes import MUTATORS
from willraise.engine.syntax.summaries import Writes
from willraise.engine.values import containers
from willraise.engine.values.frames import Frame
from willraise.engine.values.joins import reached_by
from willraise.engine.values.kinds import (
    CONTENT,
    NONE,
    OPEN,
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
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    is_none,
    plain,
)
from willraise.engine.values.origins import Written
from willraise.engine.values.run import Run, Stop

MAX_LOST_SETTINGS = 150
"""Once an object with more attributes is forgotten, going on costs much and finds nothing."""


def forget(run: Run, value: Value, seen: set[int] | None = None) -> None:
    """Makes unknown everything that can be changed through a value."""
    if type(value) is Const:
        return
    seen = set() if seen is None else seen
    if id(value) in seen:
        return
    seen.add(id(value))
    children: Iterable[Value] = ()
    if type(value) is Unknown:
        children = value.aliases
    elif type(value) is Union:
        children = value.options
    elif type(value) is Bound:
        children = (value.function, value.receiver)
    elif type(value) is Function:
        forget_captured(run, value, seen)
    elif type(value) is Builtin and "__wrapped__" in value.slots:
        children = (value.slots["__wrapped__"],)
    elif type(value) is Iterator and not value.view:
        children = [
            *value.slots.get(CONTENT, ()),
            *(value.frame.slots.values() if value.frame else ()),
        ]
        run.state.write(value, CONTENT, (Many(Unknown(why="an iterator that was passed on")),))
        if value.frame is not None and value.frame.function is not None:
            forget_captured(run, value.frame.function, seen)
    elif type(value) is Class:
        _forget_captured_by_methods(run, value, seen)
        if run.state.owns(value) and not run.frame.checked:
            run.state.write(value, OPEN, TRUE)
    elif isinstance(value, Seq | Table | Instance) and _is_within_reach(run, value):
        children = containers.children_of(value)
        _forget_content(run, value)
        if type(value) is Instance:
            _forget_captured_by_methods(run, value.cls, seen)
    for child in children:
        forget(run, plain(child), seen)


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


def unknown_content(box: Box) -> Items | Entries:
    """The content of a list, a table or an iterator of which nothing is known."""
    anything = Unknown(box.deps, why="changed by code that isn't followed")
    return containers.with_other_keys({}, anything) if type(box) is Table else (Many(anything),)


def mutable_boxes(values: Iterable[Value]) -> tuple[Value, ...]:
    """The objects that a write to one of `values`, or a call of one, could change."""
    boxes: dict[Value, None] = {}
    for value in values:
        for option in map(reached_by, containers.options_of(value)):
            if type(option) is Bound or (type(option) is Function and _has_variables(option)):
                boxes[option] = None
            elif type(option) is Unknown:
                boxes.update(dict.fromkeys(option.aliases))
            elif type(option) is Seq and option.kind is tuple:
                boxes.update(dict.fromkeys(mutable_boxes(map(plain, option.items[:20]))))
            elif isinstance(option, Seq | Table | Instance) and not option.published:
                boxes[option] = None
    return tuple(boxes)


def forget_slot(run: Run, box: Instance, name: str) -> None:
    """Makes an attribute unknown, and perhaps present if it wasn't."""
    old = box.slots.get(name)
    new = Unknown(why=f"{name} may be assigned by code that isn't followed")
    if old is not None:
        new.deps, new.aliases = old.deps, mutable_boxes([plain(old)])
    run.state.write(box, name, new if old is not None and type(old) is not Maybe else Maybe(new))


def reachable(run: Run, values: list[Value]) -> list[Instance]:
    """The instances that can be reached from these values."""
    found: list[Instance] = []
    seen: set[int] = set()
    stack = list(values)
    while stack:
        value = stack.pop()
        if type(value) is Const or id(value) in seen:
            continue
        seen.add(id(value))
        if type(value) is Bound:
            stack += [value.function, value.receiver]
        elif type(value) is Unknown:
            stack += value.aliases
        elif not isinstance(value, Box) or _is_within_reach(run, value):
            stack += containers.children_of(value)
            if type(value) is Instance:
                found.append(value)
    return found


def apply(run: Run, summary: Writes, values: list[Value]) -> None:
    """Forgets the containers among `values`, and what `summary` writes in the instances."""
    values = [option for value in values for option in containers.options_of(value)]
    if not any(isinstance(value, Box | Bound) or getattr(value, "aliases", ()) for value in values):
        return
    total = Writes()
    total.add(summary)
    values += callables_in(values)
    for value in values:
        function = value.function if type(value) is Bound else value
        if type(function) is Builtin:
            if type(value) is Bound and function.name.rpartition(".")[2] in MUTATORS:
                forget_containers(run, value.receiver)
            function = function.slots.get("__wrapped__", function)
        if type(function) is Class:
            _forget_captured_by_methods(run, function, set())
        elif type(function) is Function:
            forget_captured(run, function, set())
            if type(value) is Bound and reachable(run, values):
                total.add(writes.of_function(run, function.scope.module, function.node))
    for value in values if total.own_methods else ():
        receiver = value.receiver if type(value) is Bound else value
        if type(receiver) is Instance and _is_within_reach(run, receiver):
            total = writes.with_overrides(run, total, receiver.cls)
    if total.everything:
        if run.trace is not None and (lost := reachable(run, values)):
            run.explain(f"forgot all of {lost[:3]}")
        seen: set[int] = set()
        for value in values:
            forget(run, value, seen)
        return
    instances = reachable(run, values)
    held = (one.slots[n] for one in instances for n in total.changed.intersection(one.slots))
    changed = set(instances if total.changes_parameter else map(plain, held))
    for instance in instances:
        run.escaped[instance] = None
        is_exposed = total.is_partial and instance in values and _is_shallow(run, instance.cls)
        forget_writes_of_methods(run, instance, is_exposed)
        if type(instance.slots.get(VOLATILE)) is Const:
            forget_slot(run, instance, VOLATILE)
        _forget_written(run, instance, total)
        unnamed = implicit_writes.of_class(instance.cls, total, instance in changed)
        _forget_written(run, instance, unnamed)
    for value in values:
        forget_containers(run, value)


def _forget_written(run: Run, instance: Instance, summary: Writes) -> None:
    for name in summary.changed.intersection(instance.slots):
        forget_containers(run, plain(instance.slots[name]))
    for name in summary.stored:
        if name in instance.slots or _may_gain(instance, name):
            forget_slot(run, instance, name)


def enlist(run: Run, box: Box, value: Value) -> None:
    """A callback that is put in a shared container may be called by anyone from then on."""
    if box.published and not run.nesting and (type(value) is Bound or type(value) is Function):
        apply(run, Writes(), [value])


def callables_in(values: list[Value]) -> list[Value]:
    """The closures and bound methods that lists and dicts hold, as in `callbacks=[done]`."""
    boxes = (box for box in values if isinstance(box, Seq | Table) and not box.published)
    return [
        child
        for box in boxes
        for child in containers.children_of(box)
        if type(child) is Bound or (type(child) is Function and _has_variables(child))
    ]


def forget_containers(run: Run, value: Value, depth: int = 6) -> None:
    """Forgets a container and those inside it. The instances in them stay as they are."""
    if type(value) is Iterator or type(value) is Builtin:
        forget(run, value)
    elif type(value) is Instance and value.payload is not None and not is_none(value.payload):
        forget_containers(run, value.payload, depth)
    elif type(value) is Union or (isinstance(value, Seq | Table) and _is_within_reach(run, value)):
        children = containers.children_of(value)
        if isinstance(value, Seq | Table):
            _forget_content(run, value)
        for child in children if depth else ():
            if type(child) is Instance:
                run.escaped[child] = None
            elif type(child) is not Const:
                forget_containers(run, child, depth - 1)


def forget_writes_of_methods(run: Run, instance: Instance, of_any_class: bool = False) -> None:
    """Whoever has a callable object, or one of the checked code's own, may call its methods."""
    _forget_captured_by_methods(run, instance.cls, set())
    checked = run.checker.module if run.checker is not None else None
    for base in instance.cls.mro:
        if base.node is None or base.scope is None:
            continue
        is_callable = run.frame.checked and base.defines("__call__")
        if of_any_class or is_callable or base.scope.module is checked:
            summary = writes.of_methods(base.scope.module, base.node)
            for name in summary.changed.intersection(instance.slots):
                forget_containers(run, plain(instance.slots[name]))
            for name in summary.stored:
                forget_slot(run, instance, name)


def forget_captured(run: Run, function: Function, seen: set[int]) -> None:
    """Forgets the variables of enclosing scopes that a function may change."""
    for name, default in function.defaults.items() if run.state.owns(function) else ():
        if isinstance(default, Seq | Table | Instance):
            changed = writes.direct(function.scope.module, function.node).variables
            forget(run, default if name in changed else NONE, seen)
    scope: Frame | None = function.scope.enclosing()
    if scope is None or not run.state.owns(scope):
        return
    module = function.scope.module
    is_own = module.users or scope.checked
    summary = writes.direct(module, function.node)
    if is_own:
        summary = writes.to_variables(run, module, function.node)
    while scope is not None:
        for name in summary.variables.intersection(scope.slots):
            captured = plain(scope.slots[name])
            if type(captured) is Instance and not summary.everything and not run.hook.only_confirms:
                deep = writes.of_function(run, module, function.node)
                if is_own and deep.everything:
                    forget(run, captured, seen)
                elif id(captured) not in seen:
                    seen.add(id(captured))
                    apply(run, deep, [captured])
            elif type(captured) is not Class:
                forget(run, captured, seen)
            if isinstance(captured, Class | Function) and run.state.owns(captured):
                for held in summary.changed.intersection(captured.slots):
                    forget_containers(run, plain(captured.slots[held]))
                for stored in summary.stored:
                    run.state.write(captured, stored, Maybe(Unknown(why="a function assigns it")))
        for name in summary.called.intersection(scope.slots):
            callee = plain(scope.slots[name])
            if type(callee) is not Class and (scope.local or type(callee) is not Function):
                forget(run, callee, seen)
        for name in summary.rebound:
            if name in scope.slots or scope.parent is None:
                run.state.write(scope, name, Unknown(why=f"{function.qualname} may rebind it"))
        scope = scope.parent


def _is_shallow(run: Run, cls: Class) -> bool:
    return cls.scope is not None and not run.program.policy_of(cls.scope.module).is_deep


def _has_variables(function: Function) -> bool:
    """Whether a function was defined in this run's own scope, and not in a module's shared one."""
    return function.scope.namespace is None and not function.published


def _is_within_reach(run: Run, box: Box) -> bool:
    """Whether a box is this run's or the user's. Libraries' shared objects are left alone."""
    if not box.published and box.owner == run.state.identity:
        return True
    if type(box) is Seq and box.kind is tuple:
        return True
    if run.frame.checked and type(box) is not Instance:
        return True
    return any(isinstance(dep, Written) for dep in box.deps)


def _forget_content(run: Run, box: Seq | Table | Instance) -> None:
    write = run.state.write
    if isinstance(box, Instance):
        if len(box.slots) > MAX_LOST_SETTINGS and run.depth and not run.frame.checked:
            raise Stop(f"every setting of {box.cls.name} is unknown from here on")
        for name in list(box.slots):
            if name.isidentifier() or name == VOLATILE:
                forget_slot(run, box, name)
        write(box, OPEN, TRUE)
    elif box.kind not in (tuple, frozenset):
        write(box, CONTENT, unknown_content(box))


def _may_gain(instance: Instance, name: str) -> bool:
    settable = instance.cls.notes.get("settable")
    if settable is not None:
        return name in settable
    return OPEN not in instance.slots and name[:2] != "__"


def _forget_captured_by_methods(run: Run, cls: Class, seen: set[int]) -> None:
    """Whoever has an object can call its methods, which may change the variables around them."""
    if not run.state.owns(cls):
        return
    # The classes that one class leads to share a record, so that each thing is visited once.
    is_outermost = "forgetting" not in run.notes
    seen = run.notes.setdefault("forgetting", seen)
    try:
        for base in filter(run.state.owns, cls.mro):
            for member in list(base.slots.values()):
                function = getattr(member, "function", getattr(member, "getter", member))
                if type(function) is Function and id(function) not in seen:
                    seen.add(id(function))
                    forget_captured(run, function, seen)
    finally:
        if is_outermost:
            del run.notes["forgetting"]

"""Evaluating library code once, for every run to use.

A shared value is the state just after import. Whatever any function may have changed since then
is made unknown before a run sees it.
"""

from __future__ import annotations

import ast
from collections.abc import Callable

from willraise.engine.loading import registries
from willraise.engine.syntax import mutations
from willraise.engine.syntax.nodes import parameters_of
from willraise.engine.values import containers
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import (
    CONTENT,
    OPEN,
    OTHER_KEYS,
    TRUE,
    Bound,
    Box,
    Class,
    Const,
    Deferred,
    Entry,
    Function,
    Instance,
    Iterator,
    Many,
    Module,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    forced,
    plain,
    with_deps,
)
from willraise.engine.values.origins import Assumption, Shared
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import SHARED_STEPS, SIDE_CALL_STEPS, OutOfSteps, Run, Stop

_SHARED_FORK_STEPS = 100
MAX_NESTING = 60
"""How many shared evaluations may wait on one another."""


class Later(Deferred):
    """A value that is computed on first use, apart from any run, and kept."""

    def __init__(self, scope: Frame, compute: Callable[[Run], Value], name: str = "") -> None:
        self.scope = scope
        self.compute = compute
        self.name = name
        self.value: Value | None = None
        self.busy = False

    def force(self, run: Run) -> Value:
        if self.value is None:
            if self.busy:
                return Unknown(why="defined in terms of itself")
            self.busy = True
            try:
                value, assumed = evaluate(run, self.scope, self.compute)
            finally:
                self.busy = False
            if self.name:
                publish(value, self.scope.module, self.name)
            self.value = resting_on(value, assumed)
        return forced(run, self.value)


class Assumed(Deferred):
    """A shared value that was computed under assumptions, which a run may not share."""

    def __init__(self, value: Value, assumptions: frozenset[Assumption]) -> None:
        self.value = with_deps(value, frozenset(assumptions))
        self.assumptions = assumptions

    def is_contradicted(self, run: Run) -> bool:
        """Whether the program sets a variable that was taken to be unset, or even names it."""
        changed, text = run.environ.entries, run.checker.text if run.checker else ""
        return any(
            a.variable and (a.variable in changed or OTHER_KEYS in changed or a.variable in text)
            for a in self.assumptions
        )

    def force(self, run: Run) -> Value:
        if run.strict or self.is_contradicted(run):
            return Unknown(why="depends on the environment at import")
        run.assumed |= self.assumptions
        return self.value


class Rebound(Deferred):
    """A variable or attribute that functions assign, so that its value at import says nothing.

    A function that fills it on first use is the exception: it may as well be the first user.
    """

    def __init__(self, initial: Value, filler: mutations.Definition | None) -> None:
        self.initial = initial
        self.filler = filler

    def force(self, run: Run) -> Value:
        frame: Frame | None = run.frame
        while frame is not None and frame.function is not None and self.filler is not None:
            if frame.function.node is self.filler:
                return self.initial
            frame = frame.parent
        return Unknown(why="rebound elsewhere")


class Replaced(Deferred):
    """A class attribute that a later top-level statement assigns again.

    Code that runs at import may come before that statement or after it.
    """

    def __init__(self, last: Value) -> None:
        self.last = last

    def force(self, run: Run) -> Value:
        return Unknown(why="assigned again at import") if run.nesting else self.last


class PluginSlot(Deferred):
    """A variable that only functions called `register...` assign."""

    def __init__(self, initial: Value, module: Module, name: str, by: list[str]) -> None:
        self.initial = initial
        self.module = module
        self.name = name
        self.by = by

    def force(self, run: Run) -> Value:
        assumed = registries.unused(run, self.module, self.name, self.by)
        return with_deps(self.initial, assumed) if assumed else Unknown(why="rebound elsewhere")


def evaluate(
    run: Run, scope: Frame, compute: Callable[[Run], Value], keep_writes: bool = False
) -> tuple[Value, frozenset[Assumption]]:
    """Runs `compute` in a run of its own, which sees nothing that `run` has done.

    Returns the result, unknown if it raised, and the assumptions made.
    """
    inner = Run(run.program, scope, run.hook.for_shared_code(), SHARED_STEPS)
    inner.nesting = run.nesting + 1
    inner.trace = run.trace
    if run.program.is_shallow(scope.module) and not scope.module.file.stdlib:
        inner.fork_steps, inner.branch_steps = _SHARED_FORK_STEPS, SIDE_CALL_STEPS
    if inner.nesting > MAX_NESTING:
        return Unknown(why="imports nested too deeply"), frozenset()
    with run.state.shared_unwritten():
        try:
            value = compute(inner)
        except (Raised, OutOfSteps, Stop) as problem:
            inner.explain(f"top-level evaluation ended in {problem!r}")
            value = Unknown(why="its definition could not be evaluated")
        finally:
            if not keep_writes:
                inner.state.restore_shared()
    return value, frozenset(inner.assumed)


def resting_on(value: Value, assumptions: frozenset[Assumption]) -> Value:
    """A slot's content for a shared value that was computed under `assumptions`."""
    if assumptions and type(value) in (Const, Seq, Table, Union):
        return Assumed(value, assumptions)
    return value


def rebound(value: Value, module: Module, name: str, by: list[mutations.Definition]) -> Value:
    """A slot's content for a shared variable that the functions `by` assign."""
    if not by:
        return value
    once = len(by) == 1 and type(value) is Const and mutations.fills_once(module, by[0], name)
    registered = all("regist" in function.name for function in by)
    if type(value) is Const and not module.users and registered and not once:
        return PluginSlot(value, module, name, [function.name for function in by])
    return Rebound(value, by[0] if once else None)


def memo(value: Value, module: Module, name: str, within: ast.AST | None = None) -> Value | None:
    """A slot's content for a dict in which one function keeps its results; None for others.

    To that function it is as good as empty, since a result that it finds is one it would compute.
    """
    table = containers.unwrapped(value)
    if type(table) is not Table or table.kind is not dict or table.entries or table.published:
        return None
    changers = mutations.changing_functions(module, name, within)
    changers = [each for each in changers if not mutations.only_empties(module, each, name)]
    if len(changers) != 1 or not mutations.memoises(module, changers[0], name):
        return None
    table.published = True
    return Rebound(value, changers[0])


def publish(value: Value, module: Module, name: str, within: ast.AST | None = None) -> None:
    """Forgets what functions can change in an object that `module` keeps as `name`."""
    if type(value) is Union:
        for option in value.options:
            publish(option, module, name, within)
    elif type(value) is Bound:
        publish(value.receiver, module, name, within)
    elif isinstance(value, Box) and not value.published and value.owner:
        value.published = True
        if type(value) is Seq or type(value) is Table:
            _publish_container(value, module, name, within)
        elif type(value) is Instance:
            _publish_instance(value, module, name)
        elif type(value) is Function:
            _publish_closure(value)
        elif type(value) is Iterator:
            value.slots[CONTENT] = (Many(Unknown(why="a shared iterator")),)
        elif type(value) is Class and value.namespace is None and value.scope is not None:
            _publish_attributes(value, [value.scope.module])


def _publish_container(box: Seq | Table, module: Module, name: str, within: ast.AST | None) -> None:
    if type(box) is Seq:
        children = [plain(item) for item in box.items]
    else:
        assert type(box) is Table
        children = [entry.value for entry in box.entries.values()]
    for child in children:
        if isinstance(child, Box):
            publish(child, module, name, within)
    if box.kind in (tuple, frozenset):
        return
    box.deps = box.deps | {Shared(module.file, name)}
    if children and not mutations.changing_functions(module, name, within):
        return
    box.registry = (module, name, box.slots[CONTENT])
    unknown = Unknown(why=f"{name} is changed at run time")
    if type(box) is Seq:
        box.slots[CONTENT] = (*box.items, Many(unknown))
        return
    assert type(box) is Table
    # Functions and classes are registered once; plain values are settings, which get replaced.
    settings = box.kind is dict
    entries = {
        key: Entry(entry.key, Unknown(why=unknown.why))
        if settings and type(entry.value) is Const and not _holds_names(box)
        else entry
        for key, entry in box.entries.items()
    }
    box.slots[CONTENT] = containers.with_other_keys(entries, unknown)


def _holds_names(table: Table) -> bool:
    """Whether every value is a dotted path, as in a registry that imports on demand."""
    return all(
        type(entry.value) is Const and "." in str(entry.value.value).strip("0123456789.e-")
        for entry in table.entries.values()
    )


def _publish_instance(instance: Instance, module: Module, name: str) -> None:
    if instance.payload is not None:
        publish(instance.payload, module, name)
        if type(instance.payload) is Table and _fills_itself(instance.cls):
            unknown = Unknown(why=f"{name} is changed by its own methods")
            instance.payload.slots[CONTENT] = containers.with_other_keys({}, unknown)
    modules = [base.scope.module for base in instance.cls.mro if base.scope is not None]
    _publish_attributes(instance, list(dict.fromkeys([*modules, module])))
    if module.namespace is None or name not in module.namespace.binders:
        return
    if module.parsed is not None and f"setattr({name}," in module.parsed.text:
        instance.slots[OPEN] = TRUE
    # Another module may replace it, fill in a blank or flip a switch. A verdict looks for that.
    instance.deps = instance.deps | {registries.of_global(module, name)}
    for key, value in instance.slots.items():
        if type(value) is Const and (value.value is None or type(value.value) is bool):
            instance.slots[key] = with_deps(value, frozenset({Shared(module.file, name, key)}))


def _fills_itself(cls: Class) -> bool:
    """Whether a dict's subclass has methods of its own that add to it, such as `load`."""
    return any(
        not function.name.startswith("__")
        for base in cls.mro
        if base.scope is not None and not base.scope.module.file.stdlib
        for name in ("self", "dict")
        for function in mutations.changing_functions(base.scope.module, name, base.node)
    )


def _publish_attributes(box: Box, modules: list[Module]) -> None:
    for key, value in list(box.slots.items()):
        if not isinstance(value, Value) or not key.isidentifier():
            continue
        if isinstance(value, Box):
            changers = [m for m in modules if mutations.changing_functions(m, key, None)]
            if len(changers) == 1 and (results := memo(value, changers[0], key)):
                box.slots[key] = results
                continue
            publish(value, next(iter(changers), modules[0]), key)
        for module in modules:
            if functions := mutations.storing_functions(module, key):
                box.slots[key] = rebound(value, module, key, functions)
                break


def _publish_closure(function: Function) -> None:
    frame: Frame | None = function.scope
    while frame is not None and frame.local and not frame.published:
        frame.published = True
        within = frame.function.node if frame.function else None
        for key, value in list(frame.slots.items()):
            if results := memo(value, frame.module, key, within):
                frame.slots[key] = results
            elif isinstance(value, Box) and not _is_passed_in(frame, key):
                publish(value, frame.module, key, within)
            elif type(value) is Function:
                publish(value, frame.module, key)
            if mutations.rebinding_functions(frame.module, key):
                frame.slots[key] = Rebound(value, None)
        frame = frame.parent


def _is_passed_in(frame: Frame, name: str) -> bool:
    """Whether a closure's variable is a parameter that the closure doesn't change."""
    if frame.function is None:
        return False
    node = frame.function.node
    if not any(arg.arg == name for arg in parameters_of(node)):
        return False
    return not mutations.changing_functions(frame.module, name, node)

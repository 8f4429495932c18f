"""Checking a file: its top level, and then each function body with unknown parameters."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from willraise.base.machines import Machine
from willraise.engine.checking import muting
from willraise.engine.checking.checker import Checker, Failure
from willraise.engine.checking.hook import CheckingHook
from willraise.engine.checking.raise_paths import RaisePath
from willraise.engine.interpreter import imports, statements
from willraise.engine.loading import modules
from willraise.engine.syntax.nodes import (
    DEFINITIONS,
    bound_names,
    last_name,
    parameters_of,
    statements_in,
)
from willraise.engine.values import module_files
from willraise.engine.values.builtin_classes import OBJECT
from willraise.engine.values.frames import Frame
from willraise.engine.values.hooks import Observer, ReturnObserver
from willraise.engine.values.kinds import (
    CONTENT,
    Class,
    Const,
    Entries,
    Entry,
    Function,
    Instance,
    Module,
    Unknown,
    Value,
    forced,
)
from willraise.engine.values.notes import FOLDERS, MACHINE, SUMS_MEMORY
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import OPERATION_STEPS, OutOfSteps, Program, Run, Stop
from willraise.sources.parsing.outline import body_of

Definition = ast.FunctionDef | ast.AsyncFunctionDef

_GIVEN_THE_CLASS = ("setup_class", "teardown_class")
"""Test runners call these with the class, whatever the parameter is named."""


@dataclass(frozen=True)
class Options:
    """How the units of a file are run."""

    folders: tuple[Path, ...] = ()
    observers: Sequence[Observer] = ()
    strict: bool = False
    trace: Callable[[str], None] | None = None
    steps: int = OPERATION_STEPS
    """The budget of one operation."""
    last_line: int | None = None
    """Statements that start after this line are of no interest."""
    raise_path: RaisePath | None = None
    """Where the raises are that the run is to find again."""
    on_return: ReturnObserver | None = None
    machine: Machine = field(default_factory=Machine)
    sums_memory: bool = False


@dataclass
class UnitResult:
    """What running one unit gave."""

    failures: list[Failure] = field(default_factory=list)
    call_sites: dict[ast.AST, list[list[tuple[Value, bool]]]] = field(default_factory=dict)
    environ: Entries = field(default_factory=dict)
    patches: dict[tuple[Module | Class, str], None] = field(default_factory=dict)
    """The attributes of shared modules and classes that it assigned."""
    used: set[ast.AST] = field(default_factory=set)
    """The user's functions that it called."""
    complete: bool = True
    """False for an outcome that was recalled without its call sites."""
    steps: int = 0
    asked: frozenset[str] = frozenset()
    """The words that the file's text was searched for."""


@dataclass(frozen=True)
class Body:
    """A function to check, and the definitions around it, outermost first."""

    node: Definition
    parents: tuple[Definition | ast.ClassDef, ...]


def bodies_of(
    block: list[ast.stmt], parents: tuple[Definition | ast.ClassDef, ...] = ()
) -> Iterator[Body]:
    """Every function in a block, at any depth."""
    for statement in statements_in(block):
        if isinstance(statement, DEFINITIONS):
            yield Body(statement, parents)
            yield from bodies_of(body_of(statement), (*parents, statement))
        elif isinstance(statement, ast.ClassDef):
            yield from bodies_of(statement.body, (*parents, statement))


def check_top_level(program: Program, module: Module, options: Options) -> UnitResult:
    """Runs the module from top to bottom, as a script."""
    with running(program, module, options) as run:
        namespace = modules.namespace_of(run, module)
        return _check(run, namespace.body if namespace else [], options)


def check_body(
    program: Program, module: Module, body: Body, top: UnitResult, options: Options
) -> UnitResult:
    """Runs a function's body with unknown parameters, after what the top level has done."""
    with running(program, module, options) as run:
        modules.namespace_of(run, module)
        run.state.write(run.environ, CONTENT, top.environ)
        for box, name in top.patches:
            run.state.write(box, name, Unknown(why="patched by this file"))
        run.frame = _body_frame(run, module, body)
        return _check(run, body_of(body.node), options)


@contextmanager
def running(program: Program, module: Module, options: Options) -> Iterator[Run]:
    """A new run in a frame that holds the globals of `module`. It leaves no trace behind."""
    run = Run(program, Frame(None, module, None, {}), CheckingHook(options.raise_path))
    run.frame = Frame(run.state, module, None, {})
    run.frame.local = False
    run.strict, run.trace = options.strict, options.trace
    run.notes.set(FOLDERS, options.folders)
    run.notes.set(MACHINE, options.machine)
    run.notes.set(SUMS_MEMORY, options.sums_memory)
    try:
        yield run
    finally:
        run.state.restore_shared()
        # Closures and tracebacks may keep the run until garbage is collected, but not all this.
        run.checker = None
        run.state.trail.clear()
        run.comparisons = []


def _check(run: Run, block: list[ast.stmt], options: Options) -> UnitResult:
    frame = run.frame
    checker = Checker(run, frame.module, options.observers)
    checker.budget, checker.on_return = options.steps, options.on_return
    frame.checked = True
    if options.last_line is not None:
        block = [statement for statement in block if statement.lineno <= options.last_line]
    with suppress(Raised, OutOfSteps, Stop):
        statements.execute_block(run, block, frame)
    passed = checker.succeeded | checker.given_up
    failures = [f for f in checker.failures if not (f.on_some_passes and f.node in passed)]
    for failure in failures:
        failure.on_every_pass = failure.node not in passed
    patches = {
        (box, name): None
        for box, name in run.state.originals
        if isinstance(box, Module | Class) and name.isidentifier() and name in checker.text
    }
    environ = {
        key: entry if type(entry.value) is Const else Entry(entry.key, Unknown(), entry.certain)
        for key, entry in run.environ.entries.items()
    }
    asked = frozenset(checker.text.asked)
    if not failures:
        # Its functions and classes refer back to it, and would all wait for the garbage collector.
        frame.slots.clear()
    return UnitResult(
        failures, checker.call_sites, environ, patches, run.used, True, run.steps, asked
    )


def _body_frame(run: Run, module: Module, body: Body) -> Frame:
    outer: Frame | None = None
    for parent in body.parents:
        if isinstance(parent, DEFINITIONS):
            outer = Frame(run.state, module, outer, _enclosing_variables(module, parent))
    node = body.node
    parameters = parameters_of(node)
    frame = Frame(
        run.state, module, outer, {arg.arg: Unknown(why="a parameter") for arg in parameters}
    )
    for name in muting.FIXTURES.keys() & frame.slots.keys():
        frame.slots[name] = module_files.external(muting.FIXTURES[name], native=False)
    frame.function = Function(run.state, node, outer or run.frame, node.name)
    frame.cls = _owner(run, module, body)
    decorators = {last_name(decorator) for decorator in node.decorator_list}
    if (
        frame.cls
        and node.args.args
        and node.args.args[0].arg == "self"
        and "staticmethod" not in decorators
        and node.name not in _GIVEN_THE_CLASS
    ):
        frame.slots["self"] = Unknown(cls=frame.cls, why="the receiver")
        frame.slots["self"].exact = False
    if type(receiver := frame.slots.get("self")) is Unknown:
        receiver.own = run.receiver = Instance(run.state, OBJECT)
    return frame


def _enclosing_variables(module: Module, function: Definition) -> dict[str, Value]:
    """The variables of an enclosing function: unknown, except for what it imports."""
    block = body_of(function)
    bound = [*bound_names(block), *(arg.arg for arg in parameters_of(function))]
    variables: dict[str, Value] = {name: Unknown(why="an enclosing variable") for name in bound}
    for statement in block:
        if isinstance(statement, ast.ImportFrom):
            source = module_files.absolute_name(module, statement)
            for alias in statement.names:
                if bound.count(alias.asname or alias.name) == 1:
                    variables[alias.asname or alias.name] = imports.Imported(
                        module, source, alias.name
                    )
        elif isinstance(statement, ast.Import):
            for alias in statement.names:
                name = alias.asname or alias.name.partition(".")[0]
                if bound.count(name) == 1:
                    variables[name] = imports.Imported(module, alias.name if alias.asname else name)
    return variables


def _owner(run: Run, module: Module, body: Body) -> Class | None:
    """The class of a method, if it is a plain top-level or nested class."""
    if not body.parents or not all(isinstance(parent, ast.ClassDef) for parent in body.parents):
        return None
    value = modules.global_of(run, module, body.parents[0].name)
    value = value and forced(run, value)
    for parent in body.parents[1:]:
        value = value.own_member(run, parent.name) if type(value) is Class else None
    return value if type(value) is Class and value.node is body.parents[-1] else None

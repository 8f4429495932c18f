"""What a call can write, going by its function's summary and those of the functions it names."""

from __future__ import annotations

import ast
import re

from willraise.engine.syntax import summaries
from willraise.engine.syntax.mutations import CONSTRUCTORS
from willraise.engine.syntax.nodes import (
    DEFINITIONS,
    FunctionNode,
    body_nodes,
    last_name,
    root_name,
    statements_in,
)
from willraise.engine.syntax.summaries import Writes
from willraise.engine.values import module_files
from willraise.engine.values.kinds import Class, Function, Module, Value
from willraise.engine.values.run import Run

MAX_FUNCTIONS = 120
MAX_DEFINING_FILES = 12
_SPECIFIC_UNDERSCORES = 3
MAX_CALLEE_FILES = 2
MAX_CALL_DEPTH = 3


def of_function(run: Run, module: Module, node: FunctionNode) -> Writes:
    """What a call of the function can write."""
    key = ("all writes", node)
    if key not in module.cache:
        module.cache[key] = _closure(run, [(module, node)])
    writes: Writes = module.cache[key]
    return writes


def to_variables(run: Run, module: Module, node: FunctionNode) -> Writes:
    """What the function can do to variables, which only the functions beside it can reach."""
    key = ("writes to variables", node)
    if key not in module.cache:
        total = Writes()
        functions = {node: None}
        for _ in range(MAX_CALL_DEPTH + 1):
            for function in list(functions):
                writes = direct(module, function)
                total.variables |= writes.variables
                total.rebound |= writes.rebound
                total.stored |= writes.stored
                total.changed |= writes.changed
                total.called |= writes.called
                for name in writes.calls:
                    functions.update(dict.fromkeys(defined_in(run, module, name)))
        module.cache[key] = total
    found: Writes = module.cache[key]
    return found


def of_name(run: Run, module: Module, name: str) -> Writes | None:
    """What the functions of this name in the module's package can write; None if it has none."""
    cache = module.cache if module.users else run.program.cache
    key = ("writes of", module.package, name)
    if key not in cache:
        functions = _named(run, module, name, anywhere=True)
        if functions is None:
            cache[key] = Writes()
            cache[key].everything = True
        else:
            cache[key] = _closure(run, functions) if functions else None
    writes: Writes | None = cache[key]
    return writes


def direct(module: Module, node: FunctionNode) -> Writes:
    """What a function's own body writes."""
    key = ("writes", node)
    if module.users:
        module.consulted.add(node)
    if key not in module.cache:
        module.cache[key] = summaries.read(node)
    writes: Writes = module.cache[key]
    return writes


def of_methods(module: Module, node: ast.ClassDef) -> Writes:
    """What the methods of a class write, other than those that make an instance."""
    key = ("writes", node)
    if key not in module.cache:
        total = module.cache[key] = Writes()
        for part in statements_in(node.body):
            if isinstance(part, DEFINITIONS) and part.name not in CONSTRUCTORS:
                total.add(direct(module, part))
    writes: Writes = module.cache[key]
    return writes


def with_overrides(run: Run, summary: Writes, cls: Class) -> Writes:
    """Adds what the methods that are called on `self` write, if it is of this class."""
    total = Writes()
    total.add(summary)
    done: set[str] = set()
    while not total.everything and (names := total.own_methods - done):
        done |= names
        for base in cls.mro:
            for part in statements_in(base.node.body) if base.node is not None else ():
                if isinstance(part, DEFINITIONS) and part.name in names and base.scope is not None:
                    total.add(of_function(run, base.scope.module, part))
    return total


def stored_names(run: Run, function: Value) -> str:
    """A pattern for the attributes that a function sets, where their names follow a template."""
    if type(function) is not Function:
        return ".*"
    module, node = function.scope.module, function.node
    nodes = [part for statement in body_nodes(node) for part in ast.walk(statement)]
    setters = [n for n in nodes if isinstance(n, ast.Call) and last_name(n) == "setattr"]
    total = of_function(run, module, node)
    if total.everything and not setters:
        return ".*"
    patterns = sorted(total.stored)
    for call in setters:
        name = call.args[1] if len(call.args) == 3 else None
        values = [
            part.value
            for part in nodes
            if isinstance(part, ast.Assign) and root_name(part.targets[0]) == getattr(name, "id", 0)
        ]
        for value in values or filter(None, [name]):
            parts = value.values if isinstance(value, ast.JoinedStr) else [value]
            texts = (
                re.escape(str(p.value)) if isinstance(p, ast.Constant) else ".*" for p in parts
            )
            patterns.append("".join(texts))
    return "|".join(patterns) or "(?!)"


def defined_in(run: Run, module: Module, name: str) -> list[FunctionNode]:
    """The functions and methods of this name in a module."""
    if "definitions" not in module.cache:
        index: dict[str, list[FunctionNode]] = {}
        bindings = module_files.bindings_of(run, module)
        blocks = [bindings.body] if bindings else []
        while blocks:
            for statement in statements_in(blocks.pop()):
                if isinstance(statement, DEFINITIONS):
                    index.setdefault(statement.name, []).append(statement)
                elif isinstance(statement, ast.ClassDef):
                    blocks.append(statement.body)
        module.cache["definitions"] = index
    found: list[FunctionNode] = module.cache["definitions"].get(name, [])
    return found


def _named(
    run: Run, module: Module, name: str, anywhere: bool
) -> list[tuple[Module, FunctionNode]] | None:
    """The functions that a name may mean, or None if there are too many."""
    near = [(module, node) for node in defined_in(run, module, name)]
    if (near and not anywhere) or module.file.path is None:
        return near
    files = run.program.sources.definitions(module.file, name, most=MAX_DEFINING_FILES + 1)
    # A long name in many files is one method with many overrides, not many unrelated functions.
    is_specific = name.strip("_").count("_") >= _SPECIFIC_UNDERSCORES
    if len(files) > (MAX_DEFINING_FILES if anywhere or is_specific else MAX_CALLEE_FILES):
        return None
    others = [module_files.module_of(run, file) for file in files if file != module.file]
    return near + [(other, node) for other in others for node in defined_in(run, other, name)]


def _called(
    run: Run, module: Module, name: str, receivers: set[str] | None
) -> list[tuple[Module, FunctionNode]]:
    """The functions that a call may mean. For a global, that seldom takes a search."""
    bindings = module_files.bindings_of(run, module)
    is_global = receivers is None
    if receivers and all(_is_other_package(module, each) for each in receivers):
        return []
    is_stored = module.parsed is not None and f"self.{name} = " in module.parsed.text
    if is_stored and not is_global and name.startswith("_"):
        # It is a private attribute that holds a callable, so its name says nothing.
        return [(module, node) for node in defined_in(run, module, name)]
    if is_global and bindings and not bindings.stars and not defined_in(run, module, name):
        binders = bindings.statements_of(name)
        match binders:
            case [] | [ast.ClassDef()]:
                return []
            case [ast.ImportFrom() as statement]:
                source = module_files.load(
                    run, module_files.absolute_name(module, statement) or "", module
                )
                if type(source) is Module and source.package == module.package:
                    if nodes := defined_in(run, source, name):
                        return [(source, node) for node in nodes]
                else:
                    return []
    return _named(run, module, name, anywhere=False) or []


def _of_constructor(run: Run, module: Module, name: str) -> Writes:
    """What the `__init__` of one of the package's classes does to its arguments."""
    key = ("constructor writes", name)
    if key not in module.cache:
        module.cache[key] = found = Writes()
        bindings = module_files.bindings_of(run, module)
        for node in bindings.statements_of(name) if bindings else ():
            if isinstance(node, ast.ImportFrom):
                source = module_files.absolute_name(module, node) or ""
                is_near = source.partition(".")[0] == module.package
                if is_near and type(home := module_files.load(run, source, module)) is Module:
                    found.add(_of_constructor(run, home, name))
            for part in node.body if isinstance(node, ast.ClassDef) else ():
                if isinstance(part, ast.FunctionDef) and part.name == "__init__":
                    module.consulted.update([part] if module.users else ())
                    found.add(summaries.read(part, is_new=True))
    writes: Writes = module.cache[key]
    return writes


def _is_other_package(module: Module, name: str) -> bool:
    """Whether a global is bound only by importing a module from outside the package."""
    binders = module.bindings.statements_of(name) if module.bindings else []
    return bool(binders) and all(
        isinstance(binder, ast.Import)
        and all(alias.name.partition(".")[0] != module.package for alias in binder.names)
        for binder in binders
    )


def _closure(run: Run, functions: list[tuple[Module, FunctionNode]]) -> Writes:
    total = Writes()
    seen = {node for _, node in functions}
    for depth in range(MAX_CALL_DEPTH + 1):
        following = []
        for module, node in functions:
            writes = direct(module, node)
            total.add(writes)
            total.is_partial |= depth == MAX_CALL_DEPTH and bool(writes.calls)
            for name in sorted(writes.calls) if depth < MAX_CALL_DEPTH else ():
                if name[:1].isupper() and name not in writes.receivers:
                    total.add(_of_constructor(run, module, name))
                for callee in _called(run, module, name, writes.receivers.get(name)):
                    if callee[1] not in seen:
                        seen.add(callee[1])
                        following.append(callee)
        functions = following
        if len(seen) > MAX_FUNCTIONS:
            total.everything = True
        if total.everything:
            break
    if total.changes_parameter:
        total.changed |= total.passed
    if summaries.A_RESULT in total.changed:
        total.changed |= total.returned
    return total

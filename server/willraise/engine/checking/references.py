"""What some code refers to, at any remove, going by imports and definitions. Nothing is run."""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeGuard

from willraise.base.facts import Fact, fact
from willraise.engine.syntax import identities, mutations, picking, summaries
from willraise.engine.syntax.module_source import ModuleSource
from willraise.engine.syntax.nodes import (
    DEFINITIONS,
    FunctionNode,
    body_nodes,
    bound_names,
    nodes_in,
    parameters_of,
    root_name,
    statements_in,
)
from willraise.engine.values import module_files
from willraise.engine.values.kinds import Module
from willraise.engine.values.run import Run

_MAX_NODES = 30_000
_MAX_REEXPORTS = 6
_MEMBERS: Fact[list[Code]] = Fact()


class Code(NamedTuple):
    """Some syntax, and where it is."""

    module: Module
    node: ast.AST
    function: FunctionNode | None = None
    """The function whose variables it uses."""


@dataclass
class References:
    """All that some code leads to."""

    names: set[str] = field(default_factory=set)
    """Dotted names, and after a bare dot the attributes that are read from any object."""
    definitions: list[tuple[Code, int]] = field(default_factory=list)
    """What defines those names, with how many definitions away each is."""
    unreadable: set[str] = field(default_factory=set)
    """The names that the code itself, or a variable that it reads, takes from no source."""
    texts: set[str] = field(default_factory=set)
    """For a question, the strings that are written on the way."""

    def has(self, wanted: Iterable[str]) -> bool:
        """Whether any of these is named, or something inside one."""
        return any(is_among(name, wanted) for name in self.names)


def is_among(name: str, wanted: Iterable[str]) -> bool:
    """Whether a dotted name is one of some, or inside one."""
    return any(name == each or name.startswith(f"{each}.") for each in wanted)


def of(run: Run, code: Code, depth: int, is_question: bool = False) -> References:
    """Follows names through so many functions. A variable on the way doesn't count as one.

    With `is_question`, a function is read only as far as it decides its result, and another
    package's only if it is given no more than strings.
    """
    found = References()
    waiting, seen, budget = [(code, 0)], {code.node}, _MAX_NODES
    for current, distance in waiting:
        nodes = nodes_in(_roots(current.node, is_question), ())
        budget -= len(nodes)
        found.names.update(f".{node.attr}" for node in nodes if type(node) is ast.Attribute)
        calls = [node for node in nodes if is_question and type(node) is ast.Call]
        found.texts.update(_strings(nodes) if is_question else ())
        fed = {call.func for call in calls if _is_fed(call)}
        idle = {call.func for call in calls if distance and _asks_of_data(current, call)}
        for chain in (each for each in _chains(nodes) if each not in idle):
            for each in _definitions(run, current, chain, found, is_near=not distance):
                is_code = isinstance(each.node, (*DEFINITIONS, ast.ClassDef))
                further = distance + is_code
                is_near = each.module.users or each.module.package == current.module.package
                is_closed = is_code and chain in fed and not is_near
                if is_question and _comes_later(each, code):
                    continue
                if each.node in seen or further > depth or budget < 0 or is_closed:
                    continue
                seen.add(each.node)
                waiting.append((each, further))
                found.definitions.append((each, further))
    return found


def _comes_later(binder: Code, question: Code) -> bool:
    """What a function assigns after it has asked a question has no say in the answer."""
    is_beside = binder.function is question.function and binder.module is question.module
    later = getattr(binder.node, "lineno", 0) > getattr(question.node, "end_lineno", 0)
    return is_beside and later and question.function is not None


def _strings(nodes: list[ast.AST]) -> Iterator[str]:
    values = (node.value for node in nodes if type(node) is ast.Constant)
    return (value for value in values if type(value) is str)


def _roots(node: ast.AST, is_question: bool) -> list[ast.AST]:
    """A condition decides the variables under it. Its other statements don't."""
    if isinstance(node, ast.If):
        return [node.test]
    if isinstance(node, ast.Try) or (is_question and isinstance(node, ast.ClassDef)):
        return []
    if is_question and isinstance(node, DEFINITIONS):
        parts = (
            getattr(each, "test", None) or getattr(each, "value", None)
            for each in statements_in(node.body)
            if isinstance(each, ast.If | ast.Return)
        )
        return list(filter(None, parts))
    return [node]


def _is_fed(node: ast.AST) -> TypeGuard[ast.Call]:
    if not isinstance(node, ast.Call):
        return False
    given = (*node.args, *(keyword.value for keyword in node.keywords))
    return not all(type(getattr(each, "value", None)) in (str, bool) for each in given)


def _asks_of_data(code: Code, node: ast.AST) -> TypeGuard[ast.Call]:
    """Whether it is a `hasattr` of a function's own variable, and not of something imported."""
    match node:
        case ast.Call(ast.Name("hasattr"), [subject, _]) if code.function is not None:
            summary = summaries.of_function(code.module, code.function)
            return root_name(subject) in summary.local.difference(summary.imports)
    return False


def _chains(nodes: list[ast.AST]) -> list[ast.expr]:
    """The names that are read, each with all the attributes after it."""
    inner = {node.value for node in nodes if type(node) is ast.Attribute}
    named = (n for n in nodes if isinstance(n, ast.Name | ast.Attribute) and n not in inner)
    return [node for node in named if type(node.ctx) is ast.Load]


def _definitions(
    run: Run, code: Code, chain: ast.expr, found: References, is_near: bool
) -> Iterator[Code]:
    path: list[str] = []
    while isinstance(chain, ast.Attribute):
        path.insert(0, chain.attr)
        chain = chain.value
    if not isinstance(chain, ast.Name):
        return
    name, module, function = chain.id, code.module, code.function
    if name in ("self", "cls") and path:
        about = (path[0], module.parsed and module.parsed.tree)
        yield from module.derived.keep(_MEMBERS, lambda: list(_members(module, path[0])), about)
        return
    local = _binders_in(module, function).get(name, []) if function else []
    if local or not function or all(arg.arg != name for arg in parameters_of(function)):
        yield from _bound(
            run, Code(module, chain, function if local else None), local, name, path, found, is_near
        )


@fact
def _binders_in(module: ModuleSource, function: FunctionNode) -> dict[str, list[ast.stmt]]:
    binders: dict[str, list[ast.stmt]] = {}
    for statement in (each for each in body_nodes(function) if isinstance(each, ast.stmt)):
        for name in set(bound_names([statement])):
            binders.setdefault(name, []).append(statement)
    return binders


def _members(module: Module, name: str) -> Iterator[Code]:
    yield from (Code(module, node, node) for node in picking.functions_called(module, name))
    for part in picking.parts_naming(module, name):
        stores = mutations.changes_of(module, part).stored
        for node in nodes_in([part.node], ()) if name in stores or not part.is_function else ():
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value is not None:
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                if any(name in (getattr(t, "attr", ""), getattr(t, "id", "")) for t in targets):
                    yield Code(module, node.value, part.function)


def _bound(
    run: Run,
    place: Code,
    binders: list[ast.stmt],
    name: str,
    path: list[str],
    found: References,
    is_near: bool,
    hops: int = _MAX_REEXPORTS,
) -> Iterator[Code]:
    module = place.module
    bindings = module_files.bindings_of(run, module)
    binders = binders or (bindings.statements_of(name) if bindings else [])
    if not binders and hasattr(builtins, name):
        found.names.add(".".join(["builtins", name, *path]))
    nodes = list(statements_in(binders))
    assignments = (node for node in nodes if isinstance(node, ast.Assign | ast.AnnAssign))
    is_variable = module.users or name in bound_names(assignments)
    for node in nodes:
        if isinstance(node, ast.If | ast.Try) and not is_variable:
            # How a library comes by its own function says nothing of what that function asks.
            continue
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                if (alias.asname or alias.name.partition(".")[0]) == name and hops:
                    yield from _imported(run, module, node, alias, path, found, is_near, hops - 1)
        elif name in bound_names([node]):
            function = node if isinstance(node, DEFINITIONS) else place.function
            yield Code(module, node, function)


def _imported(
    run: Run,
    importer: Module,
    node: ast.Import | ast.ImportFrom,
    alias: ast.alias,
    path: list[str],
    found: References,
    is_near: bool,
    hops: int,
) -> Iterator[Code]:
    dotted = identities.imported_as(node, alias)
    if isinstance(node, ast.ImportFrom):
        dotted = f"{module_files.absolute_name(importer, node)}.{alias.name}"
    parts = [*dotted.split("."), *path]
    found.names.add(".".join(parts))
    if parts[0] in sys.stdlib_module_names or parts[0] in identities.TEST_RUNNERS:
        return
    for size in range(len(parts), 0, -1):
        file = run.program.sources.find(".".join(parts[:size]), importer.file)
        if file is not None and file.path is not None:
            home, rest = module_files.module_of(run, file), parts[size:]
            if rest:
                place = Code(home, node)
                yield from _bound(run, place, [], rest[0], rest[1:], found, is_near, hops)
            return
        if file is not None:
            break
    found.unreadable.update([".".join(parts)] if is_near else ())

"""Where a value goes next, as far as the syntax shows it. None stands for "anywhere"."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from willraise.engine.syntax.nodes import DEFINITIONS, bound_names
from willraise.fixes.options import option_at
from willraise.fixes.source import Source

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_HOLDING = (ast.List, ast.Tuple, ast.Set, ast.Starred, *_COMPREHENSIONS)
_COMPUTING = (ast.BinOp, ast.UnaryOp, ast.JoinedStr, ast.FormattedValue)
_ADDING = frozenset({"update", "append", "extend", "insert", "add", "setdefault"})
_GIVING = frozenset({"get", "pop", "items", "keys", "values", "copy"})
"""With `_ADDING`, the methods of builtin containers that keep nothing and show nothing."""

OtherReads: TypeAlias = Callable[[Source, str], list[tuple[Source, ast.AST]] | None]


@dataclass(frozen=True)
class Held:
    """An expression that gives the value, or something that holds it."""

    source: Source
    node: ast.AST
    key: str | None = None
    """The key, if it is a dict that holds the value directly."""
    is_object: bool = False
    """Whether it may be an instance, whose methods can do anything."""
    is_element: bool = False
    """Whether a loop has taken the value out of a collection."""

    def at(self, node: ast.AST, key: str | None = None) -> Held:
        """The value one step on, in the same file."""
        return replace(self, node=node, key=key)


Next: TypeAlias = list[Held] | None


@dataclass(frozen=True)
class Flows:
    """Takes a value one step on."""

    other_reads: OtherReads
    """What reads a module's variable from other files."""
    is_constructor: Callable[[Source, ast.Call], bool]
    """Whether all that matters of a call is that its result keeps the arguments."""

    def after(self, held: Held) -> Next:
        """The expressions that get the value from this one."""
        source, node = held.source, held.node
        match parent := source.parents[node]:
            case ast.Expr():
                return []
            case ast.keyword(arg=name):
                call = source.parents[parent]
                return self._into(held, call, name or held.key)
            case ast.Call(func=func) if func is not node:
                return self._into(held, parent, held.key)
            case ast.Dict(keys=keys, values=values):
                is_spread = any(k is None and v is node for k, v in zip(keys, values, strict=True))
                return [held.at(parent, held.key if is_spread else _key_of(source, node))]
            case ast.IfExp(test=test) if test is not node:
                return [held.at(parent, held.key)]
            case ast.Subscript(value=value, slice=index) if value is node and not held.is_object:
                is_read = isinstance(parent.ctx, ast.Load) and not _is_other_key(index, held.key)
                return [held.at(parent)] if is_read else []
            case ast.Attribute():
                return self._through_attribute(held, parent)
            case ast.Assign(targets=targets):
                return _all(self._stored(held, target) for target in targets)
            case ast.AnnAssign(target=target) | ast.AugAssign(target=target):
                return self._stored(held, target)
            case ast.For(iter=items) | ast.comprehension(iter=items) if items is node:
                element = replace(held, key=None, is_element=True)
                return None if held.is_object else self._stored(element, parent.target)
            case ast.arguments() if parameter := parameter_of(source, node):
                return self.variable(held, *parameter)
            case ast.Return():
                calls = self.calls_of(source, _scope_of(source, parent))
                return calls and [replace(held, source=c.source, node=c.node) for c in calls]
        return [held.at(parent)] if isinstance(parent, (*_HOLDING, *_COMPUTING)) else None

    def variable(self, held: Held, name: str, scope: ast.AST) -> Next:
        """The reads of a variable that gets the value. Those of a namesake count too."""
        source = held.source
        nodes = list(ast.walk(scope))
        if any(isinstance(n, ast.Global) and name in n.names for n in nodes):
            scope, nodes = source.tree, list(source.parents)
        is_hidden = isinstance(scope, ast.ClassDef) or name in source.broken_names
        if is_hidden or any(_may_read_by_name(source, node, name) for node in nodes):
            return None
        reads = [
            held.at(node, held.key)
            for node in nodes
            if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load)
        ]
        if scope is not source.tree:
            return reads
        others = self.other_reads(source, name)
        if others is None:
            return None
        for other, node in others:
            reads.append(replace(held, source=other, node=_imported(node, name)))
        return reads

    def imported(self, held: Held, alias: ast.alias) -> Next:
        """The reads of the variable that an import binds."""
        scope = _scope_of(held.source, alias) if alias in held.source.parents else held.source.tree
        return self.variable(held, alias.asname or alias.name, scope)

    def calls_of(self, source: Source, function: ast.AST) -> Next:
        """Every call of a plain function."""
        if not isinstance(function, ast.FunctionDef) or function.decorator_list:
            return None
        waiting = self.variable(Held(source, function), function.name, _scope_of(source, function))
        calls, seen = [], set()
        while waiting:
            read = waiting.pop()
            if isinstance(read.node, ast.alias):
                more = (
                    []
                    if (key := (read.source, read.node.name)) in seen
                    else self.imported(read, read.node)
                )
                seen.add(key)
                if more is None:
                    return None
                waiting += more
            elif getattr(call := read.source.parents[read.node], "func", None) is read.node:
                calls.append(read.at(call))
            else:
                return None
        return None if waiting is None else calls

    def _into(self, held: Held, call: ast.AST, key: str | None) -> Next:
        source = held.source
        match call:
            case ast.Call(func=ast.Name(id="dict")) if "dict" not in bound_names(source.parents):
                return [held.at(call, key)]
            case ast.Call(func=ast.Attribute(value=ast.Name() as owner, attr=method)) if (
                method in _ADDING and isinstance(source.parents[call], ast.Expr)
            ):
                key = key if method == "update" else _key_of(source, held.node)
                return self._container(held.at(held.node, key), owner)
            case ast.Call() if self.is_constructor(source, call):
                return [replace(held, node=call, key=None, is_object=True)]
        return None

    def _through_attribute(self, held: Held, attribute: ast.Attribute) -> Next:
        call = held.source.parents[attribute]
        if held.is_object or not isinstance(call, ast.Call) or call.func is not attribute:
            return None
        if attribute.attr in ("get", "pop") and call.args and _is_other_key(call.args[0], held.key):
            return []
        if attribute.attr in _ADDING:
            return [held.at(call)] if attribute.attr == "setdefault" else []
        key = held.key if attribute.attr == "copy" else None
        return [held.at(call, key)] if attribute.attr in _GIVING else None

    def _stored(self, held: Held, target: ast.AST) -> Next:
        match target:
            case ast.Name(id=name):
                return self.variable(held, name, _scope_of(held.source, target))
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                return _all(self._stored(held.at(held.node), part) for part in parts)
            case ast.Subscript(value=ast.Name() as owner):
                return self._container(held.at(held.node, _key_of(held.source, held.node)), owner)
        return None

    def _container(self, held: Held, owner: ast.Name) -> Next:
        """The reads of a container that is added to. It must be made in the same scope."""
        source, scope = held.source, _scope_of(held.source, owner)
        bindings = [
            source.parents[node]
            for node in ast.walk(scope)
            if isinstance(node, ast.Name | ast.arg)
            and owner.id in (getattr(node, "id", None), getattr(node, "arg", None))
            and not isinstance(getattr(node, "ctx", None), ast.Load)
        ]
        if not bindings or not all(map(_makes_container, bindings)):
            return None
        return self.variable(held, owner.id, scope)


def parameter_of(source: Source, default: ast.AST) -> tuple[str, ast.AST] | None:
    """The parameter that has a node as its default, and its function."""
    args = source.parents.get(default)
    if not isinstance(args, ast.arguments):
        return None
    pairs = [
        *zip(reversed([*args.posonlyargs, *args.args]), reversed(args.defaults), strict=False),
        *zip(args.kwonlyargs, args.kw_defaults, strict=True),
    ]
    return next(arg.arg for arg, node in pairs if node is default), source.parents[args]


def reads_of(source: Source, node: ast.AST) -> list[ast.AST]:
    """The first reads, in its own file, of the variable or parameter that gets a node's value."""
    flows = Flows(lambda source, name: [], lambda source, call: False)
    found = flows.after(Held(source, node))
    while found and len(found) == 1 and source.is_inside(node, found[0].node):
        found = flows.after(found[0])
    return [held.node for held in found or ()]


def _all(parts: Iterator[Next]) -> Next:
    found = list(parts)
    return None if None in found else [held for part in found for held in part or ()]


def _imported(node: ast.AST, name: str) -> ast.AST:
    """A star, as an import of one name."""
    return ast.alias(name) if isinstance(node, ast.alias) and node.name == "*" else node


def _scope_of(source: Source, node: ast.AST) -> ast.AST:
    scopes = (*DEFINITIONS, ast.Lambda, ast.ClassDef, *_COMPREHENSIONS)
    return next((each for each in source.ancestors(node) if isinstance(each, scopes)), source.tree)


def _key_of(source: Source, node: ast.AST) -> str | None:
    option = option_at(source, node)
    return option.name if option else None


def _is_other_key(index: ast.AST, key: str | None) -> bool:
    return key is not None and isinstance(index, ast.Constant) and index.value != key


def _makes_container(binding: ast.AST) -> bool:
    match binding:
        case ast.Assign(targets=[_], value=value) | ast.AnnAssign(value=value):
            is_call = isinstance(value, ast.Call) and ast.unparse(value.func) == "dict"
            return is_call or isinstance(value, ast.Dict | ast.List | ast.Set)
    return False


def _may_read_by_name(source: Source, node: ast.AST, name: str) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="vars"), args=[]):
            return True
        case ast.Name(id="globals" | "locals" | "eval" | "exec" | "__main__"):
            return True
        case ast.Attribute(value=ast.Name(id="sys"), attr="modules"):
            return True
        case ast.Nonlocal(names=names):
            return name in names
        case ast.Constant(value=value) if value == name:
            return "__all__" in bound_names([source.statement_of(node)])
    return False

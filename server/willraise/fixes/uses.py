"""Whether a written value serves one operation only, so that it can be changed where it is."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from willraise.engine.syntax.nodes import DEFINITIONS, last_name
from willraise.fixes.options import option_at
from willraise.fixes.source import Source

_MAX_HOPS = 8
_WRITING_METHODS = frozenset({"update", "append", "extend", "insert", "add", "setdefault"})


@dataclass(frozen=True)
class Uses:
    """Follows a value from where it is written, through the names that hold it."""

    source: Source
    operation: ast.AST
    """The call that fails, in `source`."""
    is_read_elsewhere: Callable[[Source, str], bool]
    """Whether a third file of the project may read a name that a file defines."""
    is_about_objects: bool
    """Whether the value gets to the operation inside an object, and not as an argument itself."""

    def is_shared(self, source: Source, node: ast.AST, hops: int = _MAX_HOPS) -> bool:
        """Whether anything but the operation reads the value of a node."""
        if source is self.source and source.is_inside(node, self.operation):
            return False
        if self._is_taken_by_object(source, node):
            return False
        key = _key_of(source, node)
        for name, scope in _holders(source, node):
            reads = [(source, read) for read in _reads(source, scope, name, key)]
            if scope is source.tree:
                if self.is_read_elsewhere(source, name):
                    return True
                if source is not self.source:
                    imported = _imported_as(self.source, name)
                    reads += (
                        (self.source, r)
                        for r in _reads(self.source, self.source.tree, imported, key)
                    )
            if len(reads) > 1 or not hops or any(self.is_shared(*each, hops - 1) for each in reads):
                return True
        return False

    def _is_taken_by_object(self, source: Source, node: ast.AST) -> bool:
        """Whether a value configures an object. Uses of that object all want it mended."""
        calls = (each for each in source.ancestors(node) if isinstance(each, ast.Call))
        return self.is_about_objects and any(last_name(call)[:1].isupper() for call in calls)


def reads_of(source: Source, node: ast.AST) -> list[ast.AST]:
    """The reads of the variable or parameter that a node's value goes to, in its own file."""
    name, scope = next(_holders(source, node), ("", node))
    return list(_reads(source, scope, name, _key_of(source, node)))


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


def _key_of(source: Source, node: ast.AST) -> str | None:
    option = option_at(source, node)
    return option.name if option else None


def _holders(source: Source, node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """The names that lead to a node's value, each with the scope in which to look for reads."""
    for inner in (node, *source.ancestors(node)):
        if parameter := parameter_of(source, inner):
            name, function = parameter
            yield name, function
            owner = source.parents[function]
            is_constructor = getattr(function, "name", "") == "__init__"
            yield getattr(owner if is_constructor else function, "name", ""), source.tree
            return
        if isinstance(inner, ast.stmt):
            break
    statement = source.statement_of(node)
    functions = (each for each in source.ancestors(statement) if isinstance(each, DEFINITIONS))
    scope = next(functions, source.tree)
    targets: list[ast.expr] = []
    match statement:
        case ast.Assign():
            targets = statement.targets
        case ast.AnnAssign() | ast.AugAssign():
            targets = [statement.target]
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner, attr=method))):
            targets = [owner] if method in _WRITING_METHODS else []
        case ast.Return() if isinstance(scope, DEFINITIONS):
            yield scope.name, source.tree
    for target in targets:
        for part in target.elts if isinstance(target, ast.Tuple) else [target]:
            while isinstance(part, ast.Subscript):
                part = part.value
            yield last_name(part), scope if isinstance(part, ast.Name) else source.tree


def _reads(source: Source, scope: ast.AST, name: str, key: str | None) -> Iterator[ast.AST]:
    for node in ast.walk(scope):
        is_named = isinstance(node, ast.Name | ast.Attribute) and last_name(node) == name
        if not is_named or not isinstance(getattr(node, "ctx", None), ast.Load):
            continue
        match source.parents[node]:
            case ast.Subscript(ctx=ast.Store()):
                continue
            case ast.Subscript(slice=ast.Constant(value=other)) if key not in (None, other):
                continue
            case ast.Attribute(attr=method) if method in _WRITING_METHODS:
                continue
        yield node


def _imported_as(source: Source, name: str) -> str:
    aliases = (node for node in source.parents if isinstance(node, ast.alias) and node.name == name)
    return next((alias.asname for alias in aliases if alias.asname), name)

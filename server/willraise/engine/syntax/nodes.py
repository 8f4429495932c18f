"""Facts that can be read off the syntax, with no evaluation."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias, TypeGuard

from willraise.base.facts import fact
from willraise.engine.syntax.module_source import ModuleSource
from willraise.sources.parsing.outline import body_of

FunctionNode: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
SCOPES = (*DEFINITIONS, ast.Lambda, ast.ClassDef)

_LEAVES = frozenset({ast.Name, ast.Constant})
_NAMED = frozenset({*DEFINITIONS, ast.ClassDef, ast.ExceptHandler, ast.MatchAs, ast.MatchStar})
_COMPOUND = frozenset(
    kind for kind in ast.stmt.__subclasses__() if {"body", "cases"} & {*kind._fields}
)
_JUMPS = (ast.Return, ast.Break, ast.Continue)

MUTATORS = frozenset(
    [
        "append",
        "appendleft",
        "extend",
        "extendleft",
        "insert",
        "remove",
        "pop",
        "popleft",
        "popitem",
        "clear",
        "sort",
        "reverse",
        "add",
        "discard",
        "update",
        "setdefault",
        "difference_update",
        "intersection_update",
        "move_to_end",
        "symmetric_difference_update",
        "__setitem__",
        "__delitem__",
        "__iadd__",
        "__ior__",
        "rotate",
    ]
)
"""The methods by which builtin containers change."""


def statements_in(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements of a block at every depth, without entering functions and classes."""
    # Each `elif` is a level deeper, and recursion would pass each statement up through them all.
    waiting = [*body][::-1]
    while waiting:
        statement = waiting.pop()
        yield statement
        if type(statement) in _COMPOUND and _has_blocks(statement):
            waiting += reversed(_directly_in(statement))


def _has_blocks(statement: ast.stmt) -> bool:
    return type(statement) in _COMPOUND and not isinstance(statement, SCOPES)


def _directly_in(statement: ast.stmt) -> list[ast.stmt]:
    blocks = [getattr(statement, name, ()) for name in ("body", "orelse", "finalbody")]
    clauses = getattr(statement, "handlers", None) or getattr(statement, "cases", ())
    return [each for block in (*blocks, *(clause.body for clause in clauses)) for each in block]


def nodes_in(body: Iterable[ast.AST], closed: tuple[type, ...] = SCOPES) -> list[ast.AST]:
    """Every node of a block, without entering functions and classes, or else what is `closed`."""
    stack: list[Any] = list(body)
    nodes = []
    while stack:
        node = stack.pop()
        nodes.append(node)
        if type(node) in _LEAVES or type(node) in closed:
            continue
        for name in node._fields:
            child = getattr(node, name, None)
            if isinstance(child, list):
                stack += [part for part in child if isinstance(part, ast.AST)]
            elif name != "ctx" and isinstance(child, ast.AST):
                stack.append(child)
    return nodes


def bound_names(body: Iterable[ast.AST]) -> list[str]:
    """The names that a block binds or deletes, once for each place."""
    names = []
    for node in nodes_in(body):
        if type(node) is ast.Name:
            if type(node.ctx) is not ast.Load:
                names.append(node.id)
        elif type(node) is ast.alias:
            names.append(node.asname or node.name.partition(".")[0])
        elif type(node) in _NAMED and (name := getattr(node, "name", None)):
            names.append(name)
    return names


def parameters_of(node: FunctionNode) -> list[ast.arg]:
    """All of a function's parameters."""
    args = node.args
    variadic = [arg for arg in (args.vararg, args.kwarg) if arg is not None]
    return [*args.posonlyargs, *args.args, *args.kwonlyargs, *variadic]


def default_nodes(node: FunctionNode) -> dict[str, ast.expr]:
    """The expression of each default."""
    args = node.args
    positional = [*args.posonlyargs, *args.args][::-1]
    pairs = [
        *reversed(list(zip(positional, reversed(args.defaults), strict=False))),
        *zip(args.kwonlyargs, args.kw_defaults, strict=True),
    ]
    return {arg.arg: default for arg, default in pairs if default is not None}


def body_nodes(node: FunctionNode) -> list[ast.AST]:
    """A function's statements, or a lambda's expression."""
    return [node.body] if isinstance(node, ast.Lambda) else list(body_of(node))


def root_name(node: ast.AST) -> str | None:
    """The variable at the start of a chain of attributes and subscripts."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Starred):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def last_name(node: ast.AST) -> str:
    """The final identifier of a name, an attribute, or a call of one."""
    if isinstance(node, ast.Call):
        return last_name(node.func)
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def mangled(name: str, class_name: str) -> str:
    """What an attribute's name means in a class: `__size` in `Box` is `_Box__size`."""
    if name[:2] != "__" or name[-2:] == "__" or not class_name.strip("_"):
        return name
    return f"_{class_name.lstrip('_')}{name}"


def unmangled(name: str) -> str:
    """A private attribute's name as its class spells it."""
    if name[:1] != "_" or name[:2] == "__" or name[-2:] == "__" or "__" not in name:
        return name
    return name[name.index("__") :]


def source_of(module: ModuleSource, node: ast.AST) -> str:
    """The whole lines that hold a node."""
    if module.parsed is None:
        return ""
    starts = module.parsed.lines.starts
    first, last = getattr(node, "lineno", 1), getattr(node, "end_lineno", None) or 1
    if first > len(starts):
        return ""
    return module.parsed.text[starts[first - 1] : starts[last] if last < len(starts) else None]


@fact
def is_generator(module: ModuleSource, node: FunctionNode) -> bool:
    """Whether a function yields."""
    return "yield" in source_of(module, node) and any(
        isinstance(part, ast.Yield | ast.YieldFrom) for part in nodes_in(body_nodes(node))
    )


def is_stub(node: FunctionNode) -> bool:
    """Whether a function's body is only a docstring, `pass`, `...` or `raise`."""
    kinds = (
        getattr(part, "value", part) if type(part) is ast.Expr else part
        for part in body_nodes(node)
    )
    return all(isinstance(each, ast.Constant | ast.Pass | ast.Raise) for each in kinds)


@fact
def can_jump(module: ModuleSource, node: ast.stmt) -> bool:
    """Whether a statement holds a return, break or continue."""
    # Asking about each block in turn looks through a chain of `elif` just once.
    return any(
        isinstance(inner, _JUMPS) or (_has_blocks(inner) and can_jump(module, inner))
        for inner in _directly_in(node)
    )


def changed_names(statement: ast.stmt) -> Iterator[str]:
    """The variables whose objects a statement may change."""
    for part in statements_in([statement]):
        targets: list[ast.expr] = []
        if isinstance(part, ast.Assign | ast.Delete):
            targets = [t for t in part.targets if not isinstance(t, ast.Name)]
            # `x = f(x)` is a decorator written out.
            given = getattr(getattr(part, "value", None), "args", ())
            named = set(map(root_name, part.targets)) if type(given) is list else ()
            targets += [arg for arg in named and given if type(arg) is ast.Name and arg.id in named]
        elif isinstance(part, ast.AugAssign):
            targets = [part.target]
        elif isinstance(part, ast.Expr) and isinstance(part.value, ast.Call):
            call = part.value
            targets = [arg for arg in call.args if isinstance(arg, ast.Name)]
            if isinstance(call.func, ast.Attribute):
                targets.append(call.func)
        for target in targets:
            if isinstance(target, ast.Attribute) and target.attr in ("__doc__", "__module__"):
                continue
            if name := root_name(target):
                yield name


def is_main_guard(statement: ast.stmt) -> bool:
    """Whether a statement is `if __name__ == ...:` with no `else`."""
    if not isinstance(statement, ast.If) or statement.orelse:
        return False
    test = statement.test
    return (
        isinstance(test, ast.Compare)
        and isinstance(test.ops[0], ast.Eq)
        and root_name(test.left) == "__name__"
    )


def is_for_checkers(statement: ast.stmt) -> TypeGuard[ast.If]:
    """Whether a statement is `if TYPE_CHECKING:`. Type checkers go by this spelling too."""
    return isinstance(statement, ast.If) and last_name(statement.test) == "TYPE_CHECKING"


def at_run_time(body: list[ast.stmt]) -> list[ast.stmt]:
    """A block without what is there for type checkers only."""
    blocks = (each.orelse if is_for_checkers(each) else [each] for each in body)
    return [statement for block in blocks for statement in block]

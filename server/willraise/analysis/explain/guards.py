"""Reads the check around a site: its text, the names that it tests and the values that it takes."""

from __future__ import annotations

import ast
import textwrap
from collections.abc import Iterator

from willraise.analysis.explain.sites import Role, Site, sites_in
from willraise.sources import Sources

_GUARD_LINES = 24


def guard_text(sources: Sources, site: Site) -> str:
    """The source from the guard down to the statement."""
    parsed = sources.parse(site.path)
    first, last = site.guard.lineno, site.node.end_lineno or site.node.lineno
    numbers = range(max(first, last - _GUARD_LINES), last + 1)
    return textwrap.dedent("\n".join(parsed.lines.line(n) for n in numbers)) if parsed else ""


def accepted_by(sources: Sources, site: Site) -> tuple[str, ...]:
    """The collection in a test of membership that the value failed, or a field's literals."""
    parsed = sources.parse(site.path)
    if parsed and site.role is Role.DECLARED and isinstance(site.node, ast.AnnAssign):
        return tuple(map(repr, _members(site.node.annotation, [parsed.tree], 0)))
    body = site.guard.body if isinstance(site.guard, ast.If) else []
    is_in_body = any(site.node in ast.walk(statement) for statement in body)
    failed = ast.NotIn if is_in_body else ast.In
    for node in ast.walk(site.condition) if site.condition and parsed else ():
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], failed):
            scopes: list[ast.AST] = [*reversed(site.scopes), *([parsed.tree] if parsed else [])]
            return tuple(map(repr, _members(node.comparators[0], scopes, 0)))
    return ()


def neighbours(sources: Sources, site: Site) -> Iterator[Site]:
    """The other checks of the same values in the same function."""
    names = names_in(site.condition) if site.condition else []
    seen = {site.node}
    for other in sites_in(sources, site.path):
        if other.node in seen or other.function != site.function or not other.condition:
            continue
        is_alike = other.role is site.role and other.template.strip("{}")
        if is_alike and set(names_in(other.condition)) & set(names):
            seen.add(other.node)
            yield other


def names_in(condition: ast.expr) -> list[str]:
    """The variables and attributes whose values are used: of `config.size`, only `size`."""
    nodes = list(ast.walk(condition))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    holders = {n.value for n in nodes if isinstance(n, ast.Attribute) and n not in called}
    names = (
        node.attr if isinstance(node, ast.Attribute) else node.id
        for node in nodes
        if isinstance(node, ast.Name | ast.Attribute) and node not in called | holders
    )
    return [name for name in dict.fromkeys(names) if name not in ("self", "cls")]


def declared_by(site: Site) -> list[str]:
    """The name of the field, if the site is a declaration."""
    if site.role is Role.DECLARED and isinstance(site.node, ast.AnnAssign):
        return names_in(site.node.target)
    return []


def assigned(name: str, scope: ast.AST) -> list[ast.expr]:
    """The values that a scope gives to a variable."""
    is_function = isinstance(scope, ast.FunctionDef | ast.AsyncFunctionDef)
    values = []
    for node in ast.walk(scope) if is_function else ast.iter_child_nodes(scope):
        match node:
            case (
                ast.Assign([ast.Name(bound)], value)
                | ast.AnnAssign(ast.Name(bound), _, ast.expr() as value)
                | ast.AugAssign(ast.Name(bound), _, value)
            ) if bound == name:
                values.append(value)
    return values


def _members(node: ast.expr, scopes: list[ast.AST], depth: int) -> list[object]:
    match node:
        case ast.Tuple(items) | ast.List(items) | ast.Set(items) | ast.Dict(items):
            values = [item.value for item in items if isinstance(item, ast.Constant)]
            return [*values] if len(values) == len(items) else []
        case ast.Subscript(ast.Name("Literal"), inner):
            return _members(inner, scopes, depth)
        case ast.Call(ast.Name("get_args" | "frozenset" | "set" | "tuple" | "list"), [inner]):
            return _members(inner, scopes, depth)
        case ast.Name(name) | ast.Attribute(ast.Name("self" | "cls"), name) if depth < 3:
            found = next((nodes for scope in scopes if (nodes := assigned(name, scope))), [])
            return _members(found[0], scopes, depth + 1) if len(found) == 1 else []
    return []

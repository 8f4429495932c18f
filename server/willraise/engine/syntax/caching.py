"""Recognises the functions that keep a result only to save computing it again."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from willraise.engine.syntax.nodes import (
    FunctionNode,
    body_nodes,
    last_name,
    nodes_in,
    parameters_of,
)


def fills_once(function: FunctionNode, name: str) -> bool:
    """Whether a function of no inputs computes a variable only when it finds it blank."""
    inputs = [arg.arg for arg in parameters_of(function)]
    if inputs not in ([], ["self"], ["cls"]):
        return getattr(function, "name", "") == "__getattr__"
    tests = (node.test for node in nodes_in(body_nodes(function)) if isinstance(node, ast.If))
    return any(last_name(_tested_for_blank(test)) == name for test in tests)


def memoises(function: FunctionNode, table: str) -> bool:
    """Whether a function looks in a dict for its result, under a key that has all its inputs."""
    nodes = nodes_in(body_nodes(function))
    items = [n for n in nodes if isinstance(n, ast.Subscript) and last_name(n.value) == table]
    stores = [item.slice for item in items if isinstance(item.ctx, ast.Store)]
    reads = [item.slice for item in items if isinstance(item.ctx, ast.Load)]
    for node in nodes:
        match node:
            case ast.Call(ast.Attribute(owner, "get"), [key, *_]) if last_name(owner) == table:
                reads.append(key)
    keys = set(map(ast.dump, stores))
    if len(keys) != 1 or not keys <= set(map(ast.dump, reads)):
        return False
    if not any(isinstance(node, ast.Return) and node.value for node in nodes):
        return False
    inputs = {arg.arg for arg in parameters_of(function)} - {"self", "cls"}
    return inputs & _names_in(nodes) <= _computed_from(stores[0], nodes)


def _tested_for_blank(test: ast.expr) -> ast.expr:
    match test:
        case ast.UnaryOp(ast.Not(), subject) | ast.Compare(subject, _, [ast.Constant(None)]):
            return subject
    return test


def _names_in(roots: Iterable[ast.AST]) -> set[str]:
    return {node.id for root in roots for node in ast.walk(root) if type(node) is ast.Name}


def _computed_from(key: ast.expr, nodes: list[ast.AST]) -> set[str]:
    """The variables that go into a key, at any remove."""
    assignments = [node for node in nodes if isinstance(node, ast.Assign)]
    names = _names_in([key])
    while True:
        values = (
            each.value
            for each in assignments
            if any(type(target) is ast.Name and target.id in names for target in each.targets)
        )
        more = _names_in(values) - names
        if not more:
            return names
        names |= more

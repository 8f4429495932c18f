"""Function bodies, which may be parsed on first use."""

from __future__ import annotations

import ast


def body_of(node: ast.FunctionDef | ast.AsyncFunctionDef) -> list[ast.stmt]:
    """The statements of a function."""
    return node.body

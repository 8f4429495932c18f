"""Conditions that ask what the environment can do, to pick the code that suits it."""

from __future__ import annotations

import ast
import re

from willraise.engine.syntax.module_source import ModuleSource
from willraise.engine.syntax.nodes import nodes_in, source_of

_ASKS = r"version|hasattr|signature|find_spec"
_PROBE = re.compile(rf"(?i){_ASKS}|available|installed|supports?_|\bhas_|\bis_|_ge_|_lt_")
_SETS_FLAG = re.compile(rf"(?i){_ASKS}")


def is_probe(module: ModuleSource, condition: ast.expr) -> bool:
    """Whether a condition asks, or reads a global that holds the answer."""
    if _PROBE.search(ast.unparse(condition)):
        return True
    bindings = module.bindings
    if bindings is None:
        return False
    read = (node.id for node in nodes_in([condition]) if type(node) is ast.Name)
    binders = (statement for name in read for statement in bindings.statements_of(name))
    return any(_sets_flag(module, statement) for statement in binders)


def _sets_flag(module: ModuleSource, statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Try):
        imports = any(isinstance(each, ast.Import | ast.ImportFrom) for each in statement.body)
        return imports or _SETS_FLAG.search(source_of(module, statement)) is not None
    if isinstance(statement, ast.If):
        return _PROBE.search(ast.unparse(statement.test)) is not None
    value = statement.value if isinstance(statement, ast.Assign | ast.AnnAssign) else None
    return value is not None and _SETS_FLAG.search(ast.unparse(value)) is not None

"""Tells when a module has a function fill it with names that its own text doesn't show."""

from __future__ import annotations

import ast
import re

from willraise.engine import writes
from willraise.engine.run import Run
from willraise.engine.syntax import last_name, root_name, source_of, statements_in
from willraise.engine.values import Module

_NAMES_ITSELF = re.compile(r"\b__(?:name|spec|package)__\b|_?getframe\b|current_?(?:frame|module)")
_FILLS = re.compile(
    r"\bf_(?:globals|locals)\b(?!\.get\(|\[[^\n=]*$)"
    r"|(?i:mod\w*)\.__dict__(?:\.update|\[.*\] *=[^=])"
    r"|\b(?:setattr|vars)\(\s*(?:\w*(?i:mod|pkg|package)\w*\s*[,)]|sys\.modules|importlib\.)",
    re.MULTILINE,
)


def is_filled_by_a_call(run: Run, module: Module) -> bool:
    """Whether a top-level call is given the module, or is of a function that writes to modules."""
    if "filled" not in module.cache:
        module.cache["filled"] = False
        body = module.namespace.body if module.namespace is not None else []
        module.cache["filled"] = any(
            _may_fill(run, module, statement.value)
            for statement in statements_in(body)
            if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)
        )
    return bool(module.cache["filled"])


def _may_fill(run: Run, module: Module, call: ast.Call) -> bool:
    name = last_name(call)
    if name in writes.READERS:
        return False
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    if any(_NAMES_ITSELF.search(ast.unparse(value)) for value in given):
        return True
    receivers = {root_name(call.func) or ""} if isinstance(call.func, ast.Attribute) else None
    functions = writes.meant_by(run, module, name, receivers)
    return any(_FILLS.search(source_of(owner, node)) for owner, node in functions)

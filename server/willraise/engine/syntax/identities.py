"""What an expression names, going by the imports and the aliases in its module."""

from __future__ import annotations

import ast
import builtins
import sys

from willraise.base.facts import fact
from willraise.engine.syntax.module_source import ModuleSource
from willraise.engine.syntax.nodes import statements_in
from willraise.sources import Parsed

TEST_RUNNERS = frozenset({"pytest", "unittest"})
_SWALLOWING = ("contextlib.suppress", "contextlib.ExitStack", "contextlib.AsyncExitStack")
_MAX_ALIASES = 4


def imported_as(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> str:
    """The dotted name that an import binds. A relative one starts with its dots."""
    if isinstance(statement, ast.Import):
        return alias.name if alias.asname else alias.name.partition(".")[0]
    return "." * statement.level + ".".join(filter(None, (statement.module, alias.name)))


def dotted_names(module: ModuleSource, node: ast.expr, depth: int = _MAX_ALIASES) -> set[str]:
    """The imported or builtin things that a global, or an attribute of one, may be."""
    if isinstance(node, ast.Attribute):
        return {f"{name}.{node.attr}" for name in dotted_names(module, node.value, depth)}
    if not isinstance(node, ast.Name) or module.bindings is None:
        return set()
    binders = module.bindings.statements_of(node.id)
    if not binders:
        return {f"builtins.{node.id}"} if hasattr(builtins, node.id) else set()
    found: set[str] = set()
    for statement in statements_in(binders):
        match statement:
            case ast.Import(aliases) | ast.ImportFrom(names=aliases):
                named = (a for a in aliases if (a.asname or a.name.partition(".")[0]) == node.id)
                found.update(imported_as(statement, alias) for alias in named)
            case ast.Assign([ast.Name(node.id)], value) if depth:
                found |= dotted_names(module, value, depth - 1)
    return found


@fact
def is_test(module: ModuleSource) -> bool:
    """Whether a module imports a test runner, or has a name by which pytest collects it."""
    return module.parsed is not None and holds_tests(module.parsed)


def holds_tests(parsed: Parsed) -> bool:
    """The same for a file."""
    stem, body = parsed.path.stem, statements_in(parsed.tree.body)
    imports = (each for each in body if isinstance(each, ast.Import | ast.ImportFrom))
    names = (imported_as(each, alias) for each in imports for alias in each.names)
    is_collected = stem.startswith("test_") or stem.endswith("_test")
    return is_collected or not TEST_RUNNERS.isdisjoint(name.partition(".")[0] for name in names)


def is_plain_manager(module: ModuleSource, node: ast.expr) -> bool:
    """Whether a context manager is seen to swallow nothing: a lock, or the standard library's."""
    if not isinstance(node, ast.Call):
        return isinstance(node, ast.Attribute)
    names = dotted_names(module, node.func)
    is_standard = all(name.partition(".")[0] in sys.stdlib_module_names for name in names)
    return bool(names) and is_standard and names.isdisjoint(_SWALLOWING)

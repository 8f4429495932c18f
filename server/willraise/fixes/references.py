"""What a file's names stand for by its imports, and how to name something else in it."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from willraise.base.findings import Edit
from willraise.engine.syntax.nodes import DEFINITIONS, bound_names
from willraise.fixes import elements, imports
from willraise.fixes.source import Source


class Reference(NamedTuple):
    """An expression, with the edits to the imports that it needs."""

    text: str
    edits: Sequence[Edit]


class _Imported(NamedTuple):
    name: str
    path: str
    alias: ast.alias
    statement: ast.Import | ast.ImportFrom


def path_of(source: Source, node: ast.AST) -> str | None:
    """The dotted path of a name or its attributes, if the name is imported from one place."""
    if isinstance(node, ast.Attribute):
        return (owner := path_of(source, node.value)) and f"{owner}.{node.attr}"
    paths = {each.path for each in _imports(source) if each.name == getattr(node, "id", None)}
    return paths.pop() if len(paths) == 1 else None


def is_one_of(path: str | None, others: Sequence[str]) -> bool:
    """Two paths lead to the same thing if they start in one package and end in one name."""
    parts = (path or "").split(".")
    return any(
        (each.split(".")[0], each.split(".")[-1]) == (parts[0], parts[-1]) for each in others
    )


def reference(
    source: Source, path: str, use: ast.AST, instead_of: ast.AST | None = None
) -> Reference | None:
    """Names a module, or something in one, at a place. None if its name is taken.

    The import of the expression that it stands `instead_of` goes, unless something else reads it.
    """
    module, _, name = path.rpartition(".")
    visible = [each for each in _imports(source) if _is_visible(source, each.statement, use)]
    unused = _only_for(source, instead_of) if instead_of else None
    dropped = imports.without(source, unused.alias) if unused else []
    for each in visible:
        if is_one_of(each.path, [path]):
            return Reference(each.name, dropped)
    homes = [e.statement for e in visible if getattr(e.statement, "module", None) == module]
    for each in visible if not homes else ():
        if each.path == module:
            return Reference(f"{each.name}.{name}", dropped)
    if not _is_free(source, name, path):
        return None
    if unused and unused.statement in homes:
        return Reference(name, [source.replace(unused.alias, name)])
    if homes and isinstance(home := homes[0], ast.ImportFrom):
        added = elements.append(source, home, name)
        return Reference(name, [*added, *dropped]) if added else None
    line = f"from {module} import {name}" if module else f"import {name}"
    if unused and unused in visible and len(unused.statement.names) == 1:
        return Reference(name, [source.replace(unused.statement, line)])
    package = module.partition(".")[0]
    near = [each.statement for each in visible if each.path.partition(".")[0] == package]
    added = elements.insert_before(source, near[0], line) if near else []
    return Reference(name, [*(added or imports.at_the_top(source, line)), *dropped])


def _imports(source: Source) -> Iterator[_Imported]:
    for node in source.imports:
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                yield _Imported(
                    alias.asname or top, alias.name if alias.asname else top, alias, node
                )
        else:
            module = "." * node.level + (node.module or "")
            for alias in (each for each in node.names if each.name != "*"):
                yield _Imported(alias.asname or alias.name, f"{module}.{alias.name}", alias, node)


def _is_visible(source: Source, statement: ast.stmt, use: ast.AST) -> bool:
    """Whether a statement has always run by the time that a node is reached."""
    around = [use, *source.ancestors(use)]
    if source.parents[statement] is source.tree and any(isinstance(n, DEFINITIONS) for n in around):
        return True
    return source.comes_before(statement, use)


def _is_free(source: Source, name: str, path: str) -> bool:
    same = sum(is_one_of(each.path, [path]) for each in _imports(source) if each.name == name)
    parameters = (node.arg for node in source.parents if isinstance(node, ast.arg))
    bound = [n for node in source.parents if _is_a_leaf(node) for n in bound_names([node])]
    defined = (n.name for n in source.parents if isinstance(n, (*DEFINITIONS, ast.ClassDef)))
    return [*bound, *parameters, *defined].count(name) == same


def _is_a_leaf(node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.alias)


def _only_for(source: Source, node: ast.AST) -> _Imported | None:
    if not isinstance(node, ast.Name) or source.path.name == "__init__.py":
        return None
    found = [each for each in _imports(source) if each.name == node.id]
    is_alone = len(found) == 1 and imports.count_of(source, node.id) == 2
    return found[0] if is_alone and isinstance(found[0].statement, ast.ImportFrom) else None

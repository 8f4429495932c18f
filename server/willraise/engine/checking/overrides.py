"""What the subclasses of a library's class override, going by their names."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from willraise.base.facts import Fact
from willraise.engine.syntax import identities, picking
from willraise.engine.syntax.nodes import bound_names, last_name, statements_in
from willraise.engine.values import module_files
from willraise.engine.values.hooks import Watcher
from willraise.engine.values.kinds import Class
from willraise.engine.values.run import Run
from willraise.sources import ModuleFile
from willraise.sources.text_index import BASE

MAX_SUBCLASSES = 40
_OVERRIDDEN: Fact[frozenset[str] | None] = Fact()


def overridden(run: Run, cls: Class) -> frozenset[str] | None:
    """The names that subclasses in the class's distribution bind; None if there are too many."""
    return cls.facts.keep(_OVERRIDDEN, lambda: _overridden(run, cls))


def has_subclass(checker: Watcher, cls: Class) -> bool:
    """Whether the checked file derives a class from one of this name."""
    checker.text.note_all()
    parts = picking.parts_naming(checker.module, cls.name)
    nodes = (node for part in parts for node in ast.walk(part.node))
    return any(_derives(node, cls.name) for node in nodes)


def _derives(node: ast.AST, base: str) -> bool:
    bases = node.bases if isinstance(node, ast.ClassDef) else []
    return base in (
        last_name(each.value if type(each) is ast.Subscript else each) for each in bases
    )


def _overridden(run: Run, cls: Class) -> frozenset[str] | None:
    assert cls.scope is not None
    home = cls.scope.module.file
    packages = (home, *run.program.sources.shipped_with(home))
    bases = [cls.name]
    found: dict[ast.ClassDef, None] = {}
    for base in bases:
        for node in _derived_from(run, packages, base):
            found[node] = None
            bases += [node.name] * (node.name not in bases)
            if len(found) > MAX_SUBCLASSES:
                return None
    subclasses = (node for node in found if node is not cls.node)
    return frozenset(name for node in subclasses for name in bound_names(node.body))


def _derived_from(run: Run, packages: tuple[ModuleFile, ...], base: str) -> Iterator[ast.ClassDef]:
    files = (file for one in packages for file in run.program.sources.definitions(one, BASE + base))
    for file in files:
        module = module_files.module_of(run, file)
        bindings = module_files.bindings_of(run, module)
        nodes = statements_in(bindings.body) if bindings and not identities.is_test(module) else ()
        yield from (n for n in nodes if isinstance(n, ast.ClassDef) and _derives(n, base))

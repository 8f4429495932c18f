"""What is in a shared container that code elsewhere can add to."""

from __future__ import annotations

import ast
import re

from willraise.engine.interpreter import statements
from willraise.engine.loading import modules, sharing
from willraise.engine.syntax import mutations
from willraise.engine.syntax.nodes import DEFINITIONS, source_of
from willraise.engine.values import module_files
from willraise.engine.values.frames import Frame
from willraise.engine.values.joins import join_slot
from willraise.engine.values.kinds import (
    CONTENT,
    Class,
    Instance,
    Module,
    Seq,
    Table,
    Unknown,
    Value,
    string_of,
)
from willraise.engine.values.origins import NO_DEPS, Assumption, Deps, Shared
from willraise.engine.values.run import Run
from willraise.sources import ModuleFile

MAX_FILES = 400
MAX_REGISTRATIONS = 40


def completed(run: Run, box: Seq | Table, key: Value | None = None) -> Seq | Table | None:
    """A closed copy of a registry with what the library itself registers, or None.

    That is possible if only functions called `register...` add to it, and the library calls them
    only at import. Plugins are assumed to add nothing. With a `key`, the copy may lack others.
    """
    if box.registry is None or run.strict or run.nesting or (box, CONTENT) in run.state.originals:
        return None
    if type(key) is Unknown:
        return None
    module, name, _ = box.registry
    adders = [] if module.users else _adders(run, module, name)
    if not adders or (run.checker and any(word in run.checker.text for word in (name, *adders))):
        return None
    wanted = string_of(key)
    cache_key = ("registered", box, wanted)
    if cache_key not in run.program.cache:
        uses = _registrations(run, module, adders, wanted)
        run.program.cache[cache_key] = None if uses is None else _filled(run, box, uses)
    copy: Seq | Table | None = run.program.cache[cache_key]
    if copy is not None:
        what = f"adds to {name}" if wanted is None else f"registers {wanted!r}"
        copy.deps |= run.assume(Assumption(f"no plugin {what}")) or NO_DEPS
    return copy


def unused(run: Run, module: Module, name: str, adders: list[str]) -> Deps | None:
    """The assumption that nothing calls these functions, if the library and the file don't."""
    text = run.checker.text if run.checker is not None else ""
    if run.nesting or any(adder in text for adder in adders):
        return None
    key = ("uses of", module.file, name)
    if key not in run.program.cache:
        run.program.cache[key] = _registrations(run, module, adders, None)
    return (
        run.assume(Assumption(f"no plugin sets {name}")) if run.program.cache[key] == [] else None
    )


def changed_elsewhere(run: Run, origin: Shared) -> bool:
    """Whether a module other than its own changes a shared container or object."""
    if origin.attribute is not None:
        store = re.compile(rf"\b{origin.name}\.{re.escape(origin.attribute)} *=(?!=)")
        users = run.program.sources.mentions(origin.file, origin.attribute)[:MAX_FILES]
        here = run.checker.text.holding(f".{origin.attribute}") if run.checker else ""
        return any(map(store.search, (here, *(_text(run, file) for file in users))))
    if f"def {origin.name}(" in _text(run, origin.file):
        return False  # It is a cached result, which has no name to be changed by.
    checker = run.checker
    is_foreign = checker is not None and checker.module.file != origin.file
    text = checker.text.holding(origin.name) if checker and is_foreign else ""
    if any(mutations.container_changes(text, origin.name)):
        return True
    cache = {} if origin.file.first_party else run.program.cache
    key = ("changed elsewhere", origin)
    if key not in cache:
        files = run.program.sources.mentions(origin.file, origin.name)
        others = [file for file in files if file != origin.file][:MAX_FILES]
        cache[key] = any(_changes_import(_text(run, file), origin.name) for file in others)
    return bool(cache[key])


def is_changed_elsewhere(run: Run, value: Value) -> bool:
    """Whether a value is a shared table or variable that another module changes."""
    origins = () if run.nesting else value.deps
    return any(type(origin) is Shared and changed_elsewhere(run, origin) for origin in origins)


def is_stored_here(run: Run, name: str) -> bool:
    """Whether the checked file assigns an attribute of this name to anything but `self`."""
    text = run.checker.text.holding(f".{name}") if run.checker is not None else ""
    return mutations.is_stored_outside(text, name)


def added_elsewhere(run: Run, target: Module | Class | Instance, name: str) -> bool:
    """Whether the checked file, or the package that owns it, gives a shared object an attribute."""
    if is_stored_here(run, name):
        return True
    owner = target.cls if isinstance(target, Instance) else target
    if isinstance(owner, Module):
        return changed_elsewhere(run, of_global(owner, name))
    homes = {base.scope.module.package: base.scope.module for base in owner.mro if base.scope}
    return any(
        mutations.is_stored_outside(_text(run, file), name, on_class=target is owner)
        for home in homes.values()
        if not home.file.stdlib or len(homes) == 1
        for file in run.program.sources.mentions(home.file, name)[:MAX_FILES]
    )


def of_global(module: Module, name: str) -> Shared:
    """A module's global, as other modules would assign it."""
    return Shared(module.file, module.name.rpartition(".")[2], name)


def _changes_import(text: str, name: str) -> bool:
    """Whether a text changes a container that it got from another module."""
    if not any(mutations.container_changes(text, name)):
        return False
    return re.search(rf"^\s*(self\.)?{re.escape(name)}\s*(:[^=\n]+)?=[^=]", text, re.M) is None


def _adders(run: Run, module: Module, name: str) -> list[str]:
    """The functions that add to a registry, and those beside them that wrap these."""
    key = ("adders", name)
    if key not in module.cache:
        adders = [function.name for function in mutations.changing_functions(module, name, None)]
        adders = [adder for adder in adders if not re.search("unregist|clear|reset", adder)]
        if not all("regist" in adder.lower() for adder in adders):
            adders = []
        namespace = modules.namespace_of(run, module)
        for node in namespace.body if namespace and adders else ():
            if isinstance(node, DEFINITIONS) and node.name not in adders and "regist" in node.name:
                adders += [node.name] * bool(_uses(adders).search(source_of(module, node)))
        module.cache[key] = adders
    found: list[str] = module.cache[key]
    return found


def _uses(adders: list[str]) -> re.Pattern[str]:
    """Matches a call of an adder or its use as a decorator, with any leading literal arguments."""
    names = "|".join(adders)
    literals = r"""((?:\s*(?:\w+=)?["'][^"'\n]*["']\s*,?)*)\s*(\)?)"""
    return re.compile(rf"(?<!def )(?<![`\w])(?:{names})(?:\({literals}|[ \t]*\n\s*(?:class|def|@))")


def _registrations(
    run: Run, home: Module, adders: list[str], key: str | None
) -> list[tuple[Module, int]] | None:
    """The top-level statements that may register `key`; None if a function may."""
    sources = run.program.sources
    files = dict.fromkeys(file for adder in adders for file in sources.mentions(home.file, adder))
    found: dict[tuple[Module, int], None] = {}
    for file in files if len(files) <= MAX_FILES else ():
        text = _text(run, file)
        for use in _uses(adders).finditer(text):
            if key is not None and use[1] and not _may_name(use, key):
                continue
            module = module_files.module_of(run, file)
            place = _statement_at(run, module, text.count("\n", 0, use.start()) + 1, adders)
            if place is None:
                return None
            if place >= 0:
                found[module, place] = None
    return list(found) if len(files) <= MAX_FILES and len(found) <= MAX_REGISTRATIONS else None


def _may_name(use: re.Match[str], key: str) -> bool:
    return re.search(rf"""["']{re.escape(key)}["']""", use[1], re.IGNORECASE) is not None


def _statement_at(run: Run, module: Module, line: int, adders: list[str]) -> int | None:
    """The index of the top-level statement that runs a line. -1 for none, None in a function."""
    namespace = modules.namespace_of(run, module)
    for index, node in enumerate(namespace.body if namespace else ()):
        first = min((part.lineno for part in getattr(node, "decorator_list", ())), default=0)
        if not (first or node.lineno) <= line <= (node.end_lineno or 0):
            continue
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            return -1
        if isinstance(node, (*DEFINITIONS, ast.ClassDef)) and line >= node.lineno:
            return -1 if node.name in adders else None
        return index
    return -1 if namespace else None


def _filled(run: Run, box: Seq | Table, uses: list[tuple[Module, int]]) -> Seq | Table | None:
    assert box.registry is not None
    home, _, initial = box.registry

    def register(inner: Run) -> Value:
        inner.state.write(box, CONTENT, initial)
        for module, position in uses:
            assert module.namespace is not None
            before = box.slots[CONTENT]
            frame = inner.frame = Frame(inner.state, module, None, {})
            frame.local, frame.namespace, frame.position = False, module.namespace, position
            statements.execute(inner, module.namespace.body[position], frame)
            if box.slots[CONTENT] is before and inner.doubts:
                return Unknown(why="a registration that wasn't followed")
            if module is not home:
                # Nothing says that the module has been imported.
                inner.state.write(box, CONTENT, join_slot(box, CONTENT, before, box.slots[CONTENT]))
        copy = type(box)(None, box.kind, box.slots[CONTENT])
        copy.published = True
        return copy

    assert home.namespace is not None
    copy, _ = sharing.evaluate(run, home.namespace.scope, register)
    return copy if isinstance(copy, Seq | Table) else None


def _text(run: Run, file: ModuleFile) -> str:
    return (run.program.sources.files.read_text(file.path) if file.path else None) or ""

"""Import statements. A name is bound at once, and its module is read when the name is."""

from __future__ import annotations

import ast

from willraise.base.facts import Fact
from willraise.base.findings import Kind
from willraise.engine.interpreter import names
from willraise.engine.loading import lazy_names, modules
from willraise.engine.objects import attributes
from willraise.engine.values import module_files
from willraise.engine.values.builtin_classes import OBJECT
from willraise.engine.values.frames import NORMAL, Frame
from willraise.engine.values.kinds import (
    Box,
    Deferred,
    Instance,
    Maybe,
    Module,
    Unknown,
    Value,
    is_none,
)
from willraise.engine.values.origins import Assumption
from willraise.engine.values.raising import Raised, error
from willraise.engine.values.run import Run

_BINDING = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign)
_IMPORTED: Fact[Imported] = Fact()


class Imported(Deferred):
    """A module, or with `name` an attribute of one."""

    def __init__(self, importer: Module, source: str | None, name: str | None = None) -> None:
        self.importer = importer
        self.source = source
        self.name = name
        self.module: Value | None = None
        self.busy = False

    def force(self, run: Run) -> Value:
        if type(module := self.module) is Module and not module.slots:
            known = module if self.name is None else module.members.get(self.name)
            if isinstance(known, Box) and type(known) is not Instance:
                return known
        found = self.find(run)
        if found is None:
            return module_files.external(f"{self.source}.{self.name}", native=False)
        return found.value if type(found) is Maybe else found

    def or_else(self, other: Value) -> Value:
        is_blank = is_none(other) or other is OBJECT or (type(other) is Unknown and not other.name)
        return _Optional(self) if is_blank and self.importer.users else super().or_else(other)

    def find(self, run: Run) -> Value | None:
        """The imported value: None if it is certainly absent, a `Maybe` if it may be."""
        if self.source is None:
            return Maybe(Unknown(why="a relative import outside a package"))
        if self.module is None:
            self.module = module_files.load(run, self.source, self.importer)
        module = self.module
        if self.name is None:
            return module
        if type(module) is not Module:
            return Maybe(attributes.get(run, module, self.name))
        if self.busy or module is self.importer:
            child = modules.submodule(run, module, self.name)
            if child is not None or self.busy:
                return child or Maybe(Unknown(why="a circular import"))
        self.busy = True
        try:
            return modules.attribute(run, module, self.name)
        finally:
            self.busy = False


class _Optional(Deferred):
    """An import that has a stand-in as its fallback. Code that uses it means the real thing."""

    def __init__(self, imported: Imported) -> None:
        self.imported = imported

    def force(self, run: Run) -> Value:
        package = (self.imported.source or "").partition(".")[0]
        file = run.program.sources.find(package, self.imported.importer.file)
        is_installed = file is not None and not (file.first_party or file.stdlib)
        if is_installed and run.assume(Assumption(f"{package} is imported, and not its stand-in")):
            return self.imported.force(run)
        return Unknown(why="an import or its stand-in")


def execute_import(run: Run, node: ast.Import, frame: Frame) -> int:
    """Runs `import a.b` or `import a.b as c`."""
    for alias in node.names:
        source = alias.name if alias.asname else alias.name.partition(".")[0]
        imported = _imported(frame.module, alias, source, None)
        if frame.checked or run.catches:
            found = _verify(run, frame, alias, alias.name, None)
            if not found:
                _ask_about_missing(run, frame, alias, alias.name)
        names.write(run, frame, alias.asname or source, imported)
    return NORMAL


def execute_import_from(run: Run, node: ast.ImportFrom, frame: Frame) -> int:
    """Runs `from a import b`."""
    source = module_files.absolute_name(frame.module, node)
    found = source is None or not (frame.checked or run.catches)
    found = found or _verify(run, frame, node, source or "", None)
    if not found and source is not None and _ask_about_missing(run, frame, node, source):
        source = None
    for alias in node.names:
        if alias.name == "*":
            continue
        imported = _imported(frame.module, alias, source, alias.name)
        if found and source is not None and (frame.checked or run.catches):
            _verify(run, frame, alias, source, imported)
        elif source is not None:
            _ask_about_missing(run, frame, alias, f"{source}.{alias.name}")
        names.write(run, frame, alias.asname or alias.name, imported)
    return NORMAL


def bound_by(module: Module, node: ast.Import | ast.ImportFrom, alias: ast.alias) -> Imported:
    """What one name of an import statement is bound to."""
    if isinstance(node, ast.ImportFrom):
        return Imported(module, module_files.absolute_name(module, node), alias.name)
    return Imported(module, alias.name if alias.asname else alias.name.partition(".")[0])


def _imported(module: Module, alias: ast.alias, source: str | None, name: str | None) -> Imported:
    return module.derived.keep(_IMPORTED, lambda: Imported(module, source, name), alias)


def _verify(run: Run, frame: Frame, node: ast.AST, source: str, name: Imported | None) -> bool:
    """Raises if an import certainly fails, and notes a doubt if it may. True if it succeeds."""
    outcome = [False]

    def verify() -> Value:
        run.node = node
        outcome[0] = _has_name(run, name) if name else _has_module(run, frame, source)
        if not outcome[0]:
            run.doubts += 1
        return Unknown()

    if frame.checked and run.checker is not None:
        run.checker.perform(node, frame, verify)
    else:
        verify()
    return outcome[0]


def _ask_about_missing(run: Run, frame: Frame, node: ast.AST, path: str) -> bool:
    """Lets the catalog judge an import from a library with no source. True if it fails."""
    missing, checker = run.program.missing, run.checker
    if missing is None or checker is None or not frame.checked:
        return False

    def ask() -> Value:
        run.node = node
        missing.imported(run, path)
        return Unknown()

    earlier = len(checker.failures)
    checker.perform(node, frame, ask)
    return len(checker.failures) > earlier


def _has_module(run: Run, frame: Frame, source: str) -> bool:
    importer = frame.module
    module = module_files.load(run, source, importer)
    if type(module) is Module:
        # Another package may be there and still fail to load, for want of a driver for instance.
        own = module.package == importer.package and not module.file.compiled
        return own or module.file.stdlib or frame.checked or _is_users_top_level(frame)
    missing = source
    parent: Value = module
    while type(parent) is not Module and "." in missing:
        parent = module_files.load(run, missing.rpartition(".")[0], importer)
        if type(parent) is not Module:
            missing = missing.rpartition(".")[0]
    is_wanted = frame.checked or _is_users_top_level(frame)
    if type(parent) is Module and is_wanted and _lists_its_submodules(run, parent):
        raised = error(run, ModuleNotFoundError, f"No module named {missing!r}")
        raise _missing(raised, missing, parent)
    return False


def _is_users_top_level(frame: Frame) -> bool:
    """There, `try: import` sets the flags by which the functions choose among versions."""
    return frame.module.users and frame.function is None


def _lists_its_submodules(run: Run, package: Module) -> bool:
    """Whether a library package has just the submodules that are in its folder."""
    if package.file.first_party or package.file.stdlib or not package.file.folders:
        return False
    name = package.name
    while name:
        ancestor = module_files.load(run, name)
        if type(ancestor) is not Module:
            return False
        if modules.namespace_of(run, ancestor) is None:
            if "." not in name:
                return False
        elif modules.may_make_modules(run, ancestor):
            return False
        name = name.rpartition(".")[0]
    return True


def _has_name(run: Run, imported: Imported) -> bool:
    is_wanted = run.frame.checked or _is_users_top_level(run.frame)
    if not is_wanted and imported.source and not _is_cheap(run, imported):
        return False
    if _is_defined(run, imported):
        return True
    if run.frame.checked and not run.catches and _is_surely_offered(run, imported):
        return False  # It can't be reported, and no handler waits to hear more.
    found = imported.find(run)
    if found is not None:
        return type(found) is not Maybe
    module = imported.module
    assert type(module) is Module
    if module.file.stdlib and is_wanted:
        return False  # The program may be meant for another Python, or another platform.
    message = f"cannot import name {imported.name!r} from {module.name!r}"
    raised = _missing(error(run, ImportError, message), imported.name or "", module)
    raised.lacking = module
    raise raised


def _is_defined(run: Run, imported: Imported) -> bool:
    """Whether the module binds the name under no condition, which spares evaluating it."""
    module = module_files.load(run, imported.source or "", imported.importer)
    namespace = modules.namespace_of(run, module) if type(module) is Module else None
    positions = namespace.binders.get(imported.name or "", ()) if namespace else ()
    return namespace is not None and any(isinstance(namespace.body[p], _BINDING) for p in positions)


def _is_surely_offered(run: Run, imported: Imported) -> bool:
    """Whether a module passes a name on from another, or has a proxy that may make it."""
    module = module_files.load(run, imported.source or "", imported.importer)
    namespace = modules.namespace_of(run, module) if type(module) is Module else None
    if type(module) is not Module or namespace is None or module is imported.importer:
        return False
    name = imported.name or ""
    binders = namespace.bindings.statements_of(name)
    is_passed_on = any(isinstance(each, ast.Import | ast.ImportFrom) for each in binders)
    return is_passed_on or lazy_names.is_offered_by_proxy(run, module, name)


def _is_cheap(run: Run, imported: Imported) -> bool:
    module = module_files.load(run, imported.source or "", imported.importer)
    return type(module) is Module and (
        module.file.stdlib or module.package == imported.importer.package
    )


def _missing(raised: Raised, name: str, module: Module) -> Raised:
    raised.kind, raised.subject = Kind.MISSING_IMPORT, name
    if module.namespace is not None:
        raised.declared = (module.namespace.scope, ast.Module([], []))
        raised.candidates = tuple(module.namespace.binders)
    return raised

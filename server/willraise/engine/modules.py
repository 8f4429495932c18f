"""Modules and their attributes, read from source when they are needed."""

from __future__ import annotations

import ast
import builtins
import re

from willraise.engine import (
    calls,
    containers,
    handlers,
    mutations,
    namespaces,
    registry,
    sharing,
    stubs,
)
from willraise.engine.arguments import Arguments
from willraise.engine.builtin_classes import model_class, unknown_of
from willraise.engine.frames import Frame
from willraise.engine.joins import join
from willraise.engine.run import Run
from willraise.engine.syntax import last_name, source_of, statements_in
from willraise.engine.values import (
    Const,
    Deferred,
    Function,
    Instance,
    Maybe,
    Module,
    Seq,
    Unknown,
    Value,
    is_exact,
    string_of,
)
from willraise.sources import ModuleFile

_SPEC = model_class("importlib.machinery.ModuleSpec")
_DYNAMIC = re.compile(
    r"\bglobals\(\)(?:\[[^\n]*\] *=[^=]|\.(?:update|setdefault)|[,)]| *$)|\bexec\("
    r"|^\S*(?:.*= *)?(?:locals|vars)\(\)|^ +(?:locals|vars)\(\)[\[.]"
    r"|sys\.modules(?:\[|\.get\()__name__"
    r"|^\w.*\b_?(?:convert_|global_enum)\b|^@\S*global_enum|^[\w.]+\(.*__name__",
    re.MULTILINE,
)
"""Matches code by which a module may bind names that its statements don't show."""
_CLONES = re.compile(
    r"""^(?:\w+ = )?\w*(?:clone|copy)\w*\(["']([\w.]+)["'], globals\(\)\)""", re.MULTILINE
)
_LISTED = re.compile(r"""\n__all__ = \[(?:\s*["']\w+["'],?)*\s*\]\s*\n""")
_BINDS_IN_PASSING = re.compile(r"global\b[^\n]*|\(\w+ :=")


class Provided(Deferred):
    """A module attribute that a model computes on each read."""

    def __init__(self, provider: registry.Provider) -> None:
        self.provider = provider

    def force(self, run: Run) -> Value:
        return self.provider(run)


def load(run: Run, name: str, importer: Module | None = None) -> Value:
    """The module with this absolute name; an unknown with that name if it can't be read."""
    package = name.partition(".")[0]
    loader = registry.LOADERS.pop(package, None)
    if loader is not None:
        loader()
    if importer is not None and package in run.program.unfollowed.get(importer.package, ()):
        return external(name, native=True)
    file = run.program.sources.find(name, importer.file if importer else None)
    return external(name, native=False) if file is None else module_of(run, file)


def module_of(run: Run, file: ModuleFile) -> Module:
    """The one module object of a file."""
    module = run.program.modules.get(file)
    if module is None:
        module = run.program.modules[file] = Module(file)
    module.imported = True
    return module


def external(name: str, native: bool) -> Unknown:
    """An unknown value that has a dotted name."""
    value = Unknown(why="compiled or not followed" if native else "not found")
    value.name, value.label, value.native = name, name.rpartition(".")[2], native
    return value


def modelled(name: str) -> Value | None:
    """The slot content that a model gives for a dotted name."""
    model = registry.ATTRIBUTES.get(name)
    return model if model is None or isinstance(model, Value) else Provided(model)


def resolve(run: Run, dotted: str) -> Value:
    """The attribute of a library module with this dotted name, for models."""
    module_name, _, name = dotted.rpartition(".")
    module = load(run, module_name)
    found = attribute(run, module, name) if type(module) is Module else modelled(dotted)
    if found is None or type(found) is Maybe:
        return external(dotted, native=False)
    return sharing.forced(run, found)


def is_unread(file: ModuleFile) -> bool:
    """Whether a module is one whose source isn't read on behalf of those that import it."""
    return file.stdlib and not registry.UNREAD.isdisjoint((file.name, file.name.partition(".")[0]))


def namespace_of(run: Run, module: Module) -> namespaces.Namespace | None:
    """The module's body, parsed on first use. None if it has no source."""
    if module.namespace is None and module.file.path is not None:
        if module.parsed is None and is_unread(module.file):
            return None
        if module.parsed is None:
            module.parsed = run.program.sources.parse_outline(module.file.path)
        if module.parsed is not None:
            body = module.parsed.tree.body
            module.namespace = namespaces.Namespace(body, Frame(None, module, None, {}))
    return module.namespace


def global_of(run: Run, module: Module, name: str) -> Value | None:
    """The slot content of one of a module's globals; None if its source doesn't bind it."""
    if name in module.members:
        return module.members[name]
    value = None if module.file.first_party else modelled(f"{module.name}.{name}")
    if value is None:
        namespace = namespace_of(run, module)
        if module.users and mutations.is_unsettled(module, name):
            value = sharing.Rebound(Unknown(), None)
        elif namespace is not None:
            assert module.parsed is not None
            if name in module.parsed.broken_names and name not in namespace.binders:
                return None
            value = namespace.get(run, name)
            if name in namespace.binders and name not in namespace.values:
                return value
            if value is None and _may_come_by_star(run, module, name):
                value = _from_stars(run, module, namespace, name)
                if value is None and run.nesting:
                    return None
    if value is None:
        value = _dunder(module, name)
    module.members[name] = value
    return value


def attribute(run: Run, module: Module, name: str) -> Value | None:
    """A module's attribute: None if it is certainly absent, a `Maybe` if it may be."""
    value = module.slots.get(name) or global_of(run, module, name)
    if type(value) is Maybe:
        return either_global(run, module, name, value.value)
    if value is not None:
        return sharing.forced(run, value)
    child = submodule(run, module, name)
    if child is not None:
        if _is_named_for_a_member(run, module, child):
            return Unknown(why="a submodule, or what a __getattr__ takes from it")
        return child
    if module.namespace is None:
        if module.file.compiled:
            return stubs.attribute(run, module, name)
        if module.file.path is not None:
            return Maybe(external(f"{module.name}.{name}", native=False))
        return Maybe(Unknown(why="a namespace package can have other parts"))
    value = _dynamic(run, module, name)
    if value is None and is_open(run, module, name):
        return Maybe(external(f"{module.name}.{name}", native=_has_compiled_star(run, module)))
    return value


def either_global(run: Run, module: Module, name: str, assigned: Value) -> Value:
    """A global that this run has assigned on some paths only."""
    original = global_of(run, module, name)
    if original is None or type(original) is Maybe:
        return Unknown(why="assigned on one path")
    return join(sharing.forced(run, assigned), sharing.forced(run, original))


def submodule(run: Run, module: Module, name: str) -> Module | None:
    """A package's submodule."""
    if not module.file.folders:
        return None
    file = run.program.sources.find(f"{module.name}.{name}", module.file)
    return None if file is None else module_of(run, file)


def absolute_name(module: Module, node: ast.ImportFrom) -> str | None:
    """The module that a `from` import names."""
    if not node.level:
        return node.module
    parts = module.name.split(".")
    keep = len(parts) - node.level + bool(module.file.folders)
    if keep < 1:
        return None
    return ".".join([*parts[:keep], *filter(None, [node.module])])


def is_open(run: Run, module: Module, name: str, depth: int = 0) -> bool:
    """Whether a module may have `name` although its source doesn't seem to bind it."""
    namespace = namespace_of(run, module)
    if namespace is None or module.parsed is None or depth > 8:
        return True
    if "dynamic" not in module.cache:
        module.cache["dynamic"] = _DYNAMIC.search(module.parsed.text) is not None
        module.cache["dynamic"] |= (
            f"setattr({module.name.rpartition('.')[2]}," in module.parsed.text
        )
    if module.cache["dynamic"] or name in module.parsed.broken_names or name.startswith("__"):
        return True
    if "bound in passing" not in module.cache:
        places = " ".join(_BINDS_IN_PASSING.findall(module.parsed.text))
        module.cache["bound in passing"] = frozenset(re.findall(r"\w+", places))
    if name in module.cache["bound in passing"]:
        return True
    return any(
        type(source) is not Module
        or is_open(run, source, name, depth + 1)
        or submodule(run, source, name) is not None
        for source in _star_sources(run, module, namespace)
        if type(source) is not Module or _exports(run, source, name) is not False
    )


def _dunder(module: Module, name: str) -> Value | None:
    if name == "__name__":
        return Const(module.name)
    if name == "__spec__" and not module.users:
        spec = Instance(None, _SPEC)
        spec.slots.update(name=Const(module.name), _initializing=Const(False))
        spec.published = True
        return spec
    if name == "__package__":
        return Const(module.name if module.file.folders else module.name.rpartition(".")[0])
    if name == "__file__" and module.file.path is not None:
        return Const(str(module.file.path))
    return unknown_of(str) if name == "__file__" else None


def _is_named_for_a_member(run: Run, package: Module, child: Module) -> bool:
    """Whether a package that loads names lazily may give a child's namesake in its place."""
    if package.namespace is None or "__getattr__" not in package.namespace.binders:
        return False
    name, path = child.name.rpartition(".")[2], child.file.path
    key = ("has namesake", name)
    if key not in package.cache:
        text = (path and run.program.sources.files.read_text(path)) or ""
        package.cache[key] = f"\ndef {name}(" in f"\n{text}" or f"\nclass {name}" in f"\n{text}"
    return bool(package.cache[key])


def _star_sources(run: Run, module: Module, namespace: namespaces.Namespace) -> list[Value]:
    names = [absolute_name(module, node) for node in reversed(namespace.stars)]
    return [load(run, name, module) if name else Unknown() for name in names]


def _has_compiled_star(run: Run, module: Module) -> bool:
    assert module.namespace is not None
    sources = _star_sources(run, module, module.namespace)
    return any(type(source) is Module and source.file.compiled for source in sources)


def _may_come_by_star(run: Run, module: Module, name: str) -> bool:
    """A lazy package stars thousands of modules for type checkers, which is slow to search."""
    namespace = module.namespace
    if namespace is None or not namespace.stars or name == "__all__":
        return False
    return namespace.has_run_stars or not (
        name.startswith("_") or hasattr(builtins, name) or submodule(run, module, name)
    )


def _from_stars(
    run: Run, module: Module, namespace: namespaces.Namespace, name: str
) -> Value | None:
    key = ("searching", name)
    if key in module.cache:
        return None
    module.cache[key] = True
    try:
        for source in _star_sources(run, module, namespace):
            if type(source) is not Module or not _may_bind(run, source, name):
                continue
            exported = _exports(run, source, name)
            if exported is False:
                continue
            value = global_of(run, source, name)
            if value is None and exported:
                value = submodule(run, source, name)
            if value is not None:
                return value
        return None
    finally:
        del module.cache[key]


def _may_bind(run: Run, module: Module, name: str) -> bool:
    """A test on the text, which spares parsing most modules that are imported with a star."""
    if module.file.path is None or f"{module.name}.{name}" in registry.ATTRIBUTES:
        return True
    if "text" not in module.cache:
        module.cache["text"] = run.program.sources.files.read_text(module.file.path) or ""
    text = module.cache["text"]
    listed = _LISTED.search(text) if name in text and text.count("__all__") == 1 else None
    return name in listed[0] if listed else name in text or "import *" in text


def _exports(run: Run, module: Module, name: str) -> bool | None:
    """Whether a star import takes `name` from the module; None if `__all__` doesn't tell."""
    listed = global_of(run, module, "__all__") if module.file.path else None
    if listed is None:
        return False if name.startswith("_") else None
    listed = sharing.forced(run, listed)
    if type(listed) is not Seq:
        return False if name.startswith("_") else None
    if any(string_of(item) == name for item in listed.items):
        return True
    known = is_exact(listed.items) and all(string_of(item) for item in listed.items)
    return False if known or name.startswith("_") else None


def _dynamic(run: Run, module: Module, name: str) -> Value | None:
    """An attribute that the module makes on demand."""
    key = ("dynamic", name)
    if key not in module.cache:
        module.cache[key] = Maybe(Unknown(why="defined in terms of itself"))
        try:
            module.cache[key] = _made_on_demand(run, module, name)
        except BaseException:
            del module.cache[key]
            raise
    value: Value | None = module.cache[key]
    if type(value) is sharing.Assumed and not run.strict and value.is_contradicted(run):
        getter = _attribute_hook(run, module)
        if type(getter) is Function and "global" not in source_of(module, getter.node):
            # The hook keeps nothing, so it sees the variables that the program has set.
            return calls.call(run, getter, Arguments([Const(name)]))
    return value and sharing.forced(run, value)


def _attribute_hook(run: Run, module: Module) -> Value | None:
    """A module's `__getattr__`. One that is rebound is taken to be wrapped, as in a cache."""
    getter = global_of(run, module, "__getattr__")
    return getter.initial if type(getter) is sharing.Rebound else getter


def _made_on_demand(run: Run, module: Module, name: str) -> Value | None:
    assert module.namespace is not None
    is_special = name.startswith("__") and name != "__version__"
    getter = None if is_special else _attribute_hook(run, module)
    if not getter:
        if not is_open(run, module, name):
            return None
        return declared(run, module, name) or _cloned(run, module, name)
    absent = Const("absent")

    def ask(inner: Run) -> Value:
        function = sharing.forced(inner, getter)
        return handlers.attempt(
            inner,
            lambda: calls.call(inner, function, Arguments([Const(name)])),
            (AttributeError,),
            lambda: absent,
        )

    value, assumed = sharing.evaluate(run, module.namespace.scope, ask)
    if value is absent:
        return None
    if type(value) is Unknown or absent in containers.options_of(value):
        return declared(run, module, name) or Maybe(
            Unknown(why=f"made by {module.name}.__getattr__")
        )
    sharing.publish(value, module, name)
    return sharing.resting_on(value, assumed)


def _cloned(run: Run, module: Module, name: str) -> Value | None:
    """What a module takes from another by a call such as `clone("other", globals())`."""
    assert module.parsed is not None
    match = _CLONES.search(module.parsed.text)
    source = load(run, match[1], module) if match and not name.startswith("_") else None
    found = attribute(run, source, name) if type(source) is Module else None
    return found if source is not module else None


def declared(run: Run, module: Module, name: str) -> Value | None:
    """What a module imports under a name for type checkers, as one that loads it lazily does."""
    if module.namespace is None:
        return None
    for position in module.namespace.binders.get(name, ()):
        block = module.namespace.body[position]
        if not isinstance(block, ast.If) or last_name(block.test) != "TYPE_CHECKING":
            continue
        for node in statements_in(block.body):
            if not isinstance(node, ast.ImportFrom):
                continue
            for alias in node.names:
                source = load(run, absolute_name(module, node) or "", module)
                if (alias.asname or alias.name) == name and type(source) is Module:
                    return global_of(run, source, alias.name) if source is not module else None
    return None

"""The names that a module gets from `import *`."""

from __future__ import annotations

import builtins
import re

from willraise.engine.loading import modules
from willraise.engine.values import model_table, module_files
from willraise.engine.values.frames import Namespace
from willraise.engine.values.kinds import Module, Seq, Unknown, Value, forced, is_exact, string_of
from willraise.engine.values.run import Run

_LISTED = re.compile(r"""\n__all__ = \[(?:\s*["']\w+["'],?)*\s*\]\s*\n""")


def star_sources(run: Run, module: Module, namespace: Namespace) -> list[Value]:
    """The modules that a module imports with a star, the last first."""
    names = [
        module_files.absolute_name(module, node) for node in reversed(namespace.bindings.stars)
    ]
    return [module_files.load(run, name, module) if name else Unknown() for name in names]


def has_compiled_star(run: Run, module: Module) -> bool:
    """Whether any of those is compiled."""
    assert module.namespace is not None
    sources = star_sources(run, module, module.namespace)
    return any(type(source) is Module and source.file.compiled for source in sources)


def may_come_by_star(run: Run, module: Module, name: str) -> bool:
    """A lazy package stars thousands of modules for type checkers, which is slow to search."""
    namespace = module.namespace
    if namespace is None or not namespace.bindings.stars or name == "__all__":
        return False
    return namespace.bindings.has_run_stars or not (
        name.startswith("_") or hasattr(builtins, name) or modules.submodule(run, module, name)
    )


def from_stars(run: Run, module: Module, namespace: Namespace, name: str) -> Value | None:
    """The slot content that a name gets from those modules; None if none is seen to give it."""
    key = ("searching", name)
    if key in module.cache:
        return None
    module.cache[key] = True
    found: Value | None = None
    try:
        for source in star_sources(run, module, namespace):
            if type(source) is not Module or not _may_bind(run, source, name):
                continue
            exported = exports(run, source, name)
            if exported is False:
                continue
            value = modules.global_of(run, source, name)
            if value is None and exported:
                value = modules.submodule(run, source, name)
            if value is None:
                continue
            if found is not None:
                is_same = forced(run, found) is forced(run, value)
                return found if is_same else Unknown(why="may come from either of two modules")
            if exported or modules.global_of(run, source, "__all__") is None:
                return value
            # Its `__all__` may leave the name out.
            found = value
        return found
    finally:
        del module.cache[key]


def exports(run: Run, module: Module, name: str) -> bool | None:
    """Whether a star import takes `name` from the module; None if `__all__` doesn't tell."""
    listed = modules.global_of(run, module, "__all__") if module.file.path else None
    if listed is None:
        return False if name.startswith("_") else None
    listed = forced(run, listed)
    if type(listed) is not Seq:
        return False if name.startswith("_") else None
    if any(string_of(item) == name for item in listed.items):
        return True
    known = is_exact(listed.items) and all(string_of(item) for item in listed.items)
    return False if known or name.startswith("_") else None


def _may_bind(run: Run, module: Module, name: str) -> bool:
    """A test on the text, which spares parsing most modules that are imported with a star."""
    if module.file.path is None or f"{module.name}.{name}" in model_table.ATTRIBUTES:
        return True
    if "text" not in module.cache:
        module.cache["text"] = run.program.sources.files.read_text(module.file.path) or ""
    text = module.cache["text"]
    listed = _LISTED.search(text) if name in text and text.count("__all__") == 1 else None
    return name in listed[0] if listed else name in text or "import *" in text

"""The attributes that a module makes on demand."""

from __future__ import annotations

import ast
import re

from willraise.engine.interpreter import calls, handlers
from willraise.engine.loading import modules, sharing
from willraise.engine.syntax.nodes import last_name, source_of, statements_in
from willraise.engine.values import containers, module_files
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.kinds import Const, Function, Maybe, Module, Unknown, Value, forced
from willraise.engine.values.run import Run

_CLONES = re.compile(
    r"""^(?:\w+ = )?\w*(?:clone|copy)\w*\(["']([\w.]+)["'], globals\(\)\)""", re.MULTILINE
)


def is_named_for_a_member(run: Run, package: Module, child: Module) -> bool:
    """Whether a package that loads names lazily may give a child's namesake in its place."""
    if package.namespace is None or "__getattr__" not in package.namespace.binders:
        return False
    name, path = child.name.rpartition(".")[2], child.file.path
    key = ("has namesake", name)
    if key not in package.cache:
        text = (path and run.program.sources.files.read_text(path)) or ""
        package.cache[key] = f"\ndef {name}(" in f"\n{text}" or f"\nclass {name}" in f"\n{text}"
    return bool(package.cache[key])


def dynamic(run: Run, module: Module, name: str) -> Value | None:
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
    return value and forced(run, value)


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
                source = module_files.load(
                    run, module_files.absolute_name(module, node) or "", module
                )
                if (alias.asname or alias.name) == name and type(source) is Module:
                    return (
                        modules.global_of(run, source, alias.name) if source is not module else None
                    )
    return None


def _attribute_hook(run: Run, module: Module) -> Value | None:
    """A module's `__getattr__`. One that is rebound is taken to be wrapped, as in a cache."""
    getter = modules.global_of(run, module, "__getattr__")
    return getter.initial if type(getter) is sharing.Rebound else getter


def _made_on_demand(run: Run, module: Module, name: str) -> Value | None:
    assert module.namespace is not None
    is_special = name.startswith("__") and name != "__version__"
    getter = None if is_special else _attribute_hook(run, module)
    if not getter:
        if not modules.is_open(run, module, name):
            return None
        return declared(run, module, name) or _cloned(run, module, name)
    absent = Const("absent")

    def ask(inner: Run) -> Value:
        function = forced(inner, getter)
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
    source = (
        module_files.load(run, match[1], module) if match and not name.startswith("_") else None
    )
    found = modules.attribute(run, source, name) if type(source) is Module else None
    return found if source is not module else None

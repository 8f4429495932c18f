"""What a compiled module's `.pyi` file says of its names.

Stubs are often incomplete, so only what they declare counts, and never a signature.
"""

from __future__ import annotations

import ast

from willraise.base.facts import Fact
from willraise.engine.syntax.bindings import Bindings
from willraise.engine.syntax.nodes import last_name, root_name
from willraise.engine.values import module_files
from willraise.engine.values.kinds import Builtin, Maybe, Module, Property, Unknown, Value
from willraise.engine.values.run import Run

_MAX_BASES = 8
_STUB: Fact[Bindings] = Fact()


def attribute(run: Run, module: Module, name: str) -> Value:
    """A name of a compiled module; a `Maybe` unless its stub declares it."""
    value = module_files.external(f"{module.name}.{name}", native=True)
    stub = _stub(run, module)
    match stub.statements_of(name):
        case [ast.Assign(value=ast.Name("property"))]:
            return _PROPERTY
        case [ast.AnnAssign(value=ast.Attribute() as member)]:
            name = root_name(member) or ""
    for node in stub.body:
        if isinstance(node, ast.AnnAssign) and last_name(node.target) == name and not node.value:
            name = root_name(node.annotation) or ""
    value.distinct = _is_own_class(stub, name, _MAX_BASES)
    return Maybe(value)


def _is_own_class(stub: Bindings, name: str, depth: int) -> bool:
    """Whether a stub declares a class that no class from elsewhere counts as."""
    match stub.statements_of(name):
        case [ast.ClassDef(bases=bases, keywords=[])] if depth:
            names = (last_name(getattr(base, "value", base)) for base in bases)
            return all(
                each in _PLAIN_BASES or _is_own_class(stub, each, depth - 1) for each in names
            )
    return False


def _stub(run: Run, module: Module) -> Bindings:
    def read() -> Bindings:
        sources = run.program.sources
        package, _, last = module.name.rpartition(".")
        parent = sources.find(package, module.file) if package else None
        paths = (folder / f"{last}.pyi" for folder in getattr(parent, "folders", ()))
        parsed = next(filter(None, map(sources.parse_outline, paths)), None)
        return Bindings(parsed.tree.body if parsed else [])

    return module.derived.keep(_STUB, read)


_PLAIN_BASES = frozenset({"object", "Generic", "Enum", "datetime", "date", "timedelta", "tzinfo"})

_PROPERTY = Builtin(
    "property",
    # A compiled variant of `property` exists to keep its result.
    lambda _, arguments: Property(arguments.args[0], cached=True) if arguments.args else Unknown(),
)

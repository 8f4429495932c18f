"""What a compiled module's `.pyi` file says of its names.

Stubs are often incomplete, so only what they declare counts, and never a signature.
"""

from __future__ import annotations

import re

from willraise.engine.values import module_files
from willraise.engine.values.kinds import Builtin, Maybe, Module, Property, Unknown, Value
from willraise.engine.values.run import Run


def attribute(run: Run, module: Module, name: str) -> Value:
    """A name of a compiled module; a `Maybe` unless its stub declares it."""
    value = module_files.external(f"{module.name}.{name}", native=True)
    text = _text(run, module)
    if name not in text or not name.isidentifier():
        return Maybe(value)
    if re.search(rf"^{name} = property$", text, re.MULTILINE):
        return _PROPERTY
    instance = re.search(rf"^{name}: (?:Final = )?(\w+)(?:\.\w+)?$", text, re.MULTILINE)
    declared = re.search(rf"^class {instance[1] if instance else name}\b(.*)", text, re.MULTILINE)
    value.distinct = declared is not None and not _MAY_BE_PLAIN.search(declared[1])
    return Maybe(value)


def _text(run: Run, module: Module) -> str:
    if "stub" not in module.cache:
        sources = run.program.sources
        package, _, last = module.name.rpartition(".")
        parent = sources.find(package, module.file) if package else None
        texts = (sources.files.read_text(f / f"{last}.pyi") for f in getattr(parent, "folders", ()))
        module.cache["stub"] = next(filter(None, texts), "")
    text: str = module.cache["stub"]
    return text


_MAY_BE_PLAIN = re.compile(r"Protocol|TypedDict|ABC|metaclass|Error|Exception|Warning")
"""The bases of a declared class that values of other classes may count as instances of."""

_PROPERTY = Builtin(
    "property",
    # A compiled variant of `property` exists to keep its result.
    lambda _, arguments: Property(arguments.args[0], cached=True) if arguments.args else Unknown(),
)

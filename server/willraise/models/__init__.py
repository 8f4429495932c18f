"""What the engine can't read from source. Each model registers itself when it is imported."""

from functools import cache, partial
from importlib import import_module

from willraise.engine import registry

_TYPING = ("typing_forms", "typing_hints", "typing_records")

MODELS: dict[str, tuple[str, ...]] = {
    "builtins": ("builtins", "stdlib.opening", "stdlib.machine"),
    **dict.fromkeys(("asyncio", "contextvars", "threading", "weakref"), ("stdlib.concurrency",)),
    **dict.fromkeys(("_thread", "_weakref"), ("stdlib.concurrency",)),
    **dict.fromkeys(("decimal", "fractions"), ("stdlib.exact_numbers",)),
    **dict.fromkeys(("fnmatch", "gettext", "shlex", "string", "textwrap"), ("stdlib.texts",)),
    **dict.fromkeys(("math", "operator", "_operator"), ("stdlib.numeric",)),
    **dict.fromkeys(("re", "regex"), ("stdlib.re",)),
    "_collections": ("stdlib.collections",),
    "transformers": ("checkpoints.configs",),
    "huggingface_hub": ("checkpoints.configs", "checkpoints.hub"),
    "torch": ("checkpoints.dtypes",),
    "safetensors": ("checkpoints.safetensors",),
    "datetime": ("stdlib.datetime",),
    "inspect": ("stdlib.inspect", "stdlib.signatures"),
    "itertools": ("stdlib.itertools",),
    "packaging": ("stdlib.versions",),
    "_functools": ("stdlib.functools",),
    "argparse": ("argparse_building", "argparse_parsing"),
    "yaml": ("yaml",),
    "contextlib": ("stdlib.contextlib",),
    "copy": ("stdlib.copy",),
    "functools": ("stdlib.functools", "stdlib.caches", "stdlib.dispatchers"),
    "importlib": ("stdlib.importlib",),
    "importlib_metadata": ("stdlib.importlib",),
    "json": ("stdlib.json",),
    "logging": ("stdlib.logging",),
    "os": ("stdlib.os", "stdlib.environ"),
    "pathlib": ("stdlib.pathlib",),
    "glob": ("stdlib.os",),
    "posixpath": ("stdlib.os",),
    **dict.fromkeys(("pytest", "unittest", "doctest"), ("stdlib.testing",)),
    "sys": ("stdlib.system",),
    "warnings": ("stdlib.logging", "typing_forms"),
    "abc": ("abstract_classes",),
    "collections": ("abstract_classes", "stdlib.collections", "stdlib.namedtuples"),
    "_collections_abc": ("abstract_classes",),
    "numbers": ("abstract_classes",),
    "typing": _TYPING,
    "typing_extensions": _TYPING,
    "types": ("typing_forms", "stdlib.types"),
    "dataclasses": ("dataclass_methods",),
    "networkx": ("networkx",),
    "pandas": ("pandas",),
    "numpy": ("numpy",),
    "enum": ("enums",),
    "pydantic": ("pydantic.interface",),
    "pydantic_core": ("pydantic.interface",),
    "pydantic_settings": ("pydantic.interface",),
    "msgspec": ("msgspec_structs",),
    "attr": ("attrs_classes",),
    "attrs": ("attrs_classes",),
}
"""For each top-level package, the modules here that model it. They load on its first use."""


@cache
def register() -> None:
    """Makes the models available to the engine."""
    for package, modules in MODELS.items():
        registry.LOADERS[package] = partial(_load, modules)
    registry.LOADERS.pop("builtins")()


def _load(modules: tuple[str, ...]) -> None:
    for module in modules:
        import_module(f"{__name__}.{module}")

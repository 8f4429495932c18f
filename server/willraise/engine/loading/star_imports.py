"""The names that a module gets from `import *`."""

from __future__ import annotations

import ast
import builtins

from willraise.base.facts import Fact
from willraise.engine.loading import lazy_names, modules
from willraise.engine.values import model_table, module_files
from willraise.engine.values.frames import Namespace
from willraise.engine.values.kinds import Module, Seq, Unknown, Value, forced, is_exact, string_of
from willraise.engine.values.run import Run
from willraise.sources import star_index

_SEARCHED_FOR: Fact[set[str]] = Fact()
_TABLE: Fact[bytes] = Fact()


def star_sources(run: Run, module: Module, namespace: Namespace) -> list[Value]:
    """The modules that a module imports with a star, the last first."""
    return [_source_of(run, module, star) for star in reversed(namespace.bindings.stars)]


def has_compiled_star(run: Run, module: Module) -> bool:
    """Whether any of those is compiled."""
    assert module.namespace is not None
    sources = star_sources(run, module, module.namespace)
    return any(type(source) is Module and source.file.compiled for source in sources)


def with_stars(
    run: Run, module: Module, namespace: Namespace, name: str, own: Value | None
) -> Value | None:
    """The slot content of a global that is `own` unless a star import gives it."""
    bindings = namespace.bindings
    if not bindings.stars or name == "__all__":
        return own
    stars = bindings.stars
    if binders := bindings.statements_of(name):
        # If the statement that binds the name leaves it unbound, a star in it isn't run either.
        earlier = set(stars).difference(bindings.possible_stars) if own is None else ()
        end = binders[-1].end_lineno or 0
        stars = [star for star in stars if star.lineno > end or star in earlier]
    # A lazy package stars thousands of modules for type checkers, which is slow to search.
    if not bindings.has_run_stars and (
        own
        or name.startswith("_")
        or hasattr(builtins, name)
        or modules.submodule(run, module, name)
    ):
        return own
    searched_for = module.derived.keep(_SEARCHED_FOR, set)
    if name in searched_for:
        return own
    searched_for.add(name)
    try:
        return _from_stars(run, module, stars, name, own)
    finally:
        searched_for.remove(name)


def _from_stars(
    run: Run, module: Module, stars: list[ast.ImportFrom], name: str, own: Value | None
) -> Value | None:
    assert module.bindings is not None
    found: list[Value] = []
    wanted = _may_give(run, module, name)
    for star in (each for each in reversed(stars) if each in wanted):
        source = _source_of(run, module, star)
        if type(source) is not Module:
            continue
        exported = exports(run, source, name)
        if exported is False:
            continue
        value = modules.global_of(run, source, name)
        if value is None and exported:
            value = modules.submodule(run, source, name) or lazy_names.dynamic(run, source, name)
        if value is None:
            continue
        found.append(value)
        if star not in module.bindings.possible_stars and (exported or _lists_nothing(run, source)):
            break
    else:
        found += filter(None, [own])
    if len(found) > 1 and any(forced(run, each) is not forced(run, found[0]) for each in found):
        return Unknown(why="may come from either of two places")
    return found[0] if found else None


def _lists_nothing(run: Run, module: Module) -> bool:
    """Whether a module surely has no `__all__`."""
    is_bound = modules.global_of(run, module, "__all__") is not None
    return not is_bound and not modules.may_gain(run, module, "__all__")


def _source_of(run: Run, module: Module, star: ast.ImportFrom) -> Value:
    name = module_files.absolute_name(module, star)
    return module_files.load(run, name, module) if name else Unknown()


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


def _may_give(run: Run, module: Module, name: str) -> set[ast.ImportFrom]:
    """The stars that are worth following for a name. Most modules need not be parsed."""
    assert module.bindings is not None
    stars = module.bindings.stars

    def table() -> bytes:
        sources = [_source_of(run, module, star) for star in stars]
        # A model may give a module names that its text lacks.
        modelled = {name.rpartition(".")[0] for name in model_table.ATTRIBUTES}
        files = [s.file if type(s) is Module and s.name not in modelled else None for s in sources]
        return run.program.sources.star_table(module.file, files)

    return {stars[line] for line in star_index.lines_for(module.derived.keep(_TABLE, table), name)}

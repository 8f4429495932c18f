"""Loads the catalog's programs for the engine, with the functions that they can call."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from willraise.engine.checking.verdicts import Verdict
from willraise.engine.interpreter import calls, conditions
from willraise.engine.loading import modules
from willraise.engine.objects import attributes
from willraise.engine.values import containers, module_files
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import boolean
from willraise.engine.values.kinds import (
    NONE,
    Builtin,
    Const,
    Model,
    Module,
    Unknown,
    Value,
    string_of,
)
from willraise.engine.values.origins import NO_DEPS, Assumption
from willraise.engine.values.run import Run, Stop
from willraise.sources import ModuleFile

ROUTE_MODULE = "<route>"


class Misfit(Stop):
    """A route was written for a release with another layout. The argument is what is missing."""


def function_in(
    run: Run, library: str, program: Path, name: str, more: Mapping[str, Value] | None = None
) -> Value:
    """A program's function, which reads what the library itself would. It can call `more` too."""
    module = _program(run, library, program, more or {})
    function = attributes.probe(run, module, name) or Unknown()
    for statement in module.parsed.tree.body if module.parsed else ():
        source = statement.module or "" if isinstance(statement, ast.ImportFrom) else ""
        if isinstance(statement, ast.ImportFrom) and source.partition(".")[0] == library:
            for path in (f"{source}.{alias.name}" for alias in statement.names):
                if member_at(run, path) is None:
                    raise Misfit(path)
    return function


def _program(run: Run, library: str, path: Path, more: Mapping[str, Value]) -> Module:
    def beside(run: Run, arguments: Arguments) -> Value:
        """`beside(name)`: the program of that name in the same folder."""
        return _program(run, library, path.with_stem(string_of(arguments.get(0)) or "_"), more)

    module = module_files.module_of(run, ModuleFile(f"{library}.{ROUTE_MODULE}", path))
    module.members.update({**HELPERS, **more, **helpers(beside)})
    return module


def member_at(run: Run, path: str) -> Value | None:
    """The module, or the name in a module, that a dotted path leads to in this release."""
    if run.program.sources.find(path):
        return module_files.load(run, path)
    owner, _, name = path.rpartition(".")
    module = module_files.load(run, owner) if owner else None
    if type(module) is not Module or modules.attribute(run, module, name) is None:
        return None
    return modules.resolve(run, path)


def files_naming(run: Run, package: str, word: str) -> list[ModuleFile] | None:
    """The modules of a package or subpackage whose text has a word. None if it has no source."""
    sources = run.program.sources
    if (home := sources.find(package)) is None:
        return None
    found = sources.mentions(home, word)
    return [each for each in found if f"{each.name}.".startswith(f"{package}.")]


def without_routes(verdict: Verdict) -> Verdict:
    """The same with no place in a program, which would tell the user nothing."""
    trace = [each for each in verdict.trace if not each.frame.module.name.endswith(ROUTE_MODULE)]
    is_own = verdict.site and verdict.site.frame.module.name.endswith(ROUTE_MODULE)
    return replace(verdict, trace=trace, site=None if is_own else verdict.site)


def declines(result: Value) -> bool:
    """Whether a stand-in may have given `NotImplemented`, which lets the source run."""
    options = containers.options_of(result)
    return any(type(option) is Const and option.value is NotImplemented for option in options)


def helpers(*models: Model) -> dict[str, Value]:
    """Functions for a program, each under its own name."""
    names = (model.__name__.lstrip("_") for model in models)
    return {name: Builtin(name, model) for name, model in zip(names, models, strict=True)}


def _maybe(run: Run, arguments: Arguments) -> Value:
    """`maybe(path, ...)`: the first of these that the release has, or None."""
    found = (member_at(run, string_of(path) or "") for path in arguments.args)
    return next(filter(None, found), NONE)


def _need(run: Run, arguments: Arguments) -> Value:
    """`need(path, ...)`: the same, but with none of them the route doesn't fit."""
    if (found := _maybe(run, arguments)) is NONE:
        raise Misfit(string_of(arguments.get(0)))
    return found


def _surely(run: Run, arguments: Arguments) -> Value:
    """`surely(condition, assumption)`: an unknown condition is taken to be false."""
    condition, text = arguments.get(0) or Unknown(), string_of(arguments.get(1))
    outcome = conditions.truth(run, condition)
    if outcome or text is None:
        return Const(bool(outcome), condition.deps if outcome else NO_DEPS)
    deps = run.assume(Assumption(text))
    return boolean(outcome) if deps is None else Const(False, deps)


def _assuming(run: Run, arguments: Arguments) -> Value:
    """`assuming(clause)`: True, and a finding under this condition names the clause."""
    deps = run.assume(Assumption(string_of(arguments.get(0)) or ""))
    return Const(deps is not None, deps or NO_DEPS)


def _modules_naming(run: Run, arguments: Arguments) -> Value:
    """`modules_naming(package, word)`: their names, or None if the package has no source."""
    package, word = map(string_of, arguments.args)
    # Of a name such as `gpt-oss`, only a part can be looked up.
    word = max(re.findall(r"[A-Za-z_]\w*", word or ""), key=len, default="")
    files = files_naming(run, package or "", word) if word else None
    if files is None:
        return NONE
    return containers.make_list(run, (Const(each.name) for each in files if each.name != package))


def _unknown(run: Run, arguments: Arguments) -> Value:
    """`unknown()`: any value."""
    return Unknown(why="unknown by the catalog")


def _inert(run: Run, arguments: Arguments) -> Value:
    """`inert(name)`: an unknown object that writes nothing. With no name it is a new one."""
    if name := string_of(arguments.get(0)):
        return module_files.external(name, native=True)
    value = Unknown(why="unknown by the catalog")
    value.native = True
    return value


def _on_disk(run: Run, arguments: Arguments) -> Value:
    """`on_disk(path)`: whether a model's files can be read."""
    exists = calls.call(run, modules.resolve(run, "posixpath.exists"), arguments)
    return Const(type(exists) is Const and exists.value is True)


def _partly_on_disk(run: Run, arguments: Arguments) -> Value:
    """`partly_on_disk(path)`: whether a model may have more files than those."""
    from willraise.models.stdlib.machine import disk

    place = disk.locate(run, arguments.get(0))
    return Const(place is not None and place.kind == "dir" and disk.names_in(run, place) is None)


HELPERS = helpers(
    _maybe, _need, _surely, _assuming, _unknown, _inert, _on_disk, _partly_on_disk, _modules_naming
)

"""Lets the engine follow the catalog's routes."""

from __future__ import annotations

import ast
from functools import partial

from willraise.catalog.routes import Route, Routes
from willraise.engine.interpreter import calls, conditions
from willraise.engine.loading import modules
from willraise.engine.objects import attributes
from willraise.engine.values import module_files
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import boolean
from willraise.engine.values.kinds import (
    NONE,
    Builtin,
    Const,
    Function,
    Intercept,
    Module,
    Unknown,
    Value,
    string_of,
)
from willraise.engine.values.origins import Assumption
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import Run, Stop
from willraise.sources import ModuleFile

ROUTE_MODULE = "<route>"


def hooks_for(routes: Routes) -> dict[str, Intercept]:
    """The hooks, by the dotted name of the library function that each is for."""
    hooks: dict[str, Intercept] = dict.fromkeys(routes.parser_builders, _build_once)
    hooks.update({name: partial(_elsewhere, route) for name, route in routes.calls.items()})
    return hooks


class Misfit(Stop):
    """A route was written for a release with another layout. The argument is what is missing."""


def function_of(run: Run, route: Route) -> Value:
    """A route's function. Its program reads what the library itself would."""
    module = module_files.module_of(
        run, ModuleFile(f"{route.library}.{ROUTE_MODULE}", route.program)
    )
    module.members.update(_HELPERS)
    function = attributes.probe(run, module, route.function or "") or Unknown()
    for statement in module.parsed.tree.body if module.parsed else ():
        source = statement.module or "" if isinstance(statement, ast.ImportFrom) else ""
        if isinstance(statement, ast.ImportFrom) and source.partition(".")[0] == route.library:
            for path in (f"{source}.{alias.name}" for alias in statement.names):
                if member_at(run, path) is None:
                    raise Misfit(path)
    return function


def member_at(run: Run, path: str) -> Value | None:
    """The module, or the name in a module, that a dotted path leads to in this release."""
    if run.program.sources.find(path):
        return module_files.load(run, path)
    owner, _, name = path.rpartition(".")
    module = module_files.load(run, owner) if owner else None
    if type(module) is not Module or modules.attribute(run, module, name) is None:
        return None
    return modules.resolve(run, path)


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
        return Const(bool(outcome))
    deps = run.assume(Assumption(text))
    return boolean(outcome) if deps is None else Const(False, deps)


_HELPERS = {
    "surely": Builtin("surely", _surely),
    "maybe": Builtin("maybe", _maybe),
    "need": Builtin("need", _need),
}


def _build_once(run: Run, function: Function, arguments: Arguments) -> Value | None:
    from willraise.models.parsers.argparse.building import build_once

    return build_once(run, function, arguments)


def _elsewhere(route: Route, run: Run, function: Function, arguments: Arguments) -> Value:
    calls.new_frame(run, function, arguments)
    try:
        calls.call(run, function_of(run, route), arguments)
    except Raised as raised:
        raised.remote = True
        raise
    run.doubts += 1
    return Unknown(why="made in another process")

"""Lets the engine follow the catalog's routes."""

from __future__ import annotations

from functools import partial

from willraise.catalog.routes import Route, Routes
from willraise.engine.interpreter import calls, conditions
from willraise.engine.objects import attributes
from willraise.engine.values import module_files
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import boolean
from willraise.engine.values.kinds import (
    Builtin,
    Const,
    Function,
    Intercept,
    Unknown,
    Value,
    string_of,
)
from willraise.engine.values.origins import Assumption
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import Run
from willraise.sources import ModuleFile

ROUTE_MODULE = "<route>"


def hooks_for(routes: Routes) -> dict[str, Intercept]:
    """The hooks, by the dotted name of the library function that each is for."""
    hooks: dict[str, Intercept] = dict.fromkeys(routes.parser_builders, _build_once)
    hooks.update({name: partial(_elsewhere, route) for name, route in routes.calls.items()})
    return hooks


def function_of(run: Run, route: Route) -> Value:
    """A route's function. Its program reads what the library itself would."""
    module = module_files.module_of(
        run, ModuleFile(f"{route.library}.{ROUTE_MODULE}", route.program)
    )
    module.members["surely"] = _SURELY
    return attributes.probe(run, module, route.function) or Unknown()


def _surely(run: Run, arguments: Arguments) -> Value:
    """`surely(condition, assumption)`: an unknown condition is taken to be false."""
    condition, text = arguments.get(0) or Unknown(), string_of(arguments.get(1))
    outcome = conditions.truth(run, condition)
    if outcome or text is None:
        return Const(bool(outcome))
    deps = run.assume(Assumption(text))
    return boolean(outcome) if deps is None else Const(False, deps)


_SURELY = Builtin("surely", _surely)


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

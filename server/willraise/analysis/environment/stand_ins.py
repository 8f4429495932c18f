"""Turns the catalog's assumptions into hooks for the engine."""

from __future__ import annotations

import ast
from functools import partial

from willraise.analysis.environment import objects
from willraise.analysis.environment.programs import HELPERS, declines, function_in, helpers
from willraise.analysis.environment.workers import machines
from willraise.catalog.assumptions import Assumptions, Methods, Placeholder, StandIn, Substitute
from willraise.engine.interpreter import calls, snippets
from willraise.engine.loading.modules import Provided
from willraise.engine.values import binding, containers
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.hooks import Answer
from willraise.engine.values.kinds import (
    NOT_IMPLEMENTED,
    Const,
    Function,
    Intercept,
    Table,
    Unknown,
    Value,
    plain,
    with_deps,
)
from willraise.engine.values.origins import NO_DEPS, Assumption
from willraise.engine.values.run import Finished, LibraryPolicy, Run

_HELPERS = HELPERS | objects.HELPERS | helpers(machines.machine)


def intercepts_for(assumptions: Assumptions) -> dict[str, Intercept]:
    """The hooks, by the dotted name of the function that each is for."""
    hooks: dict[str, Intercept] = dict.fromkeys(assumptions.stops, _stop)
    for stand_in in assumptions.stand_ins:
        hooks.update(dict.fromkeys(stand_in.functions, _replacing(stand_in)))
    for placeholder in assumptions.placeholders:
        hooks.update(dict.fromkeys(placeholder.functions, _filling_in(placeholder)))
    return hooks


def policies_of(assumptions: Assumptions) -> dict[str, LibraryPolicy]:
    """How each library that has assumptions is followed."""
    return {
        package: LibraryPolicy(scope.is_vouched, scope.unfollowed, scope.in_full)
        for package, scope in assumptions.scopes.items()
    }


def globals_of(assumptions: Assumptions) -> dict[str, Value]:
    """The shared dicts that are taken to be empty, by their dotted names."""
    return {
        name: Provided(partial(_empty_dict, Assumption(each.assuming)))
        for each in assumptions.empty
        for name in each.tables
    }


def _empty_dict(assumption: Assumption, run: Run) -> Value:
    deps = run.assume(assumption)
    return Unknown(why="a shared table") if deps is None else Table(run.state, dict, {}, deps)


def by_method(tables: list[Methods]) -> dict[tuple[str, str], Assumption]:
    """What is assumed, by the package and the method's name."""
    return {
        (each.package, name): Assumption(each.assuming) for each in tables for name in each.methods
    }


def answers_of(assumptions: Assumptions) -> dict[tuple[str, str], Answer]:
    """Those for the methods that return their one argument."""
    return {
        key: partial(_unchanged, each) for key, each in by_method(assumptions.unchanged).items()
    }


def _unchanged(
    assumption: Assumption, run: Run, method: Unknown, receiver: Value | None, arguments: Arguments
) -> Value | None:
    values = [*arguments.values(), *filter(None, [receiver])]
    deps = run.assume(assumption) if [*map(type, values)] == [Const] else None
    run.doubts += bool(deps)
    return with_deps(values[0], deps) if deps else None


def _stop(run: Run, function: Function, arguments: Arguments) -> Value:
    calls.new_frame(run, function, arguments)
    raise Finished


def _replacing(stand_in: StandIn) -> Intercept:
    def hook(run: Run, function: Function, arguments: Arguments) -> Value | None:
        if stand_in.assuming and run.strict:
            return None
        result = _evaluate(run, stand_in.result, function, arguments)
        if declines(result):
            return None
        if stand_in.assuming is None:
            return result
        assumption = Assumption(stand_in.assuming, placeholder=stand_in.made_up)
        return with_deps(result, run.assume(assumption) or NO_DEPS)

    return hook


def _evaluate(
    run: Run, code: ast.Module | Substitute, function: Function, arguments: Arguments
) -> Value:
    # A call that the real function refuses is refused in its name.
    parameters = calls.new_frame(run, function, arguments).slots
    if isinstance(code, ast.Module):
        return snippets.run_snippet(run, function.scope.module, code, {**_HELPERS, **parameters})
    substitute = function_in(run, code.package, code.program, code.name, _HELPERS)
    if type(substitute) is not Function:
        return NOT_IMPLEMENTED
    return calls.enter(run, calls.new_frame(run, substitute, arguments))


def _filling_in(placeholder: Placeholder) -> Intercept:
    assumption = Assumption(placeholder.assuming, placeholder=True)

    def hook(run: Run, function: Function, arguments: Arguments) -> Value | None:
        positional = binding.signature_of(function.node).positional
        for name in placeholder.parameters:
            position = positional.index(name) if name in positional else None
            given = arguments.get(position, name)
            if given is None or plain(given) is not given or not _is_unknown(given):
                continue
            deps = run.assume(assumption)
            if deps is None:
                return None
            value = Const(placeholder.value, deps)
            changed = arguments.with_args([value if a is given else a for a in arguments.args])
            changed.keywords = {
                k: value if v is given else v for k, v in arguments.keywords.items()
            }
            return calls.call_function(run, function, changed)
        return None

    return hook


def _is_unknown(value: Value) -> bool:
    options = containers.options_of(value)
    return len(options) > 1 or type(value) is Unknown

"""Turns the catalog's assumptions into hooks for the engine."""

from __future__ import annotations

from functools import partial

from willraise.analysis.environment.programs import HELPERS, declines, helpers
from willraise.analysis.environment.workers import machines
from willraise.catalog.assumptions import Assumptions, Methods, Placeholder, StandIn
from willraise.engine.interpreter import calls, snippets
from willraise.engine.values import binding, containers
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.hooks import Answer
from willraise.engine.values.kinds import (
    Const,
    Function,
    Intercept,
    Unknown,
    Value,
    plain,
    with_deps,
)
from willraise.engine.values.origins import NO_DEPS, Assumption
from willraise.engine.values.run import Finished, LibraryPolicy, Run

_HELPERS = HELPERS | helpers(machines.machine)


def intercepts_for(assumptions: Assumptions) -> dict[str, Intercept]:
    """The hooks, by the dotted name of the function that each is for."""
    hooks: dict[str, Intercept] = dict.fromkeys(assumptions.stops, _stop)
    for stand_in in assumptions.stand_ins:
        hooks.update(dict.fromkeys(stand_in.functions, _replacing(stand_in)))
    for placeholder in assumptions.placeholders:
        hooks.update(dict.fromkeys(placeholder.functions, _filling_in(placeholder)))
    return hooks


def policies_of(assumptions: Assumptions) -> dict[str, LibraryPolicy]:
    """A library that has assumptions is followed all the way, since they say where that ends."""
    return {
        package: LibraryPolicy(is_deep=True, unfollowed=unfollowed)
        for package, unfollowed in assumptions.unfollowed.items()
    }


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
        variables = {**_HELPERS, **calls.new_frame(run, function, arguments).slots}
        result = snippets.run_snippet(run, function.scope.module, stand_in.result, variables)
        if declines(result):
            return None
        if stand_in.assuming is None:
            return result
        assumption = Assumption(stand_in.assuming, placeholder=stand_in.made_up)
        return with_deps(result, run.assume(assumption) or NO_DEPS)

    return hook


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

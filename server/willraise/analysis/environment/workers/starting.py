"""Runs a library's program for its workers, which ends the user's operation."""

from __future__ import annotations

from contextlib import suppress
from typing import NoReturn

from willraise.analysis.environment import programs
from willraise.analysis.environment.workers import checkpoints, machines, memory, modules
from willraise.analysis.environment.workers.results import Startup
from willraise.analysis.environment.workers.worker import Worker
from willraise.catalog.routes import Workers
from willraise.engine.interpreter import calls
from willraise.engine.objects import attributes
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import class_of, host_class
from willraise.engine.values.kinds import Const, Unknown, Value, with_deps
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import Finished, OutOfSteps, Run, Stop

WORKER_STEPS = 400_000

_HELPERS = programs.helpers(
    machines.machine,
    modules.as_written,
    modules.keep,
    modules.settle,
    modules.leave_open,
    memory.holds,
    memory.caches,
    memory.counting,
    checkpoints.tensor_names,
    checkpoints.stored_bits,
)


def start(run: Run, workers: Workers, arguments: Arguments) -> NoReturn:
    """Raises what the workers certainly will, or else `Finished`. They have their own budget."""
    state, worker = run.state, Worker()
    outer = run.hook, run.steps, run.limit, run.speculation
    held = state.escaped, state.exposed, state.refreshed, state.kept
    # Other processes get a copy of the configuration, which nothing here has a hold of.
    state.escaped, state.exposed, state.refreshed, state.kept = {}, {}, {}, set()
    run.limit, run.speculation = run.steps + WORKER_STEPS, 0
    try:
        with suppress(OutOfSteps, Stop, RecursionError):
            calls.call(run, function_of(run, workers, "start"), arguments.after(worker.value(run)))
    except Raised as raised:
        # An error that no `raise` states may well come from a stand-in.
        if all(way.explicit or _divides_by_zero(way) for way in (raised, *raised.others)):
            raised.startup = worker.result
            raise
        line = getattr(raised.node, "lineno", 0)
        run.explain(f"not reported: {raised.exception} at {raised.frame.module.name}:{line}")
    finally:
        run.explain(f"the workers took {run.steps - outer[1]} steps")
        run.hook, run.steps, run.limit, run.speculation = outer
        state.escaped, state.exposed, state.refreshed, state.kept = held
    raise Finished(worker.result)


def _divides_by_zero(raised: Raised) -> bool:
    is_librarys = not raised.frame.module.name.endswith(programs.ROUTE_MODULE)
    return is_librarys and class_of(raised.exception) is host_class(ZeroDivisionError)


def follow_up(run: Run, workers: Workers, name: str, startup: object, arguments: Arguments) -> None:
    """Calls a function of the program with what the workers remembered, as keywords."""
    if not isinstance(startup, Startup) or not startup.settings:
        return
    given = Arguments(arguments.args, {key: Const(value) for key, value in startup.settings})
    try:
        with suppress(programs.Misfit):
            calls.call(run, function_of(run, workers, name), given)
    except Raised as raised:
        if raised.explicit:
            raise


def ask_platform(run: Run, workers: Workers, method: Unknown, arguments: Arguments) -> Value | None:
    """Calls a method of the program's `platform()`, which stands for the stated machine."""
    try:
        platform = calls.invoke(run, function_of(run, workers, "platform"))
    except programs.Misfit:
        return None
    own = attributes.probe(run, platform, method.label or "")
    return own and with_deps(calls.call(run, own, arguments), machines.assumed(run))


def function_of(run: Run, workers: Workers, name: str) -> Value:
    return programs.function_in(run, workers.library, workers.program, name, _HELPERS)

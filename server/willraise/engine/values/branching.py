"""Running both ways when it isn't known which is taken."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from willraise.engine.values.frames import NORMAL
from willraise.engine.values.joins import join
from willraise.engine.values.kinds import Union, Value
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import OutOfSteps, Run
from willraise.engine.values.state import Mark


def fork(run: Run, first: Callable[[], int], second: Callable[[], int]) -> int:
    """Runs two arms that return signals. It raises only if both do.

    If they end in different ways, the more abrupt one waits in `state.pending`.
    """
    run.idle_forks += 1
    if run.idle_forks > run.patience:
        raise OutOfSteps
    state = run.state
    mark = state.mark()
    guard, frame, speculation = run.guard, run.frame, run.speculation
    run.speculation += 1
    run.steps += run.fork_steps
    try:
        signal = first()
    except Raised as raised:
        drop(run, raised, mark)
        run.guard, run.frame, run.speculation = guard, frame, speculation
        try:
            return second()
        except Raised as other:
            other.others += (raised, *raised.others)
            raise
    path = state.suspend(mark, signal)
    run.guard = guard
    mark = state.mark()
    try:
        other_signal = second()
    except Raised as raised:
        drop(run, raised, mark)
        run.guard, run.frame, run.speculation = guard, frame, speculation
        state.resume(path)
        return signal
    run.guard, run.speculation = guard, speculation
    if signal == other_signal:
        state.merge(path)
    elif signal > other_signal:
        state.pending.append(path)
    else:
        abrupt = state.suspend(mark, other_signal)
        abrupt.forked = path.forked
        state.pending.append(abrupt)
        state.resume(path)
    return min(signal, other_signal)


def either(run: Run, first: Callable[[], Value], second: Callable[[], Value]) -> Value:
    """Runs two arms that return values, and joins those."""
    results: list[Value] = []
    node = run.node

    def arm(compute: Callable[[], Value]) -> int:
        run.node = node
        results.append(compute())
        return NORMAL

    fork(run, lambda: arm(first), lambda: arm(second))
    return results[0] if len(results) == 1 else join(*results)


def perhaps(run: Run, action: Callable[[], object]) -> None:
    """Runs something that may or may not happen."""

    def arm() -> int:
        action()
        return NORMAL

    fork(run, arm, lambda: NORMAL)


def each_option(run: Run, union: Union, compute: Callable[[Value], Value]) -> Value:
    """Runs `compute` on each option of a union, as alternatives."""
    return any_of(run, union.options, compute)


def any_of(run: Run, options: Sequence[Value], compute: Callable[[Value], Value]) -> Value:
    """Runs `compute` on each of `options`, as alternatives."""
    run.step()
    if len(options) == 1:
        return compute(options[0])
    return either(run, lambda: compute(options[0]), lambda: any_of(run, options[1:], compute))


def drop(run: Run, raised: Raised, mark: Mark) -> None:
    """Ends a path that raised while another goes on. An enclosing `try` may still catch it."""
    path = run.state.suspend(mark)
    raised.__traceback__ = None
    if run.on_drop is not None:
        run.on_drop(raised)
    if run.catches:
        run.dropped.append((raised, path.delta))


def settle(run: Run, base: int, signal: int, ended: int | Raised) -> int | Raised:
    """Brings back the paths after `pending[base]` that end in `signal`, where that leads.

    `ended` is how the current path got here. The result is how the path that goes on ends:
    NORMAL if any path arrives, since arriving is what the signal was for.
    """
    state = run.state
    arrived = ended in (signal, NORMAL)
    while True:
        index = len(state.pending) - 1
        while index >= base and state.pending[index].signal != signal:
            index -= 1
        if index < base:
            return NORMAL if arrived else ended
        path = state.pending[index]
        if arrived:
            state.merge(state.pending.pop(index))
            continue
        if isinstance(ended, Raised):
            drop(run, ended, path.mark)
        else:
            state.pending.append(state.suspend(path.mark, ended))
        state.resume(state.pending.pop(index))
        arrived = True

"""Makes the user's calls into libraries, each apart from the rest of the run.

Such a call sees only what its shape describes, so its outcome serves for any other unit, file,
fix or keystroke. A call goes the same way whether or not it is then remembered.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from willraise.engine.effects import forgetting, skipping
from willraise.engine.interpreter import budgets, calls
from willraise.engine.reuse import records
from willraise.engine.reuse.call_shapes import CallShape, TooRich
from willraise.engine.reuse.raises import Raise
from willraise.engine.reuse.records import Ending, Recorder
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import Bound, Box, Class, Function, Instance, Unknown, Value
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import OutOfSteps, Run, Stop

COSTLY_STEPS = 2_500
"""A raise that comes sooner is not remembered, and keeps what the call did on the way."""


def call(run: Run, callee: Value, arguments: Arguments) -> Value:
    """`calls.call`, for a call written by the user."""
    if run.nesting or not _is_library_code(run, callee):
        return calls.call(run, callee, arguments)
    with budgets.library_call(run) if run.library_steps > 0 else nullcontext():
        if not budgets.is_blind(run, callee, arguments):
            return _call(run, callee, arguments)
        steps = budgets.BLIND_LIBRARY_STEPS
        result = calls.within(run, steps, lambda: _call(run, callee, arguments))
        return result or calls.give_up(run, callee, arguments)


def _call(run: Run, callee: Value, arguments: Arguments) -> Value:
    if not _is_outermost(run.frame):
        return calls.call(run, callee, arguments)
    try:
        shape = CallShape(run, callee, arguments)
    except TooRich:
        return calls.call(run, callee, arguments)
    with _apart(run, shape):
        ending = records.recall(run, shape) or _evaluate(run, callee, arguments, shape)
    if isinstance(ending, Value):
        return ending
    if run.steps > run.limit or isinstance(ending, OutOfSteps):
        raise OutOfSteps
    if isinstance(ending, Stop):
        raise type(ending)(*ending.args)
    # The call may have changed its arguments on the way. However much is lost, the raise stands.
    depth, run.depth = run.depth, 0
    forgetting.forget_all(run, (*arguments.values(), getattr(callee, "receiver", Unknown())))
    run.depth = depth
    raise ending.again(run, list(shape.written))


@contextmanager
def _apart(run: Run, shape: CallShape) -> Iterator[None]:
    """Hides from a call all that it isn't given. Unknown code in it affects the rest afterwards."""
    state, given = run.state, [each for each in shape.objects if isinstance(each, Box)]
    kept = state.escaped, state.exposed, state.refreshed
    state.escaped, state.exposed, state.refreshed = (
        {box: None for box in given if box in boxes} for boxes in kept
    )
    outer = run.too_costly, run.receiver, run.released, run.depth, run.assumed, run.unknown_calls
    run.too_costly, run.receiver, run.released, run.depth = set(), None, 0, 0
    run.assumed, run.unknown_calls, crowded = set(), 0, len(state.crowded)
    try:
        yield
    finally:
        inner, assumed = (state.escaped, state.exposed, state.refreshed), run.assumed
        has_run_unknown_code = run.unknown_calls > 0
        state.escaped, state.exposed, state.refreshed = kept
        run.too_costly, run.receiver, run.released, run.depth, run.assumed, run.unknown_calls = (
            outer
        )
        run.assumed |= assumed
        del state.crowded[crowded:]
        for boxes in kept[1:]:
            for box in given:
                boxes.pop(box, None)
        if has_run_unknown_code:
            depth, run.depth = run.depth, 0
            skipping.after_unknown_code(run)
            run.depth = depth
        for boxes, more in zip(kept, inner, strict=True):
            boxes.update(more)


def _evaluate(run: Run, callee: Value, arguments: Arguments, shape: CallShape) -> Value | Ending:
    state, frame, node, guard, before = run.state, run.frame, run.node, run.guard, run.steps
    pending, catches, compared = len(state.pending), len(run.catches), len(run.comparisons)
    speculation, shared, doubts = run.speculation, set(state.originals), run.doubts
    escapes = dict(state.escaped), dict(state.exposed), dict(state.refreshed)
    with Recorder(run, shape) as recorder:
        try:
            result = calls.call(run, callee, arguments)
        except (Raised, Stop, OutOfSteps) as problem:
            if isinstance(problem, Raised) and run.steps - before < COSTLY_STEPS:
                raise
            # What follows must not be able to tell this call from a replay of it.
            del state.pending[pending:], run.catches[catches:]
            state.suspend(recorder.mark)
            state.restore_shared(keep=shared)
            state.escaped, state.exposed, state.refreshed = escapes
            run.frame, run.node, run.guard, run.speculation = frame, node, guard, speculation
            run.doubts, run.unknown_calls = doubts + 1, 1
            comparisons = run.comparisons[compared:]
            del run.comparisons[compared:]
            problem.__traceback__ = problem.__context__ = None
            ending: Ending = (
                Raise(problem, comparisons, [*shape.written], frame, guard)
                if isinstance(problem, Raised)
                else problem
            )
            recorder.ended(ending)
            return ending
        del run.comparisons[compared:]
        recorder.returned(result)
        return result


def _is_library_code(run: Run, callee: Value) -> bool:
    if type(callee) is Bound:
        callee = callee.function
    if type(callee) is Instance:
        callee = callee.cls
    scope = callee.scope if type(callee) is Function or type(callee) is Class else None
    if scope is None or scope.module.users or scope.checked:
        return False
    return run.checker is None or not budgets.is_own(run.checker.module, scope.module)


def _is_outermost(frame: Frame | None) -> bool:
    """Whether no library is waiting for the call."""
    while frame is not None and (frame.module.users or frame.checked):
        frame = frame.caller
    return frame is None

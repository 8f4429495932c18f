"""`try` statements, and which exceptions they catch."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from willraise.base.facts import fact
from willraise.engine.effects import forgetting
from willraise.engine.interpreter import expressions, names, statements
from willraise.engine.objects import inheritance
from willraise.engine.syntax import identities
from willraise.engine.syntax.nodes import statements_in
from willraise.engine.values import branching, containers
from willraise.engine.values.builtin_classes import host_class
from willraise.engine.values.frames import Frame, Guard
from willraise.engine.values.joins import join_all, join_slot
from willraise.engine.values.kinds import CONTENT, Class, Module, Unknown, Value
from willraise.engine.values.origins import NO_DEPS
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import Catch, Run
from willraise.engine.values.state import Delta, Mark, Path, Slot

CATCHES = "<catches>"
"""The slot in which a model's context manager names the exception classes that it swallows."""

_EXITS = frozenset(
    {"sys.exit", "os._exit", "builtins.exit", "builtins.quit", "builtins.SystemExit"}
)
_FAILURES = frozenset({"os.abort", "pytest.fail"})
_SKIPS = frozenset({"unittest.SkipTest", "unittest.case.SkipTest"})
_MAX_VERSIONS = 6


def matches(run: Run, raised: Raised, wanted: Value) -> bool | None:
    """Whether `except wanted` catches the exception."""
    if raised.remote:
        return False
    outcomes = {inheritance.is_instance(run, r.exception, wanted) for r in (raised, *raised.others)}
    return outcomes.pop() if len(outcomes) == 1 else None


def is_handled(run: Run, raised: Raised, catches: Sequence[Catch]) -> bool:
    """Whether one of `catches` may recover from the exception."""
    replaced = False
    for catch in reversed(catches):
        for wanted, recovers in catch.clauses():
            match = None if replaced else matches(run, raised, wanted)
            if match is not False and recovers and not raised.remote:
                return True
            if match:
                replaced = True
                break
    return False


def outcomes(
    run: Run,
    action: Callable[[], Value],
    caught: tuple[type[BaseException] | Class, ...],
    fallback: Callable[[], Value],
    doubts: bool = True,
) -> list[Value]:
    """`try: action() except caught: fallback()`, with one result for each way that it can go.

    It is meant for actions that write nothing that matters before they raise. Without `doubts`,
    only what is seen to raise counts, and not what unknown code might.
    """
    wanted = containers.make_tuple(
        run, (c if isinstance(c, Class) else host_class(c) for c in caught)
    )
    frame, node, guard, speculation = run.frame, run.node, run.guard, run.speculation
    doubted, dropped = run.doubts, len(run.dropped)
    run.catches.append(Catch(lambda: [(wanted, True)]))
    result: Value | None
    try:
        result = action()
    except Raised as raised:
        run.frame, run.node, run.guard, run.speculation = frame, node, guard, speculation
        match = matches(run, raised, wanted)
        if match is False:
            if not (doubts and run.doubts != doubted) and not _take(run, dropped, wanted):
                raise
            run.doubts += 1
        result = None
    finally:
        run.catches.pop()
    possible = _take(run, dropped, wanted) or (doubts and run.doubts != doubted)
    if result is None:
        return [fallback()]
    results = [result]
    if possible:
        branching.perhaps(run, lambda: results.append(fallback()))
    return results


def attempt(
    run: Run,
    action: Callable[[], Value],
    caught: tuple[type[BaseException] | Class, ...],
    fallback: Callable[[], Value],
    doubts: bool = True,
) -> Value:
    """The `outcomes`, joined."""
    return join_all(outcomes(run, action, caught, fallback, doubts))


def execute_try(run: Run, node: ast.Try | ast.TryStar, frame: Frame) -> int:
    """Runs a `try` statement."""
    if not node.finalbody:
        return _try_except(run, node, frame)
    state = run.state
    base, speculation = len(state.pending), run.speculation
    ended: int | Raised
    try:
        ended = _try_except(run, node, frame)
    except Raised as raised:
        ended = raised
        run.frame, run.speculation = frame, speculation
    if frame.stops_at_yield:
        return _end(ended)
    if any(isinstance(s, ast.Return) for s in statements_in(node.finalbody)):
        run.doubts += 1
    for path in state.pending[base:]:
        _finalise(run, node, frame, path)
    return statements.execute_block(run, node.finalbody, frame) or _end(ended)


class Clause(NamedTuple):
    """One way of catching: which classes, whether it recovers, and its block."""

    wanted: Callable[[], Value]
    recovers: bool
    enter: Callable[[Raised], int]


def guarded(
    run: Run,
    frame: Frame,
    body: Callable[[], int],
    clauses: list[Clause],
    orelse: Callable[[], int],
) -> int:
    """Runs a block under some clauses, and then `orelse` if it ended normally."""
    state = run.state
    mark, base = state.mark(), len(state.pending)
    guard, speculation, doubted, first = run.guard, run.speculation, run.doubts, len(run.dropped)
    run.catches.append(Catch(lambda: [(c.wanted(), c.recovers) for c in clauses]))
    ended: int | Raised
    try:
        ended = body()
    except Raised as raised:
        ended = raised
        run.frame, run.guard, run.speculation = frame, guard, speculation
    finally:
        run.catches.pop()

    def main() -> int:
        if isinstance(ended, Raised):
            return _dispatch(run, ended, clauses)
        return ended or orelse()

    deltas = [delta for _, delta in run.dropped[first:]]
    doubtful = run.doubts != doubted
    others = []
    for clause in clauses if doubtful or deltas else ():
        if clause.recovers or frame.checked:
            wanted = clause.wanted()
            interrupt = wanted is host_class(KeyboardInterrupt) and not frame.checked
            if _take(run, first, wanted) or (doubtful and not interrupt):
                others.append((clause, wanted))
    if not run.catches:
        run.dropped.clear()
    if not others:
        return main()
    smeared = _smeared(run, mark, deltas + [path.delta for path in state.pending[base:]])

    def enter(clause: Clause, wanted: Value) -> int:
        for (box, key), value in smeared.items():
            state.write(box, key, value)
        run.guard = Guard(guard, frame, ast.Pass(), None, NO_DEPS)
        exception = Unknown(cls=wanted if type(wanted) is Class else None, why="an exception")
        exception.exact = False
        return clause.enter(Raised(run, exception))

    otherwise: Callable[[], int] = partial(enter, *others[-1])
    for other in reversed(others[:-1]):
        otherwise = partial(branching.fork, run, partial(enter, *other), otherwise)
    return branching.fork(run, main, otherwise)


def _end(ended: int | Raised) -> int:
    if isinstance(ended, Raised):
        raise ended
    return ended


def _finalise(run: Run, node: ast.Try | ast.TryStar, frame: Frame, path: Path) -> None:
    """Runs the `finally` block on a path that left the `try` by a jump."""
    state = run.state
    current = state.suspend(path.mark)
    state.resume(path)
    checked, frame.checked = frame.checked, False
    branching.perhaps(run, lambda: statements.execute_block(run, node.finalbody, frame))
    frame.checked = checked
    finished = state.suspend(path.mark)
    path.delta = {**path.delta, **finished.delta}
    state.resume(current)


def _try_except(run: Run, node: ast.Try | ast.TryStar, frame: Frame) -> int:
    def body() -> int:
        return statements.execute_block(run, node.body, frame)

    if not node.handlers:
        return body()
    clauses = [_clause(run, handler, frame) for handler in node.handlers]
    return guarded(
        run, frame, body, clauses, lambda: statements.execute_block(run, node.orelse, frame)
    )


def _clause(run: Run, handler: ast.ExceptHandler, frame: Frame) -> Clause:
    def wanted() -> Value:
        if handler.type is None:
            return host_class(BaseException)
        checked, frame.checked = frame.checked, False
        try:
            return expressions.evaluate(run, handler.type, frame)
        except Raised:
            return Unknown()
        finally:
            frame.checked = checked

    def enter(raised: Raised) -> int:
        if handler.name is not None:
            names.write(run, frame, handler.name, raised.exception)
        outer, run.handling = run.handling, raised
        try:
            return statements.execute_block(run, handler.body, frame)
        finally:
            run.handling = outer

    return Clause(wanted, recovers(frame.module, handler), enter)


@fact
def recovers(module: Module, handler: ast.ExceptHandler) -> bool:
    """Whether a handler can end in another way than by raising or exiting with a failure."""
    return _recovers(module, handler.body)


def _recovers(module: Module, body: list[ast.stmt]) -> bool:
    if any(isinstance(s, ast.Return | ast.Break | ast.Continue) for s in statements_in(body)):
        return True
    last = body[-1]
    if isinstance(last, ast.If):
        return not last.orelse or _recovers(module, last.body) or _recovers(module, last.orelse)
    value = last.exc if isinstance(last, ast.Raise) else getattr(last, "value", None)
    names = identities.dotted_names(module, getattr(value, "func", value)) if value else set()
    if names & _EXITS:
        status = next(iter(getattr(value, "args", ())), ast.Constant(None))
        return isinstance(status, ast.Constant) and not status.value
    return bool(names & _SKIPS) if isinstance(last, ast.Raise) else not names & _FAILURES


def _dispatch(run: Run, raised: Raised, clauses: list[Clause]) -> int:
    for index, clause in enumerate(clauses):
        match = matches(run, raised, clause.wanted())
        if match:
            return clause.enter(raised)
        if match is None:
            rest = clauses[index + 1 :]
            otherwise = partial(_dispatch, run, raised, rest)
            return branching.fork(run, partial(clause.enter, raised), otherwise)
    raise raised


def _take(run: Run, first: int, wanted: Value) -> bool:
    """Whether a dropped path since `first` may be caught. Those that surely are, are removed."""
    if len(run.dropped) == first:
        return False
    found = False
    kept = []
    for entry in run.dropped[first:]:
        match = matches(run, entry[0], wanted)
        found |= match is not False
        if not match:
            kept.append(entry)
    run.dropped[first:] = kept
    return found


def _smeared(run: Run, mark: Mark, deltas: list[Delta]) -> Delta:
    """For each slot written since `mark`, a content that stands for all that it has held."""
    state = run.state
    versions: dict[Slot, dict[int, Any]] = {}
    earlier = [((box, key), old) for box, key, old in state.trail[mark.length :]]
    for slot, value in (*earlier, *(item for delta in deltas for item in delta.items())):
        if state.existed_at(slot[0], mark):
            versions.setdefault(slot, {})[id(value)] = value
    smeared: Delta = {}
    for (box, key), held in versions.items():
        value = box.slots.get(key)
        if key == CONTENT and len(held) > _MAX_VERSIONS:
            smeared[box, key] = forgetting.unknown_content(box)
            continue
        for version in held.values():
            value = join_slot(box, key, version, value)
        smeared[box, key] = value
    return smeared

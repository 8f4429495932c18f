"""Remembers the answers of a library's one-line tests, such as `is_optional(hint)`.

Code that sets a library up asks them about the same few classes thousands of times. An answer that
is recalled costs the steps that it first did, so no budget can tell the difference.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable
from typing import NamedTuple

from willraise.base.facts import fact
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import (
    CONTENT,
    Box,
    Class,
    Const,
    Function,
    Instance,
    Module,
    Seq,
    Table,
    TypeForm,
    Unknown,
    Value,
)
from willraise.engine.values.memo import Topic
from willraise.engine.values.run import MAX_DEPTH, Run
from willraise.sources.parsing.outline import body_of

_MOST_STEPS = 100
_MOST_ELEMENTS = 8
_BYTES = 500


class _Answer(NamedTuple):
    result: Const
    steps: int
    doubts: int


_ANSWERS: Topic[_Answer] = Topic()


def ask(run: Run, frame: Frame, enter: Callable[[Run, Frame], Value]) -> Value:
    """The result of `enter`, which runs a function in its frame for a shared evaluation."""
    assert frame.function is not None
    function, namespace, memo = frame.function, frame.module.namespace, run.program.memo
    if (
        not _is_test(function)
        or namespace is None
        or namespace.is_running
        or not _is_undisturbed(run)
    ):
        return enter(run, frame)
    question = _question(run, frame)
    if question is None:
        return enter(run, frame)
    if (known := memo.get(_ANSWERS, (function, question))) and run.steps + known.steps <= run.limit:
        run.steps += known.steps
        run.doubts += known.doubts
        return known.result
    steps, doubts, traces = run.steps, run.doubts, _traces(run, frame)
    earlier, run.assumed = run.assumed, set()
    try:
        result = enter(run, frame)
        is_clean = not run.assumed and _is_undisturbed(run) and traces == _traces(run, frame)
    finally:
        run.assumed |= earlier
    is_switch = type(result) is Const and type(result.value) is bool and not result.deps
    if is_clean and is_switch and run.steps - steps <= _MOST_STEPS:
        assert type(result) is Const
        answer = _Answer(result, run.steps - steps, run.doubts - doubts)
        memo.put(_ANSWERS, (function, question), answer, _BYTES)
    return result


def _is_test(function: Function) -> bool:
    """Whether it is a library's top-level function that only returns an expression."""
    scope, node = function.scope, function.node
    if scope.local or scope.cls or scope.module.users or isinstance(node, ast.Lambda):
        return False
    return _is_one_line(scope.module, node)


@fact
def _is_one_line(module: Module, node: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    *before, last = body_of(node)
    return all(map(_is_docstring, before)) and type(last) is ast.Return


def _is_docstring(statement: ast.stmt) -> bool:
    return type(statement) is ast.Expr and type(statement.value) is ast.Constant


def _is_undisturbed(run: Run) -> bool:
    """Whether the run has changed nothing that a function could read without being given it."""
    return not run.state.originals and not run.environ.slots[CONTENT] and run.depth < MAX_DEPTH // 2


def _traces(run: Run, frame: Frame) -> tuple[object, ...]:
    """All else that a call could leave behind."""
    contents = [each.slots.get(CONTENT) for each in frame.slots.values() if isinstance(each, Box)]
    return (
        len(run.dropped),
        len(run.state.escaped),
        len(run.notes.values),
        len(run.too_costly),
        contents,
    )


def _question(run: Run, frame: Frame) -> Hashable | None:
    """Describes arguments that are fixed things, and at most one small collection of such."""
    parts: list[Hashable] = [run.fork_steps]
    has_collection = False
    for value in frame.slots.values():
        if type(value) is Seq or type(value) is Table:
            if has_collection or value.deps or not run.state.owns(value):
                return None
            has_collection = True
            part = _collection(run, value)
        else:
            part = _fixed(run, value)
        if part is None:
            return None
        parts.append(part)
    return tuple(parts)


def _collection(run: Run, box: Seq | Table) -> Hashable | None:
    if type(box) is Seq:
        elements, kind = box.items, (box.kind, box.shuffled)
    else:
        assert type(box) is Table
        entries = box.entries.values()
        if box.kind is dict or not all(entry.certain for entry in entries):
            return None
        elements, kind = tuple(entry.key for entry in entries), (box.kind, True)
    if len(elements) > _MOST_ELEMENTS:
        return None
    parts = [_fixed(run, element) for element in elements]
    return None if None in parts else (kind, *parts)


def _fixed(run: Run, value: Value) -> Hashable | None:
    if type(value) is Class or type(value) is Instance:
        return None if run.state.owns(value) else value
    if value.deps:
        return None
    if type(value) is TypeForm:
        parts = (value.origin, *value.args)
        return value if all(_fixed(run, part) is not None for part in parts) else None
    if type(value) is Const and (value.value is None or type(value.value) in (str, int, bool)):
        return (type(value.value).__name__, value.value)
    return value if type(value) is Unknown and value.name and not value.aliases else None

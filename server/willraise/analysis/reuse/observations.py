"""Keeps what an observer learnt from a call, for as long as the call is given the same values."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from typing import NamedTuple

from willraise.engine.reuse.call_shapes import CallShape, TooRich
from willraise.engine.syntax.file_text import FileText
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.hooks import Observer
from willraise.engine.values.kinds import Value
from willraise.engine.values.memo import Topic
from willraise.engine.values.notes import FOLDERS, MACHINE
from willraise.engine.values.run import Program, Run


class _Seen(NamedTuple):
    observer: Observer
    words: dict[str, bool]


_SEEN: Topic[_Seen] = Topic()
_BYTES = 1_000_000
"""An observer may hold on to the frames of a whole call."""


class CachedObserver:
    """Passes calls on to an observer, unless an earlier one has seen the call that it is after."""

    def __init__(
        self, program: Program, call: ast.Call, observer: Observer, question: Hashable
    ) -> None:
        self._memo = program.memo
        self._call = call
        self._observer = observer
        self._question = question
        self._keys: list[Hashable | None] = []
        self._text: FileText | None = None
        self._earlier: Observer | None = None

    def __call__(self, run: Run, node: ast.Call, callee: Value, arguments: Arguments) -> None:
        if run.checker is not None and is_same_call(node, self._call):
            key, text = self._key(run, callee, arguments), run.checker.text
            self._keys.append(key)
            self._text = text
            seen = self._memo.get(_SEEN, key)
            if seen and all((word in text) == answer for word, answer in seen.words.items()):
                self._earlier = seen.observer
        if self._earlier is None:
            self._observer(run, node, callee, arguments)

    def informed(self) -> Observer:
        """The observer that has seen the call. It is asked for once evaluation is over."""
        if self._earlier is not None:
            return self._earlier
        text = self._text
        if text and len(self._keys) == 1 and self._keys[0]:
            words = {word: word in text for word in tuple(text.asked)}
            self._memo.put(_SEEN, self._keys[0], _Seen(self._observer, words), _BYTES)
        return self._observer

    def _key(self, run: Run, callee: Value, arguments: Arguments) -> Hashable | None:
        """None for a call that may be made again, or that can't be described."""
        assert run.checker is not None
        if self._keys or run.checker.loops or run.frame.host or run.catches or run.handling:
            return None
        try:
            shape = CallShape(run, callee, arguments)
        except TooRich:
            return None
        exactly = shape.with_inputs(range(len(shape.inputs)))
        where = run.notes.get(FOLDERS), run.notes.get(MACHINE)
        return (self._question, exactly, where, run.frame.function is None)


def is_same_call(first: ast.AST | None, second: ast.Call) -> bool:
    """Whether a node is a given call, though it may be from another parse of the text."""
    return isinstance(first, ast.Call) and all(
        getattr(first, field) == getattr(second, field)
        for field in ("lineno", "col_offset", "end_lineno", "end_col_offset")
    )

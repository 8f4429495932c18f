"""The call hook by which remembered work is used."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from willraise.engine.reuse import library_calls, one_line_tests
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.frames import Frame
from willraise.engine.values.hooks import CallHook
from willraise.engine.values.kinds import Unknown, Value
from willraise.engine.values.run import Run


@dataclass(frozen=True)
class ReusingHook(CallHook):
    """Follows every call that hasn't been made before."""

    @property
    def only_confirms(self) -> bool:
        return False

    def for_shared_code(self) -> CallHook:
        return self

    def call(self, run: Run, callee: Value, arguments: Arguments) -> Value:
        return library_calls.call(run, callee, arguments)

    def answer(
        self, run: Run, method: Unknown, receiver: Value | None, arguments: Arguments
    ) -> Value | None:
        ask = run.program.answers.get((run.frame.module.package, method.label or ""))
        return ask(run, method, receiver, arguments) if ask else None

    def pass_over(self, run: Run, frame: Frame, arguments: Arguments) -> Value | None:
        return None

    def enter_shared(self, run: Run, frame: Frame, enter: Callable[[Run, Frame], Value]) -> Value:
        return one_line_tests.ask(run, frame, enter)

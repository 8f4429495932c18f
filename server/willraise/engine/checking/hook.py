"""The call hook by which a check passes over the calls that can tell it nothing."""

from __future__ import annotations

from dataclasses import dataclass

from willraise.engine.checking.raise_paths import RaisePath
from willraise.engine.effects import skipping
from willraise.engine.interpreter import calls
from willraise.engine.reuse.hook import ReusingHook
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.frames import Frame
from willraise.engine.values.hooks import CallHook
from willraise.engine.values.kinds import Value
from willraise.engine.values.run import Run

ASIDE_STEPS = 100
"""The budget of a call beside the path. Past it, the call is taken to change all that it gets."""


@dataclass(frozen=True)
class CheckingHook(ReusingHook):
    """Passes over what lies beside the path to known raises."""

    raise_path: RaisePath | None = None

    @property
    def only_confirms(self) -> bool:
        return self.raise_path is not None

    def for_shared_code(self) -> CallHook:
        return ReusingHook()

    def pass_over(self, run: Run, frame: Frame, arguments: Arguments) -> Value | None:
        function, path = frame.function, self.raise_path
        assert function is not None
        if path is None or not path.passes_by(function, arguments):
            return None
        matters = path.uses_objects or not run.frame.checked
        result = (
            calls.within(run, ASIDE_STEPS, lambda: calls.enter(run, frame)) if matters else None
        )
        return result or skipping.skip(run, function, arguments, "beside the path", everything=True)

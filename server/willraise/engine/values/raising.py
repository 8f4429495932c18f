"""A path that ends in an exception."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from willraise.base.findings import Kind
from willraise.engine.values.builtin_classes import host_class
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import Class, Const, Instance, Module, Seq, Value
from willraise.engine.values.origins import NO_DEPS, Deps

if TYPE_CHECKING:
    from willraise.engine.values.run import Run


class Raised(Exception):
    """The analysed code raises `exception`. It travels as an exception of the host."""

    kind: Kind | None = None
    subject: str | None = None
    """The keyword, parameter or imported name that the error is about."""
    candidates: tuple[str, ...] = ()
    """The names that would have been accepted in place of `subject`."""
    owner: Value | None = None
    """What lacks the attribute `subject`."""
    declared: tuple[Frame, ast.AST] | None = None
    """The signature or field that is violated, which serves as the site if there is no `raise`."""
    detail: object = None
    """Whatever else the model that raised it knows of the mistake."""
    startup: object = None
    """If it is raised in a library's workers, what has been worked out about them."""
    lacking: Module | Class | Instance | None = None
    """The shared object that doesn't have the attribute `subject`."""
    explicit = False
    """Whether it comes from a `raise` or `assert` statement."""
    remote = False
    """Whether it happens in another process, out of reach of the caller's handlers."""
    cause: Raised | None = None
    """The exception that was being handled, or that a model wrapped in this one."""
    others: tuple[Raised, ...] = ()
    """What the other arms of an unknown branch raise."""

    def __init__(self, run: Run, exception: Value, deps: Deps = NO_DEPS) -> None:
        super().__init__(exception)
        self.exception = exception
        self.deps = deps
        """What the operands that caused it rest on."""
        self.frame = run.frame
        self.node = run.node
        self.guard = run.guard
        if run.handling is not None:
            self.cause = run.handling

    def chain(self) -> Iterator[Raised]:
        """This exception and its causes, outermost first."""
        raised: Raised | None = self
        while raised is not None:
            yield raised
            raised = raised.cause


def error(run: Run, cls: type[BaseException] | Class, message: str, deps: Deps = NO_DEPS) -> Raised:
    """An exception for the engine or a model to raise. `deps` are those of the values to blame."""
    exception = Instance(run.state, cls if isinstance(cls, Class) else host_class(cls))
    exception.slots["args"] = Seq(run.state, tuple, (Const(message, deps),))
    return Raised(run, exception, deps)

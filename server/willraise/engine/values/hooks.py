"""What later layers give a run, so that evaluation calls them without importing them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias

from willraise.engine.syntax.file_text import FileText
from willraise.engine.syntax.summaries import Import
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import Class, Module, Unknown, Value
from willraise.engine.values.run import Run

Observer: TypeAlias = Callable[[Run, ast.Call, Value, Arguments], None]
"""Sees each call in a checked frame just before it is made."""
ReturnObserver: TypeAlias = Callable[[Run, ast.expr, Value], None]
"""Sees each value that a checked frame returns."""
Answer: TypeAlias = Callable[[Run, Unknown, Value | None, Arguments], Value | None]
"""Given an unknown method and any receiver, has the result of the call. None leaves it unknown."""


class Missing(Protocol):
    """Answers for the libraries that have no source. Either method may raise `Raised`."""

    def call(self, run: Run, callee: Unknown, arguments: Arguments) -> Value | None:
        """The result of calling an unknown that has a name; None to leave it unknown."""

    def imported(self, run: Run, path: str) -> None:
        """Sees the user's import of a module or name that was not found."""


class CallHook(Protocol):
    """Where a call can be answered without being followed. Equal hooks answer alike."""

    @property
    def only_confirms(self) -> bool:
        """Whether the run is after raises that are known already, and nothing else."""

    def for_shared_code(self) -> CallHook:
        """The hook of a run that evaluates a library's statement on this one's behalf."""

    def call(self, run: Run, callee: Value, arguments: Arguments) -> Value:
        """Makes a call that is written in one of the user's modules."""

    def answer(
        self, run: Run, method: Unknown, receiver: Value | None, arguments: Arguments
    ) -> Value | None:
        """The result of calling something unknown, if it can be told all the same."""

    def pass_over(self, run: Run, frame: Frame, arguments: Arguments) -> Value | None:
        """The result of the call that `frame` is for, or None if it is to be followed."""

    def enter_shared(self, run: Run, frame: Frame, enter: Callable[[Run, Frame], Value]) -> Value:
        """The result of `enter`, which runs a function's body for shared code."""


class Lookups(Protocol):
    """Evaluates the shared names that a trace meets."""

    def member(self, run: Run, cls: Class, name: str, after: Class | None) -> Value | None:
        """A class's member, unbound."""

    def name(self, run: Run, holder: Frame | Module | Unknown, name: str) -> Value:
        """A frame's variable, or an attribute of a module or of something that has no source."""

    def imported(self, run: Run, importer: Module, binding: Import) -> Value:
        """What an import binds."""


class Watcher(Protocol):
    """Runs the statements and operations of checked frames, and collects their failures."""

    module: Module
    text: FileText
    failures: list[Any]
    loops: int
    """How many loops enclose the current statement."""
    succeeded: set[ast.AST]
    """The operations that were seen not to raise."""
    on_return: ReturnObserver | None = None

    def execute(self, statement: ast.stmt, frame: Frame, is_last: bool) -> int:
        """Runs a statement, which may be the last of its block, and returns how it ends."""

    def perform(
        self, node: ast.AST, frame: Frame, action: Callable[[], Value], values: Sequence[Value] = ()
    ) -> Value:
        """Runs an operation other than a call, whose operands are `values`."""

    def call(self, node: ast.expr, frame: Frame, callee: Value, arguments: Arguments) -> Value:
        """Runs a call."""

    def call_in_helper(
        self, node: ast.Call, frame: Frame, callee: Value, arguments: Arguments
    ) -> Value:
        """Runs a call in a function of the user's that the checked code has called."""

    def note_element(self, whole: Value, position: int, element: Value) -> None:
        """Hears that a value was unpacked from an unknown one."""

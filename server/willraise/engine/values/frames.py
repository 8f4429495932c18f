"""Scopes, and the conditions that led to the current point."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from willraise.base.facts import Fact
from willraise.engine.syntax.bindings import Bindings
from willraise.engine.values.kinds import Box, Class, Function, Module, Seq, Value
from willraise.engine.values.origins import NO_DEPS, Deps, Written, thinned

if TYPE_CHECKING:
    from willraise.engine.values.run import Run
    from willraise.engine.values.state import State

RESULT = "<result>"
"""The slot that holds what a function returns."""

NORMAL, CONTINUE, BREAK, RETURN = range(4)
"""How a statement ends, from least to most abrupt."""
_ORIGIN: Fact[Deps] = Fact()


class Frame(Box):
    """The variables of one function call, class body, comprehension or module."""

    local = True
    """Whether the variables are a function's, which inner scopes can see."""
    checked = False
    """Whether a raise from an operation in this frame is a finding."""
    function: Function | None = None
    cls: Class | None = None
    """The class whose body holds the code, for `super()`."""
    prefix = ""
    """The start of the qualified name of what is defined here."""
    caller: Frame | None = None
    call_node: ast.AST | None = None
    """Where `caller` was when it made the call."""
    namespace: Namespace | None = None
    position = 0
    """The statement of the lazy `namespace` that this frame evaluates."""
    redirects: dict[str, Box] | None = None
    """Where the names declared global or nonlocal live."""
    unused: ast.expr | None = None
    """The latest expression that is a statement of its own, so that its result is dropped."""
    yielded: Seq | None = None
    stops_at_yield = False
    host: Frame | None = None
    """For a comprehension, the scope around it, where `:=` binds."""

    def __init__(
        self, state: State | None, module: Module, parent: Frame | None, slots: dict[str, Any]
    ) -> None:
        Box.__init__(self, state, slots)
        self.module = module
        self.parent = parent
        """The enclosing scope."""

    def inner(self, state: State) -> Frame:
        """A scope inside this one that is part of the same call, as a comprehension's is."""
        frame = Frame(state, self.module, self, {})
        frame.host = self.host or self
        frame.checked = self.checked
        frame.function = self.function
        frame.cls = self.cls
        frame.prefix = self.prefix
        frame.caller = self.caller
        frame.call_node = self.call_node
        return frame

    @property
    def class_name(self) -> str:
        """The name of the class whose body holds the code, by which private names are mangled."""
        return self.cls.name if self.cls is not None else ""

    @property
    def is_eager_module(self) -> bool:
        """Whether it runs a module from top to bottom, and so holds its globals."""
        return not self.local and self.parent is None and not self.namespace and not self.cls

    def enclosing(self) -> Frame | None:
        """The frame whose variables a function defined here sees; None for a lazy module's."""
        frame: Frame | None = self
        while frame is not None and not frame.local and not frame.is_eager_module:
            frame = frame.parent
        return frame

    def origin(self, node: ast.AST, value: object) -> Deps:
        """The deps of what is written at `node`: none in a library."""
        module = self.module
        if not (self.checked or module.users) or module.parsed is None:
            return NO_DEPS
        deps = module.facts.get(_ORIGIN, node)
        if deps is None:
            written = Written((module.parsed, node), value)
            deps = module.facts.put(_ORIGIN, frozenset({written}), node)
        return deps


class Namespace(ABC):
    """A module's or a class's body, whose names get their values when they are first read."""

    def __init__(self, bindings: Bindings, scope: Frame) -> None:
        self.bindings = bindings
        self.body, self.binders = bindings.body, bindings.binders
        self.scope = scope
        self.values: dict[str, Value | None] = {}
        """The names whose last value is settled."""
        self.applied: set[ast.stmt] = set()
        """The statements that have run to their end, and left their mark on shared objects."""

    @property
    @abstractmethod
    def is_running(self) -> bool:
        """Whether a statement is under way, so that a name may not have its last value yet."""

    @abstractmethod
    def get(self, run: Run, name: str) -> Value | None:
        """The slot content of a name once the body has run; None if it isn't bound."""

    @abstractmethod
    def get_before(self, run: Run, name: str, position: int) -> Value | None:
        """The slot content of a name as the statement at `position` finds it."""


class Guard:
    """A condition that the current path depends on. `outcome` is None if it is unknown."""

    __slots__ = ("deps", "frame", "node", "outcome", "parent", "within")

    def __init__(
        self, parent: Guard | None, frame: Frame, node: ast.AST, outcome: bool | None, deps: Deps
    ) -> None:
        self.parent = parent
        self.frame = frame
        self.node = node
        self.outcome = outcome
        self.deps = deps
        self.within: Deps = deps
        """The deps of this guard and of the earlier ones in the same frame."""
        if parent is not None and parent.frame is frame and parent.within:
            self.within = thinned(parent.within | deps)

"""What stands for an object in a trace, beside the engine's own values, and what a trace finds."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from willraise.engine.syntax.nodes import FunctionNode
from willraise.engine.syntax.operations import Call, Text
from willraise.engine.syntax.summaries import Import, Summary
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import Box, Class, Module, Value

Objects: TypeAlias = list[object]


class Ghost:
    """A container that the traced code makes, or a thing that the trace is to keep an eye on."""

    def __init__(self, is_watched: bool = False) -> None:
        self.is_watched = is_watched


class Token(Ghost):
    """A module's name, or one of its definitions. It is a way to get at the module."""


OTHER = object()
"""Any object that the trace doesn't follow."""
DATA = Text()
"""A number, a string or the like, which nothing can change."""
CALLED = "()"
"""As a step of a path: the result of a call."""


class Named(NamedTuple):
    """Something shared, which is looked up only if it is given an object that matters."""

    holder: Frame | Module | Class | tuple[Module, Import]
    path: tuple[str, ...]


class Method(NamedTuple):
    """A function with its receiver. A builtin container's or an unknown object's is a name."""

    function: object
    receiver: object


class View(NamedTuple):
    """An object's `__dict__`."""

    owner: object


class After(NamedTuple):
    """What `super()` gives."""

    cls: Class
    receiver: object


class Closure(NamedTuple):
    """A function that the traced code defines."""

    node: FunctionNode
    parent: Activation


class Given(NamedTuple):
    """The arguments of a call. `spread` may go to any parameter."""

    args: list[Objects]
    keywords: dict[str, Objects]
    spread: Objects

    def after(self, receiver: object) -> Given:
        """The same with a receiver in front."""
        return Given([[receiver], *self.args], self.keywords, self.spread)

    def at(self, position: int) -> Objects:
        """What a positional argument may be."""
        return self.args[position] if position < len(self.args) else self.spread

    def everything(self) -> Objects:
        """All that is passed."""
        return [one for each in (*self.args, *self.keywords.values(), self.spread) for one in each]


NOTHING_KNOWN = Given([], {}, [OTHER])


class Cell:
    """The objects that one place may hold, and the code that has looked at them so far."""

    __slots__ = ("objects", "readers")

    def __init__(self) -> None:
        self.objects: dict[object, None] = {}
        self.readers: dict[Activation, None] = {}


class Activation:
    """One function's variables, for all of its calls together."""

    def __init__(self, summary: Summary, scope: Frame, parent: Activation | None = None) -> None:
        self.summary = summary
        self.scope = scope
        """Where the outermost function around it was defined."""
        self.parent = parent
        self.cells: dict[object, Cell] = {}
        self.watched: dict[str, Ghost] = parent.watched if parent else {}
        """What stands for the variables of these names, and after a dot the attributes."""
        self.receiver: str | None = parent.receiver if parent else None
        self.call: Call | None = None
        """The latest call that was reached."""
        self.depth = 0
        self.is_top_level = False
        self.is_running = False


@dataclass
class Effects:
    """What some code may do to the objects that existed before it ran."""

    stored: dict[object, set[str]] = field(default_factory=dict)
    """Patterns for the attributes that it assigns or deletes, or a frame's variables."""
    changed: dict[object, None] = field(default_factory=dict)
    """The containers that it changes."""
    held: dict[object, list[Box]] = field(default_factory=dict)
    """For each of those two kinds, the objects that it may put there."""
    kept: dict[object, None] = field(default_factory=dict)
    """What it stores where the trace can't see."""
    lost: dict[object, None] = field(default_factory=dict)
    """What it hands to code that the trace doesn't read, which may do anything to it."""
    returned: list[Value] = field(default_factory=list)
    work: int = 0
    """How many objects the trace looked at."""

    def touches(self, thing: object) -> bool:
        """Whether it may change a container, now or later."""
        return thing in self.changed or thing in self.kept or thing in self.lost

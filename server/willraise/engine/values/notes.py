"""What models keep for the length of a run. A branch that is undone leaves it as it is."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar, cast

from willraise.base.machines import Machine

V = TypeVar("V")


@dataclass(frozen=True, eq=False)
class Note(Generic[V]):
    """A kind of note, and what it says until it is set."""

    default: V


Topic = tuple[Note[object], Hashable]

FOLDERS: Note[tuple[Path, ...]] = Note(())
"""Where the program's relative paths are looked up."""
MACHINE: Note[Machine] = Note(Machine())
"""What the program is said to run on."""
SUMS_MEMORY = Note(False)
"""Whether the memory that a model needs is wanted even if it plainly fits."""
STARTED: Note[tuple[object, ...]] = Note(())
"""What is known of the workers of each operation that has been followed to its end."""


class Notes:
    """A run's notes. A remembered call rests on those that it looked at."""

    def __init__(self) -> None:
        self.values: dict[Topic, object] = {}
        self.seen: dict[Topic, object] = {}
        """What each said when it was first read or set, since this was last emptied."""

    def get(self, note: Note[V], about: Hashable = None) -> V:
        """What a note says."""
        topic = cast(Topic, (note, about))
        value = self.values.get(topic, note.default)
        self.seen.setdefault(topic, value)
        return cast(V, value)

    def set(self, note: Note[V], value: V, about: Hashable = None) -> None:
        """Changes what a note says."""
        self.get(note, about)
        self.values[cast(Topic, (note, about))] = value

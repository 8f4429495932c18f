"""The heap as a trail of writes, so that a path can be undone, set aside and joined."""

from __future__ import annotations

from collections.abc import Container, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, TypeAlias

from willraise.engine.values.joins import is_crowded, join_slot
from willraise.engine.values.kinds import Box

Slot: TypeAlias = tuple[Box, str]
Delta: TypeAlias = dict[Slot, Any]
"""The contents of the slots that a path wrote. None is an empty slot."""

_identities = count(1)
_FREE_WORK = 64


class Mark:
    """A point that evaluation can go back to."""

    __slots__ = ("clock", "length")

    def __init__(self, length: int, clock: int) -> None:
        self.length = length
        self.clock = clock


class Path:
    """A path that was set aside: the state at `mark`, then `delta`, ending in `signal`."""

    def __init__(self, mark: Mark, delta: Delta, ended: int, signal: int) -> None:
        self.mark = mark
        self.delta = delta
        self.forked = mark.clock
        """Objects born up to this time are shared with the path that goes on."""
        self.began = mark.clock
        """Objects born after this time, up to `ended`, are this path's alone."""
        self.ended = ended
        self.signal = signal


class State:
    """Every write goes through here.

    An object born after the latest mark is written with no record, since no other path can see
    it. An object of another state is shared, and `restore_shared` takes every write to it back.
    """

    def __init__(self) -> None:
        self.identity = next(_identities)
        self.clock = 0
        self.barrier = 0
        self.trail: list[tuple[Box, str, Any]] = []
        self.pending: list[Path] = []
        """Paths that left by return, break or continue, and wait to be joined where they lead."""
        self.originals: Delta = {}
        self.escaped: dict[Box, None] = {}
        """The objects that code which isn't followed has got hold of."""
        self.exposed: dict[Box, None] = {}
        """Those that it keeps, or that have been written since."""
        self.refreshed: dict[Box, None] = {}
        """Those of the exposed of which something may be known again."""
        self.kept: set[Box] = set()
        """The objects that code which isn't followed is assumed to leave alone, and in place."""
        self.watched: set[Box] = set()
        self.touched: set[Box] = set()
        """Those of the watched objects that have been written, or had a write taken back."""
        self.crowded: list[Slot] = []
        """The slots whose unknown values have come to stand for a great many things."""
        self.joined = 0
        """The slots and elements that large merges have joined, and no one has paid for yet."""

    def write(self, box: Box, key: str, value: Any) -> None:
        """Sets a slot, or empties it if `value` is None."""
        slots = box.slots
        if box.owner != self.identity:
            self.originals.setdefault((box, key), slots.get(key))
            self.trail.append((box, key, slots.get(key)))
        elif box.born <= self.barrier:
            self.trail.append((box, key, slots.get(key)))
        if box in self.escaped:
            self.exposed[box] = self.refreshed[box] = None
        if box in self.watched:
            self.touched.add(box)
        if value is None:
            slots.pop(key, None)
        else:
            slots[key] = value

    def owns(self, box: Box) -> bool:
        """Whether the object was made in this evaluation."""
        return box.owner == self.identity

    def mark(self) -> Mark:
        """Starts recording what is needed to come back here."""
        self.barrier = self.clock
        return Mark(len(self.trail), self.clock)

    def suspend(self, mark: Mark, signal: int = 0) -> Path:
        """Goes back to `mark`, and returns the path that led from there to here."""
        visible = mark.clock
        delta: Delta = {}
        if not self.pending:
            if len(self.trail) > mark.length:
                self._undo(mark.length, visible, delta)
            return Path(mark, delta, self.clock, signal)
        later = []
        for path in reversed(self.pending):
            if path.mark.length <= mark.length and path.ended <= mark.clock:
                break
            later.append(path)
        if later:
            visible = max(visible, *(path.ended for path in later))
            later.sort(key=lambda path: -path.mark.length)
        for path in later:
            self._undo(path.mark.length, visible, delta)
            for box, key, _ in self.trail[mark.length :]:
                path.delta.setdefault((box, key), box.slots.get(key))
            if path.mark.clock > mark.clock or path.mark.length > mark.length:
                path.mark = mark
        self._undo(mark.length, visible, delta)
        return Path(mark, delta, self.clock, signal)

    def resume(self, path: Path) -> None:
        """Drops the current path and carries on with `path`."""
        self.suspend(path.mark)
        for (box, key), value in path.delta.items():
            self.write(box, key, value)

    def merge(self, path: Path) -> None:
        """Joins `path` into the current path."""
        if not path.delta and len(self.trail) == path.mark.length:
            return
        theirs = self.written_since(path.mark)
        theirs.update(path.delta)
        work = len(theirs)
        for (box, key), value in theirs.items():
            current = box.slots.get(key)
            if current is value:
                continue
            if box.owner == self.identity and box.born > path.forked:
                # Only one of the two paths has this object.
                if path.began < box.born <= path.ended and (box, key) in path.delta:
                    self.write(box, key, value)
                continue
            joined = join_slot(box, key, value, current)
            work += len(joined) if type(joined) is tuple else len(getattr(joined, "aliases", ()))
            self.write(box, key, joined)
            if is_crowded(joined):
                self.crowded.append((box, key))
        if work > _FREE_WORK:
            self.joined += work

    def written_since(self, mark: Mark) -> Delta:
        """The slots written since `mark`, with what they held then."""
        return {(box, key): old for box, key, old in reversed(self.trail[mark.length :])}

    def existed_at(self, box: Box, mark: Mark) -> bool:
        """Whether the object is older than `mark`."""
        return box.born <= mark.clock or box.owner != self.identity

    def restore_shared(self, keep: Container[Slot] = ()) -> None:
        """Takes back every write to a shared object, but for those to the slots in `keep`."""
        _store({slot: old for slot, old in self.originals.items() if slot not in keep})
        self.originals = {slot: old for slot, old in self.originals.items() if slot in keep}

    @contextmanager
    def shared_unwritten(self) -> Iterator[None]:
        """Hides this state's writes to shared objects for a while."""
        mine = {(box, key): box.slots.get(key) for box, key in self.originals}
        _store(self.originals)
        try:
            yield
        finally:
            self.originals = {(box, key): box.slots.get(key) for box, key in mine}
            _store(mine)

    def _undo(self, length: int, visible: int, delta: Delta) -> None:
        trail = self.trail
        while len(trail) > length:
            box, key, old = trail.pop()
            if box.born > visible and box.owner == self.identity:
                continue
            slots = box.slots
            if box in self.exposed:
                self.refreshed[box] = None
            if box in self.watched:
                self.touched.add(box)
            if (box, key) not in delta:
                delta[box, key] = slots.get(key)
            if old is None:
                slots.pop(key, None)
            else:
                slots[key] = old


def _store(delta: Delta) -> None:
    for (box, key), value in delta.items():
        if value is None:
            box.slots.pop(key, None)
        else:
            box.slots[key] = value

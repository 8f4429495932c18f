"""What a call into a library read, and how it came out.

A record serves a later call of the same shape that would read the same: the words of the file, the
run's notes, and the results of the tests that were made of its numbers and strings.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from willraise.engine.reuse.call_shapes import CallShape
from willraise.engine.reuse.copies import Copier, Uncopyable
from willraise.engine.reuse.raises import Raise
from willraise.engine.values import memo, notes
from willraise.engine.values.kinds import Box, Value
from willraise.engine.values.origins import Assumption, Origin
from willraise.engine.values.run import BRANCH_CALL_STEPS, OutOfSteps, Run, Stop
from willraise.engine.values.state import State
from willraise.engine.values.watches import Tests, Watch

Ending: TypeAlias = Raise | Stop | OutOfSteps

WORTHWHILE_STEPS = 30
_MOST_ALIKE = 6
"""How many records may differ only in what they read."""
_BYTES_OF_A_PART = 300
_BYTES_OF_A_STEP = 150
"""A raise holds on to every frame on its way."""

_READ_INPUTS: memo.Topic[tuple[tuple[int, ...], ...]] = memo.Topic()
"""For a shape, each set of inputs that its calls have read whole."""
_RECORDS: memo.Topic[tuple[_Record, ...]] = memo.Topic()


class _Effects(NamedTuple):
    result: Value
    writes: tuple[tuple[Box, str, Any], ...]
    escaped: tuple[Box, ...]
    exposed: tuple[Box, ...]
    refreshed: tuple[Box, ...]


class _Return(NamedTuple):
    """A call's effects. It has stand-ins for the arguments, and for where they were written."""

    state: int
    objects: list[Value]
    places: list[Origin]
    effects: _Effects
    serves_once: bool
    """Whether it holds unknowns that aren't copied, which two calls in a run mustn't share."""


@dataclass(frozen=True)
class _Record:
    ending: Ending | _Return
    size: int
    tests: Tests
    words: dict[str, bool]
    """What the user's text was searched for, with the answers."""
    notes: dict[notes.Topic, tuple[object, object]]
    """The notes that it looked at, as they were before and after."""
    room: int
    steps: int
    doubts: int
    unknown_calls: int
    joined: int
    has_volatile: bool
    assumed: frozenset[Assumption]


def recall(run: Run, shape: CallShape) -> Value | Ending | None:
    """Does what an earlier call did, if this one would do the same."""
    for read in run.program.memo.get(_READ_INPUTS, shape.key) or () if _may_reuse(run) else ():
        key = shape.with_inputs(read)
        for record in run.program.memo.get(_RECORDS, (key, run.repeats.get(key, 0))) or ():
            terms = record.tests.terms([each.value for each in shape.inputs])
            if terms is not None and _applies(run, record):
                _spend(run, key, record)
                return _replay(run, record, shape, terms)
    return None


class Recorder:
    """Notes what a call reads in a `with` block, and remembers it once told how the call ended."""

    def __init__(self, run: Run, shape: CallShape) -> None:
        self.mark = run.state.mark()
        self._run, self._shape, self._node = run, shape, run.node
        self._is_on = _may_reuse(run)
        self._watch = Watch(shape.inputs if self._is_on else ())
        self._steps, self._room, self._doubts = run.steps, run.limit - run.steps, run.doubts
        self._joined, self._shared = run.state.joined, set(run.state.originals)
        self._traces = len(run.dropped), len(run.state.pending), len(run.used)
        self._fields = [dict(vars(each)) for each in shape.objects]
        self._asked = run.checker.text.asked if run.checker else set()

    def __enter__(self) -> Recorder:
        self._run.notes.seen = {}
        if self._run.checker is not None:
            self._run.checker.text.asked = set()
        self._watch.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._watch.__exit__()
        if (checker := self._run.checker) is not None:
            self._asked |= checker.text.asked
            checker.text.asked = self._asked

    def ended(self, ending: Ending) -> None:
        """Remembers a call that raised or was given up, and whose writes have been taken back."""
        run = self._run
        del run.dropped[self._traces[0] :]
        run.notes.values.update(run.notes.seen)
        for term in self._watch.terms if isinstance(ending, Raise) else ():
            term.read()  # Fixes are worked out from the frames of a raise.
        if self._is_worth_keeping():
            steps = run.steps - self._steps if isinstance(ending, Raise) else 0
            self._keep(ending, steps * _BYTES_OF_A_STEP)

    def returned(self, result: Value) -> None:
        """Remembers a call that returned, if all that it did can be copied."""
        run, state, shape = self._run, self._run.state, self._shape
        if not self._is_worth_keeping() or run.node is not self._node:
            return
        written = dict.fromkeys((box, name) for box, name, _ in state.trail[self.mark.length :])
        slots = [slot for slot in written if state.existed_at(slot[0], self.mark)]
        slots += (slot for slot in state.originals if slot not in self._shared)
        writes = tuple((box, name, box.slots.get(name)) for box, name in slots)
        effects = _Effects(
            result, writes, *map(tuple, (state.escaped, state.exposed, state.refreshed))
        )
        store, objects = State(), [Value() for _ in shape.objects]
        stand_ins = [Origin() for _ in shape.places]
        pairs = zip(shape.objects, objects, strict=True), zip(shape.places, stand_ins, strict=True)
        copier = Copier(state.identity, self.mark.clock, store, *pairs)
        try:
            effects = _Effects(*map(copier, effects))
        except Uncopyable:
            return
        ending = _Return(store.identity, objects, stand_ins, effects, copier.has_kept_unknowns)
        self._keep(ending, copier.parts * _BYTES_OF_A_PART)

    def _is_worth_keeping(self) -> bool:
        run = self._run
        return (
            self._is_on
            and run.steps - self._steps >= WORTHWHILE_STEPS
            and self._traces == (len(run.dropped), len(run.state.pending), len(run.used))
            and self._fields == [vars(each) for each in self._shape.objects]
        )

    def _keep(self, ending: Ending | _Return, size: int) -> None:
        run, shape, store = self._run, self._shape, self._run.program.memo
        seen = {
            topic: (before, run.notes.values.get(topic, before))
            for topic, before in run.notes.seen.items()
        }
        is_return = isinstance(ending, _Return)
        if not all(
            _is_lasting(run, (about, *pair) if is_return else pair)
            for (_, about), pair in seen.items()
        ):
            return
        text = run.checker.text if run.checker else None
        words = {word: word in text for word in tuple(text.asked)} if text is not None else {}
        record = _Record(
            ending=ending,
            size=size
            + (shape.parts + len(self._watch.terms)) * _BYTES_OF_A_PART
            + sum(map(len, words)),
            tests=self._watch.tests(),
            words=words,
            notes=seen,
            room=self._room,
            steps=run.steps - self._steps,
            doubts=run.doubts - self._doubts,
            unknown_calls=run.unknown_calls,
            joined=run.state.joined - self._joined,
            has_volatile=run.has_volatile,
            assumed=frozenset(run.assumed),
        )
        read = self._watch.read_inputs()
        known = store.get(_READ_INPUTS, shape.key) or ()
        if read not in known:
            store.put(
                _READ_INPUTS,
                shape.key,
                (read, *known)[:_MOST_ALIKE],
                shape.parts * _BYTES_OF_A_PART,
            )
        key = shape.with_inputs(read)
        place = (key, run.repeats.get(key, 0))
        alike = (record, *(store.get(_RECORDS, place) or ()))[:_MOST_ALIKE]
        store.put(_RECORDS, place, alike, sum(each.size for each in alike))
        _spend(run, key, record)


def _may_reuse(run: Run) -> bool:
    """Whether nothing wants to see the call being made, and its raise would have no cause."""
    return run.program.memo.is_on and not (run.on_drop or run.trace or run.handling)


def _is_lasting(run: Run, value: object) -> bool:
    """Whether a note, or what it is about, means the same in another run."""
    if isinstance(value, tuple | frozenset):
        return all(_is_lasting(run, each) for each in value)
    if isinstance(value, Box):
        return not run.state.owns(value)
    return isinstance(value, str | int | float | type | Path | None)


def _applies(run: Run, record: _Record) -> bool:
    room, text = run.limit - run.steps, run.checker.text if run.checker else ""
    return (
        (room == record.room or min(room, record.room) - record.steps > BRANCH_CALL_STEPS)
        and all(run.notes.get(*topic) == before for topic, (before, _) in record.notes.items())
        and all((word in text) == answer for word, answer in record.words.items())
    )


def _spend(run: Run, key: Hashable, record: _Record) -> None:
    if isinstance(record.ending, _Return) and record.ending.serves_once:
        run.repeats[key] = run.repeats.get(key, 0) + 1


def _replay(run: Run, record: _Record, shape: CallShape, terms: list[Any]) -> Value | Ending:
    state, ending = run.state, record.ending
    run.notes.values.update((topic, after) for topic, (_, after) in record.notes.items())
    run.assumed |= record.assumed
    run.steps += record.steps
    run.doubts += record.doubts
    run.unknown_calls, run.has_volatile = record.unknown_calls, record.has_volatile
    state.joined += record.joined
    state.mark()
    if not isinstance(ending, _Return):
        return ending
    objects = zip(ending.objects, shape.objects, strict=True)
    places = zip(ending.places, shape.places, strict=True)
    effects = _Effects(*map(Copier(ending.state, 0, state, objects, places, terms), ending.effects))
    for box, name, value in effects.writes:
        state.write(box, name, value)
    state.escaped, state.exposed, state.refreshed = map(dict.fromkeys, effects[2:])
    return effects.result

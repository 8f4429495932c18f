"""Remembers what calls from the user's code into a library returned, and what they changed.

While a file is edited, nearly every call in the unit that runs again is the call that it was. Such
a call is done by copying its result and its writes. Whatever can't be copied is evaluated.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, MutableMapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from willraise.engine.reuse.call_shapes import CallShape
from willraise.engine.reuse.copies import Copier, Uncopyable
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import Box, Module, Unknown, Value
from willraise.engine.values.origins import Assumption, Origin
from willraise.engine.values.run import BRANCH_CALL_STEPS, Comparison, Run
from willraise.engine.values.state import Mark, State
from willraise.sources import ModuleFile

WORTHWHILE_STEPS = 30
MAX_KEPT = 400

_Note = str | bool | None
_NOWHERE = Module(ModuleFile("<replayed>", None))


@dataclass
class _Return:
    """A call's effects. It has stand-ins for the arguments, and for where they were written."""

    state: int
    objects: list[Value]
    places: list[Origin]
    effects: _Effects
    frames: list[Frame]
    """For each comparison, its frame with no variables."""
    caller: Frame
    steps: int
    room: int
    doubts: int
    has_volatile: bool
    assumed: frozenset[Assumption]
    words: dict[str, bool]
    notes: dict[Hashable, tuple[_Note, _Note]]
    """The run's notes that it looked at, as they were before and after."""


class _Effects(NamedTuple):
    result: Value
    writes: tuple[tuple[Box, str, Any], ...]
    escaped: tuple[Box, ...]
    comparisons: tuple[tuple[Value, str, Value], ...]


class _Notes(dict[Hashable, Any]):
    """A run's notes, while it is being seen which of them a call looks at."""

    def __init__(self, notes: dict[Hashable, Any]) -> None:
        super().__init__(notes)
        self.seen: set[Hashable] = set()

    def __contains__(self, key: Any) -> bool:
        self.seen.add(key)
        return super().__contains__(key)

    def __getitem__(self, key: Hashable) -> Any:
        self.seen.add(key)
        return super().__getitem__(key)

    def __setitem__(self, key: Hashable, value: Any) -> None:
        self.seen.add(key)
        super().__setitem__(key, value)

    def get(self, key: Hashable, default: Any = None) -> Any:
        self.seen.add(key)
        return super().get(key, default)

    def setdefault(self, key: Hashable, default: Any = None) -> Any:
        self.seen.add(key)
        return super().setdefault(key, default)


def call(run: Run, action: Callable[[], Value], shape: CallShape, key: Hashable) -> Value:
    """The result of `action`, the call that `key` describes.

    The caller has emptied the run's assumptions and the words asked about, to learn the call's own.
    """
    records: MutableMapping[Hashable, _Return] | None = run.program.returned_calls
    if records is None or not _is_plain(run):
        return action()
    key = (key, _circumstances(run, shape))
    # Unknowns aren't copied, so the same call gets another record each time that a run makes it.
    run.repeats[key] = count = run.repeats.get(key, 0) + 1
    key = (key, count)
    record = records.pop(key, None)
    if record is not None and _applies(run, record, shape):
        result = _replay(run, record, shape)
    else:
        result, record = _watch(run, action, shape)
    if record is not None:
        records[key] = record
    return result


def _is_plain(run: Run) -> bool:
    """Whether nothing watches the call, and no library is waiting for it."""
    if run.checker is None or run.node is None or run.on_drop or run.trace or run.handling:
        return False
    if run.state.exposed:
        return False  # Any unknown code that the call runs changes those too.
    frame: Frame | None = run.frame
    while frame is not None and frame.module.users:
        frame = frame.caller
    return frame is None


def _circumstances(run: Run, shape: CallShape) -> Hashable:
    """What a call's result can depend on, besides what decides how it ends."""
    facts = tuple(
        (run.state.owns(each), each.published, each in run.state.escaped, _registry_of(each))
        if isinstance(each, Box)
        else (each.why, each.inert, each.distinct)
        for each in shape.objects
        if isinstance(each, Unknown | Box)
    )
    budgets = (run.fork_steps, run.branch_steps, run.depth, min(run.speculation, 2))
    return (facts, budgets, run.has_volatile, run.frame.checked, run.frame.module.file)


def _registry_of(box: Box) -> int | None:
    return None if getattr(box, "registry", None) is None else id(box)


def _applies(run: Run, record: _Return, shape: CallShape) -> bool:
    assert run.checker is not None
    room, text = run.limit - run.steps, run.checker.text
    return (
        (room == record.room or min(room, record.room) - record.steps > BRANCH_CALL_STEPS)
        and all(run.notes.get(key) == before for key, (before, _) in record.notes.items())
        and all((word in text) == answer for word, answer in record.words.items())
    )


def _places(run: Run, shape: CallShape) -> list[Origin]:
    """Where the arguments were written, and the call itself, which a new object rests on."""
    assert run.node is not None
    return [*shape.written, *run.frame.origin(run.node, None)]


def _watch(run: Run, action: Callable[[], Value], shape: CallShape) -> tuple[Value, _Return | None]:
    assert run.checker is not None
    state, notes, node, places = run.state, run.notes, run.node, _places(run, shape)
    mark, steps, room, doubts = state.mark(), run.steps, run.limit - run.steps, run.doubts
    sizes = len(run.dropped), len(state.pending), len(run.used)
    escaped, compared = len(state.escaped), len(run.comparisons)
    shared = set(state.originals)
    fields = [dict(vars(each)) for each in shape.objects]
    watched = run.notes = _Notes(notes)
    try:
        result = action()
    finally:
        run.notes = dict(watched.items())
    seen = {key: (notes.get(key), run.notes.get(key)) for key in watched.seen}
    if (
        run.steps - steps < WORTHWHILE_STEPS
        or sizes != (len(run.dropped), len(state.pending), len(run.used))
        or not all(isinstance(note, _Note) for pair in seen.values() for note in pair)
        or fields != [vars(each) for each in shape.objects]
        or run.node is not node
        or len(set(places)) < len(places)
        or state.exposed
    ):
        return result, None
    slots = [*_written_since(state, mark), *(s for s in state.originals if s not in shared)]
    comparisons = run.comparisons[compared:]
    effects = _Effects(
        result,
        tuple((box, name, box.slots.get(name)) for box, name in slots),
        tuple(state.escaped)[escaped:],
        tuple(each[:3] for each in comparisons),
    )
    store, objects = State(), [Value() for _ in shape.objects]
    stand_ins = [Origin() for _ in places]
    pairs = zip(shape.objects, objects, strict=True), zip(places, stand_ins, strict=True)
    try:
        effects = _Effects(*map(Copier(state.identity, mark.clock, store, *pairs), effects))
    except Uncopyable:
        return result, None
    caller = Frame(None, _NOWHERE, None, {})
    text = run.checker.text
    return result, _Return(
        state=store.identity,
        objects=objects,
        places=stand_ins,
        effects=effects,
        frames=_frames([each.frame for each in comparisons], run.frame, caller),
        caller=caller,
        steps=run.steps - steps,
        room=room,
        doubts=run.doubts - doubts,
        has_volatile=run.has_volatile,
        assumed=frozenset(run.assumed),
        words={word: word in text for word in tuple(text.asked)},
        notes=seen,
    )


def _written_since(state: State, mark: Mark) -> list[tuple[Box, str]]:
    """The slots of older objects, in the order in which they were first written."""
    slots = dict.fromkeys((box, name) for box, name, _ in state.trail[mark.length :])
    return [slot for slot in slots if state.existed_at(slot[0], mark)]


def _frames(frames: list[Any], old: Frame, new: Frame) -> list[Frame]:
    """Frames that are as near to `new` as these are to `old`, and hold on to nothing."""
    copies = {old: new}
    for frame in frames:
        if frame not in copies:
            own = frame.host or frame
            bare = copies[frame] = Frame(None, _NOWHERE, None, {})
            if own is old:
                bare.host = new
            elif own.caller is old:
                bare.caller, bare.function = new, frame.function
    return [copies[frame] for frame in frames]


def _replay(run: Run, record: _Return, shape: CallShape) -> Value:
    places = zip(record.places, _places(run, shape), strict=True)
    objects = zip(record.objects, shape.objects, strict=True)
    effects = _Effects(*map(Copier(record.state, 0, run.state, objects, places), record.effects))
    for box, name, value in effects.writes:
        run.state.write(box, name, value)
    run.state.escaped.update(dict.fromkeys(effects.escaped))
    frames = _frames(record.frames, record.caller, run.frame)
    run.comparisons += (
        Comparison(*each, frame) for each, frame in zip(effects.comparisons, frames, strict=True)
    )
    run.notes.update((key, after) for key, (_, after) in record.notes.items() if after is not None)
    run.assumed |= record.assumed
    run.doubts += record.doubts
    run.has_volatile = record.has_volatile
    run.step(record.steps)
    return effects.result

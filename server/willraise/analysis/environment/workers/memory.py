"""A lower bound on the memory of one GPU, from the parts that a model's constructor has built."""

from __future__ import annotations

from collections import Counter

from willraise.engine.values import containers
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.kinds import NONE, Const, Instance, Seq, Union, Value, deps_of, is_none
from willraise.engine.values.notes import Note
from willraise.engine.values.origins import Deps
from willraise.engine.values.run import Run

Needs = Counter[int | str | None]
"""The bytes of the "weights", and those for a token under each window."""

_WEIGHTS, _CACHE = "<weights>", "<cache>"
_PAUSES = Note(0)


def holds(run: Run, arguments: Arguments) -> Value:
    """`holds(part, bytes)`: the least that its own weights take."""
    return _note(run, _WEIGHTS, arguments)


def caches(run: Run, arguments: Arguments) -> Value:
    """`caches(part, bytes, window)`: the least that it keeps for each of the last tokens."""
    return _note(run, _CACHE, arguments)


def counting(run: Run, arguments: Arguments) -> Value:
    """`counting(False)`: until `counting(True)`, what is built may not stay on the GPU."""
    is_on = getattr(arguments.get(0), "value", False)
    run.notes.set(_PAUSES, run.notes.get(_PAUSES) + (-1 if is_on else 1))
    return NONE


def is_counting(run: Run) -> bool:
    return not run.notes.get(_PAUSES)


def needs(model: Value) -> tuple[Needs, Deps]:
    """Those of a model or a part of one, and what they rest on."""
    seen: dict[int, Value] = {}
    total = _needs(model, seen)
    noted = (each.slots.get(_WEIGHTS) for each in seen.values() if type(each) is Instance)
    return total, deps_of(filter(None, noted))


def _note(run: Run, slot: str, arguments: Arguments) -> Value:
    part, *sizes = arguments.args
    least = [_least(each) for each in sizes]
    is_known = least[0] and (None not in least or is_none(sizes[-1]))
    if type(part) is Instance and is_known and is_counting(run):
        run.state.write(part, slot, Const(tuple(least), deps_of(sizes)))
    return NONE


def _least(value: Value) -> int | None:
    """A window that may be None is at least its other options."""
    options = [each for each in containers.options_of(value) if not is_none(each)]
    numbers = [o.value for o in options if type(o) is Const and type(o.value) in (int, float)]
    return max(int(min(numbers)), 0) if 0 < len(numbers) == len(options) else None


def _needs(value: object, seen: dict[int, Value]) -> Needs:
    """Only what is there on every path counts, and a shared part counts once."""
    total = Needs()
    if type(value) is Union:
        first, *others = (_needs(each, seen) for each in value.options)
        return Counter({key: min([first[key], *(each[key] for each in others)]) for key in first})
    if id(value) in seen or (type(value) is not Instance and type(value) is not Seq):
        return total
    seen[id(value)] = value
    for name, slot in enumerate(value.items) if type(value) is Seq else value.slots.items():
        if name not in (_WEIGHTS, _CACHE):
            total.update(_needs(slot, seen))
        elif type(slot) is Const:
            total["weights" if name == _WEIGHTS else slot.value[1]] += slot.value[0]
    return total

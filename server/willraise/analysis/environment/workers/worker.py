"""The object through which a program builds a model, and says what it has found."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import Any

from willraise.analysis.environment import programs
from willraise.analysis.environment.workers import machines, memory, modules
from willraise.analysis.environment.workers.building import Building
from willraise.analysis.environment.workers.results import Budget, Startup
from willraise.base.findings import Span
from willraise.engine.effects import forgetting
from willraise.engine.interpreter import calls
from willraise.engine.objects import iteration
from willraise.engine.values import containers
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import model_class
from willraise.engine.values.frames import Guard
from willraise.engine.values.kinds import (
    CONTENT,
    NONE,
    Const,
    Instance,
    Seq,
    Table,
    Unknown,
    Value,
    deps_of,
    string_of,
)
from willraise.engine.values.notes import SUMS_MEMORY
from willraise.engine.values.origins import NO_DEPS, Assumption, Deps, Written, written
from willraise.engine.values.run import Run

_APART = Assumption("the model is built on a GPU, each layer by itself")
_WORKER = model_class("willraise.Worker", complete=True)
_SUM = model_class("willraise.Sum", complete=True)
_MOST_SAMPLES = 6


class Worker:
    """Its public methods are those of the program's `worker`."""

    def __init__(self) -> None:
        self.result = Startup()
        self._results: dict[str | None, Value] = {}
        self._stacks: list[_Stack] = []

    def value(self, run: Run) -> Value:
        worker = Instance(None, _WORKER)
        methods = (self.prepare, self.layers, self.once, self.offer, self.remember, self.add_up)
        worker.slots.update(programs.helpers(*methods))
        return worker

    def prepare(self, run: Run, arguments: Arguments) -> Value:
        """`prepare(settings, stand_ins, leaves, places)`: from here on, a model is being built."""
        settings, table, *lists = arguments.args
        assert type(table) is Table
        stand_ins = {string_of(each.key) or "": each.value for each in table.entries.values()}
        leaves, places = (
            frozenset(map(str, map(string_of, containers.children_of(each)))) for each in lists
        )
        run.hook = Building(
            stand_ins, leaves, places, is_whole=machines.stated(run).card is not None
        )
        modules.keep(run, Arguments([settings]))
        assert run.node is not None
        run.guard = Guard(run.guard, run.frame, run.node, True, run.assume(_APART) or NO_DEPS)
        return NONE

    def layers(self, run: Run, arguments: Arguments) -> Value:
        """`layers(config, count, start, end, make)`: a list, unknown where a layer isn't built."""
        config, *bounds, make = arguments.args
        numbers = [_integer(each) for each in bounds]
        if None in numbers or type(run.hook) is not Building:
            return forgetting.perhaps(make, why="an unknown number of layers")
        count, start, end = (each or 0 for each in numbers)
        stack = _Stack(modules.make_list(run, _unbuilt(count)), make, [*range(start, end)])
        run.step(count // 16)
        stack.build(run, _samples(config, count, range(start, end)))
        self._stacks += [stack] * memory.is_counting(run)
        return stack.layers

    def once(self, run: Run, arguments: Arguments) -> Value:
        """`once(kind, function)`: what the function gave the first time, for a known string."""
        kind, function = string_of(arguments.args[0]), arguments.args[1]
        if kind is None or kind not in self._results:
            result = calls.invoke(run, function)
            self._results[kind] = result if type(result) is Const else Unknown()
        return self._results[kind]

    def offer(self, run: Run, arguments: Arguments) -> Value:
        """`offer(option=[values], ...)`: the ways out of whatever is raised next, best first."""
        offers = tuple(
            (option, each.value)
            for option, values in arguments.keywords.items()
            for each in iteration.elements(run, values)
            if type(each) is Const and each.value is not None
        )
        self.result = self.result._replace(offers=offers)
        return NONE

    def remember(self, run: Run, arguments: Arguments) -> Value:
        """`remember(name=value, ...)`: what the `later` functions get, in the same unit."""
        known = ((k, v.value) for k, v in arguments.keywords.items() if type(v) is Const)
        self.result = self.result._replace(settings=tuple(known))
        return NONE

    def add_up(self, run: Run, arguments: Arguments) -> Value:
        """`add_up(model, share, length, offloaded)`: the sum for one GPU, or None if it fits.

        It has `weights_fit`, `fits`, `fits_the_card`, `fitting_length` and `text`.
        """
        model, *settings = arguments.args
        known = [each.value if type(each) is Const else None for each in settings]
        guessed = sum((stack.guess() for stack in self._stacks), memory.needs(model)[0])
        rough = _budget(run, guessed, *known)
        if rough is None or (rough.fits and not run.notes.get(SUMS_MEMORY)):
            return NONE
        for stack in self._stacks:
            stack.build(run, stack.waiting)
        needs, deps = memory.needs(model)
        if (budget := _budget(run, needs, *known)) is None:
            return NONE
        self.result = self.result._replace(budget=budget)
        return _sum(run, budget, deps | machines.assumed(run), settings)


@dataclass
class _Stack:
    """A list of layers, some of which are still `waiting` to be built."""

    layers: Instance
    make: Value
    waiting: list[int]
    built: list[Value] = field(default_factory=list)

    def build(self, run: Run, indices: list[int]) -> None:
        hook, listed = run.hook, self.layers.slots[modules.ITEMS]
        assert type(hook) is Building
        items = list(listed.items)
        # The constructor may have changed the list since.
        for index in (
            each for each in indices if each < len(items) and type(items[each]) is Unknown
        ):
            run.hook = replace(hook, is_whole=True)
            try:
                items[index] = calls.invoke(run, self.make, Const(index))
            finally:
                run.hook = hook
            self.built.append(items[index])
        run.state.write(listed, CONTENT, tuple(items))
        self.waiting = [each for each in self.waiting if each not in indices]

    def guess(self) -> memory.Needs:
        """The most so far, for each waiting layer. It only says whether to build them."""
        most = reduce(or_, (memory.needs(each)[0] for each in self.built), memory.Needs())
        return memory.Needs({key: size * len(self.waiting) for key, size in most.items()})


def _budget(
    run: Run, needs: memory.Needs, share: Any, length: Any, offloaded: Any
) -> Budget | None:
    card = machines.stated(run).card
    if card is None or not needs["weights"] or offloaded is None:
        return None
    windows = tuple((key, size) for key, size in needs.items() if not isinstance(key, str))
    held = max(needs["weights"] - int(offloaded), 0)
    return Budget(held, windows, length or 0, card.memory, share or 1, card.name)


def _unbuilt(count: int) -> list[Value]:
    return [Unknown(why="a layer that isn't built") for _ in range(count)]


def _sum(run: Run, budget: Budget, deps: Deps, settings: list[Value]) -> Value:
    share, length, offloaded = settings
    deps = _unquoted(deps | offloaded.deps)
    total = Instance(run.state, _SUM)
    total.slots.update(
        fits_the_card=Const(budget.weights <= budget.memory, deps),
        weights_fit=Const(budget.weights <= budget.allowed, deps | share.deps),
        fits=Const(budget.fits, deps | _unquoted(deps_of(settings))),
        fitting_length=Const(budget.fitting_length()),
        text=Const(
            str(budget), _unquoted(length.deps) if budget.weights <= budget.allowed else NO_DEPS
        ),
    )
    return total


def _unquoted(deps: Deps) -> Deps:
    """A sum rests on a whole configuration, and no line of that is worth showing."""
    read = [each for each in written(deps) if each.data and each.span.path.suffix == ".json"]
    whole = [Written(Span(each.span.path, 1, 1, 1, 1), data=True) for each in read[:1]]
    return deps.difference(read).union(whole)


def _integer(value: Value) -> int | None:
    is_known = type(value) is Const and type(value.value) is int and 0 <= value.value < 10_000
    return value.value if is_known and type(value) is Const else None


def _samples(config: Value, count: int, indices: range) -> list[int]:
    """Both ends, the second, and the first of each kind by the configuration's lists of layers."""
    lists = [
        [repr(getattr(item, "value", None)) for item in each.items]
        for each in containers.children_of(config)
        if type(each) is Seq and len(each.items) == count
    ]
    kinds = {tuple(each[index] for each in lists): index for index in reversed(indices)}
    return sorted({*sorted(kinds.values())[:_MOST_SAMPLES], *indices[:2], *indices[-1:]})

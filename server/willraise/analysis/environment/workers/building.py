"""The call hook under which a model is built: with stand-ins, and each kind of part once."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import dataclass, field

from willraise.analysis.environment.programs import declines
from willraise.analysis.environment.workers import memory, modules
from willraise.engine.effects import forgetting
from willraise.engine.interpreter import calls
from willraise.engine.reuse.hook import ReusingHook
from willraise.engine.values import binding
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.frames import Frame
from willraise.engine.values.hooks import CallHook
from willraise.engine.values.kinds import (
    NONE,
    OPEN,
    TRUE,
    Builtin,
    Const,
    Function,
    Instance,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
)
from willraise.engine.values.run import Run

_BEGUN = "<begun>"
_MOST_KEYS = 40
_INDEX = re.compile(r"(?<![^.])[0-9]+(?![^.])")


@dataclass(frozen=True, eq=False)
class Building(ReusingHook):
    """Parts are alike if they are built from the same values, but for where they are."""

    stand_ins: dict[str, Value]
    """By a function's qualified name, with or without its module's. `.name` is any unknown one."""
    leaves: frozenset[str]
    """The classes whose instances are the same wherever in the model they are."""
    places: frozenset[str]
    """The parameters that say where a part is."""
    built: dict[Hashable, dict[str, Value]] = field(default_factory=dict)
    """The attributes of the first of each kind."""
    is_whole: bool = False
    """Whether a part that isn't a leaf is built even if it is like another."""

    def for_shared_code(self) -> CallHook:
        return ReusingHook()

    def answer(
        self, run: Run, method: Unknown, receiver: Value | None, arguments: Arguments
    ) -> Value | None:
        known = modules.answer(run, method, receiver, arguments)
        known = known or super().answer(run, method, receiver, arguments)
        other = None if known else self.stand_ins.get(f".{method.label}")
        return calls.call(run, other, arguments) if other else known

    def pass_over(self, run: Run, frame: Frame, arguments: Arguments) -> Value | None:
        function = frame.function
        assert function is not None
        module = arguments.get(0) if function.qualname.endswith(".__init__") else None
        if type(module) is Instance and _BEGUN not in module.slots and modules.is_module(module):
            return self._initialise(run, frame, module, arguments)
        return self._stand_in(run, frame)

    def _stand_in(self, run: Run, frame: Frame) -> Value | None:
        """It gets those of the parameters that it names, and as `proceed` the real call."""
        assert frame.function is not None
        name = frame.function.qualname
        other = self.stand_ins.get(name) or self.stand_ins.get(f"{frame.module.name}.{name}")
        if type(other) is not Function:
            return None
        names = binding.signature_of(other.node).positional
        known = {
            **frame.slots,
            "proceed": Builtin("proceed", lambda run, _: calls.enter(run, frame)),
        }
        given = [known.get(each) or Unknown(why="not in this release") for each in names]
        result = calls.enter(run, calls.new_frame(run, other, Arguments(given)))
        return None if declines(result) else result

    def _initialise(self, run: Run, frame: Frame, module: Instance, arguments: Arguments) -> Value:
        assert frame.function is not None
        run.state.write(module, _BEGUN, TRUE)
        is_leaf = any(base.name in self.leaves for base in module.cls.mro)
        given = [
            v for name, v in frame.slots.items() if v is not module and name not in self.places
        ]
        key = (module.cls, memory.is_counting(run), *map(_likeness, given))
        earlier = self.built.get(key) if arguments.exact else None
        if earlier is not None and is_leaf:
            for name, value in earlier.items():
                run.state.write(module, name, value)
            run.state.kept.add(module)
            return NONE
        if earlier is not None and not (self.is_whole and memory.is_counting(run)):
            run.doubts += 1
            run.state.write(module, OPEN, TRUE)
            for value in arguments.values():
                forgetting.forget_containers(run, value)
            return NONE
        result = calls.enter_function(run, frame.function, arguments)
        self.built[key] = {name: _apart(value) for name, value in module.slots.items()}
        run.state.kept.add(module)
        return result


def _likeness(value: Value) -> Hashable:
    if type(value) is Const:
        return _INDEX.sub("#", value.value) if type(value.value) is str else repr(value.value)
    if type(value) is Seq:
        return tuple(map(_likeness, value.items))
    if type(value) is Table and len(value.entries) < _MOST_KEYS:
        return tuple((key, _likeness(entry.value)) for key, entry in value.entries.items())
    if type(value) is Unknown or type(value) is Union:
        return getattr(value, "name", None)
    return value.cls if modules.is_module(value) and type(value) is Instance else id(value)


def _apart(value: Value) -> Value:
    """What a copy gets of an attribute. Its path differs, and its objects are its own."""
    is_path = type(value) is Const and type(value.value) is str and _INDEX.search(value.value)
    return value if type(value) is Const and not is_path else Unknown(why="another layer's")

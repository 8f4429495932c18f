"""What a metaclass's hooks, which aren't run, may do to a new class."""

from __future__ import annotations

from willraise.engine.effects import forgetting
from willraise.engine.effects.ghosts import DATA, OTHER, Ghost, Given, Objects, View
from willraise.engine.effects.tracing import Trace
from willraise.engine.objects import attributes, construction
from willraise.engine.syntax.operations import ANY_NAME
from willraise.engine.values.builtin_classes import has_unknown_bases
from willraise.engine.values.kinds import OPEN, TRUE, Class, Function, Value
from willraise.engine.values.run import Run

_HOOKS = ("__new__", "__init__", "__prepare__")


def allow_for(run: Run, cls: Class, metaclass: Class) -> None:
    """Makes unknown what a metaclass's hooks may have changed."""
    hooks = {name: _function(attributes.member(run, metaclass, name)) for name in _HOOKS}
    if has_unknown_bases(metaclass):
        cls.construct = construction.opaque_constructor
    if has_unknown_bases(metaclass) or hooks["__prepare__"]:
        forgetting.rewrite(run, cls, [ANY_NAME])
    for name, receiver in (("__new__", metaclass), ("__init__", cls)):
        if (hook := hooks[name]) is not None:
            _trace(run, cls, hook, receiver)


def _function(member: Value | None) -> Function | None:
    function = getattr(member, "function", member)
    return function if type(function) is Function else None


def _trace(run: Run, cls: Class, hook: Function, receiver: Class) -> None:
    trace = _ClassTrace(run, cls)
    given = Given([[receiver], [DATA], [trace.bases], [View(cls)]], {}, [OTHER])
    results = trace.outcome([hook], given)
    effects = trace.finished()
    names = set(effects.stored.pop(cls, ()))
    is_swapped = receiver is not cls and (trace.is_rebased or set(results) - {DATA} != {cls})
    if is_swapped:
        cls.construct = construction.opaque_constructor
    if is_swapped or cls in effects.lost:
        names.add(ANY_NAME)
    if cls in effects.kept:
        cls.slots[OPEN] = TRUE
    if trace.any_member in effects.stored or effects.touches(trace.any_member):
        cls.members_are_told = True
    for record in (effects.lost, effects.kept):
        record.pop(cls, None)
    forgetting.apply(run, effects)
    if names:
        forgetting.rewrite(run, cls, names)


class _ClassTrace(Trace):
    """One ghost stands for all the class's members, which spares evaluating them."""

    def __init__(self, run: Run, cls: Class) -> None:
        super().__init__(run)
        self.new_class = cls
        self.any_member = Ghost(is_watched=True)
        self.watched.add(cls)
        self.add(self.any_member, [OTHER])
        self.bases = self.container("bases", [OTHER])
        self.is_rebased = False

    def modelled(self, name: str, given: Given, site: object, cls: Class | None = None) -> Objects:
        if name.endswith(".__new__") and len(given.args) > 2:
            self.is_rebased |= given.args[2] != [self.bases]
        return super().modelled(name, given, site, cls)

    def items(self, owner: object) -> Objects:
        return [*super().items(owner), *[self.any_member] * (owner == View(self.new_class))]

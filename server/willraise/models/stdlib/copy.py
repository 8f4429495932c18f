"""`copy.copy` and `copy.deepcopy`."""

from __future__ import annotations

from willraise.models.declaring import unfollowed
from willraise.models.toolkit import (
    CONTENT,
    Arguments,
    Bound,
    Entry,
    Function,
    Instance,
    Iterator,
    Many,
    Maybe,
    Run,
    Seq,
    Table,
    Union,
    Unknown,
    Value,
    attributes,
    branching,
    calls,
    containers,
    forced,
    forgetting,
    model_table,
)

_PICKLING = ("__reduce_ex__", "__reduce__", "__getstate__", "__setstate__", "__getnewargs__")
_MAX_DEPTH = 60


@model_table.function("copy.copy")
def _copy(run: Run, arguments: Arguments) -> Value:
    value = arguments.get(0, "x")
    return unfollowed(run, arguments) if value is None else shallow_copy(run, value)


@model_table.function("copy.deepcopy")
def _deepcopy(run: Run, arguments: Arguments) -> Value:
    value = arguments.get(0, "x")
    memo = arguments.get(1, "memo")
    if type(memo) is Table:
        run.state.write(memo, CONTENT, forgetting.unknown_content(memo))
    return unfollowed(run, arguments) if value is None else deep_copy(run, value)


def shallow_copy(run: Run, value: Value) -> Value:
    """`copy.copy(value)`."""
    if type(value) is Union:
        return branching.each_option(run, value, lambda option: shallow_copy(run, option))
    return _Copier(run, deep=False).copy(value, 0)


def deep_copy(run: Run, value: Value) -> Value:
    """`copy.deepcopy(value)`."""
    return _Copier(run, deep=True).copy(value, 0)


class _Copier:
    def __init__(self, run: Run, deep: bool) -> None:
        self.run = run
        self.deep = deep
        self.copies: dict[Value, Value] = {}

    def copy(self, value: Value, depth: int) -> Value:
        run = self.run
        if depth and not self.deep:
            return value
        if value in self.copies:
            return self.copies[value]
        if type(value) is Maybe or type(value) is Many:
            return type(value)(self.copy(value.value, depth))
        if type(value) is Union:
            return Union(tuple(self.copy(option, depth) for option in value.options))
        if type(value) in (Unknown, Iterator, Bound) or depth > _MAX_DEPTH:
            return self._unknown(value)
        if type(value) is Seq or type(value) is Table:
            return self._container(value, depth)
        if type(value) is Instance:
            run.step()
            return self._instance(value, depth)
        return value

    def _unknown(self, value: Value) -> Value:
        self.run.doubts += 1
        result = Unknown(value.deps, why=getattr(value, "why", "a copy"))
        if type(value) is Unknown:
            result.cls, result.exact, result.native = value.cls, value.exact, value.native
        if not self.deep:
            result.aliases = forgetting.mutable_boxes([value])
        return result

    def _container(self, box: Seq | Table, depth: int) -> Value:
        run = self.run
        run.step(1 + len(box.slots[CONTENT]) // 8)
        if isinstance(box, Seq):
            sequence = self.copies[box] = Seq(run.state, box.kind, (), box.deps)
            sequence.shuffled = box.shuffled
            items = tuple(self.copy(item, depth + 1) for item in box.items)
            run.state.write(sequence, CONTENT, items)
            return sequence
        table = self.copies[box] = Table(run.state, box.kind, {}, box.deps)
        if self.deep and any(type(entry.key) is Instance for entry in box.entries.values()):
            entries = containers.with_other_keys({}, Unknown(box.deps, why="has copied keys"))
        else:
            entries = {
                hashed: Entry(entry.key, self.copy(entry.value, depth + 1), entry.certain)
                for hashed, entry in box.entries.items()
            }
        run.state.write(table, CONTENT, entries)
        return table

    def _instance(self, instance: Instance, depth: int) -> Value:
        run, cls = self.run, instance.cls
        if any(base.module == "enum" for base in cls.mro):
            return instance
        hook = attributes.special(run, instance, "__deepcopy__" if self.deep else "__copy__")
        if hook is not None and type(hook) is not Maybe:
            return calls.invoke(run, hook, *([Unknown(why="a memo")] if self.deep else []))
        hooks = (attributes.member(run, cls, name) for name in _PICKLING)
        if any(type(one) is Function for one in hooks) or not instance.owner:
            return self._unknown(instance)
        if any(base.is_stand_in for base in cls.mro):
            return self._unknown(instance)
        made = self.copies[instance] = Instance(run.state, cls, instance.deps)
        if instance.payload is not None:
            made.payload = self.copy(instance.payload, depth)
        for name, content in list(instance.slots.items()):
            if isinstance(content, Value):
                content = self.copy(forced(run, content), depth + 1)
            run.state.write(made, name, content)
        return made

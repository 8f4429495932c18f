"""`inspect.signature`, and binding arguments to one."""

from __future__ import annotations

import inspect
from dataclasses import replace
from itertools import takewhile
from typing import Any

from willraise.models.declaring import member_of, slot_of, undecided, unfollowed
from willraise.models.toolkit import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Const,
    Function,
    Instance,
    Model,
    Property,
    Run,
    Seq,
    Table,
    Unknown,
    Value,
    attributes,
    binding,
    containers,
    forced,
    host,
    model_class,
    model_table,
    storing,
)

_Kind: Any = type(inspect.Parameter.VAR_KEYWORD)
_EMPTY = model_class("inspect._empty", complete=True)
_PARAMETER = model_class(
    "inspect.Parameter", {"empty": _EMPTY, **{k.name: Const(k) for k in _Kind}}
)
_SIGNATURE = model_class("inspect.Signature", {"empty": _EMPTY})
_BOUND = model_class("inspect.BoundArguments")
_LEFT_OUT = Unknown(why="left out")


@model_table.function("inspect.signature")
def _signature(run: Run, arguments: Arguments) -> Value:
    target = arguments.get(0, "obj")
    found = _function_behind(run, target) if target and len(arguments.values()) == 1 else None
    if found is None:
        return undecided(run, arguments)
    function, skipped = found
    shape = _shape(function, skipped)
    parameters = {}
    for name, kind in _kinds(shape).items():
        parameter = parameters[name] = Instance(run.state, _PARAMETER)
        parameter.slots.update(name=Const(name), kind=Const(kind))
        parameter.slots["default"] = function.defaults.get(name, _EMPTY)
    signature = Instance(run.state, _SIGNATURE)
    signature.slots["parameters"] = containers.make_dict(run, parameters)
    signature.slots.update({"<function>": function, "<skipped>": Const(skipped)})
    return signature


def _function_behind(run: Run, target: Value) -> tuple[Function, int] | None:
    """The function that declares a callable's parameters, and how many of them are bound."""
    skipped = 0
    for _ in range(20):
        if type(target) is Bound:
            target, skipped = target.function, skipped + 1
        elif type(target) is Class:
            hooks = [attributes.member(run, target, name) for name in ("__new__", "__signature__")]
            if (
                (target.metaclass and target.metaclass.scope)
                or hooks[1]
                or type(hooks[0]) is not Builtin
            ):
                return None
            target, skipped = attributes.member(run, target, "__init__") or NONE, skipped + 1
        elif not isinstance(target, Function | Builtin) or "__signature__" in target.slots:
            return None
        elif "__wrapped__" in target.slots:
            target = target.slots["__wrapped__"]
        elif type(target) is Function:
            enough = skipped <= len(binding.signature_of(target.node).positional)
            return (target, skipped) if enough else None
        else:
            return None
    return None


def _shape(function: Function, skipped: int) -> binding.Signature:
    shape = binding.signature_of(function.node)
    return replace(
        shape,
        positional=shape.positional[skipped:],
        positional_only=max(shape.positional_only - skipped, 0),
    )


def _kinds(shape: binding.Signature) -> dict[str, Any]:
    kinds = {
        name: _Kind.POSITIONAL_ONLY
        if index < shape.positional_only
        else _Kind.POSITIONAL_OR_KEYWORD
        for index, name in enumerate(shape.positional)
    }
    kinds |= {shape.vararg: _Kind.VAR_POSITIONAL} if shape.vararg else {}
    kinds |= dict.fromkeys(shape.keyword_only, _Kind.KEYWORD_ONLY)
    return kinds | ({shape.kwarg: _Kind.VAR_KEYWORD} if shape.kwarg else {})


def _described(signature: Value) -> tuple[Function, binding.Signature] | None:
    function, skipped = slot_of(signature, "<function>"), slot_of(signature, "<skipped>")
    if type(function) is not Function or type(skipped) is not Const:
        return None
    return function, _shape(function, skipped.value)


def _binding(partial: bool) -> Model:
    def model(run: Run, arguments: Arguments) -> Value:
        signature, given = arguments.args[0], arguments.with_args(arguments.args[1:])
        described = _described(signature)
        if described is None or not arguments.exact:
            return unfollowed(run, given)
        function, shape = described
        if partial:
            shape = replace(shape, optional=frozenset(_kinds(shape)))
        declared = (function.scope, function.node)
        values = binding.bind(run, function.qualname, shape, given, lambda _: _LEFT_OUT, declared)
        present = {
            name: values[name]
            for name in _kinds(shape)
            if values[name] is not _LEFT_OUT
            and (name not in (shape.vararg, shape.kwarg) or containers.children_of(values[name]))
        }
        bound = Instance(run.state, _BOUND)
        bound.slots.update(signature=signature, arguments=containers.make_dict(run, present))
        return bound

    return model


@member_of(_BOUND, "apply_defaults")
def _apply_defaults(run: Run, arguments: Arguments) -> Value:
    found = _parts(arguments.args[0])
    if found is None:
        return unfollowed(run, arguments)
    function, shape, values = found
    complete = {}
    for name in _kinds(shape):
        if name in values:
            complete[name] = values[name]
        elif name in function.defaults:
            complete[name] = binding.defaulted(forced(run, function.defaults[name]))
        elif name in (shape.vararg, shape.kwarg):
            is_tuple = name == shape.vararg
            complete[name] = (
                containers.make_tuple(run, ()) if is_tuple else containers.make_dict(run)
            )
    storing.put(run, arguments.args[0], "arguments", containers.make_dict(run, complete))
    return NONE


def _parts(bound: Value) -> tuple[Function, binding.Signature, dict[str, Value]] | None:
    described, table = _described(slot_of(bound, "signature")), slot_of(bound, "arguments")
    if described is None or type(table) is not Table:
        return None
    if not all(entry.certain for entry in table.entries.values()):
        return None
    return *described, {str(name): entry.value for name, entry in table.entries.items()}


def _spreading(by_keyword: bool) -> Property:
    """`BoundArguments.args` or `.kwargs`."""

    def model(run: Run, arguments: Arguments) -> Value:
        found = _parts(arguments.args[0])
        if found is None:
            return unfollowed(run, arguments)
        _, shape, values = found
        leading = list(takewhile(values.__contains__, shape.positional))
        rest = values.pop(shape.vararg or "", containers.make_tuple(run, ()))
        extra = values.pop(shape.kwarg or "", containers.make_dict(run))
        if type(rest) is not Seq or type(extra) is not Table:
            return unfollowed(run, arguments)
        if not by_keyword:
            return containers.make_tuple(run, (*(values[name] for name in leading), *rest.items))
        named = containers.make_dict(run, {k: v for k, v in values.items() if k not in leading})
        return Table(run.state, dict, named.entries | extra.entries)

    return Property(Builtin("BoundArguments", model))


host.IMMUTABLE.add(_Kind)
member_of(_SIGNATURE, "bind")(_binding(partial=False))
member_of(_SIGNATURE, "bind_partial")(_binding(partial=True))
_BOUND.slots.update(args=_spreading(by_keyword=False), kwargs=_spreading(by_keyword=True))
for _cls in (_PARAMETER, _SIGNATURE):
    _cls.construct = lambda run, _, arguments: undecided(run, arguments)
    model_table.attribute(_cls, f"inspect.{_cls.name}")
model_table.attribute(_EMPTY, "inspect._empty")

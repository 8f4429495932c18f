"""What stands around a type: constraints and validator functions. The last is the outermost."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from willraise.models.libraries.pydantic import declarations
from willraise.models.libraries.pydantic.context import Context
from willraise.models.libraries.pydantic.declarations import (
    FIELD_INFO,
    FUNCTION_MARKERS,
    SKIP_VALIDATION,
)
from willraise.models.libraries.pydantic.errors import call_validator, invalid, unsure
from willraise.models.members import argument, fixed
from willraise.models.toolkit import (
    NONE,
    UNION_TYPE,
    Bound,
    Builtin,
    Const,
    Function,
    Instance,
    Run,
    Seq,
    Table,
    TypeForm,
    Unknown,
    Value,
    attributes,
    branching,
    containers,
    is_exact,
    is_none,
    iteration,
    model_class,
    strings,
    watches,
)
from willraise.models.typing.forms import ANNOTATED, UNION

Step = Callable[[Value], Value]

_INFO = model_class("pydantic.ValidationInfo")
_BOUNDS: dict[str, tuple[str, Callable[[Any, Any], Any], str]] = {
    "gt": (">", operator.gt, "greater than"),
    "ge": (">=", operator.ge, "greater than or equal to"),
    "lt": ("<", operator.lt, "less than"),
    "le": ("<=", operator.le, "less than or equal to"),
}
_LENGTHS = {"min_length": (operator.ge, "at least"), "max_length": (operator.le, "at most")}
_ONLY_REFUSE = frozenset(
    {"pattern", "multiple_of", "allow_inf_nan", "max_digits", "decimal_places"}
)
_CONSTRAINTS = frozenset({*_BOUNDS, *_LENGTHS, *_ONLY_REFUSE, "strict"})
_CHANGE_RULES = frozenset(
    {"discriminator", "union_mode", "coerce_numbers_to_str", "min_items", "max_items"}
)
_MARKERS_OF_CONSTRAINTS = frozenset(
    {"Gt", "Ge", "Lt", "Le", "Interval", "MinLen", "MaxLen", "Len", "MultipleOf", "Strict"}
)


def validate(
    run: Run,
    hint: Value,
    layers: Sequence[Value],
    value: Value,
    context: Context,
    replaced: frozenset[str] = frozenset(),
) -> Value:
    """Validates against `Annotated[hint, *layers]`, but for the kinds of constraint `replaced`."""
    if type(hint) is TypeForm and hint.origin is ANNOTATED and layers:
        return validate(run, hint.args[0], [*hint.args[1:], *layers], value, context, replaced)
    if not layers:
        return context.validate(run, hint, value)
    layer = layers[-1]
    inner = partial(validate, run, hint, layers[:-1], context=context, replaced=replaced)
    if type(layer) is Const or getattr(layer, "cls", None) is declarations.NO_EFFECT:
        return inner(value)
    if layer is SKIP_VALIDATION or getattr(layer, "cls", None) is SKIP_VALIDATION:
        return value
    if type(layer) is not Instance:
        return unsure(run, value, "its annotation is not known")
    if layer.cls in FUNCTION_MARKERS:
        return apply(run, FUNCTION_MARKERS[layer.cls], layer.slots["func"], inner, value, context)
    options = _constraints(layer)
    if options is not None and not _CHANGE_RULES & options.keys():
        # Of two constraints of one kind, the later takes the place of the earlier.
        inner = partial(inner, replaced=replaced.union(options))
        own = {name: limit for name, limit in options.items() if name not in replaced}
        return _constrained(run, hint, own, inner, value, context)
    hook = attributes.member(run, layer.cls, "__get_pydantic_core_schema__")
    if hook is None and not layer.cls.module.startswith(("pydantic", "annotated_types")):
        return inner(value)
    return unsure(run, value, f"{layer.cls.name} has rules of its own")


def function_layer(mode: str, function: Value) -> Value:
    """The marker that a field validator amounts to."""
    return fixed(next(cls for cls, own in FUNCTION_MARKERS.items() if own == mode), func=function)


def apply(
    run: Run, mode: str, function: Value, inner: Step, value: Value, context: Context
) -> Value:
    """Runs a validator function before, after, around or instead of `inner`."""
    args = [inner(value) if mode == "after" else value]
    if mode == "wrap":
        args.append(Builtin("handler", lambda _, arguments: inner(argument(arguments, 0))))
    count = _required_parameters(function)
    if count is None and type(function) is not Unknown and not _is_builtin(function):
        function = Unknown(why="a validator with an unknown signature")
    if count is not None and count > len(args):
        args.append(_info(run, context))
    result = call_validator(run, function, *args)
    return inner(result) if mode == "before" else result


def _is_builtin(function: Value) -> bool:
    return type(function) is Builtin or getattr(function, "host", None) is not None


def _required_parameters(function: Value) -> int | None:
    bound = type(function) is Bound
    function = function.function if type(function) is Bound else function
    if type(function) is not Function or "__wrapped__" in function.slots:
        return None
    args: ast.arguments = function.node.args
    return len(args.posonlyargs) + len(args.args) - len(args.defaults) - bound


def _info(run: Run, context: Context) -> Value:
    info = Instance(run.state, _INFO)
    info.slots["mode"] = Const("json" if context.json else "python")
    if context.annotation is not None:
        info.slots["field_name"] = Const(context.annotation.name)
        info.slots["data"] = containers.make_dict(run, context.data)
    return info


def _constraints(layer: Instance) -> dict[str, Value] | None:
    if layer.cls is FIELD_INFO:
        return declarations.options_of(layer)
    if layer.cls.module not in ("annotated_types", "pydantic.types"):
        return None
    if layer.cls.name not in _MARKERS_OF_CONSTRAINTS:
        return None
    slots = layer.slots.items()
    return {k: v for k, v in slots if k in _CONSTRAINTS and getattr(v, "value", v) is not None}


def _constrained(
    run: Run, hint: Value, options: dict[str, Value], inner: Step, value: Value, context: Context
) -> Value:
    outer, strict = context.strict, options.get("strict")
    if strict is not None:
        # It applies to the type itself, not to the types inside it.
        if type(strict) is not Const or type(hint) is TypeForm:
            return unsure(run, value)
        context.strict = bool(strict.value)
    try:
        result = inner(value)
    finally:
        context.strict = outer
    if not _CONSTRAINTS & options.keys():
        return result
    is_union = type(hint) is TypeForm and hint.origin in (UNION, UNION_TYPE)

    def check(option: Value) -> Value:
        for name, limit in options.items():
            if name in _BOUNDS:
                _check_bound(run, name, option, limit)
            elif name in _LENGTHS:
                _check_length(run, name, option, limit)
            elif name in _ONLY_REFUSE:
                run.doubts += 1
        return NONE

    if not (is_union and is_none(result)):
        branching.any_of(run, containers.options_of(result), check)
    return result


def _check_bound(run: Run, name: str, value: Value, limit: Value) -> None:
    symbol, holds, words = _BOUNDS[name]
    numbers = [v for v in (value, limit) if type(v) is Const and v.kind in watches.NUMBERS]
    if len(numbers) < 2 or watches.holds(operator.ne, numbers[0], numbers[0]):
        run.doubts += 1
        return
    run.compared(value, symbol, limit)
    if not watches.holds(holds, *numbers):
        raise invalid(run, value, f"be {words} {strings.shown(strings.to_str(run, limit))}")


def _check_length(run: Run, name: str, value: Value, limit: Value) -> None:
    holds, words = _LENGTHS[name]
    length, unit = None, "items"
    if type(value) is Const and isinstance(value.value, str):
        length, unit = len(value.value), "characters"
    elif type(value) in (Seq, Table) and is_exact(items := iteration.elements(run, value)):
        length = len(items)
    if length is None or type(limit) is not Const or type(limit.value) is not int:
        run.doubts += 1
    elif not holds(length, limit.value):
        raise invalid(
            run, value, f"have {words} {limit.value} {unit[: -1 if limit.value == 1 else None]}"
        )

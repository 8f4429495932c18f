"""The universal functions, and the operators that stand for them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from willraise.models.libraries.numpy import casting, objects, reading
from willraise.models.libraries.numpy.calling import Made, Result, export, method
from willraise.models.libraries.numpy.facts import (
    Array,
    DType,
    Refused,
    Unsure,
    broadcast,
    fits,
    shown,
)
from willraise.models.libraries.numpy.objects import GENERIC, NDARRAY
from willraise.models.toolkit import (
    NONE,
    Const,
    Instance,
    Run,
    Seq,
    Unknown,
    Value,
    class_of,
    containers,
    model_class,
)

UFUNC = model_class("numpy.ufunc")
UFUNC.settable = ()


class Ufunc(NamedTuple):
    """An elementwise function.

    `kinds` are the kinds of number that it takes. Its `result` is "same", "bool", "float" (the
    smallest that holds the operands) or "real". `compute` is given only where Python's result is
    NumPy's to the last bit.
    """

    name: str
    inputs: int
    kinds: str
    result: str
    compute: Callable[..., Any] | None = None


def apply(ufunc: Ufunc, operands: list[Array]) -> Array:
    """Calls a ufunc with no options."""
    dtype = casting.result_type(operands)
    if dtype is None or not dtype.numeric or not all(one.kind in "biufc" for one in operands):
        return _on_others(ufunc, operands)
    if dtype.kind not in ufunc.kinds:
        if dtype.kind == "b" and ufunc.name not in ("subtract", "negative"):
            raise Unsure
        raise Refused(TypeError, f"ufunc {ufunc.name!r} not supported for the input types")
    exact = ufunc.result == "bool" and all(one.kind in "biu" for one in operands)
    if ufunc.name == "divide" and dtype.kind in "biu":
        dtype = casting.FLOAT
    elif ufunc.result == "float":
        dtype = casting.promote(dtype, DType("f", 2)) or dtype
    if not exact and not ufunc.name.startswith("logical"):
        operands = [casting.converted(one, dtype) for one in operands]
    shape = broadcast([one.shape for one in operands])
    if ufunc.result == "real" and dtype.kind == "c":
        return Array(shape, DType("f", (dtype.size or 0) // 2))
    result = casting.BOOL if ufunc.result == "bool" else dtype
    if dtype.kind == "c" and ufunc.name not in ("equal", "not_equal"):
        return Array(shape, result)
    return _computed(ufunc, operands, Array(shape, result))


def store(run: Run, out: Value, result: Array) -> Value:
    """Puts a ufunc's result in its `out`."""
    if type(out) is Seq and out.kind is tuple and len(out.items) == 1:
        out = out.items[0]
    target = objects.held(run, out)
    if target is None or not objects.is_array(out):
        raise Unsure
    if casting.can_cast(result.dtype, target.dtype, "same_kind") is False:
        raise Refused("UFuncTypeError", "Cannot cast the output with casting rule 'same_kind'")
    if (
        result.shape is not None
        and target.shape is not None
        and not fits(result.shape, target.shape)
    ):
        raise Refused(
            ValueError,
            f"non-broadcastable output operand with shape {shown(target.shape)} doesn't match "
            f"the broadcast shape {shown(result.shape)}",
        )
    objects.overwrite(run, out, casting.converted(result, target.dtype).stretched(target.shape))
    return out


def ufunc_of(value: Value) -> Ufunc:
    """The description of a ufunc object."""
    if type(value) is not Instance or value.cls is not UFUNC:
        raise Unsure
    return UFUNCS[value.slots["__name__"].value]


@method("__call__", of=(UFUNC,))
def _call(
    run: Run, function: Value, /, *args: Value, out: Value = NONE, **options: Value
) -> Result:
    ufunc = ufunc_of(function)
    for name in options.keys() - _OPTIONS:
        raise Refused(TypeError, f"{ufunc.name}() got an unexpected keyword argument {name!r}")
    if options:
        raise Unsure
    if not ufunc.inputs <= len(args) <= ufunc.inputs + 1:
        raise Refused(
            TypeError,
            f"{ufunc.name}() takes from {ufunc.inputs} to {ufunc.inputs + 1} positional "
            f"arguments but {len(args)} were given",
        )
    if len(args) > ufunc.inputs:
        if out is not NONE:
            raise Refused(
                TypeError, "cannot specify 'out' as both a positional and keyword argument"
            )
        out = args[-1]
    result = apply(ufunc, [reading.array_of(run, value) for value in args[: ufunc.inputs]])
    if type(out) is Const and out.value is ...:
        return Made(result)
    return store(run, out, result) if reading.is_given(out) else result


def _operator(name: str, ufunc: Ufunc, arithmetic: bool) -> None:
    def operands(run: Run, receiver: Value, others: tuple[Value, ...]) -> list[Array]:
        arrays = [reading.array_of(run, value) for value in (receiver, *others)]
        if len(arrays) != ufunc.inputs or objects.held(run, receiver) is None:
            raise Unsure
        kinds = {one.kind for one in arrays}
        plain = kinds <= set("biufc") or (kinds == {"U"} and not arithmetic)
        if not plain and not objects.is_array(receiver):
            raise Unsure
        if name == "mul" and not objects.is_array(receiver) and type(others[0]) is Seq:
            raise Unsure  # A scalar repeats a list.
        if any(one.kind == "O" and not one.shape and not one.elements for one in arrays):
            raise Unsure
        return arrays

    @method(f"__{name}__", of=(NDARRAY, GENERIC))
    def forward(run: Run, receiver: Value, /, *others: Value) -> Result:
        arrays = operands(run, receiver, others)
        if name == "pow" and arrays[0].kind == "b":
            raise Unsure
        return apply(ufunc, arrays)

    if not arithmetic or ufunc.inputs == 1:
        return

    @method(f"__r{name}__", of=(NDARRAY, GENERIC))
    def reflected(run: Run, receiver: Value, other: Value, /) -> Result:
        if type(other) is Const and type(other.value) in (str, complex):
            raise Unsure
        return apply(ufunc, operands(run, receiver, (other,))[::-1])

    @method(f"__i{name}__")
    def in_place(run: Run, receiver: Value, other: Value, /) -> Result:
        try:
            return store(run, receiver, apply(ufunc, operands(run, receiver, (other,))))
        except Unsure:
            if type(other) is Instance and other.cls.scope is not None:
                raise
            objects.overwrite(run, receiver, None)
            run.doubts += 1
            # An object of another package, such as a sparse matrix, can take the operation over.
            is_known = all(
                cls and not cls.scope for cls in map(class_of, containers.options_of(other))
            )
            return receiver if is_known else Unknown(receiver.deps)


def _computed(ufunc: Ufunc, operands: list[Array], result: Array) -> Array:
    columns = [one.stretched(result.shape) for one in operands]
    present = [column for column in columns if column is not None]
    is_integer_power = ufunc.name == "power" and result.kind == "i" and result.size
    if is_integer_power and any(exponent < 0 for exponent in operands[1].elements or ()):
        raise Refused(ValueError, "Integers to negative integer powers are not allowed.")
    if ufunc.compute is None or len(present) < len(columns) or result.dtype is None:
        return result
    try:
        elements = tuple(casting.convert(x, result.dtype) for x in map(ufunc.compute, *present))
    except (ArithmeticError, ValueError, TypeError, Unsure):
        return result
    return Array(result.shape, result.dtype, elements)


def _on_others(ufunc: Ufunc, operands: list[Array]) -> Array:
    """A ufunc on strings, objects, dates or what isn't known."""
    kinds = {one.kind for one in operands}
    if kinds <= {"U", "O"} and ufunc.name in ("isnan", "isinf", "isfinite"):
        raise Refused(TypeError, f"ufunc {ufunc.name!r} not supported for the input types")
    if "U" in kinds and len(kinds) > 1:
        raise Unsure
    shape = broadcast([one.shape for one in operands])
    if ufunc.name not in _COMPARISONS.values() and not ufunc.name.startswith("is"):
        return Array(shape, casting.OBJECT if "O" in kinds and shape else None)
    result = Array(shape, casting.BOOL)
    return _computed(ufunc, operands, result) if kinds <= {"U", "O"} else result


def _power(base: Any, exponent: Any) -> Any:
    if type(base) is int and type(exponent) is int:
        return pow(base, exponent, 2**64)
    if exponent == 2:
        return base * base
    if not (base.is_integer() and exponent.is_integer() and 0 <= exponent < 16 and abs(base) < 11):
        raise Unsure
    if base**exponent > 1000:
        raise Unsure
    return base**exponent


def _extreme(choose: Callable[..., Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: math.nan if a != a or b != b else choose(a, b)


def _invert(number: Any) -> Any:
    return not number if type(number) is bool else ~number


_COMPARISONS = {
    **{"eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal"},
    **{"gt": "greater", "ge": "greater_equal"},
}
_ARITHMETIC = {
    **{"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "pow": "power"},
    **{"floordiv": "floor_divide", "mod": "remainder", "and": "bitwise_and", "or": "bitwise_or"},
    **{"xor": "bitwise_xor", "lshift": "left_shift", "rshift": "right_shift", "neg": "negative"},
    **{"pos": "positive", "abs": "absolute", "invert": "invert"},
}
_ALIASES = {
    **{"abs": "absolute", "true_divide": "divide", "mod": "remainder", "conj": "conjugate"},
    "bitwise_not": "invert",
}
_OPTIONS = {"where", "casting", "order", "dtype", "subok", "signature", "sig"}
_ANY = "biufc"
_SMOOTH = "exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh arcsin arccos arctan"
UFUNCS = {
    ufunc.name: ufunc
    for ufunc in (
        *(Ufunc(name, 2, _ANY, "bool", getattr(operator, op)) for op, name in _COMPARISONS.items()),
        *(Ufunc(name, 1, _ANY, "float") for name in _SMOOTH.split()),
        *(Ufunc(name, 1, "biuf", "float") for name in ("deg2rad", "rad2deg", "cbrt")),
        *(Ufunc(name, 2, "iu", "same") for name in ("left_shift", "right_shift", "gcd", "lcm")),
        Ufunc("add", 2, _ANY, "same", operator.add),
        Ufunc("subtract", 2, "iufc", "same", operator.sub),
        Ufunc("multiply", 2, _ANY, "same", operator.mul),
        Ufunc("divide", 2, _ANY, "float", operator.truediv),
        Ufunc("floor_divide", 2, "iuf", "same", operator.floordiv),
        Ufunc("remainder", 2, "iuf", "same", operator.mod),
        Ufunc("power", 2, "iufc", "same", _power),
        Ufunc("maximum", 2, _ANY, "same", _extreme(max)),
        Ufunc("minimum", 2, _ANY, "same", _extreme(min)),
        Ufunc("bitwise_and", 2, "biu", "same", operator.and_),
        Ufunc("bitwise_or", 2, "biu", "same", operator.or_),
        Ufunc("bitwise_xor", 2, "biu", "same", operator.xor),
        Ufunc("logical_and", 2, _ANY, "bool", lambda a, b: bool(a and b)),
        Ufunc("logical_or", 2, _ANY, "bool", lambda a, b: bool(a or b)),
        Ufunc("logical_xor", 2, _ANY, "bool", lambda a, b: bool(a) != bool(b)),
        Ufunc("logical_not", 1, _ANY, "bool", operator.not_),
        Ufunc("invert", 1, "biu", "same", _invert),
        Ufunc("negative", 1, "iufc", "same", operator.neg),
        Ufunc("positive", 1, "iufc", "same", operator.pos),
        Ufunc("conjugate", 1, "iufc", "same", operator.pos),
        Ufunc("absolute", 1, _ANY, "real", abs),
        Ufunc("square", 1, "iufc", "same", lambda x: x * x),
        Ufunc("sign", 1, "iufc", "same", lambda x: x if x != x else (x > 0) - (x < 0)),
        Ufunc("sqrt", 1, _ANY, "float", math.sqrt),
        Ufunc("fabs", 1, "biuf", "float", abs),
        Ufunc("isnan", 1, _ANY, "bool", math.isnan),
        Ufunc("isinf", 1, _ANY, "bool", math.isinf),
        Ufunc("isfinite", 1, _ANY, "bool", math.isfinite),
    )
}


def _rounding(name: str, compute: Callable[[float], int]) -> None:
    def round_(run: Run, function: Value, x: Value, /) -> Result:
        array = reading.array_of(run, x)
        # Whether integers stay integers depends on the release.
        if array.kind != "f":
            return Array(array.shape)
        return apply(Ufunc(name, 1, "f", "same", lambda x: math.copysign(compute(x), x)), [array])

    cls = model_class("numpy.ufunc", None, UFUNC)
    method("__call__", of=(cls,))(round_)
    export(name, _object(cls, name, 1))


def _object(cls: Any, name: str, inputs: int) -> Instance:
    instance = Instance(None, cls)
    instance.published = True
    instance.slots.update(__name__=Const(name), nin=Const(inputs), nout=Const(1))
    return instance


_OBJECTS = {name: _object(UFUNC, name, ufunc.inputs) for name, ufunc in UFUNCS.items()}
for _name, _instance in _OBJECTS.items():
    export(_name, _instance)
for _alias, _name in _ALIASES.items():
    export(_alias, _OBJECTS[_name], ("numpy",))
for _method, _name in {**_COMPARISONS, **_ARITHMETIC}.items():
    _operator(_method, UFUNCS[_name], _method in _ARITHMETIC)
_rounding("floor", math.floor)
_rounding("ceil", math.ceil)
_rounding("trunc", math.trunc)
_rounding("rint", round)
export("ufunc", UFUNC)

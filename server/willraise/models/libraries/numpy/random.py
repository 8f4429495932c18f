"""The shapes of random samples, and the bounds on their distributions' parameters."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

from willraise.models.libraries.numpy import calling, casting, objects, reading
from willraise.models.libraries.numpy.calling import Made, Result, export, function, method
from willraise.models.libraries.numpy.facts import Array, DType, Refused, Unsure, broadcast, fits
from willraise.models.toolkit import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Const,
    Instance,
    Maybe,
    Run,
    Seq,
    Unknown,
    Value,
    class_of,
    classes,
    containers,
    unknown_of,
)

_LEGACY = classes.create_permanent("numpy.random.mtrand.RandomState", [])
_GENERATOR = classes.create_permanent("numpy.random._generator.Generator", [])
_BOTH = (_LEGACY, _GENERATOR)
_PLACES = ("numpy.random", "numpy.random.mtrand")

_BOUNDS: dict[str, tuple[Callable[[float], bool], str]] = {
    "+": (lambda x: x <= 0, "{0} <= 0"),
    "0": (lambda x: x < 0, "{0} < 0"),
    "s": (lambda x: x == x and math.copysign(1, x) < 0, "{0} < 0"),
    "p": (lambda x: not 0 <= x <= 1, "{0} < 0, {0} > 1 or {0} is NaN"),
    "q": (lambda x: not 0 < x <= 1, "{0} <= 0, {0} > 1 or {0} is NaN"),
    "r": (lambda x: not 0 <= x < 1, "{0} < 0, {0} >= 1 or {0} is NaN"),
    "1": (lambda x: not x > 1, "{0} <= 1 or {0} is NaN"),
}
"""For each mark, the test for a value that is out of bounds, and the message."""
_CONTINUOUS = {
    **dict.fromkeys(("normal", "laplace", "gumbel", "logistic"), "loc? scale?:s"),
    **dict.fromkeys(("exponential", "rayleigh"), "scale?:s"),
    **dict.fromkeys(("chisquare", "standard_t"), "df:+"),
    **dict.fromkeys(("pareto", "power"), "a:+"),
    **dict.fromkeys(("standard_normal", "standard_exponential", "standard_cauchy", "random"), ""),
    **{"uniform": "low? high?", "beta": "a:+ b:+", "gamma": "shape:s scale?:s", "weibull": "a:0"},
    **{"standard_gamma": "shape:s", "f": "dfnum:+ dfden:+", "lognormal": "mean? sigma?:s"},
    **{"noncentral_f": "dfnum:+ dfden:+ nonc:0", "noncentral_chisquare": "df:+ nonc:0"},
    **{"vonmises": "mu kappa:0", "wald": "mean:+ scale:+", "triangular": "left mode right"},
}
"""Each distribution's parameters. "?" marks an optional one, and its bounds follow ":"."""
_DISCRETE = {
    **{"binomial": "n:0 p:p", "negative_binomial": "n:+ p:p", "poisson": "lam?:0", "zipf": "a:1"},
    **{"geometric": "p:q", "logseries": "p:r", "hypergeometric": "ngood:0 nbad:0 nsample:0"},
}
_UNMODELLED = "bytes multinomial _bit_generator __reduce__"
_OWN = {
    _LEGACY: "get_state set_state random_integers tomaxint __getstate__ __setstate__",
    _GENERATOR: "bit_generator multivariate_hypergeometric permuted spawn __setstate__",
}


def _distribution(name: str, signature: str, dtype: DType, of: tuple[Class, ...]) -> None:
    parameters = [word.partition(":") for word in signature.split()]
    names = [word.rstrip("?") for word, _, _ in parameters]

    @method(name, of=of)
    def sample(run: Run, source: Value, /, *args: Value, **keywords: Value) -> Result:
        given = dict(zip([*names, "size"], args, strict=False))
        if len(args) > len(names) + 1 or not set(keywords) <= {*names, "size"} - set(given):
            raise Unsure
        given.update(keywords)
        shapes = []
        for (word, _, mark), parameter in zip(parameters, names, strict=True):
            if parameter in given:
                shapes.append(_checked(run, parameter, given[parameter], mark).shape)
            elif not word.endswith("?"):
                raise Refused(TypeError, f"{name}() missing required argument {parameter!r}")
        if name == "uniform":
            _check_range(run, given.values() if "size" not in given else ())
        return _sample(run, Array(broadcast(shapes), dtype), given.get("size", NONE))


def _checked(run: Run, name: str, value: Value, mark: str) -> Array:
    try:
        array = reading.array_of(run, value)
    except Unsure:
        return Array()
    if array.kind not in "biuf":
        raise Unsure
    if mark and any(map(_BOUNDS[mark][0], array.elements or ())):
        raise Refused(ValueError, _BOUNDS[mark][1].format(name))
    return array


def _check_range(run: Run, ends: Iterable[Value]) -> None:
    arrays = [_checked(run, "low", end, "") for end in ends]
    finite = all(math.isfinite(x) for end in arrays for x in end.elements or ())
    if all(end.size for end in arrays) and not finite:
        raise Refused(OverflowError, "Range exceeds valid bounds")


def _sample(run: Run, natural: Array, size: Value) -> Result:
    if not reading.is_given(size):
        if natural.shape == ():
            return unknown_of(float if natural.kind == "f" else int)
        return natural
    shape = reading.shape_of(run, size)
    if shape is not None and natural.shape is not None and not fits(natural.shape, shape):
        raise Refused(ValueError, "the parameters cannot be broadcast to the requested size")
    return Made(Array(shape, natural.dtype))


@method("rand", "randn", of=(_LEGACY,))
def _by_dimensions(run: Run, source: Value, /, *lengths: Value) -> Result:
    size = containers.make_tuple(run, lengths) if lengths else NONE
    return _sample(run, Array((), casting.FLOAT), size)


@method("randint", of=(_LEGACY,))
@method("integers", of=(_GENERATOR,))
def _integers(
    run: Run,
    source: Value,
    /,
    low: Value,
    high: Value = NONE,
    size: Value = NONE,
    dtype: Value | None = None,
) -> Result:
    ends = [low, high] if reading.is_given(high) else [Const(0), low]
    first, last = (_checked(run, "low", end, "") for end in ends)
    kind = reading.dtype_of(dtype, casting.INT)
    if first.shape != () or last.shape != () or kind is None or kind.kind not in "iu":
        raise Unsure
    shape = reading.shape_of(run, size) if reading.is_given(size) else ()
    empty = shape is None or 0 in shape or None in shape
    if first.elements and last.elements and first.elements >= last.elements and not empty:
        raise Refused(ValueError, "low >= high")
    if reading.is_given(size):
        return Made(Array(shape, kind))
    if class_of(source) is _GENERATOR:
        return Array((), kind) if dtype is None else calling.opaque(low.deps, "a random integer")
    return unknown_of(int) if dtype is None else calling.opaque(low.deps, "a random integer")


@method("dirichlet", of=_BOTH)
def _dirichlet(run: Run, source: Value, /, alpha: Value, size: Value = NONE) -> Result:
    array = _checked(run, "alpha", alpha, "0")
    if len(array.axes) > 1:
        raise Refused(ValueError, "alpha must have one dimension")
    shape = reading.shape_of(run, size) if reading.is_given(size) else ()
    return Made(Array(None if shape is None else (*shape, *array.axes), casting.FLOAT))


@method("multivariate_normal", of=_BOTH)
def _multivariate_normal(
    run: Run, source: Value, /, mean: Value, cov: Value, size: Value = NONE
) -> Result:
    centre, spread = reading.array_of(run, mean), reading.array_of(run, cov)
    if len(centre.axes) != 1:
        raise Refused(ValueError, "mean must be 1 dimensional")
    if len(spread.axes) != 2 or len({*centre.axes, *spread.axes} - {None}) > 1:
        raise Refused(ValueError, "cov must be square, and as long as mean")
    shape = reading.shape_of(run, size) if reading.is_given(size) else ()
    return Made(Array(None if shape is None else (*shape, *centre.axes), casting.FLOAT))


@method("permutation", of=_BOTH)
def _permutation(run: Run, source: Value, x: Value, /) -> Result:
    array = reading.array_of(run, x)
    if array.axes:
        return Array(array.shape, array.dtype)
    if array.kind != "i":
        raise Unsure
    return Array((max(reading.known_integer(run, x), 0),), casting.INT)


@method("choice", of=_BOTH)
def _choice(
    run: Run,
    source: Value,
    /,
    a: Value,
    size: Value = NONE,
    replace: Value | None = None,
    p: Value = NONE,
) -> Result:
    array = reading.array_of(run, a)
    shape = reading.shape_of(run, size) if reading.is_given(size) else ()
    if array.shape == () and array.kind == "f":
        raise Refused(ValueError, "a must be a sequence or an integer")
    count, wanted = array.axes[0] if array.axes else reading.integer_of(run, a), Array(shape).size
    if len(array.axes) > 1 or not wanted:
        raise Unsure
    if count is not None and count <= 0:
        raise Refused(ValueError, "a cannot be empty unless no samples are taken")
    if reading.is_given(p):
        weights = _checked(run, "p", p, "0")
        if count is not None and weights.size not in (None, count) and weights.shape:
            raise Refused(ValueError, "a and p must have same size")
        if weights.elements and weights.shape and abs(sum(weights.elements) - 1) > 0.05:
            raise Refused(ValueError, "probabilities do not sum to 1")
        possible = sum(map(bool, weights.elements or ()))
        if weights.elements and possible < wanted and not reading.flag_of(run, replace, True):
            raise Refused(ValueError, "Fewer non-zero entries in p than size")
    if count is not None and wanted > count and not reading.flag_of(run, replace, True):
        message = "Cannot take a larger sample than population when replace is False"
        raise Refused(ValueError, message)
    if not shape:
        raise Unsure
    return Array(shape, array.dtype if array.axes else casting.INT)


@method("seed", "__init__", of=(_LEGACY,))
def _seed(run: Run, source: Value, /, seed: Value = NONE) -> Value:
    if type(seed) is Const and type(seed.value) is int and not 0 <= seed.value < 2**32:
        raise Refused(ValueError, "Seed must be between 0 and 2**32 - 1")
    if type(seed) is Const and type(seed.value) in (float, str):
        raise Refused(TypeError, "Cannot cast the seed to an integer")
    if type(seed) is Seq or objects.is_array(seed):
        array = reading.array_of(run, seed)
        if array.size == 0 or (type(seed) is Seq and len(array.axes) > 1):
            raise Refused(ValueError, "Seed must be non-empty and 1-d")
    return NONE


@method("__init__", of=(_GENERATOR,))
def _initialise(run: Run, source: Value, /, bit_generator: Value) -> Value:
    return NONE


@function("default_rng", places=("numpy.random",))
def _default_rng(run: Run, seed: Value = NONE) -> Value:
    if class_of(seed) is _GENERATOR:
        return seed
    if type(seed) is Const and type(seed.value) is int and seed.value < 0:
        raise Refused(ValueError, "expected non-negative integer")
    if type(seed) is Const and type(seed.value) is float:
        raise Refused(TypeError, "SeedSequence expects int or sequence of ints for entropy")
    return Unknown(seed.deps, _GENERATOR, "a random generator")


def _shuffle(run: Run, arguments: Arguments) -> Value:
    target = arguments.get(1, "x")
    if target is None or not objects.is_array(target):
        return calling.give_up(run, arguments.with_args(arguments.args[1:]), "shuffle")
    run.doubts += 1
    objects.overwrite(run, target, None)
    return NONE


for _name, _signature in _CONTINUOUS.items():
    _distribution(_name, _signature, casting.FLOAT, _BOTH)
for _name, _signature in _DISCRETE.items():
    _distribution(_name, _signature, casting.INT, _BOTH)
_distribution("random_sample", "", casting.FLOAT, (_LEGACY,))
_SHARED = Instance(None, _LEGACY)
_SHARED.published = True
for _name, _member in _LEGACY.slots.items():
    if _name != "__init__":
        export(_name, Bound(_member, _SHARED), _PLACES)
for _cls, _names in _OWN.items():
    _cls.slots.update(
        dict.fromkeys(f"{_UNMODELLED} {_names} _poisson_lam_max".split(), Maybe(Unknown()))
    )
    _cls.slots["shuffle"] = Builtin("shuffle", _shuffle, method=True)
    _cls.settable = ()
    export(_cls.name, _cls, ("numpy.random", _cls.module))
export("_rand", _SHARED, ("numpy.random.mtrand",))

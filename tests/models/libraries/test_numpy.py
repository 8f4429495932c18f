"""The NumPy model against NumPy, on seeded random expressions and on a few programs."""

import ast
import random
import warnings

import numpy as np
import pytest

from support.snippets import check, project, same_as_cpython, silent
from willraise.engine.checking import units
from willraise.engine.interpreter import expressions
from willraise.engine.interpreter.statements import execute
from willraise.engine.values import host
from willraise.engine.values.builtin_classes import class_of
from willraise.engine.values.kinds import Seq
from willraise.engine.values.raising import Raised
from willraise.models.libraries.numpy import casting, objects

DTYPES = "bool int float 'i1' 'u1' np.int32 np.uint64 np.float32 'f2' complex object"
NUMBERS = "0 1 2 3 -1 -2 300 0.5 2.0 -1.5 0.1 np.nan np.inf True"
PARTS = {
    "T": DTYPES,
    "N": NUMBERS,
    "K": "0 1 2 3 -1 -2",
    "X": "None 0 1 -1 2 (0,1)",
    "S": "0 1 3 6 () (2,3) (3,1) (1,3) (3,2) (0,3) (2,1,3) (-1,) (2,-1)",
    "L": "[] [{N}] [{N},{N},{N}] [{K},{K},{K}] [[{N},{K},{K}],[{K},{K},{N}]] [[{K}],[{K}]]"
    " [[{K}],[{K},{K}]] ['a','bc','a'] [None,{K}] range(3) [True,False,True]",
    "I": "{K} : 1: ::-1 :{K} None ... [{K},{K}] [True,False,True] {A}>1 [[{K}],[{K}]] 0.5",
    "O": "+ - * / // % ** & | == != < >= @",
    "U": "add subtract maximum logical_and divide power equal",
    "F": "abs sqrt isnan isfinite negative sign floor rint square logical_not invert exp",
    "R": "sum prod max min any all mean argmax cumsum std",
    "A": "np.array({L}) np.array({L},{T}) np.arange(6).reshape({S}) np.ones({S},{T})"
    " np.zeros({S}) np.arange({K},{N}) np.full({S},{N}) np.eye(3) np.linspace({K},{N},3)"
    " np.array({N}) np.array({L}) np.arange(3)",
    "B": "{A} {A} {N} {L} np.float32({N}) np.int8({K}) np.float64({N})",
}
EXPRESSIONS = """
    {A} ({B}){O}{A} {A}{O}({B}) np.int64({K}){O}({B}) ({N}){O}np.float64({N}) np.{U}({B},{B})
    np.{F}({B}) -{A} ~{A} {A}[{I}] {A}[{I},{I}] np.ones((2,3,2))[{I},{I},{I}] {A}.{R}()
    {A}.{R}(axis={X}) np.{R}({B},axis={X}) np.sum({B},keepdims=True) {A}.astype({T}) {A}.T
    {A}.ravel() {A}.reshape({S}) {A}.squeeze() {A}.swapaxes({K},{K}) {A}.transpose({K},{K})
    {A}.repeat({K},{X}) {A}.take([{K},{K}],{X}) np.concatenate([{B},{B}],{K}) np.stack([{A},{A}])
    np.where({B},{B},{B}) np.dot({B},{B}) np.unique({B},return_counts=True) np.sort({A},{K})
    np.argsort({A}) np.searchsorted({A},{B}) np.isin({B},{B}) np.bincount({L}) np.diff({A})
    np.broadcast_to({B},{S}) np.atleast_2d({B}) np.moveaxis({A},{K},{K}) np.nonzero({A})
    np.isclose({B},{B}) np.zeros_like({B}) np.array({B},ndmin=2) np.count_nonzero({B})
    bool({A}) len({A}) int({A}) {A}.tolist() list({A}) {A}.real {A}.imag ({N})in({A})
    np.linspace({N},{N},{K},dtype={T}) np.linspace({K},{N},4,False,dtype={T},device=None)
    np.can_cast({T},{T}) np.result_type({A},{N}).name np.promote_types({T},{T}).name
    np.issubdtype({T},np.integer) np.dtype({T})=={T} np.finfo({T}).eps np.iinfo({T}).max
    put({A},np.s_[{I}],{B}) put({A},np.s_[{I},{I}],{B}) grow({A},{B}) np.uint8({N})
    np.random.normal({B},{B},{S}) np.random.default_rng(0).binomial({K},{N},{S})
    np.unravel_index({B},{S}) np.ravel_multi_index({L},{S}) np.argpartition({A},{B})
    np.arange({N},{N},{N}) np.random.uniform({B},{B}) np.random.dirichlet({B}) np.copyto({B},{B})
    np.random.RandomState({B}).rand(2) np.random.multivariate_normal({B},{B}) np.add(1,2,axes=1)
    np.random.choice(3,{K},False,{L}) np.random.gamma(-({N}),{B}) np.random.permutation({B})
    np.random.randint({K},{K},{S}) np.random.choice({B},{S},False)
"""
PRELUDE = """
import numpy as np
def put(array, index, value):
    array[index] = value
    return array
def grow(array, value):
    array += value
    return array
"""


def expanded(template, chance):
    while (start := template.find("{")) >= 0:
        template = (
            template[:start]
            + chance.choice(PARTS[template[start + 1]].split())
            + template[start + 3 :]
        )
    return template


def disagreement(run, value, real):
    """What the model says of a value that isn't so, or None."""
    if type(value) is Seq and isinstance(real, tuple | list) and len(real) == len(value.items):
        pairs = zip(value.items, real, strict=True)
        return next(filter(None, (disagreement(run, *pair) for pair in pairs)), None)
    cls, array = class_of(value), objects.held(run, value)
    if cls is not None and cls.name.rstrip("_") != type(real).__name__.rstrip("_"):
        return f"class {cls.name}"
    if array is None:
        try:
            return None if repr(host.to_host(value)) == repr(real) else f"value {value}"
        except host.NotKnown:
            return None
    if array.shape is not None and (
        len(array.shape) != real.ndim
        or any(n not in (None, m) for n, m in zip(array.shape, real.shape, strict=True))
    ):
        return f"shape {array.shape}"
    if array.dtype is not None and (
        array.kind != real.dtype.kind or array.dtype.size not in (None, real.dtype.itemsize)
    ):
        return f"type {array.dtype}"
    for mine, theirs in zip(array.elements or (), real.ravel().tolist(), strict=False):
        if type(mine) is not type(theirs) or not (
            mine == theirs or (mine != mine and theirs != theirs)
        ):
            return f"elements {array.elements}"
    return None


def compare(run, text, scope):
    """Returns a disagreement, if any, and whether the model said anything."""
    try:
        with warnings.catch_warnings(action="ignore"):
            real, problem = eval(text, scope), None
    except Exception as error:
        real, problem = None, error
    try:
        value = expressions.evaluate(run, ast.parse(text, mode="eval").body, run.frame)
    except Raised as raised:
        name = class_of(raised.exception).name
        # Of two mistakes in one call, the model may name the other.
        return (None if problem else f"raises {name}"), True
    return (None if problem else disagreement(run, value, real)), class_of(value) is not None


@pytest.mark.parametrize("seed", range(2))
def test_random_expressions_agree_with_numpy(seed):
    chance, scope, wrong, answered = random.Random(seed), {}, [], 0
    exec(PRELUDE, scope)
    texts = [expanded(template, chance) for template in EXPRESSIONS.split() * 12]
    with project(PRELUDE) as opened:
        evaluator = opened.workspace.evaluator
        options = evaluator.options(opened.document.path)
        with evaluator.module_of(opened.document) as module:
            for text in texts:
                with units.running(evaluator.program, module, options) as run:
                    for statement in ast.parse(opened.document.text).body:
                        execute(run, statement, run.frame)
                    problem, spoke = compare(run, text, scope)
                answered += spoke
                if problem:
                    wrong.append(f"{text}: {problem}")
    assert not wrong, "\n".join(wrong)
    assert answered > 0.7 * len(texts)


def test_every_pair_of_types_is_promoted_and_cast_as_numpy_does():
    for first, one in casting.NAMED.items():
        for second, other in casting.NAMED.items():
            assert (
                casting.NAMES[casting.promote(one, other)] == np.promote_types(first, second).name
            )
            for rule in casting.CASTINGS:
                assert casting.can_cast(one, other, rule) == np.can_cast(first, second, rule)


@pytest.mark.parametrize(
    "value",
    ["np.zeros(2)", "np.int8(1)", "np.float64(1)", "np.dtype(int)", "np.random.RandomState()"],
)
def test_no_attribute_that_exists_is_taken_to_be_missing(value):
    names = [name for name in dir(eval(value)) if not name.startswith("_") or "array" in name]
    silent("\n".join(["import numpy as np", f"v = {value}", *(f"v.{name}" for name in names)]))


@pytest.mark.parametrize(
    ("statement", "exception"),
    [
        ("np.ones((2, 3)) + np.ones(2)", "ValueError"),
        ("np.ones((2, 3)).sum(axis=2)", "AxisError"),
        ("np.arange(6).reshape(4, 2)", "ValueError"),
        ("np.zeros(3)[3]", "IndexError"),
        ("np.zeros(3, dtype='flaot')", "TypeError"),
        ("np.uint8(256)", "OverflowError"),
        ("np.ones((2, 3)) @ np.ones((2, 3))", "ValueError"),
        ("np.random.default_rng(0).normal(0, -1)", "ValueError"),
        ("np.linalg.inv(np.ones((2, 3)))", "LinAlgError"),
    ],
)
def test_mistakes_are_found(statement, exception):
    check(f"import numpy as np\n{statement}  # raises: {exception}")


@pytest.mark.parametrize(
    "write",
    [
        "a[0] = 1",
        "a[:2][0] = 1",
        "a.reshape(3, 1)[0] += 1",
        "a.flat[0] = 1",
        "np.put(a, 0, 1)",
        "np.cos(a, out=a)",
        "np.asarray(a, dtype=float).fill(1)",
        "memoryview(a)[0] = 1.0",
        "[a, a][int(np.random.rand())][0] = 1",
        "for row in a.reshape(3, 1): row += 1",
    ],
)
def test_a_write_by_any_way_is_not_missed(write):
    check(f"import numpy as np\na = np.zeros(3)\n{write}\n1 / int(a[0])")


def test_scalars_are_numbers():
    same_as_cpython("""
        import numbers
        import numpy as np
        n = np.array([1, 2]).sum()
        result = [isinstance(n, int), isinstance(n, numbers.Integral), list(range(n)), "abcd"[:n]]
    """)


def test_the_truth_of_an_array_is_checked_in_every_kind_of_condition():
    check("""
        import numpy as np
        one, many = np.ones(1), np.ones(3)
        if one > 0:
            pass
        if many > 0:  # raises: ValueError
            pass
        both = np.ones(3) and one  # raises: ValueError
        flipped = not np.ones(3)  # raises: ValueError
    """)


def test_a_function_of_an_unknown_array_may_give_another_kind_of_array():
    silent("import numpy as np\ndef outer(masked):\n    return np.outer(masked, masked).mask\n")


def test_an_unknown_operand_may_take_over_an_operation_in_place():
    start = "import numpy as np\ndef scale(by):\n    a = np.ones(2)\n    a *= {}\n    a.toarray()"
    silent(start.format("by"))
    check(start.format("float(by)") + "  # raises: AttributeError", then="scale(1)")


def test_evenly_spaced_numbers_of_a_stated_type_have_a_known_shape():
    check(
        """
        import numpy as np
        total = np.zeros(3)
        total += np.cos(np.linspace(0, 1, 3, dtype=np.float32, device=None))
        total.reshape(2, 2)  # raises: ValueError
        """
    )

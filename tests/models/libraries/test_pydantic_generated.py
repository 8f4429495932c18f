"""Generated fields and values: whatever the engine is sure of, the real package must confirm."""

import random
import warnings

import pytest

from support.snippets import execute, findings_of, project, result_of
from willraise.engine.values import host

SEEDS = range(2)
CASES_PER_SEED = 50

PRELUDE = """
import dataclasses, enum
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, Optional, Union
from typing_extensions import NotRequired, TypedDict
from annotated_types import Ge, MaxLen
from pydantic import *
from pydantic.dataclasses import dataclass
class Color(enum.Enum):
    RED = "a"
    BLUE = 2
class Level(enum.IntEnum):
    LOW = 1
class Word(str, enum.Enum):
    A = "a"
class Thing: ...
@dataclasses.dataclass
class Plain:
    a: int = 0
class Inner(BaseModel, extra="forbid"):
    a: int
class Row(TypedDict):
    a: int
    b: NotRequired[str]
def small(value):
    if value == 1:
        raise ValueError("one")
    if value == 2:
        raise KeyError("two")
    return value
def either(value, handler):
    try:
        return handler(value)
    except ValidationError:
        return "fallback"
def shown(value):
    if isinstance(value, enum.Enum):
        return ["member", value.name]
    if isinstance(value, (Plain, Inner)):
        return [type(value).__name__, value.a]
    if isinstance(value, Thing) or callable(value):
        return "object"
    if isinstance(value, (list, tuple)):
        return [type(value).__name__, *[shown(item) for item in value]]
    if isinstance(value, (set, frozenset)):
        return [type(value).__name__, len(value)]
    if isinstance(value, dict):
        return [[shown(key), shown(item)] for key, item in value.items()]
    return value
"""
SCALARS = [
    *("None", "True", "False", "0", "1", "2", "-3", "10**20", "0.0", "1.0", "1.5", "-0.5"),
    *("''", "'a'", "'1'", "' 1'", "'1.0'", "'1.5'", "'1_0'", "'1e2'", "'yes'", "'OFF'", "'inf'"),
    *("b'1'", "Color.RED", "Level.LOW", "Word.A", "Thing()", "Plain()", "Inner(a=1)", "small"),
    *("{'a': 1}", "{'a': '2', 'b': 'x'}", "{'a': 'x'}", "{}", "float('nan')", "Thing", "range(2)"),
]
SIMPLE_TYPES = [
    *("int", "float", "bool", "str", "bytes", "None", "Any", "list", "dict", "tuple", "type"),
    *("Literal['a', 'b']", "Literal[1, 2]", "Literal[True]", "Literal['a', 0, None]", "Callable"),
    *("Color", "Level", "Word", "Thing", "Plain", "Inner", "Row", "StrictInt", "StrictFloat"),
    *("PositiveInt", "Annotated[float, Field(ge=0, lt=1.5)]", "Annotated[int, Ge(1)]"),
    *("Annotated[str, Field(min_length=1)]", "Annotated[list, MaxLen(1)]", "StrictStr"),
    "Annotated[int | None, Field(gt=0)]",
]
COMPOUND_TYPES = [
    *("Optional[{}]", "Union[{}, {}]", "Union[{}, {}]", "Union[{}, {}, {}]", "list[{}]"),
    *("tuple[{}, ...]", "tuple[{}, {}]", "set[{}]", "dict[str, {}]", "Sequence[{}]"),
    *("Mapping[int, {}]", "SkipValidation[{}]", "Annotated[{}, AfterValidator(small)]"),
    *("Annotated[{}, BeforeValidator(small)]", "Annotated[{}, WrapValidator(either)]"),
]
COMPOUND_VALUES = ["[{}]", "[{}, {}]", "({}, {})", "[]", "{{'a': {}}}", "{{'1': {}}}", "{{1, 2}}"]
CONFIGS = ["", "", "", "extra='forbid'", "extra='allow'", "strict=True", "use_enum_values=True"]
ARGUMENTS = ["x={}"] * 8 + ["{}", "x={}, y={}", "x={}, z={}", "y={}", "{}, x={}", "{}, {}, {}"]


def fill(generator, template, make):
    return template.format(*(make() for _ in range(template.count("{}"))))


def some_type(generator, depth=2):
    if not depth or generator.random() < 0.4:
        return generator.choice(SIMPLE_TYPES)
    template = generator.choice(COMPOUND_TYPES)
    return fill(generator, template, lambda: some_type(generator, depth - 1))


def some_value(generator, depth=2):
    if not depth or generator.random() < 0.7:
        return generator.choice(SCALARS)
    template = generator.choice(COMPOUND_VALUES)
    return fill(generator, template, lambda: some_value(generator, depth - 1))


def some_case(generator):
    config = f"ConfigDict(arbitrary_types_allowed=True, {generator.choice(CONFIGS)})"
    head = generator.choice(
        [
            f"@dataclass(config={config})\nclass Subject:",
            f"class Subject(BaseModel):\n    model_config = {config}",
        ]
    )
    given = fill(generator, generator.choice(ARGUMENTS), lambda: some_value(generator))
    return f"{head}\n    x: {some_type(generator)}\n    y: int = 0\nmade = Subject({given})\n"


def judge(case):
    """Asserts that the engine agrees with pydantic, and returns whether it was decisive."""
    source = f"{PRELUDE}{case}result = shown(made.x)"
    with project(source) as opened, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        predicted = [finding.exception for finding in findings_of(opened)]
        try:
            real = execute(opened.document)["result"]
        except Exception as error:
            assert not predicted or type(error).__name__ in predicted, case
            return bool(predicted)
    assert not predicted, case
    value = result_of(source)
    assert value is host.NotKnown or repr(value) == repr(real), case
    return value is not host.NotKnown


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_fields(seed):
    generator = random.Random(seed)
    decisive = [judge(some_case(generator)) for _ in range(CASES_PER_SEED)]
    assert sum(decisive) >= 0.7 * len(decisive)

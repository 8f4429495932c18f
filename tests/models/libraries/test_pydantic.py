import textwrap

import pytest

from support.snippets import check, same_as_cpython, silent

LIBRARY = """
import dataclasses
from dataclasses import InitVar, asdict, fields
from enum import Enum
from typing import Annotated, Literal

from pydantic import (
    AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SkipValidation, TypeAdapter,
    ValidationError, field_validator, model_validator,
)
from pydantic.dataclasses import dataclass
from pydantic.fields import FieldInfo

class Mode(Enum):
    FAST = "fast"

@dataclasses.dataclass
class Plain:
    depth: int = 1

@dataclass(config=ConfigDict(extra="forbid"))
class Cache:
    share: float = Field(default=0.9, gt=0, le=1)
    kind: Literal["auto", "fp8"] = "auto"
    mode: Mode = Mode.FAST
    name: str = None
    sizes: list[int] = Field(default_factory=list)
    plain: Plain | None = None
    anything: SkipValidation[int] = 0
    factor: InitVar[int] = 1
    total: int = Field(init=False)

    @field_validator("kind", mode="before")
    @classmethod
    def lower(cls, value):
        return value.lower()

    @field_validator("name", mode="wrap")
    @classmethod
    def unless_none(cls, value, handler):
        return None if value is None else handler(value)

    def __post_init__(self, factor):
        if factor == 13:
            raise NotImplementedError("unlucky")
        assert factor > 0, "factor must be positive"
        self.total = factor * len(self.sizes)

    @model_validator(mode="after")
    def small(self):
        if self.total > 10:
            raise ValueError(f"total is {self.total}")
        return self

class Request(BaseModel, extra="forbid"):
    text: Annotated[str, BeforeValidator(str), AfterValidator(lambda text: text + "!")]
    count: Annotated[int, Field(ge=1, alias="n")] = 1
    limit: int = 5
    cache: Cache | None = None
    stop: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def old_name(cls, data):
        if "prompt" in data:
            data["text"] = data.pop("prompt")
        return data

    @field_validator("limit")
    @classmethod
    def above_count(cls, value, info):
        if value < info.data["count"]:
            raise ValueError(f"{info.field_name} is below count")
        return value
"""
FILES = {"library.py": LIBRARY}


@pytest.fixture(params=["from library import *\n", LIBRARY], ids=["imported", "inline"])
def prelude(request):
    return request.param


@pytest.mark.parametrize(
    "expression",
    [
        "[(c.share, c.kind, c.sizes, c.total) for c in [Cache('0.5', 'FP8', sizes=('1', 2.0))]]",
        "Cache(mode='fast').mode is Mode.FAST",
        "(Cache(name=None).name, Cache(anything='a').anything)",
        "Cache(plain={'depth': '2'}).plain.depth",
        "(Cache.share, [isinstance(f.default, FieldInfo) for f in fields(Cache)])",
        "(fields(Cache)[0].default.default, fields(Cache)[4].default.default_factory())",
        "[(r.text, r.count, r.stop) for r in [Request(prompt=1, n='2')]]",
        "Request.model_validate({'text': '', 'cache': {'share': 1}}).cache.share",
        'TypeAdapter(Cache).validate_json(\'{"sizes": [1], "factor": 2}\').total',
        "Request(text='').model_copy(update={'limit': 'any'}).limit",
        "list(Request.model_fields)",
    ],
)
def test_value(prelude, expression):
    same_as_cpython(f"{prelude}result = {expression}", FILES)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "Cache(share=1.5)  # raises: ValidationError on 1.5",
            "Cache.share: Input should be less than or equal to 1, got 1.5",
        ),
        (
            "Cache(kind='fp4')  # raises: ValidationError on 'fp4'",
            "Cache.kind: Input should be 'auto' or 'fp8', got 'fp4'",
        ),
        (
            "Cache(shar=1)  # raises: ValidationError on shar",
            "Cache: Unexpected keyword argument 'shar'",
        ),
        (
            "Cache(name=3)  # raises: ValidationError on 3",
            "Cache.name: Input should be a valid string, got 3",
        ),
        ("Cache(factor=0)  # raises: ValidationError on 0", "factor must be positive"),
        ("Cache(factor=13)  # raises: NotImplementedError on 13", "unlucky"),
        ("Cache(sizes=[1], factor=11)  # raises: ValidationError", "total is 11"),
        ("Cache(total=1)  # raises: ValidationError on total", "'total'"),
        ("Request()  # raises: ValidationError", "Request: Field required: 'text'"),
        ("Request(txet='a')  # raises: ValidationError on txet", "not permitted: 'txet'"),
        ("Request(text='', n=9, limit=2)  # raises: ValidationError", "limit is below count"),
        ("Request(text='', cache={'share': 0})  # raises: ValidationError", "Cache.share"),
        ("Request('a')  # raises: TypeError", "1 positional argument"),
        ("Request(text='').limt = 2  # raises: ValueError", 'no field "limt"'),
        ("TypeAdapter(Cache).validate_json('{share}')  # raises: ValidationError", "Invalid JSON"),
        (
            "import os; Cache(name=os.getcwd(), sizes=['x'])  # raises: ValidationError",
            "valid integer",
        ),
    ],
)
def test_mistake(prelude, line, message):
    (finding,) = check(prelude + line, FILES)
    assert message in finding.message


def test_a_handler_for_validation_error_catches_a_validators_error(prelude):
    check(prelude + "try:\n    Cache(factor=0)\nexcept ValidationError:\n    pass", FILES)


@pytest.mark.parametrize(
    "body",
    [
        "size: Unknown",
        "size: Annotated[int, Unknown()]",
        "size: int = Unknown(alias='other')",
        "size: int\n    model_config = ConfigDict(alias_generator=str.upper)",
        "size: int\n    @validator('size', pre=True)\n    def old(cls, value): return 1",
    ],
)
def test_what_is_not_known_is_not_judged(body):
    silent(
        "from typing import Annotated\n"
        "from pydantic import BaseModel, ConfigDict, validator\n"
        "from not_installed import Unknown\n"
        f"class Model(BaseModel):\n    {body}\n"
        "Model(size='large')"
    )


def test_a_subscripted_model_is_a_class():
    check("""
        from typing import Generic, TypeVar
        from pydantic import BaseModel
        T = TypeVar("T")
        class Page(BaseModel, Generic[T]):
            item: T
            size: int = 1
        1 / isinstance(Page[int], type)
        Page[int](item="1", size="large")  # raises: ValidationError on "large"
    """)


@pytest.mark.parametrize(
    "source",
    [
        """
        class Loose:
            extra = "allow"
        class Job(BaseModel):
            class Config(Loose):
                pass
        Job(size=1).size
        """,
        """
        class Strict(BaseModel):
            model_config = ConfigDict(extra="forbid")
        class Loose(BaseModel):
            model_config = ConfigDict(extra="allow")
        class Job(Strict, Loose):
            pass
        Job(size=1)
        """,
        """
        class Job(BaseModel):
            size: Annotated[Annotated[int, Field(gt=9)], Field(gt=1)]
        Job(size=5)
        """,
        """
        class Job(BaseModel):
            size: int
            copies: int = Field(alias="size")
        Job(size=1)
        """,
    ],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_configuration_and_constraints_are_merged_as_pydantic_does(source):
    check(LIBRARY + textwrap.dedent(source))

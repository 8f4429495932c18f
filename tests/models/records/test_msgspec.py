import pytest

from support.snippets import check, same_as_cpython

LIBRARY = """
from typing import ClassVar
import msgspec
from msgspec import structs

class Base(msgspec.Struct, kw_only=True):
    seed: int = 0

class Params(Base, omit_defaults=True, dict=True):
    count: int
    stop: list = []
    extra: dict = msgspec.field(default_factory=dict)
    limit: ClassVar[int] = 3
    def __post_init__(self):
        if self.count < 1:
            raise ValueError("count must be at least 1")

class Frozen(msgspec.Struct, frozen=True):
    value: int

class Draft:
    size: int = 1
    def doubled(self):
        return self.size * 2

Draft.__annotations__ = {"name": str, **Draft.__annotations__}
Draft = msgspec.defstruct(
    "Draft",
    list(Draft.__annotations__.items()),
    namespace={k: v for k, v in vars(Draft).items() if k in ("size", "doubled")},
)
"""


@pytest.fixture(params=["from library import *\n", LIBRARY], ids=["imported", "inline"])
def prelude(request):
    return request.param


@pytest.mark.parametrize(
    "expression",
    [
        "structs.asdict(Params(2, seed='not checked'))",
        "(Params.__struct_fields__, Params.limit, Params(1).stop is Params(1).stop)",
        "[(f.name, f.required, f.default is msgspec.NODEFAULT) for f in structs.fields(Params)]",
        "(Frozen(1) == Frozen(1), Frozen(1) == Frozen(2), issubclass(Frozen, msgspec.Struct))",
        "(Params.__match_args__, 'count' in vars(Params(1)))",
        "structs.astuple(structs.replace(Frozen(1), value=2))",
        "(Draft('a').doubled(), Draft('a', 4).doubled(), Draft.__struct_fields__)",
    ],
)
def test_value(prelude, expression):
    same_as_cpython(f"{prelude}result = {expression}", {"library.py": LIBRARY})


@pytest.mark.parametrize(
    "line",
    [
        "Params(0)  # raises: ValueError on 0",
        "Params(1, sede=2)  # raises: TypeError on sede",
        "Params()  # raises: TypeError",
        "Params(1, [], {}, 5)  # raises: TypeError on 5",
        "Frozen(1).value = 2  # raises: AttributeError",
        "Draft('a', sise=2)  # raises: TypeError on sise",
    ],
)
def test_mistake(prelude, line):
    check(prelude + line, {"library.py": LIBRARY})

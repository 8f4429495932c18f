import pytest

from support.snippets import check, same_as_cpython, silent

LIBRARY = """
from dataclasses import KW_ONLY, InitVar, dataclass, field
from typing import ClassVar

@dataclass
class Base:
    name: str
    size: int = 1
    count: ClassVar[int] = 7

@dataclass
class Options(Base):
    size: int
    tags: list = field(default_factory=list, metadata={"help": "labels"})
    scale: InitVar[int] = 1
    _: KW_ONLY
    mode: str = field(default="fast", compare=False)
    total: int = field(init=False)

    def __post_init__(self, scale):
        if self.size < 0:
            raise ValueError("size must not be negative")
        self.total = self.size * scale

@dataclass(frozen=True)
class Frozen:
    value: int
"""
IMPORTS = "from dataclasses import *\nfrom library import Base, Frozen, Options\n"


@pytest.fixture(params=["imported", "postponed", "inline"])
def program(request):
    """Gives the arguments for a program: the engine reads imported classes lazily."""

    def build(code):
        if request.param == "inline":
            return f"from dataclasses import *\n{LIBRARY}\n{code}", {}
        future = "from __future__ import annotations" * (request.param == "postponed")
        return IMPORTS + code, {"library.py": future + LIBRARY}

    return build


@pytest.mark.parametrize(
    "expression",
    [
        "asdict(Options('a', 2, ['x'], 3, mode='slow'))",
        "asdict(Frozen([Base('a')]))",
        "[(f.name, f.init, f.kw_only, f.default is MISSING) for f in fields(Options)]",
        "[f.metadata.get('help') for f in fields(Options('a'))]",
        "(Options.size, Options.mode, Options.count, Options.__match_args__)",
        "Options('a').tags is Options('a').tags",
        "(Options('a') == Options('a', mode='slow'), Base('a') == Base('b'), Base('a') == 1)",
        "asdict(replace(Options('a', 2), size=4, scale=2))",
        "[is_dataclass(x) for x in (Base, Base('a'), int, 1, list[int])]",
    ],
)
def test_value(program, expression):
    same_as_cpython(*program(f"result = {expression}"))


@pytest.mark.parametrize(
    "line",
    [
        "Options('a', sise=2)  # raises: TypeError on sise",
        "Options()  # raises: TypeError",
        "Options('a', 1, [], 1, 'slow')  # raises: TypeError on 'slow'",
        "Options('a', total=1)  # raises: TypeError on total",
        "Options('a', size=-1)  # raises: ValueError on -1",
        "replace(Options('a'), size=-1)  # raises: ValueError on -1",
        "replace(Options('a'), total=1)  # raises: ValueError",
        "Frozen(1).value = 2  # raises: FrozenInstanceError",
    ],
)
def test_mistake(program, line):
    check(*program(line))


def test_a_field_with_no_value_yet_may_be_absent():
    check("""
        from dataclasses import dataclass, field
        @dataclass
        class Lazy:
            cache: dict = field(init=False)
            def __post_init__(self):
                assert not hasattr(self, "cache")
        Lazy()
    """)


def test_an_unknown_base_may_have_fields():
    silent("""
        from dataclasses import dataclass
        from not_installed import Base
        @dataclass
        class Options(Base):
            size: int = 0
            def __post_init__(self):
                assert self.size >= 0
        Options(-1, other=2)
    """)


def test_fields_are_assigned_through_setattr():
    check("""
        from dataclasses import dataclass
        @dataclass
        class Guarded:
            size: int
            def __setattr__(self, name, value):
                if value < 0:
                    raise ValueError(name)
                super().__setattr__(name, value)
        Guarded(-1)  # raises: ValueError
    """)


def test_attrs_classes_raise_no_alarm():
    silent("""
        import attrs
        @attrs.define
        class Point:
            x: int = attrs.field(converter=int)
        class Shifted(Point):
            def __init__(self):
                super().__init__(x="1")
        Point("1").x + Shifted().x
    """)


def test_a_decorator_may_add_a_field():
    same_as_cpython("""
        from dataclasses import asdict, dataclass
        def with_seed(cls):
            cls.__annotations__["seed"] = int
            cls.seed = 0
            return dataclass(cls)
        @with_seed
        class Options:
            size: int = 1
        result = asdict(Options(seed=2))
    """)


def test_a_metaclass_may_make_a_dataclass():
    check("""
        from dataclasses import dataclass
        class Automatic(type):
            def __init__(cls, name, bases, members):
                dataclass(cls)
        class Options(metaclass=Automatic):
            size: int = 1
        1 / Options(size=2).size
    """)


def test_a_descriptor_gives_the_default_and_takes_the_assignment():
    check("""
        from dataclasses import dataclass
        class Doubled:
            def __init__(self, default=None):
                self.default = default
            def __set_name__(self, owner, name):
                self.name = "_" + name
            def __get__(self, instance, owner):
                if instance is not None:
                    return getattr(instance, self.name)
                if self.default is None:
                    raise AttributeError(self.name)
                return self.default
            def __set__(self, instance, value):
                setattr(instance, self.name, value * 2)
        @dataclass
        class Box:
            width: int = Doubled()
            height: int = Doubled(3)
        box = Box(1)
        1 / (box.width - 1) / (box.height - 3)
        1 / (box.height - 6)  # raises: ZeroDivisionError
        Box()  # raises: TypeError
    """)


def test_a_metaclass_may_replace_the_methods_as_they_are_set():
    check("""
        from dataclasses import dataclass
        class Renaming(type):
            def __setattr__(cls, name, value):
                if name == "__init__":
                    made = value
                    value = lambda self, old: made(self, new=old)
                super().__setattr__(name, value)
        class Base(metaclass=Renaming):
            pass
        @dataclass
        class Output(Base):
            new: int = 0
        1 / Output(old=1).new
    """)

"""Slots, descriptors and metaclasses behave as they do in CPython."""

import pytest

from support.installed import check_with
from support.snippets import check

WORKING = {
    "a slot hides an inherited property": """
        class Base:
            __slots__ = ()
            @property
            def size(self):
                return 0
        class Job(Base):
            __slots__ = ("size",)
        job = Job()
        job.size = 2
        1 // job.size
    """,
    "a method for type checkers does not exist": """
        import dataclasses, typing
        @dataclasses.dataclass
        class Job:
            size: int = 0
            if typing.TYPE_CHECKING:
                def __init__(self): ...
        Job(size=1)
    """,
    "an attribute may hide a non-data descriptor": """
        import os
        class Unset:
            def __get__(self, instance, owner):
                raise ValueError("not set")
        class Job:
            size = Unset()
        job = Job()
        setattr(job, os.name[:0] + "size", 1)
        job.size
    """,
    "a metaclass may derive from that of enums": """
        import abc, enum
        class Both(abc.ABCMeta, enum.EnumMeta):
            pass
        class Mode(enum.Enum, metaclass=Both):
            FAST = 1
        Mode.FAST.value
    """,
    "a metaclass may give something else for the class": """
        class Making(type):
            def __new__(mcs, name, bases, namespace):
                cls = super().__new__(mcs, name, bases, namespace)
                return cls() if bases else cls
        class Task(metaclass=Making):
            def __call__(self, size):
                return size
        class Add(Task):
            pass
        Add(1)
    """,
    "a metaclass may define the operator that makes unions": """
        class Combining(type):
            def __or__(cls, other):
                return lambda: 1
        class Rule(metaclass=Combining):
            pass
        (Rule | Rule)() + 1
    """,
    "only a class of ABCMeta has abstract methods": """
        import abc
        class Mixin:
            @abc.abstractmethod
            def match(self): ...
        class Config(Mixin, abc.ABC):
            pass
        Config()
    """,
    "a field that the constructor does not take is the class's": """
        import dataclasses
        @dataclasses.dataclass
        class Event:
            size: int = dataclasses.field(default=0, init=False)
        class Move(Event):
            size = 1
        1 // Move().size
    """,
    "a builtin's subclass may convert itself": """
        import math
        class Pair(tuple):
            def __ceil__(self):
                return 1
        math.ceil(Pair((1, 2)))
    """,
    "a set may be looked for in a set": """
        kinds = {frozenset({1}), 2}
        {1} in kinds
        kinds.remove({1})
        kinds.discard({3})
    """,
    "a delegating generator yields what comes before a raise": """
        def broken():
            yield 1
            raise TypeError
        def chained(items):
            yield from items
        next(chained(broken()))
    """,
    "each pass of a loop makes objects of its own": """
        import os
        rows = [[] for _ in os.name]
        rows[0].append(1)
        rows[1].append(1)
        1 // (len(rows[0]) - 2)
    """,
    "a property's setter runs under a compiled base": """
        import io
        class Port(io.RawIOBase):
            def __init__(self, name):
                self._name = None
                self.name = name
                self._name + "!"
            name = property(fset=lambda self, name: setattr(self, "_name", name))
        Port("a")
    """,
    "a constructor may hide a method": """
        def encode(text):
            return text
        class Store:
            key = encode
            def __init__(self):
                self.key = encode
            def find(self):
                return self.key("a")
        Store().find()
    """,
    "a base with no source may have the hook that is asked for": """
        import functools
        class Cached(functools.cached_property):
            def __get__(self, instance, owner=None):
                return super().__get__(instance, owner)
        class Job:
            size = Cached(lambda self: 1)
        Job().size
    """,
    "a loop that raises leaves the rest of its iterator": """
        import contextlib
        items = iter([0, 1])
        with contextlib.suppress(ZeroDivisionError):
            for item in items:
                1 // item
        next(items)
    """,
    "a metaclass may leave out a base": """
        class Typed(type):
            def __new__(mcs, name, bases, namespace):
                return type.__new__(mcs, name, bases[:1], namespace)
        class Field(metaclass=Typed):
            def __init__(self, null=False):
                pass
        class Number(Field, int):
            pass
        Number(null=True)
    """,
    "a special method may be a slot": """
        class Converter:
            __slots__ = ("__call__",)
        convert = Converter()
        convert.__call__ = abs
        convert(1)
    """,
    "a builtin base has no constructor that it only inherits": """
        class Item:
            def __init__(self):
                self.note = 1
        class Text(str, Item):
            def __init__(self):
                super().__init__()
        Text().note
    """,
    "super() has attributes of its own": """
        class Job:
            def owner(self):
                return super().__thisclass__, super().__self__
        Job().owner()
    """,
    "a private name is mangled": """
        class Job:
            def __init__(self):
                self.__size = 1
        Job()._Job__size
    """,
}


@pytest.mark.parametrize("name", WORKING)
def test_a_working_program(name):
    check(WORKING[name])


def test_a_metaclass_may_have_its_instance_already():
    check(
        """
        class Single(type):
            made = {}
            def __call__(cls, *args):
                if cls not in Single.made:
                    Single.made[cls] = super().__call__(*args)
                return Single.made[cls]
        class Pool(metaclass=Single):
            def __init__(self, size):
                pass
        def later():
            return Pool()
        """,
        then="Pool(1); later()",
    )


def test_a_class_decorator_may_fill_in_empty_methods(tmp_path):
    library = """
        def filled(cls):
            for name in list(vars(cls)):
                if name[0] != "_":
                    setattr(cls, name, lambda self: 1)
            return cls
        @filled
        class Job:
            def size(self): ...
    """
    check_with(tmp_path, library, "import kit\nkit.Job().size() + 1\n")


def test_an_object_whose_constructor_was_skipped_keeps_its_in_place_operators(tmp_path):
    library = """
        class Group:
            def __init__(self):
                for _ in range(150):
                    for _ in range(150):
                        self.size = 1
            def __iadd__(self, other):
                return self
        everyone = Group()
    """
    program = "import kit\ndef join():\n    group = kit.Group()\n    group += kit.Group()\n"
    check_with(tmp_path, library, program, then="join()")


def test_a_raise_in_the_hook_of_an_enum_hides_nothing():
    check("""
        import enum
        class Mode(enum.Enum):
            FAST = "fast"
            @classmethod
            def _missing_(cls, value):
                raise ValueError(value)
        Mode("quick")  # raises: ValueError
        int("x")  # raises: ValueError
    """)


def test_a_raise_that_is_not_reported_is_stepped_over(tmp_path):
    library = "def inner():\n    raise RuntimeError\ndef outer():\n    inner()\n"
    program = "import kit, sys\ndef work():\n    kit.outer()\n    int('x')  # raises: ValueError\n"
    check_with(tmp_path, library, program, then="kit.inner = tuple; work()")

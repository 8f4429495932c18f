import pytest

from support.snippets import check, same_as_cpython

PRELUDE = """
import collections.abc, numbers, types
from typing import *
T = TypeVar("T")
class Plain: ...
"""


@pytest.mark.parametrize(
    "expression",
    [
        "TYPE_CHECKING",
        "cast(int, 'a')",
        "get_args(Literal['a', Literal['b', 'a'], 1, True])",
        "get_origin(Literal['a']) is Literal",
        "get_origin(Optional[int]) is Union",
        "get_origin(int | None) is types.UnionType",
        "get_origin(Literal['a'] | None) is Union",
        "get_origin(List[int] | None) is Union",
        "get_origin(list[int] | None) in {Union, types.UnionType}",
        "get_origin(List[int]) is list and get_origin(Dict) is dict",
        "get_origin(Sequence[int]) is collections.abc.Sequence",
        "[get_origin(hint) for hint in (int, Plain, Any, T, None, 'int')]",
        "get_args(Union[int, Union[str, int], None])",
        "get_args(Annotated[Annotated[int, 'a'], 'b'])",
        "get_args(tuple[int, ...])",
        "(get_args(List), get_args(Tuple[()]))",
        "(Optional[int] in {None | int}, Literal['a', 'b'] in {Literal['b', 'a']})",
        "(Literal[1] in {Literal[True]}, List[int] in {list[int]})",
        "Union[int] is int",
        "Annotated[int, 'a'].__metadata__",
        "Annotated[int, 'a'].__origin__",
        "hasattr(int | str, '__origin__')",
        "[hint.__module__ for hint in (int, list[int], List[int], Any, Literal[1], int | str)]",
        "{bool, str, type(None)} == set(get_args(bool | str | None))",
        "[isinstance(hint, type) for hint in (int, Plain, Literal['a'], T, Literal)]",
        "[isinstance(1, hint) for hint in (int | str, Optional[str], List, numbers.Real)]",
        "[isinstance(x, Sequence) for x in ([], (), 'a', {}, 1, Plain())]",
        "[isinstance(x, collections.abc.Mapping) for x in ([], {}, None)]",
        "[isinstance(x, Iterable) for x in ([], 1, Plain())]",
        "[isinstance(x, Callable) for x in (Plain, lambda: 1, Plain(), 1)]",
        "NewType('Id', int)(3)",
    ],
)
def test_expression(expression):
    same_as_cpython(f"{PRELUDE}result = {expression}")


@pytest.mark.parametrize("future", ["", "from __future__ import annotations"])
def test_type_hints_of_a_class_in_another_module(future):
    library = f"""
        {future}
        from typing import Annotated, Literal, Optional
        class Base:
            size: "int"
        class Options(Base):
            mode: Annotated[Optional["Mode"], "help"] = None
            nothing: None
        Mode = Literal["a", "b"]
    """
    same_as_cpython(
        """
        from typing import get_args, get_type_hints
        from library import Options
        hints = get_type_hints(Options)
        extras = get_type_hints(Options, include_extras=True)
        result = [
            list(hints), hints["size"], hints["nothing"],
            get_args(get_args(hints["mode"])[0]), get_args(extras["mode"])[1],
        ]
        """,
        {"library.py": library},
    )


def test_named_tuple():
    same_as_cpython("""
        from typing import NamedTuple
        class Point(NamedTuple):
            x: int
            y: int = 2
            def total(self):
                return self.x + self.y
        point = Point(1)
        x, y = point._replace(y=5)
        result = [point.total(), x, y, point[1], point._asdict(), Point._fields, point == (1, 2)]
    """)


def test_named_tuple_checks_its_arguments():
    check("""
        from typing import NamedTuple
        class Point(NamedTuple):
            x: int
        Point(x=1, z=2)  # raises: TypeError on z
    """)


def test_typed_dict_is_a_plain_dict():
    same_as_cpython("""
        from typing import TypedDict, is_typeddict
        class Base(TypedDict):
            a: int
        class Row(Base, total=False):
            b: str
        result = [Row(a=1, other=2), is_typeddict(Row), list(Row.__annotations__)]
    """)


def test_generic_and_protocol_classes():
    same_as_cpython("""
        from typing import Generic, Protocol, TypeVar, overload, runtime_checkable
        T = TypeVar("T")
        @runtime_checkable
        class Closes(Protocol):
            def close(self): ...
        class Holder(Generic[T]):
            def __init__(self, item):
                self.item = item
            @overload
            def close(self, how: int): ...
            def close(self, how=0):
                return how
        holder = Holder[int](3)
        result = [holder.item, holder.close(4), isinstance(holder, Closes), isinstance(1, Closes)]
    """)


def test_abstract_class_cannot_be_instantiated():
    check("""
        from abc import ABC, abstractmethod
        class Shape(ABC):
            @abstractmethod
            def area(self): ...
        class Square(Shape):
            def area(self): ...
        class Blob(Shape): ...
        Square()
        Blob()  # raises: TypeError
    """)


def test_registered_class_is_not_taken_for_a_stranger():
    check("""
        from abc import ABC
        from collections.abc import Sequence
        class Shape(ABC): ...
        class Square: ...
        Shape.register(Square)
        Sequence.register(Square)
        def need(value, kind):
            if not isinstance(value, kind):
                raise TypeError
        need(Square(), Shape)
        need(Square(), Sequence)
    """)


def test_mixin_methods_come_from_the_standard_library():
    same_as_cpython("""
        from collections.abc import Mapping
        class One(Mapping):
            def __getitem__(self, key):
                return {"a": 1}[key]
            def __iter__(self):
                return iter(["a"])
            def __len__(self):
                return 1
        one = One()
        result = [one.get("a"), one.get("b", 2), "b" in one, list(one.items()), {**one}]
    """)


def test_a_compiled_class_is_no_builtin_type_or_special_form():
    same_as_cpython("""
        from mmap import mmap
        from typing import Literal, get_origin
        result = [mmap is bool, mmap is Literal, get_origin(mmap)]
    """)

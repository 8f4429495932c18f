"""Calls from a function's body into the rest of the project, and into code that isn't read."""

import pytest

from support.snippets import check, silent

PICK = """
        def pick(mode, rest=None):
            if mode not in ("fast", "slow"):
                raise ValueError(mode)
"""


def test_compiled_code_may_fill_a_list_whatever_becomes_of_its_result():
    source = """
        import wire
        def receive():
            box = [None]
            {}
            return box[0].size{}
    """
    files = {"wire.so": ""}
    silent(source.format("wire.broadcast(box)", ""), files)
    silent(source.format("size = wire.measure(box)", ""), files)


def test_a_lazy_package_gives_a_function_in_place_of_its_module():
    package = """
        def __getattr__(name):
            if name == "blend":
                from paints.blend import blend
                globals()[name] = blend
                return blend
            raise AttributeError(name)
    """
    files = {"paints/__init__.py": package, "paints/blend.py": "def blend(): ..."}
    check("from paints import blend\nblend()", files)


@pytest.mark.parametrize(
    "call",
    ["pick('Fast', rest)", "(pick if rest else cached)('Fast', rest)", "await later('Fast', rest)"],
)
def test_a_written_value_is_followed_into_the_project(call):
    check(
        f"""
        import functools{PICK}
        cached = functools.cache(pick)
        async def later(mode, rest):
            pick(mode, rest)
        async def work(rest):
            {call}  # raises: ValueError
        """,
        then="import asyncio; asyncio.run(work(1))",
    )


@pytest.mark.parametrize(("imports", "count"), [("import os", 10), ("import vllm", 100)])
def test_a_wrapper_is_followed_past_its_unknown_conditions(imports, count):
    options = "".join(f"\n            if rest.o{n}: rest.use({n})" for n in range(count))
    check(
        f"""
        {imports}{PICK}
        def start(mode, rest):{options}
            pick(mode)
        def work(rest):
            start("Fast", rest)  # raises: ValueError
        """,
        then="from unittest import mock; work(mock.Mock())",
        leaving_out=imports,
    )


def test_an_endless_loop_is_unrolled_while_all_of_it_is_known():
    check("""
        left = 3
        while True:
            left -= 1
            6 // left  # raises: ZeroDivisionError
    """)


def test_a_mistake_in_an_event_loop_is_found():
    check(
        f"""{PICK}
        def serve(queue):
            while True:
                if queue.get():
                    pick("Fast")  # raises: ValueError
        """,
        then="from unittest import mock; serve(mock.Mock())",
    )


@pytest.mark.parametrize(
    "use",
    [
        "kept = ITEMS; kept += [2]",
        "return ITEMS",
        "fill(ITEMS)",
        "fill(\n into=ITEMS,  # the list\n)",
    ],
)
def test_a_global_that_a_function_hands_on_is_unknown(use):
    helper = f"ITEMS = [1]\ndef fill(into): into.append(2)\ndef share():\n    {use}\n"
    silent("from helper import ITEMS\nITEMS[1]", {"helper.py": helper})


def test_a_global_that_functions_only_read_is_known():
    helper = "ITEMS = [1]\ndef first():\n    return ITEMS[0] + len(ITEMS)\n"
    check("from helper import ITEMS\nITEMS[1]  # raises: IndexError", {"helper.py": helper})


def test_stars_for_type_checkers_hide_no_builtin():
    package = """
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            from shelf.books import *
        def first(titles):
            return min(titles)
    """
    files = {"shelf/__init__.py": package, "shelf/books.py": "def min(titles): ..."}
    check("import shelf\nshelf.first([])  # raises: ValueError", files)


@pytest.mark.parametrize(
    "use", ["{key}", "{key: 1}", "key in {1: 2}", "{n for n in extra}", "{}.setdefault(key)"]
)
def test_a_key_that_is_unhashable_on_one_path_only(use):
    check(f"""
        import sys
        key, extra = 1, []
        if len(sys.argv) > 99:
            key = [1]
            extra.append(key)
        {use}
    """)


def test_arguments_that_the_program_sets_stay_known(monkeypatch):
    monkeypatch.setattr("sys.argv", [])
    source = 'import sys\nsys.argv = ["tool", "many"]\nint(sys.argv[1])  # raises: ValueError'
    check(source)

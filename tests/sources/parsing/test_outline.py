import ast
import os
from pathlib import Path

import pytest

from support.layouts import SITE, project
from willraise.sources.parsing.outline import body_of, fill_in, hollow_out, parse_outline

CUT = {
    "plain": "def f():\n    a = 1\n    return a\nb = 2\n",
    "no final line break": "async def f():\n    a = 1\n    return 'é'",
    "ends its class": "class A:\n  @d\n  def f(s):\n    a\n    g(\n    )  # c\n  # c\n\n",
    "flush text": 'def f():\n    a = """\ndef g():\n    x\n"""\nb = 2\n',
    "continued string": "def f():\n    a = 'x\\\ny'\n    b\n",
    "quotes in comments": "def f():  # '''\n    a  # \"\n# flush\n    b = '#'  # it's\n",
    "header": "def f(\n    a=')',  # (:\n    b=(1, 2),\n) -> dict[a, b]:\n    a\n    b\n",
    "nested": "if a:\n  try:\n    def f():\n      def g():\n        a\n        b\n  finally: c\n",
    "long parameters": (
        "class A:\n"
        "    async def é(self, a: 'é' = ('(', ')'), /, *more: int,  # (\n"
        '                b="""\n)""", **rest) -> tuple[(int, str)]:\n'
        "        a\n"
        "def g (first_of_two: int = 1, second_of_two: 'é' = 2) -> int:\n    a\n    b\n"
    ),
    "def in a docstring": '"""\ndef f():\n    a\n    b\n"""\ndef g():\n    a\n    b;\n',
    "windows": "def f():\r\n    a\r\n    b\r\nc\r\n",
    "blank lines with spaces": "def f():\n  \n    a\n \n    b   \n      \nc\n",
}
IN_DOUBT = {
    "flush continuation": "def f():\n    a = [\n1,\n2]\n    b\n",
    "flush closing bracket": "def f():\n    a\n    b = [\n        1\n]\n",
    "backslash": "def f():\n    a\n    b = \\\n1\n",
    "backslash before a comment line": "def f():\n    a\n    b \\\n\nc\n",
    "tabs": "def f():\n\ta\n\tb\n",
    "form feed": "def f():\n    a\n\f    b\n",
    "one line": "def f(): return {1:\n    2,\n    3: 4}\ndef g(): a\n",
    "dictionary": "def f(): return {1:\n    2,\n    3: 4\n}\n",
    "long return type": "def f() -> dict[\n    a, b\n]:\n    a\n    b\n",
    "lambda": "def f(): return [lambda:\n    2,\n    3]\n",
}


def dump(tree):
    assert list(ast.walk(tree))
    return ast.dump(tree, include_attributes=True)


def functions(tree):
    return [n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)]


@pytest.mark.parametrize("name", [*CUT, *IN_DOUBT])
def test_an_outline_becomes_the_tree_that_python_gives(name):
    text = "import a\n" + (CUT | IN_DOUBT)[name]
    tree = parse_outline(Path("a.py"), text).tree
    if name in CUT:
        assert type(functions(tree)[0].body) is not list
    for function in functions(tree):
        assert body_of(function) is function.body
        assert type(function.body) is list
    assert dump(tree) == dump(ast.parse(text))


@pytest.mark.parametrize("name", ["argparse", "dataclasses", "enum", "textwrap", "tokenize"])
def test_real_modules_are_the_same_even_to_code_that_reads_bodies_directly(name):
    path = Path(os.__file__).with_name(f"{name}.py")
    text = path.read_text(encoding="utf-8")
    assert dump(parse_outline(path, text).tree) == dump(ast.parse(text))


def test_a_waiting_body_is_not_equal_to_an_empty_one():
    first, second = parse_outline(Path("a.py"), "\ndef f():\n a\n b\n" * 2).tree.body
    assert (first.body == [], second.body != []) == (False, True)


def test_a_body_that_turns_out_broken_costs_one_statement(tmp_path):
    sources = project(tmp_path, {f"{SITE}/lib.py": "\ndef f():\n    a = ?\n    return 1\n"})
    parsed = sources.parse_outline(sources.find("lib").path)
    assert parsed.broken == ()
    assert [ast.unparse(each) for each in body_of(parsed.tree.body[0])] == ["pass", "return 1"]
    assert (parsed.broken, parsed.broken_locals) == (((3, 3),), {"a"})


ONE_LINERS = "def f(a,\n      b): return a\ndef g():\n    @d\n    def h():\n        a\n        b\n"


@pytest.mark.parametrize("text", [*CUT.values(), ONE_LINERS], ids=[*CUT, "odd bodies"])
def test_a_tree_is_the_same_filled_in_and_hollowed_out(text):
    expected = ast.dump(ast.parse(text), include_attributes=True)
    parsed = parse_outline(Path("a.py"), text)
    assert fill_in(parsed)
    assert dump(parsed.tree) == expected
    hollow_out(parsed)
    assert ast.dump(parsed.tree, include_attributes=True) == expected


def test_parameters_that_turn_out_broken_accept_anything():
    text = "\ndef f(the_first_parameter=1, the_second_parameter):\n    a\n    b\n"
    parsed = parse_outline(Path("m.py"), text)
    assert ast.unparse(parsed.tree.body[0].args) == "*args, **kwargs"
    assert parsed.broken == ((2, 2),)


def test_an_outline_with_a_broken_body_is_not_filled_in():
    assert not fill_in(parse_outline(Path("a.py"), "def f():\n    a = ?\n    return 1\n"))

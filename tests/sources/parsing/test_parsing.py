import ast
import gc
import random
import textwrap
import warnings
from pathlib import Path

import pytest

from support.layouts import project
from willraise.sources.parsing import trees
from willraise.sources.parsing.tolerant import parse_tolerantly

# Each case is a text, and what it is read as. The lines that differ are the broken ones.
CASES = {
    "half-typed": ("a = 1\nb = \nc = 3", "a = 1\npass\nc = 3"),
    "open bracket": ("f(a,\nb = g(1)\nc = 3", "pass\nb = g(1)\nc = 3"),
    "open bracket over lines": ("f(\n    a,\n    b=[\n)\nc = 3", "pass\n\n\n\nc = 3"),
    "open bracket closed by a later mistake": ("f(a,\nb = 2\nc = 3)", "pass\nb = 2\npass"),
    "open bracket at the end": ("a = 1\nf(", "a = 1\npass"),
    "open string": ("f('abc\nb = 'x'", "pass\nb = 'x'"),
    "backslash at the end": ("a = 1\nb = \\", "a = 1\npass"),
    "flush continuation lines": ("f(\n1,\n2)\n?", "f(\n1,\n2)\npass"),
    "in a method": (
        "class A:\n def f(self):\n  g(\n  return 1\n def h(self): pass",
        "class A:\n def f(self):\n  pass\n  return 1\n def h(self): pass",
    ),
    "tabs": ("if a:\n\tb.\n\tc()", "if a:\n\tpass\n\tc()"),
    "condition": ("if a ==:\n b()\nelse:\n c()", "if __broken__:\n b()\nelse:\n c()"),
    "missing colon": ("for a in b\n c()", "while __broken__:\n c()"),
    "handler": ("try:\n a()\nexcept E as:\n b()", "try:\n a()\nexcept __broken__:\n b()"),
    "with takes its block": ("with raises(:\n a()\nb()", "pass\n\nb()"),
    "try with no handler": ("try:\n a()\nb()", "pass\n\nb()"),
    "def": ("@d\ndef f(a b):\n g()\nh()", "pass\n\n\nh()"),
    "no block yet": ("def f():\ndef g():\n h()", "pass\ndef g():\n h()"),
    "stray else": ("a()\nelse:\n b()\nc()", "a()\npass\n\nc()"),
    "stray indent": ("a()\n  b()\nc()", "a()\n\nc()"),
    "stray dedent": ("if a:\n    b()\n  c()\n    d()", "if a:\n    b()\n\n    d()"),
    "in a case": (
        "match a:\n case 1:\n  b(\n case 2: c()",
        "match a:\n case 1:\n  pass\n case 2: c()",
    ),
    "open docstring": (
        'def f():\n """\n a()\ndef g():\n """Text."""\n b()',
        'def f():\n pass\n a()\ndef g():\n """Text."""\n b()',
    ),
    "nul": ("a()\nb\0()\nc() # \0", "a()\npass\nc()"),
    "brackets": ("a = " + "(" * 10_000 + ")" * 10_000 + "\nb()", "pass\nb()"),
    "open brackets": ("a = " + "[" * 10_000 + "\nb()", "pass\nb()"),
    "operators": ("a = " + "-" * 100_000 + "1\nb()", "pass\nb()"),
    "digits": ("a = " + "9" * 100_000 + "\nb()", "pass\nb()"),
}


def parse(text):
    return parse_tolerantly(Path("a.py"), text)


def dump(tree):
    return ast.dump(tree, include_attributes=True)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("text", "read_as"), CASES.values(), ids=CASES)
def test_a_mistake_costs_only_its_statement(text, read_as, line_end):
    parsed = parse(text.replace("\n", line_end))
    assert dump(parsed.tree) == dump(ast.parse(read_as))
    pairs = enumerate(zip(text.split("\n"), read_as.split("\n"), strict=True), 1)
    differing = {number for number, (old, new) in pairs if old.partition(" #")[0] != new}
    assert {n for first, last in parsed.broken for n in range(first, last + 1)} == differing


def test_the_names_in_broken_lines_are_listed():
    assert parse("kept = 1\nfrom lib import (café, b").broken_names == {"lib", "café", "b"}
    assert parse("if a ==:\n  kept()").broken_names == {"a", "__broken__"}


@pytest.mark.parametrize("text", ["await f()", "\fa = 1", "a = '\\d' is 1", "a = '\ud800'", ""])
def test_what_is_only_unusual_is_not_broken_and_gives_no_warning(text):
    with warnings.catch_warnings(record=True, action="always") as seen:
        assert parse(text).broken == ()
    assert seen == []
    assert gc.isenabled()


def test_thousands_of_mistakes_and_deep_blocks():
    assert len(parse("f(\ng()\n" * 1500).tree.body) == 3000
    deep = "".join(" " * depth + "if a:\n" for depth in range(150)) + "b()\n"
    assert ast.unparse(parse(deep).tree.body[-1]) == "b()"


def test_damage_to_real_code_leaves_the_other_definitions_as_they_were():
    text = Path(textwrap.__file__).read_text()
    lines = text.split("\n")
    definitions = [node for node in ast.parse(text).body if hasattr(node, "name")]
    dumps = {node: dump(node) for node in definitions}
    generator = random.Random(0)
    for _ in range(60):
        number = generator.randrange(len(lines))
        damaged = list(lines)
        damaged[number] = lines[number][: generator.randrange(80)] + generator.choice("([{.=:")
        kept = {dump(node) for node in parse("\n".join(damaged)).tree.body}
        for node in definitions:
            if not node.lineno <= number + 1 <= node.end_lineno + 2:
                assert dumps[node] in kept, damaged[number]


def test_a_parse_follows_the_unsaved_text_and_the_disk(tmp_path):
    sources = project(tmp_path, {"a.py": "saved = 1"})
    path = tmp_path / "a.py"
    first = sources.parse(path)
    assert sources.parse_text(path, "saved = 1") is first
    sources.files.set_text(path, "unsaved = 1")
    assert sources.parse(path).text == "unsaved = 1"
    sources.files.set_text(path, None)
    assert sources.parse(path).text == "saved = 1"
    path.write_text("saved_again = 1")
    assert sources.refresh() == {path}
    assert sources.parse(path).text == "saved_again = 1"


def test_trees_over_the_bound_go_unless_they_are_held(tmp_path, monkeypatch):
    monkeypatch.setattr(trees, "MAX_KEPT_CHARACTERS", 10)
    sources = project(tmp_path, {f"{name}.py": "x = 1234" for name in "abc"})
    held = sources.parse(tmp_path / "a.py")
    tree = sources.parse(tmp_path / "b.py").tree
    sources.parse(tmp_path / "c.py")
    assert sources.parse(tmp_path / "a.py") is held
    assert sources.parse(tmp_path / "b.py").tree is not tree

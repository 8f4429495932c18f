"""Edits parse, and change nothing but what they are meant to."""

import ast
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.fixing import HEADER, opened
from willraise.base.text import Text
from willraise.fixes import elements, guesses, options
from willraise.fixes.guards import insert_guard
from willraise.fixes.literals import spell, with_value
from willraise.fixes.source import Source
from willraise.sources.parsing.tolerant import parse_tolerantly

GAPS = st.sampled_from(["", "", " ", "\n", "\n    ", "  # c, (d\n    ", "\n  # é)\n\n  ", " \\\n "])
VALUES = st.sampled_from(["1", "(2)", "'#,)'", "[3,\n 4]", "g(5, x=6)", '"é☕"', "( (7) )"])
NEWLINES = st.sampled_from(["\n", "\r\n"])


def source_of(text):
    return Source(parse_tolerantly(Path("/main.py"), text))


def listing(draw, items):
    """Items between commas, with any layout."""
    parts = [f"{draw(GAPS)}{item}{draw(GAPS)}" for item in items]
    return ",".join(parts) + draw(st.sampled_from(["", ","])) + draw(GAPS)


@st.composite
def holders(draw):
    """A call or a dict with the options a, b and so on, and one of those names."""
    names = "abcd"[: draw(st.integers(1, 4))]
    if draw(st.booleans()):
        first = draw(st.sampled_from([[], ["(0)"], ["*rest"]]))
        text = f"(f)({listing(draw, first + [f'{n}={draw(VALUES)}' for n in names])})"
    else:
        first = draw(st.sampled_from([[], ["**base"]]))
        text = f"{{{listing(draw, first + [f'({n!r}): {draw(VALUES)}' for n in names])}}}"
    text = f"x = {text}  # end\ny = 0\n".replace("\n", draw(NEWLINES))
    return text, draw(st.sampled_from(names))


def described(text):
    source = source_of(text)
    holder = ast.parse(text).body[0].value
    return {option.name: ast.dump(option.value) for option in options.options_in(source, holder)}


def keeps_the_rest(before, after):
    assert re.findall(r"# [^\r\n]*", after) == re.findall(r"# [^\r\n]*", before)
    assert ("\r" in before) == (after.count("\r\n") == after.count("\n"))
    for part in ("(0)", "*rest", "**base", "y = 0"):
        assert (part in before) == (part in after)


@settings(derandomize=True, max_examples=250, deadline=None, database=None)
@given(holders())
def test_removing_and_adding_touch_one_option(case):
    text, name = case
    source = source_of(text)
    holder = source.tree.body[0].value
    before = described(text)
    removed = source.lines.apply(options.find(source, holder, name).remove())
    assert described(removed) == {key: value for key, value in before.items() if key != name}
    keeps_the_rest(text, removed)
    added = source.lines.apply(options.assign(source, holder, ["z"], "9"))
    assert described(added) == {**before, "z": "Constant(value=9)"}
    keeps_the_rest(text, added)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.text(max_size=8), st.sampled_from(['"a"', "'a'", "r'a'", '"""a"""', "f'{a}'", "b'a'", "a"])
)
def test_a_replaced_string_reads_back(value, written):
    source = source_of(f"x = {written}\n")
    edited = source.lines.apply([with_value(source, source.tree.body[0].value, value)])
    assert ast.literal_eval(ast.parse(edited).body[0].value) == value


MISTAKES = ["kind='Green'", 'kind=("blak")', "minuts=2", "sugar=(1)", "minutes=-3", "strength=80"]


@st.composite
def failing_calls(draw):
    wrong = draw(st.sampled_from(MISTAKES))
    items = draw(st.permutations([wrong, "cups=(8)", "milk=True"]))
    return f"'é'; brew({listing(draw, items)})  # end\ny = 0\n".replace("\n", draw(NEWLINES))


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(failing_calls())
def test_every_offered_fix_parses_and_changes_nothing_else(text):
    with opened(text) as project:
        (finding,) = project.workspace.check(project.document).findings
    assert sum(fix.preferred for fix in finding.fixes) == ("sugar" not in text)
    assert finding.fixes
    for fix in finding.fixes:
        after = Text(project.document.path, project.document.text).apply(fix.edits)
        after = after.removeprefix(HEADER)
        keeps_the_rest(text, after)
        old, new = (
            {ast.dump(k) for k in ast.parse(t).body[1].value.keywords} for t in (text, after)
        )
        assert len(old - new) == 1
        assert len(new - old) <= 1
        assert "cups=(8)" in after
        assert "milk=True" in after


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("f(a=1, b=2)", "f(a=1)"),
        ("f(b=2, a=1)", "f(a=1)"),
        ("f(a=1, b=2,)", "f(a=1,)"),
        ("f(\n    a=1,\n    b=2,\n)", "f(\n    a=1,\n)"),
        ("f(\n    a=1,\n    b=2\n)", "f(\n    a=1\n)"),
        ("f(\n    b=2,  # why\n    a=1,\n)", "f(\n    # why\n    a=1,\n)"),
        ("f(a=1,\n  b=2)", "f(a=1)"),
        ("f(b=2,\n  a=1)", "f(a=1)"),
    ],
)
def test_a_removal_keeps_the_layout(text, expected):
    source = source_of(text)
    option = options.find(source, source.tree.body[0].value, "b")
    assert source.lines.apply(option.remove()) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("f(b=2, a=1)", 'f(c={"d": 2}, a=1)'),
        ("f(b=2, c={'e': 3})", "f(c={'e': 3, 'd': 2})"),
        ("f(\n  c=C(\n    e=3,\n  ),\n  b=2,\n)", "f(\n  c=C(\n    e=3,\n    d=2,\n  ),\n)"),
        ("f(b=2, c=other)", "f(b=2, c=other)"),
    ],
)
def test_a_value_moves_into_a_nested_option(text, expected):
    source = source_of(text)
    call = source.tree.body[0].value
    assert source.lines.apply(options.find(source, call, "b").move(call, ["c", "d"])) == expected


@pytest.mark.parametrize("text", ["if a:\r\n\tf(x)\r\n", "if a: f(x)\r\nif b:\r\n\tpass\r\n"])
def test_a_guard_has_the_files_line_ends_and_indent(text):
    source = source_of(text)
    argument = source.tree.body[0].body[0].value.args[0]
    guarded = source.lines.apply(insert_guard(source, argument, "x", "E"))
    assert guarded.startswith("if a:\r\n\tif x:\r\n\t\traise E\r\n\tf(x)\r\n")


def test_containers_are_spelt_in_one_style():
    assert spell({"a": [1, ("b",)], "c": None}, "'") == "{'a': [1, ('b',)], 'c': None}"


def test_a_name_is_never_taken_for_its_opposite():
    names = ["enable_logs", "min_tokens", "max_token"]
    assert guesses.nearest_names("disable_logs", names, 0.5) == []
    assert guesses.nearest_names("max_tokens", names, 0.5) == ["max_token"]


def test_a_divisor_is_the_nearest_smaller_one():
    assert guesses.fitting(8, [12])[0] == 6
    assert guesses.fitting(8, [4]) == [4]


@st.composite
def displays(draw):
    """A list, a tuple, a set or an import of several names, and the index of one."""
    names = ["a", "b", "c", "d"][: draw(st.integers(2, 4))]
    form = draw(st.sampled_from(["x = [{}]", "x = (({}))", "x = {{{}}}", "from m import ({})"]))
    items = names if "import" in form else [draw(st.sampled_from([n, f"({n})"])) for n in names]
    text = f"if 1:\n\t{form.format(listing(draw, items))}  # end\ny = 0\n"
    return text.replace("\n", draw(NEWLINES)), draw(st.integers(0, len(names) - 1))


def holder_and_items(tree):
    statement = tree.body[0].body[0]
    holder = getattr(statement, "value", statement)
    return holder, getattr(holder, "elts", None) or holder.names


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(displays())
def test_removing_an_element_leaves_the_others_and_the_type(case):
    text, index = case
    source, expected = source_of(text), ast.parse(text)
    holder, items = holder_and_items(source.tree)
    after = source.lines.apply(elements.remove(source, holder, items[index]))
    del holder_and_items(expected)[1][index]
    assert ast.dump(ast.parse(after)) == ast.dump(expected)
    keeps_the_rest(text, after)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("from .a import b", "from p.q import b"),
        ("from . import(b,\n  c)  # d", "from p.q import(b,\n  c)  # d"),
    ],
)
def test_an_import_names_another_module(text, expected):
    source = source_of(text)
    assert source.lines.apply(elements.import_from(source, source.tree.body[0], "p.q")) == expected


@pytest.mark.parametrize("index", [1, 2])
@pytest.mark.parametrize("ending", ["", ",", ",\n", "\n", " "])
@pytest.mark.parametrize("comma", [",", ", ", ",\n    ", ",\r\n\t"])
def test_a_plain_keyword_is_cut_just_as_libcst_would(monkeypatch, comma, ending, index):
    source = source_of(f"f(0{comma}a=(1){comma}b='é'{ending})\n")
    call = source.tree.body[0].value

    def removed():
        edits = elements.remove(source, call, call.keywords[index - 1].value)
        return Text(Path("/main.py"), source.text).apply(list(edits))

    assert elements._cut_plain_keyword(source, call, index)
    quickly = removed()
    monkeypatch.setattr(elements, "_cut_plain_keyword", lambda *_: None)
    assert quickly == removed()

"""Hovers, completion and guards."""

import re

import pytest

from support.fixing import HEADER, at_cursor, dedent, opened
from support.snippets import execute
from willraise.base.documents import Document
from willraise.base.findings import Span
from willraise.base.text import Text


def hover(source, files=None):
    text, line, column = at_cursor(source)
    with opened(text, files) as project:
        return project.workspace.hover(project.document, line, column)


def completed(source, files=None):
    """The text after each completion."""
    text, line, column = at_cursor(source)
    with opened(text, files) as project:
        found = project.workspace.complete(project.document, line, column)
        lines = Text(project.document.path, project.document.text)
    assert all(each.span.contains(line, column) for each in found)
    return [lines.apply([each]).removeprefix(HEADER) for each in found]


def guarded(source, files=None):
    """The text after each refactoring."""
    text, line, column = at_cursor(source)
    with opened(text, files) as project:
        path = project.document.path
        span = Span(path, line, column, line, column)
        found = project.workspace.refactorings(project.document, span)
        lines = Text(path, project.document.text)
    return [lines.apply(fix.edits).removeprefix(HEADER) for fix in found]


def test_a_finding_shows_its_meaning_and_accepted_values_before_the_librarys_code():
    shown = hover('brew("Gr|een")')
    meaning, accepted, guard, *_, frames = shown.markdown.split("\n\n")
    assert meaning.startswith("The callee checks this value and raises.")
    assert accepted == '**Accepted:** `"green"`, `"black"`, `"oolong"`'
    assert guard == (
        '```python\nif kind not in KINDS:\n    raise ValueError(f"no such tea: {kind}")\n```'
    )
    assert re.fullmatch(r"- \[tea.py:5\]\(file://.*/tea.py#L5\) raises ValueError", frames)
    assert "How to fix it" in shown.markdown
    assert '- Use "green"' in shown.plain
    assert "`" not in shown.plain
    assert "**" not in shown.plain


def test_a_librarys_text_stays_text():
    library = """
        def pick(x):
            if x not in ("`a`", "[b](command:c)"):
                raise ValueError("``` <img>")
    """
    shown = hover('from pot import pick\npick("|z")', {"pot.py": library}).markdown
    assert "\n\n````python\n" in shown
    assert '`` "`a`" ``, `"[b](command:c)"`' in shown
    assert r'- Use "\[b\](command\:c)"' in shown


def test_a_call_with_no_finding_lists_the_conditions_on_its_arguments():
    assert hover('br|ew("green", minutes=2, milk=True)').plain == dedent(
        """
        Argument 1 accepts: "green", "black", "oolong"

        Argument 1 is checked by:

            if kind not in KINDS: raise ValueError

        minutes is checked by:

            if minutes < 1: raise ValueError
            if minutes >= 10: raise ValueError"""
    )


def test_an_argument_shows_only_its_own_conditions():
    shown = hover("def f(s):\n    brew('green', stre|ngth=s)")
    assert (
        shown.plain == "strength is checked by:\n\n    if not 0 < strength <= 1: raise ValueError"
    )


def test_a_raise_that_the_library_catches_is_not_listed():
    library = """
        def check(x):
            assert x > 0
        def pick(x):
            try:
                check(x)
            except AssertionError:
                pass
            if x != 1:
                if x > 5:
                    raise KeyError
    """
    shown = hover("from pot import pick\npi|ck(2)", {"pot.py": library})
    assert shown.plain.endswith(":\n\n    if x != 1 and x > 5: raise KeyError")


def test_conditions_on_the_argument_itself_hide_those_on_what_is_made_from_it():
    library = "def pick(x):\n    y = x + 1\n    assert y != 5\n    assert x not in (1, 2)"
    shown = hover("from pot import pick\npi|ck(3)", {"pot.py": library})
    assert shown.plain.endswith(":\n\n    if x in (1, 2): raise AssertionError")


@pytest.mark.parametrize("source", ["pri|nt(1)", "x| = 1", "br|ew()", "unkn|own(1)", "brew(|"])
def test_there_is_no_hover_with_nothing_to_say(source):
    assert hover(source) is None


@pytest.mark.parametrize(
    ("source", "first"),
    [
        ('brew("|")', 'brew("green")'),
        ("brew(kind=r'b|l', cups=4)", "brew(kind=r'green', cups=4)"),
        ('brew("gr|', 'brew("green'),
        ('brew("|)', 'brew("green)'),
        ('x = [brew(cups=4, kind="|"\nprint(x)\n', 'x = [brew(cups=4, kind="green"\nprint(x)\n'),
        ('brew(\n    kind="|\n    cups=4,\n)', 'brew(\n    kind="green\n    cups=4,\n)'),
        ('def f():\n    brew(kind="|\n', 'def f():\n    brew(kind="green\n'),
        ('brew(extras={"herb": "|', 'brew(extras={"herb": "mint'),
        ('brew(extras={"|": "sage"})', 'brew(extras={"herb": "sage"})'),
        ('ModelSlimW4A4MXFP4MoE(c, "|', 'ModelSlimW4A4MXFP4MoE(c, "w13'),
        ('KIND = "|"\nbrew(KIND)', 'KIND = "green"\nbrew(KIND)'),
        ('brew(sugar=1, kind="|")', 'brew(sugar=1, kind="green")'),
    ],
)
def test_completion_in_a_string(source, first):
    assert completed(source)[0] == first


def test_completion_before_a_required_argument_is_typed():
    library = "def pick(x, y):\n    assert x in ('a', 'b')"
    found = completed('from pot import pick\npick("|', {"pot.py": library})
    assert [text[-2:] for text in found] == ['"a', '"b']


@pytest.mark.parametrize(
    "call",
    [
        'pick(x="|")',
        'pick(x="|",)',
        'pick(\n    x=("|")  # a, b\n)',
        'print([pick(x="|")], end="")',
        'keep(pick(x="|"))',
    ],
)
def test_completion_in_a_closed_call_that_lacks_a_required_argument(call):
    library = "def pick(y, x):\n    assert x in ('a', 'b')\ndef keep(a, b): pass"
    found = completed(f"from pot import *\n{call}", {"pot.py": library})
    assert found == [f"from pot import *\n{call.replace('|', word)}" for word in "ab"]


DECLARING = """
    from dataclasses import dataclass, field
    from typing import TYPE_CHECKING, Annotated as A, Literal, Optional

    if TYPE_CHECKING:
        from kinds import Format as Formats
    else:
        Formats = str
    SIZES = ["s", *["m"]] + ["l"]
    Loop = Optional["Loop"]

    def Arg(**settings): ...

    @dataclass
    class Options:
        format: str | Formats = "auto"
        size: A[str, Arg(help="how big", choices=SIZES)] = "s"
        log: str = field(default="off", metadata={"help": "x", "choices": ("on", "off")})
        name: A[str, "a name"] = "name"
        loop: Loop = None

        def build(self): ...

    class Engine:
        def __init__(self, model, mode: "Literal['fast', 'slow'] | str" = "fast", **rest):
            Options(**rest).build()
"""


@pytest.mark.parametrize(
    ("call", "values"),
    [
        ('Engine("m", format="|")', "auto pt"),
        ('Engine(format="|")', "auto pt"),
        ('Engine(format="|', "auto pt"),
        ('Options(format="|")', "auto pt"),
        ('Engine("m", "|")', "fast slow"),
        ('Engine("m", size="|")', "s m l"),
        ('Engine("m", log="|")', "on off"),
        ('Engine("m", name="|")', ""),
        ('Engine("m", loop="|")', ""),
        ('Engine("|", size="s")', ""),
    ],
)
def test_completion_of_values_that_are_declared_and_not_checked(call, values):
    files = {
        "pot.py": DECLARING,
        "kinds.py": "import typing\nFormat = typing.Literal['auto', 'pt']",
    }
    found = completed(f"from pot import *\n{call}", files)
    assert found == [f"from pot import *\n{call.replace('|', word)}" for word in values.split()]


@pytest.mark.parametrize("source", ['print("|")', "brew(|)", '# brew("|', '"""brew("|")"""'])
def test_no_completion_elsewhere(source):
    assert completed(source) == []


CHOICE = """if kind not in ("green", "black", "oolong"):
        raise ValueError(f"kind must be one of 'green', 'black', 'oolong', got {kind!r}")"""


def test_a_guard_goes_before_the_statement():
    (text,) = guarded("def f(kind):\n    # Now.\n    tea = brew(ki|nd)  # hot\n")
    assert text == f"def f(kind):\n    # Now.\n    {CHOICE}\n    tea = brew(kind)  # hot\n"


def test_a_guard_splits_a_shared_line():
    (text,) = guarded("def f(kind): print(1); brew(ki|nd)  # hot\n")
    assert text == f"def f(kind):\n    print(1)\n    {CHOICE}\n    brew(kind)  # hot\n"


@pytest.mark.parametrize(
    ("check", "condition"),
    [
        ("assert 0 < x <= 1", "v <= 0 or v > 1"),
        ("assert x is None or x >= 1", "v is not None and v < 1"),
        ("assert x == -1 or x >= 1", "v != -1 and v < 1"),
        ("assert x in (2, 4)", "v not in (2, 4)"),
        ("assert x is None or x in ['a']", 'v not in ("a", None)'),
        ("assert x.lower() in ['a', 'b']", 'v.lower() not in ("a", "b")'),
        ("x = 'a' if x == 'auto' else x; inner(x)", 'v not in ("a", "b", "auto")'),
    ],
)
def test_a_guard_refuses_just_what_the_library_refuses(check, condition):
    library = f"def inner(x):\n    assert x in ('a', 'b')\ndef pick(x):\n    {check}\n"
    (text,) = guarded("from pot import pick\ndef f(v):\n    pick(|v)\n", {"pot.py": library})
    assert f"    if {condition}:\n" in text


def test_an_inserted_guard_runs():
    (text,) = guarded("def f(o):\n\tbrew(minutes=o[|'m'])\n")
    with opened("") as project:
        run = execute(Document(project.document.path, HEADER + text))["f"]
    run({"m": 9})
    with pytest.raises(ValueError, match="must be at least 1 and less than 10, got 10"):
        run({"m": 10})


@pytest.mark.parametrize(
    "statement",
    [
        'brew("gr|een")',
        "brew(inp|ut())",
        "k and brew(|k)",
        "[brew(|k) for k in k]",
        "while brew(|k): pass",
        "brew(milk=|k)",
    ],
)
def test_no_guard_where_it_would_not_be_the_same(statement):
    assert guarded(f"def f(k):\n    {statement}\n") == []

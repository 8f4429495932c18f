"""Reusing earlier work never changes a finding."""

import random
import sys
from functools import partial

import pytest

from support.damage import SCALE
from willraise.analysis.assists import raise_conditions
from willraise.analysis.python.documents import PythonFiles
from willraise.analysis.reuse.runner import Haste
from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document
from willraise.engine.checking import units
from willraise.engine.interpreter import calls
from willraise.engine.reuse import library_calls, records
from willraise.engine.values.memo import Memo
from willraise.project.settings import Settings

LIBRARY = """
import json, os

KINDS = {"a": 1}

class Config:
    def __init__(self, size=1):
        self.size = size

    def grow(self, by):
        if by < 1:
            raise ValueError("too little")
        self.size += by

def use(config, kind="a"):
    if config.size > 2 and not os.environ.get("ENGINE_ALLOW_LARGE"):
        raise ValueError("too large")
    if kind not in KINDS:
        raise ValueError("no such kind")

LEVEL = 1

def set_level(level):
    global LEVEL
    LEVEL = level

def at_level():
    return Config(LEVEL)

def pair(config):
    return {"given": config, "both": [config, Config(config.size + 1)]}

def fill(items, item):
    items.append(item)

def resize(anything):
    anything.size = 1

def either(config):
    return config if os.urandom(1) else None

def load(folder):
    with open(folder + "/config.json") as file:
        return Config(json.load(file)["size"])

def token():
    return os.urandom(1)

def start(mode="fast", size=1, **extra):
    if mode not in ("fast", "slow"):
        raise ValueError(f"no mode {mode!r}")
    if size < 1:
        raise ValueError(f"size {size} is too small")
    if extra:
        raise TypeError(f"unexpected {sorted(extra)}")
"""

SLOTS = {
    "mode": ['"fast"', '"quick"', '"slow"'],
    "size": ["1", "0", "size"],
    "helper": ["return start(mode)", "return None", 'return start("slow", 0)'],
    "change": [
        "pass",
        'OPTIONS["mode"] = "slow"',
        'global MODE; MODE = "fast"',
        "x = OPTIONS",
        "CONFIG.size = 1",
        "Job.mode = None",
        'KINDS["b"] = 2',
        "print(0)  # ENGINE_ALLOW_LARGE",
        "pass\n    pass\n",
    ],
    "option": ['"mode": "odd"', '"mode": "fast"', '"moed": "fast"'],
    "handler": ["KeyError", "ValueError", "Mine"],
    "blank": ["", "\n", "\n# note\n"],
    "typing": ["", "start(", "y = 1", "MODE = (", "'''", "late = ["],
    "late": ["", 'late = "odd"', "late = MODE", 'OPTIONS.update(mode="slow")', "MODE = (", "x = 1"],
    "grown": ["1", "3"],
    "variable": ["", 'os.environ["ENGINE_ALLOW_LARGE"] = ""', 'os.environ["OTHER"] = "1"'],
    "kind": ['"a"', '"b"'],
    "member": ['"fast"', '"odd"'],
    "method": ["self.config.grow(0)", "self.config.grow(1)", "start(self.mode)", "raise Mine"],
    "default": ['"fast"', '"odd"', 'start("odd")'],
    "script": ["pass", "second()", "use(Config(3))", "Job().run()", "fifth()", "OPTIONS.clear()"],
    "other": ['"fast"', '"wrong"'],
}
TEMPLATE = """
import os
from engine_like import KINDS, Config, start, use
from other import CHOICE
{variable}
CONFIG = Config({grown})
MODE = {mode}
OPTIONS = {{{option}}}
{blank}
def helper(mode):
    {helper}

def first(size):
    start(MODE, {size})
    {typing}

def second():
    helper("odd")
    start(**OPTIONS)
    start(CHOICE)

def third():
    {change}

def fourth():
    try:
        first(2)
    except {handler}:
        pass

class Mine(ValueError):
    pass

class Job:
    mode = {member}

    def __init__(self):
        self.config = Config()

    def run(self):
        {method}

def fifth(mode={default}):
    start(mode)
    start(late)

def sixth(config: Config):
    config.grow(0)

def seventh():
    use(CONFIG)
    use(Config(), {kind})
    Job().run()

{late}
if __name__ == "__main__":
    {script}
"""


@pytest.fixture
def open_project(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(library_calls, "COSTLY_STEPS", 0)
    monkeypatch.setattr(records, "WORTHWHILE_STEPS", 0)
    (tmp_path / "libraries").mkdir()
    (tmp_path / "libraries" / "engine_like.py").write_text(LIBRARY)
    (tmp_path / "project").mkdir()
    settings = Settings(
        python=sys.executable, extra_search_paths=(tmp_path / "libraries",), cache=False
    )
    yield lambda: Workspace(tmp_path / "project", settings)
    assert not [record for record in caplog.get_records("call") if record.exc_info]


def opened(workspace, choice, text=None):
    path, text = workspace.root / "main.py", text or TEMPLATE.format(**choice)
    workspace.set_text(workspace.root / "other.py", f"CHOICE = {choice['other']}\n")
    workspace.set_text(path, text)
    return Document(path, text)


def findings(workspace, choice, text=None, **how):
    how = {"fixes": False, "thorough": False} | how
    return workspace.check(opened(workspace, choice, text), **how).findings


def fresh(open_project, document, choice):
    """A workspace that remembers no unit, and parses the text whole."""
    workspace = open_project()
    workspace.set_text(workspace.root / "other.py", f"CHOICE = {choice['other']}\n")
    workspace.evaluator.editing, workspace.evaluator.program.memo = False, Memo(0)
    document.path.write_text(document.text)
    return workspace


def place_of(text, word):
    start = text.rindex(word) + 1
    return text.count("\n", 0, start) + 1, start - text.rfind("\n", 0, start)


@pytest.fixture
def ran(monkeypatch):
    """The names of the units that are run, as they are."""
    names, check_body, check_top_level = [], units.check_body, units.check_top_level

    def body(program, module, body, top, options):
        names.extend(() if options.strict else [body.node.name])
        return check_body(program, module, body, top, options)

    def top_level(*arguments):
        names.append("<module>")
        return check_top_level(*arguments)

    monkeypatch.setattr(units, "check_body", body)
    monkeypatch.setattr(units, "check_top_level", top_level)
    return names


FIRST = {name: options[0] for name, options in SLOTS.items()}


@pytest.mark.parametrize("seed", range(SCALE))
def test_a_long_session_agrees_with_a_fresh_start_after_every_edit(open_project, seed):
    rng = random.Random(seed)
    session, choice, seen = open_project(), dict(FIRST), set()
    for _ in range(40):
        name = rng.choice([*sorted(SLOTS), "change", "change", "late", "script"])
        choice[name] = rng.choice(SLOTS[name])
        document = opened(session, choice)
        reference = fresh(open_project, document, choice)
        if rng.random() < 0.3:
            place = place_of(
                document.text, rng.choice(["MODE,", '"odd")', "start(mode", "CONFIG)"])
            )
            assert session.hover(document, *place) == reference.hover(document, *place), choice
            assert session.complete(document, *place) == reference.complete(document, *place)
        how = {"fixes": rng.random() < 0.1, "thorough": rng.random() < 0.3}
        incremental = session.check(document, **how).findings
        assert incremental == reference.check(document, **how).findings, choice
        seen.add(incremental)
    assert len(seen) > 5


STATEMENTS = [
    "a = Config({n})",
    "b = Config({n})",
    "b = a",
    "b = either(a)",
    "a.grow({n})",
    "use(a)",
    "use(b)",
    "p = pair(a)",
    'p["given"].grow({n})',
    'use(p["both"][{n} % 2])',
    "fill(items, {n})",
    "start(size=items[-1])",
    "start(size=len(items) - {n})",
    "set_level({n})",
    "a = at_level()",
    "unknown(b)",
    "resize(unknown())",
    "start(size=int(token() is not token()))",
    "if unknown(): a.grow({n})",
    "for each in (1, {n}): b.grow(each)",
    "with open(path): use(a)",
    'os.environ["ENGINE_ALLOW_LARGE"] = "1" * {n}',
    "pass",
]
PRELUDE = ["a = Config()", "b = Config(2)", "p = pair(b)", "items = [1]"]
PROBES = [
    f"start(str({value}))"
    for value in ("a.size", "b.size", "items", "a is b", 'p["given"] is a', "at_level().size")
]
"""Each fails with a message that shows a value, if that is known."""


def script_of(lines, in_function):
    head = "import os\nfrom engine_like import *\n"
    if not in_function:
        return head + "".join(f"{line}\n" for line in (*PRELUDE, *lines))
    body = "".join(f"    {line}\n" for line in (*PRELUDE, *lines))
    return f"{head}def main(n):\n{body}    start(size=n)\nmain(0)\n"


@pytest.mark.parametrize("seed", range(SCALE))
def test_editing_a_script_agrees_with_a_fresh_start(open_project, seed):
    rng, session, lines, seen = random.Random(seed), open_project(), [], set()
    for _ in range(40):
        start = rng.randrange(len(lines) + 1)
        lines[start : start + (len(lines) > 7)] = [
            rng.choice(STATEMENTS).format(n=rng.randrange(4))
        ]
        document = opened(session, FIRST, script_of([*lines, *PROBES], seed % 2))
        reference = fresh(open_project, document, FIRST)
        incremental = session.check(document, fixes=False).findings
        assert incremental == reference.check(document, fixes=False).findings, document.text
        if rng.random() < 0.3:
            place = place_of(document.text, rng.choice(["Config(", "pair("]))
            assert session.hover(document, *place) == reference.hover(document, *place)
        seen.add(incremental)
    assert len(seen) > 5


def test_a_script_s_unchanged_calls_are_not_evaluated_again(open_project, monkeypatch):
    session, lines = open_project(), ["a.grow(1)", "fill(items, 1)", "b.grow(1)", "use(b)"]
    assert len(findings(session, FIRST, script_of(lines, False))) == 1
    entered, enter = [], calls.enter
    monkeypatch.setattr(
        calls,
        "enter",
        lambda run, frame: entered.append(frame.function.qualname) or enter(run, frame),
    )
    lines[:2] = ["", "a.grow(1)", "fill(items, 2.5)"]
    assert len(findings(session, FIRST, script_of(lines, False))) == 1
    assert entered == ["fill"]


def test_a_hover_is_kept_while_the_call_gets_the_same_values(open_project, monkeypatch):
    session = open_project()

    def hover(*lines):
        document = opened(session, FIRST, script_of([*lines, 'start("fast", n)'], True))
        return session.hover(document, *place_of(document.text, 'start("')).markdown

    first = hover()
    assert "size < 1" in first
    monkeypatch.setattr(raise_conditions, "_tests_around", None)
    assert hover("a.grow(2)") == first


@pytest.mark.parametrize(
    ("before", "typed"),
    [
        ("    start(CHOICE)", '    OPTIONS["mode"] = start("odd")'),
        ("def third", 'late = """odd"""'),
        ("def third", "def start(a): return a"),
        ("    def run", "    def mode(self): pass"),
    ],
)
def test_typing_a_statement_agrees_with_a_fresh_start(open_project, before, typed):
    session, choice = open_project(), FIRST | {"member": '"odd"', "method": "start(self.mode)"}
    head, tail = TEMPLATE.format(**choice).split(before)
    for length in range(len(typed) + 1):
        document = opened(session, choice, f"{head}{typed[:length]}\n{before}{tail}")
        expected = fresh(open_project, document, choice).check(document, fixes=False)
        assert session.check(document, fixes=False) == expected, typed[:length]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"helper": "return 12"}, ["helper", "second"]),
        ({"typing": "start("}, ["first", "fourth"]),
        ({"script": "print(1)"}, ["<module>"]),
        ({"option": '"mode": "slow"'}, ["<module>", "second"]),
        ({"change": "items.append(1)"}, ["third"]),
    ],
)
def test_an_edit_runs_only_the_units_that_it_concerns(open_project, ran, edit, expected):
    session = open_project()
    assert len(findings(session, FIRST)) == 3
    ran.clear()
    findings(session, FIRST | edit)
    assert ran == expected


def test_moving_lines_runs_only_the_units_with_a_failure(open_project, ran):
    session = open_project()
    findings(session, FIRST)
    ran.clear()
    assert len(findings(session, FIRST | {"blank": "\n# note\n"})) == 3
    assert ran == ["second", "seventh"]


def test_the_thorough_pass_runs_only_the_units_with_receivers(open_project, ran):
    session = open_project()
    quick = findings(session, FIRST)
    ran.clear()
    assert len(findings(session, FIRST, thorough=True)) > len(quick)
    assert ran == ["run", "sixth"]


def test_editing_or_saving_an_unrelated_file_runs_nothing(open_project, ran):
    session = open_project()
    notes = session.root / "notes.py"
    notes.write_text("")
    (session.root / "README.md").write_text("")
    findings(session, FIRST)
    session.refresh()
    expected = findings(session, FIRST)
    ran.clear()
    session.sources.files.read_text(notes)
    notes.write_text("x = 1\n")
    assert session.refresh()
    session.set_text(notes, "x = 2\n")
    session.set_text(session.root / "README.md", "# Notes\n")
    assert findings(session, FIRST) == expected
    assert ran == []


def test_editing_a_data_file_that_a_library_has_read_is_seen(open_project):
    session, text = open_project(), 'from engine_like import *\nuse(load("./model"))\n'
    config = session.root / "model" / "config.json"
    config.parent.mkdir()
    config.write_text("{}")
    counts = []
    for size in 1, 3, 2:
        session.set_text(config, f'{{"size": {size}}}')
        counts.append(len(findings(session, FIRST, text)))
    assert counts == [0, 1, 0]


@pytest.mark.parametrize("choice", [FIRST | {"helper": 'return start("slow", 0)'}, FIRST])
def test_hurried_checks_show_only_what_the_last_one_shows(open_project, choice):
    session, choice = open_project(), choice | {"script": "second()"}
    expected = findings(open_project(), choice)
    sizes = []
    for count in range(12):
        haste = Haste(partial(next, iter([False] * count), True))
        part = findings(session, choice, haste=haste)
        assert set(part) <= set(expected)
        assert all(haste.has_skipped(each.span.line) for each in set(expected) - set(part))
        sizes.append(len(part))
    assert sizes[0] < sizes[-1] == len(expected)


def test_the_edited_function_comes_first_and_is_never_left_out(open_project, ran):
    choice = FIRST | {"typing": 'start("odd")'}
    line = place_of(TEMPLATE.format(**choice), '    start("odd")')[0]
    found = findings(open_project(), choice, haste=Haste(lambda: True, [line]))
    assert [each.span.line for each in found] == [line]
    assert ran[:2] == ["<module>", "first"]
    assert "seventh" not in ran


def test_a_keystroke_in_a_file_that_nothing_reads_checks_no_other(open_project, monkeypatch):
    session = open_project()
    notes = session.root / "notes.py"
    session.set_text(notes, "x = 1\n")
    expected = findings(session, FIRST)
    session.check(Document(notes, "x = 1\n"))
    session.set_text(notes, "x = 12\n")
    monkeypatch.setattr(PythonFiles, "mistakes", None)
    assert findings(session, FIRST) == expected


def test_a_keystroke_that_changes_what_a_search_finds_is_seen(open_project):
    session = open_project()
    package = session.root / "app"
    package.mkdir()
    (package / "__init__.py").write_text("")
    (package / "tables.py").write_text("SIZES = {'a': 1}\n")
    main = Document(package / "main.py", "from app.tables import SIZES\nSIZES['b']\n")
    counts = []
    for text in "x = 1\n", "from app import tables\ntables.SIZES['b'] = 2\n", "x = 2\n":
        session.set_text(package / "extra.py", text)
        counts.append(len(session.check(main).findings))
    assert counts == [1, 0, 1]

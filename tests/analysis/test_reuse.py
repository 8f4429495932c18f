"""Reusing earlier work never changes a finding."""

import random
import sys

import pytest

from willraise.analysis import Workspace
from willraise.documents import Document
from willraise.engine import replays, units
from willraise.settings import Settings

LIBRARY = """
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
    "change": ["pass", 'OPTIONS["mode"] = "slow"', 'global MODE; MODE = "fast"', "x = OPTIONS"],
    "option": ['"mode": "odd"', '"mode": "fast"', '"moed": "fast"'],
    "handler": ["KeyError", "ValueError"],
    "blank": ["", "\n", "\n# note\n"],
    "typing": ["", "start(", "y = 1"],
    "other": ['"fast"', '"wrong"'],
}
TEMPLATE = """
from engine_like import start
from other import CHOICE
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
"""


@pytest.fixture
def open_project(tmp_path, monkeypatch):
    monkeypatch.setattr(replays, "COSTLY_STEPS", 0)
    (tmp_path / "libraries").mkdir()
    (tmp_path / "libraries" / "engine_like.py").write_text(LIBRARY)
    (tmp_path / "project").mkdir()
    settings = Settings(
        python=sys.executable, extra_search_paths=(tmp_path / "libraries",), cache=False
    )
    return lambda: Workspace(tmp_path / "project", settings)


def findings(workspace, choice):
    path, text = workspace.root / "main.py", TEMPLATE.format(**choice)
    workspace.set_text(workspace.root / "other.py", f"CHOICE = {choice['other']}\n")
    workspace.set_text(path, text)
    return workspace.check(Document(path, text), fixes=False, thorough=False).findings


@pytest.mark.parametrize("seed", range(3))
def test_a_long_session_agrees_with_a_fresh_start_after_every_edit(open_project, seed):
    rng = random.Random(seed)
    session = open_project()
    choice = {name: options[0] for name, options in SLOTS.items()}
    seen = set()
    for _ in range(25):
        name = rng.choice(sorted(SLOTS))
        choice[name] = rng.choice(SLOTS[name])
        incremental = findings(session, choice)
        assert incremental == findings(open_project(), choice), choice
        seen.add(incremental)
    assert len(seen) > 5


def test_an_edit_runs_only_the_function_that_changed(open_project, monkeypatch):
    session = open_project()
    choice = {name: options[0] for name, options in SLOTS.items()}
    choice |= {"helper": "return None", "option": '"mode": "fast"'}
    assert findings(session, choice) == ()
    ran, check_body = [], units.check_body

    def noting(program, module, body, top, options):
        ran.append(body.node.name)
        return check_body(program, module, body, top, options)

    monkeypatch.setattr(units, "check_body", noting)
    assert findings(session, choice | {"helper": "return 12"}) == ()
    assert ran == ["helper", "second"]

"""Calls on `self.x` and on annotated parameters."""

import json
import subprocess
import sys
import textwrap

import pytest

from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document
from willraise.project.settings import Settings

POT = """
import pathlib
import gi, native

pathlib.Path(__file__).with_name("imported.txt").write_text("")

class Pot:
    def pour(self, kind):
        self.check(kind)

    def check(self, kind):
        if kind not in ("green", "black"):
            raise ValueError("no such tea")

class Cup:
    def fill(self): ...

class Mug(Cup):
    def fill(self, amount): ...

def make():
    return Pot() if native.ready() else gi.a() or native.b()

def declared() -> "Pot | None": ...

def plain():
    made = Pot()
    return made

class Kitchen:
    def fetch(self) -> Pot: ...

    def __init__(self):
        self.pot = Pot()
"""
CALL = '\n    def serve(self):\n        self.pot.pour("Green")\n'
BUILT = "class A:\n    def __init__(self):\n        self.pot = pot.Pot()" + CALL
FOR_TYPING = "import typing\nif typing.TYPE_CHECKING:\n    from pot import Pot\n"
MADE = "class A:\n    def __init__(self):\n        self.pot = pot.make()" + CALL


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setenv("WILLRAISE_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "pot.py").write_text(POT)

    def write(source):
        path = tmp_path / "main.py"
        path.write_text("import pot\n" + textwrap.dedent(source))
        return Document(path, path.read_text())

    return write


def findings(document, *, infer=True, thorough=True):
    settings = Settings(python=sys.executable, infer_receivers=infer, cache=False)
    return Workspace(document.path.parent, settings).check(document, thorough=thorough).findings


@pytest.mark.parametrize(
    ("source", "receiver"),
    [
        (BUILT, "self.pot"),
        (MADE, "self.pot"),
        ("class A(pot.Kitchen):" + CALL, "self.pot"),
        ("class A:\n    pot: 'pot.Pot | None'" + CALL, "self.pot"),
        ("class A:\n    def __init__(self, p: pot.Pot):\n        self.pot = p" + CALL, "self.pot"),
        ("def serve(p: pot.Pot):\n    p.pour('Green')", "p"),
        (MADE.replace("make", "declared"), "self.pot"),
        (MADE.replace("make", "plain"), "self.pot"),
        (
            MADE.replace("self)", "self, k: pot.Kitchen)", 1).replace("pot.make", "k.fetch"),
            "self.pot",
        ),
        (BUILT.replace("self.pot = pot.", "from pot import Pot; self.pot = "), "self.pot"),
        ("class A:\n    @property\n    def pot(self) -> pot.Pot: ..." + CALL, "self.pot"),
        (FOR_TYPING + "def serve(p: 'Pot'):\n    p.pour('Green')", "p"),
    ],
)
def test_an_inferred_receiver_gives_a_warning_that_names_it(write, source, receiver):
    (finding,) = findings(write(source))
    assert finding.severity == "warning"
    assert finding.message == f"no such tea (assuming that {receiver} is an instance of Pot)"
    assert finding.fixes[0].title == 'Use "green"'


@pytest.mark.parametrize(
    "source",
    [
        BUILT.replace("Green", "green"),
        BUILT + "    def swap(self, other):\n        self.pot = other\n",
        BUILT + "    def swap(self):\n        self.pot = pot.Cup()\n",
        "def serve(p: pot.Pot, q):\n    p = q\n    p.pour('Green')",
        "def serve(cup: pot.Cup):\n    cup.fill(3)",
        "def serve(p: pot.Pot):\n    try: p.pour('Green')\n    except ValueError: pass",
    ],
)
def test_silence_when_the_class_is_in_doubt_or_the_call_is_fine(write, source):
    assert findings(write(source)) == ()


def test_it_is_off_by_setting_and_on_the_keystroke_path(write):
    assert findings(write(BUILT), infer=False) == ()
    assert findings(write(BUILT), thorough=False) == ()


def test_the_assumption_does_not_weaken_other_findings(write):
    source = "def serve(p: pot.Pot):\n    p.pour('green')\n    pot.Pot().pour('Green')"
    assert [finding.severity for finding in findings(write(source))] == ["error"]


SCRIPT = """
import json, sys
from pathlib import Path
from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document
from willraise.project.settings import Settings

path = Path(sys.argv[1])
workspace = Workspace(path.parent, Settings(python=sys.executable, cache=False))
found = workspace.check(Document(path, path.read_text())).findings
print(json.dumps([len(found), "jedi" in sys.modules]))
"""


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (MADE, [1, True]),
        (MADE.replace("make", "plain"), [1, False]),
        (BUILT, [1, False]),
        (MADE.replace('"Green"', "input()"), [0, False]),
    ],
)
def test_jedi_starts_only_when_needed_and_runs_nothing(write, tmp_path, source, expected):
    marker = "open(__file__ + '.txt', 'w').close()\n"
    # jedi imports `gi` by default, and any module that has no source.
    (tmp_path / "gi.py").write_text(f"{marker}def a(): ...")
    (tmp_path / "native.py").write_text(marker)
    compiled = [sys.executable, "-m", "compileall", "-bq", str(tmp_path / "native.py")]
    subprocess.run(compiled, check=True)
    (tmp_path / "native.py").unlink()
    document = write(source)
    command = [sys.executable, "-c", SCRIPT, str(document.path)]
    output = subprocess.run(command, check=True, capture_output=True).stdout
    assert json.loads(output) == expected
    assert list(tmp_path.glob("*.txt")) == []

"""Methods of a result that isn't known, but whose class the function that made it declares."""

import sys
import textwrap
from types import SimpleNamespace

import pytest

from support.installed import check_with, silent_with
from support.layouts import SITE, lay_out
from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document
from willraise.project.settings import Settings

LIBRARY = """
    from __future__ import annotations
    from typing import Literal, Self, overload
    from elsewhere import load

    class Table:
        def tidy(self, level=0) -> Self:
            return load(self)
        def join(self, how):
            if how not in ("inner", "outer"):
                raise ValueError(how)

    class Reader:
        def join(self, how): ...

    @overload
    def read(path: str, *, lazy: Literal[True]) -> Reader: ...
    @overload
    def read(path: str, *, lazy: Literal[False] = ...) -> Table: ...
    def read(path, *, lazy=False) -> Table | Reader:
        return load(path)

    def undeclared(path):
        return load(path)

    class Plot:
        def label(self, x, text):
            if not isinstance(text, str):
                raise TypeError(text)
        def anchor(self, where):
            if where not in "NESW":
                raise ValueError(where)

    def pair(size=1, kind=None) -> tuple[Table, Plot]:
        return load(size)

    def current() -> Plot:
        return load()
"""
SUBCLASS = "import kit\nclass Deep(kit.Plot):\n    def label(self, x, y, text=''): ...\n"


def load(*given):
    """What the library's helper, which has no source, really returns."""
    kit = sys.modules["kit"]
    if not given:
        return kit.Plot()
    return (kit.Table(), kit.Plot()) if isinstance(given[0], int) else kit.Table()


@pytest.fixture
def judged(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "elsewhere", SimpleNamespace(load=load))

    def judge(program):
        if "# warns" not in program:
            return silent_with(tmp_path, LIBRARY, program)
        use = "use(type('Source', (), {'x': kit.Table()}))"
        return check_with(tmp_path, LIBRARY, program, then=use)

    return judge


@pytest.mark.parametrize(
    "program",
    [
        "kit.read('a').join('outter')  # warns: ValueError",
        "kit.read('a', lazy=False).tidy().tidy(1).join('outter')  # warns: ValueError",
        "table = kit.read('a')\ntable.join(way='inner')  # warns: TypeError",
        "table, plot = kit.pair()\ntable.join('x')  # warns: ValueError",
        "def get():\n    return kit.read('a')\nget().join('outter')  # warns: ValueError",
        "def get(source) -> kit.Table:\n    return source.x\n"
        "def use(source):\n    get(source).join('outter')  # warns: ValueError",
        "kit.read('a').join('outer')",
        "kit.read('a', lazy=True).join('outter')",
        "kit.read('a', lazy=input()).join('outter')",
        "kit.undeclared('a').join('outter')",
        "table = kit.read('a') if input() else kit.undeclared('a')\ntable.join('outter')",
        "class Mine(kit.Table):\n    def join(self, how): ...\nkit.read('a').join('outter')",
        "try:\n    kit.read('a').join('outter')\nexcept ValueError:\n    pass",
    ],
)
def test_a_method_is_checked_on_the_declared_class(judged, program):
    judged(f"import kit\n{program}")


@pytest.mark.parametrize("package", ["kit", "kit_tools"])
@pytest.mark.parametrize(
    "program",
    [
        "kit.current().anchor('x')  # warns: ValueError",
        "_, plot = kit.pair(2)\nplot.anchor(side='N')  # warns: TypeError",
        "kit.current().label(1, 2, 'a')",
        "kit.current().anchor('N', frame=1)",
        "_, plot = kit.pair(kind='polar')\nplot.anchor('x')",
    ],
)
def test_the_result_may_be_of_a_subclass(tmp_path, judged, package, program):
    record = "kit/__init__.py,,\nkit_tools/deep.py,,\n"
    files = {f"{package}/deep.py": SUBCLASS, "kit-1.0.dist-info/RECORD": record}
    lay_out(tmp_path, {f"{SITE}/{name}": text for name, text in files.items()})
    judged(f"import kit\n{program}")


def test_the_warning_names_the_class_and_has_a_fix(tmp_path):
    text = "import kit\ntable = kit.read('a')\ntable.join('outter')\n"
    library = {f"{SITE}/kit/__init__.py": textwrap.dedent(LIBRARY)}
    lay_out(tmp_path, {".venv/pyvenv.cfg": "version = 3.12.1\n", "main.py": text, **library})
    workspace = Workspace(tmp_path, Settings(python=str(tmp_path / ".venv"), cache=False))
    [finding] = workspace.check(Document(tmp_path / "main.py", text)).findings
    assert finding.severity == "warning"
    assert "table is an instance of Table, as declared" in finding.message
    assert [edit.text for edit in finding.fixes[0].edits] == ["'outer'"]

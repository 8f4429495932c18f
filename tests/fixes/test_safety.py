"""A safe fix changes the failing operation, and nothing that worked."""

import pytest

from support.catalogs import SITE
from support.command_line import LIBRARY, notebook, willraise, write

HEADER = "from paints import paint\n"
INSTALLED = {"paints.py": LIBRARY, "paints-2.0.dist-info/METADATA": "Name: paints\nVersion: 2.0\n"}


def after_fix(project, main, files=None, *options):
    """The files that `--fix` changes, with their new text."""
    files = {"main.py": HEADER + main, **(files or {})}
    write(project, files)
    assert willraise("check", *options).status == 1
    assert willraise("check", "--fix", *options).status in (0, 1)
    texts = {name: (project / name).read_text() for name in files}
    return {name: text.removeprefix(HEADER) for name, text in texts.items() if text != files[name]}


@pytest.mark.parametrize(
    "main",
    [
        'A, B = "blue", "RED"\nprint(B)\nfor shade in (A, B):\n    paint(shade)',
        'for shade in ("blue", "RED"):\n    print(shade)\n    paint(shade)',
        'L = {"colour": "RED"}\nprint(L)\nfor o in ({"colour": "blue"}, L):\n    paint(**o)',
        'A = "RED"\nprint(A)\nshade = "blue"\nfor _ in "ab":\n    paint(shade)\n    shade = A',
        'queue = ["blue", "RED"]\npaint(queue.pop())\nprint(queue)',
        'def pick():\n    print("asked")\n    return S\nS = "RED"\nprint(S)\npaint(pick())',
        'def f(c):\n    x = "RED" if c else "BLUE"\n    print(x)\n    paint(colour=x)',
        'def f(c):\n    x = "ED" if c else "ed"\n    print(x)\n    paint(colour="R" + x)',
        'DEBUG, LOUD = True, "RED"\nprint(LOUD)\npaint(LOUD if DEBUG else "blue")',
        'OWN, S = None, "RED"\nprint(S)\npaint(OWN or S)',
        'paint(shade := "RED")\nprint(shade)',
        "class C:\n    @property\n    def s(self):\n        print()\n        return S\n"
        'S = "RED"\nprint(S)\npaint(C().s)',
        "def pick(shade, strict):\n    if strict:\n        paint(shade)\n"
        'for strict in (False, True):\n    pick("RED", strict)',
        'o = {"Colour": "red"}\nprint(o)\npaint(**o)',
        'o = {"Colour": "red"}\npaint(**o)\ndef show():\n    print(globals())',
        'def run(o):\n    o["Colour"] = "red"\n    paint(**o)\nd = {}\nrun(d)\nprint(d)',
    ],
)
def test_what_is_left_alone(project, main):
    assert after_fix(project, main) == {}


@pytest.mark.parametrize(
    "main",
    [
        'for shade in ("blue", "RED"):\n    paint(shade)',
        'for _ in range(3):\n    paint("RED")',
        'ALL = ["blue", "RED"]\n[paint(shade) for shade in ALL]',
        'def pick():\n    return "RED"\npaint(pick())',
        'SHADE = "RED"\ndef draw():\n    paint(SHADE)',
        'o = dict(coats=2)\no.update(colour="RED")\nprint(o.get("coats"))\npaint(**o)',
        "class Job:\n    def __init__(self, c):\n        self.c = c\n    def run(self):\n"
        '        paint(self.c)\njob = Job("RED")\njob.run()',
    ],
)
def test_a_value_with_no_other_reader_changes_where_it_is_written(project, main):
    assert after_fix(project, main) == {"main.py": main.replace("RED", "red")}


CONFIG = {"app/__init__.py": "", "app/config.py": 'SHADE = "RED"\n'}
USES_CONFIG = "from app.config import SHADE\npaint(SHADE)\n"


@pytest.mark.parametrize(
    "reader",
    [
        {"tools/report.py": "from app.config import SHADE as S\nprint(S)"},
        {"tools/report.py": "import app.config\nprint(app.config.SHADE)"},
        {"tools/report.py": "from app import config\nprint(vars(config))"},
        {"tools/report.py": "import importlib\nimportlib.import_module('app.config')"},
        {"app/__init__.py": "from .config import *", "b.py": "from app import SHADE\nprint(SHADE)"},
        {"app/__init__.py": "from . import config as c", "b.py": "import app\nprint(app.c.SHADE)"},
        {"old/b.py": "from app.config import SHADE\nprint(SHADE)", ".gitignore": "old"},
        {"book.ipynb": notebook("from app.config import SHADE\nSHADE")},
        {"bin/report": "#!/usr/bin/env python\nfrom app.config import SHADE\nprint(SHADE)"},
        {"book.ipynb": notebook("%run app/config.py", "SHADE")},
        {"Makefile": "all:\n\tpython -c 'import app.config as c; print(c.SHADE)'"},
        {"run.sh": "python -c 'from app.config import SHADE; print(SHADE)'"},
        {"app/config.py": 'SHADE = "RED"\ndef label():\n    return SHADE.title()\n'},
        {"app/config.py": 'SHADE = "RED"\n__all__ = ["SHADE"]\n'},
        {"willraise.toml": 'exclude = ["app"]'},
        {".gitignore": "config.py"},
    ],
)
def test_a_value_that_others_read_or_own_changes_at_the_call(project, reader):
    changed = after_fix(project, USES_CONFIG, {**CONFIG, **reader})
    assert changed == {"main.py": USES_CONFIG.replace("(SHADE)", '("red")')}


def test_a_namesake_in_another_script_is_no_reader(project):
    files = {**CONFIG, "other.py": 'SHADE = "blue"\nprint(SHADE)', "run.sh": "python main.py"}
    assert after_fix(project, USES_CONFIG, files) == {"app/config.py": 'SHADE = "red"\n'}


def test_a_variable_that_another_file_assigns_is_not_replaced_by_a_literal(project):
    main = "from app import config\ndef draw():\n    paint(config.SHADE)\n"
    files = {**CONFIG, "b.py": "from app import config\nconfig.SHADE = input()"}
    assert after_fix(project, main, files) == {}


def test_an_enum_member_keeps_its_value(project):
    main = 'import enum\nclass S(enum.Enum):\n    A = "RED"\ndef f():\n    paint(S.A.value)\n'
    assert after_fix(project, main) == {"main.py": main.replace("S.A.value", '"red"')}


def test_a_notebook_variable_that_a_shell_line_reads(project):
    cells = (HEADER + 'shade = "RED"', "!echo {shade}", "paint(shade)")
    write(project, {"book.ipynb": notebook(*cells)})
    assert willraise("check", "--fix").status == 0
    assert (project / "book.ipynb").read_text() == notebook(*cells[:2], 'paint("red")')


def test_no_guess_edits_an_excluded_file(project):
    files = {
        **CONFIG,
        "app/config.py": 'O = {"Colour": "red"}',
        "willraise.toml": 'exclude=["app"]',
    }
    assert after_fix(project, "from app.config import O\npaint(**O)", files, "--unsafe-fixes") == {}


def test_a_link_does_not_lead_a_fix_into_an_excluded_file(project):
    write(project, {"old/a.py": HEADER + 'paint("RED")', "willraise.toml": 'exclude = ["old"]'})
    (project / "a.py").symlink_to("old/a.py")
    assert willraise("check", "--fix").status == 1
    assert "RED" in (project / "old/a.py").read_text()


def test_a_file_with_other_hard_links_is_not_split(project):
    write(project, {"a.py": HEADER + 'paint("RED")'})
    (project / "copy.txt").hardlink_to(project / "a.py")
    result = willraise("check", "--fix")
    assert (result.status, "a.py: not fixed: it has other hard links" in result.stderr) == (2, True)
    assert (project / "a.py").samefile(project / "copy.txt")


def test_a_keyword_that_may_have_been_renamed_is_not_dropped(project):
    assert after_fix(project, 'paint("red", layers=2)', None, "--unsafe-fixes") == {}


@pytest.mark.parametrize(("value", "is_removed"), [("2", True), ("size", True), ("size()", False)])
def test_a_documented_removal_keeps_a_call(project, value, is_removed):
    entry = """+++
format = 1
code = "paints-gloss"
library = "paints"
title = "`gloss` was removed"
kind = "unknown-argument"
exception = "TypeError"
symbols = ["paints.paint"]
unknown = ["gloss"]

[[fixes]]
action = "remove"
safe = true
+++
It has no effect.
"""
    files = {"entries/gloss.md": entry, "willraise.toml": 'catalog-paths = ["entries"]'}
    main = f'def draw(size):\n    paint("red", gloss={value})'
    expected = {"main.py": 'def draw(size):\n    paint("red")'} if is_removed else {}
    assert after_fix(project, main, files) == expected


@pytest.mark.parametrize(("pin", "is_fixed"), [("==2.0", True), (">=1", True), ("<2", False)])
def test_an_installed_release_that_the_requirements_rule_out(bare_project, pin, is_fixed):
    write(bare_project / SITE, INSTALLED)
    changed = after_fix(bare_project, 'paint("RED")', {"requirements.txt": f"paints{pin}"})
    assert changed == ({"main.py": 'paint("red")'} if is_fixed else {})


def test_what_another_file_can_change_is_not_replaced_by_a_literal(project):
    main = 'CFG = {"c": "RED"}\ndef go():\n    print(CFG)\n    paint(CFG["c"])\n'
    assert after_fix(project, main, {"b.py": "import main\nmain.CFG['c'] = 'blue'"}) == {}


def test_a_notebooks_parameter_is_not_replaced_by_a_literal(project):
    book = notebook(HEADER + 'shade = "RED"  # @param', "print(shade)", "paint(shade)")
    write(project, {"book.ipynb": book})
    assert willraise("check", "--fix").status == 1
    assert (project / "book.ipynb").read_text() == book


@pytest.mark.parametrize(
    ("first_line", "files", "is_fixed"),
    [
        ("", {"Dockerfile": "FROM acme/paints-gpu:v1.0.3\nCOPY main.py ."}, False),
        ("", {"Dockerfile": "FROM acme/paints-gpu:v2.0\nCOPY main.py ."}, True),
        ("", {"Dockerfile": "FROM acme/paints-gpu:v1.0.3\nCOPY other.py ."}, True),
        ("", {"pixi.toml": 'paints = "==1.0.3"'}, False),
        ("IMAGE = ['paints<2.0']\n", {}, False),
        ("#!/opt/old/bin/python\n", {}, False),
        ("#!/usr/bin/python3\n", {}, True),
    ],
)
def test_a_sign_of_another_release(bare_project, first_line, files, is_fixed):
    write(bare_project / SITE, INSTALLED)
    write(bare_project, {"main.py": f'{first_line}{HEADER}paint("RED")', **files})
    assert willraise("check", "--fix").status == (0 if is_fixed else 1)


@pytest.mark.parametrize(("pin", "status"), [("==2.0", 1), ("", 1), ("==1.0", 0)])
def test_a_release_that_a_notebook_or_its_first_line_installs(bare_project, pin, status):
    write(bare_project / SITE, INSTALLED)
    code = HEADER + 'paint("RED")'
    book = notebook(f'%pip install -q rich "paints{pin}"', code)
    write(
        bare_project, {"a.ipynb": book, "b.py": f"#!/bin/env -S uv run --with paints{pin}\n{code}"}
    )
    assert [willraise("check", name).status for name in ("a.ipynb", "b.py")] == [status] * 2

"""The environment's Python decides, whichever one runs the check."""

import pytest

from support.layouts import SITE, lay_out
from support.snippets import no_internal_failure
from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document
from willraise.project.settings import Settings


def failing_lines(root, version, program, library=""):
    site = SITE.replace("3.12", version)
    files = {".venv/pyvenv.cfg": f"version = {version}.1\n", f"{site}/kit.py": library}
    lay_out(root, {**files, "main.py": program})
    workspace = Workspace(root, Settings(python=str(root / ".venv"), cache=False))
    with no_internal_failure():
        findings = workspace.check(Document(root / "main.py", program), fixes=False).findings
    return [finding.span.line for finding in findings]


@pytest.mark.parametrize(
    "statement",
    [
        "(3).is_integer()",
        "'aa'.replace('a', 'b', count=1)",
        "float.from_number(1)",
        "import pathlib; pathlib.PurePath('a').relative_to('b', walk_up=True)",
        "1 // (sum([0.1] * 10) == 1.0)",
        "import argparse; argparse.ArgumentParser().add_argument('--a', deprecated=True)",
    ],
)
def test_what_works_in_a_newer_python_is_no_finding(tmp_path, statement):
    assert failing_lines(tmp_path, "3.14", f"{statement}\nint('x')\n") == [2]


def test_what_no_version_has_is_still_missing(tmp_path):
    assert failing_lines(tmp_path, "3.14", "(3).is_whole()\n") == [1]


@pytest.mark.parametrize(
    "definition",
    [
        "def first[T](items: list[T]) -> T:\n    return items[0]\n",
        "type Items = list[int]\ndef first(items: Items):\n    return items[0]\n",
        "class Box[T = int]:\n    get = lambda self, items: items[0]\nfirst = Box().get\n",
        'def first(items):\n    f"{"a"}"\n    return items[0]\n',
        "def first(items):\n    try:\n        return items[0]\n"
        "    except KeyError, TypeError:\n        pass\n",
    ],
)
def test_newer_syntax_is_followed_in_a_library_and_in_the_project(tmp_path, definition):
    calls = "first([1])\nfirst([])\n"
    assert failing_lines(tmp_path / "a", "3.14", f"from kit import first\n{calls}", definition) == [
        3
    ]
    last = definition.count("\n") + 2
    assert failing_lines(tmp_path / "b", "3.14", definition + calls) == [last]

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.command_line import LIBRARY, notebook, places, willraise, write

BAD = 'from paints import paint\npaint("green")\n'
GOOD = 'from paints import paint\npaint("red")\n'
CATALOG_ONLY = 'import sglang\nModelSlimW4A4MXFP4MoE(..., weight_prefix="W13")\n'

pytestmark = pytest.mark.usefixtures("project")


def test_findings_go_to_stdout_and_the_summary_to_stderr(project: Path) -> None:
    write(project, {"a.py": BAD, "b.py": GOOD})
    result = willraise("check", "--output-format", "concise")
    assert result.status == 1
    assert result.stdout == "a.py:2:7: error[invalid-value] ValueError: unknown colour 'green'\n"
    assert result.stderr == "Found 1 error in 3 files.\n"


def test_the_full_format_shows_the_call_and_the_raise(project: Path) -> None:
    write(project, {"a.py": BAD})
    output = willraise("check").stdout
    assert '2 | paint("green")\n  |       ^^^^^^^ will raise ValueError\n' in output
    assert '2 |     if colour not in ("red", "blue"):\n3 |         raise ValueError(' in output


@pytest.mark.parametrize(
    ("source", "options", "status"),
    [
        (GOOD, [], 0),
        (BAD, ["--fail-on", "error"], 1),
        (BAD, ["--exit-zero"], 0),
        (BAD, ["--exit-zero", "missing.py"], 2),
        (BAD, ["--ignore", "conflict,invalid-value"], 0),
        (CATALOG_ONLY, [], 1),
        (CATALOG_ONLY, ["--fail-on", "error"], 0),
        (CATALOG_ONLY, ["--ignore", "invalid-value"], 0),
        (CATALOG_ONLY, ["--ignore", "sglang-weight-prefix"], 0),
        ("x = 1  # willraise: ignore\n", ["--report-unused-suppressions"], 0),
    ],
)
def test_exit_status(project: Path, source: str, options: list[str], status: int) -> None:
    write(project, {"a.py": source})
    assert willraise("check", *options, "a.py").status == status


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["missing.py"], "missing.py: no such file or directory"),
        (["latin.py"], "latin.py: line 1 is not valid utf-8"),
        (["pipe.py"], "pipe.py: is not a regular file"),
        (["broken.ipynb"], "broken.ipynb: not a notebook"),
        (["notes.txt"], "notes.txt: not Python"),
        (["--python", "no/such", "a.py", "paints.py"], "no/such"),
        (["--ignore", "conflct", "a.py"], "unknown code 'conflct'; did you mean 'conflict'?"),
        (["--fixx"], "did you mean --fix?"),
        (["--jobs", "0"], "a number from 1 up"),
        (["-", "a.py"], "standard input can't be checked together"),
        (["wrong"], "unknown setting 'exlude'"),
    ],
)
def test_a_failure_is_one_line(project: Path, options: list[str], cause: str) -> None:
    write(project, {"a.py": BAD, "latin.py": b"# \xe9", "broken.ipynb": "{", "notes.txt": ""})
    write(project, {"wrong/willraise.toml": "exlude = []", "wrong/a.py": ""})
    os.mkfifo(project / "pipe.py")
    result = willraise("check", *options)
    assert (result.status, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    assert cause in line


def test_the_other_files_are_still_reported(project: Path) -> None:
    write(project, {"a.py": b"\xff", "b.py": BAD})
    result = willraise("check", "--output-format", "json", ".", "a.py")
    assert (result.status, [finding["path"] for finding in result.json]) == (2, ["b.py"])


def test_a_syntax_error_costs_its_statement_and_is_named(project: Path) -> None:
    write(project, {"a.py": BAD + "x = = 1\n", "b.ipynb": notebook("x = 1", "y\nx = = 1")})
    result = willraise("check", "--output-format", "json")
    assert (result.status, len(result.json)) == (1, 1)
    assert "a.py: skipped line 3: not valid Python syntax" in result.stderr
    assert "b.ipynb: skipped line 2 of cell 2: not valid Python syntax" in result.stderr


def test_a_missing_library_is_said_once_even_from_the_cache(project: Path) -> None:
    write(project, {"a.py": "import vllm\n", "b.py": "from vllm import LLM\n"})
    for _ in range(2):
        result = willraise("check")
        assert (result.status, result.stderr.count("vllm is not installed")) == (0, 1)


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + BAD.encode(),
        BAD.replace("\n", "\r\n").encode(),
        BAD.replace("\n", "\r").encode(),
        BAD.replace("paint\n", "paint # \f\u2028\n").rstrip().encode(),
        BAD.encode("utf-16"),
    ],
)
def test_files_as_people_save_them(project: Path, data: bytes) -> None:
    write(project, {"my café/a b.py": data})
    assert places() == ["my café/a b.py:2:7"]
    assert places("-", stdin=data) == ["stdin.py:2:7"]


def test_standard_input_stands_in_for_the_named_file(project: Path) -> None:
    write(project, {"a.py": GOOD})
    assert places("a.py") == []
    result = willraise("check", "--stdin-filename", "a.py", "-", stdin=BAD.encode())
    assert ' --> a.py:2:7\n  |\n2 | paint("green")' in result.stdout
    assert places("a.py") == []


def test_each_file_gets_its_own_projects_settings(project: Path) -> None:
    write(project, {"a.py": BAD, "tests/a.py": BAD, "sub/tests/a.py": BAD, "old/a.py": BAD})
    settings = "exclude = ['old']\nper-file-ignores = {tests = ['invalid-value']}"
    write(project, {"willraise.toml": settings, "sub/willraise.toml": "", "sub/paints.py": LIBRARY})
    assert places() == ["a.py:2:7", "sub/tests/a.py:2:7"]
    assert places("old/a.py", "old/../old/a.py") == ["old/a.py:2:7"]
    assert places("--force-exclude", "old/a.py", "willraise.toml") == []


def test_a_notebook_is_one_program(project: Path) -> None:
    cells = ["%pip install x\nfrom paints import paint\nc = 'green'", "md: Text", "!ls\npaint(c)"]
    write(project, {"book.ipynb": notebook(*cells)})
    [finding] = willraise("check", "--output-format", "json").json
    assert (finding["cell"], finding["line"], finding["column"]) == (3, 2, 7)
    output = willraise("check").stdout
    assert "--> book.ipynb:cell 3:2:7\n  |\n2 | paint(c)" in output
    assert "--> book.ipynb:cell 1:3:5\n  |\n3 | c = 'green'" in output


def test_a_closed_pipe_ends_quietly(project: Path) -> None:
    write(project, {"a.py": BAD})
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "willraise", "check"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_help_imports_no_analysis() -> None:
    script = (
        "import sys; from willraise.cli import main; main(['check', '--help']);"
        "sys.exit(any(n in sys.modules for n in ('willraise.engine', 'rich', 'libcst', 'pygls')))"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)

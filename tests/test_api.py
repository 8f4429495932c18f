from __future__ import annotations

import re
import sys
from pathlib import Path

import pytest

import willraise
from support.command_line import write

BAD = 'from paints import paint\npaint("green")\n'
DOCS = Path(__file__).parents[1] / "docs"


def test_check_text_sees_the_project(project: Path) -> None:
    limit = sys.getrecursionlimit()
    [finding] = willraise.check_text(BAD).findings
    assert finding.span == willraise.Span(project / "untitled.py", 2, 7, 2, 14)
    assert (finding.severity, finding.exception) == (willraise.Severity.ERROR, "ValueError")
    assert willraise.check_text(BAD, settings={"ignore": ["invalid-value"]}).findings == ()
    assert sys.getrecursionlimit() == limit


def test_check_path_takes_a_file_or_a_folder(project: Path) -> None:
    write(project, {"a.py": b"\xff", "sub/b.py": BAD})
    report = willraise.check_path(".")
    assert report.findings == willraise.check_path(project / "sub/b.py").findings != ()
    assert report.notices == (f"{project / 'a.py'}: line 1 is not valid utf-8, so it was skipped",)


def test_wrong_input_raises(project: Path) -> None:
    with pytest.raises(willraise.WillraiseError, match=r"no such file|file not found"):
        willraise.check_path("missing.py")
    with pytest.raises(willraise.WillraiseError, match=r"no.such"):
        willraise.check_text("", python="no/such")


def test_every_public_name_exists() -> None:
    assert [getattr(willraise, name).__name__ for name in willraise.__all__] == willraise.__all__


def test_the_documented_example(project: Path, capsys: pytest.CaptureFixture[str]) -> None:
    code, output = re.findall(r"```\w+\n(.*?)```", (DOCS / "python-api.md").read_text(), re.S)
    exec(code, {})
    assert capsys.readouterr().out == output

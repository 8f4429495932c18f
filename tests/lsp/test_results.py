"""Findings that only the thorough pass sees must not flicker while the user types elsewhere."""

from pathlib import Path

import pytest

from willraise.base.documents import Language
from willraise.base.findings import Finding, Kind, Severity, Span
from willraise.lsp.results import Result
from willraise.lsp.snapshots import Buffer, Snapshot

PATH = Path("/project/main.py")
TEXT = "a = 1\nself.llm.run(-1)\nb = 2\n"


def result(text: str, *lines: int) -> Result:
    snapshot = Snapshot(Buffer("file:///project/main.py", PATH, text, "utf-16", Language.PYTHON))
    kind = Kind.INVALID_VALUE
    findings = [
        Finding(Span(PATH, line, 14, line, 16), Severity.WARNING, kind, kind, "ValueError", "no")
        for line in lines
    ]
    return Result(snapshot, found=tuple((snapshot.documents[0], f) for f in findings))


def lines_of(result: Result) -> list[int]:
    return [finding.span.line for _, finding in result.found]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a = 12\nself.llm.run(-1)\nb = 2\n", [2]),
        ("a = 1\nself.llm.run(-1)\nb = 2\nc\n", [2]),
        ("a = 1\n\n\nself.llm.run(-1)\nb = 2\n", [4]),
        ("self.llm.run(-1)\nb = 2\n", [1]),
        ("a = 1\nself.llm.run(1)\nb = 2\n", []),
        ("", []),
    ],
)
def test_they_move_with_their_line_until_it_is_edited(text, lines):
    thorough = result(TEXT, 2).after(result(TEXT))
    assert lines_of(result(text).keeping(thorough)) == lines


def test_they_last_through_several_keystrokes():
    first = result("\n" + TEXT).keeping(result(TEXT, 2).after(result(TEXT)))
    assert lines_of(result("\n\n" + TEXT).keeping(first)) == [4]


def test_what_the_quick_pass_sees_is_never_kept_or_doubled():
    assert lines_of(result(TEXT).keeping(result(TEXT, 2).after(result(TEXT, 2)))) == []
    assert lines_of(result(TEXT, 2).keeping(result(TEXT, 2).after(result(TEXT)))) == [2]

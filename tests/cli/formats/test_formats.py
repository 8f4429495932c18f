from __future__ import annotations

import io
import json
from dataclasses import replace
from pathlib import Path

import pytest

from support.command_line import LIBRARY, write
from willraise.base.findings import Edit, Finding, Fix, Kind, Related, Report, Severity, Span
from willraise.base.text import Text
from willraise.cli import formats
from willraise.cli.places import Places
from willraise.cli.running import serial

SCRIPT = 'shade = "RED"\npaint(\n    shade,\n)\n'


def span_of(path: Path, text: str, part: str) -> Span:
    start = text.rindex(part)
    return Text(path, text).span(start, start + len(part))


@pytest.fixture
def finding(project: Path) -> Finding:
    write(project, {"a.py": SCRIPT})
    script, library = project / "a.py", project / "paints.py"
    literal = span_of(script, SCRIPT, '"RED"')
    return Finding(
        span_of(script, SCRIPT, "shade"),
        Severity.ERROR,
        "paints-colour",
        Kind.INVALID_VALUE,
        "ValueError",
        "unknown colour 'RED'",
        site=span_of(library, LIBRARY, 'raise ValueError(f"unknown colour {colour!r}")'),
        written=(Related(literal, "the value is written here"),),
        trace=(Related(span_of(library, LIBRARY, "paint"), "paint"),),
        accepted=('"red"', '"blue"'),
        fixes=(
            Fix('Use "blue"', (Edit(literal, '"blue"'),)),
            Fix('Use "red"', (Edit(literal, '"red"'),), preferred=True, safe=True),
        ),
    )


def shown(name: str, *findings: Finding) -> str:
    stream = io.StringIO()
    formats.write(name, findings, Places(Path.cwd()), stream)
    return stream.getvalue()


def test_full(finding: Finding) -> None:
    expected = """\
error[paints-colour]: ValueError: unknown colour 'RED'
 --> a.py:3:5
  |
2 | paint(
3 |     shade,
  |     ^^^^^ will raise ValueError
  |
 --> a.py:1:9
  |
1 | shade = "RED"
  |         ----- the value is written here
  |
 --> paints.py:3:9
  |
2 |     if colour not in ("red", "blue"):
3 |         raise ValueError(f"unknown colour {colour!r}")
  |         ---------------------------------------------- raised here
  |
  = via: paint (paints.py:1)
  = accepted: "red", "blue"
  = more: willraise explain paints-colour
help: Use "red" (--fix)
1 - shade = "RED"
1 + shade = "red"
  or: Use "blue"

"""
    assert shown("full", finding) == expected


@pytest.mark.parametrize(
    ("line", "excerpt", "marks"),
    [
        ("\tf('😀é', BAD)", "    f('😀é', BAD)", " " * 13 + "^^^"),
        ("f('\x1b[2J', BAD)", "f('\\x1b[2J', BAD)", " " * 13 + "^^^"),
        ("x" * 500 + "BAD", "..." + "x" * 60 + "BAD", " " * 63 + "^^^"),
    ],
)
def test_marks_stand_under_the_text(finding: Finding, line: str, excerpt: str, marks: str) -> None:
    write(Path.cwd(), {"a.py": line})
    moved = replace(finding, span=span_of(finding.span.path, line, "BAD"))
    assert f"1 | {excerpt}\n  | {marks} will raise" in shown("full", moved)


@pytest.mark.parametrize("name", formats.NAMES)
def test_users_text_cannot_drive_the_terminal(finding: Finding, name: str) -> None:
    text = "a\x1b]0;title\x07\r\u202e\x9b\udcff"
    hostile = replace(
        finding,
        span=replace(finding.span, path=Path.cwd() / text),
        message=text,
        advice=text,
        accepted=(text,),
        assumptions=(text + "b",),
        fixes=(Fix(text, (Edit(finding.span, text),)),),
    )
    assert shown(name, hostile).replace("\n", "").isprintable()


def test_colour_follows_the_environment(finding: Finding, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[1;31merror[paints-colour]\x1b[0m" in shown("full", finding)
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in shown("full", finding)


def test_concise_is_one_line(finding: Finding) -> None:
    line = shown("concise", replace(finding, message="first\n  second"))
    assert line == "a.py:3:5: error[paints-colour] ValueError: first second\n"


def test_json_keeps_the_contract(finding: Finding) -> None:
    [item] = json.loads(shown("json", finding))
    place = {"path": "a.py", "line": 3, "column": 5, "end_line": 3, "end_column": 10}
    verdict = {"severity": "error", "code": "paints-colour", "exception": "ValueError"}
    assert item.items() >= {**place, **verdict, "message": "unknown colour 'RED'"}.items()
    assert (item["site"]["path"], item["site"]["line"]) == ("paints.py", 3)
    edit = {"path": "a.py", "line": 1, "column": 9, "end_line": 1, "end_column": 14}
    assert item["fixes"][1] == {
        "title": 'Use "red"',
        "preferred": True,
        "safe": True,
        "edits": [{**edit, "text": '"red"'}],
    }
    assert json.loads(shown("json", replace(finding, site=None)))[0]["site"] is None
    assert shown("json") == "[]\n"


def test_github_escapes_data_and_properties(finding: Finding) -> None:
    span = replace(finding.span, path=Path.cwd() / "a,b:c.py")
    odd = replace(finding, span=span, message="100%\n::error::x", site=None)
    assert shown("github", odd) == (
        "::error title=willraise (paints-colour),file=a%2Cb%3Ac.py,line=3,endLine=3,col=5,"
        "endColumn=10::a,b:c.py:3:5: ValueError: 100%25%0A::error::x\n"
    )


def test_sarif_has_the_flow_and_the_fixes(finding: Finding) -> None:
    hint = replace(finding, severity=Severity.HINT, code="a", message="[x](y) {0}", site=None)
    log = json.loads(shown("sarif", finding, hint))
    [run] = log["runs"]
    first, second = run["results"]
    assert log["version"] == "2.1.0"
    assert run["tool"]["driver"]["rules"][first["ruleIndex"]]["id"] == "paints-colour"
    flow = [s["location"] for s in first["codeFlows"][0]["threadFlows"][0]["locations"]]
    assert [
        (place["artifactLocation"]["uri"], place["region"]["startLine"])
        for place in (step["physicalLocation"] for step in flow)
    ] == [("a.py", 1), ("a.py", 3), ("paints.py", 1), ("paints.py", 3)]
    assert first["fixes"][1]["artifactChanges"][0]["replacements"] == [
        {
            "deletedRegion": {"startLine": 1, "startColumn": 9, "endLine": 1, "endColumn": 14},
            "insertedContent": {"text": '"red"'},
        }
    ]
    assert (second["level"], second["message"]["text"]) == ("note", "\\[x\\](y) {{0}}")


def test_a_stored_report_comes_back_the_same(finding: Finding) -> None:
    report = Report((finding,), ("vllm",), ("a notice",))
    restored = serial.decode(serial.encode(report))
    assert restored == report
    assert restored.findings[0].severity is Severity.ERROR


def test_a_raise_of_several_lines_is_bracketed(finding: Finding) -> None:
    source = "if x:\n    raise E(\n        x\n    )\n"
    write(Path.cwd(), {"paints.py": source})
    site = span_of(Path.cwd() / "paints.py", source, source[10:-1])
    expected = """\
1 |   if x:
2 | /     raise E(
3 | |         x
4 | |     )
  | |_____- raised here
"""
    assert expected in shown("full", replace(finding, site=site))

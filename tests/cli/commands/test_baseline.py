"""`--baseline` and `--update-baseline`."""

import json

import pytest

from support.command_line import places, willraise, write

OLD = "from paints import paint\n\npaint('RED')\npaint('red', coats=0)\n"
STORED = """\
{
  "format": 1,
  "findings": [
    {"path": "main.py", "code": "invalid-value", "fingerprint": "ab6541be734c4e0c", "count": 1},
    {"path": "main.py", "code": "invalid-value", "fingerprint": "fa494384535bd916", "count": 1}
  ]
}
"""


@pytest.fixture
def accepted(project):
    write(project, {"main.py": OLD, "known.json": STORED})
    return project


def test_the_file_that_is_written(accepted):
    (accepted / "known.json").unlink()
    result = willraise("check", "--baseline", "known.json", "--update-baseline")
    assert (result.status, result.stderr) == (0, "Wrote 2 findings to known.json.\n")
    assert (accepted / "known.json").read_text() == STORED


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_known_findings_are_left_out_wherever_they_move(accepted, newline):
    moved = "from paints import paint\ndef f():\n    paint( 'red', coats = 0 )\n\npaint('RED')\n"
    write(accepted, {"main.py": moved.replace("\n", newline)})
    write(accepted, {"known.json": "\ufeff" + STORED.replace("\n", newline)})
    result = willraise("check", "--baseline", "known.json")
    assert (result.status, result.stdout) == (0, "")
    assert "Left out 2 earlier findings." in result.stderr


def test_a_new_finding_and_a_copy_of_an_old_one_are_reported(accepted):
    write(accepted, {"main.py": OLD + "paint('RED')\npaint('BLUE')\n", "other.py": OLD})
    expected = ["main.py:5:7", "main.py:6:7", "other.py:3:7", "other.py:4:20"]
    assert places("--baseline", "known.json") == expected


def test_the_setting_counts_from_the_root_and_a_cached_result_follows_the_file(
    accepted, monkeypatch
):
    write(accepted, {"willraise.toml": 'baseline = "known.json"\n', "sub/x.txt": ""})
    monkeypatch.chdir(accepted / "sub")
    assert places("..") == []
    write(accepted, {"known.json": '{"format": 1, "findings": []}'})
    assert len(places("..")) == 2


def test_an_update_keeps_the_files_that_it_did_not_check_unless_they_are_gone(accepted):
    def files_after_update():
        assert willraise("check", "b.py", "--baseline=known.json", "--update-baseline").status == 0
        return [
            row["path"] for row in json.loads((accepted / "known.json").read_text())["findings"]
        ]

    write(accepted, {"b.py": "import paints\npaints.paint('x')\n"})
    assert files_after_update() == ["b.py", "main.py", "main.py"]
    (accepted / "main.py").unlink()
    assert files_after_update() == ["b.py"]


def test_fix_leaves_known_findings_alone(accepted):
    assert willraise("check", "--baseline", "known.json", "--fix").status == 0
    assert (accepted / "main.py").read_text() == OLD


@pytest.mark.parametrize("update", [[], ["--update-baseline"]])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<<<<<<< HEAD\n", "known.json:1: not a baseline"),
        ('{"name": "a package"}', "not a baseline"),
        ('{"format": 2}', "reads only baselines of format 1"),
    ],
)
def test_another_file_is_refused_and_kept(accepted, text, cause, update):
    write(accepted, {"known.json": text})
    result = willraise("check", "--baseline", "known.json", *update)
    assert (result.status, cause in result.stderr) == (2, True)
    assert (accepted / "known.json").read_text() == text


def test_a_missing_baseline_is_an_error(accepted):
    result = willraise("check", "--baseline", "knwon.json")
    assert (result.status, "no such baseline" in result.stderr) == (2, True)

from __future__ import annotations

import errno
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.command_line import notebook, willraise, write
from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document
from willraise.base.errors import WillraiseError
from willraise.base.findings import Edit, Finding, Fix, Kind, Report, Severity
from willraise.base.text import Text
from willraise.cli.fixing.rounds import Fixer
from willraise.cli.fixing.saving import replace_file
from willraise.project.settings import Settings

BEFORE = "from paints import paint\n# é\npaint(\"RED\")\npaint( colour = 'Blue' )  # Why."
AFTER = BEFORE.replace("RED", "red").replace("Blue", "blue")


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: ("# coding: latin-1\n" + text).encode("latin-1"),
        lambda text: text.encode("utf-16"),
    ],
)
def test_fix_changes_only_the_values(project: Path, saved: Callable[[str], bytes]) -> None:
    write(project, {"a.py": saved(BEFORE)})
    result = willraise("check", "--fix")
    assert (result.status, result.stderr.splitlines()[0]) == (0, "Applied 2 fixes.")
    assert (project / "a.py").read_bytes() == saved(AFTER)
    assert willraise("check", "--fix", "-", stdin=saved(BEFORE)).data == saved(AFTER)


def test_fix_keeps_the_mode_and_the_link(project: Path) -> None:
    write(project, {"real/a.py": BEFORE})
    (project / "real/a.py").chmod(0o751)
    (project / "link.py").symlink_to("real/a.py")
    assert willraise("check", "--fix").status == 0
    assert (project / "link.py").is_symlink()
    assert (project / "real/a.py").read_text("utf-8") == AFTER
    assert (project / "real/a.py").stat().st_mode & 0o777 == 0o751
    assert os.listdir(project / "real") == ["a.py"]


def test_a_guess_needs_unsafe_fixes(project: Path) -> None:
    write(project, {"a.py": (typo := BEFORE.replace("Blue", "bleu"))})
    assert "--fix repairs 1, and 1 more with --unsafe-fixes." in willraise("check").stderr
    assert willraise("check", "--fix").status == 1
    assert (project / "a.py").read_text("utf-8") == typo.replace("RED", "red")
    assert willraise("check", "--fix", "--unsafe-fixes").status == 0
    assert (project / "a.py").read_text("utf-8") == AFTER


def test_diff_changes_nothing_and_git_applies_it(project: Path) -> None:
    before, after = (text.replace("\n", "\r\n").encode("utf-8-sig") for text in (BEFORE, AFTER))
    write(project, {"my a.py": before})
    result = willraise("check", "--diff")
    assert (result.status, (project / "my a.py").read_bytes()) == (1, before)
    subprocess.run(["git", "apply"], input=result.data, check=True, capture_output=True)
    assert (project / "my a.py").read_bytes() == after


def test_fixes_a_notebook_in_place(project: Path) -> None:
    def book(colour: str) -> str:
        return notebook("md: RED", f"from paints import paint\n!ls\nc = '{colour}'", "paint(c)")

    write(project, {"book.ipynb": book("RED")})
    assert willraise("check", "--fix").status == 0
    assert (project / "book.ipynb").read_text() == book("red")


def test_a_read_only_file_is_left_alone(project: Path) -> None:
    write(project, {"a.py": BEFORE})
    (project / "a.py").chmod(0o444)
    result = willraise("check", "--fix")
    assert (result.status, (project / "a.py").read_text("utf-8")) == (2, BEFORE)
    assert "a.py: not fixed: it is read-only" in result.stderr


def test_a_file_that_changed_is_not_overwritten(tmp_path: Path) -> None:
    write(tmp_path, {"a.py": "theirs"})
    with pytest.raises(WillraiseError, match="changed while"):
        replace_file(tmp_path / "a.py", b"old", b"new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]


def test_a_full_disk_leaves_the_file_whole(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    def fail(descriptor: int) -> None:
        raise OSError(errno.ENOSPC, "No space left on device")

    write(tmp_path, {"a.py": "old"})
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(WillraiseError, match="No space left"):
        replace_file(tmp_path / "a.py", b"old", b"new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


KILLED = """
import os, signal
from willraise.cli import main

setattr(os, {!r}, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
main(["check", "--no-cache", "--fix", "main.py"])
"""


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
@pytest.mark.parametrize("step", ["fsync", "replace", "unlink"])
def test_a_fix_that_is_killed_leaves_the_file_whole(project: Path, step: str) -> None:
    write(project, {"main.py": BEFORE})
    killed = subprocess.run([sys.executable, "-c", KILLED.format(step)], check=False)
    assert killed.returncode == -9
    assert (project / "main.py").read_text("utf-8") == (AFTER if step == "unlink" else BEFORE)


def fixer_after(root: Path, target: Path, rewrites: dict[str, str]) -> Fixer:
    """Fixes main.py with an analysis whose fixes replace words in the target file."""
    texts: dict[Path, str] = {}

    def check(document: Document, fixes: bool) -> Report:
        text = Text(target, texts.get(target) or target.read_text())
        here = Text(document.path, document.text).span(0, 1)
        edits = [
            Edit(text.span(*match.span()), rewrites[match[0]])
            for match in re.finditer("|".join(rewrites), text.text)
        ]
        verdict = (here, Severity.ERROR, "conflict", Kind.CONFLICT, "ValueError", "")
        return Report(tuple(Finding(*verdict, fixes=(Fix("", (e,), safe=True),)) for e in edits))

    write(root, {"main.py": "call()"})
    fixer = Fixer(unsafe=False, given={})
    real = Workspace(root, Settings())
    workspace = SimpleNamespace(**vars(real), check=check, set_text=texts.__setitem__)
    fixer.fix(workspace, [root / "main.py"])
    return fixer


def test_fixes_repeat_until_stable_in_another_file(tmp_path: Path) -> None:
    write(tmp_path, {"other.py": "a a"})
    fixer = fixer_after(tmp_path, tmp_path / "other.py", {"a": "bb", "bb": "c"})
    assert (fixer.drafts[tmp_path / "other.py"].text, fixer.failures) == ("c c", [])


@pytest.mark.parametrize("name", ["outside.py", "root/.venv/site-packages/library.py"])
def test_only_the_projects_own_files_are_edited(tmp_path: Path, name: str) -> None:
    write(tmp_path, {name: "a"})
    fixer = fixer_after(tmp_path / "root", tmp_path / name, {"a": "b"})
    assert not any(draft.is_changed for draft in fixer.drafts.values())


def test_fixes_that_undo_each_other_stop(tmp_path: Path) -> None:
    write(tmp_path, {"other.py": "a"})
    [failure] = fixer_after(tmp_path, tmp_path / "other.py", {"a": "b", "b": "a"}).failures
    assert "did not settle" in failure

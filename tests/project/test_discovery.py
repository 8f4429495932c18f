from __future__ import annotations

import os
from pathlib import Path

import pytest

from support.command_line import write
from willraise.base.documents import Language, language_of
from willraise.project.discovery import Projects


def found(folder: Path, **overrides: object) -> list[str]:
    files = Projects(folder, overrides).files(folder, pytest.fail)
    return [file.relative_to(folder).as_posix() for file in files]


@pytest.mark.parametrize(
    ("name", "text", "language"),
    [
        ("a.py", "", Language.PYTHON),
        ("a.pyi", "", None),
        ("job.sbatch", "", Language.SHELL),
        ("Dockerfile", "", Language.DOCKERFILE),
        ("Dockerfile.rocm", "", Language.DOCKERFILE),
        ("gpu.Containerfile", "", Language.DOCKERFILE),
        ("Dockerfile.dockerignore", "", None),
        ("dockerfile_test.py", "", Language.PYTHON),
        ("compose.YML", "", Language.YAML),
        ("README.md", "", Language.MARKDOWN),
        ("serve", "#!/usr/bin/env bash\r\n", Language.SHELL),
        ("serve", "#!/bin/sh -e\n", Language.SHELL),
        ("serve", "#!/usr/bin/env -S uv run --script\n", Language.PYTHON),
        ("serve", "#!/usr/bin/python3.12\n", Language.PYTHON),
        ("serve", "#!/usr/bin/fish\n", None),
        ("LICENSE", "text", None),
    ],
)
def test_language(tmp_path: Path, name: str, text: str, language: Language | None) -> None:
    write(tmp_path, {name: text})
    assert language_of(tmp_path / name) is language


def test_follows_gitignore_files(project: Path) -> None:
    names = ["out/a.py", "a_gen.py", "sub/b_gen.py", "sub/keep_gen.py", "sub/c.sh", "local.py"]
    write(project, dict.fromkeys(names, ""))
    write(project, {".gitignore": "out/\r\n*_gen.py\r\nbad\\\r\n", "sub/.gitignore": "!keep*"})
    write(project, {".git/info/exclude": "local.py"})
    assert found(project) == ["paints.py", "sub/c.sh", "sub/keep_gen.py"]
    assert found(project / "sub") == ["c.sh", "keep_gen.py"]
    assert found(project / "out") == ["a.py"]
    assert len(found(project, respect_gitignore=False)) == len(names) + 1


def test_each_project_has_its_own_excludes(project: Path) -> None:
    write(project, dict.fromkeys(["old/a.py", "sub/old/a.py", "sub/new/a.py"], ""))
    write(project, {"willraise.toml": "exclude = ['old']"})
    write(project, {"sub/willraise.toml": "exclude = ['./new']"})
    assert found(project) == ["paints.py", "sub/old/a.py"]


def test_skips_environments_loops_and_pipes(project: Path) -> None:
    write(project, dict.fromkeys(["env/pyvenv.cfg", "env/a.py", ".github/ci.yml", "._a.py"], ""))
    (project / "loop").symlink_to(project)
    (project / "self.py").symlink_to("self.py")
    os.mkfifo(project / "pipe")
    os.mkfifo(project / "pipe.py")
    assert found(project) == ["paints.py", ".github/ci.yml"]


@pytest.mark.parametrize(
    ("name", "is_left_out"),
    [
        ("app/a.py", False),
        ("old/deep/a.py", True),
        ("app/local.py", True),
        ("build/a.py", True),
        (".venv/a.py", True),
    ],
)
def test_what_a_project_leaves_out(project: Path, name: str, is_left_out: bool) -> None:
    files = {"willraise.toml": "exclude = ['old']", ".gitignore": "build/", name: ""}
    write(project, {**files, "app/.gitignore": "local.py"})
    assert Projects(project).of_folder(project).leaves_out(project / name) == is_left_out

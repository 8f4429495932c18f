from __future__ import annotations

import sys
from pathlib import Path

import pytest

from support.command_line import LIBRARY, write


@pytest.fixture
def project(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """The working folder: a repository with the module `paints`, and a cache of its own."""
    root = tmp_path / "project"
    write(root, {"paints.py": LIBRARY, ".git/HEAD": ""})
    monkeypatch.chdir(root)
    monkeypatch.setenv("WILLRAISE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    for name in ("NO_COLOR", "FORCE_COLOR", "GITHUB_WORKSPACE"):
        monkeypatch.delenv(name, raising=False)
    return root

from __future__ import annotations

from pathlib import Path

import pytest

from support.catalogs import SITE
from support.command_line import write


@pytest.fixture
def project(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """The working folder, whose environment has no library."""
    root = tmp_path / "project"
    write(root, {".git/HEAD": "", ".venv/pyvenv.cfg": "version = 3.11.0\n"})
    (root / SITE).mkdir(parents=True)
    monkeypatch.chdir(root)
    monkeypatch.setenv("WILLRAISE_CACHE_DIR", str(tmp_path / "cache"))
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    return root

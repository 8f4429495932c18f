"""Keeps the caller's environment out of every test, and gives the projects that many work in."""

import os
import sys
import tempfile

import pytest

from support.catalogs import SITE
from support.command_line import LIBRARY, write

_CALLERS_OWN = (
    *("VIRTUAL_ENV", "CONDA_", "PYENV_", "PYTHONPATH", "PYTHONUSER", "PYTHONNOUSERSITE"),
    *("HF_", "HUGGINGFACE_", "TRANSFORMERS_", "GITHUB_WORKSPACE", "NO_COLOR", "FORCE_COLOR"),
    "WILLRAISE_TRACE",
)


@pytest.fixture(scope="session", autouse=True)
def plain_environment():
    """No active environment, no settings of the caller's, and caches of the tests' own."""
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        for name in tuple(os.environ):
            if name.startswith(_CALLERS_OWN):
                patch.delenv(name)
        patch.setenv("WILLRAISE_CACHE_DIR", os.path.join(folder, "willraise"))
        patch.setenv("HF_HOME", os.path.join(folder, "huggingface"))
        yield


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working folder: a repository with the module `paints`, in the tests' environment."""
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    return _work_in(tmp_path, monkeypatch, {"paints.py": LIBRARY})


@pytest.fixture
def bare_project(tmp_path, monkeypatch):
    """The working folder: a repository whose environment has no library."""
    root = _work_in(tmp_path, monkeypatch, {".venv/pyvenv.cfg": "version = 3.11.0\n"})
    (root / SITE).mkdir(parents=True)
    return root


def _work_in(tmp_path, monkeypatch, files):
    root = tmp_path / "project"
    write(root, {".git/HEAD": "", **files})
    monkeypatch.chdir(root)
    monkeypatch.setenv("WILLRAISE_CACHE_DIR", str(tmp_path / "cache"))
    return root

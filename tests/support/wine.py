"""A pytest plugin for `.ci/windows`. It skips a test whose setup needs what isn't there."""

import os
import shutil
import subprocess
import sys

import pytest


@pytest.fixture(autouse=True, scope="session")
def without_unix():
    start = subprocess.Popen.__init__

    def start_if_present(process, command, *arguments, **options):
        if isinstance(command, list | tuple) and command[0] in ("git", "bash", "sh"):
            shutil.which(command[0]) or pytest.skip(f"needs {command[0]}")
        start(process, command, *arguments, **options)

    def link(target, name, *_, **__):
        # pytest itself links to the latest temporary folder, and can do without.
        if not os.fspath(name).endswith("current"):
            pytest.skip("Wine makes no symbolic links")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "mkfifo", lambda *_: pytest.skip("needs a FIFO"), raising=False)
        patch.setattr(os, "symlink", link)
        patch.setattr(subprocess.Popen, "__init__", start_if_present)
        yield


@pytest.fixture(autouse=True)
def usual_recursion_limit():
    """The engine raises it for its own thread. The main one has a small stack on Windows."""
    sys.setrecursionlimit(1000)

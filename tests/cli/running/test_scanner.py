"""A package that is read on a spare processor gives the answers that it would without."""

import os
import signal
import sys

import pytest

from support.layouts import SITE, project
from willraise.cli.running.scanner import spare_scanner
from willraise.sources import text_index

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="it is forked"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]

MODULES = [f"lib.m{number}" for number in range(8)]
FILES = {
    **{f"{SITE}/{name.replace('.', '/')}.py": "" for name in MODULES},
    f"{SITE}/lib/__init__.py": "def register_codec(name): pass\n",
    f"{SITE}/lib/café.py": "register_codec('a')\nclass Fast(Base):\n    def run(self): pass\n",
}
ANSWERS = (["lib.café"], ["lib", "lib.café"], True)


def after_reading(root, scanner):
    sources = project(root, FILES, cache=False)
    sources.scanner = scanner
    for name in MODULES:
        sources.parse_outline(sources.find(name).path)
    return sources


def answers(sources):
    home = sources.find("lib")
    return (
        [each.name for each in sources.definitions(home, "run")],
        [each.name for each in sources.mentions(home, "register_codec")],
        sources.has_subclass(home, "Base"),
    )


def test_the_checking_process_does_not_read_the_package(tmp_path, monkeypatch):
    with spare_scanner(True) as scanner:
        monkeypatch.delattr(text_index, "read_regular_file")
        assert answers(after_reading(tmp_path, scanner)) == ANSWERS


def test_a_scanner_that_was_killed_costs_only_time(tmp_path):
    with spare_scanner(True) as scanner:
        os.kill(scanner.child.process.pid, signal.SIGKILL)
        assert answers(after_reading(tmp_path, scanner)) == ANSWERS


def test_a_scanner_leaves_no_process_and_is_not_asked_afterwards(tmp_path):
    with spare_scanner(True) as scanner:
        sources = after_reading(tmp_path, scanner)
    with pytest.raises(ChildProcessError):
        os.waitpid(scanner.child.process.pid, os.WNOHANG)
    assert answers(sources) == ANSWERS


def test_a_system_that_refuses_a_process_gives_no_scanner(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    monkeypatch.setattr("willraise.cli.running.children.can_fork", lambda: True)
    with spare_scanner(True) as scanner:
        assert scanner is None

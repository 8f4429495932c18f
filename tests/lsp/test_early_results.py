"""A long check shows what it has found so far, and then the rest."""

import asyncio
import sys

import pytest
from lsprotocol import types

from support.lsp import FULL, editor, make_environment, merged, until

pytestmark = pytest.mark.asyncio

# The first slice of a check is over at once, and the next is long enough for anything.
HURRIED = """
from willraise.lsp import results, serve

class Timer(results._Timer):
    def __init__(self, seconds):
        super().__init__(-1 if seconds < 0.3 else 1000)

results._Timer = Timer
raise SystemExit(serve())
"""
COMMAND = [sys.executable, "-c", HURRIED]
TEXT = """\
from kettle import brew

brew("Green")

def later():
    brew("Black")

def excused():
    brew("White")  # willraise: ignore[invalid-value]
"""


@pytest.fixture
def root(tmp_path):
    make_environment(tmp_path / ".venv")
    (tmp_path / "willraise.toml").write_text("report-unused-suppressions = true\n")
    return tmp_path


async def test_the_findings_so_far_are_pushed_and_then_all_of_them(root):
    async with editor(root, command=COMMAND) as session:
        uri = session.open("main.py", TEXT)
        await session.diagnostics(uri, 2)
        lines = [[each.range.start.line for each in p.diagnostics] for p in session.published]
        assert lines == [[2], [2, 5]]


async def test_an_edit_does_not_hide_the_findings_of_a_function_that_is_waiting(root):
    async with editor(root, command=COMMAND) as session:
        uri = session.open("main.py", TEXT)
        await session.diagnostics(uri, 2)
        session.published.clear()
        session.replace(uri, "Black", "Blue")
        await session.diagnostics(uri, 2)
        assert [len(each.diagnostics) for each in session.published] == [2]


async def test_a_client_that_pulls_is_told_to_pull_for_the_rest(root):
    pulls = {
        "textDocument": {"diagnostic": {}},
        "workspace": {"diagnostics": {"refreshSupport": True}},
    }
    async with editor(root, merged(FULL, pulls), command=COMMAND) as session:
        refreshes = session.record(types.WORKSPACE_DIAGNOSTIC_REFRESH)
        document = {"uri": session.open("main.py", TEXT)}

        async def pull():
            return (await session.request("textDocument/diagnostic", textDocument=document)).items

        first, _ = await asyncio.gather(pull(), until(lambda: refreshes))
        assert len(first) >= 1
        assert len(await pull()) == 2

"""A long check shows what it has found so far, and then the rest."""

import asyncio
import sys

import pytest
from lsprotocol import types

from support.lsp import FULL, editor, make_environment, merged, until

pytestmark = pytest.mark.asyncio

# The first slices of a check are over at once, and the next is long enough for anything.
HURRIED = """
from willraise.lsp import results, serve

results._timer = lambda seconds: lambda: seconds < 0.3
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


async def test_an_edited_function_is_shown_first_and_the_findings_of_others_stay(root):
    async with editor(root, command=COMMAND) as session:
        other = 'def other():\n    brew("green")\n'
        uri = session.open("main.py", TEXT + other)
        await session.diagnostics(uri, 2)
        session.published.clear()
        session.replace(uri, '    brew("green")', '\n    brew("Blue")')
        await session.diagnostics(uri, 3)
        session.replace(uri, '    brew("Black")', "\n\n    pass")
        await session.diagnostics(uri, 2)
        lines = [[each.range.start.line for each in p.diagnostics] for p in session.published]
        assert [sorted(each) for each in lines] == [[2, 5, 11], [2, 13]]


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

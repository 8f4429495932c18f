"""What a capable client sees while the user edits. The tests share one server."""

import os
import re
import sys
from pathlib import Path

import pytest
import pytest_asyncio
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from support.lsp import BAD, GOOD, LIBRARY, editor, make_environment, until

pytestmark = pytest.mark.asyncio(loop_scope="module")

SCRIPT = """\
import argparse

parser = argparse.ArgumentParser()
parser.add_argument("--mode", choices=["fast", "slow"])
parser.parse_args()
"""


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared(tmp_path_factory):
    root = tmp_path_factory.mktemp("my projèct")
    make_environment(root / ".venv")
    (root / "train.py").write_text(SCRIPT)
    async with editor(root) as session:
        yield session


@pytest_asyncio.fixture(loop_scope="module")
async def session(shared):
    yield shared
    for uri in shared.texts:
        shared.close(uri)
    shared.texts.clear()


async def test_an_error_appears_without_saving_and_points_at_the_raise(session):
    uri = session.open("typed.py", GOOD)
    await session.diagnostics(uri, 0)
    session.replace(uri, "green", "Green")
    (found,) = await session.diagnostics(uri, 1)
    assert found.range == session.range(uri, '"Green"')
    assert found.message == "ValueError: kind must be one of ('green', 'black'), got 'Green'"
    assert (found.severity, found.source) == (types.DiagnosticSeverity.Error, "willraise")
    assert found.code == "invalid-value"
    site = found.related_information[-1].location
    assert site.uri.endswith("site-packages/kettle.py")
    assert site.range.start == types.Position(2, 8)


async def test_the_frames_between_a_call_and_the_raise_come_last_in_the_hover(session):
    session.open("steps.py", "import kettle\n\ndef make(kind):\n    kettle.brew(kind)\n")
    uri = session.open("frames.py", 'from steps import make\nmake("Green")\n')
    (found,) = await session.diagnostics(uri, 1)
    assert [each.message for each in found.related_information] == ["ValueError is raised here"]
    hover = (await session.at("textDocument/hover", uri, "Green")).contents.value
    parts = [
        "The callee checks",
        "**Accepted:**",
        "if kind not in",
        "[steps.py:4]",
        "[kettle.py:3]",
    ]
    assert sorted(parts, key=hover.index) == parts


async def test_closing_a_file_clears_its_diagnostics(session):
    uri = session.open("closed.py", BAD)
    await session.diagnostics(uri, 1)
    session.close(uri)
    assert not await session.diagnostics(uri, 0)


async def test_a_half_typed_statement_keeps_the_other_findings(session):
    uri = session.open("half.py", BAD + "x = brew(\n")
    (found,) = await session.diagnostics(uri, 1)
    assert found.range == session.range(uri, '"Green"')


async def test_hover_shows_the_guard_and_the_accepted_values(session):
    uri = session.open("hover.py", BAD)
    hover = await session.at("textDocument/hover", uri, "Green")
    assert hover.contents.kind == types.MarkupKind.Markdown
    assert "if kind not in ('green', 'black')" in hover.contents.value
    assert hover.range == session.range(uri, '"Green"')


async def test_completion_offers_the_accepted_values(session):
    uri = session.open("complete.py", BAD.replace("Green", ""))
    answer = await session.at("textDocument/completion", uri, '""')
    assert [item.label.strip('"') for item in answer.items] == ["green", "black"]
    session.edit(uri, [answer.items[0].text_edit])
    assert session.texts[uri] == GOOD


async def test_the_quick_fix_changes_only_the_literal(session):
    text = "\ufefffrom kettle import brew\r\n\f\r\nx = '😀\u2028'; brew( 'Green' )  # tea\r\n"
    uri = session.open("fix.py", text)
    fix, *_ = await session.actions(uri, "Green")
    assert (fix.kind, fix.is_preferred, fix.edit) == ("quickfix", True, None)
    assert [found.range for found in fix.diagnostics] == [session.range(uri, "'Green'")]
    await session.take(fix)
    assert session.texts[uri] == text.replace("Green", "green")
    await session.diagnostics(uri, 0)


async def test_suppressing_works_from_anywhere_on_the_line(session):
    uri = session.open("suppress.py", BAD.replace("brew(", "tea = brew("))
    await session.take((await session.actions(uri, "tea", ["quickfix"]))[-1])
    assert session.texts[uri].endswith('brew("Green")  # willraise: ignore[invalid-value]\n')
    await session.diagnostics(uri, 0)


async def test_an_action_for_older_text_is_refused(session):
    uri = session.open("outdated.py", BAD)
    fix, *_ = await session.actions(uri, "Green")
    session.replace(uri, "from", "\nfrom")
    with pytest.raises(JsonRpcException) as refusal:
        await session.take(fix)
    assert refusal.value.code == types.LSPErrorCodes.ContentModified


async def test_fix_all_applies_the_safe_fixes_and_no_guess(session):
    text = BAD + 'brew("blck")\nbrew("BLACK"); brew("GREEN")'
    uri = session.open("all.py", text)
    (action,) = await session.actions(uri, "from", ["source.fixAll"])
    await session.take(action)
    assert session.texts[uri] == GOOD + 'brew("blck")\nbrew("black"); brew("green")'


async def test_a_guard_can_be_inserted_for_an_unknown_argument(session):
    uri = session.open("guard.py", "from kettle import brew\n\ndef make(tea):\n    brew(tea)\n")
    (action,) = await session.actions(uri, "tea)\n", ["refactor"])
    await session.take(action)
    guarded = (
        r"    if tea not in \(.green., .black.\):\n        raise ValueError.*\n    brew\(tea\)"
    )
    assert re.search(guarded, session.texts[uri], re.DOTALL)


async def test_unsaved_changes_in_one_file_refresh_the_others(session):
    saved = LIBRARY.format(accepted=("green",))
    (session.root / "own.py").write_text(saved)
    caller = session.open("caller.py", GOOD.replace("kettle", "own"))
    own = session.open("own.py", saved)
    await session.diagnostics(caller, 0)
    session.replace(own, "def brew(kind, cups=1):", "\ndef brew(kind):\n    kind += '!'")
    (found,) = await session.diagnostics(caller, 1)
    assert found.related_information[-1].location.range.start.line == 4
    session.close(own)
    await session.diagnostics(caller, 0)


async def test_a_change_on_disk_is_seen_with_no_file_watching(session):
    library = next(session.root.glob(".venv/**/kettle.py")).with_name("urn.py")
    library.write_text(LIBRARY.format(accepted=("green",)))
    uri = session.open("disk.py", BAD.replace("kettle", "urn"))
    await session.diagnostics(uri, 1)
    library.write_text(LIBRARY.format(accepted=("green", "Green")))
    await session.diagnostics(uri, 0)


@pytest.mark.parametrize(
    ("name", "language", "text"),
    [
        ("run.sh", "shellscript", "vllm serve model \\\n  --dtype Half\n"),
        ("Dockerfile", "dockerfile", "FROM python\nCMD vllm serve model --dtype Half\n"),
        ("compose.yaml", "yaml", "services:\n  a:\n    command: vllm serve model --dtype Half\n"),
        ("notes.md", "markdown", "Run:\n\n```bash\nvllm serve model --dtype Half\n```\n"),
    ],
)
async def test_launch_commands_are_checked_and_fixed(session, name, language, text):
    uri = session.open(name, text, language)
    (found,) = await session.diagnostics(uri, 1)
    assert found.range == session.range(uri, "Half")
    actions = await session.actions(uri, "Half")
    await session.take(next(action for action in actions if "half" in action.title))
    assert session.texts[uri] == text.replace("Half", "half")


@pytest.mark.parametrize("uri", ["untitled:Untitled-1", "file:///C%3A/My%20Work/a.py"])
async def test_a_document_that_is_not_on_this_disk_is_answered_by_its_own_uri(session, uri):
    (found,) = await session.diagnostics(session.open(uri, BAD), 1)
    assert found.range == session.range(uri, '"Green"')


async def test_stubs_and_other_languages_are_left_alone(session):
    for uri in session.open("a.pyi", BAD), session.open("a.txt", BAD, "plaintext"):
        assert not await session.diagnostics(uri, 0)
        assert await session.at("textDocument/hover", uri, "Green") is None


async def test_a_storm_of_edits_and_cancellations_publishes_only_true_versions(session):
    uri = session.open("storm.py", GOOD)
    where = types.HoverParams(types.TextDocumentIdentifier(uri), types.Position(2, 7))
    for number in range(301):
        session.replace(uri, *(("Green", "green") if number % 2 else ("green", "Green")))
        session.client.protocol.send_request("textDocument/hover", where, msg_id=f"h{number}")
        session.notify("$/cancelRequest", id=f"h{number}")
        if number % 50 == 0:
            await session.diagnostics(uri, 1)
    await until(lambda: not session.client.protocol._request_futures)
    published = [(p.version, len(p.diagnostics)) for p in session.published if p.uri == uri]
    assert published == sorted(set(published))
    assert all(count == 1 - version % 2 for version, count in published)
    assert published[-1] == (302, 1)


@pytest.mark.skipif(not os.path.exists("/proc/self/statm"), reason="reads memory use from /proc")
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
async def test_old_versions_of_a_document_are_not_kept(session):
    uri = session.open("long.py", BAD + "tea = 0\n" + ("#" + "😀" * 999 + "\n") * 40)

    async def resident_bytes_after(numbers):
        for number in numbers:
            session.replace(uri, f"= {number}", f"= {number + 1}")
            await session.request("textDocument/diagnostic", textDocument={"uri": uri})
        pages = Path(f"/proc/{session.client._server.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE")

    warm = await resident_bytes_after(range(40))
    # At four bytes a character, one copy of each version would take 12 MB.
    assert await resident_bytes_after(range(40, 120)) - warm < 6_000_000


async def test_a_notebook_is_one_program_in_cell_order(session):
    notebook = (session.root / "book.ipynb").as_uri()
    sources = [
        "%matplotlib inline\nfrom kettle import brew\ntea = 'Green'",
        'brew("Green")',
        "x = 1\nbrew(tea)\n!python train.py --mode fsat",
    ]
    cells = [f"{notebook.replace('file:', 'cell:')}#{number}" for number in range(3)]
    session.texts.update(zip(cells, sources, strict=True))
    session.versions.update(dict.fromkeys(cells, 1))
    layout = [{"kind": kind, "document": c} for kind, c in zip((2, 1, 2), cells, strict=True)]
    session.notify(
        "notebookDocument/didOpen",
        notebookDocument={
            "uri": notebook,
            "notebookType": "jupyter",
            "version": 1,
            "cells": layout,
        },
        cellTextDocuments=[
            {"uri": cell, "languageId": "python", "version": 1, "text": session.texts[cell]}
            for cell in cells
        ],
    )
    call, command = await session.diagnostics(cells[2], 2)
    assert command.range == session.range(cells[2], "fsat")
    assert call.range.start == types.Position(1, 5)
    written = types.Location(cells[0], session.range(cells[0], "'Green'"))
    assert written in [related.location for related in call.related_information]
    assert "black" in (await session.at("textDocument/hover", cells[2], "tea")).contents.value

    def rearrange(start, removed, added):
        array = {"start": start, "deleteCount": removed, "cells": added}
        session.notify(
            "notebookDocument/didChange",
            notebookDocument={"uri": notebook, "version": 2},
            change={"cells": {"structure": {"array": array}}},
        )

    rearrange(0, 3, layout[::-1])
    await session.diagnostics(cells[2], 1)
    rearrange(0, 3, layout)
    await session.diagnostics(cells[2], 2)
    session.replace(cells[2], "x = 1", "!echo {tea}")
    (action,) = await session.actions(cells[2], "tea", ["source.fixAll"])
    edit = (await session.client.code_action_resolve_async(action)).edit
    assert [change.text_document.uri for change in edit.document_changes] == [cells[2]]
    session.replace(cells[2], "!echo {tea}", "x = 1")
    await session.take((await session.actions(cells[2], "tea", ["source.fixAll"]))[0])
    assert session.texts[cells[0]] == sources[0].replace("Green", "green")
    await session.diagnostics(cells[2], 1)
    session.notify(
        "notebookDocument/didClose", notebookDocument={"uri": notebook}, cellTextDocuments=[]
    )
    await session.diagnostics(cells[2], 0)


async def test_nothing_in_the_environment_is_run(session):
    site = next(session.root.glob(".venv/**/kettle.py")).parent
    trap = f"import os; os.mkdir({str(session.root / 'ran')!a})\n"
    (site / "trap.pth").write_text(trap)
    (site / "trapped.py").write_text(trap + LIBRARY.format(accepted=("green",)))
    method = "class A:\n    def b(self):\n        self.c.d(trapped.brew)\n"
    uri = session.open("trap.py", f'import trapped\n{method}trapped.brew("Green")\n')
    await session.diagnostics(uri, 1)
    await session.at("textDocument/hover", uri, "Green")
    # Fix-all makes a thorough check, which is the pass that uses jedi.
    await session.take((await session.actions(uri, "Green", ["source.fixAll"]))[0])
    await session.diagnostics(uri, 0)
    assert not os.path.exists(session.root / "ran")

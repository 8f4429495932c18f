"""Clients of different abilities: those that pull, and those that can do very little."""

import sys

import pytest
import pytest_lsp
from lsprotocol import types

from support.lsp import BAD, FULL, GOOD, LIBRARY, SERVER, editor, make_environment, merged, until
from willraise.lsp.abilities import Abilities

PULLING = merged(
    FULL,
    {"textDocument": {"diagnostic": {}}, "workspace": {"diagnostics": {"refreshSupport": True}}},
)


@pytest.fixture
def root(tmp_path):
    make_environment(tmp_path / ".venv")
    return tmp_path


@pytest.mark.asyncio
async def test_a_client_with_no_capabilities_gets_plain_hovers_and_whole_edits(root):
    async with editor(root, {}) as session:
        assert session.offered.position_encoding == "utf-16"
        uri = session.open("main.py", BAD)
        await session.diagnostics(uri, 1)
        hover = await session.at("textDocument/hover", uri, "Green")
        assert hover.contents.kind == types.MarkupKind.PlainText
        assert "black" in hover.contents.value and "```" not in hover.contents.value
        fix, *_ = await session.actions(uri, "Green")
        assert fix.edit.document_changes is None
        session.apply(fix.edit)
        assert session.texts[uri] == GOOD
        assert session.statuses == []


@pytest.mark.asyncio
async def test_a_client_that_knows_only_commands_can_fix_in_utf_8(root):
    capabilities = {"workspace": {"applyEdit": True}, "general": {"positionEncodings": ["utf-8"]}}
    async with editor(root, capabilities) as session:
        assert session.offered.position_encoding == "utf-8"
        edits = session.record("workspace/applyEdit", types.ApplyWorkspaceEditResult(True))
        uri = session.open("main.py", BAD.replace("brew(", "é = brew("))
        fix, *_ = await session.actions(uri, "Green")
        await session.request(
            "workspace/executeCommand", command=fix.command, arguments=fix.arguments
        )
        session.apply(edits[0].edit)
        assert session.texts[uri] == GOOD.replace("brew(", "é = brew(")


@pytest.mark.asyncio
async def test_a_client_that_pulls_is_told_when_to_pull_again(root):
    async with editor(root, PULLING) as session:
        assert session.offered.diagnostic_provider.inter_file_dependencies

        async def pull(previous=None):
            method = "textDocument/diagnostic"
            return await session.request(
                method, textDocument={"uri": uri}, previousResultId=previous
            )

        own = session.open("own.py", LIBRARY.format(accepted=("green",)))
        uri = session.open("main.py", BAD.replace("kettle", "own"))
        first = await pull()
        assert [found.range for found in first.items] == [session.range(uri, '"Green"')]
        assert (await pull(first.result_id)).kind == "unchanged"
        session.replace(own, "green", "Green")
        await until(lambda: session.client.diagnostic_refresh_count)
        assert not (await pull(first.result_id)).items
        assert session.published == []


@pytest.mark.asyncio
async def test_workspace_diagnostics_cover_closed_files_with_progress(root):
    files = {"bad.py": BAD, "good.py": GOOD, "ignored.py": BAD, ".gitignore": "ignored.py"}
    for name, text in files.items():
        (root / name).write_text(text)
    async with editor(root, PULLING) as session:
        progress = session.record("$/progress")

        async def pull(*reports, **more):
            known = [{"uri": report.uri, "value": report.result_id} for report in reports]
            answer = await session.request("workspace/diagnostic", previousResultIds=known, **more)
            return answer.items

        (report,) = await pull(workDoneToken="bar")
        assert (report.uri, report.version) == ((root / "bad.py").as_uri(), None)
        assert [found.range.start for found in report.items] == [types.Position(2, 5)]
        assert [p.value["kind"] for p in progress] == ["begin", "report", "report", "end"]
        assert [item.kind for item in await pull(report)] == ["unchanged"]
        assert not await pull(partialResultToken="parts")
        assert progress[-1].value["items"][0]["uri"] == report.uri
        (root / "bad.py").write_text(GOOD + "\n")
        assert [(item.kind, list(item.items)) for item in await pull(report)] == [("full", [])]


@pytest.mark.asyncio
async def test_workspace_mode_pushes_the_findings_of_closed_files(root):
    (root / "bad.py").write_text(BAD)
    async with editor(root, options={"diagnosticMode": "workspace"}) as session:
        uri = (root / "bad.py").as_uri()
        await session.diagnostics(uri, 1)
        assert len(session.client.progress_reports) == 1
        session.notify(
            "workspace/didChangeConfiguration", settings={"diagnosticMode": "openFilesOnly"}
        )
        await session.diagnostics(uri, 0)


@pytest.mark.asyncio
async def test_a_failure_in_analysis_is_said_once_and_the_server_goes_on(root):
    breakage = (
        "from willraise.analysis.workspace import Workspace as W; check = W.check; "
        "W.check = lambda w, d, **k: 1 / 0 if 'boom' in d.text else check(w, d, **k); "
    )
    async with editor(root, command=[sys.executable, "-c", breakage + SERVER[-1]]) as session:
        uri = session.open("main.py", BAD + "# boom")
        await session.diagnostics(uri, 0)
        session.replace(uri, "boom", "boom!")
        await session.diagnostics(uri, 0)
        session.replace(uri, "boom", "fine")
        await session.diagnostics(uri, 1)
        (message,) = session.client.messages
        assert "internal failure stopped the check of main.py" in message.message


@pytest.mark.parametrize("client", ["visual-studio-code", "neovim", "emacs"])
def test_a_client_that_cannot_be_told_to_pull_again_is_pushed_to(client):
    params = types.InitializeParams(capabilities=pytest_lsp.client_capabilities(client))
    assert Abilities.of(params).offer().capabilities.diagnostic_provider is None

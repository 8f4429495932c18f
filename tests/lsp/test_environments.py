"""Folders, settings and environments, as they change during a session."""

import os
import shutil
import zipfile

import pytest
from lsprotocol import types

from support.lsp import BAD, FULL, LIBRARY, editor, make_environment, merged, until
from willraise.lsp.uris import path_of

pytestmark = pytest.mark.asyncio


async def test_each_folder_has_its_own_environment(tmp_path):
    (tmp_path / ".git").mkdir()
    strict, lax, late = (tmp_path / name for name in ("strict", "lax", "late"))
    make_environment(strict / ".venv")
    make_environment(lax / ".venv", ("Green",))
    late.mkdir()
    capabilities = merged(FULL, {"workspace": {"configuration": True}})
    async with editor(tmp_path, capabilities, folders=[strict, lax]) as session:
        await session.diagnostics(session.open("strict/main.py", BAD), 1)
        uri = session.open("lax/main.py", BAD + 'brew("black")\n')
        (found,) = await session.diagnostics(uri, 1)
        assert found.range == session.range(uri, '"black"')

        settings = {"fallbackPython": str(strict / ".venv")}
        session.client.set_configuration(settings, section="willraise", scope_uri=late.as_uri())
        event = {"added": [{"uri": late.as_uri(), "name": "late"}], "removed": []}
        session.notify("workspace/didChangeWorkspaceFolders", event=event)
        await session.diagnostics(session.open("late/main.py", BAD), 1)
        await until(lambda: session.statuses and len(session.statuses[-1].projects) == 3)
        projects = session.statuses[-1].projects
        assert [project.uri for project in projects] == [f.as_uri() for f in (strict, lax, late)]
        assert projects[0].environment == projects[2].environment != projects[1].environment


async def test_settings_take_effect_without_a_restart(tmp_path):
    make_environment(tmp_path / "strict")
    make_environment(tmp_path / "lax", ("Green",))
    capabilities = merged(
        FULL, {"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}}}
    )
    registrations = []

    def prepare(session):
        registrations.append(session.record("client/registerCapability"))

    options = {
        "python": str(next(tmp_path.glob("strict/*/python*.exe"), tmp_path / "strict/bin/python"))
    }
    async with editor(tmp_path, capabilities, options=options, prepare=prepare) as session:

        def configure(**settings):
            session.notify("workspace/didChangeConfiguration", settings={"willraise": settings})

        uri = session.open("main.py", BAD)
        await session.diagnostics(uri, 1)
        configure(python="lax", trace={"server": "off"})
        await session.diagnostics(uri, 0)

        configure(ignor=["invalid-value"])
        await session.diagnostics(uri, 1)
        (message,) = await until(lambda: session.client.messages)
        assert "unknown setting 'ignor'; did you mean 'ignore'?" in message.message

        configure(ignore=["invalid-valeu"])
        await until(lambda: "did you mean 'invalid-value'?" in session.client.messages[-1].message)

        configure()
        assert registrations[0][0].registrations[0].method == "workspace/didChangeWatchedFiles"
        (tmp_path / "willraise.toml").write_text('ignore = ["invalid-value"]')
        changes = [{"uri": (tmp_path / "willraise.toml").as_uri(), "type": 1}]
        session.notify("workspace/didChangeWatchedFiles", changes=changes)
        await session.diagnostics(uri, 0)
        assert len(session.client.messages) == 2


async def test_a_deleted_environment_is_reported_and_its_return_is_noticed(tmp_path):
    make_environment(tmp_path / "env")
    async with editor(tmp_path, options={"python": "env"}) as session:
        uri = session.open("main.py", BAD)
        await session.diagnostics(uri, 1)
        shutil.rmtree(tmp_path / "env")
        session.notify("textDocument/didSave", textDocument={"uri": uri})
        await session.diagnostics(uri, 0)
        await until(lambda: any("does not exist" in m.message for m in session.client.messages))
        make_environment(tmp_path / "env")
        session.notify("textDocument/didSave", textDocument={"uri": uri})
        await session.diagnostics(uri, 1)
        await until(lambda: not session.statuses[-1].projects[0].problems)


async def test_a_missing_library_is_said_once_and_the_catalog_still_warns(tmp_path):
    make_environment(tmp_path / ".venv")
    text = (
        "from sglang.srt.layers.quantization.modelslim.schemes import ModelSlimW4A4MXFP4MoE\n"
        'ModelSlimW4A4MXFP4MoE({}, weight_prefix="W13")\n'
    )
    async with editor(tmp_path) as session:
        for name in ("first.py", "second.py"):
            (found,) = await session.diagnostics(session.open(name, text), 1)
        assert found.severity == types.DiagnosticSeverity.Warning
        page = path_of(found.code_description.href).read_text(encoding="utf-8")
        assert page.startswith("# sglang-weight-prefix\n\nA ModelSlim MoE scheme's weight_prefix")
        assert "## What it means" in page and "+++" not in page
        await until(lambda: session.statuses and session.statuses[-1].projects[0].missing)
        assert session.statuses[-1].projects[0].missing == ["sglang"]
        (message,) = session.client.messages
        assert "willraise sources add sglang" in message.message


async def test_accepting_the_offer_fetches_the_sources_and_checks_against_them(tmp_path):
    make_environment(tmp_path / ".venv")
    (tmp_path / "wheels").mkdir()
    with zipfile.ZipFile(tmp_path / "wheels" / "sglang-0.5.19-py3-none-any.whl", "w") as wheel:
        wheel.writestr("sglang/__init__.py", LIBRARY.format(accepted=("green",)))
        wheel.writestr("sglang-0.5.19.dist-info/METADATA", "Name: sglang\nVersion: 0.5.19\n")
    no_network = {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(tmp_path / "wheels"),
    }
    capabilities = merged(FULL, {"window": {"showMessage": {}}})
    async with editor(tmp_path, capabilities, variables=no_network) as session:
        asked = session.record(
            "window/showMessageRequest", types.MessageActionItem("Fetch sources")
        )
        (found,) = await session.diagnostics(
            session.open("a.py", BAD.replace("kettle", "sglang")), 1
        )
        assert found.severity == types.DiagnosticSeverity.Error
        (question,) = asked
        assert [action.title for action in question.actions] == ["Fetch sources", "Not now"]
        assert session.client.messages[-1].message == "willraise: fetched sglang 0.5.19."
        await until(lambda: session.statuses[-1].projects[0].libraries.sglang == "0.5.19")

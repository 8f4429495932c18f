"""The offer to fetch a model's files, from a hub of the test's own."""

import asyncio
import subprocess
import sys

import pytest
from lsprotocol import types

from support.command_line import write
from support.hub import PROJECT, Hub
from support.lsp import FULL, SERVER, editor, merged, server_variables, until

pytestmark = pytest.mark.asyncio

ASKED = merged(FULL, {"window": {"showMessage": {}}})
QUESTION = "willraise: With the configuration of org/tiny"
SCRIPT = "acme serve org/tiny --size 8\n"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    write(tmp_path, {**PROJECT, "run.sh": SCRIPT})
    with Hub() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        server.publish("org/tiny", heads=12)
        yield server


def answering(session, title):
    return session.record("window/showMessageRequest", types.MessageActionItem(title))


def fetch(session):
    return session.request("workspace/executeCommand", command="willraise.server.fetchSources")


async def test_an_accepted_offer_brings_the_finding_and_logs_no_secret(tmp_path, hub):
    hub.gated["org/tiny"], log = "hf_hunter2", tmp_path / "log"
    keep_log = f"import os; os.dup2(os.open({str(log)!r}, os.O_WRONLY | os.O_CREAT), 2); "
    command, variables = [*SERVER[:-1], keep_log + SERVER[-1]], {"HF_TOKEN": "hf_hunter2"}
    async with editor(tmp_path, ASKED, variables=variables, command=command) as session:
        asked = answering(session, "Fetch model files")
        (found,) = await session.diagnostics(session.open("run.sh", SCRIPT, "sh"), 1)
    assert "size must divide the heads" in found.message
    assert [each.message.split(",")[0] for each in asked] == [QUESTION]
    assert "hunter2" not in log.read_text()
    assert hub.url not in log.read_text()


async def test_the_offer_is_made_once_and_not_for_a_half_typed_name(tmp_path, hub):
    write(tmp_path, {"other.sh": "acme serve org/other --size x\n"})
    async with editor(tmp_path, ASKED) as session:
        asked = answering(session, "Not now")
        uri = session.open("run.sh", "acme serve org/ti --size x\n", "sh")
        await session.diagnostics(uri, 1)
        session.replace(uri, "org/ti --size x", "org/tiny --size 8")
        await until(lambda: asked)
        other = session.open("other.sh", (tmp_path / "other.sh").read_text(), "sh")
        await session.diagnostics(other, 1)
    assert [each.message.split(",")[0] for each in asked] == [QUESTION]
    assert hub.requests == []


async def test_an_open_file_follows_the_command_line(tmp_path, hub):
    def models(*words):
        command = [sys.executable, "-m", "willraise", "models", *words]
        subprocess.run(command, env=server_variables(tmp_path / ".cache"), check=True)

    async with editor(tmp_path) as session:
        uri = session.open("run.sh", SCRIPT, "sh")
        await session.diagnostics(uri, 0)
        for action, count in (("add", 1), ("remove", 0), ("add", 1)):
            models(action, "org/tiny")
            await session.diagnostics(uri, count)


async def test_the_command_can_be_cancelled_and_tells_of_a_gated_model(tmp_path, hub):
    hub.open.clear()
    async with editor(tmp_path) as session:
        progress = session.record("$/progress")
        session.open("run.sh", SCRIPT, "sh")
        fetching = asyncio.ensure_future(fetch(session))
        await until(lambda: progress and hub.waited.is_set())
        session.notify("window/workDoneProgress/cancel", token=progress[0].token)
        await fetching
        hub.gated["org/tiny"] = "hf_hunter2"
        hub.open.set()
        await fetch(session)
        assert session.client.messages[-1].message.startswith("willraise: org/tiny: it is gated")
    assert list(tmp_path.glob(".cache/models-v1/models--*")) == []

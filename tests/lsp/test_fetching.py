"""Fetching from a package index of the test's own, and the status that tells of it."""

import asyncio

import pytest
from lsprotocol import types

from support.editors import BAD, HeldIndex
from support.lsp import FULL, SERVER, editor, make_environment, merged, until

pytestmark = pytest.mark.asyncio

ASKED = merged(FULL, {"window": {"showMessage": {}}})


@pytest.fixture
def index(tmp_path):
    make_environment(tmp_path / ".venv")
    with HeldIndex(tmp_path / "hold") as server:
        yield server


def document(session, uri):
    """What the latest status says of a document."""
    documents = session.statuses[-1].documents if session.statuses else ()
    return next((each for each in documents if each.uri == uri), None)


def fetch(session, *uris):
    command = "willraise.server.fetchSources"
    return session.request("workspace/executeCommand", command=command, arguments=list(uris))


async def test_the_offer_names_the_release_that_the_project_asks_for(tmp_path, index):
    (tmp_path / "requirements.txt").write_text("sglang<0.5.20\n")
    async with editor(tmp_path, ASKED, variables=index.variables) as session:
        accept = types.MessageActionItem("Fetch sources")
        asked = session.record("window/showMessageRequest", accept)
        other, uri = session.open("other.py", "print()\n"), session.open("a.py", BAD)
        await until(lambda: (status := document(session, uri)) and status.fetched == ["sglang"])
        assert "Fetch the Python files of sglang<0.5.20 from" in asked[0].message
        assert document(session, uri).libraries.sglang == "0.5.19"
        assert (document(session, other).fetched, document(session, other).missing) == ([], [])
        await until(lambda: session.statuses[-1].projects[0].fetched == ["sglang"])

        (tmp_path / "requirements.txt").write_text("sglang==0.5.20\n")
        session.notify("textDocument/didSave", textDocument={"uri": uri})
        await until(lambda: getattr(document(session, uri).libraries, "sglang", "") == "0.5.20")
        assert "the fetched sglang 0.5.19 is not used" in asked[1].message
        assert "Fetch the Python files of sglang==0.5.20 from" in asked[1].message


async def test_a_fetch_is_cancelled_at_once_and_can_be_asked_for_again(tmp_path, index):
    index.hold.touch()
    async with editor(tmp_path, variables=index.variables) as session:
        progress = session.record("$/progress")
        other, uri = session.open("other.py", "print()\n"), session.open("a.py", BAD)
        await fetch(session, other)
        assert "no open document uses" in session.client.messages[-1].message

        fetching = asyncio.ensure_future(fetch(session))
        await until(lambda: progress and index.hold.with_suffix(".asked").exists())
        assert progress[0].value["cancellable"]
        session.notify("window/workDoneProgress/cancel", token=progress[0].token)
        await fetching
        assert progress[-1].value["kind"] == "end"
        index.hold.unlink()
        await until(lambda: index.requests)
        assert document(session, uri).missing == ["sglang"]

        await fetch(session, uri)
        assert session.client.messages[-1].message == "willraise: fetched sglang 0.5.20."


async def test_a_fetch_that_gets_no_answer_does_not_hold_up_the_exit(tmp_path, index):
    index.hold.touch()
    async with editor(tmp_path, ASKED, variables=index.variables) as session:
        session.record("window/showMessageRequest", types.MessageActionItem("Fetch sources"))
        session.open("a.py", BAD)
        await until(index.hold.with_suffix(".asked").exists)
    assert index.requests == []


async def test_the_log_does_not_hold_the_address_of_the_index(tmp_path, index):
    index.credentials = "me:hunter2"
    variables = index.variables | {"PIP_INDEX_URL": index.url.replace("//", "//me:hunter2@")}
    log = tmp_path / "log"
    keep_log = f"import os; os.dup2(os.open({str(log)!r}, os.O_WRONLY | os.O_CREAT), 2); "
    command = [*SERVER[:-1], keep_log + SERVER[-1]]
    async with editor(tmp_path, variables=variables, command=command) as session:
        await fetch(session, session.open("a.py", BAD))
        assert session.client.messages[-1].message == "willraise: fetched sglang 0.5.20."
    assert "127.0.0.1" not in log.read_text()


async def test_the_status_says_when_a_file_is_left_out(tmp_path, index):
    async with editor(tmp_path, options={"exclude": ["a.py"]}) as session:
        uri = session.open("a.py", BAD)
        status = await until(lambda: document(session, uri))
        assert (status.project, status.missing) == (None, [])

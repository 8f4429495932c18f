"""Messages that no client library would send, and the ways in which a session can end."""

import json
import subprocess
import sys

import pytest

from support.lsp import BAD, SERVER, make_environment, server_variables

PATIENCE_SECONDS = 60


class Wire:
    def __init__(self, process, root):
        self.process = process
        self.root = root

    def write(self, data: bytes):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def frame(self, body: bytes):
        self.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def send(self, method, params=None, **more):
        message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
        self.frame(json.dumps(message).encode())

    def read(self):
        length = int(self.process.stdout.readline().split(b":")[1])
        while self.process.stdout.readline().strip():
            pass
        return json.loads(self.process.stdout.read(length))

    def ask(self, method, params=None):
        self.send(method, params, id="question")
        while (message := self.read()).get("id") != "question":
            assert message.get("method") != "window/showMessage"
        return message["error"]["code"] if "error" in message else message["result"]

    def initialize(self, **params):
        self.ask("initialize", {"capabilities": {}, "rootUri": self.root.as_uri(), **params})
        self.send("initialized", {})


@pytest.fixture
def wire(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(SERVER, env=server_variables(tmp_path / ".cache"), **pipes) as process:
        yield Wire(process, tmp_path)
        process.kill()


def test_malformed_messages_cost_only_themselves(wire):
    make_environment(wire.root / ".venv")
    document = {"textDocument": {"uri": (wire.root / "main.py").as_uri()}}
    here = {"line": 9, "character": 9}
    everything = {"start": {"line": 0, "character": 0}, "end": here}
    assert wire.ask("textDocument/hover", {**document, "position": here}) == -32002
    assert wire.ask("initialize", {"capabilities": 3}) == -32602
    wire.initialize()

    for body, code in [(b"{", -32700), (b"\xff", -32700), (b"[" * 100_000, -32700), (b"7", -32600)]:
        wire.frame(body)
        assert wire.read()["error"]["code"] == code
    wire.write(b"Content-Length: many\r\n\r\nContent-Length: 99999999999999\r\n\r\nstray bytes")
    for body in b"{}", b'{"jsonrpc": "2.0", "id": 5, "result": 1}', b'{"jsonrpc": "2.0", "id": []}':
        wire.frame(body)
    for method in "$/cancelRequest", "textDocument/didOpen", "textDocument/didChange", "unknown":
        for params in None, [], 3, {"textDocument": None}, {"id": {}}:
            wire.send(method, params)
    assert wire.ask("initialize", {"capabilities": {}}) == -32600
    assert wire.ask("unknown") == -32601
    assert wire.ask("textDocument/hover", document) == -32602
    assert wire.ask("workspace/executeCommand", {"command": "unknown"}) == -32602
    assert wire.ask("codeAction/resolve", {"title": "", "data": []}) == -32801

    change = {"textDocument": {**document["textDocument"], "version": 2}}
    wire.send("textDocument/didChange", {**change, "contentChanges": [{"text": BAD}]})
    wire.send("textDocument/didClose", document)
    assert wire.ask("textDocument/hover", {**document, "position": here}) is None
    assert wire.ask("textDocument/completion", {**document, "position": here})["items"] == []
    assert wire.ask("textDocument/diagnostic", document)["items"] == []
    actions = {**document, "range": everything, "context": {"diagnostics": []}}
    assert wire.ask("textDocument/codeAction", actions) == []

    item = {**document["textDocument"], "languageId": "python", "version": 1, "text": "\0\ud800("}
    wire.send("textDocument/didOpen", {"textDocument": item})
    assert wire.ask("textDocument/diagnostic", document)["items"] == []
    wire.send(
        "textDocument/didChange", {**change, "contentChanges": [{"range": everything, "text": BAD}]}
    )
    assert len(wire.ask("textDocument/diagnostic", document)["items"]) == 1
    assert wire.ask("textDocument/hover", {**document, "position": here}) is None

    assert wire.ask("shutdown") is None
    assert wire.ask("textDocument/diagnostic", document) == -32600
    wire.send("exit")
    assert wire.process.wait(PATIENCE_SECONDS) == 0


def test_unknown_values_of_enumerations_are_passed_over_and_given_back(wire):
    make_environment(wire.root / ".venv")
    literals = {"codeActionKind": {"valueSet": ["quickfix", "future"]}}
    capabilities = {
        "general": {"positionEncodings": ["utf-7", "utf-8"]},
        "workspace": {
            "workspaceEdit": {"resourceOperations": ["copy"], "failureHandling": "retry"},
            "symbol": {"symbolKind": {"valueSet": [1, 99]}},
        },
        "textDocument": {
            "hover": {"contentFormat": ["asciidoc", "markdown"]},
            "publishDiagnostics": {"tagSupport": {"valueSet": [1, 99]}},
            "completion": {"insertTextMode": 99},
            "codeAction": {
                "codeActionLiteralSupport": literals,
                "dataSupport": True,
                "resolveSupport": {"properties": ["edit"]},
            },
        },
    }
    start = {"capabilities": capabilities, "rootUri": wire.root.as_uri(), "trace": "compact"}
    assert wire.ask("initialize", start)["capabilities"]["positionEncoding"] == "utf-8"
    wire.send("initialized", {})
    document = {"uri": (wire.root / "main.py").as_uri()}
    item = {**document, "languageId": "python-next", "version": 1, "text": BAD}
    wire.send("textDocument/didOpen", {"textDocument": item})
    here = {"line": 2, "character": 7}
    cursor = {"textDocument": document, "position": here}
    assert wire.ask("textDocument/hover", cursor)["contents"]["kind"] == "markdown"
    values = wire.ask("textDocument/completion", {**cursor, "context": {"triggerKind": 99}})
    assert [value["label"] for value in values["items"]] == ["green", "black"]

    where = {"start": here, "end": here}
    foreign = {"range": where, "message": "another server's", "severity": 99, "tags": [99]}
    context = {"diagnostics": [foreign], "triggerKind": 99, "only": ["future", "quickfix"]}
    question = {"textDocument": document, "range": where, "context": context}
    fix, *_ = wire.ask("textDocument/codeAction", question)
    resolved = wire.ask("codeAction/resolve", {**fix, "tags": [99], "diagnostics": [foreign]})
    assert resolved["edit"]["changes"][document["uri"]][0]["newText"] == '"green"'
    assert (resolved["tags"], resolved["diagnostics"]) == ([99], [foreign])

    cells = [{"kind": 99, "document": "cell:a"}, {"kind": 2, "document": "cell:b"}]
    book = {
        "uri": f"{wire.root.as_uri()}/a.ipynb",
        "notebookType": "",
        "version": 1,
        "cells": cells,
    }
    texts = [{**item, "uri": cell["document"], "languageId": "python"} for cell in cells]
    wire.send("notebookDocument/didOpen", {"notebookDocument": book, "cellTextDocuments": texts})
    assert (
        len(wire.ask("textDocument/diagnostic", {"textDocument": {"uri": "cell:b"}})["items"]) == 1
    )


def test_it_ends_when_its_input_does(wire):
    wire.initialize()
    wire.write(b"Content-Length: 50\r\n\r\n{")
    wire.process.stdin.close()
    assert wire.process.wait(PATIENCE_SECONDS) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="there, only the end of input is noticed")
def test_it_ends_when_the_client_dies_with_the_pipe_still_open(wire):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as client:
        wire.initialize(processId=client.pid)
        client.kill()
    assert wire.process.wait(PATIENCE_SECONDS) == 1

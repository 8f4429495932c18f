"""A language client that is pushed diagnostics, for timing a server. This needs Linux."""

from __future__ import annotations

import itertools
import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Message = dict[str, Any]

_PATIENCE_SECONDS = 180
_QUIET_SECONDS = 1.5
_IDLE_SHARE = 0.05
"""Of a core. An idle server still looks at the disk."""


@contextmanager
def started(command: Sequence[str], environment: Path, must_find: bool) -> Iterator[Client]:
    """A server in an empty project, with an empty cache."""
    signal.signal(signal.SIGALRM, _give_up)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as kept:
        variables = {"VIRTUAL_ENV": str(environment), "WILLRAISE_CACHE_DIR": kept}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=folder, env=os.environ | variables, **pipes) as process:
            try:
                yield Client(process, Path(folder), must_find)
            finally:
                process.kill()


class Client:
    """Edits go to the file that was opened last."""

    def __init__(self, process: subprocess.Popen[bytes], root: Path, must_find: bool) -> None:
        self.root = root
        self.version = 1
        self._process = process
        self._must_find = must_find
        self._uri = ""
        self._published: Message = {}
        self._identifiers = itertools.count()

    def initialize(self) -> None:
        folders = [{"uri": self.root.as_uri(), "name": "bench"}]
        capabilities = {"textDocument": {"publishDiagnostics": {"versionSupport": True}}}
        self._ask("initialize", capabilities=capabilities, workspaceFolders=folders, processId=None)
        self._send({"method": "initialized", "params": {}})

    def open(self, name: str, text: str) -> None:
        (self.root / name).write_text(text)
        self._uri = (self.root / name).as_uri()
        self.version += 1
        item = {"uri": self._uri, "languageId": "python", "version": self.version, "text": text}
        self._send({"method": "textDocument/didOpen", "params": {"textDocument": item}})

    def close(self) -> None:
        closed = {"textDocument": {"uri": self._uri}}
        self._send({"method": "textDocument/didClose", "params": closed})

    def change(self, line: int, column: int, length: int, text: str) -> None:
        self.version += 1
        start, end = ({"line": line, "character": column + shift} for shift in (0, length))
        change = {"range": {"start": start, "end": end}, "text": text}
        document = {"uri": self._uri, "version": self.version}
        params = {"textDocument": document, "contentChanges": [change]}
        self._send({"method": "textDocument/didChange", "params": params})

    def diagnostics(self, planted: Sequence[str]) -> None:
        """Waits for this version's diagnostics. A server that checks nothing would be quick."""
        signal.alarm(_PATIENCE_SECONDS)
        while self._published.get("version") != self.version or not self._shows(planted):
            self._read()
        signal.alarm(0)

    def ask_at(self, method: str, line: int, column: int) -> None:
        position = {"line": line, "character": column}
        self._ask(method, textDocument={"uri": self._uri}, position=position)

    def megabytes(self, field: str) -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) / 1024

    def cpu_once_idle(self) -> float:
        """The seconds of CPU that the server has used, once it is idle."""
        before, now = -1.0, self._cpu()
        while now - before > _IDLE_SHARE * _QUIET_SECONDS:
            time.sleep(_QUIET_SECONDS)
            # The server can't go on while its output is unread. This costs it next to nothing.
            self._exchange("$/nothing")
            before, now = now, self._cpu()
        return now

    def _cpu(self) -> float:
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def _shows(self, planted: Sequence[str]) -> bool:
        messages = " ".join(item["message"] for item in self._published["diagnostics"])
        return not self._must_find or all(word in messages for word in planted)

    def _ask(self, method: str, **params: object) -> None:
        if "error" in (answer := self._exchange(method, **params)):
            raise SystemExit(f"{method} failed: {answer['error']}")

    def _exchange(self, method: str, **params: object) -> Message:
        identifier = next(self._identifiers)
        self._send({"id": identifier, "method": method, "params": params})
        while "method" in (answer := self._read()) or answer["id"] != identifier:
            pass
        return answer

    def _send(self, message: Message) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def _read(self) -> Message:
        length = 0
        while header := self._process.stdout.readline().strip():
            if header.lower().startswith(b"content-length:"):
                length = int(header.partition(b":")[2])
        if not length:
            raise SystemExit(f"{self._process.args[0]} ended early")
        message = json.loads(self._process.stdout.read(length))
        if message.get("method") == "textDocument/publishDiagnostics":
            if message["params"]["uri"] == self._uri:
                self._published = message["params"]
        elif "method" in message and "id" in message:
            self._send({"id": message["id"], "result": None})
        return message


def _give_up(*_: object) -> None:
    raise SystemExit("no diagnostics with the planted mistakes: is vLLM in that environment?")

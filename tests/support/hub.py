"""A model hub on the loopback interface, and a project whose library reads a model's files."""

from __future__ import annotations

import hashlib
import json
import re
import threading
from collections.abc import Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from support.launches import ROUTES

WEIGHTS = b"weights " * 100
_HEADER = b'{"layer.weight":{"dtype":"F16","shape":[20,20],"data_offsets":[0,800]}}'
HEADER = len(_HEADER).to_bytes(8, "little") + _HEADER

PROJECT = {
    "willraise.toml": 'extra-search-paths = ["site"]\ncatalog-paths = ["own"]\nexclude = ["site"]',
    "site/acme-1.2.0.dist-info/METADATA": "Name: acme\nVersion: 1.2.0\n",
    "site/acme/__init__.py": """\
import argparse
import json
import os


def add_arguments(parser):
    parser.add_argument("model")
    parser.add_argument("--size", type=int, default=1)
    parser.add_argument("--adapters", nargs="+")
    return parser


def load(model, size=1):
    with open(os.path.join(model, "config.json")) as file:
        if json.load(file)["heads"] % size:
            raise ValueError("size must divide the heads")


def main(argv):
    args = add_arguments(argparse.ArgumentParser()).parse_args(argv)
    load(args.model, args.size)
""",
    "own/routes.toml": ROUTES,
    "own/routes.py": "import acme\n\ndef serve(argv):\n    acme.main(argv)\n",
    "own/library.toml": """\
format = 1
import-name = "acme"
checkpoint = "model"
other-models = ["adapters"]
model-arguments = { "acme.load" = [0, "model"] }
server = { commands = ["acme serve"], positional-model = ["acme serve"] }
""",
}


def config(heads: int) -> bytes:
    return json.dumps({"model_type": "tiny", "heads": heads}).encode()


class Hub(ThreadingHTTPServer):
    """Files wait while `open` is clear, and are sent from `storage` if that is another hub."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.models: dict[str, dict[str, bytes]] = {}
        self.commits: dict[str, str] = {}
        self.gated: dict[str, str] = {}
        """The token that opens each gated model."""
        self.broken: dict[str, int] = {}
        """The status that a file of this name gives."""
        self.storage: Hub | None = None
        self.has_ranges = True
        self.open, self.waited = threading.Event(), threading.Event()
        self.requests: list[tuple[str, str | None]] = []
        """Each path, with its Authorization header."""
        self.sent = b""
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.open.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.open.set()
        self.shutdown()
        self.server_close()

    def publish(self, name: str, files: Mapping[str, bytes] = {}, heads: int = 12) -> str:
        """Gives the commit."""
        whole = {"config.json": config(heads), "model.safetensors": HEADER + WEIGHTS, **files}
        self.models[name.lower()] = whole
        self.commits[name.lower()] = hashlib.sha1(repr(whole).encode()).hexdigest()
        return self.commits[name.lower()]


class _Handler(BaseHTTPRequestHandler):
    server: Hub

    def do_GET(self) -> None:
        hub = self.server
        hub.requests.append((self.path, self.headers.get("Authorization")))
        path = unquote(self.path.partition("?")[0])
        name = "/".join(path.removeprefix("/api/models").split("/")[1:3]).lower()
        if name not in hub.models:
            return self._answer(401, headers={"X-Error-Code": "RepoNotFound"})
        if path.startswith("/api/"):
            siblings = [{"rfilename": file} for file in hub.models[name]]
            listing = {"id": name, "sha": hub.commits[name], "siblings": siblings}
            return self._answer(200, json.dumps(listing).encode())
        return self._file(name, path.split("/", 5)[5])

    def log_message(self, format: str, *arguments: object) -> None:
        pass

    def _file(self, name: str, file: str) -> None:
        hub, token = self.server, self.headers.get("Authorization", "")
        if not hub.open.is_set():
            hub.waited.set()
            hub.open.wait()
        if name in hub.gated and token != f"Bearer {hub.gated[name]}":
            return self._answer(403, f"not {token}".encode(), {"X-Error-Code": "GatedRepo"})
        if file in hub.broken:
            return self._answer(hub.broken[file])
        if hub.storage:
            return self._answer(302, headers={"Location": hub.storage.url + self.path})
        data = hub.models[name][file]
        asked = re.fullmatch(r"bytes=0-(\d+)", self.headers.get("Range", ""))
        if asked and hub.has_ranges:
            return self._answer(206, data[: int(asked[1]) + 1])
        return self._answer(200, data)

    def _answer(self, status: int, data: bytes = b"", headers: Mapping[str, str] = {}) -> None:
        self.server.sent += data
        with suppress(OSError):
            self.send_response(status)
            for name, value in {**headers, "Content-Length": str(len(data))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

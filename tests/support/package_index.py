"""A package index on the loopback interface, with wheels made in memory."""

from __future__ import annotations

import base64
import hashlib
import io
import re
import threading
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def wheel(
    name: str, version: str, files: Mapping[str, str | bytes], requires: Iterable[str] = ()
) -> bytes:
    lines = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {r}" for r in requires)]
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
        archive.writestr(f"{name}-{version}.dist-info/METADATA", "\n".join(lines) + "\n")
    return output.getvalue()


class PackageIndex(ThreadingHTTPServer):
    """`ranges` is how many range requests are honoured; `cut` how many answers break off."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.wheels: dict[str, bytes] = {}
        self.hashes: dict[str, str] = {}
        self.yanked: set[str] = set()
        self.ranges = 1000
        self.range_refusal = 200
        self.cut = 0
        self.credentials: str | None = None
        self.requests: list[str] = []
        self.bytes_sent = 0
        self.url = f"http://127.0.0.1:{self.server_port}/simple"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def publish(
        self,
        name: str,
        version: str,
        files: Mapping[str, str | bytes] | None = None,
        requires: Iterable[str] = (),
        platform: str = "any",
    ) -> str:
        file_name = f"{name}-{version}-py3-none-{platform}.whl"
        files = files or {f"{name}/__init__.py": f"RELEASE = {version!r}\n"}
        self.wheels[file_name] = wheel(name, version, files, requires)
        self.hashes[file_name] = hashlib.sha256(self.wheels[file_name]).hexdigest()
        return file_name


class _Handler(BaseHTTPRequestHandler):
    server: PackageIndex

    def do_GET(self) -> None:
        index = self.server
        index.requests.append(self.path)
        expected = "Basic " + base64.b64encode((index.credentials or "").encode()).decode()
        if index.credentials and self.headers.get("Authorization") != expected:
            return self._answer(401)
        name = self.path.strip("/").rpartition("/")[2]
        if self.path.startswith("/simple/"):
            return self._page(name)
        if name not in index.wheels:
            return self._answer(404)
        data = index.wheels[name]
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if asked is None or (index.ranges == 0 and index.range_refusal == 200):
            return self._answer(200, data)
        if index.ranges == 0:
            return self._answer(index.range_refusal)
        index.ranges -= 1
        first, last = int(asked[1]), min(int(asked[2]), len(data) - 1)
        headers = {"Content-Range": f"bytes {first}-{last}/{len(data)}"}
        return self._answer(206, data[first : last + 1], headers)

    def log_message(self, format: str, *arguments: object) -> None:
        pass

    def _page(self, name: str) -> None:
        index = self.server
        links = [
            f'<a href="/files/{file}#sha256={digest}"'
            f"{' data-yanked=old' if file in index.yanked else ''}>{file}</a>"
            for file, digest in index.hashes.items()
            if file.partition("-")[0].replace("_", "-") == name
        ]
        self._answer(200 if links else 404, "".join(links).encode(), {"Content-Type": "text/html"})

    def _answer(self, status: int, data: bytes = b"", headers: Mapping[str, str] = {}) -> None:
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(data))}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.server.cut and self.path.startswith("/files/") and len(data) > 1:
            self.server.cut -= 1
            data = data[: len(data) // 2]
        self.server.bytes_sent += len(data)
        with suppress(OSError):
            self.wfile.write(data)

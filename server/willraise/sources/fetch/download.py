"""Opens a wheel on an index: in parts where the server sends ranges, and whole where it doesn't."""

from __future__ import annotations

import hashlib
import io
import os
import re
from bisect import bisect_right, insort
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, TypeVar, cast

import httpx2
from unearth import Link
from unearth.collector import is_secure_origin
from unearth.fetchers import Fetcher, PyPIClient

from willraise.base.errors import WillraiseError

MAX_WHEEL_BYTES = 4 * 1024**3
MAX_RANGE_BYTES = 256 * 1024**2

_ATTEMPTS = 3
_CONNECTIONS = 4
# A request costs about as much as this many bytes, so a smaller gap is fetched too.
_GAP_BYTES = 256 * 1024
_PART_BYTES = 4 * 1024**2
_CONTENT_RANGE = re.compile(r"bytes (\d{1,18})-(\d{1,18})/(\d{1,18})")

_Result = TypeVar("_Result")

# Receives the bytes that have arrived and the bytes expected. It may raise to stop the download.
Report = Callable[[int, int | None], None]


def open_wheel(
    client: PyPIClient, link: Link, scratch: Path, report: Report
) -> IO[bytes] | RangedFile:
    """A seekable file. A whole download goes to `scratch`."""
    if link.is_file:
        if not link.file_path.is_file():
            raise WillraiseError(f"{link.file_path} is not a file")
        return link.file_path.open("rb")
    # Over a connection that is not trusted, only the index's hash of the whole file vouches for it.
    try_ranges = is_secure_origin(cast(Fetcher, client), link)
    size = _retried(lambda: _size_or_download(client, link, scratch, report, try_ranges))
    return scratch.open("rb") if size is None else RangedFile(client, link, size, report)


class RangedFile(io.RawIOBase):
    """A remote file that fetches the ranges that are read."""

    def __init__(self, client: PyPIClient, link: Link, size: int, report: Report) -> None:
        self._client = client
        self._link = link
        self._size = size
        self._report = report
        self._position = 0
        self._starts: list[int] = []
        self._parts: dict[int, bytes] = {}
        self._arrived: dict[tuple[int, int], int] = {}
        self._expected: int | None = None

    def prefetch(self, extents: Iterable[tuple[int, int]]) -> None:
        """Fetches stretches that are about to be read, with few requests and several at a time."""
        ranges: list[tuple[int, int]] = []
        for start, end in sorted((start, min(end, self._size)) for start, end in extents):
            if not 0 <= start < end or len(self._held(start, end)) == end - start:
                continue
            if ranges and start - ranges[-1][1] <= _GAP_BYTES and end - ranges[-1][0] < _PART_BYTES:
                ranges[-1] = ranges[-1][0], max(end, ranges[-1][1])
            else:
                ranges.append((start, end))
        self._expected = sum(self._arrived.values()) + sum(end - start for start, end in ranges)
        self._fetch(ranges)

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = (0, self._position, self._size)[whence] + offset
        if position < 0:
            raise OSError("the archive points before its own start")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        end = self._size if size < 0 else min(start + size, self._size)
        if start >= end:
            return b""
        data = self._held(start, end)
        if len(data) < end - start:
            # An archive's table of contents is at its end, and is read backwards in small steps.
            first = max(0, min(start, self._size - _GAP_BYTES))
            self._fetch([(first, min(max(end, first + _GAP_BYTES), self._size))])
            data = self._held(start, end)
        self._position = end
        return data

    def _held(self, start: int, end: int) -> bytes:
        for first in reversed(self._starts[: bisect_right(self._starts, start)]):
            if first + len(self._parts[first]) >= end:
                return self._parts[first][start - first : end - first]
        return b""

    def _fetch(self, ranges: list[tuple[int, int]]) -> None:
        self._arrived |= dict.fromkeys(ranges, 0)
        if sum(end - start for start, end in self._arrived) > MAX_RANGE_BYTES:
            raise WillraiseError(
                f"its Python files are over the limit of {MAX_RANGE_BYTES:,} bytes"
            )
        pool = ThreadPoolExecutor(_CONNECTIONS)
        try:
            parts = pool.map(lambda each: _retried(lambda: self._request(*each)), ranges)
            for (start, _), data in zip(ranges, parts, strict=True):
                insort(self._starts, start)
                self._parts[start] = max(data, self._parts.get(start, b""), key=len)
        finally:
            pool.shutdown(cancel_futures=True)

    def _request(self, start: int, end: int) -> bytes:
        url = self._link.url_without_fragment
        with self._client.get_stream(url, headers=_headers(start, end)) as response:
            _check_status(response)
            if _range_sent(response) != (start, end, self._size):
                raise RangesRefusedError
            data = bytearray()
            for chunk in response.iter_raw():
                data += chunk
                if len(data) > end - start:
                    raise RangesRefusedError
                self._arrived[start, end] = len(data)
                self._report(sum(self._arrived.values()), self._expected)
        if len(data) < end - start:
            raise httpx2.ReadError("the answer was cut short")
        return bytes(data)


class RangesRefusedError(Exception):
    """The server sent a first range, but not a later one."""


def download_whole(client: PyPIClient, link: Link, scratch: Path, report: Report) -> IO[bytes]:
    """Downloads all of a wheel to `scratch`, and opens it."""
    _retried(lambda: _size_or_download(client, link, scratch, report, try_ranges=False))
    return scratch.open("rb")


def _size_or_download(
    client: PyPIClient, link: Link, scratch: Path, report: Report, try_ranges: bool
) -> int | None:
    """The file's size if the server sends ranges. If not, the file has been downloaded."""
    headers = _headers(0, 1) if try_ranges else {"Accept-Encoding": "identity"}
    with client.get_stream(link.url_without_fragment, headers=headers) as response:
        if response.status_code == 200:
            _save(response, link, scratch, report)
            return None
        if not try_ranges:
            _check_status(response)
            raise WillraiseError(f"the server answered {response.status_code}")
        sent = _range_sent(response)
        if sent and sent[:2] == (0, 1):
            # Reading the answer to its end lets the connection be used again.
            if response.headers.get("Content-Length") == "1":
                response.read()
            return sent[2]
    return _size_or_download(client, link, scratch, report, try_ranges=False)


def _save(response: httpx2.Response, link: Link, scratch: Path, report: Report) -> None:
    length = response.headers.get("Content-Length", "")
    expected = int(length) if length.isdecimal() and len(length) < 19 else None
    digest = hashlib.sha256()
    with scratch.open("wb") as file:
        for chunk in response.iter_bytes():
            if max(file.tell() + len(chunk), expected or 0) > MAX_WHEEL_BYTES:
                raise WillraiseError(f"it is larger than the limit of {MAX_WHEEL_BYTES:,} bytes")
            file.write(chunk)
            digest.update(chunk)
            report(file.tell(), expected)
    promised = (link.hash_option or {}).get("sha256")
    if promised and digest.hexdigest() != promised[0].lower():
        raise WillraiseError("the download does not have the SHA-256 hash that the index gives")


def _headers(start: int, end: int) -> dict[str, str]:
    return {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}


def _range_sent(response: httpx2.Response) -> tuple[int, int, int] | None:
    match = _CONTENT_RANGE.fullmatch(response.headers.get("Content-Range", ""))
    if response.status_code != 206 or match is None:
        return None
    return int(match[1]), int(match[2]) + 1, int(match[3])


def _check_status(response: httpx2.Response) -> None:
    answer = f"the server answered {response.status_code} {response.reason_phrase}"
    if response.status_code >= 500:
        raise httpx2.ReadError(answer)
    if response.status_code >= 400 and response.status_code != 416:
        raise WillraiseError(answer)


def _retried(action: Callable[[], _Result]) -> _Result:
    for _ in range(_ATTEMPTS - 1):
        try:
            return action()
        except httpx2.TransportError:
            continue
    return action()

"""Turns a file's bytes into text, and edited text back into bytes of the same form."""

from __future__ import annotations

import codecs
import os
import re
import stat
from dataclasses import dataclass
from pathlib import Path

from willraise.base.errors import WillraiseError

MAX_FILE_BYTES = 16 * 1024 * 1024

# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CODING_LINE = re.compile(
    rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n|\r|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
)
# Without O_NONBLOCK, a file that became a FIFO since we looked would wait for a writer.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


@dataclass(frozen=True, slots=True)
class Decoded:
    """A file's text with its own line ends. `bom` is its byte order mark, or empty."""

    text: str
    encoding: str = "utf-8"
    bom: bytes = b""
    errors: str = "strict"

    def encode(self, text: str) -> bytes:
        """The bytes of an edited text, in this file's encoding."""
        try:
            return self.bom + text.encode(self.encoding, self.errors)
        except UnicodeEncodeError as error:
            character = text[error.start]
            raise WillraiseError(f"{character!r} can't be written in {self.encoding}") from None


def decode(data: bytes, python: bool, *, any_bytes: bool = False) -> Decoded:
    """Decodes by the byte order mark, else a Python file's `coding:` line, else as UTF-8.

    With `any_bytes`, one that isn't UTF-8 becomes a lone surrogate, as it does in `sys.argv`.
    """
    bom, encoding = next(
        (entry for entry in _BYTE_ORDER_MARKS if data.startswith(entry[0])), (b"", "utf-8")
    )
    if python and not bom:
        encoding = _declared_encoding(data)
    content = data[len(bom) :]
    errors = "surrogateescape" if any_bytes and encoding == "utf-8" else "strict"
    try:
        return Decoded(content.decode(encoding, errors), encoding, bom, errors)
    except UnicodeDecodeError as error:
        line = len((content[: error.start] + b".").splitlines())
        raise WillraiseError(f"line {line} is not valid {encoding}") from None
    except (LookupError, ValueError):
        raise WillraiseError(f"the coding line names an unknown encoding, {encoding}") from None


def read_file(
    path: Path, python: bool, *, any_bytes: bool = False, limit: int = MAX_FILE_BYTES
) -> Decoded:
    """Reads and decodes a regular file. The message of an error starts with the path."""
    try:
        return decode(read_regular_file(path, limit), python, any_bytes=any_bytes)
    except WillraiseError as error:
        raise WillraiseError(f"{path}: {error}") from None


def read_regular_file(path: Path | str, limit: int, head: bool = False) -> bytes:
    """A file's bytes. A file over the limit is refused, or with `head` cut short."""
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            raise WillraiseError("is a folder, not a file")
        if not stat.S_ISREG(status.st_mode):
            raise WillraiseError("is not a regular file")
        if status.st_size > limit and not head:
            raise WillraiseError(f"is larger than the limit of {limit:,} bytes")
        file = os.open(path, _OPEN_FLAGS)
        try:
            size = min(limit, status.st_size)
            data = os.read(file, size)
            while len(data) < size and (more := os.read(file, size - len(data))):
                data += more
            return data
        finally:
            os.close(file)
    except OSError as error:
        raise WillraiseError((error.strerror or str(error)).lower()) from None
    except ValueError:
        raise WillraiseError("is not a valid path") from None


def _declared_encoding(data: bytes) -> str:
    match = _CODING_LINE.match(data, 0, 4096)
    if match is None:
        return "utf-8"
    name = match[1].decode("ascii").lower().replace("_", "-")
    # Python accepts editors' suffixes on these, as in "utf-8-unix".
    for plain in ("utf-8", "latin-1", "iso-8859-1"):
        if name.startswith(plain + "-"):
            return plain
    return name

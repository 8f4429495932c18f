"""Shows a change as a unified diff that `git apply` and `patch -p1` accept."""

from __future__ import annotations

import difflib
import os
import re
import sys
from collections.abc import Iterator

from willraise.cli.terminal import Style, printable

_COLOURS = {b"+": "green", b"-": "red", b"@": "cyan"}


def print_diff(name: str, old: bytes, new: bytes) -> None:
    """Prints the file's own bytes into a pipe, and harmless coloured text on a terminal."""
    if not sys.stdout.isatty():
        sys.stdout.flush()
        sys.stdout.buffer.write(b"".join(_diff(name, old, new)))
        return
    style = Style(sys.stdout)
    for line in _diff(name, old, new):
        text = printable(line.decode("utf-8", "replace").rstrip("\r\n").expandtabs(4))
        colour = "bold" if line.startswith((b"--- ", b"+++ ")) else _COLOURS.get(line[:1])
        print(style(text, colour) if colour else text)


def _diff(name: str, old: bytes, new: bytes) -> Iterator[bytes]:
    names = _header("a", name), _header("b", name)
    for line in difflib.diff_bytes(difflib.unified_diff, _lines(old), _lines(new), *names):
        if line.endswith(b"\n"):
            yield line
        else:
            yield from (line + b"\n", b"\\ No newline at end of file\n")


def _header(side: str, name: str) -> bytes:
    path = os.fsencode(f"{side}/{name.lstrip('/')}")
    quoted = re.sub(rb'[\0-\x1f"\\]', lambda match: b"\\%03o" % ord(match[0]), path)
    if quoted != path:
        return b'"%s"' % quoted
    # A tab tells patch where a name with spaces ends.
    return path + b"\t" if b" " in path else path


def _lines(data: bytes) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", data)

"""The folders of the host that a container sees."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable

from willraise.launch.commands import Word
from willraise.launch.mapped import UNKNOWN

Mount = tuple[str, str]

_OPTIONS = ("-v", "--volume", "--mount")
_HERE = ("$PWD", "${PWD}", "$(pwd)", "`pwd`")


def of_options(
    options: Iterable[tuple[str, Word | None]], directory: str | None
) -> tuple[Mount, ...]:
    """Those of `docker run`, which is started in a directory."""
    found = []
    for option, value in options:
        if option not in _OPTIONS or not (value and value.content):
            continue
        first = value.content.extent(0, 1)
        is_here = first.file.text[first.start : first.end] in _HERE
        text = value.text.replace(UNKNOWN, ".", 1) if is_here else value.text
        if option == "--mount":
            fields = {key: each for key, _, each in (f.partition("=") for f in text.split(","))}
            source = fields.get("source") or fields.get("src") or ""
            target = fields.get("target") or fields.get("destination") or fields.get("dst")
            text = f"{source}:{target}"
        found.append(of_text(text, directory))
    return tuple(found)


def of_text(text: str, directory: str | None) -> Mount:
    """That of `SOURCE:TARGET[:MODE]`. A source that is no path names a volume."""
    source, target, *_ = *text.split(":"), ""
    is_known = source.startswith("/") or (source.startswith(".") and directory is not None)
    host = posixpath.join(directory or "", source) if is_known and UNKNOWN not in source else ""
    return posixpath.normpath(target or source), host

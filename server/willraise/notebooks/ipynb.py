"""Reads the cells of an .ipynb file, and writes changed ones back leaving every other byte."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from willraise.base.errors import WillraiseError

_SPACE = re.compile(r"[ \t\r\n]*")
_SEPARATOR = re.compile(r"[ \t\r\n,:]*")
_DECODER = json.JSONDecoder()


def read_cells(text: str) -> list[str | None]:
    """Each cell's source, or None for a cell that is not Python code."""
    if not text.strip():
        return []
    try:
        notebook = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise WillraiseError(f"not a notebook: invalid JSON: {error}") from None
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        raise WillraiseError('not a notebook of format 4: it has no list of "cells"')
    language = (
        _dig(notebook, "metadata", "kernelspec", "language")
        or _dig(notebook, "metadata", "language_info", "name")
        or "python"
    )
    return [_source(cell, number, language) for number, cell in enumerate(notebook["cells"], 1)]


def write_cells(text: str, sources: Mapping[int, str]) -> str:
    """The file's text with new sources for some cells, which count from 1."""
    places = _source_places(text)
    for cell in sorted(sources, reverse=True):
        start, end = places[cell]
        text = text[:start] + _encoded_like(text[start:end], sources[cell]) + text[end:]
    return text


def _source(cell: Any, number: int, language: object) -> str | None:
    if not isinstance(cell, dict):
        raise WillraiseError(f"not a notebook: cell {number} is not an object")
    if (kind := cell.get("cell_type")) not in ("code", "markdown", "raw"):
        raise WillraiseError(f"not a notebook: cell {number} has the unknown type {kind!r:.40}")
    language = _dig(cell, "metadata", "vscode", "languageId") or language
    if kind != "code" or "python" not in str(language).lower():
        return None
    source = cell.get("source", "")
    if not isinstance(source, list | str) or not all(isinstance(line, str) for line in source):
        raise WillraiseError(f"not a notebook: the source of cell {number} is not text")
    return "".join(source)


def _dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _source_places(text: str) -> dict[int, tuple[int, int]]:
    cells, _ = _members(text, _skip(_SPACE, text, 0))["cells"]
    members = (_members(text, start) for start, _ in _values(text, cells))
    return {number: cell["source"] for number, cell in enumerate(members, 1) if "source" in cell}


def _members(text: str, start: int) -> dict[str, tuple[int, int]]:
    places = list(_values(text, start))
    pairs = zip(places[::2], places[1::2], strict=True)
    return {json.loads(text[key_start:key_end]): value for (key_start, key_end), value in pairs}


def _values(text: str, start: int) -> Iterator[tuple[int, int]]:
    """The places of an array's items, or of an object's keys and values in turn."""
    end = start + 1
    while text[start := _skip(_SEPARATOR, text, end)] not in "]}":
        _, end = _DECODER.raw_decode(text, start)
        yield start, end


def _skip(pattern: re.Pattern[str], text: str, offset: int) -> int:
    match = pattern.match(text, offset)
    return match.end() if match else offset


def _encoded_like(old: str, source: str) -> str:
    def encode(value: str) -> str:
        return json.dumps(value, ensure_ascii=old.isascii() and "\\u" in old)

    if not old.startswith("["):
        return encode(source)
    places = list(_values(old, 0))
    if not places:
        return f"[{encode(source)}]"
    # Lines that stay keep their own spelling, such as an escaped `<`.
    spelled = {json.loads(old[start:end]): old[start:end] for start, end in places}
    opening, closing = old[: places[0][0]], old[places[-1][1] :]
    separator = old[places[0][1] : places[1][0]] if len(places) > 1 else "," + opening[1:]
    lines = re.findall(r"[^\n]*\n|[^\n]+", source)
    return opening + separator.join(spelled.get(line) or encode(line) for line in lines) + closing

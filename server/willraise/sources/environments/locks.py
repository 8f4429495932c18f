"""The versions in lock files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from willraise.sources.disk.files import Files
from willraise.sources.environments import demands
from willraise.sources.environments.distributions import canonical_name, parse_toml, table_at
from willraise.sources.environments.wanted import UNPUBLISHED, Demand

LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock")

# Lock files are written by programs and run to megabytes, so only a wanted entry is parsed.
_ENTRY = re.compile(r"^(?=\[\[packages?\]\])", re.M)
_NAME = re.compile(r"""^name *= *["']([^"']+)""", re.M)
_ADDRESS_KEYS = ("git", "url", "path", "editable", "directory", "vcs", "archive")
_INDEX_TYPES = (None, "legacy")


class Lock:
    """One lock file. A package has several entries where the resolution forks."""

    def __init__(self, path: Path, origin: str, files: Files) -> None:
        self._origin = origin
        self._entries: dict[str, list[str]] = {}
        self._of_pipenv: list[Demand] = []
        text = (files.read_text(path) or "").replace("\r\n", "\n").replace("\r", "\n")
        if path.name == "Pipfile.lock":
            self._of_pipenv = list(_pipenv_demands(text, origin))
            return
        for entry in _ENTRY.split(text)[1:]:
            if name := _NAME.search(entry):
                self._entries.setdefault(canonical_name(name[1]), []).append(entry)

    def names(self) -> list[str]:
        """The distributions that are locked."""
        return [*self._entries, *(each.name for each in self._of_pipenv)]

    def demands_on(self, name: str) -> list[Demand]:
        """A demand for each entry. Any one of them may be what is installed."""
        found = [each for each in self._of_pipenv if each.name == name]
        for entry in self._entries.get(name, ()):
            document = parse_toml(entry)
            tables = document.get("package") or document.get("packages")
            table = table_at(tables[0]) if isinstance(tables, list) else {}
            choice = UNPUBLISHED if _has_address(table) else f"=={table.get('version')}"
            found += [Demand(name, (choice,), self._origin, _marker(table), True)] if table else []
        return found


def _has_address(entry: dict[str, object]) -> bool:
    source = table_at(entry, "source")
    # Poetry gives the address of a private index too.
    if "type" in source:
        return source["type"] not in _INDEX_TYPES
    return "version" not in entry or any(key in entry or key in source for key in _ADDRESS_KEYS)


def _marker(entry: dict[str, object]) -> str:
    markers = entry.get("resolution-markers") or entry.get("marker") or entry.get("markers") or []
    if isinstance(markers, dict):
        markers = list(markers.values())
    return " or ".join(f"({m})" for m in (markers if isinstance(markers, list) else [markers]))


def _pipenv_demands(text: str, origin: str) -> Iterator[Demand]:
    import json

    try:
        lock = json.loads(text)
    except (ValueError, RecursionError):
        return
    for section in ("default", "develop"):
        for name, entry in table_at(lock, section).items():
            yield from demands.of_table(name, entry, origin)

"""The keywords, flags, choices and bounds of one release, as `catalog extract` wrote them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from willraise.catalog.libraries import Library
from willraise.catalog.tables import FORMAT, BadFileError, read_catalog_file

POSITIONAL_LIMIT = 12
"""Only this many positional parameters are recorded as such."""
_RELATIONS = ("gt", "ge", "lt", "le")


@dataclass(frozen=True, slots=True)
class Keyword:
    """One parameter of an entry point."""

    required: bool = False
    default: Any = None
    """None too if it is not a plain constant."""
    choices: tuple[str, ...] = ()
    """The only strings that it accepts."""
    bounds: Mapping[str, float] = field(default_factory=dict)
    """Limits on a number, by `gt`, `ge`, `lt` and `le`."""


@dataclass(frozen=True, slots=True)
class Call:
    """The signature of an entry point."""

    positional: tuple[str, ...]
    keywords: Mapping[str, Keyword]
    open: bool
    """Whether it takes other keywords too."""
    exception: str
    """What a wrong or missing keyword raises."""


@dataclass(frozen=True, slots=True)
class Flag:
    """One argument of the server's parser."""

    names: tuple[str, ...]
    dest: str
    nargs: int | str | None = None
    type: str | None = None
    """None for a string, else `int`, `float` or `other`."""
    choices: tuple[Any, ...] = ()
    default: Any = None
    const: Any = None
    action: str | None = None
    """None if it stores its value or `const`, else `boolean` or `other`."""
    off: tuple[str, ...] = ()
    """The names that set a boolean to False."""
    required: bool = False


@dataclass(frozen=True, slots=True)
class Facts:
    """What is known of one release."""

    calls: Mapping[str, Call] = field(default_factory=dict)
    flags: tuple[Flag, ...] = ()
    other_flags: frozenset[str] = frozenset()
    """The flags of another server that the same command can start, depending on the model."""


def facts_path(library: Library, version: str) -> Path:
    """Where a release's facts are kept."""
    return library.folder / "facts" / f"{version}.json"


def read_facts(path: Path, library: Library) -> Facts:
    """Raises BadFileError. An entry point gets the keywords of the one that it is `like`."""
    try:
        data = json.loads(read_catalog_file(path))
        if data["format"] != FORMAT:
            raise BadFileError(path, 1, f"`format` must be {FORMAT}")
        calls: dict[str, Call] = {}
        for point in library.entry_points:
            if written := data["calls"].get(point.paths[0]):
                calls[point.paths[0]] = _call(written, calls.get(point.like or ""))
        flags = tuple(_flag(flag) for flag in data["flags"])
        return Facts(calls, flags, frozenset(data.get("other-flags", ())))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise BadFileError(path, line, "not a file that `catalog extract` wrote") from error


def _call(data: Mapping[str, Any], like: Call | None) -> Call:
    keywords = dict(like.keywords) if like else {}
    for name, keyword in data["keywords"].items():
        if not name.isidentifier():
            raise ValueError(name)
        keywords[name] = Keyword(
            required=keyword.get("required", False),
            default=keyword.get("default"),
            choices=tuple(keyword.get("choices", ())),
            bounds={name: keyword[name] + 0 for name in _RELATIONS if name in keyword},
        )
    positional = tuple(name for name in data["positional"] if name in keywords)
    return Call(positional, keywords, data["open"], data.get("exception", "TypeError"))


def _flag(data: dict[str, Any]) -> Flag:
    lists: dict[str, Any] = {key: tuple(data.get(key, ())) for key in ("names", "choices", "off")}
    return Flag(**data | lists)

"""What is taken for granted on the way through a library, from its assumptions.toml."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from willraise.catalog.tables import Problem

FILE_NAME = "assumptions.toml"


@dataclass(frozen=True)
class StandIn:
    """An expression that is evaluated in place of some functions, with their parameters."""

    functions: tuple[str, ...]
    result: ast.Module
    assuming: str | None
    """What must hold for that to be right. With none, it always is."""
    made_up: bool = False
    """Whether the result is only typical, so that a raise which it decides isn't reported."""


@dataclass(frozen=True)
class Placeholder:
    """A string to use for a parameter whose value isn't known."""

    functions: tuple[str, ...]
    parameters: tuple[str, ...]
    value: str
    assuming: str


@dataclass(frozen=True)
class Unchanged:
    """Methods that return their one argument, whatever unknown object a library calls them on."""

    package: str
    methods: tuple[str, ...]
    assuming: str


@dataclass
class Assumptions:
    """The content of every assumptions.toml."""

    unfollowed: dict[str, frozenset[str]] = field(default_factory=dict)
    stops: list[str] = field(default_factory=list)
    """Functions at which validation is over, so that nothing after them is evaluated."""
    stand_ins: list[StandIn] = field(default_factory=list)
    placeholders: list[Placeholder] = field(default_factory=list)
    unchanged: list[Unchanged] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def read_assumptions(folders: Iterable[Path]) -> Assumptions:
    """Reads the files in the catalog's folders. A bad file is left out, and noted."""
    import tomllib

    found = Assumptions()
    for folder in folders:
        for path in (*folder.glob(FILE_NAME), *sorted(folder.glob(f"*/{FILE_NAME}"))):
            try:
                _add(found, tomllib.loads(path.read_text(encoding="utf-8-sig")))
            except KeyError as error:
                found.problems.append(Problem(path, 1, f"the key {error} is missing"))
            except (OSError, ValueError, SyntaxError, TypeError) as error:
                found.problems.append(Problem(path, 1, str(error)))
    return found


def _add(found: Assumptions, data: dict[str, object]) -> None:
    stand_ins = [
        StandIn(_names(t["functions"]), ast.parse(t["result"]), t.get("assuming"), "made-up" in t)
        for t in _tables(data.get("stand-in", []))
    ]
    placeholders = [
        Placeholder(_names(t["functions"]), _names(t["parameters"]), t["value"], t["assuming"])
        for t in _tables(data.get("placeholder", []))
    ]
    stops, unfollowed = _names(data.get("stops", [])), _names(data.get("unfollowed", []))
    package = str(data["package"])
    unchanged = [
        Unchanged(package, _names(t["methods"]), t["assuming"])
        for t in _tables(data.get("unchanged", []))
    ]
    found.unchanged += unchanged
    found.unfollowed[package] = found.unfollowed.get(package, frozenset()).union(unfollowed)
    found.stops += stops
    found.stand_ins += stand_ins
    found.placeholders += placeholders


def _tables(value: object) -> list[dict[str, str]]:
    if not isinstance(value, list) or not all(isinstance(table, dict) for table in value):
        raise TypeError(f"expected an array of tables, not {value!r}")
    return value


def _names(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise TypeError(f"expected a list of names, not {value!r}")
    return tuple(value)

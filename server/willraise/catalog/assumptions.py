"""What is taken for granted on the way through a library, from its assumptions.toml."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from willraise.catalog.tables import BadFileError, Problem, TomlTable, read_catalog_file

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
    """A value to use for a parameter whose value isn't known."""

    functions: tuple[str, ...]
    parameters: tuple[str, ...]
    value: str | float
    assuming: str


@dataclass(frozen=True)
class Methods:
    """Methods of which something is assumed, whatever unknown object a library calls them on."""

    package: str
    methods: tuple[str, ...]
    assuming: str


@dataclass
class Assumptions:
    """The content of every assumptions.toml."""

    unfollowed: dict[str, frozenset[str]] = field(default_factory=dict)
    """For each library that has a file, the packages that aren't read on its behalf."""
    stops: list[str] = field(default_factory=list)
    """Functions at which validation is over, so that nothing after them is evaluated."""
    stand_ins: list[StandIn] = field(default_factory=list)
    placeholders: list[Placeholder] = field(default_factory=list)
    unchanged: list[Methods] = field(default_factory=list)
    """Those that return their one argument."""
    as_written: list[Methods] = field(default_factory=list)
    """Those that change only what the library's own methods of that name are seen to assign."""
    problems: list[Problem] = field(default_factory=list)


def read_assumptions(folders: Iterable[Path]) -> Assumptions:
    """Reads the files in the catalog's folders. A bad file is left out, and noted."""
    found = Assumptions()
    for folder in folders:
        for path in (*folder.glob(FILE_NAME), *sorted(folder.glob(f"*/{FILE_NAME}"))):
            try:
                _add(found, TomlTable.parse(path, read_catalog_file(path), needs_format=False))
            except BadFileError as error:
                found.problems.append(error.problem)
    return found


def _add(found: Assumptions, table: TomlTable) -> None:
    package = table.text("package")
    stops, unfollowed = table.texts("stops"), table.texts("unfollowed")
    stand_ins = [_stand_in(each) for each in table.tables("stand-in")]
    placeholders = [_placeholder(each) for each in table.tables("placeholder")]
    unchanged = [_methods(package, each) for each in table.tables("unchanged")]
    as_written = [_methods(package, each) for each in table.tables("as-written")]
    table.finish()
    found.unfollowed[package] = found.unfollowed.get(package, frozenset()).union(unfollowed)
    found.stops += stops
    found.stand_ins += stand_ins
    found.placeholders += placeholders
    found.unchanged += unchanged
    found.as_written += as_written


def _stand_in(table: TomlTable) -> StandIn:
    functions, assuming = table.texts("functions"), table.optional_text("assuming")
    made_up, result = table.flag("made-up"), table.text("result")
    table.finish(required=["functions"])
    try:
        return StandIn(functions, ast.parse(result), assuming, made_up)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        table.fail("result", f"must be Python: {getattr(error, 'msg', 'too complex')}")


def _placeholder(table: TomlTable) -> Placeholder:
    functions, parameters = table.texts("functions"), table.texts("parameters")
    value, assuming = table.value("value"), table.text("assuming")
    table.finish(required=["functions", "parameters"])
    if not isinstance(value, str | int | float):
        table.fail("value", "must be a string, a number, true or false")
    return Placeholder(functions, parameters, value, assuming)


def _methods(package: str, table: TomlTable) -> Methods:
    methods = Methods(package, table.texts("methods"), table.text("assuming"))
    table.finish(required=["methods"])
    return methods

"""Where launch commands lead, from each library's routes.toml."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from willraise.catalog.tables import BadFileError, Problem, TomlTable, read_catalog_file

_DOTTED = r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*"


@dataclass(frozen=True, slots=True)
class Route:
    """A function of a catalog's program, which the engine evaluates and nothing ever runs."""

    library: str
    """The name that the library is imported by."""
    program: Path
    function: str
    documented_in: tuple[str, ...] = ()
    """Modules whose attribute docstrings serve as the help of flags that have none."""
    model_options: tuple[str, ...] = ()
    """The destinations of the flags that name the model."""


@dataclass(slots=True)
class Routes:
    """All routes of a catalog. A later folder's route replaces an earlier one's."""

    commands: dict[tuple[str, ...], Route] = field(default_factory=dict)
    """By the first words of the command. Any Python interpreter goes by `python`."""
    calls: dict[str, Route] = field(default_factory=dict)
    """Stand-ins for library functions that do their work in another process."""
    parser_builders: set[str] = field(default_factory=set)
    """Functions that add the same arguments to any parser, and so are evaluated once."""
    entry_points: dict[str, tuple[str, ...]] = field(default_factory=dict)
    image_libraries: dict[str, str] = field(default_factory=dict)
    """For an image, the library whose version its tag gives."""
    problems: list[Problem] = field(default_factory=list)

    @classmethod
    def load(cls, folders: Iterable[Path]) -> Routes:
        routes = cls()
        for folder in folders:
            for path in sorted([*folder.glob("routes.toml"), *folder.glob("*/routes.toml")]):
                try:
                    routes._add(_read(path))
                except BadFileError as error:
                    routes.problems.append(error.problem)
        return routes

    def _add(self, other: Routes) -> None:
        self.commands.update(other.commands)
        self.calls.update(other.calls)
        self.parser_builders |= other.parser_builders
        self.entry_points.update(other.entry_points)
        self.image_libraries.update(other.image_libraries)


def _read(path: Path) -> Routes:
    table = TomlTable.parse(path, read_catalog_file(path))
    library, program = table.text("library"), path.parent / table.text("program")
    if not library.isidentifier():
        table.fail("library", "must be the name of a top-level package")
    if program.suffix != ".py" or not program.is_file():
        table.fail("program", "must name a Python file, relative to this one")
    routes = Routes(parser_builders=set(table.texts("parser-builders", _DOTTED, "dotted paths")))
    documented_in = table.texts("documented-in", _DOTTED, "module names")
    model_options = table.texts("model-options", r"\w+", "destinations")
    for each in table.tables("routes"):
        route = Route(library, program, each.text("function"), documented_in, model_options)
        commands = each.texts("commands", r"\S.*", "commands")
        calls = each.texts("calls", _DOTTED, "dotted paths")
        each.finish()
        if not commands and not calls:
            each.fail("commands", "is missing")
        routes.commands.update({tuple(command.split()): route for command in commands})
        routes.calls.update(dict.fromkeys(calls, route))
    for each in table.tables("images"):
        names, entry_point = each.texts("names"), each.texts("entry-point")
        each.finish()
        routes.entry_points.update(dict.fromkeys(names, entry_point))
        routes.image_libraries.update(dict.fromkeys(names, library))
    table.finish()
    return routes

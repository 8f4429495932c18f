"""Where launch commands lead, from each library's routes.toml."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path

from willraise.catalog.images import Image, Images
from willraise.catalog.libraries import EntryPoint
from willraise.catalog.reading import read_versions
from willraise.catalog.tables import BadFileError, Problem, TomlTable, read_catalog_file
from willraise.project.launch_settings import PassThrough, read_pass_through

_DOTTED = r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*"


@dataclass(frozen=True, slots=True)
class Route:
    """A function of a catalog's program, which the engine evaluates and nothing ever runs."""

    library: str
    """The name that the library is imported by."""
    program: Path
    function: str | None
    documented_in: tuple[str, ...] = ()
    """Modules whose attribute docstrings serve as the help of flags that have none."""
    model_options: tuple[str, ...] = ()
    """The destinations of the flags that name the model."""
    module: str | None = None
    """In place of `function`: one of the library's modules, which is run up to its parse."""
    entry_point: EntryPoint | None = None
    """In place of `function`: a callable that gets the flags as its keywords."""
    workers: Workers | None = None


@dataclass(frozen=True, slots=True)
class Workers:
    """A program that says what a library's workers do before they compute anything."""

    library: str
    program: Path
    started_by: tuple[str, ...]
    """The stops whose argument `parameter` they are started with."""
    parameter: str
    platform_methods: tuple[str, ...]
    """Those of an unknown object that the program answers for a stated machine."""
    later: tuple[tuple[str, str], ...]
    """Library functions, each with the program's that checks its call against started workers."""


@dataclass(frozen=True, slots=True)
class Endpoints:
    """A program that says how a library's server answers a request."""

    library: str
    program: Path
    port: int
    """The default."""
    paths: tuple[str, ...]
    signs: tuple[tuple[str, frozenset[str]], ...]
    """A path with keys that together show a body to be for it, wherever it is sent."""


@dataclass
class Routes:
    """All routes of a catalog. A later folder's route replaces an earlier one's."""

    commands: dict[tuple[str, ...], Route] = field(default_factory=dict)
    """By the first words of the command. Any Python interpreter goes by `python`."""
    calls: dict[str, Route] = field(default_factory=dict)
    """Stand-ins for library functions that do their work in another process."""
    workers: dict[str, Workers] = field(default_factory=dict)
    endpoints: dict[str, Endpoints] = field(default_factory=dict)
    """Both by library."""
    parser_builders: set[str] = field(default_factory=set)
    """Functions that add the same arguments to any parser, and so are evaluated once."""
    starters: set[str] = field(default_factory=set)
    """Functions that start the command which they get as a string."""
    images: Images = field(default_factory=Images)
    pass_through: list[PassThrough] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @classmethod
    def load(cls, folders: Iterable[Path]) -> Routes:
        routes = cls()
        readers = {"routes.toml": _read, "pass-through.toml": _read_pass_through}
        for folder, (name, read) in product(folders, readers.items()):
            for path in sorted([*folder.glob(name), *folder.glob(f"*/{name}")]):
                try:
                    routes._add(read(path))
                except BadFileError as error:
                    routes.problems.append(error.problem)
        return routes

    def _add(self, other: Routes) -> None:
        self.commands.update(other.commands)
        self.calls.update(other.calls)
        self.workers.update(other.workers)
        self.endpoints.update(other.endpoints)
        self.parser_builders |= other.parser_builders
        self.starters |= other.starters
        self.images.known += other.images.known
        self.pass_through += other.pass_through

    @cached_property
    def heads(self) -> re.Pattern[str]:
        """Finds the first words of a command in any text, quoted one by one or not."""
        between = r"""["']?(?:,\s*|[ \t]+|\s+-[ \t]+)["']?"""
        tails = [words[2:] if words[:2] == ("python", "-m") else words for words in self.commands]
        spelt = sorted((between.join(map(re.escape, words)) for words in tails), reverse=True)
        # Testing the first letter before all else halves the time of a search.
        initials = re.escape("".join(sorted({"".join(words)[:1] for words in tails})))
        start = rf"(?=[{initials}])(?<![\w.-])" if initials else "(?!)"
        return re.compile(rf"{start}(?:{'|'.join(spelt)})(?![\w.-])")


def _read(path: Path) -> Routes:
    table = TomlTable.parse(path, read_catalog_file(path))
    library, program = table.text("library"), _program(path, table)
    if not library.isidentifier():
        table.fail("library", "must be the name of a top-level package")
    routes = Routes(parser_builders=set(table.texts("parser-builders", _DOTTED, "dotted paths")))
    routes.starters = set(table.texts("starters", _DOTTED, "dotted paths"))
    documented_in = table.texts("documented-in", _DOTTED, "module names")
    model_options = table.texts("model-options", r"\w+", "destinations")
    for each in table.tables("workers"):
        routes.workers[library] = Workers(
            library,
            _program(path, each),
            each.texts("started-by", _DOTTED, "dotted paths"),
            each.text("parameter"),
            each.texts("platform-methods", r"\w+", "names"),
            tuple((name, str(function)) for name, function in each.mapping("later").items()),
        )
        each.finish()
    for each in table.tables("endpoints"):
        routes.endpoints[library] = _endpoints(library, _program(path, each), each)
    workers = routes.workers.get(library)
    for each in table.tables("routes"):
        module = next(iter(each.texts("module", _DOTTED, "a module's name")), None)
        function = None if module else each.text("function")
        route = Route(
            library, program, function, documented_in, model_options, module, None, workers
        )
        commands = each.texts("commands", r"\S.*", "commands")
        calls = each.texts("calls", _DOTTED, "dotted paths")
        each.finish()
        if not commands and not calls:
            each.fail("commands", "is missing")
        routes.commands.update({tuple(command.split()): route for command in commands})
        routes.calls.update(dict.fromkeys(calls, route))
    for each in table.tables("images"):
        names, entry_point = each.texts("names"), each.texts("entry-point")
        versions = read_versions(each)
        each.finish()
        routes.images.known += (Image(name, entry_point, library, versions) for name in names)
    table.finish()
    return routes


def _endpoints(library: str, program: Path, table: TomlTable) -> Endpoints:
    port, paths = table.value("port"), table.texts("paths", r"/\S*", "paths")
    signs = [each.split() for each in table.texts("signs", r"/\S*( \w+)+", "a path and its keys")]
    table.finish()
    if type(port) is not int:
        table.fail("port", "must be a number")
    return Endpoints(library, program, port, paths, tuple((s[0], frozenset(s[1:])) for s in signs))


def _program(path: Path, table: TomlTable) -> Path:
    program = path.parent / table.text("program")
    if program.suffix != ".py" or not program.is_file():
        table.fail("program", "must name a Python file, relative to this one")
    return program


def _read_pass_through(path: Path) -> Routes:
    table = TomlTable.parse(path, read_catalog_file(path))
    rules = table.items("pass-through")
    table.finish()
    try:
        return Routes(pass_through=list(read_pass_through(rules)))
    except ValueError as error:
        table.fail("pass-through", f"must be {error}")

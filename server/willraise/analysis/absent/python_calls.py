"""Stands in for a library that is not there, when the engine calls it or imports from it."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial

from willraise.analysis.absent.conditions import Given
from willraise.analysis.absent.mistakes import (
    CandidateRelease,
    CatalogMistake,
    Releases,
    condition_mistakes,
    value_mistakes,
)
from willraise.base.findings import Kind
from willraise.catalog import Catalog, Entry, Evidence
from willraise.catalog.facts import POSITIONAL_LIMIT, Call
from willraise.catalog.libraries import EntryPoint
from willraise.engine.interpreter import calls, snippets
from willraise.engine.loading import modules
from willraise.engine.values import containers, module_files
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import foreign_class, host_class, model_class
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import (
    OPEN,
    Builtin,
    Class,
    Const,
    Instance,
    Many,
    Maybe,
    Table,
    Unknown,
    Value,
    plain,
    string_of,
)
from willraise.engine.values.origins import DEFAULTED, NO_DEPS, Assumption, Deps
from willraise.engine.values.raising import error
from willraise.engine.values.run import Run
from willraise.sources import Sources

_REMEMBERED = "_willraise_given_"
Finder = Callable[[CandidateRelease], Iterable[CatalogMistake]]


class MissingLibraries:
    """The engine's `Missing`. What it raises has a `Mistake` as its `detail`."""

    def __init__(self, sources: Sources, catalog: Catalog) -> None:
        self._sources = sources
        self._catalog = catalog
        self._libraries: dict[str, _Library] = {}

    def call(self, run: Run, callee: Unknown, arguments: Arguments) -> Value | None:
        """Raises if the catalog says so. The result is None if the call is to stay unknown."""
        path = callee.name or ""
        if "." not in path:
            return self._call_unimported(run, callee, arguments)
        library = self._missing(run, path.partition(".")[0])
        return library.call(run, path, arguments) if library else None

    def imported(self, run: Run, path: str) -> None:
        """Raises if the catalog says that a missing library has no such module or name."""
        if library := self._missing(run, path.partition(".")[0]):
            library.imported(run, path)

    def forget(self) -> None:
        """Looks again for the libraries and their pinned versions."""
        self._libraries = {}

    def distributions(self) -> Iterator[str]:
        """Those that the catalog can stand in for."""
        yield from map(self._catalog.distribution_of, self._names)

    @cached_property
    def _names(self) -> set[str]:
        return {*self._catalog.libraries, *(each.library for each in self._catalog.own_entries)}

    @cached_property
    def _unimported(self) -> dict[str, list[str]]:
        symbols: dict[str, list[str]] = {}
        for entry in self._catalog.entries:
            names = [(symbol.rpartition(".")[2], symbol) for symbol in entry.symbols]
            for name, symbol in [*names, *entry.aliases.items()] if entry.unimported else ():
                symbols.setdefault(name, []).append(symbol)
        return symbols

    def _missing(self, run: Run, name: str) -> _Library | None:
        if name not in self._names:
            return None
        module = self._sources.find(name, run.frame.module.file)
        if module is not None and (module.path is not None or module.compiled):
            return None
        if name not in self._libraries:
            wanted = self._sources.wanted(self._catalog.distribution_of(name))
            releases = Releases(self._catalog, name, wanted.pin if wanted else None, wanted)
            self._libraries[name] = _Library(self._catalog, name, releases)
        return self._libraries[name]

    def _call_unimported(self, run: Run, callee: Unknown, arguments: Arguments) -> Value | None:
        if callee.why != "not defined" or not run.frame.module.users:
            return None
        symbols = self._unimported.get(callee.name or "", ())
        if not symbols:
            return None
        # In a snippet, `...` stands for the arguments that are left out.
        gaps = [i for i, arg in enumerate(arguments.args) if getattr(arg, "value", None) is ...]
        if gaps:
            arguments = arguments.with_args(arguments.args[: gaps[0]])
            arguments.more = (Many(Unknown(why="left out of a snippet")),)
        name = symbols[0].partition(".")[0]
        if library := self._missing(run, name):
            return library.call(run, symbols[0], arguments)
        for real in (modules.resolve(run, symbol) for symbol in symbols):
            if type(real) is not Unknown:
                if run.assume(Assumption(f"{callee.name} is meant to come from {name}")) is None:
                    return None
                return calls.call(run, real, arguments)
        return None


class _Library:
    def __init__(self, catalog: Catalog, name: str, releases: Releases) -> None:
        self._catalog = catalog
        self._name = name
        self._releases = releases
        points = releases.library.entry_points if releases.library else ()
        self._points = {path: point for point in points for path in point.paths}
        self._takers = {path for point in points for path in point.passed_to}
        self._classes: dict[Class, EntryPoint] = {}

    def call(self, run: Run, path: str, arguments: Arguments) -> Value | None:
        if path in self._takers:
            self._check_instance(run, arguments.get(0, "engine_args"))
            return None
        point = self._points.get(path) or self._point_of_entries(path)
        # A method that is called through its class has an argument more than its facts say.
        if point is None or path.rpartition(".")[0] in self._points:
            return None
        if point.unless and (arguments.more_keywords or point.unless in arguments.keywords):
            return None
        given = self._given(point, arguments)
        self._report(run, partial(self._in_call, run, point, arguments, given), given, arguments)
        if not point.checked_in:
            self._check_parts(run, point, given)
        run.doubts += 1
        if point.checked_in:
            return self._instance(run, point, given)
        if any(other.startswith(f"{point.paths[0]}.") for other in self._points):
            # The name lets calls of its methods come back here.
            return module_files.external(f"{point.paths[0]}()", native=False)
        return None

    def imported(self, run: Run, path: str) -> None:
        def find(release: CandidateRelease) -> Iterator[CatalogMistake]:
            entry = self._catalog.match(Evidence(self._name, Kind.MISSING_IMPORT, option=path))
            if entry and release.has(entry):
                yield CatalogMistake(Kind.MISSING_IMPORT, entry.exception, entry.title, path, entry)

        self._report(run, find, Given({}), Arguments([]))

    def _point_of_entries(self, path: str) -> EntryPoint | None:
        """An entry point for a symbol that only entries name, by any path to it."""
        if "()" in path:
            return self._points.get(path.replace("()", ""))
        package, _, name = path.rpartition(".")
        for entry in self._catalog.entries_of(self._name):
            for symbol in entry.symbols:
                is_named = symbol.endswith(f".{name}") or entry.aliases.get(name) == symbol
                is_below = f"{package}.".startswith(f"{symbol.rpartition('.')[0]}.")
                if symbol == path or (entry.unimported and is_named and is_below):
                    return self._points.get(symbol) or EntryPoint((symbol,))
        return None

    def _entries(self, point: EntryPoint) -> list[Entry]:
        like = self._points.get(point.like or "")
        paths = {*point.paths, *(like.paths if like else ())}
        entries = self._catalog.entries_of(self._name)
        return [entry for entry in entries if not paths.isdisjoint(entry.symbols)]

    def _given(self, point: EntryPoint, arguments: Arguments) -> Given:
        call = self._releases.each[-1].facts.calls.get(point.paths[0])
        declared = (entry.parameters for entry in self._entries(point) if entry.parameters)
        positional = call.positional if call else next(declared, ())
        values = dict(zip(positional, arguments.args, strict=False))
        if arguments.more:
            values |= {name: Maybe(Unknown()) for name in positional if name not in values}
        is_open = arguments.more_keywords or bool(call and len(arguments.args) > len(positional))
        library = self._releases.library
        checkpoint = library.checkpoint if library else None
        return Given(values | arguments.keywords, is_open, checkpoint=checkpoint)

    def _in_call(
        self,
        run: Run,
        point: EntryPoint,
        arguments: Arguments,
        given: Given,
        release: CandidateRelease,
    ) -> Iterator[CatalogMistake]:
        call = release.facts.calls.get(point.paths[0])
        name = point.paths[0].rpartition(".")[2]
        wrong, recorded = False, _recorded_keywords(release, point)
        known = recorded or (call.keywords if call else ())
        for keyword in arguments.keywords:
            if given.certain(keyword) is None or keyword in known:
                continue
            entries = [each for each in self._entries(point) if keyword in each.unknown]
            entry = next((each for each in entries if not each.when and release.has(each)), None)
            if entry or recorded or (call and release.is_supported and not call.open):
                wrong = True
                yield CatalogMistake(
                    Kind.UNKNOWN_ARGUMENT,
                    call.exception if call else entries[0].exception if entries else "TypeError",
                    f"{name}() got an unexpected keyword argument {keyword!r}",
                    keyword,
                    next(iter(entries), None) or self._entry_of_keyword(keyword),
                    tuple(known),
                )
        if call and release.is_supported and not wrong:
            yield from _binding_mistakes(name, call, arguments, given)
        elif call is None and not given.is_open:
            for entry in filter(release.has, self._entries(point)):
                yield from (_missing(name, p) for p in entry.parameters if p not in given.values)
        if not point.checked_in:
            yield from self._in_values(run, point, given, release)

    def _entry_of_keyword(self, keyword: str) -> Entry | None:
        entry = self._catalog.match(Evidence(self._name, Kind.UNKNOWN_ARGUMENT, option=keyword))
        return entry if entry and not entry.symbols else None

    def _in_values(
        self, run: Run, point: EntryPoint, given: Given, release: CandidateRelease
    ) -> Iterator[CatalogMistake]:
        call = release.facts.calls.get(point.paths[0])
        keywords = call.keywords if call else {}
        entries = self._entries(point)
        given = replace(given, defaults={name: each.default for name, each in keywords.items()})
        yield from condition_mistakes(run, self._releases.applicable(release, entries), given)
        if call and release.is_supported:
            yield from value_mistakes(call, entries, given)

    def _check_parts(self, run: Run, point: EntryPoint, given: Given) -> None:
        like = self._points.get(point.like or "")
        for option, path in {**(like.parts if like else {}), **point.parts}.items():
            table, part = given.certain(option), self._points.get(path)
            if type(table) is not Table or table.kind is not dict or part is None:
                continue
            arguments = Arguments([])
            for key, value, is_certain in table.entries.values():
                if (name := string_of(key)) is None:
                    arguments.more_keywords = True
                else:
                    name = name.replace("-", "_")
                    arguments.keywords[name] = value if is_certain else Maybe(value)
                    arguments.key_deps[name] = key.deps
            self.call(run, path, arguments)

    def _instance(self, run: Run, point: EntryPoint, given: Given) -> Instance:
        """An object that remembers its options, until they are assigned to or it escapes.

        Reading one gives an unknown, since the real constructor may have rewritten it.
        """
        cls = next((cls for cls, each in self._classes.items() if each is point), None)
        if cls is None:
            check = Builtin("check", self._check_method, method=True)
            base = foreign_class(module_files.external(point.paths[0], native=False))
            cls = model_class(point.paths[0], dict.fromkeys(point.checked_in, check), base)
            cls.mro = (cls, *base.mro)
            # With a scope it counts as written in Python, so an unknown method may change it.
            cls.scope = Frame(None, snippets.snippet_module("<catalog>"), None, {})
            self._classes[cls] = point
        instance = Instance(run.state, cls)
        for name, value in given.values.items():
            is_immutable = type(plain(value)) is Const
            instance.slots[_REMEMBERED + name] = value if is_immutable else Unknown()
        if given.is_open:
            instance.slots[OPEN] = Const(True)
        return instance

    def _check_method(self, run: Run, arguments: Arguments) -> Value:
        self._check_instance(run, arguments.get(0))
        run.doubts += 1
        return Unknown(why="the library is not there")

    def _check_instance(self, run: Run, instance: Value | None) -> None:
        if type(instance) is not Instance or instance.cls not in self._classes:
            return
        point, library = self._classes[instance.cls], self._releases.library
        # An attribute that was assigned comes last, and so replaces what was remembered.
        names = sorted(instance.slots, key=lambda name: not name.startswith(_REMEMBERED))
        values = {n.removeprefix(_REMEMBERED): instance.slots[n] for n in names if n.isidentifier()}
        checkpoint = library.checkpoint if library else None
        given = Given(values, OPEN in instance.slots, checkpoint=checkpoint)
        self._report(run, partial(self._in_values, run, point, given), given, Arguments([]))
        self._check_parts(run, point, given)

    def _report(self, run: Run, find: Finder, given: Given, arguments: Arguments) -> None:
        if run.strict:
            return
        for mistake in self._releases.judge(find)[:1]:
            # A hint must not send evaluation into a handler that may never run.
            if mistake.is_hint and run.catches:
                return
            deps = _blamed_deps(mistake, given, arguments)
            deps |= run.assume(Assumption(self._releases.assumption)) or NO_DEPS
            raised = error(run, _exception_class(mistake.exception), mistake.message, deps)
            raised.detail, raised.kind, raised.subject = mistake, mistake.kind, mistake.option
            if mistake.kind is Kind.UNKNOWN_ARGUMENT:
                raised.candidates = tuple(map(str, mistake.accepted))
            raise raised


def _recorded_keywords(release: CandidateRelease, point: EntryPoint) -> list[str]:
    tables = release.interface.keywords if release.interface else {}
    paths = (point.paths[0], *filter(None, [point.like]))
    return (
        sorted({n for p in paths for n in tables.get(p, ())}) if tables.keys() >= {*paths} else []
    )


def _binding_mistakes(
    name: str, call: Call, arguments: Arguments, given: Given
) -> Iterator[CatalogMistake]:
    most = len(call.positional)
    if len(arguments.args) > most and most < POSITIONAL_LIMIT and not call.open:
        message = f"{name}() takes {most} positional arguments, not {len(arguments.args)}"
        yield CatalogMistake(Kind.UNKNOWN_ARGUMENT, call.exception, message)
        return
    for keyword, facts in call.keywords.items() if not given.is_open else ():
        if facts.required and keyword not in given.values:
            yield _missing(name, keyword, call.exception)


def _missing(name: str, keyword: str, exception: str = "TypeError") -> CatalogMistake:
    message = f"{name}() is missing the required argument {keyword!r}"
    return CatalogMistake(Kind.MISSING_ARGUMENT, exception, message, keyword)


def _blamed_deps(mistake: CatalogMistake, given: Given, arguments: Arguments) -> Deps:
    if mistake.kind is Kind.UNKNOWN_ARGUMENT:
        if mistake.option is None:
            return arguments.args[-1].deps if arguments.args else NO_DEPS
        return arguments.name_deps(mistake.option)
    value = given.values.get(mistake.option or "")
    return DEFAULTED if value is None else containers.deep_deps(plain(value))


def _exception_class(name: str) -> Class:
    host = vars(builtins).get(name)
    if isinstance(host, type) and issubclass(host, BaseException):
        return host_class(host)
    # A library's own class may well be a ValueError, so a handler of those keeps us silent.
    return model_class(f"catalog.{name}", {}, host_class(ValueError), complete=True)

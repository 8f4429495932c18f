"""What every release of a library accepts, from its releases.json."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from willraise.catalog.facts import Flag
from willraise.catalog.libraries import Library
from willraise.catalog.tables import FORMAT, BadFileError, read_catalog_file

_Releases = frozenset[str]
_TO = " to "


@dataclass(frozen=True, slots=True)
class Interface:
    """What one release accepts."""

    flags: frozenset[Flag] = frozenset()
    """Those of its server."""
    other_flags: frozenset[str] = frozenset()
    """Those that only its other commands have."""
    keywords: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """By entry point. One that takes any keyword is left out."""
    architectures: frozenset[str] = frozenset()
    """Those of the models that it serves."""


@dataclass(frozen=True)
class History:
    """Each name with the releases that have it."""

    releases: tuple[str, ...] = ()
    """Oldest first."""
    flags: Mapping[Flag, _Releases] = field(default_factory=dict)
    """The server's, without their choices."""
    choices: Mapping[Flag, Mapping[str, _Releases]] = field(default_factory=dict)
    other_flags: Mapping[str, _Releases] = field(default_factory=dict)
    keywords: Mapping[str, Mapping[str, _Releases]] = field(default_factory=dict)
    architectures: Mapping[str, _Releases] = field(default_factory=dict)

    @classmethod
    def of(cls, interfaces: Mapping[str, Interface]) -> History:
        """From what each release accepts, in the releases' order."""
        flags: Any = defaultdict(frozenset)
        others: Any = defaultdict(frozenset)
        models: Any = defaultdict(frozenset)
        choices: Any = defaultdict(lambda: defaultdict(frozenset))
        keywords: Any = defaultdict(lambda: defaultdict(frozenset))
        for version, each in interfaces.items():
            for flag in each.flags:
                bare = replace(flag, choices=())
                flags[bare] |= {version}
                for choice in flag.choices:
                    choices[bare][choice] |= {version}
            for name in each.other_flags:
                others[name] |= {version}
            for path, name in ((p, n) for p, names in each.keywords.items() for n in names):
                keywords[path][name] |= {version}
            for name in each.architectures:
                models[name] |= {version}
        return cls(tuple(interfaces), *map(dict, (flags, choices, others, keywords, models)))

    def interface(self, version: str) -> Interface | None:
        """None for a release that isn't recorded."""

        def present(table: Mapping[Any, _Releases]) -> frozenset[Any]:
            return frozenset(key for key, releases in table.items() if version in releases)

        if version not in self.releases:
            return None
        flags = (
            replace(flag, choices=tuple(sorted(present(self.choices.get(flag, {})))))
            for flag in present(self.flags)
        )
        keywords = {path: present(table) for path, table in self.keywords.items()}
        closed = {path: names for path, names in keywords.items() if names}
        others, models = present(self.other_flags), present(self.architectures)
        return Interface(frozenset(flags), others, closed, models)

    @cached_property
    def server_flags(self) -> Mapping[str, _Releases]:
        """By name."""
        names: dict[str, _Releases] = defaultdict(frozenset)
        for flag, releases in self.flags.items():
            for name in flag.names:
                names[name] |= releases
        return dict(names)

    @cached_property
    def all_flags(self) -> Mapping[str, _Releases]:
        """Those of any of its commands, by name."""
        own, others = self.server_flags, self.other_flags
        return {n: own.get(n, frozenset()) | others.get(n, frozenset()) for n in {**own, **others}}

    @cached_property
    def names(self) -> frozenset[str]:
        """Every keyword, and every flag of the server spelt as one."""
        flags = (name.lstrip("-").replace("-", "_") for name in self.server_flags)
        return frozenset(flags).union(*self.keywords.values())

    def accepting(self, written: str, *, of_server: bool = False) -> _Releases:
        """The releases in which a flag, as it is written, names one or abbreviates one."""
        known = self.server_flags if of_server else self.all_flags
        name = written.partition("=")[0].partition(".")[0]
        spellings = (name, name.replace("_", "-"))
        if exact := [known[each] for each in spellings if each in known]:
            return frozenset().union(*exact)
        return frozenset().union(*(known[each] for each in known if each.startswith(spellings)))

    def choosing(self, name: str, value: str) -> _Releases:
        """The releases that list a value among a flag's choices."""
        tables = (table for flag, table in self.choices.items() if name in flag.names)
        return frozenset().union(*(table.get(value, frozenset()) for table in tables))

    def described(self, releases: Iterable[str]) -> str:
        """Such as "0.8.0 to 0.9.2, 0.11.0"."""
        members = set(releases)
        runs = (list(run) for has, run in groupby(self.releases, members.__contains__) if has)
        return ", ".join(_TO.join(dict.fromkeys((run[0], run[-1]))) for run in runs)


def history_path(library: Library) -> Path:
    """Where a library's history is kept."""
    return library.folder / "releases.json"


def read_history(path: Path) -> History:
    """Raises BadFileError."""
    try:
        data = json.loads(read_catalog_file(path))
        if data["format"] != FORMAT:
            raise BadFileError(path, 1, f"`format` must be {FORMAT}")
        return _decoded(data)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise BadFileError(path, line, "not a file that `catalog releases` wrote") from error


def _decoded(data: Mapping[str, Any]) -> History:
    releases, ranges = tuple(data["releases"]), dict[str, _Releases]()

    def members(text: str) -> _Releases:
        if text not in ranges:
            runs = (run.split(_TO) for run in text.split(", "))
            ends = ((releases.index(run[0]), releases.index(run[-1])) for run in runs)
            ranges[text] = frozenset(each for a, b in ends for each in releases[a : b + 1])
        return ranges[text]

    def by_name(table: Mapping[str, list[str]]) -> dict[str, _Releases]:
        return {name: members(text) for text, names in table.items() for name in names}

    flags = {
        Flag(tuple(row["names"]), row["dest"], row.get("nargs"), row.get("type")): row
        for row in data["flags"]
    }
    return History(
        releases,
        {flag: members(row["in"]) for flag, row in flags.items()},
        {flag: by_name(row["choices"]) for flag, row in flags.items() if "choices" in row},
        by_name(data["other-flags"]),
        {path: by_name(table) for path, table in data["keywords"].items()},
        by_name(data.get("architectures", {})),
    )


def encoded(history: History) -> str:
    """The file's text, with a line for each flag and for each range of releases."""

    def by_range(table: Mapping[str, _Releases]) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in sorted(table):
            names[history.described(table[name])].append(name)
        return dict(sorted(names.items()))

    def lines(table: Mapping[str, _Releases]) -> str:
        rows = (json.dumps({text: names})[1:-1] for text, names in by_range(table).items())
        return "{\n" + ",\n".join(rows) + "\n}"

    def row(flag: Flag) -> str:
        fields = {"names": flag.names, "dest": flag.dest, "nargs": flag.nargs, "type": flag.type}
        choices = by_range(history.choices.get(flag, {})) or None
        whole = {**fields, "in": history.described(history.flags[flag]), "choices": choices}
        return json.dumps({key: value for key, value in whole.items() if value is not None})

    flags = ",\n".join(sorted(map(row, history.flags)))
    points = sorted(history.keywords)
    keywords = ",\n".join(f'"{path}": {lines(history.keywords[path])}' for path in points)
    return (
        f'{{\n"format": {FORMAT},\n"releases": {json.dumps(history.releases)},\n'
        f'"flags": [\n{flags}\n],\n"other-flags": {lines(history.other_flags)},\n'
        f'"keywords": {{\n{keywords}\n}},\n"architectures": {lines(history.architectures)}\n}}\n'
    )

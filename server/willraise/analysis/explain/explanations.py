"""Explains an error message or a log, from the library's source and from the catalog."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from willraise.analysis.explain.logs import LoggedError, read_errors
from willraise.analysis.explain.sites import RaiseSite, find_sites, package_of, sites_in
from willraise.base.findings import Kind
from willraise.catalog import Catalog, Entry, Evidence
from willraise.catalog.facts import Facts
from willraise.sources import Sources

_ERRORS_TRIED = 5
_GUARD_LINES = 24
_RELATED = 4
_KEYWORD = re.compile(r"(?:([\w.]+)\(\) got an u|U)nexpected keyword argument '(\w+)'")
_FLAGS = re.compile(r"(?:unrecognized arguments|ambiguous option): (.*)")
_IMPORT = re.compile(r"cannot import name '(\w+)' from '([\w.]+)'|No module named '([\w.]+)'")
_FLAG = re.compile(r"--[\w-]+")


@dataclass(frozen=True)
class Explanation:
    """What is known of one error."""

    error: LoggedError
    sites: tuple[RaiseSite, ...] = ()
    """The likeliest first; the others have the same message."""
    guard: str | None = None
    accepted: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    """The public keywords and flags that lead there."""
    entry: Entry | None = None
    related: tuple[Entry, ...] = ()
    neighbours: tuple[RaiseSite, ...] = ()
    """Other checks of the same values in the same function."""


def explain(
    sources: Sources, catalog: Catalog, log: str, packages: Sequence[str] = ()
) -> Explanation | None:
    """The first error in the log that has an entry, else the first that has a raise site."""
    distinct = {error.message: error for error in read_errors(log) if not error.handled}
    errors = list(distinct.values())[:_ERRORS_TRIED] or read_errors(log)[-1:]
    fallback = None
    for error in errors:
        explanation = _explain(sources, catalog, error, _libraries(catalog, error, log, packages))
        if explanation.entry:
            return explanation
        if fallback is None and (explanation.sites or explanation.accepted):
            fallback = explanation
    return fallback


def _libraries(catalog: Catalog, error: LoggedError, log: str, asked: Sequence[str]) -> list[str]:
    """Where the error may come from. Catalogued libraries that the log names rule out the rest."""
    known = dict.fromkeys([*catalog.libraries, *(entry.library for entry in catalog.own_entries)])
    named = [name for name in known if re.search(rf"\b{name}[./ :]", log)]
    in_frames = filter(None, map(package_of, reversed(error.frames)))
    return list(dict.fromkeys([*asked, *in_frames, *(named or ([] if asked else known))]))[:6]


def _explain(
    sources: Sources, catalog: Catalog, error: LoggedError, libraries: list[str]
) -> Explanation:
    # Of two libraries with the same message, the installed one is the likelier.
    libraries.sort(key=lambda name: sources.find(name) is None)
    unknown = list(_unknown_names(error.message))
    sites = find_sites(sources, [] if unknown else libraries, error)
    evidence = list(_evidence(sources, error, libraries, sites, unknown))
    entry = next(filter(None, map(catalog.match, evidence)), None)
    if entry:
        sites.sort(key=lambda site: _rank_in(entry, site))
    site = sites[0] if sites else None
    library = entry.library if entry else evidence[0].library if evidence else ""
    facts = _facts(sources, catalog, library)
    names = _names_in(site.condition) if site and site.condition else []
    mentioned = set(_FLAG.findall(error.message)) if not unknown else set()
    destinations = [flag.dest for flag in facts.flags if not mentioned.isdisjoint(flag.names)]
    names = list(dict.fromkeys([*names, *destinations]))
    if entry and entry.options:
        names = [n for n in entry.options if n in names or n in error.message] or [*entry.options]
    accepted = _accepted_by(sources, site) if site else ()
    return Explanation(
        error=error,
        sites=tuple(sites),
        guard=_guard_text(sources, site) if site else None,
        accepted=accepted or (_choices(facts, names[0]) if len(names) == 1 else ()),
        options=tuple(_public_options(facts, names, site, entry)),
        entry=entry,
        related=tuple(_related(catalog, library, entry, names)),
        neighbours=tuple(_neighbours(sources, site, names))[:_RELATED] if site else (),
    )


def _unknown_names(message: str) -> Iterator[tuple[Kind, str, tuple[str, ...]]]:
    if keyword := _KEYWORD.search(message):
        yield Kind.UNKNOWN_ARGUMENT, keyword[2], (keyword[1],) if keyword[1] else ()
    elif flags := _FLAGS.search(message):
        words = flags[1].partition(" could match")[0].split()
        yield from ((Kind.UNKNOWN_ARGUMENT, word, ()) for word in words if word.startswith("--"))
    elif missing := _IMPORT.search(message):
        yield Kind.MISSING_IMPORT, missing[3] or f"{missing[2]}.{missing[1]}", ()


def _evidence(
    sources: Sources,
    error: LoggedError,
    libraries: list[str],
    sites: list[RaiseSite],
    unknown: list[tuple[Kind, str, tuple[str, ...]]],
) -> Iterator[Evidence]:
    for site in sites:
        module = sources.identify(site.path).name
        yield Evidence(module.partition(".")[0], None, error.message, module, site.function)
    for library in libraries:
        for kind, option, callees in unknown:
            yield Evidence(library, kind, error.message, callees=callees, option=option)
    for library in libraries if not sites else ():
        yield Evidence(library, None, error.message)


def _rank_in(entry: Entry, site: RaiseSite) -> int:
    functions = [each.function for each in entry.sites]
    return functions.index(site.function) if site.function in functions else len(functions)


def _facts(sources: Sources, catalog: Catalog, name: str) -> Facts:
    library = catalog.libraries.get(name)
    if library is None or not library.releases:
        return Facts()
    version = sources.version(library.distribution) or sources.pinned(library.distribution)
    return catalog.facts(library, version if version in library.releases else library.releases[-1])


def _names_in(condition: ast.expr) -> list[str]:
    names = (
        node.attr if isinstance(node, ast.Attribute) else node.id
        for node in ast.walk(condition)
        if isinstance(node, ast.Name | ast.Attribute)
    )
    return [name for name in dict.fromkeys(names) if name not in ("self", "cls")]


def _public_options(
    facts: Facts, names: list[str], site: RaiseSite | None, entry: Entry | None
) -> Iterator[str]:
    scope = site.scopes[-1] if site and site.scopes else None
    arguments = ast.walk(scope.args) if isinstance(scope, ast.FunctionDef) else ()
    parameters = {node.arg for node in arguments if isinstance(node, ast.arg)}
    owner = site.function.partition(".")[0] if site else ""
    for name in names:
        takers = [path for path, call in facts.calls.items() if name in call.keywords]
        own = [path for path in takers if path.endswith(f".{owner}")]
        # Entry points that share all their keywords are ways into the same checks.
        named = [facts.calls[path] for path in takers if entry and path in entry.symbols]
        own = own or [
            path
            for path in takers
            if any(call.keywords.keys() <= facts.calls[path].keywords.keys() for call in named)
        ]
        yield from (f"{path.rpartition('.')[2]}({name}=...)" for path in own or takers)
        yield from (flag.names[0] for flag in facts.flags if flag.dest == name and flag.names)
        if site and not takers and name in parameters:
            yield f"{site.function.removesuffix('.__init__')}({name}=...)"


def _choices(facts: Facts, name: str) -> tuple[str, ...]:
    flags = (flag.choices for flag in facts.flags if flag.dest == name)
    keywords = (
        call.keywords[name].choices for call in facts.calls.values() if name in call.keywords
    )
    return tuple(map(repr, next(filter(None, (*flags, *keywords)), ())))


def _guard_text(sources: Sources, site: RaiseSite) -> str:
    parsed = sources.parse(site.path)
    first, last = site.guard.lineno, site.node.end_lineno or site.node.lineno
    numbers = range(max(first, last - _GUARD_LINES), last + 1)
    return textwrap.dedent("\n".join(parsed.lines.line(n) for n in numbers)) if parsed else ""


def _accepted_by(sources: Sources, site: RaiseSite) -> tuple[str, ...]:
    """The collection in a test of membership that the value failed."""
    body = site.guard.body if isinstance(site.guard, ast.If) else []
    is_in_body = any(site.node in ast.walk(statement) for statement in body)
    failed = ast.NotIn if is_in_body else ast.In
    parsed = sources.parse(site.path)
    for node in ast.walk(site.condition) if site.condition and parsed else ():
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], failed):
            scopes: list[ast.AST] = [*reversed(site.scopes), *([parsed.tree] if parsed else [])]
            return tuple(map(repr, _members(node.comparators[0], scopes, 0)))
    return ()


def _members(node: ast.expr, scopes: list[ast.AST], depth: int) -> list[object]:
    match node:
        case ast.Tuple(items) | ast.List(items) | ast.Set(items) | ast.Dict(items):
            values = [item.value for item in items if isinstance(item, ast.Constant)]
            return [*values] if len(values) == len(items) else []
        case ast.Subscript(ast.Name("Literal"), inner):
            return _members(inner, scopes, depth)
        case ast.Call(ast.Name("get_args" | "frozenset" | "set" | "tuple" | "list"), [inner]):
            return _members(inner, scopes, depth)
        case ast.Name(name) | ast.Attribute(ast.Name("self" | "cls"), name) if depth < 3:
            found = next((nodes for scope in scopes if (nodes := _assigned(name, scope))), [])
            return _members(found[0], scopes, depth + 1) if len(found) == 1 else []
    return []


def _assigned(name: str, scope: ast.AST) -> list[ast.expr]:
    is_function = isinstance(scope, ast.FunctionDef | ast.AsyncFunctionDef)
    values = []
    for node in ast.walk(scope) if is_function else ast.iter_child_nodes(scope):
        match node:
            case (
                ast.Assign([ast.Name(bound)], value)
                | ast.AnnAssign(ast.Name(bound), _, ast.expr() as value)
                | ast.AugAssign(ast.Name(bound), _, value)
            ) if bound == name:
                values.append(value)
    return values


def _related(
    catalog: Catalog, library: str, entry: Entry | None, names: list[str]
) -> Iterator[Entry]:
    if entry:
        return filter(None, map(catalog.entry, entry.related))
    others = [each for each in catalog.entries_of(library) if set(each.options) & set(names)]
    return iter(others[:_RELATED])


def _neighbours(sources: Sources, site: RaiseSite, names: list[str]) -> Iterator[RaiseSite]:
    for other in sites_in(sources, site.path):
        if other.node is site.node or other.function != site.function or not other.condition:
            continue
        if other.template.strip("{}") and set(_names_in(other.condition)) & set(names):
            yield other

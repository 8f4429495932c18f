"""The coverage of the calls that a Python file makes into catalogued libraries."""

from __future__ import annotations

import ast
from collections.abc import Container, Iterator
from dataclasses import dataclass

from willraise.base.findings import Coverage, MissingSource, Span, Status
from willraise.catalog import Catalog
from willraise.engine.checking.checker import Checker
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.kinds import Bound, Class, Function, Maybe, Unknown, Value
from willraise.engine.values.origins import written
from willraise.engine.values.run import Run
from willraise.sources import Parsed
from willraise.sources.parsing.walking import first_line

MAX_NAMED = 3

_UNREACHED = (
    "no path that is followed gets here with this release; check it with the release that it is for"
)
_UNRESOLVED = "what is called couldn't be worked out; import it from the module that defines it"
_GIVEN_UP = "the library's code was followed only part of the way; a run is the surest test"
_PASS_THEM = "values are followed from callers in this file, and from launch commands"


@dataclass(frozen=True, slots=True)
class _Seen:
    library: str
    is_read: bool
    unknown: tuple[str, ...]
    is_open: bool
    given_up: set[ast.AST]
    finished: Container[ast.AST]


class CallLog:
    """An observer that notes what is known at each such call."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.keys: set[Span] = set()
        """Where the keys are written of the dicts that are spread into such calls."""
        self._seen: dict[tuple[int, int, int], tuple[ast.Call, _Seen | None]] = {}

    def __call__(self, run: Run, node: ast.Call, callee: Value, arguments: Arguments) -> None:
        library, checker, seen = _package_of(callee), run.checker, None
        if library in self._catalog.libraries and isinstance(checker, Checker):
            given = (*enumerate(arguments.args, 1), *arguments.keywords.items())
            unknown = tuple(
                f"`{key}`" if isinstance(key, str) else f"argument {key}"
                for key, value in given
                if type(value) in (Unknown, Maybe)
            )
            self.keys.update(o.span for deps in arguments.key_deps.values() for o in written(deps))
            is_read, is_open = type(callee) is not Unknown, not arguments.exact
            seen = _Seen(library, is_read, unknown, is_open, checker.given_up, checker.finished)
        if seen or _place(node) not in self._seen:
            self._seen[_place(node)] = (node, seen)

    def coverage(self, parsed: Parsed, missing: tuple[MissingSource, ...]) -> Iterator[Coverage]:
        """Once the file has been checked. `missing` are the libraries that had no source."""
        named = _calls_by_import(parsed, self._catalog)
        calls = {_place(node): node for node in named}
        calls |= {place: node for place, (node, seen) in self._seen.items() if seen}
        for place, node in calls.items():
            span, subject = parsed.lines.node_span(node.func), _subject(node)
            if place not in self._seen:
                yield Coverage(span, Status.SKIPPED, subject, _UNREACHED)
                continue
            reached, seen = self._seen[place]
            status, reason = (
                self._judged(reached, seen, missing) if seen else (Status.SKIPPED, _UNRESOLVED)
            )
            yield Coverage(span, status, subject, reason)

    def _judged(
        self, node: ast.Call, seen: _Seen, missing: tuple[MissingSource, ...]
    ) -> tuple[Status, str]:
        if lacking := next((each for each in missing if each.library == seen.library), None):
            points = self._catalog.libraries[seen.library].entry_points
            name = _subject(node).rpartition(".")[2]
            is_known = any(point.paths[0].endswith(f".{name}") for point in points)
            return Status.PARTLY if is_known else Status.SKIPPED, lacking.notice
        if not seen.is_read:
            return Status.SKIPPED, _UNRESOLVED
        if seen.is_open:
            return Status.PARTLY, f"`*` or `**` may pass more arguments; {_PASS_THEM}"
        if seen.unknown:
            return Status.PARTLY, f"no value is known for {listed(seen.unknown)}; {_PASS_THEM}"
        if node in seen.given_up and node not in seen.finished:
            return Status.PARTLY, _GIVEN_UP
        return Status.CHECKED, ""


def is_on_a_callee(parsed: Parsed, line: int, column: int) -> bool:
    """Whether a position is on what some call calls."""
    around = (n for n in parsed.tree.body if first_line(n) <= line <= (n.end_lineno or 0))
    calls = (node for each in around for node in ast.walk(each) if isinstance(node, ast.Call))
    here = (node.func for node in calls if node.lineno <= line <= (node.func.end_lineno or 0))
    return any(parsed.lines.node_span(each).contains(line, column) for each in here)


def listed(names: tuple[str, ...]) -> str:
    """The first few, and how many more."""
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more


def _place(node: ast.Call) -> tuple[int, int, int]:
    return node.lineno, node.col_offset, node.func.end_col_offset or 0


def _subject(node: ast.Call) -> str:
    """The names before the bracket, which hold none of the user's values."""
    names, part = list[str](), node.func
    while isinstance(part, ast.Attribute):
        names, part = [part.attr, *names], part.value
    return ".".join([part.id if isinstance(part, ast.Name) else "…", *names])


def _package_of(callee: Value) -> str:
    callee = callee.function if type(callee) is Bound else callee
    if type(callee) is Function:
        return "" if callee.scope.module.users else callee.scope.module.package
    if type(callee) is Class:
        return "" if callee.scope and callee.scope.module.users else callee.module.partition(".")[0]
    return (callee.name or "").partition(".")[0] if type(callee) is Unknown else ""


def _calls_by_import(parsed: Parsed, catalog: Catalog) -> list[ast.Call]:
    """Those that start with a name from a catalogued library, or end with an entry point's."""
    if not any(f" {name}" in parsed.text for name in catalog.libraries):
        return []
    names: set[str] = set()
    calls = []
    for node in ast.walk(parsed.tree):
        if isinstance(node, ast.Call):
            calls.append(node)
        elif isinstance(node, ast.Import):
            tops = ((alias, alias.name.partition(".")[0]) for alias in node.names)
            names.update(alias.asname or top for alias, top in tops if top in catalog.libraries)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            is_catalogued = (node.module or "").partition(".")[0] in catalog.libraries
            names.update(alias.asname or alias.name for alias in node.names if is_catalogued)
    points = (
        p for name, each in catalog.libraries.items() if name in names for p in each.entry_points
    )
    classes = {point.paths[0].partition(".")[2] for point in points}
    parts = ((node, _subject(node).split(".")) for node in calls)
    return [node for node, each in parts if each[0] in names or classes.intersection(each[1:][-1:])]

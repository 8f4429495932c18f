"""Remembers how the units of a file came out, so that a keystroke runs only those it concerns."""

from __future__ import annotations

import ast
import weakref
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from cachetools import LRUCache

from willraise.analysis.reuse.file_parts import FilePart
from willraise.analysis.reuse.needs import Needs, Searches, Version
from willraise.engine.checking.units import Body, Options, UnitResult
from willraise.engine.syntax.nodes import DEFINITIONS
from willraise.engine.values.builtin_classes import class_of
from willraise.engine.values.kinds import Class, Module, Value
from willraise.engine.values.memo import Topic
from willraise.engine.values.origins import written
from willraise.engine.values.run import Program
from willraise.sources.parsing.walking import first_line

MAX_UNITS = 4_000
MAX_VERSIONS = 3
"""Of one unit. A hover tries variants of it, and typing goes back and forth."""
_RECORD_BYTES = 20_000
_TREE_BYTES = 30
"""For each character of a text whose tree is held."""


@dataclass(frozen=True)
class _Record:
    needs: Needs
    answers: Hashable
    nodes: Hashable
    """The syntax that the outcome's failures and call sites refer to."""
    outcome: UnitResult


@dataclass
class KeptFile:
    """What is remembered of one file."""

    records: LRUCache[Hashable, list[_Record]] = field(default_factory=lambda: LRUCache(MAX_UNITS))
    packages: set[str] = field(default_factory=set)
    """The project's top-level packages and modules that its units may have read."""
    text: str = ""
    searches: Searches = field(default_factory=Searches)

    def size(self) -> int:
        """Roughly the bytes that it keeps alive."""
        return _RECORD_BYTES * len(self.records) + _TREE_BYTES * len(self.text)

    def drop_failures(self, spared: set[Hashable]) -> None:
        """Lets go of the failures of units that are gone. Each holds on to a whole tree."""
        for key in self.records.keys() - spared:
            self.records[key] = [each for each in self.records[key] if not each.outcome.failures]


_FILES: Topic[KeptFile] = Topic()


class Memory:
    """The part of a program's memo that holds units."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._paths: set[Path] = set()

    def of(self, path: Path) -> KeptFile:
        """What is remembered of a file."""
        return self._program.memo.get(_FILES, path) or KeptFile()

    def keep(self, path: Path, kept: KeptFile) -> None:
        """Takes back what `of` gave, at its new size."""
        self._program.memo.put(_FILES, path, kept, kept.size())
        self._paths.add(path)

    def forget_readers(self, path: Path, package: str | None) -> None:
        """Drops the other files that may depend on a changed one of a package's, or all of them."""
        for other in self._paths - {path}:
            kept = self.of(other)
            if package is None or package in kept.packages or package in kept.text:
                self._program.memo.drop(_FILES, other)
                self._paths.remove(other)


class FileUnits:
    """Recalls and remembers the outcomes of the units of one text."""

    def __init__(self, version: Version, kept: KeptFile) -> None:
        self.seen: set[Hashable] = set()
        """The keys of the units that were asked for."""
        self._version = version
        self._records = kept.records

    def recall(
        self, body: Body | None, top: UnitResult | None, options: Options
    ) -> UnitResult | None:
        """The outcome that a unit would have. Its failures may come from an earlier text."""
        key = self._key(body, top, options)
        self.seen.add(key)
        records = self._records.get(key, [])
        for record in records:
            if self._version.answers(record.needs) != record.answers:
                continue
            outcome = record.outcome
            if self._nodes(record.needs, top) != record.nodes:
                if outcome.failures or (body is None and outcome.environ):
                    continue
                outcome = replace(outcome, call_sites={}, complete=False)
            self._keep(key, record)
            return outcome
        return None

    def remember(
        self, body: Body | None, top: UnitResult | None, options: Options, outcome: UnitResult
    ) -> None:
        """Keeps the outcome of a unit that has just run, unless it holds the user's classes."""
        ways = (f.verdict.raised for f in outcome.failures)
        classes = [class_of(way.exception) for raised in ways for way in (raised, *raised.others)]
        patches = outcome.patches if body is None else {}
        if _any_users([*classes, *(box for box, _ in patches)]):
            return
        needs = self._version.needs(self._part(body), outcome)
        outcome = replace(
            outcome, used=set(), patches=patches, environ={} if body else outcome.environ
        )
        handlers = (each for site in outcome.call_sites.values() for each in site)
        if _any_users(cls for clauses in handlers for cls, _ in clauses):
            outcome = replace(outcome, call_sites={}, complete=False)
        record = _Record(needs, self._version.answers(needs), self._nodes(needs, top), outcome)
        self._keep(self._key(body, top, options), record)

    def _keep(self, key: Hashable, record: _Record) -> None:
        others = [
            each
            for each in self._records.pop(key, ())
            if each is not record and not (each.outcome.failures and record.outcome.failures)
        ]
        self._records[key] = [record, *others][:MAX_VERSIONS]

    def _part(self, body: Body | None) -> FilePart | None:
        return self._version.parts.at(body.node.lineno) if body else None

    def _key(self, body: Body | None, top: UnitResult | None, options: Options) -> Hashable:
        how = options.strict, options.steps, options.last_line, options.raise_path, options.machine
        part = self._part(body)
        if body is None or part is None or top is None:
            return how
        environ = tuple(
            (key, getattr(e.value, "value", None), e.certain) for key, e in top.environ.items()
        )
        patches = tuple((box.name, name) for box, name in top.patches)
        return (how, part.key, body.node.lineno - part.node.lineno, environ, patches)

    def _nodes(self, needs: Needs, top: UnitResult | None) -> Hashable:
        """A function that didn't run need only stay in its place: it may be the edited one."""
        ran = set(needs.texts)
        parts: list[weakref.ref[ast.stmt] | int] = [
            first_line(part.node)
            if isinstance(part.node, DEFINITIONS) and part.key not in ran and _is_bare(part.node)
            else weakref.ref(part.node)
            for part in self._version.heads(needs)
        ]
        entries = top.environ.values() if top else ()
        places = (place for e in entries for place in written(e.key.deps | e.value.deps))
        return (*parts, *(place.span for place in places))


def _is_bare(node: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """Whether no operation of the top level's can be in a function's header."""
    defaults = filter(None, (*node.args.defaults, *node.args.kw_defaults))
    return all(
        isinstance(each, ast.Constant | ast.Name) for each in (*node.decorator_list, *defaults)
    )


def _any_users(values: Iterable[Value | None]) -> bool:
    """Whether any is a class or module that the next version of a project has another copy of."""
    for value in values:
        if type(value) is Module and value.users:
            return True
        if type(value) is Class and value.scope is not None and value.scope.module.users:
            return True
        if not isinstance(value, Module | Class | None):
            return True
    return False

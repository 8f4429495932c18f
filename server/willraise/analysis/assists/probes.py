"""Learns what an argument accepts by evaluating the file with a made-up value in its place."""

from __future__ import annotations

import ast
import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TypeVar, cast

from willraise.analysis.assists.declarations import DeclarationFinder
from willraise.analysis.assists.scenes import accepted_values, scene_of
from willraise.analysis.python.documents import PythonFiles
from willraise.analysis.python.reports import PythonMistake
from willraise.analysis.reuse.observations import CachedObserver
from willraise.analysis.reuse.runner import Manner, Meter
from willraise.base.documents import Document
from willraise.base.text import Text
from willraise.engine.checking.verdicts import Verdict
from willraise.engine.values.hooks import Observer
from willraise.engine.values.kinds import Const, Seq, Table, Value
from willraise.engine.values.origins import written
from willraise.fixes.importers import Importers
from willraise.fixes.limits import Limits, limits_of
from willraise.fixes.literals import spell
from willraise.fixes.source import Source
from willraise.sources.parsing.walking import nodes_on

W = TypeVar("W", bound=Observer)

PROBE = "Willraise_probe"
"""A string that no choice holds. Its mixed case shows whether a check changes the case."""


@dataclass
class Refusal:
    """How a probe was refused."""

    mistake: PythonMistake
    accepted: list[object]
    """The values, or for a dict's key the names, that would do."""
    limits: Limits


class Prober:
    """Probes the arguments of the call at one line of a document."""

    def __init__(self, python: PythonFiles, document: Document, line: int) -> None:
        self.line = line
        self.python = python
        self.document = document
        self.meter = Meter()
        self._importers = Importers(python.project, python.evaluator.sources)
        self.latest: list[PythonMistake] = []
        """The mistakes in the text that was last probed."""
        self.source = Source(python.evaluator.sources.parse_text(document.path, document.text))

    def evaluate(self, text: str) -> list[PythonMistake]:
        """The mistakes around the line, in the document's text or a variant of it."""
        edited = replace(self.document, text=text)
        manner = Manner(self.meter, is_variant=text != self.document.text)
        return self.python.mistakes(edited, manner, graded=False, focus=[self.line])

    def observe(self, observer: Observer) -> None:
        """Shows an observer the calls at the line."""
        self.python.observe(self.document, observer, [self.line])

    def watch(self, call: ast.Call, watcher: W, question: Hashable) -> W:
        """An observer that has seen a call: this one, or one that saw it with the same values."""
        sighting = CachedObserver(self.python.evaluator.program, call, watcher, question)
        self.observe(sighting)
        return cast(W, sighting.informed())

    def with_value(self, node: ast.AST, value: object) -> Refusal | None:
        """The refusal of a value in place of an expression; None if it gets no finding."""
        text, start = self.document.text, self.source.start(node)
        # The line breaks stay, so that the line in focus is still in the same function.
        breaks = len(re.findall(r"\r\n?|\n", self.source.of(node)))
        literal = spell(value) + self.source.newline * breaks
        return self.with_text(text[:start] + literal + text[self.source.end(node) :], start)

    def with_text(self, text: str, start: int) -> Refusal | None:
        """The refusal of the literal that starts at an offset of another text."""
        position = Text(self.document.path, text).position(start)
        self.latest = self.evaluate(text)
        for mistake in self.latest:
            scene = scene_of(self.python, mistake, self._importers)
            for suspect in scene.suspects:
                span = suspect.source.lines.node_span(suspect.node)
                if suspect.source is not scene.source or (span.line, span.column) != position:
                    continue
                accepted = suspect.limits.accepted
                if suspect.is_name:
                    accepted = [*mistake.failure.verdict.root.candidates]
                elif suspect is scene.suspects[0]:
                    accepted = accepted_values(mistake, scene) or accepted
                return Refusal(mistake, accepted, suspect.limits)
        return None

    def declared_in(self, text: str) -> list[str]:
        """The values that are declared for the place of the probe in another text."""
        finder = DeclarationFinder(PROBE)
        self.python.observe(replace(self.document, text=text), finder, [self.line])
        return finder.values

    def calls_at(self, line: int, column: int) -> list[ast.Call]:
        """The calls around a position, innermost first."""
        lines = self.source.lines
        calls = [
            node
            for node in nodes_on([self.source.tree], [line])
            if isinstance(node, ast.Call)
            and node.lineno <= line <= (node.end_lineno or line)
            and lines.node_span(node).contains(line, column)
        ]
        return sorted(calls, key=lambda call: self.source.end(call) - self.source.start(call))


def accepted_instead(verdict: Verdict) -> list[str]:
    """The strings that a refused probe was looked for among. An empty registry hides no other."""
    tests = [test for test in verdict.comparisons if not _is_empty(test.other)]
    origins = (origin for test in tests for origin in written(test.subject.deps))
    culprit = next((origin for origin in origins if origin.value == PROBE), None)
    if culprit is None:
        return []
    limits = limits_of(replace(verdict, comparisons=tests), culprit, PROBE)
    # A caller may have done the looking. Then the message shows which of its tests counted.
    words = set(re.findall(r"[\w+/-]+(?:\.[\w+/-]+)*", verdict.message))
    listed = [value for value in limits.seen if value in words]
    accepted = limits.accepted or (listed if len(listed) > 1 else [])
    return [value for value in accepted if isinstance(value, str) and value]


def _is_empty(value: Value) -> bool:
    if type(value) is Table:
        return not any(type(entry.key) is Const for entry in value.entries.values())
    return type(value) is Seq and not value.items

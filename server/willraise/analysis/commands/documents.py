"""Checks the launch commands of a document, and answers an editor's questions about them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from willraise.analysis.assists.hovers import finding_hover
from willraise.analysis.commands import hover, values
from willraise.analysis.commands.findings import CommandChecker, Found
from willraise.analysis.commands.runs import Line
from willraise.analysis.commands.subprocesses import CommandCalls, command_lines
from willraise.analysis.commands.targets import Target, target_of
from willraise.analysis.environment.evaluator import Evaluator
from willraise.analysis.environment.other_releases import may_run_another
from willraise.analysis.python.documents import PythonFiles
from willraise.base.documents import Document, Language
from willraise.base.findings import Completion, Finding, Fix, Hover, Span
from willraise.base.text import Text
from willraise.catalog import Catalog
from willraise.catalog.routes import Route
from willraise.launch.commands import Command
from willraise.launch.options import Option, group_options
from willraise.launch.search import Reading, read_commands, started_commands
from willraise.models.parsers.argparse.arguments import Argument
from willraise.models.parsers.argparse.words import ANY_WORDS

if TYPE_CHECKING:
    from willraise.analysis.commands.trials import Trials

MAX_COMMANDS = 200


class _Searched(NamedTuple):
    document: Document
    unsaved: dict[Path, str]
    """The unsaved files then, which it may build on."""
    reading: Reading
    targets: list[Target]
    notices: list[str]


class Launches:
    def __init__(self, evaluator: Evaluator, catalog: Catalog, python: PythonFiles) -> None:
        self.checker = CommandChecker(evaluator, catalog)
        self._evaluator = evaluator
        self._catalog = catalog
        self._python = python
        self._last: _Searched | None = None

    def forget(self) -> None:
        """Drops what may rest on another file, which has changed."""
        self._last = None
        self.checker.forget()

    def findings(self, document: Document, fixes: bool) -> list[Finding]:
        findings: dict[tuple[Span, str], Finding] = {}
        trials = None
        for target in self.targets(document):
            for found in self.checker.check(target):
                finding = found.finding
                if (finding.span, finding.message) in findings:
                    continue
                if fixes:
                    trials = trials or self._trials(document)
                    finding = replace(finding, fixes=self._fixes(trials, target, found))
                findings[finding.span, finding.message] = finding
        return list(findings.values())

    def fixes(self, document: Document, finding: Finding) -> tuple[Fix, ...] | None:
        """None if the finding is not on a command."""
        for target, found in self.found_at(document, finding.span):
            if (found.finding.span, found.finding.message) == (finding.span, finding.message):
                return self._fixes(self._trials(document), target, found)
        return None

    def found_at(self, document: Document, span: Span) -> Iterator[tuple[Target, Found]]:
        """The findings that touch a span, each with its command."""
        for target in self.targets(document):
            if any(word.span.overlaps(span) for word in target.command.words):
                found = self.checker.check(target)
                yield from ((target, each) for each in found if each.finding.span.overlaps(span))

    def hover(self, document: Document, line: int, column: int) -> Hover | None:
        """The finding at a position, and what the parser says of the flag there."""
        cursor = Span(document.path, line, column, line, column)
        found = next((each for _, each in self.found_at(document, cursor)), None)
        flag = self._flag_hover(document, line, column)
        if found is None:
            return flag
        own = finding_hover(found.finding, found.entry, self._catalog)
        if flag is None:
            return own
        return Hover(
            own.span, f"{flag.markdown}\n\n---\n\n{own.markdown}", f"{flag.plain}\n\n{own.plain}"
        )

    def _flag_hover(self, document: Document, line: int, column: int) -> Hover | None:
        for target in self.targets(document):
            for option in group_options(target.arguments):
                spans = [word.locate(0, len(word.text)) for word in option.words]
                spans += filter(None, (word.written() for word in option.words))
                span = next((span for span in spans if span.contains(line, column)), None)
                if span and option.flag and (argument := self._argument(target, option)):
                    sources = self.checker.source_of(target).evaluator.sources
                    modules = (
                        target.leads_to.documented_in if type(target.leads_to) is Route else ()
                    )
                    return hover.describe(argument, span, sources, modules)
        return None

    def complete(self, document: Document, line: int, column: int) -> tuple[Completion, ...]:
        cursor, text = (
            Span(document.path, line, column, line, column),
            Text(document.path, document.text),
        )
        for target in self.targets(document):
            for option in group_options(target.arguments):
                last = option.words[-1].span
                gap = text.slice(Span(document.path, last.end_line, last.end_column, line, column))
                after_flag = not option.values and re.fullmatch(r"(?:[ \t]|\\\r?\n)+", gap)
                inside = any(value.word.span.contains(line, column) for value in option.values)
                if (
                    option.flag
                    and (after_flag or inside)
                    and (argument := self._argument(target, option))
                ):
                    return tuple(values.completions(self.checker, target, option, argument, cursor))
        return ()

    def missing_libraries(self, document: Document) -> list[str]:
        """The libraries that the document's commands need, and that have no source here."""
        return [
            target.leads_to.library
            for target in self.targets(document)
            if type(target.leads_to) is Route and not self.checker.source_of(target).present
        ]

    def targets(self, document: Document) -> list[Target]:
        """The document's commands that lead somewhere."""
        return self._read(document).targets

    def notices(self, document: Document) -> list[str]:
        """The parts of the document that could not be checked, a line each."""
        return self._read(document).notices

    def _read(self, document: Document) -> _Searched:
        unsaved = dict(self._evaluator.sources.files.buffers)
        if self._last is None or self._last[:2] != (document, unsaved):
            reading = self._reading(document)
            targets = (self._target_of(document, command) for command in reading.commands)
            found, notices = (
                list(islice(filter(None, targets), MAX_COMMANDS + 1)),
                [*reading.skipped],
            )
            if len(found) > MAX_COMMANDS:
                notices.append(f"only the first {MAX_COMMANDS} commands were checked")
            self._last = _Searched(document, unsaved, reading, found[:MAX_COMMANDS], notices)
        return self._last

    def _reading(self, document: Document) -> Reading:
        images, sources = self._evaluator.routes.entry_points, self._evaluator.sources
        if document.language is not Language.PYTHON:
            return read_commands(document, images, sources.files)
        calls = CommandCalls()
        lines = command_lines(sources.parse_text(document.path, document.text))
        self._python.observe(document, calls, lines)
        return Reading([each for call in calls.commands for each in started_commands(call, images)])

    def _target_of(self, document: Document, command: Command) -> Target | None:
        return target_of(command, document.path, self._evaluator.routes, self._evaluator.sources)

    def _argument(self, target: Target, option: Option) -> Argument | None:
        """Parses the words before any flag, so that no mistake keeps the parser from being seen."""
        source, line = self.checker.source_of(target), Line.of(target)
        if not source.present:
            return None
        for texts in (line.texts[:2], line.texts):
            parsers = self.checker.outcome(source, replace(line, texts=(*texts, ANY_WORDS))).parsers
            if argument := hover.argument_for(option, parsers):
                return argument
        return None

    def _fixes(self, trials: Trials, target: Target, found: Found) -> tuple[Fix, ...]:
        fixes = trials.fixes(target, found)
        if type(target.leads_to) is not Route or not any(fix.safe for fix in fixes):
            return fixes
        command, code = target.command, self.checker.source_of(target)
        is_named = bool(command.container or command.pins) or code.evaluator is not self._evaluator
        is_in_doubt = may_run_another(
            trials.document,
            self._catalog.distribution_of(target.leads_to.library),
            code.evaluator.sources,
            version=code.version,
            names_its_own=is_named,
        )
        return tuple(replace(fix, safe=False) for fix in fixes) if is_in_doubt else fixes

    def _trials(self, document: Document) -> Trials:
        # Most documents have nothing to fix.
        from willraise.analysis.commands.reach import Reach
        from willraise.analysis.commands.trials import Trials

        reading, sources = self._read(document).reading, self._evaluator.sources
        reach = Reach(document, reading, self._python.project, sources)
        target = partial(self._target_of, document)
        return Trials(document, reading, reach, self.checker, sources.files, self._reading, target)

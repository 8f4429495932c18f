"""Checks the launch commands of a document, and answers an editor's questions about them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

from willraise.analysis.assists.hovers import finding_hover
from willraise.analysis.commands import hover, values
from willraise.analysis.commands.findings import CommandChecker, Found
from willraise.analysis.commands.fixes import candidate_fixes
from willraise.analysis.commands.runs import Line
from willraise.analysis.commands.subprocesses import CommandCalls, command_lines
from willraise.analysis.commands.targets import Target, target_of
from willraise.analysis.environment.evaluator import Evaluator
from willraise.analysis.python.documents import PythonFiles
from willraise.base.documents import Document, Language
from willraise.base.findings import Completion, Edit, Finding, Fix, Hover, Severity, Span
from willraise.base.text import Text
from willraise.catalog import Catalog
from willraise.catalog.routes import Route
from willraise.launch.options import Option, group_options
from willraise.launch.search import find_commands, started_commands
from willraise.models.parsers.argparse.arguments import Argument
from willraise.models.parsers.argparse.words import ANY_WORDS

MAX_COMMANDS = 200
MAX_TRIED_FIXES = 8
MAX_FIXES = 3


class Launches:
    def __init__(self, evaluator: Evaluator, catalog: Catalog, python: PythonFiles) -> None:
        self.checker = CommandChecker(evaluator, catalog)
        self._evaluator = evaluator
        self._catalog = catalog
        self._python = python
        self._last: tuple[Document, list[Target], list[str]] | None = None

    def forget(self) -> None:
        """Drops what may rest on another file, which has changed."""
        self._last = None
        self.checker.forget()

    def findings(self, document: Document, fixes: bool) -> list[Finding]:
        findings: dict[tuple[Span, str], Finding] = {}
        for index, target in enumerate(self.targets(document)):
            for found in self.checker.check(target):
                finding = found.finding
                if (finding.span, finding.message) not in findings:
                    checked = self._fixes(document, index, found) if fixes else ()
                    findings[finding.span, finding.message] = replace(finding, fixes=checked)
        return list(findings.values())

    def fixes(self, document: Document, finding: Finding) -> tuple[Fix, ...] | None:
        """None if the finding is not on a command."""
        for index, found in self.found_at(document, finding.span):
            if (found.finding.span, found.finding.message) == (finding.span, finding.message):
                return self._fixes(document, index, found)
        return None

    def found_at(self, document: Document, span: Span) -> Iterator[tuple[int, Found]]:
        """The findings that touch a span, each with the number of its command."""
        for index, target in enumerate(self.targets(document)):
            if any(word.span.overlaps(span) for word in target.command.words):
                found = self.checker.check(target)
                yield from ((index, each) for each in found if each.finding.span.overlaps(span))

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
        return self._read(document)[1]

    def notices(self, document: Document) -> list[str]:
        """The parts of the document that could not be checked, a line each."""
        return self._read(document)[2]

    def _read(self, document: Document) -> tuple[Document, list[Target], list[str]]:
        if self._last is None or self._last[0] != document:
            skipped: list[str] = []
            self._last = (document, self._find_targets(document, skipped), skipped)
        return self._last

    def _find_targets(self, document: Document, skipped: list[str]) -> list[Target]:
        routes, sources = self._evaluator.routes, self._evaluator.sources
        if document.language is Language.PYTHON:
            calls = CommandCalls()
            lines = command_lines(sources.parse_text(document.path, document.text))
            self._python.observe(document, calls, lines)
            started = (started_commands(command, routes.entry_points) for command in calls.commands)
            commands = [command for each in started for command in each]
        else:
            commands = find_commands(document, routes.entry_points, skipped)
        targets = (target_of(command, document.path, routes, sources) for command in commands)
        found = list(islice(filter(None, targets), MAX_COMMANDS + 1))
        if len(found) > MAX_COMMANDS:
            skipped.append(f"only the first {MAX_COMMANDS} commands were checked")
        return found[:MAX_COMMANDS]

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

    def _fixes(self, document: Document, index: int, found: Found) -> tuple[Fix, ...]:
        targets = self.targets(document)
        before = self.checker.check(targets[index])
        fixes: list[Fix] = []
        for fix in islice(candidate_fixes(found), MAX_TRIED_FIXES):
            with self._edited(document, fix.edits) as edited:
                after = self._find_targets(edited, [])
                if len(after) != len(targets):
                    continue
                remaining = self.checker.check(after[index], graded=False)
            if _is_mended(found, before, remaining):
                preferred = fix.preferred and not any(other.preferred for other in fixes)
                fixes.append(replace(fix, preferred=preferred, safe=fix.safe and preferred))
            if len(fixes) == MAX_FIXES or (fixes and fixes[0].safe):
                break
        return tuple(fixes)

    @contextmanager
    def _edited(self, document: Document, edits: Sequence[Edit]) -> Iterator[Document]:
        """The document after edits, which are all in it or all in one configuration file."""
        path, files = edits[0].span.path, self._evaluator.sources.files
        if path == document.path:
            yield replace(document, text=Text(path, document.text).apply(edits))
            return
        unsaved = files.buffers.get(path)
        files.set_text(path, Text(path, files.read_text(path) or "").apply(edits))
        self.checker.forget()
        try:
            yield document
        finally:
            files.set_text(path, unsaved)
            self.checker.forget()


def _is_mended(found: Found, before: Sequence[Found], after: Sequence[Found]) -> bool:
    """Whether a mistake is gone, and any that is left has nothing to do with the change."""
    others = {each.mistake.message for each in before} - {found.mistake.message}
    old = {tuple(word.text for word in option.words) for option in found.mistake.options}
    for each in after:
        if each.mistake.message in others:
            continue
        if each.finding.severity is Severity.HINT and found.finding.severity is not Severity.HINT:
            continue
        blamed = [tuple(word.text for word in s.option.words) for s in each.mistake.suspects]
        is_same = each.option == found.option or each.mistake.kind is found.mistake.kind
        if is_same or not found.hides_others or not blamed or not old.issuperset(blamed):
            return False
    return True

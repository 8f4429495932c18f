"""The findings on one command, from the library's source and from the catalog."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from cachetools import LRUCache

from willraise.analysis import grading
from willraise.analysis.absent.commands import CommandMistake, check_command
from willraise.analysis.absent.mistakes import prediction_in
from willraise.analysis.commands import runs
from willraise.analysis.commands.blame import mistake_of
from willraise.analysis.commands.code import Codes, TargetCode
from willraise.analysis.commands.runs import CommandResult, Line
from willraise.analysis.commands.secrets import secrets_of
from willraise.analysis.commands.targets import Target
from willraise.analysis.environment.evaluator import Evaluator
from willraise.analysis.environment.route_hooks import ROUTE_MODULE
from willraise.analysis.python import reports
from willraise.analysis.secrets import NO_SECRETS, Secrets
from willraise.base.findings import Finding, Kind, Related, Severity, Span
from willraise.catalog import Catalog, Entry
from willraise.catalog.remedies import as_flag
from willraise.catalog.routes import Route
from willraise.engine.checking.verdicts import Verdict
from willraise.engine.values.origins import Assumption, written
from willraise.fixes.commands import spelled
from willraise.launch import json_text
from willraise.launch.misspellings import is_misspelt
from willraise.launch.mistakes import SuspectOption, WordMistake, pinpoint
from willraise.launch.options import Part, group_options
from willraise.models.parsers.argparse.words import ANY_WORDS, MARKERS, NO_FLAG, ONE_VALUE
from willraise.sources import Files

MAX_MISTAKES = 5
MAX_REMEMBERED = 200

_UNEXPANDED = re.compile(r"\$\w+|\$\{.*\}")
_MARKER = re.compile("|".join(MARKERS))


@dataclass(frozen=True, slots=True)
class Found:
    """A finding on a command, with what its fixes are made from."""

    finding: Finding
    mistake: WordMistake
    entry: Entry | None
    option: str | None
    """The flag or key to blame, as the catalog spells it."""
    hides_others: bool = False
    """Whether the program stops before it looks at the other arguments' values."""
    in_doubt: bool = True
    """Whether the command may be right as it is, for the release that it runs."""
    secrets: Secrets = NO_SECRETS

    def hiding(self, verdict: Verdict | None, files: Files) -> Found:
        """The same, with a finding that keeps the user's other values to itself."""
        secrets = secrets_of(self.mistake, verdict, self.finding.span, files)
        return replace(self, finding=secrets.hidden_from(self.finding), secrets=secrets)


class CommandChecker:
    def __init__(self, evaluator: Evaluator, catalog: Catalog) -> None:
        self._evaluator = evaluator
        self._catalog = catalog
        self._codes = Codes(evaluator, catalog)
        self._outcomes: LRUCache[tuple[Evaluator, Line, bool], CommandResult] = LRUCache(
            MAX_REMEMBERED
        )

    def forget(self) -> None:
        """Drops results that a changed file may have had a part in."""
        self._outcomes.clear()
        self._codes.forget_project()

    def check(self, target: Target, graded: bool = True) -> list[Found]:
        return self._raised(target, graded) or list(_cut_short(target))

    def _raised(self, target: Target, graded: bool) -> list[Found]:
        source = self.source_of(target)
        found = list(self._from_source(target, source, graded)) if source.present else []
        if not isinstance(target.leads_to, Route) or found:
            return found
        mistakes = check_command(
            source.evaluator.program,
            self._catalog,
            target.leads_to.library,
            target.name,
            target.command,
            target.arguments,
            source.version,
            source.present,
            target.folders,
        )
        files = self._evaluator.sources.files
        return [_from_catalog(target, source, each).hiding(None, files) for each in mistakes]

    def outcome(self, source: TargetCode, line: Line, graded: bool = False) -> CommandResult:
        key = (source.evaluator, line, graded)
        if key not in self._outcomes:
            with source.evaluator.cancellable(self._evaluator.program.cancelled):
                self._outcomes[key] = runs.evaluate(source.evaluator, line, graded)
        return self._outcomes[key]

    def source_of(self, target: Target) -> TargetCode:
        return self._codes.of(target)

    def _from_source(self, target: Target, source: TargetCode, graded: bool) -> Iterator[Found]:
        """After each mistake that the parser finds, its words become unknown and it tries again."""
        line = Line.of(target)
        unknown = {Assumption(NO_FLAG)} if line.has_unknown_words else set()
        is_route, container = isinstance(target.leads_to, Route), target.command.container
        runner = "container" if container and container.image else "command"
        for _ in range(MAX_MISTAKES):
            is_assumed = bool(unknown or (source.instead and is_route))
            outcome = self.outcome(source, line, graded and not is_assumed)
            if outcome.verdict is None:
                return
            instead = source.instead if is_route or _is_in_a_library(outcome.verdict) else None
            assumed = {Assumption(f"the {runner} runs {instead}")} if instead else set()
            outcome = replace(outcome, assumptions=outcome.assumptions | unknown | assumed)
            mistake = mistake_of(target, outcome, source.evaluator.sources.files)
            found = self._found(target, mistake, outcome)
            found = found.hiding(outcome.verdict, source.evaluator.sources.files)
            if instead and outcome.fault and outcome.fault.kind is Kind.UNKNOWN_ARGUMENT:
                found = _in_any_release(found)
            predicted = outcome.verdict and prediction_in(outcome.verdict)
            in_doubt = bool(instead or (predicted and predicted.version_in_doubt))
            yield replace(found, in_doubt=in_doubt or (is_route and source.may_differ))
            texts = _excused(target, line.texts, mistake) if outcome.fault else ()
            if texts == line.texts[: len(texts)]:
                return
            # What follows the parse would have to be judged on values that are not known.
            line = replace(line, texts=(*texts, ANY_WORDS))

    def _found(self, target: Target, mistake: WordMistake, outcome: CommandResult) -> Found:
        verdict = outcome.verdict
        assert verdict is not None
        first = mistake.suspects[0] if mistake.suspects else None
        option = _option_name(first)
        library = target.leads_to.library if isinstance(target.leads_to, Route) else None
        entry = reports.entry_for(self._catalog, verdict, mistake.kind, option, library)
        if outcome.fault is None:
            mistake = _with_named_first(mistake, entry.options if entry else ())
            first = mistake.suspects[0] if mistake.suspects else None
            option = _option_name(first)
        trace = [p for p in verdict.trace if not p.frame.module.name.endswith(ROUTE_MODULE)]
        in_route = verdict.site and verdict.site.frame.module.name.endswith(ROUTE_MODULE)
        shown = replace(
            verdict,
            message=_message(mistake),
            trace=trace,
            site=None if in_route else verdict.site,
        )
        data = [
            origin
            for origin in written(verdict.deciding)
            if origin.data and origin.value is not None
        ]
        data = [] if first and first.through else [o for o in data if o.span.end_column > 1]
        finding = reports.finding_of(
            shown, _span(target, first), mistake.kind, data, outcome.assumptions, entry
        )
        finding = replace(
            finding,
            written=(*_related(mistake), *finding.written),
            accepted=tuple(spelled(value) for value in mistake.accepted if value is not None),
            guard=None if outcome.fault and not outcome.fault.cause else finding.guard,
        )
        return Found(finding, mistake, entry, option, outcome.fault is not None)


def _is_in_a_library(verdict: Verdict) -> bool:
    files = (place.frame.module.file for place in (*verdict.trace, verdict.site) if place)
    return any(file.path and not file.first_party and not file.stdlib for file in files)


def _in_any_release(found: Found) -> Found:
    """An unknown flag may be another release's, and is then a hint. A misspelt one is none's."""
    mistake = found.mistake
    first = mistake.suspects[0] if mistake.suspects else None
    if first and not first.is_name:
        return found
    flag = first.option.name if first else ""
    is_listed = found.entry is not None and found.option in found.entry.unknown
    if not is_listed and is_misspelt(flag, mistake.names):
        return found
    return replace(found, finding=replace(found.finding, severity=Severity.HINT))


def _from_catalog(target: Target, source: TargetCode, found: CommandMistake) -> Found:
    options = tuple(group_options(target.arguments))
    option = next((each for each in options if found.word and each.holds(found.word)), None)
    suspects: tuple[SuspectOption, ...] = ()
    if option is not None:
        values = [value for value in option.values if value.word is found.word]
        is_value = found.kind in (Kind.INVALID_VALUE, Kind.CONFLICT) and values
        part = values[0] if is_value else option.flag
        part = (
            part if part and part.word is found.word else Part.whole(found.word or option.words[0])
        )
        suspects = (SuspectOption(option, part, is_name=part is option.flag),)
    is_flag = found.kind is Kind.UNKNOWN_ARGUMENT
    accepted, names = ((), found.candidates) if is_flag else (found.candidates, ())
    mistake = WordMistake(
        target.command, options, found.kind, found.message, suspects, accepted, names
    )
    entry = found.entry
    finding = Finding(
        span=_span(target, suspects[0] if suspects else None),
        severity=found.severity,
        code=entry.code if entry else found.kind.value,
        kind=found.kind,
        exception=found.exception,
        message=_message(mistake),
        written=tuple(_related(mistake)),
        accepted=accepted,
        advice=entry.advice if entry else None,
        url=entry.url if entry else None,
    )
    if found.severity is not Severity.HINT:
        finding = grading.resting_on(finding, [found.assumption])
    in_doubt = found.version_in_doubt or source.may_differ
    result = Found(finding, mistake, entry, found.option, hides_others=is_flag)
    is_elsewhere = target.command.container or (source.instead and not source.version)
    result = _in_any_release(result) if is_flag and is_elsewhere else result
    return replace(result, in_doubt=in_doubt or result.finding.severity is Severity.HINT)


def _cut_short(target: Target) -> Iterator[Found]:
    """A hint for a command that starts without the flags on the lines below it."""
    command = target.command
    if command.cut_off is None or command.stray_blanks or command.words[-1].many:
        return
    kind, options = Kind.UNKNOWN_ARGUMENT, tuple(group_options(target.arguments))
    message = "the command ends here, so it doesn't get the flags on the lines below"
    below = Related(command.cut_off.span, "this starts another command")
    span = command.words[-1].span
    finding = Finding(span, Severity.HINT, kind.value, kind, "", message, written=(below,))
    yield Found(finding, WordMistake(command, options, kind, message, ()), None, None)


def _with_named_first(mistake: WordMistake, keywords: tuple[str, ...]) -> WordMistake:
    """Blames an option that the catalog or the message names, if the values don't point to one."""
    if any(not suspect.is_model for suspect in mistake.suspects):
        return mistake
    words = set(re.findall(r"\w+", mistake.message.replace("-", "_")))
    named = [
        pinpoint(option, Part.whole(option.words[-1]), mistake.message, None)
        for option in mistake.options
        if option.flag and (option.keyword in keywords or option.keyword in words)
    ]
    return replace(mistake, suspects=(*(s for s in named if not s.is_model), *mistake.suspects))


def _excused(target: Target, texts: tuple[str, ...], mistake: WordMistake) -> tuple[str, ...]:
    first = mistake.suspects[0] if mistake.suspects else None
    if first is None or first.through or mistake.kind is Kind.MISSING_ARGUMENT:
        return texts
    is_value = mistake.kind is Kind.INVALID_VALUE and first.part.word is not first.option.words[0]
    words = (first.part.word,) if is_value or not first.is_name else first.option.words
    marker = ONE_VALUE if is_value else ANY_WORDS
    return tuple(
        marker if any(word is blamed for blamed in words) else text
        for word, text in zip(target.arguments, texts, strict=False)
    )


def _option_name(suspect: SuspectOption | None) -> str | None:
    if suspect is None or suspect.option.flag is None:
        return None
    name = as_flag(suspect.option.name)
    return f"{name}.{suspect.key}" if suspect.key and "." not in name else name


def _span(target: Target, suspect: SuspectOption | None) -> Span:
    if suspect is None:
        return target.head[-1].span
    part = suspect.through.flag if suspect.through else suspect.part
    if part is None or (part.start, part.end) == (0, len(part.word.text)):
        return (part or suspect.part).word.span
    return part.word.locate(part.start, part.end)


def _message(mistake: WordMistake) -> str:
    message = _MARKER.sub("…", mistake.message)
    first = mistake.suspects[0] if mistake.suspects else None
    if first is None:
        return message
    if mistake.command.stray_blanks and not first.part.text.strip():
        return f"{message} a blank (it follows the backslash, so the command ends on this line)"
    if problem := json_text.syntax_error(first.part.word.text):
        return f"{message.rstrip('.')} (as JSON: {problem[2].lower()})"
    if _UNEXPANDED.fullmatch(first.part.text):
        return f"{message} (no shell expands the variable here)"
    if first.through:
        span = first.part.word.span
        return f"{message} ({span.path.name} line {span.line})"
    return message


def _related(mistake: WordMistake) -> Iterator[Related]:
    for position, suspect in enumerate(mistake.suspects[:4]):
        part = suspect.part
        if suspect.through:
            yield Related(part.word.span, f"{suspect.option.name} is set here")
        elif position:
            yield Related(part.word.span, f"{suspect.option.name or 'this'} has a part in it")
        elif span := part.word.written(part.start, part.end):
            yield Related(span, "the value is written here")

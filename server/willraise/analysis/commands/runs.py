"""Has the engine evaluate one command line."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from willraise.analysis import grading
from willraise.analysis.commands.targets import Target
from willraise.analysis.environment.evaluator import Evaluator
from willraise.analysis.environment.route_hooks import ROUTE_MODULE, function_of
from willraise.base import faults
from willraise.base.findings import Span
from willraise.catalog.routes import Route
from willraise.engine.checking import disturbances, units, verdicts
from willraise.engine.checking.verdicts import Verdict
from willraise.engine.interpreter import calls, snippets
from willraise.engine.loading import modules
from willraise.engine.values import containers, module_files
from willraise.engine.values.builtin_classes import unknown_of
from willraise.engine.values.kinds import CONTENT, NONE, Const, Module, Unknown, Value
from willraise.engine.values.origins import Assumption, Deps, Origin, Written, written
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import OutOfSteps, Run, Stop
from willraise.launch.commands import Word
from willraise.launch.mapped import UNKNOWN
from willraise.models.parsers.argparse.arguments import ParserView
from willraise.models.parsers.argparse.parses import Fault, parses_of
from willraise.models.parsers.argparse.words import (
    ANY_WORDS,
    LOOSE_VALUE,
    MARKED,
    MARKERS,
    ONE_VALUE,
)
from willraise.models.stdlib.machine.disk import IS_ELSEWHERE
from willraise.sources import ModuleFile

SCRIPT_STEPS = 100_000
STRICT_STEPS = 10_000
"""The budget for showing that a raise needs no assumption. Past it, the finding is a warning."""

_ANY_MODEL = (
    "organization/model",
    Assumption("the model is an ordinary language model", placeholder=True),
)
_COMMAND_LINE = Path("<command line>")


def positions_in(deps: Iterable[Origin]) -> list[int]:
    """The words of the command line that something rests on.

    A word goes by its position and not by its place, so that a result outlives edits around it.
    """
    spans = (origin.span for origin in written(deps) if origin.node is None)
    return [span.column for span in spans if span.path == _COMMAND_LINE and span.column >= 0]


@dataclass(frozen=True, slots=True)
class Line:
    """All that the result of a command depends on, besides files."""

    leads_to: Route | ModuleFile
    texts: tuple[str, ...]
    environment: tuple[tuple[str, str | None], ...]
    folders: tuple[Path, ...]
    reads_disk: bool

    @classmethod
    def of(cls, target: Target) -> Line:
        variables = target.command.environment.items()
        return cls(
            target.leads_to,
            tuple(map(_text_of, target.arguments)),
            tuple((name, word.text if word else None) for name, word in variables),
            target.folders,
            target.command.container is None,
        )

    @property
    def has_unknown_words(self) -> bool:
        return any(marker in text for text in self.texts for marker in MARKERS)


@dataclass(frozen=True, slots=True)
class CommandResult:
    verdict: Verdict | None = None
    assumptions: frozenset[Assumption] = frozenset()
    parsers: tuple[ParserView, ...] = ()

    @property
    def fault(self) -> Fault | None:
        """What the parser refused, if it was the parser."""
        detail = self.verdict.raised.detail if self.verdict else None
        return detail if isinstance(detail, Fault) else None


def evaluate(evaluator: Evaluator, line: Line, graded: bool) -> CommandResult:
    """Without `graded`, which saves time, an error may come back with assumptions."""
    outcome = _evaluate(evaluator, line, strict=False)
    verdict = outcome.verdict
    if verdict is None:
        return outcome
    is_confirmed = False
    if graded and grading.is_worth_confirming(verdict):
        certain = _evaluate(evaluator, line, strict=True).verdict
        is_confirmed = certain is not None and certain.message == verdict.message
    named = grading.assumptions_to_name(verdict, is_confirmed)
    return dataclasses.replace(outcome, assumptions=named)


def _evaluate(evaluator: Evaluator, line: Line, strict: bool) -> CommandResult:
    options = evaluator.options(evaluator.sources.root)
    options = dataclasses.replace(options, folders=line.folders, strict=strict)
    with units.running(evaluator.program, snippets.snippet_module("<command>"), options) as run:
        top, verdict = run.frame, None
        run.notes.set(IS_ELSEWHERE, not line.reads_disk)
        if strict:
            run.limit = STRICT_STEPS
        try:
            try:
                _start(run, line)
            except Raised as raised:
                run.frame, run.guard, run.handling = top, None, None
                run.limit = run.steps + SCRIPT_STEPS
                verdict = verdicts.judge(run, raised, top, None)
                run.explain(f"ended in {raised.exception}, {raised.frame.module.name}")
        except (OutOfSteps, Stop, RecursionError) as problem:
            run.explain(f"gave up: {problem!r}")
        except Exception:
            faults.note("a command")
        if verdict and (
            not _stands(run, line, verdict) or disturbances.may_undo(run, verdict, None, None)
        ):
            verdict = None
        return CommandResult(verdict, parsers=tuple(parses_of(run).views))


def _start(run: Run, line: Line) -> None:
    values = [Const(text, _deps(index, text)) for index, text in enumerate(line.texts)]
    variables = {
        name: NONE if text is None else Unknown() if UNKNOWN in text else Const(text)
        for name, text in line.environment
        if UNKNOWN not in name
    }
    entries = containers.make_dict(run, variables).entries
    if len(variables) < len(line.environment):
        entries = containers.with_other_keys(entries, Unknown())
    run.state.write(run.environ, CONTENT, entries)
    parses_of(run).command = _deps(-1, "")
    system = module_files.load(run, "sys")
    assert type(system) is Module
    run.state.write(system, "argv", containers.make_list(run, (unknown_of(str), *values)))
    if isinstance(line.leads_to, Route):
        parses_of(run).stand_ins = dict.fromkeys(line.leads_to.model_options, _ANY_MODEL)
        calls.invoke(run, function_of(run, line.leads_to), containers.make_list(run, values))
        return
    module = module_files.module_of(run, line.leads_to)
    if modules.namespace_of(run, module) is not None and module.parsed and not module.parsed.broken:
        run.limit = min(run.limit, SCRIPT_STEPS)
        main: dict[str, Value] = {"__name__": Const("__main__")}
        snippets.run_snippet(run, module, module.parsed.tree, main)


def _stands(run: Run, line: Line, verdict: Verdict) -> bool:
    """Whether the command's own words decide a raise, whatever its unknown words are."""
    if isinstance(verdict.raised.detail, Fault):
        return True
    if verdict.raised.frame.module.name.endswith(ROUTE_MODULE) and not verdict.raised.explicit:
        # The route was written for another release.
        return False
    parses = parses_of(run)
    in_action = verdict.raised.detail is not None
    if not in_action and (parses.open or (line.has_unknown_words and not parses.finished)):
        return False
    if isinstance(line.leads_to, Route):
        return True
    return bool(positions_in(verdict.deciding))


def _deps(index: int, text: str) -> Deps:
    if text in MARKERS:
        return frozenset({MARKED})
    return frozenset({Written(Span(_COMMAND_LINE, 1, index, 1, index), text)})


def _text_of(word: Word) -> str:
    if word.value is not None:
        return word.value
    if word.many or re.match(f"-[^=]*{UNKNOWN}", word.text):
        return ANY_WORDS
    if word.text.startswith("-"):
        return f"{word.text.partition('=')[0]}={ONE_VALUE}"
    return LOOSE_VALUE if word.loose and not word.text.strip(UNKNOWN) else ONE_VALUE

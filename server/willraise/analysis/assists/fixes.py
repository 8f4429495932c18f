"""Tries proposals on a Python document, and offers those that evaluate cleanly."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from willraise.analysis.absent.mistakes import prediction_in
from willraise.analysis.assists import remedies
from willraise.analysis.assists.trials import Trials
from willraise.analysis.python.documents import PythonFiles
from willraise.analysis.python.reports import PythonMistake
from willraise.analysis.reuse.runner import Meter
from willraise.base.findings import Edit, Finding, Fix, Kind, Severity
from willraise.fixes.advice import advised
from willraise.fixes.fallbacks import nearby_removals, other_attributes, unlisted_names
from willraise.fixes.literals import is_writable, spell
from willraise.fixes.proposals import Proposal, Rank, derive
from willraise.fixes.shapes import other_shapes
from willraise.fixes.source import Source
from willraise.fixes.suspects import Scene
from willraise.models.stdlib.machine.disk import CHECKPOINT
from willraise.sources import Sources

MAX_FIXES = 5
MAX_TRIALS = 10
MAX_STEPS = 300_000
SPARE_STEPS = 60_000
"""How much evaluation may go into further fixes, once a finding has one."""


def scene_of(python: PythonFiles, mistake: PythonMistake) -> Scene:
    """The values to blame for a mistake, and where they are written."""
    reader = partial(_is_read_elsewhere, python.evaluator.sources, mistake.finding.span.path)
    scene = Scene(mistake.failure, reader)
    if CHECKPOINT in mistake.failure.verdict.assumed:
        sources = python.evaluator.sources
        for suspect in scene.suspects:
            if isinstance(suspect.value, str) and suspect.value and not suspect.is_name:
                paths = (each / suspect.value for each in (scene.source.path.parent, sources.root))
                suspect.is_folder = any(sources.files.kind(path) == "dir" for path in paths)
    return scene


def accepted_values(mistake: PythonMistake, scene: Scene) -> list[object]:
    """The values that the failing check would let through, if it is a choice among some."""
    if mistake.finding.kind is not Kind.INVALID_VALUE:
        return []
    predicted = prediction_in(mistake.failure.verdict)
    if predicted and predicted.accepted:
        return [value for value in predicted.accepted if is_writable(value)]
    return scene.suspects[0].limits.accepted if scene.suspects else []


def with_accepted(mistake: PythonMistake, scene: Scene) -> Finding:
    """A mistake's finding with its accepted values."""
    return replace(mistake.finding, accepted=tuple(map(spell, accepted_values(mistake, scene))))


def checked_fixes(trials: Trials, mistake: PythonMistake, scene: Scene) -> tuple[Fix, ...]:
    """The fixes that remove a mistake and add none, the best first."""
    proposals = [
        *remedies.from_entry(mistake, scene),
        *remedies.for_import(mistake, scene, trials.python.evaluator.sources),
        *remedies.for_surplus_argument(trials, mistake, scene),
        *other_shapes(scene),
        *derive(scene),
        *other_attributes(scene),
        *unlisted_names(scene),
        *advised(scene),
        *nearby_removals(scene),
    ]
    # A hint may be about another version than the user's, where the code is right as it is.
    may_be_safe = mistake.finding.severity is not Severity.HINT
    meter, tried = Meter(), 0
    best: Proposal | None = None
    fixes: dict[str, Fix] = {}
    for proposal in _in_order(proposals):
        if len(fixes) == MAX_FIXES or tried == MAX_TRIALS or meter.steps() > MAX_STEPS:
            break
        if proposal.title in fixes or (best and _is_needless(proposal, best, meter)):
            continue
        tried += 1
        if trials.mends(mistake, scene.source, proposal.edits, meter):
            preferred = best is None and proposal.rank is not Rank.OTHER
            safe = proposal.safe and preferred and may_be_safe
            fixes[proposal.title] = Fix(proposal.title, tuple(proposal.edits), preferred, safe)
            best = best or proposal
    return tuple(fixes.values())


def _is_needless(proposal: Proposal, best: Proposal, meter: Meter) -> bool:
    """Whether a further proposal is not worth its trial, now that one has passed."""
    if proposal.rank in (Rank.DOCUMENTED, Rank.LISTED):
        return False
    if proposal.fallback:
        return True
    # A trial that finds nothing proves little, so guesses give way to remedies that were run.
    return best.rank is Rank.DOCUMENTED or meter.steps() > SPARE_STEPS


def _in_order(proposals: Sequence[Proposal]) -> list[Proposal]:
    distinct: dict[tuple[Edit, ...], Proposal] = {}
    for proposal in sorted(proposals, key=lambda each: each.rank):
        if proposal.edits:
            distinct.setdefault(tuple(proposal.edits), proposal)
    return list(distinct.values())


def _is_read_elsewhere(sources: Sources, failing: Path, source: Source, name: str) -> bool:
    """Whether a third file, in the same package or folder, mentions both a module and its name."""
    module = sources.identify(source.path)
    paths = {file.path for file in sources.mentions(module, name) if file.path}
    for folder in {failing.parent, source.path.parent}:
        paths |= {
            folder / each for each in sources.files.list(folder) or () if each.endswith(".py")
        }
    stem = re.escape(module.name.rpartition(".")[2])
    imports = re.compile(rf"^[ \t]*(?:from|import)\b.*\b{stem}\b", re.MULTILINE)
    word = re.compile(rf"\b{re.escape(name)}\b")
    texts = (sources.files.read_text(path) or "" for path in sorted(paths - {failing, source.path}))
    return any(word.search(text) and imports.search(text) for text in texts)

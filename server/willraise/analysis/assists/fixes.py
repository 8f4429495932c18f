"""Tries proposals on a Python document, and offers those that evaluate cleanly."""

from __future__ import annotations

from collections.abc import Sequence

from willraise.analysis.absent.mistakes import prediction_in
from willraise.analysis.assists import remedies
from willraise.analysis.assists.trials import Trials
from willraise.analysis.python.reports import PythonMistake
from willraise.analysis.reuse.runner import Meter
from willraise.base.findings import Edit, Fix, Severity
from willraise.fixes.advice import advised
from willraise.fixes.fallbacks import nearby_removals, other_attributes, unlisted_names
from willraise.fixes.proposals import Proposal, Rank, derive
from willraise.fixes.shapes import other_shapes
from willraise.fixes.suspects import Scene

MAX_FIXES = 5
MAX_TRIALS = 10
MAX_STEPS = 300_000
SPARE_STEPS = 60_000
"""How much evaluation may go into further fixes, once a finding has one."""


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
    if predicted := prediction_in(mistake.failure.verdict):
        may_be_safe = may_be_safe and not predicted.version_in_doubt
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

"""The values to blame for a mistake, and those that would be accepted in their place."""

from __future__ import annotations

from dataclasses import replace

from willraise.analysis.absent.mistakes import prediction_in
from willraise.analysis.python.documents import PythonFiles
from willraise.analysis.python.reports import PythonMistake
from willraise.base.findings import Finding, Kind
from willraise.fixes.importers import Importers
from willraise.fixes.literals import is_writable, spell
from willraise.fixes.suspects import Scene
from willraise.models.stdlib.machine.disk import CHECKPOINT


def scene_of(python: PythonFiles, mistake: PythonMistake, importers: Importers) -> Scene:
    """The values to blame for a mistake, and where they are written."""
    scene = Scene(mistake.failure, importers)
    for limits in (suspect.limits for suspect in scene.suspects):
        limits.accepted = [
            each for each in limits.accepted if not mistake.secrets.are_in(str(each))
        ]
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

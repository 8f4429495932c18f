"""The part of `willraise check` that `--fix` and `--diff` add."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from willraise.analysis.files import open_workspace
from willraise.base.errors import WillraiseError
from willraise.base.stack import run_with_deep_stack
from willraise.cli.fixing.diffs import print_diff
from willraise.cli.fixing.rounds import Draft, Fixer
from willraise.cli.fixing.saving import replace_file
from willraise.cli.places import Places
from willraise.cli.running.results import FileResult
from willraise.cli.running.selection import Selection


@dataclass
class FixResult:
    """How many fixes were applied or shown, and what went wrong."""

    fixed: int = 0
    failures: list[str] = field(default_factory=list)
    piped: dict[Path, str] = field(default_factory=dict)
    """Standard input after its fixes."""


def fix_files(
    selection: Selection,
    outcomes: Sequence[FileResult],
    places: Places,
    arguments: argparse.Namespace,
) -> FixResult:
    """Fixes the files whose outcome has a fix, then saves them or prints the diff."""
    fixer = Fixer(unsafe=arguments.unsafe_fixes, given=selection.piped)
    fixable = {
        outcome.path
        for outcome in outcomes
        if outcome.report
        and any(f.automatic_fix(unsafe=arguments.unsafe_fixes) for f in outcome.report.findings)
    }

    def fix_projects() -> None:
        for project, paths in selection.files.items():
            if chosen := sorted(fixable.intersection(paths)):
                fixer.fix(open_workspace(project), chosen)

    run_with_deep_stack(fix_projects)
    result = FixResult(failures=fixer.failures)
    # A file and a link to it get the same fixes, which are delivered once, under the file's name.
    ordered = sorted(fixer.drafts.items(), key=lambda item: not os.path.islink(item[0]))
    distinct = {(os.path.realpath(path), draft.text): path for path, draft in ordered}
    for path in sorted(distinct.values()):
        draft = fixer.drafts[path]
        try:
            if path in selection.piped and not arguments.diff:
                sys.stdout.buffer.write(draft.original.encode(draft.text))
                result.piped[path] = draft.text
            elif draft.is_changed:
                _deliver(path, draft, places, diff=arguments.diff)
            result.fixed += draft.fixed
        except WillraiseError as error:
            result.failures.append(f"{path}: not fixed: {error}")
    return result


def _deliver(path: Path, draft: Draft, places: Places, *, diff: bool) -> None:
    old, new = draft.original.encode(draft.original.text), draft.original.encode(draft.text)
    if diff:
        print_diff(places.name(path), old, new)
    else:
        replace_file(path, old, new)

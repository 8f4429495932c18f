"""The part of `willraise check` that `--baseline` and `--update-baseline` add."""

from __future__ import annotations

import argparse
import os
from dataclasses import replace
from pathlib import Path

from willraise.base.errors import WillraiseError
from willraise.base.findings import Kind
from willraise.cli.commands import check_summary
from willraise.cli.commands.check_options import check_run
from willraise.cli.fixing.saving import replace_file
from willraise.cli.places import Places
from willraise.cli.running.selection import Selection
from willraise.cli.terminal import counted, say
from willraise.sources.disk.decoding import Decoded, read_file
from willraise.suppressions import baseline


def require(selection: Selection) -> None:
    """Raises WillraiseError for a baseline that isn't there, or that can't be read."""
    for path in filter(None, {project.settings.baseline for project in selection.files}):
        saved = _saved(path)
        if saved is None:
            raise WillraiseError(f"{path}: no such baseline; pass --update-baseline to write it")
        baseline.known_in(path, saved.text)


def update(selection: Selection, arguments: argparse.Namespace) -> int:
    """Writes each project's baseline, unless something could not be checked."""
    paths = {project.settings.baseline for project in selection.files}
    if None in paths:
        raise WillraiseError("--update-baseline needs --baseline FILE, or the `baseline` setting")
    if arguments.fix or arguments.diff or selection.piped:
        raise WillraiseError("--update-baseline can't go with --fix, --diff or standard input")
    saved = {path: _saved(path) for path in paths if path}
    whole = selection.with_settings(lambda settings: replace(settings, baseline=None))
    outcomes, places = check_run(arguments, selection).check(whole.files), Places(Path.cwd())
    if check_summary.print_problems(selection, outcomes, places):
        say("willraise: the baseline was left as it is")
        return 2
    reports = {each.path: each.report for each in outcomes if each.report}
    for path, old in saved.items():
        projects = (each for each in selection.files if each.settings.baseline == path)
        checked = {file for each in projects for file in selection.files[each] if file in reports}
        found = (finding for file in checked for finding in reports[file].findings)
        kept = [finding for finding in found if finding.kind is not Kind.UNUSED_SUPPRESSION]
        text = baseline.updated(path, old.text if old else None, kept, checked)
        if old is None:
            path.write_bytes(text.encode())
        else:
            replace_file(path, old.encode(old.text), text.encode())
        if not arguments.quiet:
            say(f"Wrote {counted(len(kept), 'finding')} to {places.name(path)}.")
    return 0


def _saved(path: Path) -> Decoded | None:
    return read_file(path, False) if os.path.lexists(path) else None

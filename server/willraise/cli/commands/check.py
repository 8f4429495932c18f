"""`willraise check`."""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from willraise.analysis import repeats
from willraise.analysis.files import skipped
from willraise.base.errors import WillraiseError
from willraise.base.findings import Finding, Severity
from willraise.cli import formats
from willraise.cli.commands import check_summary
from willraise.cli.commands.check_options import add_arguments, overrides
from willraise.cli.commands.check_printer import Printer
from willraise.cli.garbage import rare_collections
from willraise.cli.logs import showing_logs
from willraise.cli.places import Places
from willraise.cli.running.runs import CheckRun
from willraise.cli.running.selection import Selection, select_paths, select_stdin
from willraise.project.discovery import Projects

__all__ = ["add_arguments", "run"]


def run(arguments: argparse.Namespace) -> int:
    """Checks, fixes if asked, prints, and gives the exit status."""
    with showing_logs(verbose=arguments.verbose), rare_collections():
        return _check(arguments)


def _check(arguments: argparse.Namespace) -> int:
    folder = Path.cwd()
    selection = _select(arguments, Projects(folder, overrides(arguments)))
    is_fixing = arguments.fix or arguments.diff
    how = CheckRun(
        fixes=is_fixing or arguments.output_format in formats.SHOWING_FIXES,
        jobs=arguments.jobs,
        progress=not (arguments.quiet or arguments.verbose),
        unsaved={path: decoded.text for path, decoded in selection.piped.items()},
    )
    failures, fixed, outcomes = selection.failures, 0, None
    if is_fixing:
        from willraise.cli.fixing.step import fix_files

        outcomes = how.check(selection.files)
        result = fix_files(selection, outcomes, Places(folder), arguments)
        fixed, failures = result.fixed, [*failures, *result.failures]
        if fixed and not arguments.diff:
            # A fix in one file can end or uncover a finding in another.
            how, outcomes = replace(how, unsaved=result.piped), None
    places = Places(folder, how.unsaved)
    checked = {path for paths in selection.files.values() for path in paths}
    # When standard input is fixed, standard output is the fixed text.
    stream = sys.stderr if how.unsaved and arguments.fix else sys.stdout
    printer = Printer(arguments.output_format, checked, places, stream)
    outcomes = outcomes or how.check(selection.files, printer.show)
    found = [f for outcome in outcomes if outcome.report for f in outcome.report.findings]
    findings = repeats.folded(found, checked)
    if not arguments.diff:
        printer.finish(findings)
    failures = [*failures, *(failure for outcome in outcomes for failure in outcome.failures)]
    refusals = {each.path: each.refusal for each in outcomes if each.refusal}
    failures += (refusals.pop(path) for path in sorted(selection.named) if path in refusals)
    unread = [*selection.unlisted, *refusals.values()]
    check_summary.print_problems(outcomes, [*map(skipped, unread), *failures], places)
    if not arguments.quiet and (arguments.diff or arguments.output_format in formats.FOR_PEOPLE):
        check_summary.print_totals(
            outcomes, findings, fixed, failed=bool(failures), diff=arguments.diff
        )
    if failures:
        return 2
    return int(not arguments.exit_zero and any(_fails(each, arguments) for each in findings))


def _select(arguments: argparse.Namespace, projects: Projects) -> Selection:
    paths, force = arguments.paths, arguments.force_exclude
    if "-" not in paths and not arguments.stdin_filename:
        return select_paths(paths or ["."], projects, force_exclude=force)
    if paths not in ([], ["-"]):
        raise WillraiseError("standard input can't be checked together with other paths")
    return select_stdin(arguments.stdin_filename, projects, force_exclude=force)


def _fails(finding: Finding, arguments: argparse.Namespace) -> bool:
    return finding.severity in (Severity.ERROR, arguments.fail_on)

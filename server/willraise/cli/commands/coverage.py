"""`willraise coverage`."""

from __future__ import annotations

import argparse
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from willraise.analysis.coverage.lookalikes import in_other_file
from willraise.base.findings import Coverage, Status
from willraise.base.text import Text
from willraise.catalog import Catalog
from willraise.cli.commands import check, check_options, check_summary
from willraise.cli.garbage import rare_collections
from willraise.cli.logs import showing_logs
from willraise.cli.places import Places
from willraise.cli.running.results import FileResult
from willraise.cli.terminal import one_line, printable, say
from willraise.project.discovery import Project, Projects, is_checkable
from willraise.sources import Files

MAX_OTHER_BYTES = 1_000_000

_FAILING = {"skipped": (Status.SKIPPED,), "partly": (Status.SKIPPED, Status.PARTLY), None: ()}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options."""
    parser.epilog = "Exit status: 0, or 1 by --fail-on, or 2 if willraise could not do its job."
    parser.usage = "%(prog)s [OPTIONS] [PATH...]"
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files and folders (default: .)")
    check_options.add_selection(parser)
    add = parser.add_argument_group("what is reported").add_argument
    add("--output-format", choices=("concise", "json"), default="concise", help="default: concise")
    add("--fail-on", choices=("skipped", "partly"), help="exit with 1 if anything is this or worse")
    check_options.add_running(parser)
    parser.set_defaults(ignore=None, report_unused_suppressions=False, baseline=None)


def run(arguments: argparse.Namespace) -> int:
    """Checks, prints the list, and gives the exit status."""
    with showing_logs(verbose=arguments.verbose), rare_collections():
        named = [Path(os.path.abspath(each)) for each in arguments.paths]
        others = [each for each in named if _is_other(each)]
        selection = check.select(arguments).without(others)
        how = check_options.check_run(arguments, selection)
        outcomes, places = how.check(selection.files), Places(Path.cwd(), how.unsaved)
        found = [*_of_outcomes(outcomes), *_in_other_files(arguments, others)]
    found.sort(key=lambda each: (each.span.path, each.span.cell, each.span))
    if arguments.output_format == "json":
        print(json.dumps([_as_json(each, places) for each in found], indent=2))
    for each in found if arguments.output_format != "json" else ():
        reason = f": {each.reason}" if each.reason else ""
        if each.missing_models:
            reason += f" (without the files of {', '.join(each.missing_models)})"
        print(
            printable(one_line(f"{places.label(each.span)}: {each.status} {each.subject}{reason}"))
        )
    failures = check_summary.print_problems(selection, outcomes, places)
    if not arguments.quiet and arguments.output_format != "json":
        say(f"Calls and commands: {check_summary.counts_of(found)}.")
        if models := sorted({name for each in found for name in each.missing_models}):
            say(
                f"Models whose files are not here: {', '.join(models)}. Run `willraise models add`."
            )
    return 2 if failures else int(any(each.status in _FAILING[arguments.fail_on] for each in found))


def _of_outcomes(outcomes: Sequence[FileResult]) -> Iterator[Coverage]:
    for outcome in outcomes:
        yield from outcome.report.coverage if outcome.report else ()


def _in_other_files(arguments: argparse.Namespace, named: Sequence[Path]) -> Iterator[Coverage]:
    """The files that `check` passes by, such as Go and Terraform."""
    projects = Projects(Path.cwd(), check_options.overrides(arguments))
    catalogs: dict[Project, Catalog] = {}
    paths = [] if arguments.stdin_filename else arguments.paths or ["."]
    folders = (Path(os.path.abspath(each)) for each in paths if os.path.isdir(each))
    others = (projects.files(each, lambda _: None, is_wanted=_is_other) for each in folders)
    for path in dict.fromkeys(path for each in (named, *others) for path in each):
        data = Files().read_bytes(path, MAX_OTHER_BYTES) or b""
        if b"\0" not in data:
            project = projects.of_folder(path.parent)
            if project not in catalogs:
                catalogs[project] = Catalog.load(project.settings.catalog_paths, project.settings)
            yield from in_other_file(Text(path, data.decode("utf-8", "replace")), catalogs[project])


def _is_other(path: Path) -> bool:
    return os.path.isfile(path) and not is_checkable(path)


def _as_json(coverage: Coverage, places: Places) -> dict[str, object]:
    span = coverage.span
    return {
        "path": places.name(span.path),
        **({"cell": span.cell} if span.cell else {}),
        "line": span.line,
        "column": span.column,
        "status": coverage.status,
        "subject": coverage.subject,
        "reason": coverage.reason,
        **({"missing_models": coverage.missing_models} if coverage.missing_models else {}),
    }

"""The options of `willraise check`, and the settings that they stand for."""

from __future__ import annotations

import argparse
import os

from willraise.cli import formats
from willraise.cli.running.runs import CheckRun
from willraise.cli.running.selection import Selection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options."""
    parser.epilog = (
        "Exit status: 0 no errors or warnings, 1 some, 2 willraise could not do its job."
    )
    parser.usage = "%(prog)s [OPTIONS] [PATH...]"
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="files and folders (default: .); - is stdin"
    )
    add_selection(parser)
    _add_reporting(parser)
    add_running(parser)


def add_selection(parser: argparse.ArgumentParser) -> None:
    """Declares the options that say what is read."""
    add = parser.add_argument_group("where libraries are read from").add_argument
    add("--python", metavar="EXE_OR_VENV", help="the environment that the code will run in")
    add("--extra-search-path", action="append", metavar="DIR", help="look for modules here first")

    add = parser.add_argument_group("where the code runs").add_argument
    add(
        "--gpu", metavar="CARD:COUNT", help="the GPUs of code that states none, such as A100-80GB:4"
    )

    add = parser.add_argument_group("which files").add_argument
    add("--exclude", action="append", metavar="PATTERN", help="skip these, as .gitignore would")
    add("--force-exclude", action="store_true", help="skip named files as a folder's would be")
    add("--no-respect-gitignore", action="store_true", help="check files that Git ignores")
    add("--stdin-filename", metavar="NAME", help="the path and language of standard input")


def _add_reporting(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what is reported").add_argument
    add("--output-format", choices=formats.NAMES, default="full", help="default: full")
    add("--ignore", action="append", metavar="CODE", help="don't report this code or kind")
    add("--report-unused-suppressions", action="store_true", help="hint at idle ignore comments")
    add(
        "--fail-on",
        choices=("error", "warning"),
        default="warning",
        help="the lowest severity that gives exit status 1 (default: warning)",
    )
    add("--exit-zero", action="store_true", help="exit with 0 whatever is found")
    add("--baseline", metavar="FILE", help="report only the findings that this file doesn't list")
    add("--update-baseline", action="store_true", help="write the findings to the baseline instead")

    add = parser.add_argument_group("fixes").add_argument
    add("--fix", action="store_true", help="apply the safe fixes")
    add("--unsafe-fixes", action="store_true", help="with --fix or --diff, also the best guesses")
    add("--diff", action="store_true", help="print the fixes as a patch, and change nothing")


def add_running(parser: argparse.ArgumentParser) -> None:
    """Declares the options that say how the work is done."""
    add = parser.add_argument_group("running").add_argument
    add("--no-cache", action="store_true", help="neither read nor write cached results")
    add("-j", "--jobs", type=_count, metavar="N", help="processes (default: one a core, up to 8)")
    add("-q", "--quiet", action="store_true", help="no summary and no progress bar")
    add("-v", "--verbose", action="store_true", help="name the environment, and log details")


def overrides(arguments: argparse.Namespace) -> dict[str, object]:
    """The settings given as options. Paths in them count from the working folder."""
    python = arguments.python
    if python and (os.path.lexists(python) or os.path.dirname(python)):
        python = os.path.abspath(os.path.expanduser(python))
    codes = (code for given in arguments.ignore or () for code in given.replace(",", " ").split())
    return {
        "python": python,
        "extra-search-paths": [os.path.abspath(path) for path in arguments.extra_search_path or ()],
        "gpu": arguments.gpu,
        "exclude": arguments.exclude,
        "ignore": list(codes),
        "respect-gitignore": False if arguments.no_respect_gitignore else None,
        "report-unused-suppressions": arguments.report_unused_suppressions or None,
        "baseline": arguments.baseline and os.path.abspath(arguments.baseline),
        "cache": False if arguments.no_cache else None,
    }


def check_run(arguments: argparse.Namespace, selection: Selection, fixes: bool = False) -> CheckRun:
    """How the options ask for files to be checked."""
    return CheckRun(
        fixes=fixes,
        jobs=arguments.jobs,
        progress=not (arguments.quiet or arguments.verbose),
        unsaved={path: decoded.text for path, decoded in selection.piped.items()},
    )


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a number from 1 up, not {text!r}")
    return int(text)

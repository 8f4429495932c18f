"""`willraise sources add|list|remove`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from willraise.catalog import Catalog
from willraise.cli.terminal import counted, printable, say
from willraise.project.settings import find_root, load_settings
from willraise.sources import Sources
from willraise.sources.environments.releases import Release
from willraise.sources.fetch import Progress, add_sources, list_sources, remove_sources


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the actions and their options."""
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    add = actions.add_parser("add", help="fetch a release's Python files into the cache")
    add.add_argument(
        "requirements",
        nargs="*",
        metavar="NAME==VERSION",
        help="by default, the catalogued libraries that the project's lock or requirements pin",
    )
    add.add_argument(
        "--no-deps", action="store_true", help="leave out the dependencies that the analysis reads"
    )
    add.set_defaults(action=_add)
    actions.add_parser("list", help="show the fetched releases").set_defaults(action=_list)
    remove = actions.add_parser("remove", help="delete fetched releases")
    remove.add_argument("requirements", nargs="+", metavar="NAME[==VERSION]")
    remove.set_defaults(action=_remove)


def run(arguments: argparse.Namespace) -> int:
    """Does the chosen action."""
    return int(arguments.action(arguments))


def _add(arguments: argparse.Namespace) -> int:
    root = find_root(Path.cwd())
    settings = load_settings(root)
    sources = Sources(root, settings.python)
    libraries = {
        library.distribution: () if arguments.no_deps else library.source_dependencies
        for library in Catalog.load(settings.catalog_paths).libraries.values()
    }
    with _progress_display() as show:
        outcome = add_sources(
            arguments.requirements,
            root=root,
            libraries=libraries,
            prefix=sources.environment.prefix,
            progress=show,
        )
    for release in outcome.added:
        print(f"Added {_described(release)}")
    for release in outcome.present:
        print(f"Already have {_described(release)}")
    for problem in outcome.problems:
        say(f"willraise: {problem}")
    return 2 if outcome.problems else 0


def _list(arguments: argparse.Namespace) -> int:
    releases = list_sources()
    for release in releases:
        print(f"{_described(release)} in {printable(str(release.site))}")
    if not releases:
        say("No sources have been fetched. Add some with `willraise sources add NAME==VERSION`.")
    return 0


def _remove(arguments: argparse.Namespace) -> int:
    for requirement in arguments.requirements:
        for release in remove_sources(requirement):
            print(f"Removed {_described(release)}")
    return 0


def _described(release: Release) -> str:
    size = f"{counted(release.files, 'file')}, {release.size / 1e6:.1f} MB"
    return printable(f"{release.name} {release.version} ({size})")


@contextmanager
def _progress_display() -> Iterator[Callable[[Progress], None]]:
    """A bar for each download on a terminal, and a line for each elsewhere."""
    if not sys.stderr.isatty():
        yield _announce
        return
    from rich import progress
    from rich.console import Console

    columns = ("{task.description}", progress.BarColumn(), progress.DownloadColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def show(step: Progress) -> None:
            title = f"Fetching {step.name} {step.version}"
            if title not in tasks:
                tasks[title] = bars.add_task(title, total=None)
            bars.update(tasks[title], completed=step.received, total=step.expected)

        yield show


def _announce(step: Progress) -> None:
    if step.received == 0:
        say(f"Fetching {step.name} {step.version}")

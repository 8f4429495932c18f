"""Fetches releases for the commands that need them, and shows how that goes."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from willraise.base.errors import WillraiseError
from willraise.catalog import Library
from willraise.cli.terminal import say
from willraise.project.settings import Settings
from willraise.sources import Sources
from willraise.sources.environments.distributions import canonical_name
from willraise.sources.fetch import Progress, add_sources


def fetch_release(library: Library, version: str, root: Path, settings: Settings) -> str:
    """Fetches a release unless it is there, and gives its version as the index spells it."""
    with progress_display() as show:
        outcome = add_sources(
            [f"{library.distribution}=={version}"],
            root=root,
            libraries={library.distribution: library.source_dependencies},
            environment=Sources(root, settings.python).environment,
            progress=show,
            aside=True,
        )
    if outcome.problems:
        raise WillraiseError(outcome.problems[0])
    name = canonical_name(library.distribution)
    return next(each.version for each in (*outcome.added, *outcome.present) if each.name == name)


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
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

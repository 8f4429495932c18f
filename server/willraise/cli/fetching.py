"""Fetches releases for the commands that need them, and shows how any download goes."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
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
    """That of releases, in bytes."""
    with _bars(in_bytes=True) as show:
        yield lambda step: show(f"{step.name} {step.version}", step.received, step.expected)


def file_progress() -> AbstractContextManager[Callable[[str, int, int | None], None]]:
    """That of models, in files."""
    return _bars(in_bytes=False)


@contextmanager
def _bars(*, in_bytes: bool) -> Iterator[Callable[[str, int, int | None], None]]:
    """A bar for each download on a terminal, and a line for each elsewhere."""
    if not sys.stderr.isatty():
        yield lambda name, done, _: None if done else say(f"Fetching {name}")
        return
    from rich import progress
    from rich.console import Console

    amount = progress.DownloadColumn() if in_bytes else progress.MofNCompleteColumn()
    columns = ("{task.description}", progress.BarColumn(), amount)
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def show(name: str, done: int, total: int | None) -> None:
            if name not in tasks:
                tasks[name] = bars.add_task(f"Fetching {name}", total=None)
            bars.update(tasks[name], completed=done, total=total)

        yield show

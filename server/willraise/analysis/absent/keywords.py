"""An entry point's keywords, as the history of releases has them."""

from __future__ import annotations

from collections.abc import Sequence

from willraise.analysis.absent.commands import CommandMistake
from willraise.base.findings import Kind, Severity
from willraise.catalog import Catalog
from willraise.catalog.history import History
from willraise.catalog.libraries import EntryPoint
from willraise.catalog.routes import Route
from willraise.launch.commands import Word
from willraise.launch.options import group_options


def keywords_of(history: History, point: EntryPoint) -> dict[str, frozenset[str]]:
    """Each with the releases that take it."""
    own, shared = (history.keywords.get(path or "", {}) for path in (point.paths[0], point.like))
    return {n: own.get(n, frozenset()) | shared.get(n, frozenset()) for n in {**own, **shared}}


def unknown_keywords(
    catalog: Catalog, route: Route, words: Sequence[Word], version: str | None
) -> list[CommandMistake]:
    """Among the flags that stand for keywords, those that a release, or any release, lacks."""
    history, point = catalog.history(route.library), route.entry_point
    known = keywords_of(history, point) if point else {}
    is_recorded = any(version in releases for releases in known.values())
    names = [name for name in known if not is_recorded or version in known[name]]
    release = " ".join((catalog.title_of(route.library), *([version or ""] * is_recorded)))
    return [
        CommandMistake(
            option.words[0],
            option.words[0],
            option.name,
            None,
            Kind.UNKNOWN_ARGUMENT,
            "TypeError",
            Severity.WARNING,
            f"{point.paths[0]}() got an unexpected keyword argument {name!r}",
            None,
            tuple(f"--{each}" for each in names),
            f"the catalog is right about {release}",
            version_in_doubt=True,
        )
        for option in group_options(words)
        if point
        and names
        and option.flag
        and (name := option.name[2:].partition(".")[0]) not in names
    ]

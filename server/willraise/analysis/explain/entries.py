"""Picks the catalog entry of a logged error."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from willraise.analysis.explain.logs import LoggedError
from willraise.analysis.explain.search import Match
from willraise.analysis.explain.sites import Role
from willraise.base.findings import Kind
from willraise.catalog import Catalog, Entry, Evidence
from willraise.catalog.matching import fit_of_template
from willraise.sources import Sources

_KEYWORD = re.compile(r"(?:([\w.]+)\(\) got an u|U)nexpected keyword argument '(\w+)'")
_FLAGS = re.compile(r"(?:unrecognized arguments|ambiguous option): (.*)")
_IMPORT = re.compile(r"cannot import name '(\w+)' from '([\w.]+)'|No module named '([\w.]+)'")


def unknown_names(error: LoggedError) -> Iterator[tuple[Kind, str, tuple[str, ...]]]:
    """The keywords, flags or import paths that an error says don't exist, and their callees."""
    if keyword := _KEYWORD.search(error.message):
        yield Kind.UNKNOWN_ARGUMENT, keyword[2], (keyword[1],) if keyword[1] else ()
    elif flags := _FLAGS.search(error.message):
        words = flags[1].partition(" could match")[0].split()
        yield from ((Kind.UNKNOWN_ARGUMENT, word, ()) for word in words if word.startswith("--"))
    elif missing := _IMPORT.search(error.message):
        yield Kind.MISSING_IMPORT, missing[3] or f"{missing[2]}.{missing[1]}", ()
    elif (refusal := error.refusal) and refusal.is_unknown_name and refusal.model:
        yield from ((Kind.UNKNOWN_ARGUMENT, name, (refusal.model,)) for name in refusal.location)


def find_entry(
    sources: Sources,
    catalog: Catalog,
    error: LoggedError,
    libraries: Sequence[str],
    matches: Sequence[Match],
) -> Entry | None:
    """The entry of a site that is certain, else the one that has the message."""
    sites = [match.site for match in matches if not match.doubts]
    for site in sites:
        module = sources.identify(site.path).name
        evidence = Evidence(module.partition(".")[0], None, error.message, module, site.function)
        if entry := catalog.match(evidence):
            return entry
    for library in libraries:
        for kind, option, callees in unknown_names(error):
            evidence = Evidence(library, kind, error.message, callees=callees, option=option)
            if entry := catalog.match(evidence):
                return entry
    if any(site.role is not Role.DECLARED for site in sites):
        return None
    # The first of equals is the likelier library's, and a user's own before a built-in one.
    entries = (entry for library in libraries for entry in reversed(catalog.entries_of(library)))
    best = max(entries, key=lambda entry: fit_of_entry(entry, error), default=None)
    return best if best and fit_of_entry(best, error) else None


def fit_of_entry(entry: Entry, error: LoggedError) -> int:
    """The length of the longest of an entry's messages that an error has.

    A message may start with `in function{}`, to tell errors apart by where the traceback went.
    """
    text = "".join(f"in {frame.function} " for frame in error.frames) + error.message
    return max((fit_of_template(template, text) for template in entry.messages), default=0)

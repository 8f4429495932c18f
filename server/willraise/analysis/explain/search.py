"""Finds the statement that wrote an error message, and says how sure that is."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from willraise.analysis.explain.files import likely_files, local_file
from willraise.analysis.explain.logs import LoggedError
from willraise.analysis.explain.sites import Role, Site, sites_in
from willraise.analysis.explain.wordings import DISTINCTIVE, HOLE, Fit, fit, words_of
from willraise.sources import Sources

_PYTHONS_OWN = re.compile(
    r"has no attribute '|object is not (?:callable|iterable|subscriptable)|index out of range"
    r"|got an unexpected keyword argument '|required (?:positional|keyword-only) arguments?: '"
    r"|^invalid literal for|^unsupported operand type|not supported between instances of"
    r"|^name '\w+' is not defined|^No module named '|^cannot import name '|^\[Errno \d"
)
"""Libraries imitate these, but it is nearly always the interpreter that speaks."""
_WEIGHTS = {Role.RAISED: 1.0, Role.RETURNED: 0.98, Role.WRITTEN: 0.85}


@dataclass(frozen=True)
class Match:
    """A site that may be an error's."""

    site: Site
    doubts: tuple[str, ...] = ()
    """Why it may not be, in sentences."""
    score: float = 0


def find_sites(sources: Sources, packages: Sequence[str], error: LoggedError) -> list[Match]:
    """The statements that fit the error best, best first. Several fit equally if it is repeated."""
    last_file = local_file(sources, error.frames[-1]) if error.frames else None
    is_pythons = bool(_PYTHONS_OWN.search(error.text))
    sites = [s for s in sites_in(sources, last_file) if not is_pythons or _is_in_frame(s, error)]
    matches = list(_matches(sites, error, in_last_file=True))
    is_settled = any(not each.doubts and each.site.role is Role.RAISED for each in matches)
    if not is_settled and not is_pythons:
        paths = (p for p in likely_files(sources, packages, error.text) if p != last_file)
        matches += _matches((s for p in paths for s in sites_in(sources, p)), error)
    matches.sort(key=lambda match: -match.score)
    best: dict[ast.stmt, Match] = {}
    for match in matches:
        if match.score >= matches[0].score * 0.95 and len(match.doubts) <= len(matches[0].doubts):
            best.setdefault(match.site.node, match)
    return list(best.values())


def _matches(
    sites: Iterable[Site], error: LoggedError, in_last_file: bool = False
) -> Iterator[Match]:
    message = words_of(error.text.replace(HOLE, " "))
    for site in sites:
        found = fit(site.wording, message)
        is_in_frame = in_last_file and _is_in_frame(site, error)
        # A line number counts only with other evidence, since the log may be another release's.
        is_on_line = (
            is_in_frame
            and site.node.lineno <= error.frames[-1].line <= (site.node.end_lineno or 0)
            and (found.is_verbatim or (_raises(site, error) and not site.wording.strip(HOLE)))
        )
        is_stray = site.role is not Role.RAISED and found.around > 2 * found.matched
        if is_on_line or (found.is_plausible and not is_stray):
            score = found.score * _weight(site, error) * (1.5 if is_in_frame else 1)
            doubts = () if is_on_line else tuple(_doubts(site, found, error))
            yield Match(site, doubts, score * (0.8 if doubts else 1) + DISTINCTIVE * is_on_line)


def _weight(site: Site, error: LoggedError) -> float:
    weight = _WEIGHTS[site.role] * (1.1 if _raises(site, error) else 1)
    if error.exception and not error.is_answer and site.role is not Role.RAISED:
        weight *= 0.6
    if error.refusal and site.scopes and site.scopes[0].name == error.refusal.model:
        weight *= 1.5
    if error.frames and PurePosixPath(error.frames[-1].file).name == site.path.name:
        weight *= 1.1
    return weight


def _doubts(site: Site, found: Fit, error: LoggedError) -> Iterator[str]:
    if not found.is_verbatim:
        yield "The wording differs. The log may be from another release, or from another check."
    elif _is_in_frame(site, error):
        return
    elif found.is_slight:
        yield "Only a few words of the message are fixed text here."
    elif error.frames and not error.refusal and found.matched < DISTINCTIVE:
        yield f"The traceback ends in {error.frames[-1].function}, and not here."


def _is_in_frame(site: Site, error: LoggedError) -> bool:
    function = site.scopes[-1].name if site.scopes else "<module>"
    return site.role is Role.RAISED and [function] == [f.function for f in error.frames[-1:]]


def _raises(site: Site, error: LoggedError) -> bool:
    """Whether the statement raises the class that the log names."""
    match site.node:
        case ast.Assert():
            return error.exception == "AssertionError"
        case ast.Raise(ast.Call(ast.Name(name) | ast.Attribute(_, name)) | ast.Name(name)):
            return error.exception == name
    return False

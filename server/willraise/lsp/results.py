"""What checking a snapshot gave."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document
from willraise.base.errors import WillraiseError
from willraise.base.findings import Finding, MissingSource, Related, Span
from willraise.base.text import Text, common_length
from willraise.lsp.snapshots import Snapshot
from willraise.lsp.worker import IsCancelled
from willraise.lsp.workspaces import Workspaces

logger = logging.getLogger(__name__)

Found = tuple[Document, Finding]


class Release(NamedTuple):
    """The release of a catalogued library that a document names, and is checked against."""

    library: str
    version: str
    is_fetched: bool


@dataclass(frozen=True, eq=False)
class Result:
    """The findings in a snapshot's documents, without their fixes."""

    snapshot: Snapshot
    project: Path | None = None
    found: tuple[Found, ...] = ()
    thorough_only: tuple[Found, ...] = ()
    """Those of `found` that the quick pass doesn't see."""
    releases: tuple[Release, ...] = ()
    missing: tuple[MissingSource, ...] = ()
    notices: tuple[str, ...] = ()
    refusal: str | None = None
    """Why the document could not be checked, so that silence doesn't pass for a clean result."""
    is_partial: bool = False
    """Whether the time ran out, so that there may be more findings."""

    def keeping(self, earlier: Result | None) -> Result:
        """A quick result, plus the earlier thorough findings on lines that have not changed.

        Without them, each keystroke would hide those findings until the next pause.
        """
        if earlier is None or not earlier.thorough_only:
            return self
        taken = {finding.span for _, finding in self.found}
        kept = tuple(item for item in _moved(earlier, self) if item[1].span not in taken)
        return replace(self, found=self.found + kept, thorough_only=kept)

    def after(self, quick: Result) -> Result:
        """A thorough result that knows what it adds to the quick one of the same snapshot."""
        seen = {finding.span for _, finding in quick.found}
        return replace(self, thorough_only=tuple(i for i in self.found if i[1].span not in seen))


def check(
    workspaces: Workspaces,
    snapshot: Snapshot,
    thorough: bool,
    cancelled: IsCancelled,
    seconds: float = math.inf,
) -> Result:
    """Checks a snapshot on the worker's thread. A failure costs only this result.

    After so many seconds no further function is started. The next check carries on from there.
    """
    result, timer = Result(snapshot), _Timer(seconds)
    try:
        workspace = workspaces.of(snapshot) if snapshot.documents else None
        if workspace is None:
            return result
        for document in snapshot.documents:
            report = workspace.check(
                document, fixes=False, thorough=thorough, cancelled=cancelled, hurried=timer.is_up
            )
            result = Result(
                snapshot,
                workspaces.project_of(snapshot.path),
                found=result.found + tuple((document, finding) for finding in report.findings),
                missing=result.missing + report.missing_sources,
                releases=(*result.releases, *_releases(workspace, document)),
                notices=result.notices + report.notices,
                is_partial=timer.has_rung,
            )
    except WillraiseError as error:
        return replace(result, refusal=str(error))
    except Exception:
        logger.exception("Could not check %s", snapshot.path)
        refusal = f"an internal failure stopped the check of {snapshot.path.name}; see the log"
        return replace(result, refusal=refusal)
    return result


def _releases(workspace: Workspace, document: Document) -> Iterator[Release]:
    sources = workspace.checkers_for(document).evaluator.sources
    for name, library in workspace.catalog.libraries.items():
        if name in document.text and (version := sources.version(library.distribution)):
            yield Release(name, version, sources.is_fetched(library.distribution))


class _Timer:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self.has_rung = False

    def is_up(self) -> bool:
        self.has_rung = time.monotonic() > self._end
        return self.has_rung


def _moved(earlier: Result, later: Result) -> Iterator[Found]:
    for document in later.snapshot.documents:
        found = [item for item in earlier.thorough_only if item[0].language is document.language]
        if found:
            change = _Change(found[0][0], document)
            yield from ((document, change.finding(f)) for _, f in found if change.spares(f.span))


class _Change:
    """The one run of lines that differs between two versions of a document."""

    def __init__(self, old: Document, new: Document) -> None:
        self._path = old.path
        before, after = _lines(old), _lines(new)
        self._same_head = common_length(before, after)
        tails = [lines[self._same_head :][::-1] for lines in (before, after)]
        self._last_changed = len(before) - common_length(*tails)
        self._shift = len(after) - len(before)

    def spares(self, span: Span) -> bool:
        return span.end_line <= self._same_head or span.line > self._last_changed

    def finding(self, finding: Finding) -> Finding:
        return replace(
            finding,
            span=self._span(finding.span),
            site=finding.site and self._span(finding.site),
            written=tuple(Related(self._span(r.span), r.message) for r in finding.written),
            trace=tuple(Related(self._span(r.span), r.message) for r in finding.trace),
            fixes=(),
        )

    def _span(self, span: Span) -> Span:
        if span.path != self._path or span.line <= self._last_changed:
            return span
        return replace(span, line=span.line + self._shift, end_line=span.end_line + self._shift)


def _lines(document: Document) -> list[str]:
    text = Text(document.path, document.text)
    return [text.line(number + 1) for number in range(len(text.starts))]

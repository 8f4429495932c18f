"""What checking a snapshot gave."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from willraise.analysis.reuse.runner import Haste
from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document, Language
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
    missing_models: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    refusal: str | None = None
    """Why the document could not be checked, so that silence doesn't pass for a clean result."""
    skipped: tuple[range, ...] = ()
    """The lines of the functions that there was no time for."""

    def keeping(self, earlier: Result | None) -> Result:
        """A quick result, plus the earlier findings that it can't speak of, on unchanged lines.

        Those are the thorough pass's and the skipped functions'. Each keystroke would hide them.
        """
        if earlier is None:
            return self
        taken = {finding.span for _, finding in self.found}
        thorough = tuple(i for i in _moved(earlier.thorough_only, self) if i[1].span not in taken)
        taken.update(finding.span for _, finding in thorough)
        waiting = tuple(
            (document, finding)
            for document, finding in _moved(earlier.found if self.skipped else (), self)
            if finding.span not in taken and any(finding.span.line in one for one in self.skipped)
        )
        return replace(self, found=self.found + waiting + thorough, thorough_only=thorough)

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
    earlier: Snapshot | None = None,
) -> Result:
    """Checks a snapshot on the worker's thread. A failure costs only this result.

    The functions edited since `earlier` come first. After so many seconds no other is started, and
    the next check carries on from there.
    """
    result, is_up = Result(snapshot), _timer(seconds)
    try:
        workspace = workspaces.of(snapshot) if snapshot.documents else None
        if workspace is None:
            return result
        for document in snapshot.documents:
            haste = Haste(is_up, _edited_lines(earlier, document))
            report = workspace.check(
                document, fixes=False, thorough=thorough, cancelled=cancelled, haste=haste
            )
            result = Result(
                snapshot,
                workspaces.project_of(snapshot.path),
                found=result.found + tuple((document, finding) for finding in report.findings),
                missing=result.missing + report.missing_sources,
                missing_models=result.missing_models + report.missing_models,
                releases=(*result.releases, *_releases(workspace, document)),
                notices=result.notices + report.notices,
                skipped=(*result.skipped, *haste.skipped),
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


def _timer(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def _edited_lines(earlier: Snapshot | None, document: Document) -> range:
    for old in earlier.documents if earlier else ():
        if old.language is document.language is Language.PYTHON and old.text != document.text:
            return _Change(old, document).new_lines()
    return range(0)


def _moved(earlier: Sequence[Found], later: Result) -> Iterator[Found]:
    for document in later.snapshot.documents:
        found = [item for item in earlier if item[0].language is document.language]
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

    def new_lines(self) -> range:
        """The lines that were written, or the two around those that were deleted."""
        first, last = self._same_head + 1, self._last_changed + self._shift
        return range(first, last + 1) if first <= last else range(last, first + 1)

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

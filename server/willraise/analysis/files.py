"""Checks one file of any kind, notebooks included, for the command line and the API."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from willraise.base.documents import Document, Language, is_notebook, language_of
from willraise.base.errors import WillraiseError
from willraise.base.findings import Finding, Kind, Report
from willraise.notebooks import ipynb
from willraise.project.settings import check_codes
from willraise.sources.disk import decoding

if TYPE_CHECKING:
    from willraise.analysis.workspace import Workspace
    from willraise.project.discovery import Project

_MAX_NOTEBOOK_BYTES = 256 * 1024 * 1024
_OF_BYTES = (Language.SHELL, Language.DOCKERFILE)
"""The languages whose files run in any encoding."""


def open_workspace(project: Project) -> Workspace:
    """Raises WillraiseError for a wrong environment, or an ignored code that doesn't exist."""
    from willraise.analysis.workspace import Workspace

    settings = project.settings
    workspace = Workspace(project.root, settings)
    workspace.catalog.check_settings()
    named = {*settings.ignore, *(code for _, codes in settings.per_file_ignores for code in codes)}
    # Listing the codes reads the whole catalog, so that is left until one is not found.
    if not all(code in {*Kind} or workspace.catalog.entry(code) for code in named):
        check_codes(settings, [entry.code for entry in workspace.catalog.entries])
    return workspace


def read_source(path: Path) -> decoding.Decoded:
    """A file's text, and how to write it back."""
    language = language_of(path)
    return decoding.read_file(
        path, language is Language.PYTHON, any_bytes=language in _OF_BYTES, limit=size_limit(path)
    )


def decode_source(data: bytes, language: Language | None) -> decoding.Decoded:
    """What `read_source` gives for a file of these bytes."""
    return decoding.decode(data, language is Language.PYTHON, any_bytes=language in _OF_BYTES)


def size_limit(path: Path) -> int:
    """The most bytes that a file may have. Nearly all of a large notebook is its outputs."""
    return _MAX_NOTEBOOK_BYTES if is_notebook(path) else decoding.MAX_FILE_BYTES


def check_source(workspace: Workspace, path: Path, text: str, *, fixes: bool) -> Report:
    """The findings in a file's text, in the order of their places."""
    if is_notebook(path):
        report = _check_notebook(workspace, path, text, fixes)
    elif language := language_of(path, text):
        document = Document(path, text, language)
        report = workspace.check(document, fixes=fixes)
        unread = [f"line {line}" for line in _unparsed_lines(workspace, document)]
        report = replace(report, notices=(*report.notices, *_syntax_notice(unread)))
    else:
        raise WillraiseError(
            "not Python, a notebook, shell, a Dockerfile, YAML or a page of docs, going by its name"
        )
    return replace(report, findings=tuple(sorted(map(_as_unicode, report.findings), key=_place)))


def documents_in(path: Path) -> list[Document]:
    """Those of a file on disk. Raises WillraiseError if it can't be read."""
    text = read_source(path).text
    if is_notebook(path):
        from willraise.notebooks.joining import Notebook

        return list(Notebook(path, ipynb.read_cells(text)).documents)
    return [Document(path, text, language)] if (language := language_of(path, text)) else []


def merged(reports: Sequence[Report]) -> Report:
    """One report for several documents, which says each thing once."""
    return Report(
        tuple(finding for report in reports for finding in report.findings),
        tuple(sorted({name for report in reports for name in report.missing_libraries})),
        tuple(dict.fromkeys(notice for report in reports for notice in report.notices)),
        tuple(dict.fromkeys(each for report in reports for each in report.missing_sources)),
        sum(report.internal_failures for report in reports),
        tuple(each for report in reports for each in report.coverage),
        sum(report.in_baseline for report in reports),
        tuple(dict.fromkeys(name for report in reports for name in report.missing_models)),
    )


def placed_notices(path: Path, report: Report) -> tuple[str, ...]:
    """A file's notices, for a list of many. One about a release is the same in every file."""
    shared = {each.notice for each in report.missing_sources}
    return tuple(each if each in shared else about(path, each) for each in report.notices)


def about(path: Path, message: str) -> str:
    """A message that names its file, once."""
    return message if str(path) in message else f"{path}: {message}"


def skipped(problem: str) -> str:
    """The notice for a file or folder that was only met on the way, and can't be read."""
    return f"{problem}, so it was skipped"


def _check_notebook(workspace: Workspace, path: Path, text: str, fixes: bool) -> Report:
    from willraise.notebooks.joining import Notebook

    sources = ipynb.read_cells(text)
    if sum(len(source or "") for source in sources) > decoding.MAX_FILE_BYTES:
        raise WillraiseError(f"its code is over the limit of {decoding.MAX_FILE_BYTES:,} bytes")
    notebook = Notebook(path, sources)
    reports = [workspace.check(document, fixes=fixes) for document in notebook.documents]
    cells = map(notebook.to_cell, _unparsed_lines(workspace, notebook.python))
    unread = [f"line {line} of cell {cell}" for cell, line in cells]
    report = merged(reports)
    findings = tuple(map(notebook.cell_finding, report.findings))
    coverage = tuple(replace(each, span=notebook.cell_span(each.span)) for each in report.coverage)
    notices = (*report.notices, *_syntax_notice(unread))
    return replace(report, findings=findings, notices=notices, coverage=coverage)


def _unparsed_lines(workspace: Workspace, document: Document) -> list[int]:
    """An editor marks syntax errors itself. Anywhere else, silence would pass for a clean file."""
    if document.language is not Language.PYTHON:
        return []
    # This gives the tree that the check has just used, so nothing is parsed twice.
    with workspace.evaluator.for_file(document.path, document.text).module_of(document) as module:
        return sorted(first for first, _ in module.parsed.broken) if module.parsed else []


def _syntax_notice(places: list[str]) -> list[str]:
    if not places:
        return []
    where = places[0] + (f" and {len(places) - 1} more" if len(places) > 1 else "")
    return [f"skipped {where}: not valid Python syntax"]


def _as_unicode(finding: Finding) -> Finding:
    """Spells out the bytes of a script that aren't UTF-8, which JSON readers would refuse."""

    def spelt(text: str) -> str:
        return text.encode("utf-8", "backslashreplace").decode()

    return replace(
        finding,
        message=spelt(finding.message),
        written=tuple(replace(each, message=spelt(each.message)) for each in finding.written),
        fixes=tuple(replace(fix, title=spelt(fix.title)) for fix in finding.fixes),
    )


def _place(finding: Finding) -> tuple[int, int, int, str, str]:
    span = finding.span
    return span.cell, span.line, span.column, finding.code, finding.message

"""Checks a library's smoke set against one release, to see that its routes still fit."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document, Language
from willraise.base.findings import Severity
from willraise.base.text import Text
from willraise.catalog import Library
from willraise.catalog.entries import version_fits
from willraise.catalog.reading import read_versions
from willraise.catalog.tables import TomlTable, read_catalog_file


def smoke_failures(workspace: Workspace, library: Library, version: str) -> Iterator[str]:
    """A line for each case that doesn't come out as its file says. Raises BadFileError."""
    path = library.folder / "smoke.toml"
    for case in TomlTable.parse(path, read_catalog_file(path)).tables("cases"):
        code = case.optional_text("python")
        text, wanted = code or case.text("command"), case.optional_text("flagged")
        versions = read_versions(case)
        case.finish()
        if version_fits(version, versions):
            found = _outcome(workspace, text, Language.PYTHON if code else Language.SHELL)
            if found != ([wanted] if wanted else []):
                shown, got = text.strip().splitlines()[-1], ", ".join(found) or "nothing"
                yield f"{shown}: expected {wanted or 'nothing'}, got {got}"


def _outcome(workspace: Workspace, text: str, language: Language) -> list[str]:
    """The text that is flagged, and any notice."""
    path = workspace.root / Path("smoke.py" if language is Language.PYTHON else "smoke.sh")
    report = workspace.check(Document(path, text, language), fixes=False)
    spans = (each.span for each in report.findings if each.severity is not Severity.HINT)
    faults = ["an internal failure"] * report.internal_failures
    return [*map(Text(path, text).slice, spans), *report.notices, *faults]

"""The `willraise/status` notification: what each project has, and what each open file uses."""

from __future__ import annotations

from collections.abc import Sequence

from willraise.lsp.results import Result
from willraise.lsp.uris import uri_of
from willraise.lsp.workspaces import ProjectStatus

STATUS = "willraise/status"


def status_of(projects: Sequence[ProjectStatus], results: Sequence[Result]) -> dict[str, object]:
    """The notification's parameters."""
    return {
        "projects": [
            _project(each, [result for result in results if result.project == each.folder])
            for each in projects
        ],
        "documents": [_document(result) for result in results],
    }


def _project(status: ProjectStatus, results: Sequence[Result]) -> dict[str, object]:
    return {
        "uri": uri_of(status.folder),
        "environment": status.environment,
        "python": status.python,
        "libraries": dict(status.libraries),
        "fetched": sorted(status.fetched),
        "missing": sorted({each.library for result in results for each in result.missing}),
        "problems": list(status.problems),
    }


def _document(result: Result) -> dict[str, object]:
    notes = [each.reason for each in result.missing if each.reason]
    if result.project is None:
        notes = [result.refusal or "The settings leave this file out, or it is a stub."]
    return {
        "uri": result.snapshot.uri,
        "project": result.project and uri_of(result.project),
        "libraries": {each.library: each.version for each in result.releases},
        "fetched": [each.library for each in result.releases if each.is_fetched],
        "missing": sorted({each.library for each in result.missing}),
        "notes": notes,
    }

"""A SARIF 2.1.0 log, with fixes, and the way to each raise as a code flow."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from willraise import __version__
from willraise.base.findings import Finding, Fix, Kind, Related, Severity, Span
from willraise.cli.formats.wording import headline
from willraise.cli.places import Places
from willraise.cli.terminal import Style

Json = dict[str, Any]

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_ROOT = "%SRCROOT%"
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.HINT: "note"}
_DESCRIPTIONS = {
    Kind.INVALID_VALUE: "A value that the callee rejects",
    Kind.CONFLICT: "Values that the callee rejects together",
    Kind.UNKNOWN_ARGUMENT: "An argument or flag that the callee does not take",
    Kind.MISSING_ARGUMENT: "A required argument or flag is missing",
    Kind.MISSING_IMPORT: "An import of something that the library does not have",
    Kind.UNREAD_VARIABLE: "An environment variable that a new release no longer reads",
    Kind.UNUSED_SUPPRESSION: "A suppression comment that suppresses nothing",
}


def render(findings: Sequence[Finding], places: Places, style: Style) -> Iterator[str]:
    """The log, with one run."""
    rules = {finding.code: _rule(finding) for finding in reversed(findings)}
    codes = sorted(rules)
    driver = {"name": "willraise", "version": __version__, "rules": [rules[c] for c in codes]}
    run = {
        "tool": {"driver": driver},
        "originalUriBaseIds": {_ROOT: {"uri": places.folder.as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "results": [_result(f, codes.index(f.code), places) for f in findings],
    }
    yield json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(finding: Finding) -> Json:
    return {
        "id": finding.code,
        "shortDescription": {"text": _DESCRIPTIONS[finding.kind]},
        "help": {"text": f"Run `willraise explain {finding.code}`."},
        **({"helpUri": finding.url} if finding.url else {}),
        "properties": {"tags": [finding.kind]},
    }


def _result(finding: Finding, rule_index: int, places: Places) -> Json:
    span = finding.span
    in_cell = f"Cell {span.cell}, line {span.line}: " if span.cell else ""
    result: Json = {
        "ruleId": finding.code,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": _message(in_cell + headline(finding)),
        "locations": [_location(span, places)],
        "properties": {"exception": finding.exception, "assumptions": finding.assumptions},
    }
    raised = [Related(finding.site, f"{finding.exception} is raised here")] if finding.site else []
    if related := [*finding.written, *raised]:
        result["relatedLocations"] = [
            {"id": number, **_step(step, places)} for number, step in enumerate(related, 1)
        ]
    if raised:
        way = [*finding.written, Related(span, "passed here"), *finding.trace, *raised]
        locations = [{"location": _step(step, places)} for step in way]
        result["codeFlows"] = [{"threadFlows": [{"locations": locations}]}]
    # A region in a cell is not a region of the notebook's file, so no tool could apply the edit.
    fixes = [f for f in finding.fixes if f.edits and not any(e.span.cell for e in f.edits)]
    if fixes:
        result["fixes"] = [_fix(fix, places) for fix in dict.fromkeys(fixes)]
    return result


def _fix(fix: Fix, places: Places) -> Json:
    replacements: dict[Path, list[Json]] = {}
    for edit in fix.edits:
        replacement = {"deletedRegion": _region(edit.span), "insertedContent": {"text": edit.text}}
        replacements.setdefault(edit.span.path, []).append(replacement)
    return {
        "description": _message(fix.title),
        "artifactChanges": [
            {"artifactLocation": _artifact(path, places), "replacements": changes}
            for path, changes in replacements.items()
        ],
        "properties": {"preferred": fix.preferred, "safe": fix.safe},
    }


def _step(step: Related, places: Places) -> Json:
    return {**_location(step.span, places), "message": _message(step.message)}


def _location(span: Span, places: Places) -> Json:
    region = {"startLine": 1} if span.cell else _region(span)
    return {
        "physicalLocation": {"artifactLocation": _artifact(span.path, places), "region": region}
    }


def _artifact(path: Path, places: Places) -> Json:
    if not path.is_relative_to(places.folder):
        return {"uri": path.as_uri()}
    return {"uri": quote(os.fsencode(places.name(path))), "uriBaseId": _ROOT}


def _region(span: Span) -> Json:
    return {
        "startLine": span.line,
        "startColumn": span.column,
        "endLine": span.end_line,
        "endColumn": span.end_column,
    }


def _message(text: str) -> Json:
    # SARIF reads `[text](target)` as a link and `{0}` as a placeholder, even in plain text.
    unlinked = re.sub(r"\[([^\[\]]*)\]\(", r"\\[\1\\](", text)
    return {"text": unlinked.replace("{", "{{").replace("}", "}}")}

"""Applies a document's safe fixes in memory, round after round, as `willraise check --fix` does."""

from __future__ import annotations

import json
from difflib import SequenceMatcher

from lsprotocol import types

from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document
from willraise.base.findings import Edit, Finding, Span
from willraise.base.text import Text
from willraise.lsp.snapshots import Buffer, NotebookSnapshot, Snapshot
from willraise.lsp.worker import IsCancelled
from willraise.suppressions.layout import StatementLayout

_MOST_ROUNDS = 20


def fix_all(
    workspace: Workspace, snapshot: Snapshot, cancelled: IsCancelled
) -> dict[Buffer, list[types.TextEdit]]:
    """The edits to the snapshot's buffers. This runs on saving, so no other file changes."""
    is_notebook = isinstance(snapshot, NotebookSnapshot)
    if is_notebook:
        # Whether an edit is safe depends on what else reads the value, in unsaved cells too.
        workspace.set_text(snapshot.path, _as_saved(snapshot))
    try:
        fixed = _fixed(workspace, snapshot, cancelled)
    finally:
        if is_notebook:
            workspace.set_text(snapshot.path, None)
    pairs = zip(snapshot.buffers, fixed.buffers, strict=True)
    return {old: _differences(old, new) for old, new in pairs if old.text != new.text}


def _as_saved(notebook: Snapshot) -> str:
    cells = [{"cell_type": "code", "source": cell.content} for cell in notebook.buffers]
    return json.dumps({"cells": cells, "nbformat": 4}, ensure_ascii=False)


def _fixed(workspace: Workspace, snapshot: Snapshot, cancelled: IsCancelled) -> Snapshot:
    fixed = snapshot
    for _ in range(_MOST_ROUNDS):
        edits: list[Edit] = []
        for document in fixed.documents:
            report = workspace.check(document, cancelled=cancelled)
            _choose(fixed, document, report.findings, edits)
        if not edits:
            break
        fixed = fixed.applying(edits)
    return fixed


def _choose(
    snapshot: Snapshot, document: Document, findings: tuple[Finding, ...], edits: list[Edit]
) -> None:
    """Adds at most one fix for each statement, because each was checked alone."""
    layout = StatementLayout(document)
    statements = set()
    for finding in findings:
        fix = finding.automatic_fix(unsafe=False)
        if fix is None or not snapshot.allows(fix):
            continue
        if (statement := layout.statement(finding.span.line)) in statements:
            continue
        is_local = all(edit.span.path == snapshot.path for edit in fix.edits)
        if is_local and not any(new.span.overlaps(old.span) for new in fix.edits for old in edits):
            statements.add(statement)
            edits += fix.edits


def _differences(old: Buffer, new: Buffer) -> list[types.TextEdit]:
    before, after = _lines(old), _lines(new)
    return [
        types.TextEdit(
            old.positions.range(Span(old.path, start + 1, 1, end + 1, 1)),
            "".join(after[new_start:new_end]),
        )
        for kind, start, end, new_start, new_end in SequenceMatcher(
            None, before, after
        ).get_opcodes()
        if kind != "equal"
    ]


def _lines(buffer: Buffer) -> list[str]:
    text = buffer.content
    starts = Text(buffer.path, text).starts
    return [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]

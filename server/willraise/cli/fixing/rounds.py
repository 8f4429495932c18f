"""Applies fixes in memory, and checks again, until none is left."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from willraise.analysis.files import about, check_source, read_source
from willraise.base.documents import Document, Language, is_notebook, language_of
from willraise.base.errors import WillraiseError
from willraise.base.findings import Edit, Finding, Fix, Span
from willraise.base.text import Text
from willraise.notebooks import ipynb
from willraise.sources.disk.decoding import Decoded
from willraise.suppressions.layout import StatementLayout

if TYPE_CHECKING:
    from willraise.analysis.workspace import Workspace

_MOST_ROUNDS = 100


@dataclass
class Draft:
    """A file as it was read, and its text after the fixes so far."""

    original: Decoded
    text: str
    fixed: int = 0

    @property
    def is_changed(self) -> bool:
        """Whether there is anything to write."""
        return self.text != self.original.text


class Fixer:
    """Holds the drafts of a run. `given` texts have no file, and then no file is edited."""

    def __init__(self, *, unsafe: bool, given: Mapping[Path, Decoded]) -> None:
        self._unsafe = unsafe
        self._may_read = not given
        self.drafts = {path: Draft(decoded, decoded.text) for path, decoded in given.items()}
        self.failures: list[str] = []

    def fix(self, workspace: Workspace, paths: Sequence[Path]) -> None:
        """Fixes files of one project, which may take edits to its other files."""
        for path in self.drafts:
            self._show(workspace, path)
        for path in paths:
            try:
                self._fix_file(workspace, path)
            except WillraiseError as error:
                self.failures.append(about(path, str(error)))

    def _fix_file(self, workspace: Workspace, path: Path) -> None:
        self._pin(workspace, [path])
        seen: set[tuple[str, tuple[Fix, ...]]] = set()
        for _ in range(_MOST_ROUNDS):
            text = self.drafts[path].text
            findings = check_source(workspace, path, text, fixes=True).findings
            fixes = self._compatible(workspace, path, findings)
            # Edits are only trusted against a text that was fixed in place before the check.
            if self._pin(workspace, (edit.span.path for fix in fixes for edit in fix.edits)):
                continue
            if not fixes:
                return
            if (text, fixes) in seen:
                break
            seen.add((text, fixes))
            self._apply(workspace, fixes)
        raise WillraiseError("the fixes did not settle; look at the result before using it")

    def _compatible(
        self, workspace: Workspace, path: Path, findings: Iterable[Finding]
    ) -> tuple[Fix, ...]:
        """Fixes that were each checked alone, so at most one for each statement."""
        text = self.drafts[path].text
        layout = StatementLayout(Document(path, text, language_of(path, text) or Language.PYTHON))
        chosen: dict[tuple[int, int], Fix] = {}
        for finding in findings:
            fix = finding.automatic_fix(unsafe=self._unsafe)
            if not fix or not fix.edits:
                continue
            span = finding.span
            statement = (span.cell, 0) if span.cell else layout.statement(span.line)
            taken = [edit.span for other in chosen.values() for edit in other.edits]
            if statement not in chosen and all(
                self._may_edit(workspace, edit.span.path, path) and not _touches(edit.span, taken)
                for edit in fix.edits
            ):
                chosen[statement] = fix
        return tuple(chosen.values())

    def _may_edit(self, workspace: Workspace, path: Path, checked: Path) -> bool:
        """A file that the user has named may be excluded, but not one that a fix leads to."""
        project, target = workspace.project, Path(os.path.realpath(path))
        root = Path(os.path.realpath(project.root))
        if os.path.islink(path) and target.is_relative_to(root):
            target = project.root / target.relative_to(root)
            if project.leaves_out(target) and not project.leaves_out(path):
                return False
        if path == checked:
            return True
        is_installed = not {"site-packages", "dist-packages"}.isdisjoint(target.parts)
        is_own = path.is_relative_to(project.root) and not (
            is_installed or project.leaves_out(path)
        )
        return self._may_read and is_own

    def _pin(self, workspace: Workspace, paths: Iterable[Path]) -> bool:
        """Reads the files that have no draft yet, and tells whether there were any."""
        new = [path for path in dict.fromkeys(paths) if path not in self.drafts]
        for path in new:
            decoded = read_source(path)
            self.drafts[path] = Draft(decoded, decoded.text)
            self._show(workspace, path)
        return bool(new)

    def _apply(self, workspace: Workspace, fixes: Sequence[Fix]) -> None:
        edits = [edit for fix in fixes for edit in fix.edits]
        for path in dict.fromkeys(edit.span.path for edit in edits):
            draft = self.drafts[path]
            draft.text = _edited(path, draft.text, [e for e in edits if e.span.path == path])
            draft.fixed += sum(fix.edits[0].span.path == path for fix in fixes)
            self._show(workspace, path)

    def _show(self, workspace: Workspace, path: Path) -> None:
        if not is_notebook(path):
            workspace.set_text(path, self.drafts[path].text)


def _touches(span: Span, others: Iterable[Span]) -> bool:
    return any(span.cell == other.cell and span.overlaps(other) for other in others)


def _edited(path: Path, text: str, edits: Sequence[Edit]) -> str:
    if not is_notebook(path):
        return Text(path, text).apply(edits)
    cells = ipynb.read_cells(text)
    sources = {
        cell: Text(path, cells[cell - 1] or "").apply(e for e in edits if e.span.cell == cell)
        for cell in {edit.span.cell for edit in edits}
    }
    return ipynb.write_cells(text, sources)

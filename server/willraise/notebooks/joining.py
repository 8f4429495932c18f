"""A notebook as one program: its cells joined in order, with positions mapped both ways."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from willraise.base.documents import Document, Language
from willraise.base.findings import Edit, Finding, Fix, Related, Span
from willraise.notebooks.magics import split_cell


class Notebook:
    """The Python and the shell document of a notebook, which share their line numbers.

    `cells` holds each cell's text, or None for a cell that is not code. Cells count from 1, as
    lines do. A column is the same in a cell and in the documents.
    """

    def __init__(self, path: Path, cells: Sequence[str | None]) -> None:
        self.path = path
        self.cells = tuple(cells)
        self._first_lines: list[int] = []
        self._written: list[str | None] = []
        python: list[str] = []
        shell: list[str] = []
        for cell in cells:
            self._first_lines.append(len(python) + 1)
            source = re.sub(r"\r\n?", "\n", cell or "")
            split = split_cell(source)
            python += split.python
            shell += split.shell
            self._written += [*source.split("\n"), None]
        self._lines = {Language.PYTHON: python, Language.SHELL: shell}
        self.python = Document(path, "\n".join(python), Language.PYTHON)
        self.shell = Document(path, "\n".join(shell), Language.SHELL)

    @property
    def documents(self) -> tuple[Document, ...]:
        """The documents that there is something to check in."""
        return (self.python, self.shell) if self.shell.text.strip() else (self.python,)

    def from_cell(self, cell: int, line: int) -> int:
        """The line of the documents that holds a cell's line."""
        return self._first_lines[cell - 1] + line - 1

    def to_cell(self, line: int) -> tuple[int, int]:
        """The cell, and the line in it, that a line of the documents comes from."""
        cell = max(bisect_right(self._first_lines, line), 1)
        return cell, line - self._first_lines[cell - 1] + 1

    def document_at(self, line: int) -> Document:
        """The document that has the user's text on this line."""
        is_shell = any(text.strip() for text in self._lines[Language.SHELL][line - 1 : line])
        return self.shell if is_shell else self.python

    def cell_span(self, span: Span) -> Span:
        """A span of the documents as a span of its cell. Spans of other files stay as they are."""
        if span.path != self.path or span.cell or not self.cells:
            return span
        cell, line = self.to_cell(span.line)
        end_line = line + span.end_line - span.line
        return Span(self.path, line, span.column, end_line, span.end_column, cell)

    def cell_fixes(self, fixes: Iterable[Fix]) -> tuple[Fix, ...]:
        """Fixes with cell spans, less any that would edit text which stands in for a magic."""
        return tuple(
            replace(fix, edits=tuple(Edit(self.cell_span(e.span), e.text) for e in fix.edits))
            for fix in fixes
            if all(self._is_editable(edit.span) for edit in fix.edits)
        )

    def cell_finding(self, finding: Finding) -> Finding:
        """A finding in the documents, with every span in the notebook made a cell span."""
        return replace(
            finding,
            span=self.cell_span(finding.span),
            site=finding.site and self.cell_span(finding.site),
            written=tuple(Related(self.cell_span(r.span), r.message) for r in finding.written),
            trace=tuple(Related(self.cell_span(r.span), r.message) for r in finding.trace),
            fixes=self.cell_fixes(finding.fixes),
        )

    def _is_editable(self, span: Span) -> bool:
        if span.path != self.path:
            return True
        if span.end_line > len(self._written) or (
            self.to_cell(span.line)[0] != self.to_cell(span.end_line)[0]
        ):
            return False
        for line in range(span.line, span.end_line + 1):
            written = self._written[line - 1]
            start = span.column - 1 if line == span.line else 0
            end = span.end_column - 1 if line == span.end_line else None
            if written is None:
                # Removing a cell's last line takes the line break after it too.
                return line != span.line and end == 0
            seen = self._lines[self.document_at(line).language][line - 1]
            if (end or 0) > len(written) or seen[: len(written)][start:end] != written[start:end]:
                return False
        return True

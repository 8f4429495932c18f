"""Drops the findings that the user has silenced, in comments or in settings."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from willraise.base.documents import Document, Language
from willraise.base.findings import Coverage, Edit, Finding, Fix, Kind, Severity, Span
from willraise.project import patterns
from willraise.project.settings import Settings, nearest
from willraise.suppressions.layout import Lines, StatementLayout

COVERAGE = "coverage"
DIRECTIVE = re.compile(
    r"(?:#|<!--)[ \t]*+willraise[ \t]*+:[ \t]*+ignore"
    r"(?:[ \t]*+\[(?P<codes>[^\]\r\n]*+)\]|(?![\w-]|[ \t]*\[))(?:[ \t]*+-->)?"
)


def apply(
    document: Document, findings: Iterable[Finding], settings: Settings, root: Path
) -> tuple[Finding, ...]:
    """The findings that are left, followed by hints about suppressions that do nothing."""
    kept = list(findings)
    if DIRECTIVE.search(document.text):
        layout = StatementLayout(document)
        suppressions = list(_suppressions(layout))
        hints = [
            hint
            for suppression in suppressions
            for hint in _idle_hints(suppression, kept, layout, settings.report_unused_suppressions)
        ]
        kept = [f for f in kept if not any(s.silences(f) for s in suppressions)] + hints
    if not kept:
        return ()
    ignored = set(settings.ignore)
    for pattern, codes in settings.per_file_ignores:
        if patterns.match((pattern,), root, document.path):
            ignored.update(codes)
    return tuple(f for f in kept if f.code not in ignored and f.kind not in ignored)


def unwaived(document: Document, coverage: Sequence[Coverage]) -> tuple[Coverage, ...]:
    """What is left of a document's coverage without the places that a comment takes out of it."""
    if not coverage or not DIRECTIVE.search(document.text):
        return tuple(coverage)
    waived = [s.lines for s in _suppressions(StatementLayout(document)) if COVERAGE in s.codes]
    return tuple(c for c in coverage if not any(a <= c.span.line <= b for a, b in waived))


def suppress_fix(document: Document, finding: Finding) -> Fix:
    """The edit that silences one finding with a comment, wherever a comment is harmless."""
    layout = StatementLayout(document)
    edit = _extend_comment(layout, finding) or _add_comment(layout, finding)
    return Fix(f"Suppress {finding.code} here", (edit,))


@dataclass(frozen=True, slots=True)
class _Suppression:
    span: Span
    codes: tuple[str, ...]
    """Empty when every code is silenced."""
    codes_span: Span | None
    lines: Lines

    def covers(self, finding: Finding) -> bool:
        span, (first, last) = finding.span, self.lines
        return span.path == self.span.path and span.line <= last and first <= span.end_line

    def silences(self, finding: Finding) -> bool:
        named = not self.codes or finding.code in self.codes or finding.kind in self.codes
        return named and self.covers(finding)


def _suppressions(layout: StatementLayout) -> Iterator[_Suppression]:
    text = layout.text
    for start, end in layout.comments():
        for match in DIRECTIVE.finditer(text.text, start, end):
            line, column = text.position(start)
            if text.line(line)[: column - 1].strip(" \t\f>"):
                statement = layout.statement(line)
                lines = statement if statement[0] < line == statement[1] else layout.extent(line)
            else:
                lines = layout.extent(layout.next_code_line(line))
            codes = tuple((match["codes"] or "").replace(",", " ").split())
            codes_span = text.span(*match.span("codes")) if codes else None
            yield _Suppression(text.span(*match.span()), codes, codes_span, lines)


def _idle_hints(
    suppression: _Suppression,
    findings: Sequence[Finding],
    layout: StatementLayout,
    report_unused: bool,
) -> Iterator[Finding]:
    covered = [finding for finding in findings if suppression.covers(finding)]
    present = {name for finding in covered for name in (finding.code, finding.kind.value)}
    unused = []
    for code in suppression.codes:
        if code in present or code == COVERAGE:
            continue
        # A misspelt code is always worth a word, since the user believes that it works.
        if meant := nearest(code, present - {*suppression.codes}, cutoff=0.85):
            codes = [meant if other == code else other for other in suppression.codes]
            fix = Fix(f"Use {meant}", (_with_codes(suppression, codes, layout),), preferred=True)
            yield _hint(suppression, f"{code!r} suppresses nothing; did you mean {meant!r}?", fix)
        else:
            unused.append(code)
    if report_unused and (unused or not (suppression.codes or covered)):
        codes = [code for code in suppression.codes if code not in unused]
        edit = _with_codes(suppression, codes, layout)
        what = f"the suppression of {', '.join(unused)}" if unused else "this suppression"
        fix = Fix("Remove the unused suppression", (edit,), preferred=True)
        yield _hint(suppression, f"{what} no longer suppresses anything", fix)


def _hint(suppression: _Suppression, message: str, fix: Fix) -> Finding:
    kind = Kind.UNUSED_SUPPRESSION
    return Finding(suppression.span, Severity.HINT, kind.value, kind, "", message, fixes=(fix,))


def _with_codes(suppression: _Suppression, codes: Sequence[str], layout: StatementLayout) -> Edit:
    if codes and suppression.codes_span:
        return Edit(suppression.codes_span, ", ".join(codes))
    text, span = layout.text, suppression.span
    line = text.line(span.line)
    before, after = line[: span.column - 1], line[span.end_column - 1 :]
    start, end = text.offsets(span)
    if after.strip():
        # The rest of the comment, such as a reason, has to stay a comment.
        directive = text.slice(span)
        is_open = not directive.endswith("-->") and not after.lstrip().startswith("#")
        opening = ("# " if directive.startswith("#") else "<!-- ") if is_open else ""
        return Edit(text.span(start, end + len(after) - len(after.lstrip())), opening)
    if before.strip():
        return Edit(text.span(start - len(before) + len(before.rstrip()), end + len(after)), "")
    return Edit(text.span(start - len(before), text.offset(span.line + 1, 1)), "")


def _extend_comment(layout: StatementLayout, finding: Finding) -> Edit | None:
    for suppression in _suppressions(layout):
        if suppression.codes and suppression.covers(finding):
            return _with_codes(suppression, [*suppression.codes, finding.code], layout)
    return None


def _add_comment(layout: StatementLayout, finding: Finding) -> Edit:
    text, line = layout.text, finding.span.line
    directive = f"willraise: ignore[{finding.code}]"
    if layout.language is Language.PYTHON:
        end = text.offset(line, len(text.line(line)) + 1)
        edit = Edit(text.span(end, end), f"  # {directive}")
        # After a backslash or inside a string, a comment would change the program.
        trial = StatementLayout(Document(text.path, text.apply([edit])))
        is_comment = any(start <= end + 2 < stop for start, stop in trial.comments())
        if is_comment and not text.line(line).endswith("\\"):
            return edit
    if layout.language is Language.MARKDOWN and (fence := layout.opening_fence(line)):
        return _line_above(layout, fence[0], f"{fence[1]}<!-- {directive} -->")
    is_yaml = layout.language is Language.YAML
    first = layout.yaml_entry_start(line) if is_yaml else layout.statement(line)[0]
    content = text.line(first)
    indent = content[: len(content) - len(content.lstrip(" \t"))]
    return _line_above(layout, first, f"{indent}# {directive}")


def _line_above(layout: StatementLayout, line: int, content: str) -> Edit:
    line_break = re.search(r"\r\n|\r|\n", layout.text.text)
    start = layout.text.offset(line, 1)
    return Edit(layout.text.span(start, start), content + (line_break[0] if line_break else "\n"))

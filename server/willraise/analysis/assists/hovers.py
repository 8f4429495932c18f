"""Hovers, in Markdown and as plain text. What users and libraries wrote stays text in both."""

from __future__ import annotations

import re
from collections.abc import Sequence

from willraise.base import fences
from willraise.base.findings import Finding, Hover, Span
from willraise.catalog import Catalog, Entry

MAX_VALUES = 30


class Page:
    """A hover that is being written."""

    def __init__(self) -> None:
        self._markdown: list[str] = []
        self._plain: list[str] = []

    def text(self, text: str) -> None:
        """Adds a paragraph."""
        self._add(_escaped(text), text)

    def label(self, label: str) -> None:
        """Adds a line that introduces what follows."""
        self._add(f"**{_escaped(label)}:**", f"{label}:")

    def code(self, code: str) -> None:
        """Adds Python source."""
        fence = "`" * max(3, _longest_ticks(code) + 1)
        indented = "\n".join(f"    {line}" for line in code.split("\n"))
        self._add(f"{fence}python\n{code}\n{fence}", indented)

    def values(self, label: str, values: Sequence[str]) -> None:
        """Adds a line of literals."""
        shown = values[:MAX_VALUES]
        more = f" and {len(values) - len(shown)} more" if len(values) > len(shown) else ""
        spans = ", ".join(map(_code_span, shown))
        self._add(f"**{_escaped(label)}:** {spans}{more}", f"{label}: {', '.join(shown)}{more}")

    def items(self, label: str, items: Sequence[str]) -> None:
        """Adds a list under a label."""
        markdown = "\n".join(f"- {_escaped(item)}" for item in items)
        plain = "\n".join(f"- {item}" for item in items)
        self._add(f"**{_escaped(label)}**\n\n{markdown}", f"{label}:\n{plain}")

    def prose(self, markdown: str) -> None:
        """Adds a catalog's own Markdown. Its headings become bold lines, to save room."""
        plain = "\n".join(
            "\n".join(lines) if block else _unmarked("\n".join(lines))
            for block, lines in fences.sections(markdown)
            if lines
        )
        self._add(re.sub(r"^##+ (.*)", r"**\1**", markdown, flags=re.MULTILINE), plain)

    def hover(self, span: Span) -> Hover:
        """The finished hover for a span."""
        return Hover(span, "\n\n".join(self._markdown), "\n\n".join(self._plain))

    def _add(self, markdown: str, plain: str) -> None:
        self._markdown.append(markdown)
        self._plain.append(plain)


def finding_hover(finding: Finding, entry: Entry | None, catalog: Catalog) -> Hover:
    """Explains a finding. Editors show its message just above, so the check comes first."""
    page = Page()
    if finding.guard and finding.site:
        page.code(finding.guard)
    if finding.accepted:
        page.values("Accepted", finding.accepted)
    if finding.site:
        page.text(f"{finding.exception} from {finding.site.path.name}, line {finding.site.line}.")
    page.prose(entry.explanation if entry else _meaning_of(finding, catalog))
    if finding.fixes:
        page.items("Quick fixes", [fix.title for fix in finding.fixes])
    return page.hover(finding.span)


def _meaning_of(finding: Finding, catalog: Catalog) -> str:
    page = catalog.page_of(finding.kind).read_text(encoding="utf-8")
    return page.partition("\n")[2].partition("\n## When the finding")[0].strip()


def _unmarked(prose: str) -> str:
    return re.sub(r"\*\*|`", "", re.sub(r"^#+ (.*)\n*", r"\1:\n", prose, flags=re.MULTILINE))


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#|~$!:@]", r"\\\g<0>", " ".join(text.split()))


def _code_span(text: str) -> str:
    ticks = "`" * (_longest_ticks(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)

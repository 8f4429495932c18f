"""Hovers, in Markdown and as plain text. What users and libraries wrote stays text in both."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from willraise.base import fences
from willraise.base.findings import Finding, Hover, Related, Span
from willraise.catalog import Catalog, Entry

MAX_VALUES = 30

_MEANING = "## What it means"
_ITEM = re.compile(r"(?P<indent>\s*)(?:[-*+•]|(?P<number>\d{1,2})[.)])\s+")
_SPECIAL = re.compile(r"[\\`*_\[\]<>&#|~$!:@]")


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

    def table(self, rows: Sequence[tuple[str, str]]) -> None:
        """Adds a table of figures, whose first row is its heading."""
        lines = [f"| {_escaped(label)} | {_escaped(figure)} |" for label, figure in rows]
        left, right = (max(len(row[side]) for row in rows) for side in (0, 1))
        plain = (f"{label:<{left}}  {figure:>{right}}".rstrip() for label, figure in rows)
        self._add("\n".join([lines[0], "|---|--:|", *lines[1:]]), "\n".join(plain))

    def help(self, text: str) -> None:
        """Adds a program's own help. Its paragraphs, lists and code spans keep their form."""
        for is_list, blocks in groupby(_blocks(text), key=lambda block: bool(block.bullet)):
            markdown, plain = [], []
            for block in blocks:
                start = "    " * block.depth + block.bullet
                markdown.append(start + _with_code(block.text))
                plain.append(start + " ".join(block.text.split()))
            between = "\n" if is_list else "\n\n"
            self._add(between.join(markdown), between.join(plain))

    def places(self, label: str, places: Sequence[Related]) -> None:
        """Adds a list of places in files, each a link."""
        markdown, plain = [f"**{_escaped(label)}**\n"], [f"{label}:"]
        for place in places:
            path, line = place.span.path, place.span.line
            address = f"{path.absolute().as_uri()}#L{line}"
            markdown.append(
                f"- [{_escaped(path.name)}:{line}]({address}) {_escaped(place.message)}"
            )
            plain.append(f"- {path.name}:{line} {place.message}")
        self._add("\n".join(markdown), "\n".join(plain))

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
    """Explains a finding: what it means and what would do first, the library's code after that."""
    page = Page()
    explanation = entry.explanation if entry else _meaning_of(finding, catalog)
    meaning, heading, rest = explanation.removeprefix(_MEANING).partition("\n## ")
    page.prose(meaning.strip())
    if finding.accepted:
        page.values("Accepted", finding.accepted)
    if finding.guard and finding.site:
        page.code(finding.guard)
    if rest:
        page.prose((heading + rest).strip())
    if finding.fixes:
        page.items("Quick fixes", [fix.title for fix in finding.fixes])
    if finding.site:
        raised = Related(finding.site, f"raises {finding.exception}")
        page.places("The way to the raise", [*finding.trace, raised])
    return page.hover(finding.span)


class _Block(NamedTuple):
    """A paragraph, or with a bullet an item of a list."""

    text: str
    bullet: str = ""
    depth: int = 0


def _blocks(text: str) -> list[_Block]:
    blocks: list[_Block] = []
    indents: list[int] = []
    is_open = False
    for line in text.splitlines():
        if item := _ITEM.match(line):
            indent = len(item["indent"])
            indents = [*(outer for outer in indents if outer < indent), indent]
            bullet = f"{item['number']}. " if item["number"] else "- "
            blocks.append(_Block(line[item.end() :], bullet, len(indents) - 1))
        elif line.strip() and is_open:
            blocks[-1] = blocks[-1]._replace(text=f"{blocks[-1].text} {line}")
        elif line.strip():
            blocks.append(_Block(line))
            indents = []
        is_open = bool(line.strip())
    return blocks


def _with_code(text: str) -> str:
    """Text in which only what stands between backticks is marked up."""
    parts = re.split(r"(?<!`)(?:`([^`]+)`|``([^`]+)``)(?!`)", " ".join(text.split()))
    marked = (
        _code_span(p) if n % 3 else _SPECIAL.sub(r"\\\g<0>", p) for n, p in enumerate(parts) if p
    )
    return "".join(marked)


def _meaning_of(finding: Finding, catalog: Catalog) -> str:
    page = catalog.page_of(finding.kind).read_text(encoding="utf-8")
    return page.partition("\n")[2].partition("\n## When the finding")[0].strip()


def _unmarked(prose: str) -> str:
    return re.sub(r"\*\*|`", "", re.sub(r"^#+ (.*)\n*", r"\1:\n", prose, flags=re.MULTILINE))


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))


def _code_span(text: str) -> str:
    ticks = "`" * (_longest_ticks(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)

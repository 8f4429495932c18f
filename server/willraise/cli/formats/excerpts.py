"""Draws lines of source beside a gutter of line numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from willraise.base.findings import Edit, Span
from willraise.base.text import Text
from willraise.cli.formats.masking import Masks
from willraise.cli.places import Places
from willraise.cli.terminal import Style, printable, width

_LONGEST_LINE = 160
_LEAD_IN = 60
_MOST_LINES = 8


class Excerpts:
    """Draws the excerpts of one finding, which share a gutter wide enough for `last_line`."""

    def __init__(self, places: Places, style: Style, masks: Masks, last_line: int) -> None:
        self._masks = masks
        self._places = places
        self._style = style
        self.margin = " " * len(str(last_line))

    def heading(self, span: Span) -> str:
        """The line that says where an excerpt is from."""
        return f"{self.margin}{self._style('-->', 'bold blue')} {self._places.label(span)}"

    def rule(self) -> str:
        """An empty line of the gutter."""
        return self._row("", "|", "")

    def remark(self, topic: str, text: str) -> str:
        """A line such as `= accepted: 2, 4`, whose text is already printable."""
        return self._row("", "=", f"{self._style(topic + ':', 'bold')} {text}")

    def marked(
        self, span: Span, first: int, mark: str, colour: str, label: str, *, is_context: bool = True
    ) -> Iterator[str]:
        """The lines from `first` to the end of the span, with the span underlined."""
        text = self._places.text(span)
        if not text.line(span.line):
            return
        last = span.end_line - (span.end_column == 1 and span.end_line > span.line)
        shown = _thinned(range(first, last + 1))
        indent = _shared_indent([text.line(number) for number in shown if number])
        # A statement of several lines is bracketed, since underlining would pull it apart.
        is_bracketed = last > span.line and not text.line(span.line)[: span.column - 1].strip()
        for number in shown:
            if number is None:
                yield self._style("...", "bold blue")
                continue
            line = self._masks.line(text, number, is_context=is_context)
            start = span.column - 1 if number == span.line else len(line) - len(line.lstrip())
            end = span.end_column - 1 if number == span.end_line else len(line)
            before, inside, after = _clipped(line[indent:], start - indent, end - indent)
            ending = f" {label}".rstrip() if number == last else ""
            if is_bracketed:
                edge = " " if number < span.line else "/" if number == span.line else "|"
                content = f"{self._style(edge, colour)} {before}{inside}{after}"
                underline = f"|{'_' * width(before + inside)}{mark}" if number == last else ""
            else:
                content = before + inside + after
                underline = " " * width(before) + mark * max(width(inside), 1)
            yield self._row(str(number), "|", content)
            if underline and number >= span.line:
                yield self._row("", "|", self._style(underline + ending, colour))

    def changed(self, edits: Sequence[Edit]) -> Iterator[str]:
        """The lines that edits to one file or cell take out, and those that they put in."""
        from difflib import SequenceMatcher

        old = self._places.text(edits[0].span)
        new = Text(old.path, old.apply(edits))
        first = min(edit.span.line for edit in edits)
        last = max(edit.span.end_line for edit in edits)
        growth = len(new.starts) - len(old.starts)
        removed = [old.line(number) for number in range(first, last + 1)]
        added = [new.line(number) for number in range(first, last + growth + 1)]
        column = min(edit.span for edit in edits).column - 1
        for tag, *bounds in SequenceMatcher(None, removed, added, autojunk=False).get_opcodes():
            if tag == "equal":
                continue
            sides = (("-", "red", old, bounds[:2]), ("+", "green", new, bounds[2:]))
            for sign, colour, text, (start, stop) in sides:
                for index in range(start, stop):
                    line = self._masks.line(text, first + index, is_context=False)
                    content = "".join(_clipped(line, column, column))
                    number = self._style(f"{first + index:>{len(self.margin)}}", "bold blue")
                    yield f"{number} {self._style(f'{sign} {content}'.rstrip(), colour)}"

    def _row(self, number: str, bar: str, content: str) -> str:
        gutter = self._style(f"{number:>{len(self.margin)}} {bar}", "bold blue")
        return f"{gutter} {content}".rstrip()


def _thinned(numbers: range) -> list[int | None]:
    """Line numbers, with None for the middle of a long stretch."""
    if len(numbers) <= _MOST_LINES:
        return list(numbers)
    return [*numbers[:3], None, *numbers[-3:]]


def _shared_indent(lines: Sequence[str]) -> int:
    """How much of a deep indent can be left out."""
    indents = [len(line) - len(line.lstrip(" ")) for line in lines if line.strip()]
    return max(min(indents, default=0) - 4, 0)


def _clipped(line: str, start: int, end: int) -> tuple[str, str, str]:
    """The printable text before, in and after a stretch, cut down if the line is very long."""
    start, end = max(start, 0), max(end, 0)
    before, inside, after = line[:start], line[start:end], line[end:]
    if len(line) > _LONGEST_LINE:
        if len(before) > _LEAD_IN:
            before = "..." + before[-_LEAD_IN:]
        if len(inside) > _LEAD_IN:
            inside = f"{inside[: _LEAD_IN // 2]}...{inside[-_LEAD_IN // 2 :]}"
        if len(after) > (room := _LONGEST_LINE - len(before) - len(inside)):
            after = after[:room] + "..."
    return _visible(before), _visible(inside), _visible(after)


def _visible(text: str) -> str:
    return printable(re.sub("\t", "    ", text))

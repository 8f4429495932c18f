"""Calls, displays and imports as libcst has them: items, and the gaps around the commas."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import libcst as cst

Gap: TypeAlias = cst.BaseParenthesizableWhitespace

_NONE, _SPACE = cst.SimpleWhitespace(""), cst.SimpleWhitespace(" ")
_ITEMS: dict[type, str] = {cst.Call: "args", cst.ImportFrom: "names"}
_BRACKETS: dict[type, tuple[str, str]] = {
    **dict.fromkeys((cst.Dict, cst.Set), ("lbrace", "rbrace")),
    **dict.fromkeys((cst.Tuple, cst.ImportFrom), ("lpar", "rpar")),
    cst.List: ("lbracket", "rbracket"),
}


@dataclass
class Listing:
    """What stands between one pair of brackets."""

    node: Any
    items: list[Any]
    gaps: list[Gap]
    """The one before each item, and then the one before the closing bracket."""
    inner_gaps: list[Gap]
    """Those between each item and its comma."""
    has_last_comma: bool

    @classmethod
    def of(cls, node: Any) -> Listing:
        """Takes a node apart."""
        items = list(getattr(node, _ITEMS.get(type(node), "elements")))
        commas = [
            item.comma if isinstance(item.comma, cst.Comma) else cst.Comma() for item in items
        ]
        if isinstance(node, cst.Call):
            first = node.whitespace_before_args
            last = items[-1].whitespace_after_arg if items else _NONE
        else:
            opening, closing = _brackets_of(node)
            first = opening.whitespace_after if opening else _NONE
            last = closing.whitespace_before if closing else _NONE
        gaps = [first, *(comma.whitespace_after for comma in commas)]
        gaps[-1] = last if gaps[-1].empty else gaps[-1]
        has_last_comma = bool(items) and isinstance(items[-1].comma, cst.Comma)
        return cls(node, items, gaps, [comma.whitespace_before for comma in commas], has_last_comma)

    def remove(self, index: int) -> None:
        """Drops an item and one comma. The comments around it stay."""
        del self.items[index]
        inner, before, after = self.inner_gaps.pop(index), *self.gaps[index : index + 2]
        is_last = index == len(self.items)
        keeps_break = index > 0 and _breaks(after) and not _breaks(before)
        kept = after if is_last or keeps_break else before
        self.gaps[index : index + 2] = [_merged(before, [inner, after], kept)]
        if is_last and self.items and _breaks(self.inner_gaps[-1]):
            # Its comma may go too.
            self.gaps[-1] = _merged(self.inner_gaps[-1], [self.gaps[-1]], self.gaps[-1])
            self.inner_gaps[-1] = _NONE

    def append(self, item: Any) -> None:
        """Adds an item at the end, on a line of its own if the last one has one."""
        closing = self.gaps[-1]
        if not self.items:
            self.gaps = [_NONE, closing]
        elif not _breaks(indented := self.gaps[-2]):
            self.gaps.insert(-1, _SPACE)
        elif isinstance(closing, cst.ParenthesizedWhitespace):
            # A comment at the end of the last item's line is about that item.
            own_line = indented.with_changes(first_line=closing.first_line, empty_lines=())
            self.gaps[-1:] = [own_line, closing.with_changes(first_line=cst.TrailingWhitespace())]
        else:
            self.gaps.insert(-1, _bare(indented))
        self.items.append(item)
        self.inner_gaps.append(_NONE)

    def built(self) -> Any:
        """The node with the items and gaps as they are now."""
        commas: list[Any] = [*map(cst.Comma, self.inner_gaps, [*self.gaps[1:-1], _NONE])]
        if self.items and not self.has_last_comma:
            commas[-1] = cst.MaybeSentinel.DEFAULT
        items = [item.with_changes(comma=c) for item, c in zip(self.items, commas, strict=True)]
        node, first, last = self.node, self.gaps[0], self.gaps[-1] if items else _NONE
        if isinstance(node, cst.Call):
            items = [
                item.with_changes(whitespace_after_arg=last if item is items[-1] else _NONE)
                for item in items
            ]
            return node.with_changes(args=items, whitespace_before_args=first)
        opening, closing = _brackets_of(node)
        if opening and closing:
            node = node.with_deep_changes(opening, whitespace_after=first)
            node = node.with_deep_changes(_brackets_of(node)[1], whitespace_before=last)
        return node.with_changes(**{_ITEMS.get(type(node), "elements"): items})


def _brackets_of(node: Any) -> tuple[Any, Any]:
    opening, closing = (getattr(node, name) for name in _BRACKETS[type(node)])
    return (opening[-1], closing[0]) if isinstance(node, cst.Tuple) else (opening, closing)


def _breaks(gap: Gap) -> bool:
    return isinstance(gap, cst.ParenthesizedWhitespace)


def _bare(gap: Gap) -> Gap:
    return gap.with_changes(first_line=cst.TrailingWhitespace(), empty_lines=())


def _comments_in(gap: Gap) -> list[cst.Comment]:
    if not isinstance(gap, cst.ParenthesizedWhitespace):
        return []
    comments = (gap.first_line.comment, *(line.comment for line in gap.empty_lines))
    return [comment for comment in comments if comment]


def _merged(first: Gap, rest: list[Gap], kept: Gap) -> Gap:
    """One gap with the comments of all, after which the text goes on as it does after `kept`."""
    commented = [gap for gap in rest if _comments_in(gap)]
    if not commented and not _comments_in(first):
        return kept
    start = first if _breaks(first) else commented.pop(0)
    assert isinstance(start, cst.ParenthesizedWhitespace)
    comments = (comment for gap in commented for comment in _comments_in(gap))
    lines = [cst.EmptyLine(whitespace=start.last_line, comment=each) for each in comments]
    indent = kept.last_line if isinstance(kept, cst.ParenthesizedWhitespace) else start.last_line
    return start.with_changes(empty_lines=[*start.empty_lines, *lines], last_line=indent)

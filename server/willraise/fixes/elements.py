"""Adding to and removing from anything that is separated by commas, keeping its layout."""

from __future__ import annotations

import ast
from typing import NamedTuple, TypeAlias

from willraise.base.findings import Edit
from willraise.fixes.source import Source

Holder: TypeAlias = ast.Call | ast.Dict | ast.List | ast.Set | ast.Tuple | ast.ImportFrom


class Element(NamedTuple):
    """One argument, entry or imported name, with any parentheses around it."""

    nodes: tuple[ast.AST, ...]
    start: int
    end: int
    comma: int | None


def elements_of(source: Source, holder: Holder) -> list[Element]:
    """The elements in reading order. There are none in `f(x for x in y)`."""
    groups = _groups(holder)
    position, close = _inside(source, holder)
    if not groups or source.end(groups[-1][-1]) > close:
        return []
    elements = []
    limits = [*(source.start(group[0]) for group in groups[1:]), close]
    for group, limit in zip(groups, limits, strict=True):
        first, last = source.start(group[0]), source.end(group[-1])
        start = min(source.marks(position, first), default=first)
        after = source.marks(last, limit)
        comma = next((mark for mark in after if source.text[mark] == ","), None)
        end = max((mark + 1 for mark in after if comma is None or mark < comma), default=last)
        elements.append(Element(group, start, end, comma))
        position = end if comma is None else comma + 1
    return elements


def element_of(source: Source, holder: Holder, node: ast.AST) -> Element | None:
    """The element that has a node as its key or value."""
    return next((each for each in elements_of(source, holder) if node in each.nodes), None)


def remove(source: Source, holder: Holder, node: ast.AST) -> list[Edit]:
    """Drops an element and one comma. Comments outside the element stay."""
    elements = elements_of(source, holder)
    index = next((i for i, each in enumerate(elements) if node in each.nodes), None)
    if index is None:
        return []
    element = elements[index]
    before = elements[index - 1] if index else None
    after = elements[index + 1] if index + 1 < len(elements) else None
    text = source.text
    stop = element.end if element.comma is None else element.comma + 1
    if "#" in text[element.end : stop]:
        return [source.edit(element.start, element.end), source.edit(stop - 1, stop)]
    rest = text[stop : source.line_end(stop)]
    is_closed_later = source.line_end(stop) < source.end(holder)
    if (
        source.indent(element.start) is not None
        and is_closed_later
        and rest.strip()[:1] in ("", "#")
    ):
        if rest.strip():
            edit = source.edit(element.start, stop + len(rest) - len(rest.lstrip()))
        else:
            edit = source.edit(source.line_start(element.start), source.next_line(stop))
        if element.comma is None and before and before.comma is not None:
            return [source.edit(before.comma, before.comma + 1), edit]
        return [edit]
    shares_line = after and after.start < source.line_end(stop)
    if before and not shares_line and "#" not in text[before.end : element.start]:
        return [source.edit(before.end, element.end)]
    if after and "#" not in text[element.end : after.start]:
        return [source.edit(element.start, after.start)]
    return [source.edit(element.start, stop)]


def append(source: Source, holder: Holder, text: str) -> list[Edit]:
    """Adds an element at the end, on a line of its own if the last one has one."""
    elements = elements_of(source, holder)
    opening, close = _inside(source, holder)
    if not elements:
        return [] if _groups(holder) else [source.edit(opening, opening, text)]
    last = elements[-1]
    indent = source.indent(last.start)
    end_of_line = source.line_end(last.end if last.comma is None else last.comma)
    if indent is None:
        return [source.edit(last.end, last.end, f", {text}")]
    line = f"{source.newline}{indent}{text}"
    if last.comma is not None and end_of_line < close:
        return [source.edit(end_of_line, end_of_line, f"{line},")]
    if last.end < end_of_line < close:
        return [source.edit(last.end, last.end, ","), source.edit(end_of_line, end_of_line, line)]
    return [source.edit(last.end, last.end, f",{line}")]


def remove_statement(source: Source, statement: ast.stmt) -> list[Edit]:
    """Drops a simple statement, leaving `pass` where something has to stay."""
    start, end = source.start(statement), source.end(statement)
    fields = (value for _, value in ast.iter_fields(source.parents[statement]))
    is_alone = any(value == [statement] for value in fields)
    rest = source.text[end : source.line_end(end)]
    if is_alone or source.indent(start) is None or rest.strip()[:1] not in ("", "#"):
        return [source.edit(start, end, "pass")]
    if rest.strip():
        return [source.edit(start, end + len(rest) - len(rest.lstrip()))]
    return [source.edit(source.line_start(start), source.next_line(end))]


def _groups(holder: Holder) -> list[tuple[ast.AST, ...]]:
    if isinstance(holder, ast.Dict):
        pairs = zip(holder.keys, holder.values, strict=True)
        return [(value,) if key is None else (key, value) for key, value in pairs]
    if isinstance(holder, ast.ImportFrom):
        return [(alias,) for alias in holder.names]
    if isinstance(holder, ast.Call):
        nodes: list[ast.expr | ast.keyword] = [*holder.args, *holder.keywords]
        return [(node,) for node in sorted(nodes, key=lambda n: (n.lineno, n.col_offset))]
    return [(item,) for item in holder.elts]


def _inside(source: Source, holder: Holder) -> tuple[int, int]:
    """The offsets after the opening bracket and of the closing one."""
    end = source.end(holder)
    if isinstance(holder, ast.ImportFrom):
        return source.start(holder.names[0]), end - (source.text[end - 1] == ")")
    if isinstance(holder, ast.Call):
        marks = source.marks(source.end(holder.func), end)
        return next(mark for mark in marks if source.text[mark] == "(") + 1, end - 1
    return source.start(holder) + 1, end - 1

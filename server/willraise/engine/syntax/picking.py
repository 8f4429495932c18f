"""Picks the code that may concern a word, so that the rest of a module need not be parsed.

This is all that the engine searches text for. What the code does is then read off its tree.
"""

from __future__ import annotations

import ast
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

from willraise.base.facts import fact
from willraise.engine.syntax import summaries
from willraise.engine.syntax.module_source import ModuleSource
from willraise.engine.syntax.nodes import DEFINITIONS, FunctionNode, statements_in
from willraise.engine.syntax.operations import Define
from willraise.engine.syntax.summaries import Summary
from willraise.sources.parsing.walking import first_line


class Part(NamedTuple):
    """A function, or a top-level statement apart from the functions in it."""

    node: FunctionNode | ast.stmt
    is_function: bool
    owner: ast.ClassDef | None = None
    """The class of a method."""

    @property
    def function(self) -> FunctionNode | None:
        """The function, if it is one."""
        return cast(FunctionNode, self.node) if self.is_function else None

    @property
    def name(self) -> str:
        """A function's name."""
        return getattr(self.function, "name", "")

    def summary(self, module: ModuleSource) -> Summary:
        """What it does."""
        if self.function is not None:
            return summaries.of_function(module, self.function)
        return summaries.of_statement(module, cast(ast.stmt, self.node))


class _Layout(NamedTuple):
    functions: list[Part]
    """Those that are in no other, in order."""
    function_lines: list[int]
    statement_lines: list[int]
    by_name: dict[str, list[FunctionNode]]


def offsets_of(text: str, word: str) -> Iterator[int]:
    """Where a text has a word that is no part of a longer one."""
    start = text.find(word) if word else -1
    while start >= 0:
        end = start + len(word)
        before, after = text[start - 1 : start], text[end : end + 1]
        if not (before.isalnum() or before == "_" or after.isalnum() or after == "_"):
            yield start
        start = text.find(word, end)


def parts_naming(module: ModuleSource, *words: str) -> list[Part]:
    """The outermost functions and the top-level statements whose text has one of the words."""
    text = module.parsed.text if module.parsed else ""
    return parts_at(module, (offset for word in words for offset in offsets_of(text, word)))


def parts_at(module: ModuleSource, offsets: Iterable[int]) -> list[Part]:
    """The outermost functions and the top-level statements at some offsets of the text."""
    found: dict[Part, None] = {}
    for offset in offsets:
        assert module.parsed is not None
        layout, line = _layout(module), module.parsed.lines.position(offset)[0]
        index = bisect_right(layout.function_lines, line) - 1
        if index >= 0 and line <= (layout.functions[index].node.end_lineno or 0):
            found[layout.functions[index]] = None
        elif (index := bisect_right(layout.statement_lines, line) - 1) >= 0:
            found[Part(module.parsed.tree.body[index], is_function=False)] = None
    return list(found)


def with_inner(module: ModuleSource, parts: Iterable[Part]) -> list[Part]:
    """Some parts, and the functions that they define, apart from those that are parts anyway."""
    found = list(parts)
    for part in found:
        for operation in part.summary(module).operations:
            if type(operation) is Define and (
                part.is_function or type(operation.node) is ast.Lambda
            ):
                found.append(Part(operation.node, True, part.owner))
    return found


def outermost(module: ModuleSource, part: Part) -> Part:
    """The function around an inner one, or else the part itself."""
    layout = _layout(module)
    index = bisect_right(layout.function_lines, part.node.lineno) - 1
    is_inside = index >= 0 and part.node.lineno <= (layout.functions[index].node.end_lineno or 0)
    return layout.functions[index] if is_inside else part


def functions_called(module: ModuleSource, name: str) -> list[FunctionNode]:
    """The functions and methods of this name, other than those inside functions."""
    return _layout(module).by_name.get(name, []) if module.parsed else []


def all_functions(module: ModuleSource) -> list[FunctionNode]:
    """Likewise those of any name."""
    return [node for named in _layout(module).by_name.values() for node in named]


@fact
def _layout(module: ModuleSource) -> _Layout:
    assert module.parsed is not None
    body = module.parsed.tree.body
    functions = sorted(_functions_in(body, None), key=lambda part: part.node.lineno)
    by_name: dict[str, list[FunctionNode]] = {}
    for node in (part.node for part in functions if isinstance(part.node, DEFINITIONS)):
        by_name.setdefault(node.name, []).append(node)
    lines = [part.node.lineno for part in functions]
    return _Layout(functions, lines, [*map(first_line, body)], by_name)


def _functions_in(body: list[ast.stmt], owner: ast.ClassDef | None) -> Iterator[Part]:
    for statement in statements_in(body):
        if isinstance(statement, DEFINITIONS):
            yield Part(statement, True, owner)
        elif isinstance(statement, ast.ClassDef):
            yield from _functions_in(statement.body, statement)

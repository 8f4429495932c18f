"""Blanks the smallest statements that keep a file from parsing. All else keeps its position."""

from __future__ import annotations

import ast
import keyword
import re
from dataclasses import dataclass, field

from willraise.sources.parsing.cpython import Parser, parses
from willraise.sources.parsing.logical_lines import LogicalLine, logical_lines

# CPython's own limit.
_MAX_BLOCK_DEPTH = 100

_UNKNOWN = "__broken__"
_LATER_CLAUSES = frozenset({"elif", "else", "except", "finally"})
_OPENERS = frozenset(
    {"if", "for", "while", "try", "with", "def", "class", "async", "match", "case"}
)

# For a broken header: what must precede it, and the header that keeps its block readable. A block
# under `with` or `def` is not kept, since the lost header may be what makes the block right.
_STAND_INS = {
    "if": ("", f"if {_UNKNOWN}:"),
    "elif": ("if 1: pass\n", f"elif {_UNKNOWN}:"),
    "while": ("", f"while {_UNKNOWN}:"),
    "for": ("", f"while {_UNKNOWN}:"),
    "except": ("try: pass\n", f"except {_UNKNOWN}:"),
}


def recover(
    source: str, error_line: int, parse: Parser
) -> tuple[ast.Module, tuple[tuple[int, int], ...], frozenset[str]]:
    """The tree of what parses, the line ranges that were blanked, and the names in them."""
    source += "\n"
    repair = _Repair(source.split("\n"))
    statements = repair.statements(logical_lines(source), indent=0)
    # While typing there is one mistake, at or just before the line that the parser names.
    repair.block([each for each in statements if each.first < error_line][-2:], depth=0)
    tree = parse(repair.source())
    if isinstance(tree, int):
        repair.block(statements, depth=0)
        tree = parse(repair.source())
    if isinstance(tree, int):
        repair.replace(0, len(repair.lines) - 2, "")
        tree = ast.Module([], [])
    broken = _merged(repair.replaced)
    original = source.split("\n")
    lost = "\n".join(line for first, last in broken for line in original[first - 1 : last])
    names = {name for name in re.findall(r"[^\W\d]\w*", lost) if not keyword.iskeyword(name)}
    if any(_UNKNOWN in repair.lines[first] for first, _ in repair.replaced):
        names.add(_UNKNOWN)
    return tree, broken, frozenset(names)


@dataclass
class _Clause:
    header: LogicalLine
    block: list[LogicalLine] = field(default_factory=list)


@dataclass
class _Statement:
    """A simple statement is one clause with no block. Decorators count as clauses."""

    clauses: list[_Clause]

    @property
    def first(self) -> int:
        return self.clauses[0].header.first

    @property
    def last(self) -> int:
        clause = self.clauses[-1]
        return (clause.block[-1] if clause.block else clause.header).last

    def continues_with(self, line: LogicalLine) -> bool:
        word = self.clauses[-1].header.word
        if word == "@":
            return line.word in ("@", "def", "class", "async")
        return line.word in _LATER_CLAUSES and (word in _OPENERS or word in _LATER_CLAUSES)


class _Repair:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.replaced: list[tuple[int, int]] = []

    def source(self) -> str:
        return "\n".join(self.lines)

    def statements(self, lines: list[LogicalLine], indent: int) -> list[_Statement]:
        """Groups the lines of a block, and blanks those whose indentation fits nowhere."""
        statements: list[_Statement] = []
        for line in lines:
            if line.indent < indent or (line.indent > indent and not statements):
                self.replace(line.first, line.last, "")
            elif line.indent > indent:
                statements[-1].clauses[-1].block.append(line)
            elif statements and statements[-1].continues_with(line):
                statements[-1].clauses.append(_Clause(line))
            else:
                statements.append(_Statement([_Clause(line)]))
        return statements

    def block(self, statements: list[_Statement], depth: int) -> None:
        for statement in statements:
            if self._parses(statement):
                continue
            header = statement.clauses[0].header
            if depth < _MAX_BLOCK_DEPTH and (statement.last > header.last):
                for clause in statement.clauses:
                    self._clause(clause, depth)
                if self._parses(statement):
                    continue
            is_case = depth > 0 and header.word == "case" and statement.last > header.last
            stand_in = f"case _ if {_UNKNOWN}: pass" if is_case else "pass"
            self.replace(statement.first, statement.last, stand_in)

    def replace(self, first: int, last: int, stand_in: str) -> None:
        line = self.lines[first]
        indentation = line[: len(line) - len(line.lstrip(" \t\f"))]
        self.lines[first : last + 1] = [indentation + stand_in] + [""] * (last - first)
        self.replaced.append((first, last))

    def _clause(self, clause: _Clause, depth: int) -> None:
        header, block = clause.header, clause.block
        text = "\n".join(self.lines[header.first : header.last + 1]).lstrip()
        if header.word not in _OPENERS and header.word not in _LATER_CLAUSES:
            if block:
                self.replace(block[0].first, block[-1].last, "")
            return
        if header.word in _STAND_INS:
            before, stand_in = _STAND_INS[header.word]
            if not parses(before + text + ("\n pass" if block else "")):
                self.replace(header.first, header.last, stand_in + ("" if block else " pass"))
        if block:
            self.block(self.statements(block, _indent_of(block)), depth + 1)

    def _parses(self, statement: _Statement) -> bool:
        text = "\n".join(self.lines[statement.first : statement.last + 1]) + "\n"
        header = statement.clauses[0].header
        if header.indent == 0:
            return parses(text)
        if header.word == "case" and parses("match 1:\n" + text):
            return True
        return parses("if 1:\n" + text)


def _indent_of(block: list[LogicalLine]) -> int:
    """The first line's indentation, unless more lines agree on a smaller one."""
    indents = [line.indent for line in block]
    return max(indents[0], min(indents), key=indents.count)


def _merged(ranges: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    """Ranges that don't overlap, with lines counted from 1."""
    merged: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if merged and first < merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], last + 1)
        else:
            merged.append((first + 1, last + 1))
    return tuple(merged)

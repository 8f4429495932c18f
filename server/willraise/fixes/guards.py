"""Inserting a check before the statement that holds a call."""

from __future__ import annotations

import ast
import re
from typing import Any

from willraise.base.findings import Edit
from willraise.fixes.source import Source

_CONDITIONAL = (ast.Lambda, ast.IfExp, ast.BoolOp, ast.comprehension, ast.DictComp)
_HOSTS = (ast.Expr, ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Return, ast.With, ast.For)


def can_guard(source: Source, argument: ast.AST) -> bool:
    """Whether an argument can be read once more, before its statement, to the same effect."""
    statement = source.statement_of(argument)
    if not _is_a_read(argument) or not isinstance(statement, _HOSTS):
        return False
    if isinstance(statement, ast.With) and argument not in ast.walk(statement.items[0]):
        return False
    for outer in source.ancestors(argument):
        if outer is statement:
            break
        if isinstance(outer, _CONDITIONAL) or hasattr(outer, "generators"):
            return False
    return not any(isinstance(node, ast.NamedExpr) for node in ast.walk(statement))


def insert_guard(source: Source, argument: ast.AST, condition: str, error: str) -> list[Edit]:
    """Puts `if condition: raise error` before the statement of an argument."""
    statement = source.statement_of(argument)
    start = source.start(statement)
    indent = source.indent(start)
    if indent is None:
        return _split_line(source, statement, f"if {condition}:\n    raise {error}\n")
    step = re.search(r"^([ \t]+)[^\s#]", source.text, re.MULTILINE)
    unit = step[1] if step and len(step[1]) <= 4 else "    "
    newline = source.newline
    text = f"if {condition}:{newline}{indent}{unit}raise {error}{newline}{indent}"
    return [source.edit(start, start, text)]


def _is_a_read(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute):
        return _is_a_read(node.value)
    if isinstance(node, ast.Subscript):
        return _is_a_read(node.value) and isinstance(node.slice, ast.Constant | ast.Name)
    return isinstance(node, ast.Name)


def _split_line(source: Source, statement: ast.stmt, guard_text: str) -> list[Edit]:
    """The edit for a statement that follows a `;` or a `:`, which needs a line of its own."""
    import libcst
    from libcst import metadata

    try:
        module = libcst.parse_module(source.text)
    except libcst.ParserSyntaxError:
        return []
    wrapper = libcst.MetadataWrapper(module, unsafe_skip_copy=True)
    positions = wrapper.resolve(metadata.PositionProvider)
    parents = wrapper.resolve(metadata.ParentNodeProvider)
    span = source.lines.node_span(statement)
    wanted = metadata.CodePosition(span.line, span.column - 1)
    small = (n for n in positions if isinstance(n, libcst.BaseSmallStatement))
    target = next((node for node in small if positions[node].start == wanted), None)
    line = parents[target] if target else None
    if not target or not isinstance(line, libcst.SimpleStatementLine | libcst.SimpleStatementSuite):
        return []
    index = line.body.index(target)
    before = [*line.body[:index]]
    if before:
        before[-1] = before[-1].with_changes(semicolon=libcst.MaybeSentinel.DEFAULT)
    above = getattr(line, "leading_lines", ())
    guard = libcst.parse_statement(guard_text, libcst.PartialParserConfig(default_newline="\n"))
    block = [
        *([libcst.SimpleStatementLine(before, above)] if before else []),
        guard,
        libcst.SimpleStatementLine(line.body[index:], (), line.trailing_whitespace),
    ]

    class Splitter(libcst.CSTTransformer):
        def on_leave(self, original_node: Any, updated_node: Any) -> Any:
            if original_node is not line:
                return updated_node
            is_suite = isinstance(line, libcst.SimpleStatementSuite)
            return libcst.IndentedBlock(block) if is_suite else libcst.FlattenSentinel(block)

    return [source.rewrite(source.tree, module.visit(Splitter()).code)]

"""Finds a script's statements with tree-sitter."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

# Each of these is replaced by as many plain characters, so that offsets stay the same. They are
# what the grammar reads wrongly: escaped blanks, comments in backquotes, zsh's `$=name`, and
# non-ASCII text, whose offsets would count bytes.
_MISREAD = re.compile(r"\\[\\ \t]|`#[^`\n]*`|\$[=~^+]+(?=\w)|[^\t\n -~]")
_LONE_CONTINUATION = re.compile(r"^[ \t]*\\\n", re.MULTILINE)
# The grammar takes this keyword for a program, and the statement after it for its arguments.
_TIME = re.compile(
    r"(?:^|[;&|({!]|\b(?:then|do|else|elif|if|while|until)[ \t])[ \t]*+"
    r"(time(?:[ \t]+-p)?)[ \t]++(?![-)|;\n])",
    re.MULTILINE,
)
_WHOLE = frozenset(
    {"command", "variable_assignment", "declaration_command", "list", "pipeline", "comment", ";"}
    | {"redirected_statement", "function_definition", "if_statement", "for_statement", "&"}
)


def top_statements(script: str) -> list[Node]:
    """The nodes at the top of the syntax tree. A node's byte offsets are offsets into `script`."""
    plain = _MISREAD.sub(lambda match: "_" * len(match[0]), script)
    plain = _LONE_CONTINUATION.sub(lambda match: " " * len(match[0]), plain)
    plain = _TIME.sub(lambda match: match[0].replace(match[1], " " * len(match[1])), plain)
    root = _parser().parse(f"{plain}\n".encode("ascii")).root_node
    nodes = []
    for child in [root] if root.is_error else root.children:
        nodes += [*_before_error(child.children), child] if child.is_error else [child]
    return nodes


def _before_error(nodes: list[Node]) -> list[Node]:
    """The whole lines that an error node starts with, which the grammar could still read."""
    broken = (i for i, node in enumerate(nodes) if node.is_error or node.type not in _WHOLE)
    count = next(broken, len(nodes))
    line = nodes[count].start_point.row if count < len(nodes) else -1
    return [node for node in nodes[:count] if node.end_point.row != line]


@cache
def _parser() -> Parser:
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))

"""Tells whether a script expects that a statement may fail, from the code around it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_DISTANCE = 40
"""How many nodes after a statement are searched for a test of its status."""

_GIVES_UP = re.compile(r"\b(?:exit|return)\b(?![ \t]+0)|\b(?:die|fail|fatal|abort|false)\b")
_STATUS = r"\$\?|\$\{(?:\?|PIPESTATUS\[\w+\])\}"
_SAVED = re.compile(rf"(?:(?:local|declare|readonly|export) +)?(\w+)=\"?(?:{_STATUS})")
_COMPARISON = r"""["']? *(-eq|-ne|-gt|-ge|-lt|==?|!=|>) *["']?([^\s"'\])]+)"""

SourceOf = Callable[["Node"], str]


def gives_up(handlers: Iterable[Node], source_of: SourceOf) -> bool:
    """Whether the statements that run after a failure end in failure too."""
    return any(_GIVES_UP.search(source_of(handler)) for handler in handlers)


def wants_failure(negated: Node, source_of: SourceOf) -> bool:
    """Whether `! command` asserts that it fails, as against leading to a handler."""
    node = negated
    while node.parent and node.parent.type in ("pipeline", "redirected_statement"):
        node = node.parent
    parent, after = node.parent, node.next_sibling
    if parent and after and after.type == "&&":
        return not gives_up(parent.children[-1:], source_of)
    if parent and parent.type in ("if_statement", "elif_clause", "list"):
        while parent.type == "list" and parent.parent:
            parent = parent.parent
        return not any(c.type == "then" and c.start_byte > node.start_byte for c in parent.children)
    return True


def is_tested(following: Sequence[Node], source_of: SourceOf) -> bool:
    """Whether the statements after one test its status, and accept some failure."""
    statements = (node for node in following if node.is_named and node.type != "comment")
    first = next(statements, None)
    if first is None or not re.search(_STATUS, source_of(first).partition("\n")[0]):
        return False
    saved = _SAVED.match(source_of(first))
    status = rf"(?:\$\{{?|\(\( *){saved[1]}\b\}}?" if saved else f"(?:{_STATUS})"
    return any(_accepts(node, status, source_of) for node in (statements if saved else [first]))


def _accepts(test: Node, status: str, source_of: SourceOf) -> bool:
    source = source_of(test)
    if re.match(rf'case +"?{status}', source):
        return True
    comparison = re.search(status + _COMPARISON, source)
    if comparison is None:
        return False
    if comparison[2] != "0":
        return True
    is_true_on_failure = comparison[1] not in ("-eq", "=", "==")
    if test.type == "if_statement":
        clauses = [child for child in test.children if child.type.endswith("_clause")]
        body = [child for child in test.children if child not in clauses]
        return not gives_up(body if is_true_on_failure else clauses, source_of)
    handler = source[comparison.end() :].partition("&&" if is_true_on_failure else "||")[2]
    return not _GIVES_UP.search(handler) and (is_true_on_failure or test.type == "list")

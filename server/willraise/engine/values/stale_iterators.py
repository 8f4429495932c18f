"""Noticing that what an iterator reads has changed since its elements were worked out.

The engine makes all of an iterator's elements at once, while the program takes them one by one.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import Any, TypeAlias

from willraise.base.facts import fact
from willraise.engine.syntax.nodes import DEFINITIONS, body_nodes
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import (
    CONTENT,
    Box,
    Instance,
    Iterator,
    Module,
    Seq,
    Union,
    Value,
    is_exact,
    plain,
)

Read: TypeAlias = tuple[Box, str, Any]


def watch(iterator: Iterator, sources: Iterable[Value]) -> Iterator:
    """Notes the lists, and the other iterators, that an iterator takes its elements from."""
    iterator.reads += tuple(read for source in sources for read in _reads_of(source, frozenset()))
    return iterator


def watch_code(iterator: Iterator) -> None:
    """Notes the variables, attributes and lists that a generator's code can read."""
    if iterator.code is None:
        return
    node, frame, source = iterator.code
    variables, attributes = _names_in(frame.module, node)
    reads = [] if source is None else _reads_of(source, attributes)
    for name in variables:
        scope: Frame | None = frame
        while scope is not None and name not in scope.slots:
            scope = scope.parent
        if scope is not None:
            value = scope.slots[name]
            reads += [(scope, name, value), *_reads_of(value, attributes)]
    iterator.reads += tuple(reads)


def is_stale(iterator: Iterator, taken: int = 0) -> bool:
    """Whether its elements may be other than was thought, once `taken` of them have been used."""
    for box, key, old in iterator.reads:
        new: Any = box.slots.get(key)
        if new is old:
            continue
        if key != CONTENT or len(new) != len(old) or new[taken:] != old[taken:]:
            return True
        if not is_exact(new):
            return True
    return False


def _reads_of(value: Value, attributes: frozenset[str]) -> list[Read]:
    if type(value) is Seq:
        return [(value, CONTENT, value.items)] if value.kind is list else []
    if type(value) is Iterator:
        return list(value.reads)
    if type(value) is Union:
        return [read for option in value.options for read in _reads_of(option, attributes)]
    if type(value) is not Instance:
        return []
    reads = [] if value.payload is None else _reads_of(value.payload, attributes)
    for name in attributes.intersection(value.slots):
        held = value.slots[name]
        reads += [(value, name, held), *_reads_of(plain(held), frozenset())]
    return reads


@fact
def _names_in(module: Module, node: ast.AST) -> tuple[frozenset[str], frozenset[str]]:
    """The variables and the attributes that a generator's code names."""
    if isinstance(node, ast.GeneratorExp):
        first, *others = node.generators
        roots = [node.elt, *first.ifs, *others]
    else:
        roots = body_nodes(node) if isinstance(node, DEFINITIONS) else [node]
    parts = [part for root in roots for part in ast.walk(root)]
    return (
        frozenset(part.id for part in parts if type(part) is ast.Name),
        frozenset(part.attr for part in parts if type(part) is ast.Attribute),
    )

"""What an object's methods write, when a summary of the code that uses it can't name them.

A summary sees `table[key]` as a read, `table.add(key)` as a change to a builtin container, and
`table.fit()` as nothing if many classes have that method. The object's own class says more.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable

from willraise.engine.effects import writes
from willraise.engine.syntax.mutations import CONSTRUCTORS
from willraise.engine.syntax.nodes import DEFINITIONS, MUTATORS, last_name, statements_in
from willraise.engine.syntax.summaries import Writes
from willraise.engine.values.kinds import Class, Module

_ON_USE = re.compile(
    r"get|__(?:getitem|missing|call|a?(?:next|iter|enter|exit)|r?(?:[lr]shift|add|or|and|mul))__"
)
_ON_CHANGE = re.compile(r"__(?:(?:set|del)item|i(?:add|sub|mul|or|and|xor|[lr]shift))__")

_Methods = dict[str, list[tuple[Module, ast.FunctionDef | ast.AsyncFunctionDef]]]


def of_class(cls: Class, summary: Writes, is_changed: bool) -> Writes:
    """What code writes to an instance besides its summary. It may change it as a container."""
    if "implicit writes" not in cls.notes:
        methods = _methods_of(cls)
        on_use = [name for name in methods if _ON_USE.fullmatch(name)]
        on_change = [name for name in methods if name in MUTATORS or _ON_CHANGE.fullmatch(name)]
        setters = {
            name
            for name, found in methods.items()
            if any("setter" in map(last_name, node.decorator_list) for _, node in found)
        }
        cls.notes["implicit writes"] = methods, on_use, on_change, setters, {}
    methods, on_use, on_change, setters, known = cls.notes["implicit writes"]
    names = {*on_use, *(on_change if is_changed else ()), *(setters & summary.stored)}
    names.update(summary.methods.intersection(methods) - CONSTRUCTORS)
    key = frozenset(names | {"__setattr__"} if summary.stored else names)
    if key not in known:
        known[key] = _written_by(methods, key)
    found: Writes = known[key]
    return found


def _methods_of(cls: Class) -> _Methods:
    methods: _Methods = {}
    for base in cls.mro:
        for node in statements_in(base.node.body) if base.node is not None else ():
            if isinstance(node, DEFINITIONS) and base.scope is not None:
                methods.setdefault(node.name, []).append((base.scope.module, node))
    return methods


def _written_by(methods: _Methods, names: Iterable[str]) -> Writes:
    """What these methods write themselves, or through others of the same object."""
    total = Writes()
    total.own_methods.update(names)
    done: set[str] = set()
    while pending := total.own_methods - done:
        done |= pending
        for name in pending:
            for module, node in methods.get(name, ()):
                total.add(writes.direct(module, node))
    return total

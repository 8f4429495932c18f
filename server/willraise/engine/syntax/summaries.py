"""What one function's body can write, read off its syntax."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass, field

from willraise.engine.syntax.nodes import (
    MUTATORS,
    FunctionNode,
    body_nodes,
    last_name,
    nodes_in,
    parameters_of,
    root_name,
)

A_RESULT = "<a method's result>"
"""Stands among the changed attributes for whichever one a method has returned."""
_COPIES = re.compile(r"copy|clone|^(?:to|as)|split")

READERS = frozenset(
    [
        "len",
        "isinstance",
        "issubclass",
        "getattr",
        "hasattr",
        "str",
        "repr",
        "int",
        "float",
        "bool",
        "list",
        "tuple",
        "set",
        "frozenset",
        "dict",
        "sorted",
        "min",
        "max",
        "sum",
        "any",
        "all",
        "enumerate",
        "zip",
        "range",
        "print",
        "type",
        "id",
        "format",
        "abs",
        "round",
        "super",
        "get",
        "keys",
        "values",
        "items",
        "copy",
        "join",
        "index",
        "count",
        "startswith",
        "endswith",
        "split",
        "lower",
        "upper",
        "strip",
        "replace",
        "encode",
        "decode",
        "debug",
        "info",
        "warning",
        "warn",
        "error",
        "exception",
        "critical",
        "log",
        "cast",
    ]
)
"""Functions and methods of these names are taken to change none of their arguments."""


@dataclass
class Writes:
    """The attributes and variables that some code may change."""

    stored: set[str] = field(default_factory=set)
    """Attributes that are assigned."""
    changed: set[str] = field(default_factory=set)
    """Attributes that hold a container that is changed in place."""
    variables: set[str] = field(default_factory=set)
    """Variables whose object is changed or passed on."""
    rebound: set[str] = field(default_factory=set)
    """Variables declared global or nonlocal."""
    passed: set[str] = field(default_factory=set)
    """Attributes whose value is passed to a call."""
    calls: set[str] = field(default_factory=set)
    """The names of the functions that are given something from outside."""
    receivers: dict[str, set[str]] = field(default_factory=dict)
    """For those of `calls` that aren't globals, the globals that they are read from, or ""."""
    called: set[str] = field(default_factory=set)
    """Variables whose object is called."""
    methods: set[str] = field(default_factory=set)
    """The methods that are called on objects from outside, whose class decides what they do."""
    own_methods: set[str] = field(default_factory=set)
    """Those that are called on `self`."""
    returned: set[str] = field(default_factory=set)
    """Attributes whose value is returned or yielded."""
    changes_parameter: bool = False
    is_partial: bool = False
    """Whether it calls functions that were too far down to be read."""
    everything: bool = False

    def add(self, other: Writes) -> None:
        """Takes in what other code writes."""
        self.stored |= other.stored
        self.changed |= other.changed
        self.passed |= other.passed
        self.methods |= other.methods
        self.own_methods |= other.own_methods
        self.returned |= other.returned
        self.changes_parameter |= other.changes_parameter
        self.is_partial |= other.is_partial
        self.everything |= other.everything


def read(function: FunctionNode, is_new: bool = False) -> Writes:
    """What a function's body writes. With `is_new`, `self` is an object that nothing else has."""
    writes = Writes()
    nodes = nodes_in(body_nodes(function), ())
    parameters = {arg.arg for arg in parameters_of(function)}
    if is_new:
        parameters.discard("self")
        nodes = [node for node in nodes if not _is_on_self(node)]
    local = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    imported = {node.asname or node.name for node in nodes if type(node) is ast.alias}
    aliases: dict[str, set[str]] = {}
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.For | ast.NamedExpr):
            value = node.iter if isinstance(node, ast.For) else node.value
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            if isinstance(value, ast.Attribute | ast.Subscript | ast.Name | ast.BoolOp):
                for name in filter(None, map(root_name, targets)):
                    aliases.setdefault(name, set()).update(_attributes_in(value))
            elif _is_method_call(value, parameters) and value is not None:
                for name in (target.id for target in targets if type(target) is ast.Name):
                    aliases.setdefault(name, set()).update(_attributes_in(value), [A_RESULT])

    def change(target: ast.expr) -> None:
        while isinstance(target, ast.Subscript):
            target = target.value
        if isinstance(target, ast.Attribute):
            writes.changed.add(target.attr)
        elif isinstance(target, ast.Name):
            writes.changed |= aliases.get(target.id, set())
            writes.changes_parameter |= target.id in parameters
        elif last_name(target) == "vars":
            writes.everything = True
        elif _is_method_call(target, parameters):
            writes.changed.update(_attributes_in(target), [A_RESULT])

    def is_outside(value: ast.expr) -> bool:
        name = root_name(value)
        return name is not None and (name in aliases or name in parameters or name not in local)

    for node in nodes:
        if isinstance(node, ast.Global | ast.Nonlocal):
            writes.rebound.update(node.names)
        elif isinstance(node, ast.Return | ast.Yield) and isinstance(node.value, ast.Attribute):
            writes.returned.add(node.value.attr)
        elif isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            writes.variables.add(root_name(node) or "")
            if isinstance(node, ast.Attribute):
                writes.stored.add(node.attr)
            else:
                change(node)
        elif isinstance(node, ast.AugAssign) and isinstance(
            node.value, ast.List | ast.Set | ast.Dict
        ):
            change(node.target)
        elif isinstance(node, ast.Call):
            name = last_name(node)
            if not isinstance(node.func, ast.Attribute):
                writes.called.add(root_name(node.func) or "")
            receiver = node.func.value if isinstance(node.func, ast.Attribute) else None
            if type(receiver) is ast.Name and receiver.id == "self":
                writes.own_methods.add(name)
            if name in MUTATORS and receiver is not None:
                change(receiver)
                writes.variables.add(root_name(receiver) or "")
            elif name in ("setattr", "delattr", "__setattr__"):
                _read_setattr(node, writes, is_outside(node.args[0]) if node.args else True)
            elif name not in READERS:
                given = [*node.args, *(keyword.value for keyword in node.keywords)]
                outside = [value for value in given if is_outside(value)]
                if (
                    outside
                    or receiver is None
                    or is_outside(receiver)
                    or last_name(receiver) == "super"
                ):
                    writes.calls.add(name)
                    if receiver is not None and is_outside(receiver):
                        writes.methods.add(name)
                    if receiver is not None or name in imported:
                        root = root_name(receiver) if receiver else None
                        is_global = root and root not in local and root not in parameters
                        writes.receivers.setdefault(name, set()).add(
                            root if root and is_global else ""
                        )
                writes.passed.update(v.attr for v in outside if isinstance(v, ast.Attribute))
                writes.variables.update(v.id for v in outside if isinstance(v, ast.Name))
                if receiver is not None:
                    writes.variables.add(root_name(receiver) or "")
    if isinstance(function, ast.Lambda) and isinstance(function.body, ast.Name):
        # It is a factory that hands its caller an object.
        writes.variables.add(function.body.id)
    writes.variables -= local - writes.rebound
    writes.called -= local | parameters
    writes.everything |= "__dict__" in writes.changed or "__dict__" in writes.stored
    return writes


def _attributes_in(node: ast.expr) -> set[str]:
    return {part.attr for part in ast.walk(node) if isinstance(part, ast.Attribute)}


def _is_method_call(node: ast.expr | None, parameters: set[str]) -> bool:
    """Whether a parameter's method is called, which may hand out a part of it and not a copy."""
    is_method = isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
    if node is None or not is_method or _COPIES.search(last_name(node)):
        return False
    return root_name(getattr(node, "func", node)) in parameters


def _is_on_self(node: ast.AST) -> bool:
    """Whether a node assigns to a part of `self`, or calls a method of one."""
    is_store = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
    if isinstance(node, ast.Call):
        return root_name(node.func) == "self" or "setattr" in last_name(node)
    return is_store and root_name(node) == "self"


def _read_setattr(call: ast.Call, writes: Writes, outside: bool) -> None:
    name = call.args[-2] if len(call.args) > 1 and last_name(call) != "delattr" else None
    if isinstance(name, ast.Constant) and isinstance(name.value, str):
        writes.stored.add(name.value)
    elif outside:
        writes.everything = True

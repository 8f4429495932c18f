"""The few operations that a summary is made of. They say where objects go, not what is computed."""

from __future__ import annotations

import ast
from typing import NamedTuple, TypeAlias

ITEM = "[]"
"""As a step: any element, key or value of a container."""
RESULT = "<result>"
"""The variable that a function's results are given to."""
ANY_NAME = "*"


class Text(NamedTuple):
    """Plain data. For a string, `pattern` is what is known of it, with `*` for the rest."""

    pattern: str = ANY_NAME


class Term(NamedTuple):
    """Some objects: a variable's or an expression's, then attributes and items of those.

    A root of None is an object of which the syntax says nothing.
    """

    root: str | ast.AST | Text | None
    steps: tuple[str, ...] = ()

    def then(self, step: str) -> Term:
        """An attribute or an item of these objects."""
        return Term(self.root, (*self.steps, step))


Terms: TypeAlias = tuple[Term, ...]
PLAIN: Terms = (Term(Text()),)
UNSEEN: Terms = (Term(None),)


class Bind(NamedTuple):
    """Gives a variable a value."""

    name: str
    value: Terms


class Hold(NamedTuple):
    """Makes the container that `node` stands for."""

    node: ast.AST
    items: Terms


class Define(NamedTuple):
    """Makes the function that `node` stands for."""

    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    defaults: Terms


class Store(NamedTuple):
    """Assigns or deletes an attribute, or with `ITEM` what is under `key`."""

    target: Terms
    step: str
    key: Terms
    value: Terms


class Call(NamedTuple):
    """A call, whose result `node` stands for. `spread` goes to parameters that can't be told."""

    node: ast.AST
    callee: Terms
    args: tuple[Terms, ...]
    keywords: tuple[tuple[str, Terms], ...] = ()
    spread: Terms = ()
    is_dropped: bool = False


class Use(NamedTuple):
    """Reads some objects, and has Python call those of `methods` that they have.

    If `node` is given, it stands for the result.
    """

    operands: Terms
    methods: tuple[str, ...] = ()
    node: ast.AST | None = None
    in_place: Terms = ()
    """The left side of an augmented assignment."""


Operation: TypeAlias = Bind | Hold | Define | Store | Call | Use


def terms_of(operation: Operation) -> Terms:
    """All the terms that an operation has."""
    match operation:
        case Call(_, callee, args, keywords, spread):
            return sum((*args, *(terms for _, terms in keywords)), callee + spread)
        case Store(target, _, key, value):
            return target + key + value
        case Use(operands):
            return operands
    return operation[1]

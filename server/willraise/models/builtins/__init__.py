"""Models of the builtin functions and of the methods of builtin types."""

from willraise.models.builtins import (
    constructors,
    functions,
    iterators,
    lists,
    objects,
    protocols,
    sets,
    tables,
    texts,
    variables,
)

__all__ = [
    "constructors",
    "functions",
    "iterators",
    "lists",
    "objects",
    "protocols",
    "sets",
    "tables",
    "texts",
    "variables",
]

"""The classes that annotations name, and the overload that a call selects."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from willraise.engine.interpreter import names
from willraise.engine.loading import lazy_names
from willraise.engine.objects import attributes
from willraise.engine.syntax import picking
from willraise.engine.syntax.nodes import default_nodes, last_name, parameters_of
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import (
    Class,
    Const,
    Function,
    Module,
    Union,
    Unknown,
    Value,
    forced,
)
from willraise.engine.values.run import Run

_QUOTED = re.compile(r"[\w.|\[\], ]{1,200}")


def options_in(annotation: ast.expr) -> Iterator[ast.expr]:
    """The members of a union, however it is spelt."""
    match annotation:
        case ast.Constant(value=str(text)) if _QUOTED.fullmatch(text):
            try:
                yield from options_in(ast.parse(text.strip(), mode="eval").body)
            except SyntaxError:
                yield annotation
        case ast.Subscript(value=outer, slice=inner) if last_name(outer) in ("Optional", "Union"):
            for part in inner.elts if isinstance(inner, ast.Tuple) else [inner]:
                yield from options_in(part)
            if last_name(outer) == "Optional":
                yield ast.Constant(None)
        case ast.BinOp(op=ast.BitOr()):
            yield from options_in(annotation.left)
            yield from options_in(annotation.right)
        case _:
            yield annotation


def is_none(option: ast.expr) -> bool:
    """Whether a member of a union is `None`."""
    return isinstance(option, ast.Constant) and option.value is None


def global_named(run: Run, module: Module, node: ast.expr) -> Value:
    """What a dotted name means in a module, to a type checker. It may raise `Raised`."""
    if isinstance(node, ast.Attribute):
        return attributes.get(run, global_named(run, module, node.value), node.attr)
    if not isinstance(node, ast.Name):
        return Unknown(why="not a name")
    value = names.read(run, Frame(None, module, None, {}), node.id)
    for_typing = lazy_names.declared(run, module, node.id) if type(value) is Unknown else None
    return forced(run, for_typing or value)


def of_result(run: Run, function: Function, arguments: Arguments) -> list[ast.expr | None]:
    """The return annotations that may apply to a call, whose arguments include any receiver."""
    node, owner = function.node, function.scope.cls
    if type(node) is not ast.FunctionDef:
        return [None]
    start = owner.node.lineno if type(owner) is Class and owner.node is not None else 0
    overloads = [
        each
        for each in picking.functions_called(function.scope.module, node.name)
        if isinstance(each, ast.FunctionDef)
        and start < each.lineno < node.lineno
        and each.col_offset == node.col_offset
        and "overload" in map(last_name, each.decorator_list)
    ]
    found: list[ast.expr | None] = []
    for position, overload in enumerate(overloads if arguments.exact else ()):
        fits = _fits(overload, arguments, overloads[position + 1 :])
        if fits is not False:
            found.append(overload.returns)
        if fits:
            break
    return found or [node.returns]


def _fits(
    overload: ast.FunctionDef, arguments: Arguments, later: list[ast.FunctionDef]
) -> bool | None:
    """Whether a call selects an overload rather than a later one. None if that can't be told."""
    spec = overload.args
    positional = [arg.arg for arg in (*spec.posonlyargs, *spec.args)]
    given = {**dict(zip(positional, arguments.args, strict=False)), **arguments.keywords}
    declared = _annotations_of(overload)
    required = {*positional, *(arg.arg for arg in spec.kwonlyargs)}
    if required - default_nodes(overload).keys() - given.keys():
        return False
    if spec.kwarg is None and given.keys() - declared.keys():
        return False
    if spec.vararg is None and len(arguments.args) > len(positional):
        return False
    fits: bool | None = True
    for name, value in given.items():
        annotation = declared.get(name)
        admitted = _admits(annotation, value) if annotation is not None else True
        if admitted is False:
            return False
        others = (_annotations_of(each).get(name) for each in later)
        texts = {ast.dump(each) for each in (annotation, *others) if each is not None}
        if admitted is None and len(texts) > 1:
            fits = None
    return fits


def _annotations_of(function: ast.FunctionDef) -> dict[str, ast.expr | None]:
    return {arg.arg: arg.annotation for arg in parameters_of(function)}


def _admits(annotation: ast.expr, value: Value) -> bool | None:
    """Whether a value is of a type, as far as literals and the builtin scalars tell."""
    answers: set[bool | None] = set()
    for option in options_in(annotation):
        listed = [option] if is_none(option) else []
        if isinstance(option, ast.Subscript) and last_name(option.value) == "Literal":
            listed = [*getattr(option.slice, "elts", [option.slice])]
        if type(value) is not Const:
            is_object = type(value) is not Unknown and type(value) is not Union
            answers.add(False if listed and is_object else None)
        elif listed and all(isinstance(each, ast.Constant) for each in listed):
            answers.add(repr(value.value) in map(ast.unparse, listed))
        else:
            answers.add(last_name(option) == type(value.value).__name__ or None)
    return True if True in answers else None if None in answers else False

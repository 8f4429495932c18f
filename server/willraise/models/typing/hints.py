"""The annotations of a class, with their strings evaluated: `typing.get_type_hints`."""

from __future__ import annotations

import ast
from functools import partial

from willraise.models.members import argument, flag
from willraise.models.toolkit import (
    UNION_TYPE,
    Arguments,
    Builtin,
    Class,
    Const,
    Fact,
    Instance,
    Run,
    Table,
    TypeForm,
    Unknown,
    Value,
    classes,
    containers,
    fact,
    forced,
    has_unknown_bases,
    host,
    is_none,
    last_name,
    operators,
    statements_in,
    string_of,
    unknown_of,
)
from willraise.models.typing import forms
from willraise.models.typing.forms import ANNOTATED, FORWARD_REF, LITERAL, NONE_TYPE, UNION

_MAX_DEPTH = 12
_EXTRAS = (ANNOTATED, forms.REQUIRED, forms.NOT_REQUIRED, forms.READ_ONLY)
_REFERENCE: Fact[ast.expr | None] = Fact()


class Annotation:
    """One annotated name of a class, evaluated when it is asked for."""

    def __init__(self, owner: Class, name: str, source: ast.AnnAssign | Value) -> None:
        self.owner = owner
        self.name = name
        self.node = source if isinstance(source, ast.AnnAssign) else None
        self.value = source if isinstance(source, Value) else None
        self.certain = True
        """False if the annotation stands under a condition."""

    def raw(self, run: Run) -> Value:
        """What `__annotations__` holds."""
        return self.value or classes.annotation_value(run, self.owner, self.name)

    def resolved(self, run: Run) -> Value:
        """The type, with every string in it evaluated."""
        if self.node is None:
            return self.evaluate(run, self.raw(run))
        return self.evaluate(run, classes.evaluate_in(run, self.owner, self.node.annotation))

    def evaluate(self, run: Run, hint: Value, depth: int = _MAX_DEPTH) -> Value:
        """A type with its strings evaluated where the annotation stands."""
        if type(hint) is Class:
            return hint
        if is_none(hint):
            return NONE_TYPE
        if not depth:
            return Unknown(why="a recursive type")
        if type(hint) is Instance and hint.cls is FORWARD_REF:
            hint = hint.slots["__forward_arg__"]
        if type(hint) is Const and isinstance(hint.value, str):
            return self.evaluate(run, self._reference(run, hint.value), depth - 2)
        if type(hint) is not TypeForm or hint.origin is LITERAL:
            return hint
        count = 1 if hint.origin is ANNOTATED else len(hint.args)
        args = [a if is_none(a) else self.evaluate(run, a, depth - 1) for a in hint.args[:count]]
        return _with_args(run, hint, [*args, *hint.args[count:]])

    def _reference(self, run: Run, text: str) -> Value:
        owner = self.owner
        if owner.scope is None or owner.node is None:
            return Unknown(why="a reference with no scope")
        node = owner.facts.keep(_REFERENCE, partial(_parsed, text, self.node or owner.node), text)
        return (
            Unknown(why="no expression") if node is None else classes.evaluate_in(run, owner, node)
        )


def own_annotations(run: Run, cls: Class) -> dict[str, Annotation] | None:
    """What the class itself annotates; None if that isn't known."""
    assigned = cls.slots.get("__annotations__")
    if assigned is not None:
        table = forced(run, assigned)
        if type(table) is not Table:
            return None
        as_written, found = cls.facts.get(classes.ANNOTATIONS_AS_WRITTEN) or {}, {}
        for entry in table.entries.values():
            name = string_of(entry.key)
            if name is None or not entry.certain:
                return None
            kept = body_annotations(cls).get(name) if as_written.get(name) is entry else None
            found[name] = kept or Annotation(cls, name, entry.value)
        return found
    return None if cls.is_stand_in else body_annotations(cls)


@fact
def body_annotations(cls: Class) -> dict[str, Annotation]:
    """What the class's body annotates."""
    return _from_body(cls, cls.node.body if cls.node else [])


def _from_body(cls: Class, body: list[ast.stmt]) -> dict[str, Annotation]:
    found: dict[str, Annotation] = {}
    for statement in body:
        unchecked = isinstance(statement, ast.If) and last_name(statement.test) == "TYPE_CHECKING"
        block = statement.orelse if isinstance(statement, ast.If) and unchecked else [statement]
        for part in block if isinstance(statement, ast.AnnAssign) else statements_in(block):
            if isinstance(part, ast.AnnAssign) and isinstance(part.target, ast.Name):
                annotation = found[part.target.id] = Annotation(cls, part.target.id, part)
                annotation.certain = part in block
    return found


def _parsed(text: str, place: ast.AST) -> ast.expr | None:
    try:
        node: ast.expr = host.quietly(lambda: ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    for part in ast.walk(node):
        ast.copy_location(part, place)
    return node


def _with_args(run: Run, form: TypeForm, args: list[Value]) -> Value:
    if all(new is old for new, old in zip(args, form.args, strict=True)):
        return form
    if form.origin in (UNION, UNION_TYPE):
        return operators.union_of_types(run, form.origin, args)
    if form.origin is ANNOTATED:
        return forms.annotated(*args)
    return TypeForm(form.origin, tuple(args), form.from_typing)


def _without_extras(run: Run, hint: Value) -> Value:
    if type(hint) is not TypeForm:
        return hint
    if hint.origin in _EXTRAS:
        return _without_extras(run, hint.args[0])
    return _with_args(run, hint, [_without_extras(run, arg) for arg in hint.args])


def _get_type_hints(run: Run, arguments: Arguments) -> Value:
    cls = argument(arguments, 0, "obj")
    extras = flag(run, arguments.get(3, "include_extras"), False)
    scopes = (arguments.get(1, "globalns"), arguments.get(2, "localns"))
    own_scopes = all(scope is None or is_none(scope) for scope in scopes)
    known = type(cls) is Class and not has_unknown_bases(cls) and own_scopes and extras is not None
    hints: dict[str, Value] = {}
    for base in reversed(cls.mro) if type(cls) is Class and known else ():
        annotations = own_annotations(run, base)
        if annotations is None or not all(each.certain for each in annotations.values()):
            known = False
            break
        run.step(len(annotations) // 4)
        for name, annotation in annotations.items():
            hint = annotation.resolved(run)
            run.doubts += type(hint) is Unknown
            hints[name] = hint if extras else _without_extras(run, hint)
    if not known:
        run.doubts += 1
        return unknown_of(dict, why="unknown type hints")
    return containers.make_dict(run, hints)


forms.export("get_type_hints", Builtin("typing.get_type_hints", _get_type_hints))

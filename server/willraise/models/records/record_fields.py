"""What dataclasses, named tuples, structs and pydantic's models have in common: fields."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum

from willraise.models.members import argument, sentinel
from willraise.models.toolkit import (
    NOT_IMPLEMENTED,
    Arguments,
    Class,
    Const,
    Fact,
    Frame,
    Instance,
    Maybe,
    Model,
    Module,
    Run,
    TypeForm,
    Unknown,
    Value,
    attributes,
    binding,
    boolean,
    calls,
    class_of,
    comparisons,
    fact,
    forced,
    host_class,
    last_name,
    model_class,
    modules,
    nodes_in,
    picking,
    sharing,
    strings,
)
from willraise.models.typing.forms import CLASS_VAR
from willraise.models.typing.hints import Annotation

INIT_VAR = model_class("dataclasses.InitVar", complete=True)
KW_ONLY = sentinel("dataclasses._KW_ONLY_TYPE")
DECLARED: Fact[tuple[Frame, ast.AST]] = Fact()
"""Where a class that has no `class` statement was made."""
_BODY: Fact[dict[str, Value | None]] = Fact()


class Role(Enum):
    """What an annotation in a class body declares."""

    FIELD = "field"
    CLASS_VARIABLE = "ClassVar"
    INIT_VARIABLE = "InitVar"
    KEYWORD_MARK = "KW_ONLY"


@dataclass(eq=False)
class Field:
    """A declared field. Its default is a slot's content, which is forced on each use."""

    annotation: Annotation
    role: Role = Role.FIELD
    default: Value | None = None
    factory: Value | None = None
    init: bool = True
    keyword_only: bool = False
    managed: bool = False
    """Whether the class has a descriptor for it, which assignments go through."""
    options: Instance | None = None
    """The object that describes the field in the class body, if there is one."""

    @property
    def name(self) -> str:
        """The attribute's name."""
        return self.annotation.name

    @property
    def optional(self) -> bool:
        """Whether a value is there if none is given."""
        return self.default is not None or self.factory is not None

    @property
    def declared(self) -> tuple[Frame, ast.AST] | None:
        """Where it is declared."""
        scope, node = self.annotation.owner.scope, self.annotation.node
        return (scope, node) if scope is not None and node is not None else None

    def default_value(self, run: Run) -> Value:
        """The value when none is given."""
        if self.factory is not None:
            return binding.defaulted(calls.invoke(run, self.factory))
        return binding.defaulted(forced(run, self.default or Unknown()))


def role_of(run: Run, annotation: Annotation) -> Role:
    """What an annotation declares. Its syntax nearly always tells, which spares evaluating it."""
    scope, node = annotation.owner.scope, annotation.node
    if scope is None or node is None or _renames_roles(scope.module):
        hint = annotation.resolved(run)
        head = hint.origin if type(hint) is TypeForm else hint
        return _ROLES.get(head, Role.FIELD)
    written = node.annotation
    if isinstance(written, ast.Constant):
        name = str(written.value).partition("[")[0].rpartition(".")[2].strip()
    else:
        name = last_name(written.value if isinstance(written, ast.Subscript) else written)
    return _ROLES_BY_NAME.get(name, Role.FIELD)


def body_value(run: Run, cls: Class, name: str) -> Value | None:
    """The slot content that the class body gives a name, whatever is assigned to it later."""
    namespace = cls.namespace
    kept = cls.facts.get(_BODY) or {}
    if name in kept or namespace is None:
        value = kept[name] if name in kept else cls.slots.get(name)
        return Unknown(why="bound on one path") if type(value) is Maybe else value
    positions = namespace.binders.get(name)
    if not positions:
        return None
    written = getattr(namespace.body[positions[-1]], "value", None)
    target = getattr(namespace.body[positions[-1]], "op", None)
    if type(written) is ast.Constant and target is None and not namespace.scope.module.users:
        return Const(written.value)
    value = namespace.get(run, name)
    return value.initial if type(value) is sharing.Rebound else value


def empty_display(annotation: Annotation) -> Value | None:
    """`list` or `dict`, if the default is written `[]` or `{}`."""
    written = annotation.node.value if annotation.node else None
    if isinstance(written, ast.List) and not written.elts:
        return host_class(list)
    return host_class(dict) if isinstance(written, ast.Dict) and not written.keys else None


def replace_member(run: Run, cls: Class, name: str, compute: Callable[[Run], Value]) -> None:
    """Puts a member that is computed when it is read in place of what the body bound."""
    if cls.namespace is None:
        cls.facts.keep(_BODY, dict).setdefault(name, cls.slots.get(name))
    run.state.write(cls, name, modules.Provided(compute))


def signature_of(fields: Iterable[Field], receiver: tuple[str, ...] = ()) -> binding.Signature:
    """The parameters of a constructor that takes these fields."""
    taken = [field for field in fields if field.init]
    return binding.Signature(
        (*receiver, *(field.name for field in taken if not field.keyword_only)),
        tuple(field.name for field in taken if field.keyword_only),
        frozenset(field.name for field in taken if field.optional),
        len(receiver),
    )


def declaration(cls: Class) -> tuple[Frame, ast.AST] | None:
    """Where a class is defined."""
    if cls.scope is not None and cls.node is not None:
        return cls.scope, cls.node
    return cls.facts.get(DECLARED)


def equality(names: Callable[[Run], list[str] | None]) -> Model:
    """An `__eq__` that compares the attributes with these names."""

    def equal(run: Run, arguments: Arguments) -> Value:
        left, right = argument(arguments, 0), argument(arguments, 1)
        if left is right:
            return boolean(True)
        if type(right) is not Unknown and class_of(right) is not class_of(left):
            return NOT_IMPLEMENTED
        compared = names(run)
        if compared is None or type(left) is not Instance or type(right) is not Instance:
            return boolean(None, arguments.deps)
        outcome: bool | None = True
        for name in compared:
            first, second = attributes.get(run, left, name), attributes.get(run, right, name)
            same = comparisons.equal(run, first, second)
            if same is False:
                return boolean(False, first.deps | second.deps)
            outcome = outcome and same
        return boolean(outcome, arguments.deps)

    return equal


def represent(run: Run, arguments: Arguments) -> Value:
    """A `__repr__` that shows the class's name only."""
    record = argument(arguments, 0)
    cls = class_of(record)
    return strings.partly(f"{cls.name if cls else ''}({strings.GAP})", record)


@fact
def _renames_roles(module: Module) -> bool:
    parts = picking.parts_naming(module, *_ROLES_BY_NAME)
    tops = (part.node for part in parts if isinstance(part.node, ast.stmt) and not part.is_function)
    return any(map(_gives_another_name, nodes_in(tops)))


def _gives_another_name(node: ast.AST) -> bool:
    if isinstance(node, ast.alias):
        return node.name in _ROLES_BY_NAME and node.asname not in (None, node.name)
    value = node.value if isinstance(node, ast.Assign) else None
    return (
        value is not None
        and last_name(value.value if type(value) is ast.Subscript else value) in _ROLES_BY_NAME
    )


_ROLES: dict[Value, Role] = {
    CLASS_VAR: Role.CLASS_VARIABLE,
    INIT_VAR: Role.INIT_VARIABLE,
    KW_ONLY: Role.KEYWORD_MARK,
}
_ROLES_BY_NAME = {role.value: role for role in _ROLES.values()}

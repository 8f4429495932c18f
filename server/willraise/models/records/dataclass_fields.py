"""The fields of a dataclass, worked out when they are first needed."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import cached_property, partial

from willraise.models.members import fixed, flag, sentinel
from willraise.models.records import record_fields
from willraise.models.records.record_fields import Field, Role
from willraise.models.toolkit import (
    NONE,
    TRUE,
    Class,
    Const,
    Deferred,
    Function,
    Instance,
    Maybe,
    Run,
    Table,
    Union,
    Unknown,
    Value,
    attributes,
    binding,
    class_of,
    containers,
    forced,
    handlers,
    has_unknown_bases,
    model_class,
    modules,
    unknown_of,
)
from willraise.models.typing.hints import Annotation, own_annotations

MISSING = sentinel("dataclasses._MISSING_TYPE")
FIELD = model_class("dataclasses.Field")
FIELDS = "__dataclass_fields__"

Describe = Callable[[Run, Field, Value], None]
"""Fills in a field from what the class body binds to its name."""


class Fields:
    """The fields of one class, its bases' first. `open` means that there may be others."""

    def __init__(self, by_name: dict[str, Field], is_open: bool) -> None:
        self.by_name = by_name
        self.open = is_open
        self.stored = [field for field in by_name.values() if field.role is Role.FIELD]
        self.taken = [field for field in by_name.values() if field.role is not Role.CLASS_VARIABLE]
        """The fields and the init-only variables."""

    @cached_property
    def signature(self) -> binding.Signature:
        """The parameters of `__init__`."""
        return record_fields.signature_of(self.taken, ("<self>",))


class DataclassFields(Deferred):
    """The content of a class's `__dataclass_fields__`."""

    def __init__(self, cls: Class, keyword_only: bool, describe: Describe) -> None:
        self.cls = cls
        self.keyword_only = keyword_only
        self.describe = describe
        self._fields: Fields | None = None
        self._own: dict[str, Field] = {}
        self._objects: dict[Field, Instance] = {}

    def force(self, run: Run) -> Value:
        fields = self.fields(run)
        if fields.open:
            return unknown_of(dict, why="the fields are not all known")
        objects = {name: self.field_object(field) for name, field in fields.by_name.items()}
        return containers.make_dict(run, objects)

    def fields(self, run: Run) -> Fields:
        """Every field."""
        if self._fields is None:
            self._fields = self._collect(run)
        return self._fields

    def own_field(self, run: Run, annotation: Annotation) -> Field:
        """A field that the class itself declares."""
        field = self._own.get(annotation.name)
        if field is None:
            field = Field(annotation, record_fields.role_of(run, annotation))
            field.keyword_only = self.keyword_only
            value = record_fields.body_value(run, self.cls, field.name)
            value = value or _inherited_default(run, self.cls, field.name)
            if value is not None and _is_descriptor(run, value):
                field.managed, value = True, _through_descriptor(run, self.cls, value)
            if value is not None:
                self.describe(run, field, value)
            self._own[field.name] = field
        return field

    def field_object(self, field: Field) -> Instance:
        """The `dataclasses.Field` for a field."""
        if field not in self._objects:
            given = field.options.slots if field.options else {}
            is_plain = field.options is None or field.options.cls is FIELD
            self._objects[field] = fixed(
                FIELD,
                name=Const(field.name),
                type=modules.Provided(field.annotation.raw),
                default=(field.default if is_plain else field.options) or MISSING,
                default_factory=(field.factory if is_plain else None) or MISSING,
                init=Const(field.init or not is_plain),
                kw_only=Const(field.keyword_only),
                repr=given.get("repr", TRUE),
                compare=given.get("compare", TRUE),
                hash=given.get("hash", NONE),
                metadata=given["metadata"] if is_plain and given else Table(None, dict, {}),
            )
        return self._objects[field]

    def _collect(self, run: Run) -> Fields:
        by_name: dict[str, Field] = {}
        annotations = own_annotations(run, self.cls)
        is_open = annotations is None or has_unknown_bases(self.cls)
        for base in reversed(self.cls.mro[1:]):
            layout = layout_of(base)
            if layout is not None:
                by_name.update(layout.fields(run).by_name)
                is_open |= layout.fields(run).open
        marked = False
        for name, annotation in (annotations or {}).items():
            field = self.own_field(run, annotation)
            marked |= field.role is Role.KEYWORD_MARK
            if field.role is Role.KEYWORD_MARK:
                continue
            chosen = field.options is not None and field.options.slots.get("kw_only")
            if marked and chosen in (False, None, MISSING):
                field.keyword_only = True
            by_name[name] = field
            is_open |= not annotation.certain or _may_be_field_object(field.default)
        return Fields(by_name, is_open)


def layout_of(value: Value) -> DataclassFields | None:
    """The layout of a dataclass or of one of its instances."""
    cls = value if type(value) is Class else class_of(value)
    for base in cls.mro if cls is not None else ():
        layout = base.slots.get(FIELDS)
        if layout is not None:
            return layout if isinstance(layout, DataclassFields) else None
    return None


def install(run: Run, cls: Class, layout: DataclassFields) -> None:
    """Gives a class its layout, and its defaults in place of the objects that describe fields."""
    run.state.write(cls, FIELDS, layout)
    for name, annotation in (own_annotations(run, cls) or {}).items():
        written = annotation.node.value if annotation.node else None
        computed = annotation.node is None or (written and type(written) is not ast.Constant)
        if computed and record_fields.role_of(run, annotation) is not Role.CLASS_VARIABLE:
            record_fields.replace_member(
                run, cls, name, partial(_class_default, layout, annotation)
            )


def describe_field(run: Run, field: Field, value: Value) -> None:
    """Reads a default, or a `dataclasses.field(...)`."""
    if type(value) is not Instance or value.cls is not FIELD:
        field.default = value
        return
    slots = value.slots
    field.options = value
    field.default = None if slots["default"] is MISSING else slots["default"]
    field.factory = None if slots["default_factory"] is MISSING else slots["default_factory"]
    field.init = flag(run, forced(run, slots["init"]), True) is not False
    if slots["kw_only"] is not MISSING:
        field.keyword_only = bool(flag(run, slots["kw_only"], False))
    if type(field.factory) is Union and MISSING in field.factory.options:
        field.default, field.factory = Unknown(why="may have a default"), None


def _class_default(layout: DataclassFields, annotation: Annotation, run: Run) -> Value:
    field = layout.own_field(run, annotation)
    default = (
        record_fields.body_value(run, layout.cls, field.name) if field.managed else field.default
    )
    return default or Maybe(Unknown(why="a field with no default"))


def _through_descriptor(run: Run, cls: Class, value: Value) -> Value | None:
    """A descriptor's default is what it gives when read from the class. It may refuse to."""
    given = handlers.attempt(
        run, lambda: attributes.bind(run, value, None, cls), (AttributeError,), lambda: MISSING
    )
    if MISSING in containers.options_of(given):
        return None if given is MISSING else Unknown(why="may have a default")
    return given


def _is_descriptor(run: Run, value: Value) -> bool:
    getter = attributes.member(run, value.cls, "__get__") if type(value) is Instance else None
    return type(getter) is Function


def _inherited_default(run: Run, cls: Class, name: str) -> Value | None:
    owner = next((base for base in cls.mro[1:] if base.defines(name)), None)
    if owner is None:
        return None
    value = attributes.member(run, owner, name)
    return None if type(value) is Maybe else value


def _may_be_field_object(default: Value | None) -> bool:
    """Whether a default is a choice among objects that describe fields."""
    options = default.options if type(default) is Union else ()
    return any(type(option) is Instance and option.cls is FIELD for option in options)

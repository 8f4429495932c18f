"""The fields, validators and configuration of a model, a dataclass or a typed dict."""

from __future__ import annotations

import ast
from enum import Enum

from willraise.models.libraries.pydantic import declarations
from willraise.models.libraries.pydantic.context import Config
from willraise.models.libraries.pydantic.declarations import FIELD_INFO, VALIDATORS, Validator
from willraise.models.members import flag
from willraise.models.records import dataclass_fields, record_fields
from willraise.models.records.record_fields import Field, Role
from willraise.models.records.typing_records import IS_TOTAL, TYPED_DICT
from willraise.models.toolkit import (
    DEFINITIONS,
    Builtin,
    Class,
    ClassMethod,
    Fact,
    Function,
    Instance,
    Property,
    Run,
    StaticMethod,
    Table,
    TypeForm,
    Unknown,
    Value,
    attributes,
    classes,
    containers,
    forced,
    has_unknown_bases,
    identities,
    last_name,
    model_class,
    statements_in,
    string_of,
)
from willraise.models.typing import forms
from willraise.models.typing.forms import ANNOTATED, is_form
from willraise.models.typing.hints import body_annotations, own_annotations

BASE_MODEL = model_class("pydantic.main.BaseModel", complete=True)
CONFIG = "__pydantic_config__"

_PLAIN_DECORATORS = frozenset(
    {"property", "classmethod", "staticmethod", "cached_property", "setter"}
)
_VALIDATING = frozenset({"validator", "root_validator", "field_validator", "model_validator"})
_CODE = (Function, Builtin, Property, ClassMethod, StaticMethod)
CLASS_KEYWORDS: Fact[dict[str, Value]] = Fact()
_SCHEMA: Fact[Schema] = Fact()


class ClassKind(Enum):
    """The kind of class that a schema is for."""

    MODEL = "model"
    DATACLASS = "dataclass"
    TYPED_DICT = "typed dict"


class Rule:
    """How one field is validated. Its annotation is evaluated only when `resolve` is called."""

    def __init__(self, field: Field) -> None:
        self.name = field.name
        self.declared = field
        self.field = Field(field.annotation, field.role, field.default, field.factory, field.init)
        self.field.keyword_only = field.keyword_only
        self.key: str | None = field.name
        """The name under which it is given; None if that isn't known."""
        self.layers: list[Value] = []
        self.hint: Value | None = None
        self.validate_default = False

    def resolve(self, run: Run) -> Value:
        """The type, without the `Annotated` around it, whose metadata joins the layers."""
        if self.hint is None:
            hint = self.field.annotation.resolved(run)
            if type(hint) is TypeForm and hint.origin is record_fields.INIT_VAR:
                hint = hint.args[0]
            if type(hint) is TypeForm and hint.origin is ANNOTATED:
                own, metadata = self.layers, hint.args[1:]
                hint = hint.args[0]
                for layer in (*metadata, *own):
                    self.read(run, layer)
                self.layers = [*own, *metadata]
            self.hint = hint
        return self.hint

    def read(self, run: Run, info: Value) -> None:
        """Takes the options of a `Field(...)`."""
        if type(info) is not Instance or info.cls is not FIELD_INFO:
            may_be_info = type(info) is Unknown or FIELD_INFO in getattr(
                getattr(info, "cls", None), "mro", ()
            )
            if may_be_info:
                self.key, self.field.default = None, Unknown(why="may have a default")
            return
        options = declarations.options_of(info)
        if "default" in options or "default_factory" in options:
            self.field.default = options.get("default")
            self.field.factory = options.get("default_factory")
        alias = options.get("validation_alias") or options.get("alias")
        self.key = self.key if alias is None else string_of(alias)
        self.field.init = flag(run, options.get("init"), self.field.init) is not False
        self.field.keyword_only |= bool(flag(run, options.get("kw_only"), False))
        self.validate_default |= flag(run, options.get("validate_default"), False) is not False
        if flag(run, options.get("init_var"), False) is not False:
            self.field.role = Role.INIT_VARIABLE


class Schema:
    """What validating a class needs. If it is `opaque`, nothing can be judged."""

    def __init__(self, cls: Class, shape: ClassKind, config: Config) -> None:
        self.cls = cls
        self.shape = shape
        self.config = config
        self.opaque = config.opaque or has_unknown_bases(cls)
        self.rules: dict[str, Rule] = {}
        self.validators: dict[str, Validator] = {}

    def named(self, field: str | None) -> list[tuple[str, str]]:
        """The names and modes of a field's validators, or with None of the whole object's."""
        return [
            (name, validator.mode)
            for name, validator in self.validators.items()
            if (validator.fields is None) == (field is None)
            and (validator.fields is None or field in validator.fields or "*" in validator.fields)
        ]


def schema_of(run: Run, cls: Class, outer: Config) -> Schema | None:
    """The schema of a class that has fields. One with no configuration takes the `outer` one."""
    if BASE_MODEL in cls.mro:
        shape = ClassKind.MODEL
    elif TYPED_DICT in cls.mro:
        shape = ClassKind.TYPED_DICT
    elif dataclass_fields.layout_of(cls) is not None:
        shape = ClassKind.DATACLASS
    else:
        return None
    has_own = shape is ClassKind.MODEL or any(base.defines(CONFIG) for base in cls.mro)
    key = None if has_own else outer

    def build() -> Schema:
        return _build(run, Schema(cls, shape, key or Config.of(settings_of(run, cls))))

    return cls.facts.keep(_SCHEMA, build, key)


def settings_of(run: Run, cls: Class) -> dict[str, Value] | None:
    """The entries of a class's configuration; None if they aren't all known."""
    if BASE_MODEL not in cls.mro:
        return entries_of(run, attributes.member(run, cls, CONFIG))
    inherited = [settings_of(run, base) for base in cls.bases if BASE_MODEL in base.mro]
    if cls.scope is None:
        return {} if not inherited else inherited[0]
    own = entries_of(run, record_fields.body_value(run, cls, "model_config"))
    old_style = _old_settings(run, record_fields.body_value(run, cls, "Config"))
    settings: dict[str, Value] = {}
    # The bases are merged from left to right, so that the last one wins.
    for part in (*inherited, own, old_style, cls.facts.get(CLASS_KEYWORDS) or {}):
        if part is None:
            return None
        settings |= part
    return settings


def _old_settings(run: Run, config: Value | None) -> dict[str, Value] | None:
    """The attributes of a `class Config`, with those that it inherits."""
    if config is None:
        return {}
    if type(config) is not Class or has_unknown_bases(config):
        return None
    names = (name for base in config.mro for name in classes.member_names(base) if base.scope)
    return {name: attributes.member(run, config, name) or Unknown() for name in names}


def entries_of(run: Run, table: Value | None) -> dict[str, Value] | None:
    """The entries of a `ConfigDict`. A shared one is taken as it was when the class was made."""
    table = table and containers.unwrapped(forced(run, table))
    if table is None:
        return {}
    if type(table) is not Table:
        return None
    entries = [e for e in table.entries.values() if e.certain or table.registry is None]
    if not all(entry.certain and string_of(entry.key) for entry in entries):
        return None
    return {string_of(entry.key) or "": entry.value for entry in entries}


def _build(run: Run, schema: Schema) -> Schema:
    cls = schema.cls
    layout = dataclass_fields.layout_of(cls) if schema.shape is ClassKind.DATACLASS else None
    if layout is not None:
        schema.opaque |= layout.fields(run).open
        fields = layout.fields(run).taken
    else:
        fields = _fields_in_bodies(run, schema)
    for field in fields:
        schema.rules[field.name] = _rule(run, field)
    for base in reversed(cls.mro):
        _find_validators(run, schema, base)
    metaclass = cls.metaclass.mro if cls.metaclass else ()
    schema.opaque |= any(base.scope is not None or base.foreign for base in metaclass)
    return schema


def _rule(run: Run, field: Field) -> Rule:
    rule = Rule(field)
    info = field.options if field.options and field.options.cls is FIELD_INFO else field.default
    is_called = isinstance(getattr(field.annotation.node, "value", None), ast.Call)
    if type(info) is Instance and FIELD_INFO in info.cls.mro:
        rule.field.default = None
    elif not (is_called and type(info) is Unknown and info.cls is None):
        return rule
    assert info is not None
    rule.layers.append(info)
    rule.read(run, info)
    return rule


def _fields_in_bodies(run: Run, schema: Schema) -> list[Field]:
    fields: dict[str, Field] = {}
    is_model = schema.shape is ClassKind.MODEL
    for base in reversed(schema.cls.mro):
        annotations = own_annotations(run, base) if is_model else body_annotations(base)
        schema.opaque |= annotations is None
        for name, annotation in (annotations or {}).items():
            schema.opaque |= not annotation.certain
            if is_model and (name.startswith("_") or name == "model_config"):
                continue
            if record_fields.role_of(run, annotation) is Role.CLASS_VARIABLE:
                fields.pop(name, None)
            elif is_model:
                fields[name] = _model_field(run, schema.cls, Field(annotation))
            else:
                fields[name] = _typed_key(run, base, Field(annotation))
    return list(fields.values())


def _model_field(run: Run, cls: Class, field: Field) -> Field:
    owner = field.annotation.owner
    field.factory = record_fields.empty_display(field.annotation)
    if field.factory is None:
        field.default = record_fields.body_value(run, owner, field.name)
    if getattr(field.default, "value", None) is ...:
        field.default = None
    if not field.optional and any(_keeps(run, b, field.name) for b in cls.mro if b is not owner):
        field.default = Unknown(why="a default from a class attribute")
    if type(field.default) is Instance and field.default.cls is dataclass_fields.FIELD:
        described, field.default = field.default, None
        dataclass_fields.describe_field(run, field, described)
    return field


def _keeps(run: Run, cls: Class, name: str) -> bool:
    """Whether a class has an attribute of this name. A model gives up its fields' defaults."""
    annotation = body_annotations(cls).get(name) if BASE_MODEL in cls.mro else None
    is_field = annotation and record_fields.role_of(run, annotation) is not Role.CLASS_VARIABLE
    return cls.defines(name) and not is_field


def _typed_key(run: Run, owner: Class, field: Field) -> Field:
    hint = field.annotation.resolved(run)
    hint = hint.args[0] if type(hint) is TypeForm and hint.origin is ANNOTATED else hint
    unsure = type(hint) is Unknown or is_form(hint, forms.NOT_REQUIRED, forms.READ_ONLY)
    if unsure or not (is_form(hint, forms.REQUIRED) or owner.facts.get(IS_TOTAL)):
        field.default = dataclass_fields.MISSING
    return field


def _find_validators(run: Run, schema: Schema, cls: Class) -> None:
    for statement in statements_in(cls.node.body if cls.node else ()):
        if isinstance(statement, DEFINITIONS):
            name, marks = statement.name, [last_name(d) for d in statement.decorator_list]
        elif isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Call):
            name = last_name(statement.targets[0])
            marks = [last_name(statement.value) or last_name(statement.value.func)]
        else:
            continue
        if _PLAIN_DECORATORS.issuperset(marks):
            continue
        member = cls.own_member(run, name)
        if member is not None and member in VALIDATORS:
            schema.validators[name] = VALIDATORS[member]
        elif _may_validate(cls, statement, member):
            schema.opaque = True


def _may_validate(cls: Class, statement: ast.stmt, member: Value | None) -> bool:
    """Whether a decorator or a call whose work isn't known may have made a member a validator."""
    assert cls.scope is not None
    makers = getattr(statement, "decorator_list", None) or [getattr(statement, "value", None)]
    is_pydantics = False
    for maker in filter(None, makers):
        while isinstance(maker, ast.Call):
            maker = maker.func
        names = identities.dotted_names(cls.scope.module, maker)
        is_pydantics |= any(name.startswith("pydantic.") for name in names)
        if any(name.rpartition(".")[2] in _VALIDATING for name in names):
            return True
    # pydantic's other decorators, such as `computed_field`, validate nothing.
    return not is_pydantics and isinstance(statement, DEFINITIONS) and type(member) not in _CODE

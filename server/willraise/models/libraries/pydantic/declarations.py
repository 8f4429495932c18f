"""What a class body declares: `Field(...)`, validators, and the markers for `Annotated`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

from willraise.models.members import (
    argument,
    decorator,
    first_argument,
    fixed,
    leave_unknown,
    methods,
    sentinel,
)
from willraise.models.records.typing_records import TYPED_DICT
from willraise.models.toolkit import (
    NONE,
    TRUE,
    Arguments,
    Builtin,
    Class,
    ClassMethod,
    Const,
    Function,
    Instance,
    Run,
    StaticMethod,
    Unknown,
    Value,
    boolean,
    calls,
    host_class,
    is_none,
    model_class,
    model_table,
    string_of,
)
from willraise.models.typing.forms import annotated

UNDEFINED = sentinel("pydantic_core.PydanticUndefinedType")
FIELD_INFO = model_class("pydantic.fields.FieldInfo")
SKIP_VALIDATION = model_class("pydantic.SkipValidation", complete=True)
FUNCTION_MARKERS = {
    model_class(f"pydantic.{mode.capitalize()}Validator", complete=True): mode
    for mode in ("before", "after", "plain", "wrap")
}
NO_EFFECT = model_class("pydantic.PlainSerializer")
"""Stands for every marker that only bears on serialization or on the JSON schema."""
GIVEN = "<given>"
"""The prefix of the slots in which a `FieldInfo` keeps the arguments that it was given."""

_SIGNS = {"Positive": "gt", "Negative": "lt", "NonNegative": "ge", "NonPositive": "le"}
_UNSET = ("default_factory", "init", "kw_only", "alias", "validation_alias", "description", "title")


@dataclass(frozen=True)
class Validator:
    """A decorated method. `fields` is None for one that validates the whole object."""

    mode: str
    fields: tuple[str, ...] | None


VALIDATORS: WeakKeyDictionary[Value, Validator] = WeakKeyDictionary()
"""The class members that are validators."""


def field_info(**options: Value) -> Instance:
    """`Field(**options)`."""
    if getattr(options.get("default"), "value", None) is ...:
        del options["default"]
    given = {GIVEN + name: value for name, value in options.items()}
    public = {name: options.get(name, NONE) for name in _UNSET}
    return fixed(FIELD_INFO, default=options.get("default", UNDEFINED), **public, **given)


def options_of(info: Instance) -> dict[str, Value]:
    """The arguments that a `FieldInfo` was given, other than None. A default may be None."""
    slots = info.slots.items()
    given = ((name.removeprefix(GIVEN), value) for name, value in slots if name.startswith(GIVEN))
    return {k: v for k, v in given if v is not UNDEFINED and (k == "default" or not is_none(v))}


def export(value: Value | model_table.Provider, name: str, *modules: str) -> None:
    """Registers a value in `pydantic` and in these modules of it."""
    model_table.attribute(value, f"pydantic.{name}", *(f"pydantic.{m}.{name}" for m in modules))


def _field(run: Run, arguments: Arguments) -> Value:
    if not arguments.exact:
        return Unknown(why="a field with unknown options")
    positional = {"default": arguments.args[0]} if arguments.args else {}
    return field_info(**{**positional, **arguments.keywords})


def _is_required(run: Run, arguments: Arguments) -> Value:
    info = argument(arguments, 0)
    if type(info) is not Instance or info.cls is not FIELD_INFO:
        return boolean(None)
    return boolean(not {"default", "default_factory"} & set(options_of(info)))


def _validator(of_fields: bool, run: Run, arguments: Arguments) -> Value:
    names = [string_of(arg) for arg in arguments.args]
    mode = string_of(arguments.keywords.get("mode", Const("after")))
    if mode is None or None in names or not arguments.exact:
        return Unknown(why="a validator with unknown options")
    validator = Validator(mode, tuple(filter(None, names)) if of_fields else None)
    return Builtin("pydantic.validator", partial(_mark, validator))


def _mark(validator: Validator, run: Run, arguments: Arguments) -> Value:
    member = argument(arguments, 0)
    if type(member) is Function:
        first = [arg.arg for arg in (*member.node.args.posonlyargs, *member.node.args.args)][:1]
        if first == ["cls"]:
            member = ClassMethod(member)
        elif validator != Validator("after", None):
            # A plain function may serve several fields, each time with a mark of its own.
            member = StaticMethod(member)
    if type(member) not in (Function, ClassMethod, StaticMethod) or member in VALIDATORS:
        return Unknown(why="a validator that is not known")
    VALIDATORS[member] = validator
    return member


def _function_marker(run: Run, cls: Class, arguments: Arguments) -> Value:
    return fixed(cls, func=argument(arguments, 0, "func"))


def _skipped(run: Run, arguments: Arguments) -> Value:
    return annotated(argument(arguments, 1), fixed(SKIP_VALIDATION))


FIELD_INFO.slots.update(methods("FieldInfo", is_required=_is_required))
SKIP_VALIDATION.slots["__class_getitem__"] = ClassMethod(Builtin("SkipValidation", _skipped))
NO_EFFECT.construct = lambda _, cls, __: fixed(cls)
_CONFIG_DICT = model_class("pydantic.ConfigDict", {}, TYPED_DICT, complete=True)
_CONFIG_DICT.construct = lambda run, _, arguments: calls.call(run, host_class(dict), arguments)

export(Builtin("pydantic.Field", _field), "Field", "fields")
export(_CONFIG_DICT, "ConfigDict", "config")
export(SKIP_VALIDATION, "SkipValidation", "functional_validators")
model_table.attribute(FIELD_INFO, "pydantic.fields.FieldInfo")
model_table.attribute(
    UNDEFINED, "pydantic_core.PydanticUndefined", "pydantic.fields.PydanticUndefined"
)
for _cls in FUNCTION_MARKERS:
    _cls.construct = _function_marker
    export(_cls, _cls.name, "functional_validators")
for _name, _of_fields in (("field_validator", True), ("model_validator", False)):
    export(Builtin(_name, partial(_validator, _of_fields)), _name, "functional_validators")
for _name in ("PlainSerializer", "WrapSerializer", "WithJsonSchema"):
    export(NO_EFFECT, _name, "functional_serializers")
_KEEP = Builtin("pydantic.serializer", first_argument)
export(Builtin("pydantic.field_serializer", lambda _, __: _KEEP), "field_serializer")
export(decorator("pydantic.model_serializer", lambda _, target, __: target), "model_serializer")
for _kind in (int, float, bool, str, bytes):
    _strict = annotated(host_class(_kind), field_info(strict=TRUE))
    export(_strict, f"Strict{_kind.__name__.capitalize()}", "types")
for _sign, _bound in _SIGNS.items():
    for _kind in (int, float):
        _bounded = annotated(host_class(_kind), field_info(**{_bound: Const(0)}))
        export(_bounded, _sign + _kind.__name__.capitalize(), "types")
for _name in (
    *("RootModel", "PrivateAttr", "computed_field", "validator", "root_validator", "create_model"),
    *("validate_call", "with_config", "GetPydanticSchema", "AliasChoices", "AliasPath"),
    *("v1.BaseModel", "v1.main.BaseModel", "v1.BaseSettings", "fields.PrivateAttr"),
):
    leave_unknown(f"pydantic.{_name}")
leave_unknown("pydantic_settings.BaseSettings", "pydantic_settings.main.BaseSettings")

"""`BaseModel`, `pydantic.dataclasses.dataclass` and `TypeAdapter`."""

from __future__ import annotations

import json
from functools import partial

from willraise.models.libraries.pydantic import declarations, objects, schemas, validation
from willraise.models.libraries.pydantic.context import Config, Context
from willraise.models.libraries.pydantic.declarations import FIELD_INFO, export
from willraise.models.libraries.pydantic.errors import VALIDATION_ERROR, Invalid, locate, unsure
from willraise.models.libraries.pydantic.schemas import BASE_MODEL, CONFIG, Schema
from willraise.models.members import (
    argument,
    decorator,
    fixed,
    flag,
    methods,
    unknown_result,
)
from willraise.models.records import dataclass_fields, dataclass_methods, record_fields
from willraise.models.records.record_fields import Field, Role
from willraise.models.stdlib.copy import deep_copy, shallow_copy
from willraise.models.toolkit import (
    NONE,
    OPEN,
    Arguments,
    Builtin,
    Class,
    ClassMethod,
    Const,
    Fact,
    Instance,
    Maybe,
    Property,
    Run,
    Table,
    Unknown,
    Value,
    attributes,
    boolean,
    class_of,
    classes,
    construction,
    containers,
    error,
    fact,
    forgetting,
    host,
    is_none,
    model_class,
    model_table,
    module_files,
    skipping,
    storing,
    string_of,
)
from willraise.models.typing import abstract_classes
from willraise.models.typing.hints import body_annotations

_TYPE_ADAPTER = model_class("pydantic.TypeAdapter")
_INSTANCE_METHODS = "model_dump model_dump_json dict json copy __eq__ __iter__"
_CLASS_METHODS = (
    "model_construct model_json_schema model_parametrized_name model_rebuild"
    " model_validate_strings construct from_orm parse_file parse_obj parse_raw schema schema_json"
    " update_forward_refs validate __pydantic_init_subclass__ __get_pydantic_json_schema__"
)
_MAX_JSON = 100_000
_IS_DATACLASS: Fact[bool] = Fact()


def _schema(run: Run, cls: Class) -> Schema:
    schema = schemas.schema_of(run, cls, Config())
    return schema or Schema(cls, schemas.ClassKind.MODEL, Config(opaque=True))


def _on_model(run: Run, cls: Class, keywords: dict[str, Value]) -> None:
    hooked = any(base.scope and base.defines("__init_subclass__") for base in cls.mro[1:])
    cls.facts.put(schemas.CLASS_KEYWORDS, keywords)
    for name, annotation in body_annotations(cls).items():
        is_field = record_fields.role_of(run, annotation) is not Role.CLASS_VARIABLE
        if is_field and name[0] != "_" and name != "model_config" and cls.defines(name):
            record_fields.replace_member(run, cls, name, _hidden_field)
    abstract_classes.prepare(run, cls, keywords if hooked else {})


def _parametrised(run: Run, arguments: Arguments) -> Value:
    """`Model[int]` is a subclass. Its type variables stay unknown, so one stands for all."""
    cls = argument(arguments, 0)
    if type(cls) is not Class:
        return Unknown(why="an unknown generic model")
    return _subclass_of(cls)


@fact
def _subclass_of(cls: Class) -> Class:
    subclass = classes.create_permanent(f"{cls.module}.{cls.name}", [cls])
    subclass.metaclass, subclass.abstract = cls.metaclass, True
    return subclass


def _hidden_field(run: Run) -> Value:
    return Maybe(Unknown(why="a model's field, read from the class"))


def _initialise(owner: Class | None, run: Run, arguments: Arguments) -> Value:
    instance = argument(arguments, 0)
    if type(instance) is not Instance:
        return skipping.call_unknown(run, Unknown(why="an unknown receiver"), arguments)
    if owner is None and len(arguments.args) > 1:
        count = len(arguments.args)
        message = f"BaseModel.__init__() takes 1 positional argument but {count} were given"
        raise error(run, TypeError, message, arguments.args[1].deps)
    schema = _schema(run, owner or instance.cls)
    context = Context(validation.validate, schema.config)
    objects.initialise(run, schema, instance, arguments.with_args(arguments.args[1:]), context)
    return NONE


def _assign(run: Run, arguments: Arguments) -> Value:
    instance, name = argument(arguments, 0), string_of(argument(arguments, 1))
    value = argument(arguments, 2)
    if type(instance) is not Instance or name is None:
        forgetting.forget(run, instance)
        return unsure(run, value)
    schema = _schema(run, instance.cls)
    rule, switches = schema.rules.get(name), schema.config.switches
    if schema.opaque:
        value = unsure(run, value)
    elif rule is not None and "frozen" in switches:
        frozen = Invalid(run, "Instance is frozen", value.deps)
        locate(frozen, f"{instance.cls.name}.{name}", last=True)
        raise frozen
    elif rule is not None and "validate_assignment" in switches:
        if schema.validators:
            forgetting.forget(run, instance)
            value = unsure(run, value)
        else:
            value = objects.validate_field(
                run, schema, rule, value, Context(validation.validate, schema.config)
            )
    elif rule is None and _is_stray(run, schema, instance, name):
        message = f'"{instance.cls.name}" object has no field "{name}"'
        raise error(run, ValueError, message, value.deps)
    storing.put_plainly(run, instance, name, value)
    return NONE


def _is_stray(run: Run, schema: Schema, instance: Instance, name: str) -> bool:
    if (
        schema.shape is not schemas.ClassKind.MODEL
        or schema.config.extra == "allow"
        or name[0] == "_"
    ):
        return False
    if schema.config.switches & {"frozen", "validate_assignment"}:
        run.doubts += 1
        return False
    return attributes.member(run, instance.cls, name) is None


def _other_attribute(run: Run, arguments: Arguments) -> Value:
    instance, name = argument(arguments, 0), string_of(argument(arguments, 1))
    if type(instance) is not Instance or name is None or name.startswith(("_", "model_")):
        return unsure(run, NONE, "an attribute that pydantic may provide")
    if OPEN in instance.slots:
        return unsure(run, NONE, "an extra field")
    raise attributes.missing(run, instance, name)


def _copy(run: Run, arguments: Arguments) -> Value:
    instance, update = argument(arguments, 0), arguments.keywords.get("update", NONE)
    deep = flag(run, arguments.keywords.get("deep"), False)
    changes = {} if is_none(update) else schemas.entries_of(run, update)
    if deep is None or changes is None or getattr(update, "registry", None):
        return unsure(run, instance)
    copy = (deep_copy if deep else shallow_copy)(run, instance)
    for name, value in changes.items() if type(copy) is Instance else ():
        assert type(copy) is Instance
        run.state.write(copy, name, value)
    return copy


def _validate_with(is_json: bool, run: Run, arguments: Arguments) -> Value:
    """`model_validate` and `TypeAdapter.validate_python`, and their twins for JSON."""
    owner, data = argument(arguments, 0), argument(arguments, 1)
    hint = owner.slots.get("<type>", Unknown()) if type(owner) is Instance else owner
    hint = owner.cls if type(owner) is Instance and BASE_MODEL in owner.cls.mro else hint
    if not all(is_none(value) for value in arguments.keywords.values()):
        return unsure(run, data, "validated with options")
    if is_json:
        data = _parsed(run, data)
    return validation.validate(
        run, hint, data, Context(validation.validate, Config(), json=is_json)
    )


def _parsed(run: Run, text: Value) -> Value:
    if type(text) is not Const or not isinstance(text.value, str) or len(text.value) > _MAX_JSON:
        return unsure(run, text)
    try:
        return host.from_host(run, json.loads(text.value), text.deps)
    except json.JSONDecodeError as problem:
        raise Invalid(run, f"Invalid JSON: {problem}", text.deps) from None
    except (ValueError, RecursionError):
        return unsure(run, text)


def _model_fields(run: Run, arguments: Arguments) -> Value:
    owner = argument(arguments, 0)
    cls = owner if type(owner) is Class else class_of(owner)
    schema = _schema(run, cls) if cls is not None and type(owner) is not Unknown else None
    if schema is None or schema.opaque:
        return Unknown(why="the fields are not all known")
    return containers.make_dict(run, {name: Unknown(cls=FIELD_INFO) for name in schema.rules})


def _adapter(run: Run, cls: Class, arguments: Arguments) -> Value:
    known = is_none(arguments.keywords.get("config", NONE))
    return fixed(cls, **{"<type>": argument(arguments, 0, "type") if known else Unknown()})


def _describe(run: Run, field: Field, value: Value) -> None:
    dataclass_fields.describe_field(run, field, value)
    if type(value) is Instance and value.cls is FIELD_INFO:
        options = declarations.options_of(value)
        field.options = value
        field.default, field.factory = options.get("default"), options.get("default_factory")
        field.keyword_only |= bool(flag(run, options.get("kw_only"), False))


def _dataclass(run: Run, target: Value, options: Arguments) -> Value:
    if type(target) is Class and dataclass_fields.FIELDS in target.slots:
        return Unknown(why="a dataclass that is decorated twice")
    config = options.keywords.get("config", NONE)
    kept = {name: value for name, value in options.keywords.items() if name != "init"}
    options = options.with_args([])
    options.keywords = kept
    cls = dataclass_methods.make_dataclass(run, target, options, _describe)
    if type(cls) is not Class:
        return cls
    if type(config) is Table:
        run.state.write(cls, CONFIG, Table(run.state, dict, config.entries))
        cls.slots[CONFIG].registry = config.registry
    elif not is_none(config) or attributes.member(run, cls, CONFIG) is None:
        run.state.write(cls, CONFIG, containers.make_dict(run) if is_none(config) else config)
    added = {"__init__": partial(_initialise, cls)}
    if "validate_assignment" in (schemas.settings_of(run, cls) or {}):
        added["__setattr__"] = partial(_assign)
    for name, member in methods(cls.qualname, **added).items():
        run.state.write(cls, name, member)
    for name in ("__pydantic_fields__", "__pydantic_validator__", "__pydantic_serializer__"):
        run.state.write(cls, name, fixed(model_class(f"pydantic.{name}")))
    cls.facts.put(_IS_DATACLASS, True)
    return cls


def _is_pydantic_dataclass(run: Run, arguments: Arguments) -> Value:
    cls = argument(arguments, 0)
    return boolean(bool(cls.facts.get(_IS_DATACLASS)) if type(cls) is Class and cls.scope else None)


def _unless_old(name: str, value: Value, run: Run) -> Value:
    """pydantic 1 has other rules, which aren't modelled."""
    is_old = run.program.version_of("pydantic").startswith(("0.", "1."))
    return module_files.external(f"pydantic.v1.{name}", native=False) if is_old else value


_MODEL_TYPE = model_class("pydantic.ModelMetaclass", {}, abstract_classes.ABC_META, complete=True)
_MODEL_TYPE.slots["model_fields"] = Property(Builtin("model_fields", _model_fields))
_MODEL_TYPE.slots["model_computed_fields"] = Property(Builtin("computed", unknown_result(dict)))
BASE_MODEL.metaclass, BASE_MODEL.on_subclass = _MODEL_TYPE, _on_model
BASE_MODEL.slots.update(
    methods(
        "BaseModel",
        __init__=partial(_initialise, None),
        __setattr__=_assign,
        __getattr__=_other_attribute,
        __repr__=record_fields.represent,
        model_post_init=lambda _, __: NONE,
        model_copy=_copy,
        **dict.fromkeys(_INSTANCE_METHODS.split(), unknown_result()),
    ),
    __class_getitem__=ClassMethod(Builtin("BaseModel.__class_getitem__", _parametrised)),
    model_validate=ClassMethod(Builtin("model_validate", partial(_validate_with, False))),
    model_validate_json=ClassMethod(Builtin("model_validate_json", partial(_validate_with, True))),
    model_config=Unknown(cls=class_of(Table(None, dict, {})), why="an inherited configuration"),
)
for _name in _CLASS_METHODS.split():
    BASE_MODEL.slots[_name] = ClassMethod(Builtin(f"BaseModel.{_name}", unknown_result()))
_TYPE_ADAPTER.construct = _adapter
_TYPE_ADAPTER.slots.update(
    methods(
        "TypeAdapter",
        validate_python=partial(_validate_with, False),
        validate_json=partial(_validate_with, True),
        **dict.fromkeys(("dump_python", "dump_json", "json_schema"), unknown_result()),
    )
)

export(partial(_unless_old, "BaseModel", BASE_MODEL), "BaseModel", "main")
export(_TYPE_ADAPTER, "TypeAdapter", "type_adapter")
model_table.attribute(VALIDATION_ERROR, "pydantic.ValidationError", "pydantic_core.ValidationError")
model_table.attribute(objects.ARGS_KWARGS, "pydantic_core.ArgsKwargs")
objects.ARGS_KWARGS.construct = construction.opaque_constructor
model_table.attribute(
    partial(_unless_old, "dataclass", decorator("pydantic.dataclasses.dataclass", _dataclass)),
    "pydantic.dataclasses.dataclass",
)
model_table.attribute(
    Builtin("pydantic.dataclasses.is_pydantic_dataclass", _is_pydantic_dataclass),
    "pydantic.dataclasses.is_pydantic_dataclass",
)

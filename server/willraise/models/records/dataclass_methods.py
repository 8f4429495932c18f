"""The `dataclasses` module: the decorator, the methods that it adds, and the helpers."""

from __future__ import annotations

from functools import partial

from willraise.models.members import (
    argument,
    decorator,
    fixed,
    flag,
    leave_unknown,
    methods,
    python_version,
    unknown_result,
)
from willraise.models.records import dataclass_fields, record_fields
from willraise.models.records.dataclass_fields import (
    FIELD,
    MISSING,
    DataclassFields,
    Fields,
    layout_of,
)
from willraise.models.records.record_fields import Role
from willraise.models.stdlib.copy import deep_copy
from willraise.models.toolkit import (
    NONE,
    OPEN,
    TRUE,
    Arguments,
    Builtin,
    Class,
    Const,
    Entry,
    Function,
    Instance,
    Many,
    Maybe,
    Model,
    Property,
    Run,
    Seq,
    Table,
    TypeForm,
    Unknown,
    Value,
    attributes,
    binding,
    boolean,
    branching,
    calls,
    class_of,
    containers,
    error,
    forgetting,
    has_unknown_bases,
    host_class,
    inheritance,
    is_exact,
    is_none,
    join,
    model_class,
    model_table,
    modules,
    plain,
    storing,
    string_of,
    unknown_of,
)

FROZEN_ERROR = model_class(
    "dataclasses.FrozenInstanceError", {}, host_class(AttributeError), complete=True
)
_PARAMETERS = model_class("dataclasses._DataclassParams")
_DEFAULTS = {
    **{"init": True, "repr": True, "eq": True, "order": False, "unsafe_hash": False},
    **{"frozen": False, "kw_only": False},
}
_MAX_DEPTH = 8


def make_dataclass(
    run: Run,
    cls: Value,
    options: Arguments,
    describe: dataclass_fields.Describe = dataclass_fields.describe_field,
) -> Value:
    """Applies the decorator, with the keywords among `options`."""
    flags = {name: flag(run, options.keywords.get(name), on) for name, on in _DEFAULTS.items()}
    if type(cls) is not Class or None in flags.values() or options.more_keywords:
        return Unknown(why="a dataclass with unknown options")
    layout = DataclassFields(cls, bool(flags["kw_only"]), describe)
    dataclass_fields.install(run, cls, layout)
    added: dict[str, Model] = {"__replace__": _replace}
    if flags["init"]:
        added["__init__"] = partial(_initialise, layout, bool(flags["frozen"]))
    if flags["repr"]:
        added["__repr__"] = record_fields.represent
    if flags["eq"]:
        added["__eq__"] = record_fields.equality(partial(_compared_names, layout))
    if flags["order"]:
        added |= dict.fromkeys(("__lt__", "__le__", "__gt__", "__ge__"), unknown_result())
    if flags["frozen"]:
        added["__setattr__"] = partial(_refuse_assignment, layout)
    members = methods(cls.qualname, **added)
    if attributes.metaclass_defines(cls, "__setattr__"):
        members = dict.fromkeys(members, Unknown(why="assigned through a metaclass"))
    members["__match_args__"] = modules.Provided(partial(_match_arguments, layout))
    members["__dataclass_params__"] = fixed(_PARAMETERS, **{k: Const(v) for k, v in flags.items()})
    if flags["eq"] and not flags["frozen"] and not flags["unsafe_hash"]:
        members["__hash__"] = NONE
    for name, member in members.items():
        if not cls.defines(name):
            run.state.write(cls, name, member)
    return cls


def loosely_bound(run: Run, fields: Fields, arguments: Arguments) -> dict[str, Value]:
    """The fields' values when the list of fields isn't all known, so that nothing is an error."""
    run.doubts += 1
    values: dict[str, Value] = {}
    for field in fields.taken:
        given = arguments.keywords.get(field.name)
        certain = given is not None and type(given) is not Maybe
        values[field.name] = given if given and certain else Unknown(why="may have been given")
    for value in arguments.values()[1:]:
        if value not in values.values():
            forgetting.forget(run, value)
    return values


def _initialise(layout: DataclassFields, frozen: bool, run: Run, arguments: Arguments) -> Value:
    instance, fields = argument(arguments, 0), layout.fields(run)
    if type(instance) is not Instance:
        return calls.call(run, Unknown(why="an unknown receiver"), arguments)
    run.step(len(fields.taken) // 16)
    if fields.open:
        values = loosely_bound(run, fields, arguments)
        run.state.write(instance, OPEN, TRUE)
    else:
        values = binding.bind(
            run,
            f"{layout.cls.qualname}.__init__",
            fields.signature,
            arguments,
            lambda name: fields.by_name[name].default_value(run),
            record_fields.declaration(layout.cls),
        )
    hook = attributes.member(run, instance.cls, "__setattr__")
    hooked = not frozen and type(hook) is not Builtin
    for field in fields.stored:
        # With `init=False`, a plain default is left to the class, where a subclass may change it.
        is_assigned = field.optional if field.init else field.factory is not None
        if field.name not in values and not is_assigned:
            continue
        value = values.get(field.name) or field.default_value(run)
        if hooked:
            storing.put(run, instance, field.name, value)
        elif (
            instance.cls is not layout.cls
            or field.managed
            or type(field.default) in (Instance, Property)
        ):
            storing.put_plainly(run, instance, field.name, value)
        else:
            run.state.write(instance, field.name, value)
    finish = attributes.member(run, layout.cls, "__post_init__")
    if finish is not None:
        passed = [f.name for f in fields.taken if f.role is Role.INIT_VARIABLE and f.init]
        later = Arguments([values[name] for name in passed])
        if fields.open:
            later.more = (Many(Unknown()),)
        calls.call(run, attributes.get(run, instance, "__post_init__"), later)
    return NONE


def _refuse_assignment(layout: DataclassFields, run: Run, arguments: Arguments) -> Value:
    instance, name = argument(arguments, 0), string_of(argument(arguments, 1))
    value = argument(arguments, 2)
    if type(instance) is not Instance or name is None:
        run.doubts += 1
    elif instance.cls is layout.cls or name in layout.fields(run).by_name:
        raise error(run, FROZEN_ERROR, f"cannot assign to field {name!r}", value.deps)
    else:
        storing.put_plainly(run, instance, name, value)
    return NONE


def _compared_names(layout: DataclassFields, run: Run) -> list[str] | None:
    fields = layout.fields(run)
    compared = [
        field.name
        for field in fields.stored
        if field.options is None or flag(run, field.options.slots.get("compare"), True)
    ]
    return None if fields.open else compared


def _match_arguments(layout: DataclassFields, run: Run) -> Value:
    fields = layout.fields(run)
    if fields.open:
        return unknown_of(tuple)
    return containers.make_tuple(run, map(Const, fields.signature.positional[1:]))


@model_table.function("dataclasses.field")
def _field(run: Run, arguments: Arguments) -> Value:
    if not arguments.exact or arguments.args:
        return Unknown(why="a field with unknown options")
    default = arguments.keywords.get("default")
    if type(default) is Instance and attributes.member(run, default.cls, "__set_name__"):
        # The field passes the hook on to its default.
        forgetting.forget(run, default)
    absent = dict.fromkeys(("default", "default_factory", "kw_only"), MISSING)
    slots = {**absent, "init": TRUE, "name": NONE, "type": NONE, **arguments.keywords}
    if is_none(slots.get("metadata", NONE)):
        slots["metadata"] = Table(None, dict, {})
    return fixed(FIELD, **slots)


@model_table.function("dataclasses.is_dataclass")
def _is_dataclass(run: Run, arguments: Arguments) -> Value:
    def test(value: Value) -> Value:
        if type(value) is TypeForm:
            return boolean(None if layout_of(value.origin) else False)
        if layout_of(value) is not None:
            return boolean(True, value.deps)
        if type(value) is Unknown and inheritance.is_compiled_class(value):
            return boolean(False)
        cls = value if type(value) is Class else class_of(value)
        vague = cls is None or (type(value) is Unknown and not value.exact)
        if cls is None or vague or has_unknown_bases(cls):
            return boolean(None, value.deps)
        marked = any(OPEN in b.slots or dataclass_fields.FIELDS in b.slots for b in cls.mro)
        return boolean(None if marked else False, value.deps)

    return branching.any_of(run, containers.options_of(argument(arguments, 0, "obj")), test)


def _known_fields(run: Run, value: Value, complaint: str) -> Fields | None:
    """The fields of a dataclass or its instance; None if they aren't all known."""
    layout = layout_of(value)
    if layout is None and type(value) in (Const, Seq, Table):
        raise error(run, TypeError, complaint, value.deps)
    if layout is None or layout.fields(run).open or (type(value) is Unknown and not value.exact):
        run.doubts += 1
        return None
    return layout.fields(run)


@model_table.function("dataclasses.fields")
def _fields(run: Run, arguments: Arguments) -> Value:
    target = argument(arguments, 0, "class_or_instance")
    fields = _known_fields(run, target, "must be called with a dataclass type or instance")
    layout = layout_of(target)
    if fields is None or layout is None:
        return unknown_of(tuple, why="the fields are not all known")
    return containers.make_tuple(run, map(layout.field_object, fields.stored))


@model_table.function("dataclasses.replace")
def _replace(run: Run, arguments: Arguments) -> Value:
    def replace(record: Value) -> Value:
        fields = _known_fields(run, record, "replace() should be called on dataclass instances")
        cls = class_of(record)
        if fields is None or cls is None or type(record) is Class:
            result = Unknown(arguments.deps, why="a copy of an unknown dataclass")
            result.aliases = forgetting.mutable_boxes(arguments.values())
            return result
        changed = arguments.with_args([])
        changed.keywords = dict(arguments.keywords)
        for field in fields.taken:
            _keep_field(run, record, field, changed)
        return calls.call(run, cls, changed)

    return branching.any_of(run, containers.options_of(argument(arguments, 0)), replace)


def _keep_field(run: Run, record: Value, field: record_fields.Field, changed: Arguments) -> None:
    name, given = field.name, changed.keywords.get(field.name)
    certain = given is not None and type(given) is not Maybe
    problem = TypeError if python_version(run) >= (3, 13) else ValueError
    if not field.init and (field.options is None or field.options.cls is FIELD):
        if certain:
            message = (
                f"field {name} is declared with init=False, it cannot be specified with replace()"
            )
            raise error(run, problem, message, changed.name_deps(name))
    elif field.role is Role.INIT_VARIABLE and not field.optional:
        if given is None and not changed.more_keywords:
            raise error(run, problem, f"InitVar {name!r} must be specified with replace()")
    elif not certain:
        kept = Unknown() if changed.more_keywords else attributes.get(run, record, name)
        changed.keywords[name] = kept if given is None else join(plain(given), kept)


@model_table.function("dataclasses.asdict")
def _asdict(run: Run, arguments: Arguments) -> Value:
    record = argument(arguments, 0, "obj")
    fields = _known_fields(run, record, "asdict() should be called on dataclass instances")
    if fields is None or "dict_factory" in arguments.keywords or type(record) is not Instance:
        return Unknown(containers.deep_deps(record, 1), why="an unknown dataclass as a dict")
    return _as_builtins(run, record, _MAX_DEPTH)


def _as_builtins(run: Run, value: Value, depth: int) -> Value:
    """A deep copy, with a dict in place of each dataclass."""
    if all(type(option) in (Const, Class, Function) for option in containers.options_of(value)):
        return value
    run.step()
    layout = layout_of(value) if type(value) is Instance else None
    if depth and layout is not None and not layout.fields(run).open:
        names = [field.name for field in layout.fields(run).stored]
        parts = {n: _as_builtins(run, attributes.get(run, value, n), depth - 1) for n in names}
        return containers.make_dict(run, parts)
    if depth and type(value) is Seq and is_exact(value.items) and not value.shuffled:
        items = tuple(_as_builtins(run, item, depth - 1) for item in value.items)
        return Seq(run.state, value.kind, items, value.deps)
    if depth and type(value) is Table:
        entries = {
            key: Entry(entry.key, _as_builtins(run, entry.value, depth - 1), entry.certain)
            for key, entry in value.entries.items()
        }
        return Table(run.state, value.kind, entries if value.kind is dict else value.entries)
    if type(value) is Instance and "_value_" in value.slots:
        return value
    return deep_copy(run, value) if type(value) is Unknown else Unknown(value.deps, why="a copy")


model_table.attribute(decorator("dataclasses.dataclass", make_dataclass), "dataclasses.dataclass")
model_table.attribute(MISSING, "dataclasses.MISSING")
model_table.attribute(MISSING.cls, "dataclasses._MISSING_TYPE")
model_table.attribute(record_fields.KW_ONLY, "dataclasses.KW_ONLY")
for _cls in (FIELD, FROZEN_ERROR, record_fields.INIT_VAR):
    model_table.attribute(_cls, f"dataclasses.{_cls.name}")
model_table.attribute(Builtin("dataclasses.astuple", unknown_result(tuple)), "dataclasses.astuple")
leave_unknown("dataclasses.make_dataclass")

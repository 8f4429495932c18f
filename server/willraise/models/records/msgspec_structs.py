"""`msgspec.Struct`. Its constructor binds the fields and validates nothing."""

from __future__ import annotations

from functools import cached_property, partial

from willraise.base.findings import Kind
from willraise.models.builtins.variables import OUTSIDE_DICT
from willraise.models.members import (
    argument,
    fixed,
    flag,
    methods,
    sentinel,
    unknown_result,
)
from willraise.models.records import record_fields
from willraise.models.records.record_fields import Field, Role
from willraise.models.toolkit import (
    Arguments,
    Class,
    Const,
    Fact,
    Instance,
    Maybe,
    Raised,
    Run,
    Seq,
    Table,
    Unknown,
    Value,
    attributes,
    binding,
    branching,
    calls,
    classes,
    construction,
    containers,
    error,
    has_unknown_bases,
    host_class,
    is_exact,
    is_none,
    iteration,
    join,
    metaclasses,
    model_class,
    model_table,
    modules,
    plain,
    spreading,
    string_of,
    unknown_of,
)
from willraise.models.typing.hints import own_annotations

STRUCT = model_class("msgspec.Struct", complete=True)
NO_DEFAULT = sentinel("msgspec._NoDefault")
_UNSET = fixed(model_class("msgspec.UnsetType", complete=True))
_FIELD = model_class("msgspec.Field")
_FIELD_INFO = model_class("msgspec.structs.FieldInfo")
_INHERITED_OPTIONS = {"frozen": False, "eq": True, "order": False}
_LAYOUT: Fact[_Layout] = Fact()


class _Layout:
    """The fields of one class. None stands for a list that isn't all known."""

    def __init__(self, cls: Class, options: dict[str, bool | None]) -> None:
        self.cls = cls
        self.options = options
        self.by_name: dict[str, Field] | None = None
        self.collected = False

    def fields(self, run: Run) -> dict[str, Field] | None:
        if not self.collected:
            self.by_name = self._collect(run)
            self.cls.facts.put(OUTSIDE_DICT, self.by_name or ())
            self.collected = True
        return self.by_name

    @cached_property
    def signature(self) -> binding.Signature:
        return record_fields.signature_of((self.by_name or {}).values())

    @cached_property
    def infos(self) -> tuple[Instance, ...]:
        return tuple(map(_field_info, (self.by_name or {}).values()))

    def _collect(self, run: Run) -> dict[str, Field] | None:
        annotations = own_annotations(run, self.cls)
        if annotations is None or has_unknown_bases(self.cls) or None in self.options.values():
            return None
        found: dict[str, Field] = {}
        for base in reversed(self.cls.bases):
            inherited = layout.fields(run) if (layout := _layout_of(base)) else {}
            if inherited is None:
                return None
            found.update(inherited)
        for name, annotation in annotations.items():
            if not annotation.certain:
                return None
            if record_fields.role_of(run, annotation) is not Role.CLASS_VARIABLE:
                field = found[name] = Field(annotation, keyword_only=bool(self.options["kw_only"]))
                _describe(run, field)
        return dict(sorted(found.items(), key=lambda item: item[1].keyword_only))


def _describe(run: Run, field: Field) -> None:
    field.factory = record_fields.empty_display(field.annotation)
    if field.factory is not None:
        return
    value = record_fields.body_value(run, field.annotation.owner, field.name)
    if type(value) is Instance and value.cls is _FIELD:
        field.options, factory = value, value.slots["default_factory"]
        field.factory, value = None if factory is NO_DEFAULT else factory, value.slots["default"]
    if isinstance(value, Seq | Table) and value.kind in (list, dict, set):
        # msgspec accepts only empty ones, and makes a new one each time.
        field.factory = host_class(value.kind)
    elif value is not NO_DEFAULT:
        field.default = value


def _field_info(field: Field) -> Instance:
    return fixed(
        _FIELD_INFO,
        name=Const(field.name),
        type=modules.Provided(field.annotation.resolved),
        default=field.default or NO_DEFAULT,
        default_factory=field.factory or NO_DEFAULT,
        required=Const(not field.optional),
    )


def _on_subclass(run: Run, cls: Class, keywords: dict[str, Value]) -> None:
    parent = next(filter(None, map(_layout_of, cls.bases)), None)
    inherited = {**(parent.options if parent else _INHERITED_OPTIONS), "kw_only": False}
    options = {name: flag(run, keywords.get(name), bool(on)) for name, on in inherited.items()}
    layout = cls.facts.put(_LAYOUT, _Layout(cls, options))
    for name, annotation in (own_annotations(run, cls) or {}).items():
        if record_fields.role_of(run, annotation) is not Role.CLASS_VARIABLE:
            record_fields.replace_member(run, cls, name, _slot_descriptor)
    added = {}
    if options["eq"]:
        added["__eq__"] = record_fields.equality(lambda inner: _names(layout, inner))
    if options["order"]:
        added |= dict.fromkeys(("__lt__", "__le__", "__gt__", "__ge__"), unknown_result())
    if options["frozen"] is not None and options["frozen"] != inherited["frozen"]:
        added["__setattr__"] = _refuse_assignment if options["frozen"] else _force_setattr
    for name, member in methods(cls.qualname, **added).items():
        if not any(base.node and base.defines(name) for base in cls.mro):
            cls.slots[name] = member
    cls.slots["__match_args__"] = modules.Provided(partial(_match_arguments, layout))
    cls.slots["__struct_fields__"] = modules.Provided(partial(_name_tuple, layout))
    if cls.metaclass is not None:
        metaclasses.allow_for(run, cls, cls.metaclass)
    classes.initialise_subclass(run, cls, {})


def _slot_descriptor(run: Run) -> Value:
    return Maybe(Unknown(why="a struct's field, read from the class"))


def _names(layout: _Layout, run: Run) -> list[str] | None:
    fields = layout.fields(run)
    return None if fields is None else list(fields)


def _name_tuple(layout: _Layout, run: Run) -> Value:
    names = _names(layout, run)
    return unknown_of(tuple) if names is None else containers.make_tuple(run, map(Const, names))


def _match_arguments(layout: _Layout, run: Run) -> Value:
    if layout.fields(run) is None:
        return unknown_of(tuple)
    return containers.make_tuple(run, map(Const, layout.signature.positional))


def _layout_of(value: Value) -> _Layout | None:
    cls = value.cls if type(value) is Instance else value
    return cls.facts.get(_LAYOUT) if type(cls) is Class else None


def _construct(run: Run, cls: Class, arguments: Arguments) -> Value:
    layout = _layout_of(cls)
    fields = layout.fields(run) if layout else None
    if layout is None or fields is None:
        return calls.call(run, Unknown(why="a struct with unknown fields"), arguments)
    run.step(len(fields) // 16)
    try:
        values = binding.bind(
            run,
            cls.name,
            layout.signature,
            arguments,
            lambda name: fields[name].default_value(run),
            record_fields.declaration(cls),
        )
    except Raised as raised:
        raise _in_own_words(run, raised) from None
    instance = construction.new_instance(run, cls)
    instance.slots.update((name, values[name]) for name in fields)
    if attributes.member(run, cls, "__post_init__") is not None:
        calls.invoke_method(run, instance, "__post_init__")
    return instance


def _in_own_words(run: Run, raised: Raised) -> Raised:
    if raised.kind is None or raised.frame is not run.frame:
        return raised
    if raised.kind is Kind.MISSING_ARGUMENT:
        message = f"Missing required argument {raised.subject!r}"
    elif raised.kind is Kind.CONFLICT:
        message = f"Argument {raised.subject!r} given by name and position"
    elif raised.subject is None:
        message = "Extra positional arguments provided"
    else:
        message = f"Unexpected keyword argument {raised.subject!r}"
    raised.exception = error(run, TypeError, message, raised.deps).exception
    return raised


def _refuse_assignment(run: Run, arguments: Arguments) -> Value:
    struct = argument(arguments, 0)
    if type(struct) is not Instance:
        return unknown_result()(run, arguments)
    message = f"immutable type: {struct.cls.name!r}"
    raise error(run, AttributeError, message, argument(arguments, 2).deps)


@model_table.function("msgspec.structs.force_setattr")
def _force_setattr(run: Run, arguments: Arguments) -> Value:
    return calls.call(run, attributes.get(run, host_class(object), "__setattr__"), arguments)


@model_table.function("msgspec.field")
def _field(run: Run, arguments: Arguments) -> Value:
    if not arguments.exact:
        return Unknown(why="a field with unknown options")
    slots = {"default": NO_DEFAULT, "default_factory": NO_DEFAULT, **arguments.keywords}
    return fixed(_FIELD, **slots)


@model_table.function("msgspec.structs.fields")
def _fields(run: Run, arguments: Arguments) -> Value:
    layout = _layout_of(argument(arguments, 0, "type_or_instance"))
    if layout is None or layout.fields(run) is None:
        return unknown_result(tuple)(run, arguments)
    return containers.make_tuple(run, layout.infos)


def _values(run: Run, struct: Value) -> dict[str, Value] | None:
    layout = _layout_of(struct) if type(struct) is Instance else None
    names = _names(layout, run) if layout else None
    if names is None:
        run.doubts += 1
        return None
    run.step(len(names) // 16)
    return {name: attributes.get(run, struct, name) for name in names}


@model_table.function("msgspec.structs.asdict")
def _asdict(run: Run, arguments: Arguments) -> Value:
    values = _values(run, argument(arguments, 0))
    return unknown_of(dict) if values is None else containers.make_dict(run, values)


@model_table.function("msgspec.structs.astuple")
def _astuple(run: Run, arguments: Arguments) -> Value:
    values = _values(run, argument(arguments, 0))
    return unknown_of(tuple) if values is None else containers.make_tuple(run, values.values())


@model_table.function("msgspec.structs.replace")
def _replace(run: Run, arguments: Arguments) -> Value:
    struct = argument(arguments, 0)
    values = _values(run, struct)
    if values is None or type(struct) is not Instance or arguments.more_keywords:
        return unknown_result()(run, arguments)
    for name, given in arguments.keywords.items():
        if name in values:
            values[name] = join(plain(given), values[name]) if type(given) is Maybe else given
        elif type(given) is not Maybe:
            message = f"`{struct.cls.name}` has no field {name!r}"
            deps = arguments.name_deps(name)
            raised = binding.argument_error(run, message, Kind.UNKNOWN_ARGUMENT, name, deps)
            raised.candidates = tuple(values)
            raise raised
    copy = construction.new_instance(run, struct.cls)
    copy.slots.update(values)
    if attributes.member(run, struct.cls, "__post_init__") is not None:
        # Only recent releases run it on the copy.
        branching.perhaps(run, lambda: calls.invoke_method(run, copy, "__post_init__"))
    return copy


@model_table.function("msgspec.defstruct")
def _defstruct(run: Run, arguments: Arguments) -> Value:
    name, unknown = string_of(argument(arguments, 0, "name")), Unknown(why="an unknown struct")
    keywords = {key: value for key, value in arguments.keywords.items() if not is_none(value)}
    specs = iteration.elements(run, argument(arguments, 1, "fields"))
    bases = iteration.elements(run, keywords["bases"]) if "bases" in keywords else ()
    if name is None or not arguments.exact or not is_exact((*specs, *bases)):
        return unknown
    is_derived = any(type(base) is Class and STRUCT in base.mro for base in bases)
    cls = classes.create(run, name, run.frame.module.name, [*bases, *([STRUCT] * (not is_derived))])
    if "namespace" in keywords:
        for entry in spreading.as_table(run, keywords["namespace"]).values():
            key = string_of(entry.key)
            if key is None:
                return unknown
            if entry.certain:
                cls.slots[key] = entry.value
    annotations: dict[str, Value] = {}
    for spec in specs:
        parts = spec.items if type(spec) is Seq else (spec, Unknown())
        field_name = string_of(parts[0]) if len(parts) > 1 and is_exact(parts) else None
        if field_name is None:
            return unknown
        annotations[field_name] = parts[1]
        cls.slots.update({field_name: parts[2]} if len(parts) > 2 else {})
    cls.slots["__annotations__"] = containers.make_dict(run, annotations)
    if run.node is not None:
        cls.facts.put(record_fields.DECLARED, (run.frame, run.node))
    return classes.finish(run, cls, keywords)


STRUCT.on_subclass, STRUCT.construct = _on_subclass, _construct
STRUCT.slots.update(methods("Struct", __repr__=record_fields.represent, __replace__=_replace))
for _name in ("__struct_config__", "__struct_defaults__", "__struct_encode_fields__"):
    STRUCT.slots[_name] = fixed(model_class(f"msgspec.{_name}"))
_UNSET.cls.slots.update(methods("UnsetType", __bool__=lambda _, __: Const(False)))
model_table.attribute(STRUCT, "msgspec.Struct")
model_table.attribute(NO_DEFAULT, "msgspec.NODEFAULT", "msgspec.structs.NODEFAULT")
model_table.attribute(_UNSET, "msgspec.UNSET")
model_table.attribute(_UNSET.cls, "msgspec.UnsetType")

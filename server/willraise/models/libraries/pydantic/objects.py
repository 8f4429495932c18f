"""Validating the fields of a model, a dataclass or a typed dict, and making the object."""

from __future__ import annotations

from functools import partial

from willraise.base.findings import Kind
from willraise.models.builtins.variables import SURELY_IN_DICT
from willraise.models.libraries.pydantic import layers, scalars
from willraise.models.libraries.pydantic.context import Context, Fit
from willraise.models.libraries.pydantic.errors import (
    Invalid,
    attempt,
    call_validator,
    invalid,
    locate,
    unsure,
)
from willraise.models.libraries.pydantic.schemas import BASE_MODEL, ClassKind, Rule, Schema
from willraise.models.records import record_fields
from willraise.models.records.record_fields import Role
from willraise.models.stdlib.copy import deep_copy
from willraise.models.toolkit import (
    DEFAULTED,
    NO_DEPS,
    NONE,
    OPEN,
    OTHER_KEYS,
    TRUE,
    Arguments,
    Const,
    Deps,
    Entries,
    Entry,
    Function,
    Instance,
    Maybe,
    Raised,
    Run,
    Seq,
    Table,
    Unknown,
    Value,
    Written,
    attributes,
    branching,
    calls,
    class_of,
    construction,
    containers,
    forgetting,
    inheritance,
    is_exact,
    is_none,
    model_class,
    plain,
    string_of,
)

ARGS_KWARGS = model_class("pydantic_core.ArgsKwargs", complete=True)


def initialise(
    run: Run, schema: Schema, instance: Instance, arguments: Arguments, context: Context
) -> None:
    """Does the work of a constructor."""
    entries: Entries = {
        name: Entry(Const(name, arguments.name_deps(name)), plain(value), type(value) is not Maybe)
        for name, value in arguments.keywords.items()
    }
    if arguments.more_keywords:
        entries = containers.with_other_keys(entries, Unknown(why="unknown keywords"))
    data: Value = Table(run.state, dict, entries)
    if schema.shape is ClassKind.DATACLASS:
        packed = Instance(run.state, ARGS_KWARGS)
        args = containers.make_tuple(run, (*arguments.args, *arguments.more))
        packed.slots.update(args=args, kwargs=data if entries else NONE)
        data = packed
    _validate(run, schema, data, context, instance)


def validate_nested(run: Run, schema: Schema, value: Value, outer: Context) -> Value:
    """Validates a field, or the argument of `model_validate`, whose type has a schema."""
    if type(value) is Unknown:
        is_own = value.cls is not None and schema.cls in value.cls.mro
        return value if is_own else unsure(run, value)
    if class_of(value) is not schema.cls:
        outer.allow(Fit.STRICT if type(value) is Instance else Fit.LAX)
    if outer.strict and type(value) is not Instance:
        return unsure(run, value)
    return _validate(
        run,
        schema,
        value,
        Context(outer.validator, schema.config, json=outer.json, depth=outer.depth),
        None,
    )


def validate_field(run: Run, schema: Schema, rule: Rule, value: Value, context: Context) -> Value:
    """Validates one field's value, with the validators that name it."""
    hint = rule.resolve(run)
    own = [
        layers.function_layer(mode, attributes.get(run, schema.cls, name))
        for name, mode in schema.named(rule.name)
    ]
    context.annotation = rule.field.annotation
    context.strict = "strict" in schema.config.switches
    try:
        return layers.validate(run, hint, [*rule.layers, *own], value, context)
    except Invalid as error:
        for way in (error, *error.others):
            if way.cause is None or not isinstance(way, Invalid):
                way.declared = way.declared or rule.field.declared
        locate(error, rule.name)
        locate(error, schema.cls.name, last=True)
        raise


def _validate(
    run: Run, schema: Schema, value: Value, context: Context, into: Instance | None
) -> Value:
    if schema.opaque:
        if (
            into is None
            and inheritance.is_instance(run, value, schema.cls)
            and not schema.validators
        ):
            return value
        forgetting.forget(run, value)
        return unsure(run, value) if into is None else _unknown_fields(run, schema, into)
    step: layers.Step = partial(_make, run, schema, context=context, into=into)
    for name, mode in schema.named(None):
        if mode != "before":
            function = attributes.get(run, schema.cls, name)
            step = partial(
                layers.apply,
                run,
                mode,
                function,
                step,
                context=Context(context.validator, schema.config),
            )
    return step(value)


def _unknown_fields(run: Run, schema: Schema, instance: Instance) -> Value:
    run.doubts += 1
    for name in schema.rules:
        run.state.write(instance, name, Unknown(why=f"{schema.cls.name} can't be validated"))
    run.state.write(instance, OPEN, TRUE)
    return instance


def _make(run: Run, schema: Schema, value: Value, context: Context, into: Instance | None) -> Value:
    if into is None and schema.shape is not ClassKind.TYPED_DICT:
        is_own = inheritance.is_instance(run, value, schema.cls)
        if is_own is not False:
            return value if is_own else unsure(run, value)
        init = attributes.member(run, schema.cls, "__init__")
        if schema.shape is ClassKind.MODEL and type(init) is Function:
            return unsure(run, value, "its own __init__ decides")
    for name, mode in reversed(schema.named(None)):
        if mode == "before":
            function = attributes.get(run, schema.cls, name)
            value = layers.apply(
                run, "plain", function, _same, value, Context(context.validator, schema.config)
            )
    fill = partial(_fill, run, schema, context=context, into=into)
    return branching.any_of(run, containers.options_of(value), fill)


def _same(value: Value) -> Value:
    return value


def _fill(run: Run, schema: Schema, data: Value, context: Context, into: Instance | None) -> Value:
    given = _arguments_in(run, schema, data)
    if given is None:
        return unsure(run, data) if into is None else _unknown_fields(run, schema, into)
    values = _Fields(run, schema, given, context, data.deps).validate()
    if schema.shape is ClassKind.TYPED_DICT:
        entries: Entries = {
            name: Entry(Const(name, given.name_deps(name)), plain(value), type(value) is not Maybe)
            for name, value in values.items()
        }
        entries = containers.with_other_keys(entries, Unknown()) if given.more_keywords else entries
        return Table(run.state, dict, entries, data.deps)
    instance = into or construction.new_instance(run, schema.cls)
    if schema.shape is ClassKind.MODEL:
        # Extra fields and private attributes are kept apart.
        schema.cls.facts.put(SURELY_IN_DICT, schema.rules)
    passed = []
    for name, value in values.items():
        if name in schema.rules and schema.rules[name].field.role is Role.INIT_VARIABLE:
            passed.append(value)
        else:
            run.state.write(instance, name, value)
    if given.more_keywords and schema.config.extra == "allow":
        run.state.write(instance, OPEN, TRUE)
    hook = "model_post_init" if schema.shape is ClassKind.MODEL else "__post_init__"
    if attributes.member(run, schema.cls, hook) is not None:
        args = [NONE] if schema.shape is ClassKind.MODEL else passed
        call_validator(run, attributes.get(run, instance, hook), *args)
    return instance


def _arguments_in(run: Run, schema: Schema, data: Value) -> Arguments | None:
    """What a dict or an `ArgsKwargs` holds; None if that isn't known."""
    given = Arguments([])
    if type(data) is Instance and data.cls is ARGS_KWARGS:
        args, data = data.slots["args"], data.slots["kwargs"]
        if type(args) is not Seq or not is_exact(args.items):
            return None
        given.args = list(args.items)
        if is_none(data):
            return given
    if type(data) is not Table or data.kind is not dict:
        is_other = type(data) in (Const, Seq, Table) or scalars.is_inert(run, data)
        if is_other and "from_attributes" not in schema.config.switches:
            instance = (
                ""
                if schema.shape is ClassKind.TYPED_DICT
                else f" or an instance of {schema.cls.name}"
            )
            raise invalid(run, data, f"be a dictionary{instance}")
        return None
    for hashed, entry in data.entries.items():
        name = string_of(entry.key)
        if name is None and hashed is not OTHER_KEYS:
            return None
        if name is None:
            given.more_keywords = True
            continue
        given.keywords[name] = entry.value if entry.certain else Maybe(entry.value)
        given.key_deps[name] = entry.key.deps
    return given


class _Fields:
    """Validates every field, as pydantic does, so that an unknown one hides no other's error."""

    def __init__(
        self, run: Run, schema: Schema, given: Arguments, context: Context, deps: Deps
    ) -> None:
        self.run = run
        self.schema = schema
        self.given = given
        self.context = context
        self.deps = deps
        self.unused = dict(given.keywords)
        self.errors: list[Raised] = []
        switches = schema.config.switches
        self.by_name = "populate_by_name" in switches or "validate_by_name" in switches

    def validate(self) -> dict[str, Value]:
        run, rules = self.run, self.schema.rules
        run.step(len(rules) // 8)
        everything = bool(self.given.args) or not rules.keys() >= self.given.keywords.keys()
        for rule in rules.values():
            if everything or rule.name in self.unused or not rule.field.optional:
                rule.resolve(run)
        positional = self._positional()
        values = self.context.data = {}
        for rule in rules.values():
            trial = attempt(run, partial(self._value, rule, positional.get(rule.name)))
            if trial.error is not None:
                self.errors.append(trial.error)
            elif trial.result is not None and trial.result is not _ABSENT:
                values[rule.name] = trial.result
        self._extras(values)
        if self.errors:
            raise min(self.errors, key=_rank)
        return values

    def _positional(self) -> dict[str, Value]:
        args = self.given.args
        if not args:
            return {}
        fields = [rule.field for rule in self.schema.rules.values() if not rule.field.keyword_only]
        rules = self.schema.rules.values()
        if any(rule.field.keyword_only and rule.layers for rule in rules):
            # Whether a `Field(...)` follows its class's `kw_only` depends on the release.
            return {rule.name: unsure(self.run, args[0]) for rule in rules if rule.field.init}
        if not all(field.init for field in fields[: len(args)]):
            return {field.name: unsure(self.run, args[0]) for field in fields if field.init}
        if len(args) > len(fields):
            deps = args[len(fields)].deps
            self.errors.append(
                self._error("Unexpected positional argument", Kind.UNKNOWN_ARGUMENT, None, deps)
            )
        return {field.name: arg for field, arg in zip(fields, args, strict=False)}

    def _value(self, rule: Rule, positional: Value | None) -> Value:
        run, field = self.run, rule.field
        if not field.init and self.schema.shape is ClassKind.DATACLASS:
            return self._default(rule) if field.optional else _ABSENT
        if rule.key is None:
            return unsure(run, plain(self.unused.pop(rule.name, Unknown())))
        # One key can fill several fields.
        keywords = self.given.keywords
        key = rule.name if self.by_name and rule.key not in keywords else rule.key
        given = keywords.get(key)
        self.unused.pop(key, None)
        if positional is not None and given is not None and type(given) is not Maybe:
            if type(positional) is not Unknown:
                problem = f"Got multiple values for argument {key!r}"
                raise self._error(problem, Kind.CONFLICT, key, self.given.name_deps(key))
            positional = None
        given = positional or given
        if given is not None and type(given) is not Maybe:
            return validate_field(run, self.schema, rule, given, self.context)
        if given is not None or self.given.more_keywords:
            value = plain(given) if given else Unknown(why="may be among the unknown arguments")
            validated = partial(validate_field, run, self.schema, rule, value, self.context)
            if self.schema.shape is ClassKind.TYPED_DICT and field.optional:
                return Maybe(unsure(run, value))
            if given is None:
                return unsure(run, value)
            return branching.either(run, validated, partial(self._default, rule))
        return self._default(rule)

    def _default(self, rule: Rule) -> Value:
        run, field = self.run, rule.field
        if not field.optional:
            deps = self.deps | DEFAULTED
            error = self._error(
                f"Field required: {rule.key!r}", Kind.MISSING_ARGUMENT, rule.key, deps
            )
            error.declared = field.declared
            raise error
        if self.schema.shape is ClassKind.TYPED_DICT:
            return _ABSENT
        factory = field.factory
        if type(factory) is Function and len(factory.node.args.args) > len(
            factory.node.args.defaults
        ):
            value = (
                Unknown()
                if self.errors
                else calls.invoke(run, factory, containers.make_dict(run, self.context.data))
            )
        else:
            value = field.default_value(run)
        if factory is None and type(value) in (Seq, Table, Instance) and _is_mutable(run, value):
            value = deep_copy(run, value)
        if rule.validate_default or "validate_default" in self.schema.config.switches:
            return validate_field(run, self.schema, rule, value, self.context)
        return value

    def _extras(self, values: dict[str, Value]) -> None:
        extra, rules = self.schema.config.extra, self.schema.rules
        if extra == "allow":
            values.update({k: v for k, v in self.unused.items() if k not in values})
        if extra != "forbid":
            return
        is_known = all(rule.key is not None for rule in rules.values())
        self.run.doubts += self.given.more_keywords
        for name, value in self.unused.items():
            if type(value) is Maybe or not is_known or (self.by_name and name in rules):
                self.run.doubts += 1
                continue
            is_call = self.schema.shape is ClassKind.DATACLASS
            problem = (
                "Unexpected keyword argument" if is_call else "Extra inputs are not permitted:"
            )
            deps = self.given.name_deps(name)
            error = self._error(f"{problem} {name!r}", Kind.UNKNOWN_ARGUMENT, name, deps)
            keys = (rule.key for rule in rules.values() if rule.field.init)
            error.candidates = tuple(k for k in keys if k and k not in self.given.keywords)
            self.errors.append(error)

    def _error(
        self, problem: str, kind: Kind, subject: str | None, deps: Deps = NO_DEPS
    ) -> Invalid:
        error = Invalid(self.run, problem, deps)
        error.kind, error.subject = kind, subject
        error.declared = record_fields.declaration(self.schema.cls)
        locate(error, self.schema.cls.name, last=True)
        return error


_ABSENT = Const("absent")


def _is_mutable(run: Run, value: Value) -> bool:
    if type(value) is Instance:
        return BASE_MODEL in value.cls.mro or is_none(attributes.member(run, value.cls, "__hash__"))
    return getattr(value, "kind", None) in (list, dict, set)


def _rank(error: Raised) -> tuple[bool, bool]:
    """A misspelt name explains the field that is missing, and the user's values come first."""
    is_users = any(type(dep) is Written for link in error.chain() for dep in link.deps)
    return error.kind is Kind.MISSING_ARGUMENT, not (is_users or error.cause)

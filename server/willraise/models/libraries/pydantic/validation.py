"""Validating a value against a type."""

from __future__ import annotations

import collections.abc
from functools import partial

from willraise.models.libraries.pydantic import containers, layers, objects, scalars, schemas
from willraise.models.libraries.pydantic.context import Context, Fit
from willraise.models.libraries.pydantic.errors import Invalid, attempt, invalid, unsure
from willraise.models.records import enums, record_fields
from willraise.models.toolkit import (
    OBJECT,
    OPEN,
    TYPE,
    UNION_TYPE,
    Class,
    Const,
    Function,
    Instance,
    Items,
    Raised,
    Run,
    Seq,
    Table,
    TypeForm,
    Union,
    Unknown,
    Value,
    attributes,
    branching,
    class_of,
    inheritance,
    is_none,
)
from willraise.models.typing import forms
from willraise.models.typing.abstract_classes import ABC, standard_class
from willraise.models.typing.forms import ANNOTATED, ANY, LITERAL, NONE_TYPE, UNION

_MAX_DEPTH = 24
_SEQUENCE, _MAPPING, _CALLABLE = (
    standard_class(getattr(collections.abc, name)) for name in ("Sequence", "Mapping", "Callable")
)
_WRAPPERS = (record_fields.INIT_VAR, forms.REQUIRED, forms.NOT_REQUIRED)
_HOOKS = ("__get_pydantic_core_schema__", "__get_validators__", "__pydantic_core_schema__")


def validate(run: Run, hint: Value, value: Value, context: Context) -> Value:
    """The value as pydantic would keep it. Raises `Invalid` if it is certainly refused."""
    if type(hint) is Class and type(value) is Const and hint.host is value.kind:
        return value
    if type(value) is Union:
        return branching.each_option(run, value, lambda one: validate(run, hint, one, context))
    if context.depth > _MAX_DEPTH:
        return unsure(run, value)
    run.step()
    context.depth += 1
    try:
        if type(hint) is TypeForm:
            return _of_form(run, hint, value, context)
        if type(hint) is Class:
            return _of_class(run, hint, (), value, context)
        if is_none(hint):
            return validate(run, NONE_TYPE, value, context)
        if type(hint) is Instance and hint.cls is forms.NEW_TYPE:
            return validate(run, hint.slots["__supertype__"], value, context)
        is_builtin = type(value) in (Const, Seq, Table)
        if type(hint) is Unknown and inheritance.is_compiled_class(hint) and is_builtin:
            raise invalid(run, value, f"be an instance of {hint.label}")
        return unsure(run, value, "its type is not known")
    finally:
        context.depth -= 1


def _of_form(run: Run, form: TypeForm, value: Value, context: Context) -> Value:
    origin = form.origin
    if origin is UNION or origin is UNION_TYPE:
        return _of_union(run, form.args, value, context)
    if origin is LITERAL:
        if "use_enum_values" in context.config.switches and Instance in map(type, form.args):
            return unsure(run, value)
        return scalars.validate_literal(run, form.args, value)
    if origin is ANNOTATED:
        return layers.validate(run, form.args[0], form.args[1:], value, context)
    if origin in _WRAPPERS:
        return validate(run, form.args[0], value, context)
    if type(origin) is Class:
        return _of_class(run, origin, form.args, value, context)
    return unsure(run, value, "its type is not known")


def _of_class(run: Run, cls: Class, args: Items, value: Value, context: Context) -> Value:
    if cls is ANY or cls is OBJECT:
        context.allow(Fit.STRICT)
        return value
    if cls.host is not None and cls.host in scalars.SCALARS:
        return scalars.validate_scalar(run, cls.host, value, context)
    if cls.host is not None and cls.host in (list, tuple, set, frozenset):
        return containers.validate_items(run, cls.host, args, value, context)
    if cls.host is dict or cls is _MAPPING:
        return containers.validate_dict(run, args, value, context)
    if cls is _SEQUENCE:
        return containers.validate_sequence(run, args, value, context)
    if cls is TYPE or cls is _CALLABLE or cls.is_compiled:
        return _of_kind(run, cls, args, value)
    if cls.scope is None or cls.scope.module.file.stdlib or _has_own_schema(run, cls):
        is_plain = cls.scope is None and class_of(value) is cls and not args
        return value if is_plain else unsure(run, value, f"{cls.name} has rules of its own")
    if enums.ENUM in cls.mro:
        return scalars.validate_enum(run, cls, value, context)
    schema = schemas.schema_of(run, cls, context.config)
    if schema is not None:
        return objects.validate_nested(run, schema, value, context)
    if any(base.host is not None or base.scope is None for base in cls.mro if base not in _PLAIN):
        return unsure(run, value, f"{cls.name} may have rules of its own")
    return _of_kind(run, cls, (), value)


_PLAIN = (OBJECT, forms.GENERIC, ABC)


def _of_kind(run: Run, cls: Class, args: Items, value: Value) -> Value:
    """A type that takes its instances as they are, and nothing else."""
    fits = (
        False
        if cls is TYPE and type(value) is Function
        else inheritance.is_instance(run, value, cls)
    )
    if fits is False:
        kinds = {TYPE: "a type", _CALLABLE: "callable"}
        raise invalid(run, value, f"be {kinds.get(cls, f'an instance of {cls.name}')}")
    run.doubts += fits is None or (cls is TYPE and bool(args))
    return value


def _has_own_schema(run: Run, cls: Class) -> bool:
    bases = (base for base in cls.mro if base.scope is not None or base.foreign)
    if any(b.foreign or any(b.defines(hook) for hook in _HOOKS) for b in bases):
        return True
    metaclass = cls.metaclass
    if metaclass is not None and attributes.member(run, metaclass, "__getattr__") is not None:
        return True
    return any(
        OPEN in base.slots for base in cls.mro if base.host is None and dict not in _hosts(base)
    )


def _hosts(cls: Class) -> list[type | None]:
    return [base.host for base in cls.mro]


def _of_union(run: Run, members: Items, value: Value, context: Context) -> Value:
    if NONE_TYPE in members:
        if is_none(value):
            return value
        members = tuple(member for member in members if member is not NONE_TYPE)
        if type(value) is Unknown and (value.cls is None or not value.exact):
            return unsure(run, value)
    if len(members) == 1:
        return validate(run, members[0], value, context)
    if type(value) is Unknown:
        return value if value.exact and value.cls in members else unsure(run, value)
    outer, doubts, certain = context.match, run.doubts, True
    errors: list[Raised] = []
    fits: list[tuple[Fit, Value]] = []
    for member in members:
        context.match = Fit.EXACT
        trial = attempt(run, partial(validate, run, member, value, context))
        if trial.result is None:
            errors.append(trial.error or Raised(run, Unknown()))
        elif trial.sure and context.match is Fit.EXACT and trial.result is value:
            if any(match is Fit.EXACT and type(fit) is not Unknown for match, fit in fits):
                return unsure(run, value, "an earlier member of a union may change it")
            context.match, run.doubts = outer, doubts
            return value
        else:
            certain &= trial.sure
            fits.append((context.match, trial.result))
    if not fits:
        raise _all_refused(errors)
    best, result = max(fits, key=lambda fit: fit[0])
    context.match = min(outer, best)
    # Among containers and classes built from a dict, the choice goes by rules of finer grain.
    if len(fits) > 1 and (not certain or type(value) in (Seq, Table)):
        return unsure(run, value, "several members of a union may fit")
    return result


def _all_refused(errors: list[Raised]) -> Raised:
    """The one error that says most: that of a member which got far, or else all in one."""
    deep = (e for e in errors if not isinstance(e, Invalid) or e.path or e.complete or e.kind)
    chosen = next(deep, errors[0])
    if isinstance(chosen, Invalid) and not (chosen.path or chosen.complete or chosen.kind):
        problems = dict.fromkeys(error.problem for error in errors if isinstance(error, Invalid))
        others = (problem.removeprefix("Input should be ") for problem in list(problems)[1:])
        chosen.problem = ", or ".join([chosen.problem, *others])
        chosen.render()
    return chosen

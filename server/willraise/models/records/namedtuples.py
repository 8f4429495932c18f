"""`collections.namedtuple`, whose source builds the class with `eval`."""

from __future__ import annotations

import collections
from typing import Any

from willraise.models.declaring import optional, undecided
from willraise.models.records import typing_records
from willraise.models.records.record_fields import Field
from willraise.models.toolkit import (
    Arguments,
    Class,
    Run,
    Unknown,
    Value,
    containers,
    host,
    host_class,
    is_exact,
    is_none,
    iteration,
    model_table,
    mutations,
)
from willraise.models.typing.hints import Annotation

_MAX_FIELDS = 200


@model_table.function("collections.namedtuple")
def _namedtuple(run: Run, arguments: Arguments) -> Value:
    given = optional(arguments, None, "defaults")
    defaults = () if is_none(given) else iteration.elements(run, given)
    rest = Arguments(
        arguments.args, {k: v for k, v in arguments.keywords.items() if k != "defaults"}
    )
    names = arguments.get(1, "field_names")
    if names is None or len(containers.children_of(names)) > _MAX_FIELDS or not is_exact(defaults):
        return undecided(run, arguments)
    if not arguments.exact or len(str(getattr(names, "value", ""))) > 20 * _MAX_FIELDS:
        return undecided(run, arguments)
    if isinstance(getattr(names, "value", None), range) or iteration.is_unordered(names):
        return undecided(run, arguments)

    def describe(*args: Any, **keywords: Any) -> tuple[str, ...]:
        make: Any = collections.namedtuple
        made = make(*args, **keywords, defaults=range(len(defaults)))
        return (made.__name__, *made._fields)

    described = host.apply(run, describe, rest)
    if type(described) is Unknown:
        return described
    name, *fields = host.to_host(described)
    cls = Class(run.state, name, run.frame.module.name, (host_class(tuple),))
    by_name = dict(zip(reversed(fields), reversed(defaults), strict=False))
    if mutations.storing_outside(run.frame.module, "__defaults__"):
        # The older way to give defaults, which is to assign them afterwards.
        by_name = {field: Unknown(why="a default that is assigned later") for field in fields}
    declared = [Field(Annotation(cls, n, Unknown()), default=by_name.get(n)) for n in fields]
    typing_records.add_fields(run, cls, declared)
    return cls

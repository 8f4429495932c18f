"""`datetime`. What depends on the clock, the time zone or the locale is unknown."""

from __future__ import annotations

import datetime

from willraise.models.declaring import giving, on_host, undecided
from willraise.models.toolkit import (
    Arguments,
    Builtin,
    Class,
    ClassMethod,
    Const,
    Run,
    Value,
    host,
    host_class,
    model_table,
    pythons,
)

_KINDS = (datetime.date, datetime.time, datetime.datetime, datetime.timedelta, datetime.timezone)
_FROM_THE_MACHINE = ("now", "today", "utcnow", "fromtimestamp", "utcfromtimestamp", "strptime")


def _construct(run: Run, cls: Class, arguments: Arguments) -> Value:
    assert cls.host is not None
    return on_host(run, cls.host, arguments, cls.host)


def _from_machine(run: Run, arguments: Arguments) -> Value:
    return undecided(run, arguments, getattr(arguments.get(0), "host", None))


def _from_iso_format(run: Run, arguments: Arguments) -> Value:
    """Each version of Python accepts more formats than the last."""
    kind = getattr(arguments.get(0), "host", None)
    if kind is None or not pythons.is_hosts(run):
        return undecided(run, arguments, kind)
    return on_host(run, kind.fromisoformat, arguments.with_args(arguments.args[1:]), kind)


host.IMMUTABLE.update(_KINDS)
for _kind in (*_KINDS, datetime.tzinfo):
    model_table.attribute(host_class(_kind), f"datetime.{_kind.__name__}")
for _kind in _KINDS:
    host_class(_kind).construct = _construct
for _kind in (datetime.date, datetime.time, datetime.datetime):
    model_table.method(_kind, "strftime", "__format__")(giving(str))
    model_table.METHODS[_kind, "fromisoformat"] = ClassMethod(
        Builtin("fromisoformat", _from_iso_format)
    )
    for _name in _FROM_THE_MACHINE:
        if hasattr(_kind, _name) or _name == "strptime":
            model_table.METHODS[_kind, _name] = ClassMethod(Builtin(_name, _from_machine))
model_table.method(datetime.datetime, "astimezone")(giving(datetime.datetime))
model_table.method(datetime.datetime, "timestamp")(giving(float))
model_table.attribute(Const(datetime.UTC), "datetime.UTC")
model_table.attribute(Const(datetime.MINYEAR), "datetime.MINYEAR")
model_table.attribute(Const(datetime.MAXYEAR), "datetime.MAXYEAR")

"""`decimal` and `fractions`.

A number is checked when it is made, and after that only its class is known: arithmetic depends on
the thread's context, and its results can grow without bound.
"""

from __future__ import annotations

import decimal
import fractions
import re

from willraise.models.declaring import on_host, opaque, undecided
from willraise.models.toolkit import (
    Arguments,
    Class,
    Const,
    Run,
    Value,
    containers,
    host_class,
    model_table,
    pythons,
    unknown_of,
)

_LARGE_EXPONENT = re.compile(r"[eE][-+]?[\d_]{4}")


def _construct(run: Run, cls: Class, arguments: Arguments) -> Value:
    assert cls.host is not None
    values = [containers.unwrapped(value) for value in arguments.values()]
    known = [value.value for value in values if type(value) is Const]
    texts = [value for value in known if isinstance(value, str)]
    unsure = any(_LARGE_EXPONENT.search(text) for text in texts) or len(known) < len(values)
    # Newer Pythons accept more spellings of a fraction.
    if unsure or (texts and cls.host is fractions.Fraction and not pythons.is_hosts(run)):
        return undecided(run, arguments, cls.host)
    return unknown_of(cls.host, on_host(run, cls.host, arguments).deps, "an exact number")


for _kind in (decimal.Decimal, fractions.Fraction):
    host_class(_kind).construct = _construct
    host_class(_kind).foreign = True
    model_table.attribute(host_class(_kind), f"{_kind.__module__}.{_kind.__name__}")
for _name, _value in vars(decimal).items():
    if isinstance(_value, type) and issubclass(_value, Exception):
        model_table.attribute(host_class(_value), f"decimal.{_name}")
opaque("decimal", (name for name in vars(decimal) if not name.startswith("_")))

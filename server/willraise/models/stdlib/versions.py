"""`packaging.version`."""

from __future__ import annotations

from packaging.version import InvalidVersion, Version

from willraise.models.declaring import undecided
from willraise.models.toolkit import (
    Arguments,
    Const,
    Run,
    Value,
    host,
    host_class,
    model_table,
    string_of,
)


@model_table.function("packaging.version.parse")
def _parse(run: Run, arguments: Arguments) -> Value:
    """Old releases accept any text here, so an invalid one is unknown."""
    text = string_of(arguments.get(0, "version"))
    try:
        return Const(Version(text or ""), arguments.deps)
    except InvalidVersion:
        return undecided(run, arguments)


def _construct(run: Run, arguments: Arguments) -> Value:
    if string_of(arguments.get(0, "version")) is None:
        return undecided(run, arguments, Version)
    return host.apply(run, Version, arguments, Version)


host.IMMUTABLE.add(Version)
host_class(Version).construct = lambda run, _, arguments: _construct(run, arguments)
# Another release may have attributes that ours lacks.
host_class(Version.__mro__[-2]).foreign = True
model_table.attribute(host_class(Version), "packaging.version.Version")
model_table.attribute(host_class(InvalidVersion), "packaging.version.InvalidVersion")

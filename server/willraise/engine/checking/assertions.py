"""The helpers with which tests write `assert`, a statement that is never a finding itself."""

from __future__ import annotations

import re

from willraise.engine.values.arguments import Arguments
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import Bound, Builtin, Function

NAME = re.compile(r"_*(?:(?:[a-z]+_)?assert|fail)")
_COMPARES = re.compile(r"(?:[a-z]+_)?assert")
_RUNS_CODE = re.compile(r"(?i)rais|warn|log|exc|error|deprec")


def only_compares(caller: Frame, function: Function, arguments: Arguments) -> bool:
    """Whether a test calls another module's `assert...` on values, which changes nothing."""
    wrapped = function.slots.get("__wrapped__")
    function = wrapped if type(wrapped) is Function else function
    name = function.qualname.rpartition(".")[2]
    if caller.function is None or not _COMPARES.match(name) or _RUNS_CODE.search(name):
        return False
    if "test" not in function.scope.module.name and "test" not in caller.module.name:
        return False
    if function.scope.module is caller.module:
        return False
    return not any(type(value) in (Function, Bound, Builtin) for value in arguments.values())

"""The helpers with which tests write `assert`, a statement that is never a finding itself."""

from __future__ import annotations

import re

from willraise.engine.arguments import Arguments
from willraise.engine.frames import Frame
from willraise.engine.values import Bound, Builtin, Function

NAME = re.compile(r"_*(?:assert|fail)")
_RUNS_CODE = re.compile(r"(?i)rais|warn|log|exc|error|deprec")


def only_compares(caller: Frame, function: Function, arguments: Arguments) -> bool:
    """Whether a test calls a testing module's `assert...` on values, which changes nothing."""
    wrapped = function.slots.get("__wrapped__")
    function = wrapped if type(wrapped) is Function else function
    if not caller.checked or caller.function is None or "test" not in function.scope.module.name:
        return False
    name = function.qualname.rpartition(".")[2]
    if not name.startswith("assert") or _RUNS_CODE.search(name):
        return False
    if function.scope.module is caller.module:
        return False
    return not any(type(value) in (Function, Bound, Builtin) for value in arguments.values())

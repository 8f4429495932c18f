"""`sys`, and the modules that describe the machine, the clock, chance or the network."""

from __future__ import annotations

import sys

from willraise.engine import calls, containers, registry
from willraise.engine.arguments import Arguments
from willraise.engine.builtin_classes import host_class, model_class, unknown_of
from willraise.engine.raising import Raised
from willraise.engine.run import Run
from willraise.engine.values import NONE, Const, Instance, Seq, Unknown, Value
from willraise.models.stdlib.declaring import first_argument, silent_exit, varying

_VERSION_INFO = model_class("sys.version_info", {}, host_class(tuple), complete=True)
_FLOAT_INFO = Instance(None, model_class("sys.float_info"))


def _version_info(run: Run) -> Value:
    major, minor = run.program.sources.environment.python_version
    parts = {"major": Const(major), "minor": Const(minor), "micro": unknown_of(int)}
    parts |= {"releaselevel": unknown_of(str), "serial": unknown_of(int)}
    version = Instance(run.state, _VERSION_INFO)
    version.slots.update(parts)
    version.payload = Seq(run.state, tuple, tuple(parts.values()))
    return version


@registry.function("sys.exit")
def _exit(run: Run, arguments: Arguments) -> Value:
    status = containers.unwrapped(arguments.get(0) or NONE)
    is_message = type(status) is Unknown and status.cls is host_class(str)
    if not is_message and (type(status) is not Const or status.value in (None, 0)):
        raise silent_exit(run)
    raised = Raised(run, calls.invoke(run, host_class(SystemExit), status))
    raised.explicit = True
    raise raised


registry.attribute(_version_info, "sys.version_info")
registry.attribute(Const(2**63 - 1), "sys.maxsize")
registry.attribute(Const(sys.maxunicode), "sys.maxunicode")
registry.attribute(_FLOAT_INFO, "sys.float_info")
registry.function("sys.intern")(first_argument)
_FLOAT_INFO.published = True
for _name in ("max", "min", "epsilon", "dig", "mant_dig"):
    _FLOAT_INFO.slots[_name] = Const(getattr(sys.float_info, _name))
varying(str, "sys.platform", "sys.version", "sys.executable", "sys.prefix", "sys.byteorder")
varying(list, "sys.argv", "sys.path")
varying(dict, "sys.modules")

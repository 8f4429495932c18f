"""`sys`, and the modules that describe the machine, the clock, chance or the network."""

from __future__ import annotations

import sys

from willraise.models.declaring import exit_with, first_argument, member_of, varying
from willraise.models.toolkit import (
    NONE,
    Arguments,
    Assumption,
    Const,
    FileText,
    Instance,
    Module,
    Run,
    Seq,
    Unknown,
    Value,
    body_nodes,
    host_class,
    join,
    last_name,
    model_class,
    model_table,
    module_files,
    nodes_in,
    string_of,
    subscripts,
    unknown_of,
)

_VERSION_INFO = model_class("sys.version_info", {}, host_class(tuple), complete=True)
_VERSION_INFO.slots.update(dict.fromkeys(("major", "minor", "micro"), Unknown()))
_MODULES = model_class("builtins.dict")
_FLOAT_INFO = Instance(None, model_class("sys.float_info"))


def _version_info(run: Run) -> Value:
    major, minor = run.program.sources.environment.python_version
    parts = {"major": Const(major), "minor": Const(minor), "micro": unknown_of(int)}
    parts |= {"releaselevel": unknown_of(str), "serial": unknown_of(int)}
    version = Instance(run.state, _VERSION_INFO)
    version.slots.update(parts)
    version.payload = Seq(run.state, tuple, tuple(parts.values()))
    return version


def _modules(run: Run) -> Value:
    """Libraries look here for the classes of other libraries that they don't want to import."""
    if run.frame.module.users or run.frame.checked or run.nesting:
        return unknown_of(dict, why="depends on the machine")
    return Unknown(cls=_MODULES, why="the imported modules")


@member_of(_MODULES, "__getitem__")
def _imported(run: Run, arguments: Arguments) -> Value:
    module = _installed(run, arguments)
    if module is None:
        raise subscripts.key_error(run, NONE, arguments.args[-1])
    return module


@member_of(_MODULES, "get")
def _imported_or_default(run: Run, arguments: Arguments) -> Value:
    module, default = _installed(run, arguments), arguments.get(2) or NONE
    return default if module is None else join(module, default)


@member_of(_MODULES, "__contains__")
def _is_imported(run: Run, arguments: Arguments) -> Value:
    return Const(False) if _installed(run, arguments) is None else unknown_of(bool)


def _installed(run: Run, arguments: Arguments) -> Value | None:
    """The module that may be under a key of `sys.modules`; None if it isn't installed."""
    name, importer = string_of(arguments.get(1)), run.frame.module
    package = (name or "").partition(".")[0]
    if _is_absent(run, package) and run.assume(Assumption(f"{package} is not installed")):
        return None
    run.doubts += 1
    module = (
        module_files.load(run, name, importer) if name and package != importer.package else None
    )
    return module if type(module) is Module else Unknown(why="an imported module")


def _is_absent(run: Run, package: str) -> bool:
    """Whether a package that the library itself names is neither installed nor faked."""
    parsed = run.frame.module.parsed
    if not package.isidentifier() or package[0] == "_" or parsed is None:
        return False
    if run.checker is not None and "modules" in run.checker.text and "sys" in run.checker.text:
        return False
    nodes = nodes_in(body_nodes(run.frame.function.node)) if run.frame.function else []
    if any(last_name(node) in ("import_module", "__import__") for node in nodes):
        return False  # It gets here only if its import has succeeded.
    return not run.program.sources.find(package) and package in FileText(run.frame.module)


@model_table.function("sys.exit")
def _exit(run: Run, arguments: Arguments) -> Value:
    exit_with(run, arguments.get(0) or NONE)


model_table.attribute(_version_info, "sys.version_info")
model_table.attribute(Const(2**63 - 1), "sys.maxsize")
model_table.attribute(Const(sys.maxunicode), "sys.maxunicode")
model_table.attribute(_FLOAT_INFO, "sys.float_info")
model_table.function("sys.intern")(first_argument)
_FLOAT_INFO.published = True
for _name in ("max", "min", "epsilon", "dig", "mant_dig"):
    _FLOAT_INFO.slots[_name] = Const(getattr(sys.float_info, _name))
varying(str, "sys.platform", "sys.version", "sys.executable", "sys.prefix", "sys.byteorder")
varying(list, "sys.argv", "sys.path")
model_table.attribute(_modules, "sys.modules")

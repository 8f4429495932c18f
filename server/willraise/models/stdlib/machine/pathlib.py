"""`pathlib`. A path is a constant of a host class that has no way to touch the disk."""

from __future__ import annotations

import fnmatch
import os
import pathlib
from typing import Any

from willraise.models.declaring import giving, on_host, optional, undecided
from willraise.models.stdlib.machine import disk, opening
from willraise.models.stdlib.machine.os import changing, kind_test, listing
from willraise.models.toolkit import (
    Arguments,
    Builtin,
    Class,
    ClassMethod,
    Const,
    Property,
    Run,
    Seq,
    Value,
    calls,
    host,
    host_class,
    iteration,
    model_table,
    pythons,
    string_of,
    unknown_of,
)

_MAX_FOLDERS = 20
_PURE: Any = pathlib.PureWindowsPath if os.name == "nt" else pathlib.PurePosixPath
_PATH: Any = type("Path", (_PURE,), {"__module__": "pathlib", "__slots__": ()})
_CONCRETE: Any = type(type(pathlib.Path()).__name__, (_PATH,), {"__module__": "pathlib"})


def _construct(run: Run, cls: Class, arguments: Arguments) -> Value:
    kind = {_PATH: _CONCRETE, pathlib.PurePath: _PURE}.get(cls.host, cls.host)
    assert kind is not None
    return on_host(run, kind, arguments, kind)


@model_table.method(_PATH, "open")
def _open(run: Run, arguments: Arguments) -> Value:
    return opening.open_file(run, arguments)


@model_table.method(_PATH, "read_text")
def _read_text(run: Run, arguments: Arguments) -> Value:
    options = {"encoding": optional(arguments, 1, "encoding")}
    file = opening.open_file(run, Arguments(arguments.args[:1], options))
    text = calls.invoke_method(run, file, "read")
    return text if type(text) is Const else unknown_of(str, text.deps, "a file's text")


@model_table.method(_PATH, "read_bytes")
def _read_bytes(run: Run, arguments: Arguments) -> Value:
    file = opening.open_file(run, Arguments([*arguments.args[:1], Const("rb")]))
    return calls.invoke_method(run, file, "read")


@model_table.method(_PATH, "iterdir", "glob")
def _entries(run: Run, arguments: Arguments) -> Value:
    folder = arguments.get(0)
    pattern = string_of(optional(arguments, 1, "pattern", Const("*")))
    if type(folder) is not Const or not pattern or "/" in pattern or pattern.count("*") > 3:
        return undecided(run, arguments)
    found = listing(run, folder, folder.value.joinpath)
    if type(found) is not Seq or "**" in pattern or len(arguments.values()) > 2:
        return undecided(run, arguments)
    if not all(type(item) is Const for item in found.items):
        return undecided(run, arguments)
    items = [i for i in found.items if type(i) is Const and fnmatch.fnmatch(i.value.name, pattern)]
    result = iteration.iterator(run, items)
    result.shuffled = len(items) > 1
    return result


@model_table.method(_PATH, "rglob")
def _descendants(run: Run, arguments: Arguments) -> Value:
    pattern = string_of(arguments.get(1, "pattern"))
    if len(arguments.values()) != 2 or not pattern or "/" in pattern or pattern.count("*") > 1:
        return undecided(run, arguments)
    folders, items = [arguments.args[0]], []
    for folder in folders:
        found = listing(run, folder, folder.value.joinpath) if type(folder) is Const else None
        if type(found) is not Seq or len(folders) > _MAX_FOLDERS:
            return undecided(run, arguments)
        for item in found.items:
            place = disk.locate(run, item)
            if place is None or type(item) is not Const:
                return undecided(run, arguments)
            folders += [item] if place.kind == "dir" else []
            items += [item] if fnmatch.fnmatch(item.value.name, pattern) else []
    result = iteration.iterator(run, items)
    result.shuffled = len(items) > 1
    return result


@model_table.method(_PATH, "expanduser")
def _expanduser(run: Run, arguments: Arguments) -> Value:
    text = disk.text_of(arguments.get(0))
    if text is None or text.startswith("~"):
        return undecided(run, arguments, _CONCRETE)
    return arguments.args[0]


@model_table.method(_PATH, "resolve", "absolute")
def _resolve(run: Run, arguments: Arguments) -> Value:
    place = disk.locate(run, arguments.get(0))
    if place is None or place.kind is None:
        return undecided(run, arguments, _CONCRETE)
    return Const(_CONCRETE(place.path), place.deps)


def _by_suffix(name: str) -> None:
    """From Python 3.14 on, a dot at the end of a name is a suffix."""
    member = vars(pathlib.PurePath).get(name) or getattr(pathlib.PurePath, name)

    def model(run: Run, arguments: Arguments) -> Value:
        if (disk.text_of(arguments.get(0)) or "").endswith(".") and not pythons.is_hosts(run):
            return undecided(run, arguments)
        return on_host(run, getattr(member, "fget", member), arguments)

    builtin = Builtin(f"pathlib.PurePath.{name}", model, method=True)
    model_table.METHODS[pathlib.PurePath, name] = builtin if callable(member) else Property(builtin)


for _name in ("stem", "suffix", "suffixes", "with_stem", "with_suffix"):
    _by_suffix(_name)
_KINDS = (pathlib.PurePath, pathlib.PurePosixPath, pathlib.PureWindowsPath, _PATH, _CONCRETE)
host.IMMUTABLE.update(_KINDS)
for _kind in _KINDS:
    host_class(_kind).construct = _construct
    model_table.attribute(host_class(_kind), f"pathlib.{_kind.__name__}")
# The methods that aren't modelled, and those of newer Pythons, are unknown and not absent.
host_class(pathlib.PurePath).foreign = True
host_class(pathlib.PurePath).lacks = frozenset(
    name for name in vars(str) if name[0] != "_" and not hasattr(pathlib.Path, name)
)
model_table.method(_PATH, "exists")(kind_test("file", "dir"))
model_table.method(_PATH, "is_file")(kind_test("file"))
model_table.method(_PATH, "is_dir")(kind_test("dir"))
model_table.method(_PATH, "write_text", "write_bytes", "touch", "mkdir", "unlink", "rename")(
    changing
)
model_table.method(pathlib.PurePath, "match", "full_match")(giving(bool))
for _name in ("cwd", "home"):
    model_table.METHODS[_PATH, _name] = ClassMethod(Builtin(f"Path.{_name}", giving(_CONCRETE)))

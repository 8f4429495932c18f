"""`os`, `os.path` and `glob`."""

from __future__ import annotations

import fnmatch
import os
import types
from collections.abc import Callable

from willraise.models.declaring import giving, opaque, pure, silent_exit, undecided, varying
from willraise.models.stdlib.machine import disk
from willraise.models.toolkit import (
    Arguments,
    Class,
    Const,
    Maybe,
    Model,
    Run,
    Seq,
    Unknown,
    Value,
    attributes,
    containers,
    host_class,
    model_class,
    model_table,
    module_files,
    string_of,
    unknown_of,
)

PATH_LIKE = model_class("os.PathLike", {"register": Maybe(Unknown())}, complete=True)

_PATH_MODULES = ("os.path", "posixpath")


def kind_test(*kinds: str) -> Model:
    """A model of a function that tells whether one of these kinds of thing is at a path."""

    def model(run: Run, arguments: Arguments) -> Value:
        place = disk.locate(run, next(iter(arguments.values()), None))
        if place is None:
            return unknown_of(bool, arguments.deps, "depends on the disk")
        return Const(place.kind in kinds, place.deps)

    return model


def changing(run: Run, arguments: Arguments) -> Value:
    """A model of a function that changes what is at the paths that it is given."""
    for value in arguments.values():
        disk.note_written(run, value)
    return undecided(run, arguments)


def listing(run: Run, folder: Value | None, entry: Callable[[str], object]) -> Value | None:
    """A list with an entry for each name in a known folder, in no certain order."""
    place = disk.locate(run, folder)
    names = disk.names_in(run, place) if place else None
    if place is None or names is None:
        return None
    result = containers.make_list(run, (Const(entry(n), place.deps) for n in names), place.deps)
    result.shuffled = len(names) > 1
    return result


@model_table.function("os.listdir")
def _listdir(run: Run, arguments: Arguments) -> Value:
    return listing(run, arguments.get(0, "path"), str) or undecided(run, arguments, list)


@model_table.function("glob.glob")
def _glob(run: Run, arguments: Arguments) -> Value:
    """Only a wildcard in the last part of the path is followed."""
    pattern = arguments.get(0, "pathname")
    folder, last = os.path.split(string_of(pattern) or "")
    is_simple = not set(folder) & set("*?[") and last.count("*") < 3 and "**" not in last
    if pattern is None or not last or not is_simple or len(arguments.values()) > 1:
        return undecided(run, arguments, list)
    found = listing(run, Const(folder, pattern.deps), str)
    names = [string_of(item) for item in found.items] if type(found) is Seq else [None]
    if found is None or None in names:
        return undecided(run, arguments, list)
    visible = [name for name in names if name and (name[0] != "." or last[0] == ".")]
    paths = [Const(os.path.join(folder, n), found.deps) for n in fnmatch.filter(visible, last)]
    result = containers.make_list(run, paths, found.deps)
    result.shuffled = len(paths) > 1
    return result


@model_table.function("os._exit", "os.abort", "os.execv", "os.execve", "os.execvp", "os.execvpe")
def _leave(run: Run, arguments: Arguments) -> Value:
    raised = silent_exit(run)
    raised.remote = True
    raise raised


def _expanding(mark: str) -> Model:
    def model(run: Run, arguments: Arguments) -> Value:
        text = disk.text_of(arguments.get(0, "path"))
        if text is None or mark in text:
            return undecided(run, arguments, str if text else None)
        return Const(text, arguments.deps)

    return model


def _absolute(run: Run, arguments: Arguments) -> Value:
    path = arguments.get(0, "path")
    text = disk.text_of(path)
    if text is not None and os.path.isabs(text):
        return Const(os.path.normpath(text), arguments.deps)
    place = disk.locate(run, path)
    if place is None:
        return undecided(run, arguments, str if text else None)
    return Const(str(place.path), place.deps)


def _joined(run: Run, arguments: Arguments) -> Value:
    is_text = any(string_of(value) is not None for value in arguments.args)
    return pure(os.path.join, str if is_text else None)(run, arguments)


def _has_fspath(run: Run, cls: Class) -> bool | None:
    found = attributes.member(run, cls, "__fspath__")
    return None if type(found) is Maybe else found is not None


def _in_path_modules(model: Model, *names: str) -> None:
    model_table.function(*(f"{module}.{name}" for module in _PATH_MODULES for name in names))(model)


PATH_LIKE.abstract = True
PATH_LIKE.recognises = _has_fspath
model_table.attribute(PATH_LIKE, "os.PathLike")
model_table.attribute(host_class(OSError), "os.error")
model_table.attribute(lambda run: module_files.load(run, "posixpath"), "os.path")
model_table.function("os.fspath")(pure(os.fspath))
model_table.function("os.getcwd")(giving(str))
model_table.function("os.getpid")(giving(int))
for _name in ("mkdir", "makedirs", "remove", "unlink", "rmdir", "rename", "replace", "symlink"):
    model_table.function(f"os.{_name}")(changing)
for _name in ("sep", "pathsep", "linesep", "curdir", "pardir", "extsep", "devnull"):
    _names = (f"{module}.{_name}" for module in ("os", *_PATH_MODULES))
    model_table.attribute(Const(getattr(os, _name)), *_names)
varying(str, "os.name")

for _name in ("basename", "dirname", "split", "splitext", "splitdrive", "normpath", "isabs"):
    _in_path_modules(pure(getattr(os.path, _name)), _name)
_in_path_modules(_joined, "join")
_in_path_modules(_absolute, "abspath")
_in_path_modules(_expanding("~"), "expanduser")
_in_path_modules(_expanding("$"), "expandvars")
_in_path_modules(kind_test("file", "dir"), "exists", "lexists")
_in_path_modules(kind_test("file"), "isfile")
_in_path_modules(kind_test("dir"), "isdir")
for _module in _PATH_MODULES:
    opaque(_module, os.path.__all__)
opaque("os", (name for name in os.__all__ if not isinstance(getattr(os, name), types.ModuleType)))

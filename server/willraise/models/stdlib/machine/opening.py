"""`open`, and the files that it gives."""

from __future__ import annotations

from willraise.models.declaring import (
    first_argument,
    member_of,
    nothing,
    optional,
    slot_of,
    undecided,
)
from willraise.models.stdlib.machine import disk
from willraise.models.toolkit import (
    NONE,
    Arguments,
    Const,
    Instance,
    Run,
    Value,
    error,
    handlers,
    is_none,
    model_class,
    model_table,
    string_of,
    unknown_of,
)

_FILE = model_class("io.IOBase")
_FILE.is_stand_in = True


@model_table.function("builtins.open", "io.open")
def open_file(run: Run, arguments: Arguments) -> Value:
    """`open(...)`. A file that isn't there is no finding, since the program may make it."""
    path, given = arguments.get(0, "file"), optional(arguments, 1, "mode", Const("r"))
    mode = string_of(given)
    if mode is not None and (problem := _mode_problem(mode)):
        raise error(run, ValueError, problem, given.deps)
    if mode is None or not set(mode) <= set("rbt"):
        disk.note_written(run, path)
        return undecided(run, arguments)
    encoding = optional(arguments, 3, "encoding")
    is_utf8 = is_none(encoding) or (string_of(encoding) or "").lower() in ("utf-8", "utf8")
    place = disk.locate(run, path) if is_utf8 else None
    content = disk.content(run, place, "b" in mode) if place and place.kind == "file" else None
    if content is None:
        return undecided(run, arguments)
    file = Instance(run.state, _FILE)
    file.slots.update({"unread": content, handlers.CATCHES: NONE})
    return file


@member_of(_FILE, "read")
def _read(run: Run, arguments: Arguments) -> Value:
    file = arguments.args[0]
    content = slot_of(file, "unread")
    if type(content) is not Const or len(arguments.values()) > 1 or type(file) is not Instance:
        return _move(run, arguments)
    run.state.write(file, "unread", unknown_of(type(content.value)))
    return content


@member_of(_FILE, "readline", "readlines", "seek", "__iter__", "__next__")
def _move(run: Run, arguments: Arguments) -> Value:
    result = undecided(run, arguments)
    if type(arguments.args[0]) is Instance:
        run.state.write(arguments.args[0], "unread", undecided(run, arguments))
    return result


def _mode_problem(mode: str) -> str | None:
    letters = set(mode)
    if not letters <= set("rwxabt+U") or len(letters) < len(mode):
        return f"invalid mode: {mode!r}"
    if letters >= set("bt"):
        return "can't have text and binary mode at once"
    if len(letters & set("rwxa")) > 1:
        return "must have exactly one of create/read/write/append mode"
    return None


member_of(_FILE, "__enter__")(first_argument)
member_of(_FILE, "__exit__", "close")(nothing)

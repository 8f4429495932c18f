"""Tells which commands lead to code that can be read: by a route, or in the user's project."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from willraise.base.machines import Machine
from willraise.catalog import Catalog
from willraise.catalog.routes import Route
from willraise.launch.commands import Command, Word
from willraise.launch.mapped import UNKNOWN
from willraise.models.stdlib.machine.disk import Mounts
from willraise.sources import ModuleFile, Sources

_LONGEST_HEAD = 8
_PYTHON = re.compile(r"python[\d.]*(?:\.exe)?")
_INTERPRETER_SWITCHES = re.compile(r"-[uBEIsSbqP]+|-[WX].+")
_HELP = re.compile(r"-h|--help(?:=.*)?|--version")


@dataclass(frozen=True, slots=True)
class Target:
    """A command, and where it leads."""

    command: Command
    name: str
    """Such as `vllm serve`."""
    head: tuple[Word, ...]
    """The words before the arguments."""
    arguments: tuple[Word, ...]
    leads_to: Route | ModuleFile
    folders: tuple[Path, ...]
    """Where its relative paths are looked up."""
    starts: tuple[Path, ...]
    """Where its file may be started from."""
    machine: Machine
    mounts: Mounts | None


def target_of(command: Command, path: Path, catalog: Catalog, sources: Sources) -> Target | None:
    """None for a command that nothing is known of, or that only asks for help."""
    head, rest = _program(command.words)
    if command.handled or any(_HELP.fullmatch(word.text) for word in rest):
        return None
    starts = () if command.container else (path.parent, sources.root)
    joined = (Path(os.path.normpath(start / (command.directory or ""))) for start in starts)
    folders = () if command.directory is None else tuple(dict.fromkeys(joined))
    mounts = _mounts(command, (path.parent, sources.root)) if command.container else None
    texts = (head, *(word.text for word in rest))

    def target(name: str, arguments: tuple[Word, ...], leads_to: Route | ModuleFile) -> Target:
        before = command.words[: len(command.words) - len(arguments)]
        machine = catalog.machine_for(command.gpus)
        return Target(command, name, before, arguments, leads_to, folders, starts, machine, mounts)

    for count in range(min(len(texts), _LONGEST_HEAD), 0, -1):
        if route := catalog.routes.commands.get(texts[:count]):
            return target(" ".join(texts[:count]), rest[count - 1 :], route)
    if command.supposing and "." in head and (route := catalog.route_to(head)):
        return target(head, rest, route)
    if head != "python" or not rest or UNKNOWN in command.words[0].text:
        return None
    count = 2 if texts[1] == "-m" and len(rest) > 1 else 1
    script = _script(texts[count], count == 2, folders, sources)
    return target(" ".join(texts[: count + 1]), rest[count:], script) if script else None


def _mounts(command: Command, starts: tuple[Path, ...]) -> Mounts:
    return tuple(
        (target, tuple(dict.fromkeys(start / host for start in starts if host)))
        for target, host in sorted(command.mounts, reverse=True)
    )


def _program(words: tuple[Word, ...]) -> tuple[str, tuple[Word, ...]]:
    """The program's plain name, and its arguments without an interpreter's own options."""
    name, rest = words[0].text.rpartition("/")[2], words[1:]
    if not _PYTHON.fullmatch(name) and name != UNKNOWN:
        return name, rest
    while rest and (_INTERPRETER_SWITCHES.fullmatch(rest[0].text) or rest[0].text in ("-W", "-X")):
        rest = rest[2 if rest[0].text in ("-W", "-X") else 1 :]
    return "python", rest


def _script(
    name: str, is_module: bool, folders: tuple[Path, ...], sources: Sources
) -> ModuleFile | None:
    stem = name.replace(".", "/")
    relative = (f"{stem}.py", f"{stem}/__main__.py") if is_module else (name,)
    if UNKNOWN in name or not relative[0].endswith(".py") or len(name) > 1000:
        return None
    for folder in folders:
        for path in (Path(os.path.normpath(folder / each)) for each in relative):
            if path.is_relative_to(sources.root) and sources.files.kind(path) == "file":
                file = sources.identify(path)
                return file if file.first_party else None
    return None

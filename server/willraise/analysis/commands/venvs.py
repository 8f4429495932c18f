"""Finds the Python environment that a command names, if it is on this disk."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from enum import Enum, auto
from pathlib import Path

from willraise.analysis.commands.targets import Target
from willraise.launch.commands import Command, Venv, Word
from willraise.launch.mapped import UNKNOWN
from willraise.launch.shell.venvs import path_text
from willraise.sources import Sources

_SYSTEM_FOLDERS = frozenset(
    {"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin"}
)
_INHERITED_PATH = re.compile(r"\$+[{(]?PATH\b")
_CONDA_HOMES = ("miniconda3", "anaconda3", "miniforge3", "mambaforge", "micromamba", ".conda")


class Unnamed(Enum):
    USUAL = auto()
    """The environment that the project is checked against, or an image's own."""
    ELSEWHERE = auto()
    """Another one, which can't be found."""


def prefix_of(target: Target, library: str | None, sources: Sources) -> Path | Unnamed:
    """The folder of the environment that the command's program comes from."""
    command = target.command
    if library and _may_shadow(target, library, sources):
        return Unnamed.ELSEWHERE
    folder, program = posixpath.split(path_text(command.words[0]))
    folders = [folder] if folder else list(_before_inherited_path(command))
    if command.container is not None:
        is_usual = _SYSTEM_FOLDERS.issuperset(folders) and (folder or command.venv is None)
        return Unnamed.USUAL if is_usual else Unnamed.ELSEWHERE
    for each in folders:
        found = _folder(each, target.folders, sources)
        if found is None:
            return Unnamed.ELSEWHERE
        if folder or program in (sources.files.list(found) or ()):
            return found.parent
    if command.venv is None:
        return Unnamed.ELSEWHERE if _is_other_python(program, sources) else Unnamed.USUAL
    prefix = _of_venv(command.venv, target, sources)
    named = prefix and sources.with_environment(prefix)
    return (
        prefix if prefix and named and not _is_other_python(program, named) else Unnamed.ELSEWHERE
    )


def _is_other_python(program: str, sources: Sources) -> bool:
    """Whether a name such as `python3.9` is not that of the environment's interpreter."""
    numbered = re.fullmatch(r"python(\d\.\d+)", program)
    major, minor = sources.environment.python_version
    return numbered is not None and numbered[1] != f"{major}.{minor}"


def _before_inherited_path(command: Command) -> Iterator[str]:
    """The folders that the file has put in front of the search path."""
    path = command.environment.get("PATH")
    position = 0
    for entry in path_text(path).split(":") if path else ():
        if path and entry == UNKNOWN and not path.many and _names_inherited(path, position):
            return
        yield entry or "."
        position += len(entry) + 1


def _names_inherited(path: Word, position: int) -> bool:
    origin = path.content.origins[position]
    return _INHERITED_PATH.match(origin.file.text, origin.start, origin.end) is not None


def _may_shadow(target: Target, library: str, sources: Sources) -> bool:
    """Whether `PYTHONPATH` may lead to another copy of the library."""
    word = target.command.environment.get("PYTHONPATH")
    found = sources.find(library)
    for entry in path_text(word).split(":") if word else ():
        folder = None if target.command.container else _folder(entry, target.folders, sources)
        if folder is None and re.search(rf"(?i)-packages|(?<![a-z]){library}(?![a-z])", entry):
            return True
        if folder and sources.files.kind(folder / library / "__init__.py"):
            return found is None or folder / library not in found.folders
    return False


def _of_venv(venv: Venv, target: Target, sources: Sources) -> Path | None:
    if venv.prefix is not None:
        return _folder(venv.prefix, target.starts, sources)
    if venv.name is None:
        return None
    prefixes = (sources.environment.prefix, *_conda_prefixes(venv.name, sources))
    named = (p for p in prefixes if p.name == venv.name or (venv.name == "base" and _is_base(p)))
    found = {Path(os.path.realpath(p)): p for p in named if sources.files.kind(p / "conda-meta")}
    # Several installations of conda may each have one of that name.
    return next(iter(found.values())) if len(found) == 1 else None


def _conda_prefixes(name: str, sources: Sources) -> Iterator[Path]:
    home = Path(os.path.expanduser("~"))
    listed = sources.files.read_text(home / ".conda" / "environments.txt") or ""
    yield from (Path(line) for line in listed.splitlines() if os.path.isabs(line))
    own = sources.environment.prefix
    roots = [own if _is_base(own) else own.parent.parent, *(home / each for each in _CONDA_HOMES)]
    roots += (Path(v) for n in ("CONDA_ROOT", "MAMBA_ROOT_PREFIX") if (v := os.environ.get(n)))
    yield from (root if name == "base" else root / "envs" / name for root in roots)


def _is_base(prefix: Path) -> bool:
    return prefix.parent.name != "envs"


def _folder(written: str, starts: tuple[Path, ...], sources: Sources) -> Path | None:
    if UNKNOWN in written:
        return None
    written = os.path.expanduser(written)
    starts = (sources.root,) if os.path.isabs(written) else starts
    paths = (Path(os.path.normpath(start / written)) for start in starts)
    return next((path for path in paths if sources.files.kind(path) == "dir"), None)

"""Finds the file that `source` names, and says what code that isn't read may change."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from willraise.base.text import Text
from willraise.launch.mapped import UNKNOWN
from willraise.launch.shell.state import ShellState
from willraise.sources import Files

MAX_SOURCED_LENGTH = 200_000
SEARCH_PATHS = ("PATH", "PYTHONPATH")

_LOGIN_FILES = ("~/.bash", "~/.zsh", "~/.zprofile", "~/.profile", "/etc/profile")
"""The usual environment is the one that these leave."""
_WRITES_ANY = re.compile(r"\b(?:eval|source)\b|(?<!\S)(?:\.|-n)\s")
_NAME = re.compile(r"[A-Za-z_]\w*")


class Sourced(NamedTuple):
    file: Text
    is_certain: bool
    """False if only its choice of a Python environment is to be believed."""


def find_sourced(
    written: str, directory: str | None, document: Path, root: Path, files: Files
) -> Sourced | None:
    """An unknown folder, as in `$HERE/env.sh`, is most often the script's own."""
    is_beside = written.startswith(f"{UNKNOWN}/")
    name, directory = (written[2:], ".") if is_beside else (written, directory)
    if written.startswith(_LOGIN_FILES) or UNKNOWN in name:
        return None
    name = os.path.expanduser(name)
    if directory is None and not os.path.isabs(name):
        return None
    starts = (document.parent, root)
    paths = {Path(os.path.normpath(start / (directory or "") / name)): None for start in starts}
    found = [path for path in paths if files.kind(path) == "file"]
    text = files.read_text(found[0]) if found else None
    if text is None or len(text) > MAX_SOURCED_LENGTH:
        return None
    # What lies outside the project is another file on the machine that runs the script.
    is_certain = not is_beside and len(found) == 1 and found[0].is_relative_to(root)
    return Sourced(Text(found[0], text), is_certain)


def forget_what_functions_write(sources: Iterable[str], state: ShellState) -> None:
    """For a command whose name is unknown, and may be that of any function."""
    for source in sources:
        if _WRITES_ANY.search(source):
            state.forget_all()
            return
        for name in _NAME.findall(re.sub(r"\$\{?\w++(?!:?=)", "", source)):
            state.forget(name)


def forget_what_sourced_code_writes(program: str, state: ShellState) -> None:
    """Any command may be a function that fills in empty variables. `set_up` surely is one."""
    if program == "echo" or not _NAME.fullmatch(program.replace("::", "_")):
        return
    is_function = re.search(r"_|::|[a-z][A-Z]", program) is not None
    for name, variable in list(state.variables.items()):
        if is_function or not any(element.text for element in variable.elements):
            state.forget(name)

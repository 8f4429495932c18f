"""Tells which Python environment a command switches to, or runs another command in."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from willraise.launch.commands import Command, Venv, Word
from willraise.launch.mapped import UNKNOWN
from willraise.launch.shell.state import ShellState, change_directory

CONDAS = ("conda", "mamba", "micromamba")

_HOME = re.compile(r"~|\$HOME|\$\{HOME\}")
_SWITCHES = frozenset(
    {"pyenv activate", "pyenv shell", "pyenv local", "spack load", "spack env"}
    | {"module load", "module add", "module swap", "module switch", "module restore"}
)
_OTHER_UV_ENVIRONMENT = frozenset(
    {"-w", "-p", "--python", "--isolated", "--no-project", "--project", "--directory", "--script"}
)
_OTHER_UV_VARIABLES = ("UV_PYTHON", "UV_PROJECT", "UV_ISOLATED", "UV_WORKING_DIR")

Options = list[tuple[str, Word | None]]


def path_text(word: Word) -> str:
    """A word's text, with `~` for the unknown parts that stand for the home folder."""
    pairs = zip(word.text, word.content.origins, strict=True)
    return "".join(
        "~" if text == UNKNOWN and _HOME.fullmatch(at.file.text, at.start, at.end) else text
        for text, at in pairs
    )


def switch(words: Sequence[Word], state: ShellState) -> bool:
    """Applies a command such as `conda activate NAME`. False if it is no such command."""
    program = posixpath.basename(words[0].text)
    operands = [path_text(word) for word in words[1:4] if not word.text.startswith("-")]
    first, *rest = operands or [""]
    folder, script = posixpath.split(first)
    venv: Venv | None
    if (program in CONDAS and first == "activate") or (
        program in ("source", ".") and script == "activate" and (rest or not folder)
    ):
        venv = _in_conda(rest[0] if rest else "base", state.directory)
    elif program in ("source", ".") and script == "activate":
        venv = _at(f"{folder}/..", state.directory)
    elif program == "deactivate":
        venv = None if state.venv else Venv()
    elif program in CONDAS and first == "deactivate":
        venv = Venv()
    elif program in ("workon", "ml") or f"{program} {first}" in _SWITCHES:
        # A compiler's module leaves the Python that was activated by name in front.
        venv = state.venv if state.venv and program in ("module", "ml") else Venv()
    else:
        return False
    state.venv = venv
    state.variables.pop("PATH", None)
    return True


def of_runner(name: str, options: Options, command: Command) -> Venv | None:
    """The environment that a wrapper such as `conda run` is told to use, if any."""
    directory, variables = command.directory, command.environment
    for option, value in options:
        text = path_text(value) if value else UNKNOWN
        if name.partition(" ")[0] in CONDAS and option in ("-n", "--name"):
            return _in_conda(text, directory)
        if name.partition(" ")[0] in CONDAS and option in ("-p", "--prefix"):
            return _at(text, directory)
        if name == "uv run" and (option in _OTHER_UV_ENVIRONMENT or option.startswith("--with")):
            return Venv()
        if name == "pixi run" and option in ("-e", "--environment", "--manifest-path"):
            return Venv()
        if name in ("poetry run", "pdm run") and option in ("-C", "-P", "-p", "--venv"):
            return Venv()
    if name == "uv run" and (prefix := variables.get("UV_PROJECT_ENVIRONMENT")):
        return _at(path_text(prefix), directory)
    if name == "uv run" and any(map(variables.get, _OTHER_UV_VARIABLES)):
        return Venv()
    return Venv() if name in ("uvx", "uv tool run", "pipx run") else None


def _in_conda(name: str, directory: str | None) -> Venv:
    return _at(name, directory) if "/" in name or UNKNOWN in name else Venv(name=name)


def _at(folder: str, directory: str | None) -> Venv:
    return Venv(change_directory("." if folder.startswith("~/") else directory, folder))

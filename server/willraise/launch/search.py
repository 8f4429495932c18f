"""Finds launch commands in shell text, container files, Markdown and argv lists."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from willraise.base.documents import Document, Language
from willraise.base.errors import WillraiseError
from willraise.base.text import Text
from willraise.launch.commands import Command, Images, Venv
from willraise.launch.formats.dockerfile import read_dockerfile
from willraise.launch.formats.markdown import read_markdown
from willraise.launch.installs import Installs
from willraise.launch.mapped import Mapped, Stretch
from willraise.launch.shell.scripts import Shell
from willraise.sources import Files

MAX_DOCUMENT_LENGTH = 1_000_000

_PROBE = "next-command"


@dataclass(frozen=True, slots=True)
class Reading:
    """The commands that a document starts, once for each set of arguments that they can get."""

    commands: list[Command]
    skipped: Sequence[str] = ()
    """A line for each part that could not be read."""
    function_bodies: Sequence[Stretch] = ()
    runs_other_code: bool = False
    """Whether code that is not in the document runs among its variables."""


def read_commands(document: Document, images: Images, files: Files) -> Reading:
    """`files` has the files that the document builds on."""
    if len(document.text) > MAX_DOCUMENT_LENGTH:
        raise WillraiseError(
            f"{document.path} is too long to search for commands"
            f" (the limit is {MAX_DOCUMENT_LENGTH:,} characters)"
        )
    file, shell = Text(document.path, document.text), Shell(images)
    match document.language:
        case Language.SHELL:
            shell.run_script(Mapped.of_file(file), is_zsh=document.path.suffix == ".zsh")
        case Language.DOCKERFILE:
            read_dockerfile(file, shell)
        case Language.MARKDOWN:
            read_markdown(file, shell)
        case Language.YAML:
            # PyYAML takes a while to import.
            from willraise.launch.formats.manifests import read_manifests

            read_manifests(file, shell, files)
    return Reading(shell.commands, shell.skipped, shell.function_bodies, shell.runs_other_code)


@lru_cache(maxsize=32)
def after_sourcing(path: Path, text: str, directory: str | None) -> Command:
    """A command that follows a script's last line, and so has what the script sets up."""
    start = '"$unknown"' if directory is None else shlex.quote(directory)
    shell = Shell({})
    shell.run_script(Mapped.of_file(Text(path, f"cd {start}\n{text}\n\n{_PROBE}\n")))
    probe = next((each for each in shell.commands if each.texts == (_PROBE,)), None)
    if probe is None:
        # The script has returned early.
        installs = shell.installs.get(None, Installs())
        pins = dict.fromkeys(installs.versions)
        return Command((), pins=pins, preparations=installs.preparations, venv=shell.venv)
    # A function that activates an environment may be called later.
    return probe if probe.venv == shell.venv else replace(probe, venv=Venv())


def started_commands(command: Command, images: Images) -> list[Command]:
    """What an argv starts, looking through wrappers and `sh -c`."""
    shell = Shell(images)
    shell.run_command(command)
    return [replace(each, call=command.call) for each in shell.commands]

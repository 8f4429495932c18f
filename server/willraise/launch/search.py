"""Finds launch commands in shell text, container files, Markdown and argv lists."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from willraise.base.documents import Document, Language, is_notebook
from willraise.base.errors import WillraiseError
from willraise.base.text import Text
from willraise.launch.commands import Command, Container, FlagList, Pair, Word
from willraise.launch.formats.dockerfile import read_dockerfile
from willraise.launch.formats.pages import looks_like_yaml, read_page, read_text
from willraise.launch.mapped import Mapped, Stretch
from willraise.launch.shell.collector import Setting, Shell
from willraise.launch.suppositions import with_added_words

MAX_DOCUMENT_LENGTH = 1_000_000

_DEFAULT = re.compile(r"\$\{\w+:?[-=][^}]")
_HAS_DEFAULTS = "the script's variables have their defaults"


@dataclass(frozen=True, slots=True)
class Reading:
    """The commands that a document starts, once for each set of arguments that they can get."""

    commands: list[Command]
    skipped: Sequence[str] = ()
    """A line for each part that could not be read."""
    function_bodies: Sequence[Stretch] = ()
    runs_other_code: bool = False
    """Whether code that is not in the document runs among its variables."""
    lists: Sequence[FlagList] = ()
    tables: Sequence[Sequence[Pair]] = ()


def read_commands(document: Document, setting: Setting) -> Reading:
    """Those of a document in any language but Python."""
    if len(document.text) > MAX_DOCUMENT_LENGTH:
        raise WillraiseError(
            f"{document.path} is too long to search for commands"
            f" (the limit is {MAX_DOCUMENT_LENGTH:,} characters)"
        )
    shell = _read(document, Shell(setting))
    if _DEFAULT.search(document.text):
        known = {(each.texts, each.span) for each in shell.commands}
        others = _read(document, Shell(setting, takes_defaults=True)).commands
        new = (each for each in others if (each.texts, each.span) not in known)
        shell.commands += (each.supposed(_HAS_DEFAULTS) for each in new)
    return reading_of(shell)


def reading_of(shell: Shell) -> Reading:
    """What a shell has collected."""
    commands = [*shell.commands, *filter(None, map(with_added_words, shell.commands))]
    return Reading(
        commands,
        shell.skipped,
        shell.function_bodies,
        shell.runs_other_code,
        shell.lists,
        shell.tables,
    )


def read_string(text: Mapped, shell: Shell, *, is_guess: bool) -> None:
    """Adds the commands that a docstring or another text shows."""
    read_text(text, shell, partial(_read_yaml, shell), is_guess=is_guess)


def _read(document: Document, shell: Shell) -> Shell:
    file = Text(document.path, document.text)
    match document.language:
        case Language.SHELL:
            is_zsh = document.path.suffix == ".zsh"
            path = None if is_notebook(document.path) else document.path
            shell.run_script(Mapped.of_file(file), is_zsh=is_zsh, path=path)
        case Language.DOCKERFILE:
            read_dockerfile(file, shell)
        case Language.MARKDOWN | Language.RESTRUCTURED_TEXT:
            is_markdown = document.language is Language.MARKDOWN
            read_page(file, is_markdown, shell, partial(_read_yaml, shell))
        case Language.YAML:
            # PyYAML takes a while to import.
            from willraise.launch.formats.manifests import read_manifests

            read_manifests(file, shell)
    for text in {each.origins[0]: each for each in shell.texts}.values():
        _read_here_document(text, shell)
    return shell


def _read_here_document(text: Mapped, shell: Shell) -> None:
    """It may be a manifest, a script, a list of flags or a message, for any machine."""
    with shell.setting(container=Container()):
        if looks_like_yaml(text.text):
            _read_yaml(shell, text)
        elif text.text.lstrip().startswith("--"):
            shell.note_list("", (Word(text, text.extent().span),))
        elif "--" in text.text:
            read_string(text, shell, is_guess=True)


def _read_yaml(shell: Shell, text: Mapped) -> None:
    from willraise.launch.formats.manifests import read_embedded

    read_embedded(shell, text)

"""The commands in the shell blocks of a Markdown page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from willraise.base import fences
from willraise.base.text import Text
from willraise.launch.commands import Command
from willraise.launch.mapped import UNKNOWN, Mapped
from willraise.launch.placeholders import without_placeholders
from willraise.launch.shell.scripts import Shell

_LANGUAGES = frozenset(
    {"", "sh", "bash", "shell", "zsh", "console", "shell-session", "shellscript"}
)
_PROMPT = re.compile(r"[ \t]*(?:\([\w.-]+\) )?(?:[\w.-]+@[\w.-]+:[^$#\s]*[$#]|\$) ")
_PLACEHOLDER = re.compile(
    r"(?<!<)<[A-Za-z][^<>\n]{0,80}(?<! )>|\.\.\.+|…"
    r"|(?<!\S)\[(?:-|[A-Za-z_][\w .-]*\])[^\]\n]{0,120}\]?(?!\S)"
)


def read_markdown(file: Text, shell: Shell) -> None:
    for language, lines in _blocks(file):
        first = len(shell.commands)
        script = _without_prompts(lines).substitute(_PLACEHOLDER, UNKNOWN)
        shell.run_script(script, is_zsh=language.lower() == "zsh")
        shell.commands[first:] = [
            replace(command, words=tuple(without_placeholders(command.words)))
            for command in shell.commands[first:]
            if language or not _may_be_prose(command)
        ]


def _may_be_prose(command: Command) -> bool:
    """An unmarked block may hold a sentence that starts with a program's name."""
    return len(command.words) > 2 and not any(word.text.startswith("--") for word in command.words)


def _blocks(file: Text) -> Iterator[tuple[str, list[Mapped]]]:
    bounds = [*file.starts, len(file.text)]
    lines = [file.text[start:end] for start, end in pairwise(bounds)]
    for block in fences.code_blocks(lines):
        if block.language.lower() not in _LANGUAGES or block.closing == len(lines):
            continue
        content = []
        for index in block.content:
            margin = min(len(block.margin), len(lines[index]) - len(lines[index].lstrip(" \t>")))
            content.append(Mapped.of_file(file, bounds[index] + margin, bounds[index + 1]))
        if content:
            yield block.language, content


def _without_prompts(lines: list[Mapped]) -> Mapped:
    """In a transcript, only the lines after a prompt are commands."""
    if not any(_PROMPT.match(line.text) for line in lines):
        return Mapped.join(lines)
    kept: list[Mapped] = []
    continues, quotes = False, 0
    for line in lines:
        prompt = _PROMPT.match(line.text)
        if not prompt and not continues:
            continue
        kept.append(line[prompt.end() if prompt else 2 * line.text.startswith("> ") :])
        quotes = line.text.count("'") + (0 if prompt else quotes)
        continues = line.text.endswith("\\\n") or quotes % 2 == 1
    return Mapped.join(kept)

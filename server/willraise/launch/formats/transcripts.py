"""Shell as documentation writes it, with prompts, output and placeholders."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from willraise.launch.commands import Command
from willraise.launch.mapped import UNKNOWN, Mapped
from willraise.launch.placeholders import without_placeholders
from willraise.launch.shell.collector import Shell

SHELL_LANGUAGES = frozenset(
    {"", "sh", "bash", "shell", "zsh", "console", "shell-session", "shellscript", "text"}
)
IS_RUN = "the text is run as a command"

_STARTER = re.compile(
    r"[ \t]*(?:[$%>] |!)?(?P<command>(?:\w+=\S*[ \t]+(?:\\\n\s*)?)*"
    r"(?:(?:exec|nohup|uv run)[ \t]+)?(?P<program>[^\s`'\"(#]+))"
)
_SCRIPT_STARTERS = re.compile(r"python[\d.]*|torchrun|accelerate|deepspeed|docker|\0")
_FORMAT_FIELD = re.compile(r"%(?:\(\w+\))?[sd]")
_PROMPT = re.compile(r"[ \t]*(?:\([\w.-]+\) )?(?:[\w.-]+@[\w.-]+:[^$#\s]*[$#]|\$) ")
_PLACEHOLDER = re.compile(
    r"(?<!<)<[A-Za-z][^<>\n]{0,80}(?<! )>|\.\.\.+|…"
    r"|(?<!\S)\[(?:-[^\]\n]{0,120}\]?|[A-Za-z_][\w .-]*\]\S{0,120})(?!\S)"
)


def read_block(language: str, lines: list[Mapped], shell: Shell) -> None:
    """Adds the commands of a block that is in one of `SHELL_LANGUAGES`."""
    first, lists = len(shell.commands), len(shell.lists)
    script = _without_prompts(lines).substitute(_PLACEHOLDER, UNKNOWN)
    shell.run_script(script, is_zsh=language == "zsh")
    shell.commands[first:] = [
        replace(command, words=tuple(without_placeholders(command.words)))
        for command in shell.commands[first:]
        if language not in ("", "text") or not _may_be_prose(command)
    ]
    shell.lists[lists:] = [
        replace(each, words=tuple(without_placeholders(each.words))) for each in shell.lists[lists:]
    ]


def read_prose(text: Mapped, shell: Shell, *, is_guess: bool = False) -> None:
    """Adds the commands that start a line of some text. They may be given only in part."""
    first = len(shell.commands)
    for lines in _command_lines(text.substitute(_FORMAT_FIELD, UNKNOWN).lines(), shell):
        read_block("", lines, shell)
    found = shell.commands[first:]
    shell.commands[first:] = (each.supposed(IS_RUN, is_guess=is_guess) for each in found)


def _command_lines(lines: list[Mapped], shell: Shell) -> Iterator[list[Mapped]]:
    programs = {words[0] for words in shell.routes.commands}
    taken: list[Mapped] = []
    for line in lines:
        if taken and taken[-1].text.rstrip().endswith("\\"):
            taken.append(line)
            continue
        if taken:
            yield taken
        start = _STARTER.match(line.text)
        name = start["program"].rpartition("/")[2] if start else ""
        is_command = name in programs or _SCRIPT_STARTERS.fullmatch(name)
        taken = [line[start.start("command") :]] if start and is_command else []
    if taken:
        yield taken


def _may_be_prose(command: Command) -> bool:
    """An unmarked block may hold a sentence that starts with a program's name."""
    return len(command.words) > 2 and not any(word.text.startswith("--") for word in command.words)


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

"""The commands in the shell blocks of a Markdown page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from willraise.base.text import Text
from willraise.launch.commands import Command
from willraise.launch.mapped import UNKNOWN, Mapped
from willraise.launch.placeholders import without_placeholders
from willraise.launch.shell.scripts import Shell

_LANGUAGES = frozenset(
    {"", "sh", "bash", "shell", "zsh", "console", "shell-session", "shellscript"}
)
_FENCE = re.compile(r"([ \t>]*(?:[-*+] +|\d+[.)] +)?)(`{3,}|~{3,})[ \t]*\{?\.?([\w-]*)([^`]*)")
_PROMPT = re.compile(r"[ \t]*(?:\([\w.-]+\) )?(?:[\w.-]+@[\w.-]+:[^$#\s]*[$#]|\$) ")
_PLACEHOLDER = re.compile(
    r"(?<!<)<[A-Za-z][^<>\n]{0,80}(?<! )>|\.\.\.+|…"
    r"|(?<!\S)\[(?:-|[A-Za-z_][\w .-]*\])[^\]\n]{0,120}\]?(?!\S)"
)


def read_markdown(file: Text, shell: Shell) -> None:
    for language, lines in _blocks(file):
        first = len(shell.commands)
        shell.run_script(_without_prompts(lines).substitute(_PLACEHOLDER, UNKNOWN))
        shell.commands[first:] = [
            replace(command, words=tuple(without_placeholders(command.words)))
            for command in shell.commands[first:]
            if language or not _may_be_prose(command)
        ]


def _may_be_prose(command: Command) -> bool:
    """An unmarked block may hold a sentence that starts with a program's name."""
    return len(command.words) > 2 and not any(word.text.startswith("--") for word in command.words)


def _blocks(file: Text) -> Iterator[tuple[str, list[Mapped]]]:
    opening: re.Match[str] | None = None
    lines: list[Mapped] = []
    ends = [*file.starts[1:], len(file.text)]
    for start, end in zip(file.starts, ends, strict=True):
        line = file.text[start:end]
        fence = _FENCE.fullmatch(line)
        if opening is None:
            opening, lines = fence, []
        elif fence and fence[2].startswith(opening[2]) and not (fence[3] + fence[4]).strip():
            if lines:
                yield opening[3], lines
            opening = None
        elif opening[3].lower() in _LANGUAGES:
            margin = min(len(opening[1]), len(line) - len(line.lstrip(" \t>")))
            lines.append(Mapped.of_file(file, start + margin, end))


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

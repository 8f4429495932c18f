"""The commands in the shell blocks of a Markdown page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from willraise.launch.commands import Word
from willraise.launch.mapped import UNKNOWN, Mapped
from willraise.launch.shell import Shell
from willraise.text import Text

_LANGUAGES = frozenset(
    {"", "sh", "bash", "shell", "zsh", "console", "shell-session", "shellscript"}
)
_FENCE = re.compile(r"([ \t>]*(?:[-*+] +|\d+[.)] +)?)(`{3,}|~{3,})[ \t]*\{?\.?([\w-]*)([^`]*)")
_PROMPT = re.compile(r"[ \t]*(?:\([\w.-]+\) )?(?:[\w.-]+@[\w.-]+:[^$#\s]*[$#]|\$) ")
_PLACEHOLDER = re.compile(
    r"(?<!<)<[A-Za-z][^<>\n]{0,80}(?<! )>|\.\.\.+|…"
    r"|(?<!\S)\[(?:-|[A-Za-z_][\w .-]*\])[^\]\n]{0,120}\]?(?!\S)"
)
_CAPITALS = re.compile(r"[A-Z][A-Z0-9_]*")
_PLACEHOLDER_WORDS = frozenset({"YOUR", "MY", "NUM", "PATH", "NAME", "SIZE", "VALUE", "ID", "ARGS"})


def read_markdown(file: Text, shell: Shell) -> None:
    for lines in _blocks(file):
        first = len(shell.commands)
        shell.run_script(_without_prompts(lines).substitute(_PLACEHOLDER, UNKNOWN))
        shell.commands[first:] = [
            replace(command, words=tuple(_without_placeholders(command.words)))
            for command in shell.commands[first:]
        ]


def _blocks(file: Text) -> Iterator[list[Mapped]]:
    opening: re.Match[str] | None = None
    lines: list[Mapped] = []
    ends = [*file.starts[1:], len(file.text)]
    for start, end in zip(file.starts, ends, strict=True):
        line = file.text[start:end]
        fence = _FENCE.fullmatch(line)
        if opening is None:
            opening, lines = fence, []
        elif fence and fence[2].startswith(opening[2]) and not (fence[3] + fence[4]).strip():
            opening = None
            if lines:
                yield lines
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


def _without_placeholders(words: tuple[Word, ...]) -> Iterator[Word]:
    """Makes `PORT` in `--port PORT` unknown, and keeps `EAGLE` in `--algorithm EAGLE`."""
    previous = ""
    for word in words:
        flag, sign, value = word.text.rpartition("=")
        if _CAPITALS.fullmatch(value):
            named = _PLACEHOLDER_WORDS | set(re.split(r"[-_]", (flag or previous).upper()))
            if len(value) <= 2 or not previous.startswith("-") or named & set(value.split("_")):
                kept = word.content[: len(flag + sign)]
                blank = Mapped.derived(UNKNOWN, word.content.extent())
                word = replace(word, content=kept + blank, loose=not sign)
        previous = word.text
        yield word

"""Reads the commands of a text, for the tests of launch commands."""

from pathlib import Path

from willraise.base.documents import Document, Language
from willraise.launch.commands import Command
from willraise.launch.search import read_commands
from willraise.sources import Files

IMAGES = {"acme/server": ("acme", "serve")}
PATH = Path("/project/file")


def commands(text: str, language: Language = Language.SHELL, path: Path = PATH) -> list[Command]:
    found = read_commands(Document(path, text, language), IMAGES, Files()).commands
    return [command for command in found if command.words[0].text == "acme"]


def argvs(text: str, language: Language = Language.SHELL, path: Path = PATH) -> list[list[str]]:
    """The arguments of each `acme` command: `?` is an unknown part, `*` any number of words."""
    return [
        ["*" if word.many else word.text.replace("\0", "?") for word in command.words[1:]]
        for command in commands(text, language, path)
    ]

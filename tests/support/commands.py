"""Reads the commands of a text, for the tests of launch commands."""

from pathlib import Path

from willraise.base.documents import Document, Language
from willraise.catalog.images import Image, Images
from willraise.catalog.routes import Route, Routes
from willraise.launch.commands import Command
from willraise.launch.search import read_commands
from willraise.launch.shell.collector import Setting
from willraise.sources import Files

ROUTES = Routes(
    {("acme", "serve"): Route("acme", Path(), "serve")},
    images=Images([Image("acme/server", ("acme", "serve"), "acme")]),
)
PATH = Path("/project/file")


def commands(text: str, language: Language = Language.SHELL, path: Path = PATH) -> list[Command]:
    """Those that hold on every path."""
    return [each for each in all_commands(text, language, path) if not each.supposing]


def all_commands(
    text: str, language: Language = Language.SHELL, path: Path = PATH
) -> list[Command]:
    setting = Setting(path, path.parent, ROUTES, Files())
    found = read_commands(Document(path, text, language), setting).commands
    return [command for command in found if command.words[0].text == "acme"]


def argvs(text: str, language: Language = Language.SHELL, path: Path = PATH) -> list[list[str]]:
    """The arguments of each `acme` command: `?` is an unknown part, `*` any number of words."""
    return [
        ["*" if word.many else word.text.replace("\0", "?") for word in command.words[1:]]
        for command in commands(text, language, path)
    ]

"""Tells when a file brings a library of its own, so that the installed one says little."""

from __future__ import annotations

import re
from collections.abc import Iterator

from willraise.launch.commands import Command

_INSTALLER = re.compile(r"(?:^|[\s/])(?:pip[\d.]*|conda|mamba) install |^uv add ")
_CONSTRAINED = re.compile(r"([\w.-]+)(?:\[[^\]]*\])? ?(?:={1,3} ?([\w.]+)(?:\+.*)?$|[=~<@]|>.*<)")
_ADDRESS = re.compile(r"(?:git\+|https?:).*/([\w-]+?)(?:\.git)?(?:[@#].*|-\d.*\.whl)?")
_LIBRARY_FOLDER = re.compile(r"(?:site|dist)-packages|-workspace/|\bPYTHONPATH\b")


def pins_of(command: Command) -> Iterator[tuple[str, str | None]]:
    """The distributions that a command installs at a version other than the newest.

    The version is None for a range, a fork or an unknown one.
    """
    if not _INSTALLER.search(" ".join(word.text for word in command.words[:5])):
        return
    for word in command.words:
        if match := _CONSTRAINED.match(word.text):
            yield match[1].lower(), match[2]
        elif match := _ADDRESS.fullmatch(word.text[:500]):
            yield match[1].lower(), None


def alters_libraries(text: str) -> bool:
    """Whether a mount, a copy or a build step may put other code in place of an image's own."""
    return _LIBRARY_FOLDER.search(text) is not None

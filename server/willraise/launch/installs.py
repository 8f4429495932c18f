"""Tells when a file brings a library of its own, so that the installed one says little."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from willraise.launch.commands import Command, Venv

_INSTALLER = re.compile(r"(?:^|[\s/])(?:pip[\d.]*|conda|mamba) install |^uv add ")
_CONSTRAINED = re.compile(r"([\w.-]+)(?:\[[^\]]*\])? ?(?:={1,3} ?([\w.]+)(?:\+.*)?$|[=~<@]|>.*<)")
_ADDRESS = re.compile(r"(?:git\+|https?:).*/([\w-]+?)(?:\.git)?(?:[@#].*|-\d.*\.whl)?")
_LIBRARY_FOLDER = re.compile(r"(?:site|dist)-packages|-workspace/|\bPYTHONPATH\b")

_Place = tuple[Venv | None, str | None, str]


def pins_of(command: Command) -> Iterator[tuple[str, str | None]]:
    """The distributions that a command installs at a version other than the newest.

    The version is None for a range, a fork or an unknown one.
    """
    is_install = _INSTALLER.search(" ".join(command.texts[:5]))
    return pins_in(command.texts if is_install else ())


def pins_in(requirements: Iterable[str]) -> Iterator[tuple[str, str | None]]:
    """The same for requirements, as an installer takes them."""
    for text in requirements:
        if match := _CONSTRAINED.match(text):
            yield match[1].lower(), match[2]
        elif match := _ADDRESS.fullmatch(text[:500]):
            yield match[1].lower(), None


@dataclass(slots=True)
class Installs:
    """What a file has installed so far on one machine, and in which environment."""

    versions: dict[str, tuple[str | None, _Place]] = field(default_factory=dict)

    def pins_after(self, command: Command) -> dict[str, str | None]:
        """Two names may be one environment, so an install under another gives no version."""
        place = _place_of(command)
        self.versions.update((name, (version, place)) for name, version in pins_of(command))
        return {name: v if at == place else None for name, (v, at) in self.versions.items()}

    def doubted(self) -> Installs:
        """The same distributions, after a step that may have changed their code."""
        return Installs({name: (None, at) for name, (_, at) in self.versions.items()})


def _place_of(command: Command) -> _Place:
    path = command.environment.get("PATH")
    return command.venv, path.text if path else None, command.words[0].text.rpartition("/")[0]


def alters_libraries(text: str) -> bool:
    """Whether a mount, a copy or a build step may put other code in place of an image's own."""
    return _LIBRARY_FOLDER.search(text) is not None

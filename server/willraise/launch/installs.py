"""Tells when a file brings a library of its own, so that the installed one says little."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from willraise.launch.commands import Command, Preparation, Supply, Venv
from willraise.launch.mapped import UNKNOWN

MAX_PREPARATIONS = 50

_INSTALLER = re.compile(r"(?:^|[\s/])(?:pip[\d.]*|conda|mamba) install |^uv (?:add|pip sync) ")
_PACKAGE = re.compile(rf"\.|{UNKNOWN}(?![=<>~\[])|[^=<>@;]*(?:/|\.(?:whl|zip|tar\.gz)$)")
_NAMES_REQUIREMENTS = ("-r", "-c", "--requirement", "--requirements", "--constraint", "--file")
_SWITCHES = ("--no-index", "--no-cache-dir", "--prefer-binary")
_TAKES_A_VALUE = re.compile(
    r"-[ifptC]|--(?:.*(?:index|url|dir|links|host|backend|strategy|binary|settings|platform)"
    r"|python|target|prefix|root|src|proxy|cert|log|timeout|retries|channel|name)"
)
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


def supplies_in(arguments: Sequence[str], *, is_pip: bool = True) -> Iterator[tuple[Supply, str]]:
    """The files, folders and addresses among an installer's arguments. conda's `-c` is no file."""
    rest = iter(arguments)
    for text in rest:
        name, _, value = text.partition("=") if text[:2] == "--" else (text[:2], "", text[2:])
        if name in _NAMES_REQUIREMENTS and (is_pip or name == "--file"):
            yield Supply.REQUIREMENTS, value or next(rest, UNKNOWN)
        elif name in ("-e", "--editable"):
            yield Supply.PACKAGE, value or next(rest, UNKNOWN)
        elif _TAKES_A_VALUE.fullmatch(name) and not value and name not in _SWITCHES:
            next(rest, None)
        elif is_pip and not text.startswith("-") and _PACKAGE.match(text[:1000]):
            yield Supply.PACKAGE, text


def _supplies_of(command: Command) -> Iterator[tuple[Supply, str]]:
    head = " ".join(command.texts[:5])
    if installer := _INSTALLER.search(head):
        arguments = command.texts[head.count(" ", 0, installer.end()) :]
        is_pip = "pip" in installer[0] or "uv" in installer[0]
        if "sync" in installer[0]:
            arguments = tuple(f"-r{t}" if t.endswith((".txt", ".in")) else t for t in arguments)
        yield from supplies_in(arguments, is_pip=is_pip)


@dataclass(slots=True)
class Installs:
    """What a file has installed so far on one machine, and in which environment."""

    versions: dict[str, tuple[str | None, _Place]] = field(default_factory=dict)
    preparations: tuple[Preparation, ...] = ()

    def prepare(self, preparation: Preparation) -> None:
        earlier = (each for each in self.preparations if each != preparation)
        self.preparations = (*earlier, preparation)[-MAX_PREPARATIONS:]

    def pins_after(self, command: Command) -> dict[str, str | None]:
        """Two names may be one environment, so an install under another gives no version."""
        place = _place_of(command)
        for supply, written in _supplies_of(command):
            self.prepare(Preparation(supply, written, command.directory))
        if pins := dict(pins_of(command)):
            self.versions.update((name, (version, place)) for name, version in pins.items())
            self.preparations = tuple(
                replace(each, overridden=each.overridden.union(pins)) for each in self.preparations
            )
        return {name: v if at == place else None for name, (v, at) in self.versions.items()}

    def doubted(self) -> Installs:
        """The same distributions, after a step that may have changed their code."""
        return replace(self, versions={name: (None, at) for name, (_, at) in self.versions.items()})


def _place_of(command: Command) -> _Place:
    path = command.environment.get("PATH")
    return command.venv, path.text if path else None, command.words[0].text.rpartition("/")[0]


def alters_libraries(text: str) -> bool:
    """Whether a mount, a copy or a build step may put other code in place of an image's own."""
    return _LIBRARY_FOLDER.search(text) is not None

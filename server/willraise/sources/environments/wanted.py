"""The releases of a distribution that some requirements leave open."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

UNPUBLISHED = "@"
"""In place of a specifier: code from a URL, a repository or a folder, which no release equals."""

_EXACT = re.compile(r"(?:^|,)===?(\d[^,*]*)(?:,|$)")
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_LOCAL_LABEL = re.compile(r"\+[\w.-]+")
_HIGHEST = 999_999


class Demand(NamedTuple):
    """What one line or table asks of a distribution."""

    name: str
    """In canonical form."""
    choices: tuple[str, ...]
    """Specifiers with no blanks, of which one must hold."""
    origin: str
    """The file, as a message names it."""
    marker: str = ""
    optional: bool = False
    """Whether it is in an extra, a group or a side file, which an install may leave out."""


@dataclass(frozen=True, slots=True)
class Wanted:
    """What the code may run with: any release that fits one of `choices`."""

    name: str
    choices: tuple[str, ...]
    origin: str
    applies: bool = True
    """False if every requirement is for another platform or Python."""

    @property
    def pin(self) -> str | None:
        """The one version that is asked for."""
        versions = [exact_version(choice) for choice in self.choices]
        builds = {version and version.partition("+")[0] for version in versions}
        return versions[0] if self.applies and len(builds) == 1 else None

    @property
    def requirement(self) -> str | None:
        """What to fetch, such as "name<2". Of several choices it is the newest."""
        from packaging.version import Version

        ranges = [each for each in self.choices if each != UNPUBLISHED and samples(each)]
        newest = max(ranges, key=lambda choice: Version(samples(choice)[-1]), default=None)
        return None if newest is None else self.name + _LOCAL_LABEL.sub("", newest)

    def allows(self, version: str) -> bool:
        """Whether a published release will do."""
        return any(fits(version, choice) for choice in self.choices)

    def within(self, specifier: str) -> Wanted:
        """The published releases that will do and also fit a specifier. There may be no choice."""
        published = [choice for choice in self.choices if choice != UNPUBLISHED]
        return replace(self, choices=_narrowed(published, [specifier]))

    def __str__(self) -> str:
        # The address is left out, since it may hold a password.
        unpublished = f"{self.name} from a URL or a folder"
        return " or ".join(unpublished if c == UNPUBLISHED else self.name + c for c in self.choices)


def combine(demands: Sequence[Demand], python: tuple[int, int]) -> Wanted | None:
    """What the demands on one distribution add up to, the weightiest first.

    Each narrows the earlier ones, or is dropped if it contradicts them. Optional demands that
    contradict only each other are for different installs, so they stay as choices.
    """
    applying = [each for each in demands if applies(each.marker, python)]
    required = [each for each in applying if not each.optional]
    optional = [each for each in applying if each.optional] if applying else demands
    choices: tuple[str, ...] = ("",)
    origins: list[str] = []
    for demand in required:
        if narrower := _narrowed(choices, demand.choices):
            origins += [demand.origin] if narrower != choices else []
            choices = narrower
    optional = [each for each in optional if _narrowed(choices, each.choices)]
    together = choices
    for demand in optional:
        together = _narrowed(together, demand.choices)
    apart = _distinct(c for each in optional for c in _narrowed(choices, each.choices))
    if (together or apart) != choices:
        origins += (each.origin for each in optional if any(each.choices))
    if not demands:
        return None
    origin = " with ".join(_distinct(origins)) or demands[0].origin
    return Wanted(demands[0].name, together or apart, origin, bool(applying))


def applies(marker: str, python: tuple[int, int] | None = None) -> bool:
    """Whether a marker can hold on Linux, where these libraries run, with this Python."""
    if not marker:
        return True
    import platform

    from packaging.markers import Marker

    is_linux = platform.system() == "Linux"
    machine = {
        "sys_platform": "linux",
        "platform_system": "Linux",
        "os_name": "posix",
        "platform_machine": platform.machine() if is_linux else "x86_64",
    }
    short = "{}.{}".format(*python or platform.python_version_tuple())
    versions = ({"python_version": short, "python_full_version": f"{short}.{n}"} for n in (0, 99))
    try:
        return any(Marker(marker).evaluate(machine | version) for version in versions)
    except (ValueError, KeyError, RecursionError):
        return False


def exact_version(specifier: str) -> str | None:
    """The only version that a specifier allows."""
    match = _EXACT.search(specifier)
    return match[1] if match else None


def fits(version: str, specifier: str) -> bool:
    """Whether a version fits. A local part such as `+cpu` names a build, and is left out."""
    if specifier in ("", UNPUBLISHED):
        return not specifier
    from packaging.specifiers import SpecifierSet

    try:
        allowed = SpecifierSet(_LOCAL_LABEL.sub("", specifier))
        return allowed.contains(version.partition("+")[0], prereleases=True)
    except ValueError:
        return False


def samples(specifier: str) -> list[str]:
    """Versions that fit a specifier, from its lower end to its upper. Empty if none can."""
    if version := exact_version(specifier):
        return [version] if fits(version, specifier) else []
    numbers: set[tuple[int, ...]] = {(0,), (_HIGHEST,)}
    for bound in _NUMBER.findall(specifier[:1000]):
        parts = [int(part) for part in bound.split(".")][:6]
        numbers |= {(*parts,), (*parts, 0, 0, 1)}
        for size, part in enumerate(parts):
            numbers |= {(*parts[:size], near, _HIGHEST) for near in (max(part - 1, 0), part)}
    versions = (".".join(map(str, each)) for each in sorted(numbers))
    return [version for version in versions if fits(version, specifier)]


def _narrowed(choices: Sequence[str], others: Sequence[str]) -> tuple[str, ...]:
    pairs = (_both(first, second) for first in choices for second in others)
    possible = (each for each in pairs if each in ("", UNPUBLISHED) or samples(each))
    return _distinct(f"=={v}" if (v := exact_version(each)) else each for each in possible)[:20]


def _both(first: str, second: str) -> str:
    # A requirement with an address is installed from there, whatever version that holds.
    if UNPUBLISHED in (first, second):
        return UNPUBLISHED
    return ",".join(_distinct(filter(None, (*first.split(","), *second.split(",")))))


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))

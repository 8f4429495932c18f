"""What users say of their own launches: what an image runs, and where options are handed on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

_LISTS = ("commands", "lists", "except")
_TABLES = ("when", "rename")


@dataclass(frozen=True, slots=True)
class ImageSetting:
    """What the images whose names fit a pattern are."""

    pattern: str
    runs: str
    """The words of their entry point, or the name of the image that they are a copy of."""
    release: str | None = None


@dataclass(frozen=True, slots=True)
class PassThrough:
    """Says that a program hands some of its options to a library."""

    to: str
    """A launch command, or the dotted path of an entry point."""
    commands: tuple[str, ...] = ()
    """The first words of the program. With none, any command and any YAML file count."""
    when: tuple[tuple[str, str], ...] = ()
    """Keys with the values that they must have."""
    prefix: str | None = None
    """The keys that start with this are handed on without it."""
    kept: tuple[str, ...] = ()
    """Patterns for those among them that the program keeps."""
    rename: tuple[tuple[str, str], ...] = ()
    """Further keys, each with the library's name for it."""
    lists: tuple[str, ...] = ()
    """Patterns for the variables and keys whose values are whole flags."""
    ignores_unknown: bool = False
    """Whether the program drops the flags that the library doesn't have."""


def read_images(value: object) -> tuple[ImageSetting, ...]:
    """Raises ValueError with what is expected."""
    expected = ValueError('a table of images, each with a command or { runs = "", release = "" }')
    if not isinstance(value, Mapping):
        raise expected
    images = []
    for pattern, given in value.items():
        table = given if isinstance(given, Mapping) else {"runs": given}
        if not {"runs"} <= table.keys() <= {"runs", "release"} or not _are_strings(table.values()):
            raise expected
        images.append(ImageSetting(pattern, **table))
    return tuple(images)


def read_pass_through(value: object) -> tuple[PassThrough, ...]:
    """Raises ValueError with what is expected."""
    if not isinstance(value, list | tuple) or not all(isinstance(v, Mapping) for v in value):
        raise ValueError("a list of tables")
    return tuple(map(_rule, value))


def _rule(table: Mapping[str, Any]) -> PassThrough:
    keys = ("to", "prefix", "ignores-unknown", *_LISTS, *_TABLES)
    if unknown := [key for key in table if key not in keys]:
        raise ValueError(f"tables with no key {unknown[0]!r} (they take {', '.join(keys)})")
    if not _are_strings([table.get("to"), table.get("prefix", "")]):
        raise ValueError("tables with a string for `to`, and for any `prefix`")
    if not any(table.get(key) for key in ("prefix", "rename", "lists")):
        raise ValueError("tables with one of `prefix`, `rename` and `lists`")
    if not isinstance(table.get("ignores-unknown", False), bool):
        raise ValueError("tables with true or false for `ignores-unknown`")
    lists = {key: table.get(key, ()) for key in _LISTS}
    lists = {key: (each,) if isinstance(each, str) else each for key, each in lists.items()}
    for key, each in lists.items():
        if not isinstance(each, list | tuple) or not _are_strings(each):
            raise ValueError(f"tables with a list of strings for `{key}`")
    for key in _TABLES:
        if not isinstance(each := table.get(key, {}), Mapping) or not _are_strings(each.values()):
            raise ValueError(f"tables whose `{key}` maps quoted keys to strings")
    return PassThrough(
        " ".join(table["to"].split()),
        tuple(lists["commands"]),
        tuple(table.get("when", {}).items()),
        table.get("prefix"),
        tuple(lists["except"]),
        tuple(table.get("rename", {}).items()),
        tuple(lists["lists"]),
        table.get("ignores-unknown", False),
    )


def _are_strings(values: Any) -> bool:
    return all(isinstance(value, str) for value in values)

"""Reads enumerations as the protocol asks: an unknown value is kept, and never refused."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING

from lsprotocol import types
from pygls.protocol import default_converter

if TYPE_CHECKING:
    from cattrs import Converter


def open_converter() -> Converter:
    """A converter of messages, in which an unknown value stays a plain number or string."""
    converter: Converter = default_converter()  # type: ignore[no-untyped-call]
    for kind in vars(types).values():
        if isinstance(kind, type) and issubclass(kind, Enum):
            converter.register_structure_hook(kind, _member)
            converter.register_unstructure_hook(kind, _value)
    return converter


def _member(value: object, kind: type[Enum]) -> object:
    return next((member for member in kind if member.value == value), value)


def _value(member: object) -> object:
    return member.value if isinstance(member, Enum) else member

"""How to write text inside each kind of quotes that a command can sit in."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterable
from enum import Enum, auto


class Quoting(Enum):
    BARE = auto()
    """An unquoted shell word."""
    SINGLE = auto()
    DOUBLE = auto()
    SPLIT = auto()
    """The value of a shell variable that is expanded without quotes."""
    JSON = auto()
    """Double quotes in JSON, YAML or Python."""
    PYTHON_SINGLE = auto()
    YAML_SINGLE = auto()
    YAML_PLAIN = auto()
    VERBATIM = auto()
    """A place with no escapes, such as a raw string."""


def escape(text: str, quoting: Iterable[Quoting]) -> str | None:
    """What to write so that the program receives `text`, or None if these quotes can't hold it."""
    for layer in quoting:
        escaped = _escape(text, layer)
        if escaped is None:
            return None
        text = escaped
    return text


def _escape(text: str, quoting: Quoting) -> str | None:
    match quoting:
        case Quoting.BARE:
            return shlex.quote(text) if text else text
        case Quoting.SINGLE:
            return text.replace("'", "'\\''")
        case Quoting.DOUBLE:
            return re.sub(r'[\\"$`]', r"\\\g<0>", text)
        case Quoting.SPLIT:
            return None if re.search(r"[\s*?]", text) else text
        case Quoting.JSON:
            return json.dumps(text, ensure_ascii=False)[1:-1]
        case Quoting.PYTHON_SINGLE:
            return re.sub(r"[\\']", r"\\\g<0>", text).replace("\n", "\\n")
        case Quoting.YAML_SINGLE:
            return text.replace("'", "''")
        case Quoting.YAML_PLAIN:
            return None if re.search(r": | #|\n|^[\"'{\[&*!|>%@`]", text) else text
        case Quoting.VERBATIM:
            return None if re.search(r"[\"'\\\n]", text) else text

"""Finds places inside JSON that is given as an argument, and mends its usual mistakes."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_LENGTH = 20_000

_TOKEN = re.compile(r'"((?:[^"\\]|\\.)*)"(\s*:)?|[^\s"{}\[\],:]+')
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}
_PAIRS = re.compile(r"[\w.-]+=[^=,]+(?:,\s*[\w.-]+=[^=,]+)*")


class Token(NamedTuple):
    """A key or a scalar, without its quotes."""

    text: str
    start: int
    end: int
    key: str | None
    """The key that it is the value of. None for a key itself."""


def looks_like_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "[")) and len(text) <= MAX_LENGTH


def tokens(text: str) -> list[Token]:
    found, key = [], ""
    for match in _TOKEN.finditer(text) if looks_like_json(text) else ():
        group = 0 if match[1] is None else 1
        found.append(Token(match[group], *match.span(group), None if match[2] else key))
        key = match[1] if match[2] else key
    return found


def syntax_error(text: str) -> tuple[int, int, str] | None:
    """The start and end of what stops the text from being JSON, and the reason."""
    try:
        json.loads(text if looks_like_json(text) else "0")
    except json.JSONDecodeError as error:
        start = min(error.pos, len(text) - 1)
        token = _TOKEN.match(text, start)
        return start, token.end() if token else start + 1, error.msg
    except (ValueError, RecursionError):
        return None
    return None


def without_key(text: str, key: str) -> str | None:
    """The same JSON with a key taken out, at any depth."""
    try:
        value = json.loads(text, object_hook=lambda pairs: _without(pairs, key))
    except (ValueError, RecursionError):
        return None
    return json.dumps(value, ensure_ascii=False)


def repairs(text: str) -> Iterator[str]:
    """Valid JSON that the text was probably meant to be."""
    if len(text) > MAX_LENGTH or is_json(text):
        return
    spelled = _TOKEN.sub(lambda match: _PYTHON_WORDS.get(match[0], match[0]), text)
    spelled = re.sub(r",(\s*[}\]])", r"\1", spelled)
    if is_json(spelled):
        yield spelled
    elif _PAIRS.fullmatch(text):
        pairs = (pair.strip().partition("=") for pair in text.split(","))
        yield json.dumps({key: scalar(value) for key, _, value in pairs})
    elif looks_like_json(text):
        try:
            yield json.dumps(ast.literal_eval(text.strip()), ensure_ascii=False)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            # The shell has taken the quotes away, or they are single ones.
            quoted = _TOKEN.sub(_quote, spelled.replace("'", '"'))
            yield from filter(is_json, (quoted, quoted + "}"))


def is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def scalar(text: str) -> object:
    """The value that text stands for: JSON if it is that, and else a string."""
    return json.loads(text) if is_json(text) else text


def _quote(match: re.Match[str]) -> str:
    return match[0] if match[1] is not None or is_json(match[0]) else json.dumps(match[0])


def _without(pairs: dict[str, object], key: str) -> dict[str, object]:
    return {name: value for name, value in pairs.items() if name != key}

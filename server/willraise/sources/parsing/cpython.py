"""CPython's parser, made quiet and safe to call on any text."""

from __future__ import annotations

import ast
import gc
import warnings
from collections.abc import Callable

from cachetools import LRUCache, cached

_MOST_VERDICTS = 4_096

Parser = Callable[[str], ast.Module | int]


def parse_or_locate(source: str) -> ast.Module | int:
    """The tree, or else the line at which the parser gave up (0 if it names none)."""
    # A tree has no cycles, so collections while it is built would be wasted.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError as error:
        return error.lineno or 0
    except (ValueError, MemoryError, RecursionError):
        # The last two are how the parser refuses nesting that is too deep.
        return 0
    finally:
        if was_collecting:
            gc.enable()


def parse_strictly(source: str) -> ast.Module | None:
    """The tree, if all of the source parses."""
    tree = parse_or_locate(source)
    return None if isinstance(tree, int) else tree


@cached(LRUCache(_MOST_VERDICTS), key=hash)
def parses(source: str) -> bool:
    """Whether all of the source does. Each keystroke asks about mostly the same pieces."""
    return parse_strictly(source) is not None


def with_plain_line_ends(text: str) -> str:
    """The same lines and columns, with every line break a `\\n`."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

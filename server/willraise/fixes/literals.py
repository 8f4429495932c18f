"""Writing values as Python literals, in the style of the text around them."""

from __future__ import annotations

import ast
import math
import re

from willraise.base.findings import Edit
from willraise.fixes.source import Source

_OPENING = re.compile(r"""([rRuU]?)("{3}|'{3}|"|')""")
_ANY_QUOTE = re.compile(r"""[A-Za-z]{0,2}(["'])""")


def spell(value: object, quote: str = '"') -> str:
    """A literal for a value that is made of builtin constants and containers."""
    if isinstance(value, str):
        escaped = (f"\\{c}" if c == quote else c if c in "\"'" else repr(c)[1:-1] for c in value)
        return f"{quote}{''.join(escaped)}{quote}"
    if isinstance(value, dict):
        pairs = (f"{spell(key, quote)}: {spell(item, quote)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(spell(item, quote) for item in value)}]"
    if isinstance(value, tuple):
        return f"({', '.join(spell(item, quote) for item in value)}{',' * (len(value) == 1)})"
    return repr(value)


def is_writable(value: object) -> bool:
    """Whether a value is a constant that has a short literal."""
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, int):
        return value.bit_length() <= 128
    return value is None or (isinstance(value, str) and len(value) <= 200)


def with_value(source: Source, node: ast.AST, value: object) -> Edit:
    """Puts a value in place of an expression. A string keeps its prefix and quotes."""
    written = source.of(node)
    opening = _OPENING.match(written) if isinstance(node, ast.Constant) else None
    is_plain = (
        isinstance(value, str) and value.isprintable() and not re.search(r"""["'\\]""", value)
    )
    if opening and is_plain:
        return source.replace(node, f"{opening[0]}{value}{opening[2]}")
    quoted = _ANY_QUOTE.match(written)
    return source.replace(node, spell(value, quoted[1] if quoted else source.quote))

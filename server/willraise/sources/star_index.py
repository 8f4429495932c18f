"""Which of a module's star imports may give a name, from the text of what they import.

This only picks the modules to parse. It may name too many, but never too few.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence

from willraise.sources.text_index import words_of

MANY_STARS = 20
"""A module with so many gets an index of its own, which is worth keeping on disk."""
ANYTHING = b"*"

_LISTED = re.compile(rb"""\n__all__ = \[(?:\s*["']\w+["'],?)*\s*\]\s*\n""")
_STAR = re.compile(rb"import[\s\\]*\*")
_STAR_OF_CHILD = re.compile(rb"from \.(\w+) import \*")
_DEEPEST = 6

Reader = Callable[[str], bytes | None]


def table_of(paths: Sequence[str | None], read: Reader) -> bytes:
    """A line for each module, with the words that it may export between spaces."""
    offers = (_offered(path, read, _DEEPEST) if path else {ANYTHING} for path in paths)
    return b"".join(b" %s \n" % b" ".join(words) for words in offers)


def lines_for(table: bytes, name: str) -> list[int]:
    """The positions of the modules that may export a name, in order."""
    found = []
    for word in (b" %s " % name.encode("utf-8", "replace"), b" %s " % ANYTHING):
        line, start = 0, 0
        while (position := table.find(word, start)) >= 0:
            line += table.count(b"\n", start, position)
            found.append(line)
            start = position + 1
    return sorted(set(found))


def _offered(path: str, read: Reader, depth: int) -> set[bytes]:
    text = read(path)
    if text is None or not depth:
        return {ANYTHING}
    start = text.find(b"__all__")
    is_only = start > 0 and text.find(b"__all__", start + 1) < 0
    if is_only and (listed := _LISTED.match(text, start - 1)):
        return words_of(listed[0])
    stars, children = _STAR.findall(text), _STAR_OF_CHILD.findall(text)
    if (
        len(stars) != len(children)
        or len(stars) >= MANY_STARS
        or (stars and b"__getattr__" in text)
    ):
        return {ANYTHING}
    words = words_of(text)
    for child in children:
        stem = os.path.join(os.path.dirname(path), os.fsdecode(child))
        inner = f"{stem}/__init__.py" if os.path.isdir(stem) else f"{stem}.py"
        words |= _offered(inner, read, depth - 1)
    return words

"""The environment variables that a document sets, and that an upgrade leaves unread."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from willraise.base.documents import Document, Language
from willraise.base.findings import Finding, Kind, Severity, Span
from willraise.base.text import Text
from willraise.catalog import Library
from willraise.sources import Sources

_NAMING = r"(?m)^[ \t]*#.*|(?<![\w$])(?<!\$[{{(])((?:{})[A-Z\d_]+)(?!\w)"
"""A name that isn't just read, or else a comment."""


def unread_variables(
    document: Document, library: Library, old: Sources, new: Sources
) -> Iterator[Finding]:
    """A hint for each place. `old` and `new` are views of the two releases."""
    if not any(prefix in document.text for prefix in library.variable_prefixes):
        return
    is_gone: dict[str, bool] = {}
    for name, span in _named(document, library.variable_prefixes, new):
        if name not in is_gone:
            is_gone[name] = not _reads(new, library, name) and _reads(old, library, name)
        if is_gone[name]:
            kind, release = Kind.UNREAD_VARIABLE, new.version(library.distribution)
            message = f"{library.title} {release} no longer reads {name}"
            yield Finding(span, Severity.HINT, kind.value, kind, "", message)


def _named(
    document: Document, prefixes: tuple[str, ...], sources: Sources
) -> Iterator[tuple[str, Span]]:
    if document.language is not Language.PYTHON:
        text = Text(document.path, document.text)
        found = re.finditer(_NAMING.format("|".join(prefixes)), document.text)
        yield from ((match[1], text.span(*match.span(1))) for match in found if match[1])
        return
    parsed = sources.parse_text(document.path, document.text)
    for node in ast.walk(parsed.tree):
        match node:
            case ast.Constant(str(name)) | ast.keyword(str(name)) if name.startswith(prefixes):
                if name.isidentifier():
                    yield name, parsed.lines.node_span(node)


def _reads(sources: Sources, library: Library, name: str) -> bool:
    """Whether a release's code has the name, other than in a comment or a longer text."""
    package = sources.find(library.name)
    for file in sources.mentions(package, name) if package else ():
        parsed = sources.parse(file.path) if file.path else None
        for node in ast.walk(parsed.tree) if parsed else ():
            match node:
                case ast.Constant(found) | ast.Name(found) | ast.Attribute(_, found) if (
                    found == name
                ):
                    return True
    return False

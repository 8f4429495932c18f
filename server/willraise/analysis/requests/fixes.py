"""Fixes for a request, each of which respells one key or one string."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from willraise.analysis.requests.answers import Refusal
from willraise.analysis.requests.bodies import Datum, Request
from willraise.base.documents import Document
from willraise.base.findings import Edit, Finding, Fix, Kind
from willraise.base.text import Text
from willraise.catalog import Action, Entry
from willraise.fixes import guesses

_PLAIN = re.compile(r"[\w./:@+-]+", re.ASCII)
_SIMILAR = 0.7
_MOST_TRIED = 3
_QUOTES = 4


def added(
    finding: Finding,
    entry: Entry | None,
    request: Request,
    refusal: Refusal,
    check: Callable[[Request], Refusal | None],
    document: Document,
) -> Finding:
    """The finding with the changes after which the server takes the request."""
    text, fixes = Text(document.path, document.text), list[Fix]()
    for datum, new in list(_changes(finding, entry, request, refusal))[:_MOST_TRIED]:
        old, span = str(datum.value), datum.span
        spelt = text.slice(span) if span and span.path == document.path else ""
        is_literal = old in spelt and len(spelt) <= len(old) + _QUOTES and _PLAIN.fullmatch(new)
        if (
            span
            and is_literal
            and not check(replace(request, body=request.body.with_value(span, new)))
        ):
            edit = Edit(span, spelt.replace(old, new, 1))
            fixes.append(Fix(f"Use {new} for {old}", (edit,), preferred=not fixes))
    return replace(finding, fixes=tuple(fixes))


def _changes(
    finding: Finding, entry: Entry | None, request: Request, refusal: Refusal
) -> Iterator[tuple[Datum, str]]:
    root = refusal.verdict.root
    strings = [each for each in request.body.walk() if isinstance(each.value, str)]
    if finding.kind is Kind.MISSING_ARGUMENT and root.subject:
        keys = {str(part.key.value): part.key for part in request.body.parts if part.key}
        yield from (
            (keys[n], root.subject) for n in guesses.nearest_names(root.subject, keys, _SIMILAR)
        )
    for datum in (each for each in strings if each.span == finding.span):
        old = str(datum.value)
        remedies = entry.remedies(old) if entry and finding.kind is Kind.UNKNOWN_ARGUMENT else ()
        yield from ((datum, each.to) for each in remedies if each.action is Action.RENAME)
        likeness = _SIMILAR if finding.kind is Kind.UNKNOWN_ARGUMENT else 0
        yield from ((datum, name) for name in guesses.nearest_names(old, root.candidates, likeness))

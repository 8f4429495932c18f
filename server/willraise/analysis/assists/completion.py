"""The accepted values inside a string, also in a call that is half typed."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from willraise.analysis.assists.probes import PROBE, Prober, accepted_instead
from willraise.analysis.python.documents import PythonFiles
from willraise.base import python_text
from willraise.base.documents import Document
from willraise.base.findings import Completion, Kind
from willraise.fixes.source import Source

_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class _String(NamedTuple):
    """The string around the cursor. The offsets are those of its content."""

    start: int
    end: int
    quote: str
    is_closed: bool
    closers: str
    """What would close the brackets around it."""


def completions(
    python: PythonFiles, document: Document, line: int, column: int
) -> tuple[Completion, ...]:
    """The strings that are accepted in place of the one at a position."""
    prober = Prober(python, document, line)
    lines, sources = prober.source.lines, python.evaluator.sources
    string = _string_at(document.text, lines.offset(line, column))
    if string is None or lines.position(string.start)[0] != lines.position(string.end)[0]:
        return ()
    prefix = re.search(
        r"(?<!\w)[rRuUfF]\Z", document.text[max(string.start - 3, 0) : string.start - 1]
    )
    start = string.start - 1 - bool(prefix)
    for text in _finished(document.text, start, string, prober.source.line_end(string.end)):
        if Source(sources.parse_text(document.path, text)).is_broken(line):
            continue
        if words := _accepted(prober, text, start):
            span = lines.span(string.start, string.end)
            return tuple(Completion(span, word) for word in words if _fits(word, string.quote))
        if string.is_closed and not prober.source.is_broken(line):
            break
    return ()


def _accepted(prober: Prober, text: str, start: int) -> list[str]:
    """What the check that refuses the probe would take, or else what is declared for its place."""
    refusal = prober.with_text(text, start)
    if refusal is None and any(m.finding.kind is Kind.MISSING_ARGUMENT for m in prober.latest):
        text = _with_the_rest(prober, text, start)
        refusal = prober.with_text(text, start)
    accepted: Sequence[object] = ()
    if refusal:
        accepted = refusal.accepted or accepted_instead(refusal.mistake.failure.verdict)
    return [each for each in accepted if isinstance(each, str)] or prober.declared_in(text)


def _with_the_rest(prober: Prober, text: str, start: int) -> str:
    """The text in which the calls around an offset have the arguments that are still to come."""
    variant = Prober(prober.python, replace(prober.document, text=text), prober.line)
    source = variant.source
    for call in reversed(variant.calls_at(*source.lines.position(start))):
        last = max((*call.args, *call.keywords), key=source.end, default=call)
        if last is not call and not isinstance(last, ast.GeneratorExp):
            # Brackets around the last argument, and a comma after it, are not part of it.
            end = source.end(call) - 1
            after = re.sub(r"#.*", "", text[source.end(last) : end])
            text = f"{text[:end]}{'' if ',' in after else ','} **__rest__{text[end:]}"
    return text


def _string_at(text: str, cursor: int) -> _String | None:
    closers: list[str] = []
    for token in python_text.TOKEN.finditer(text):
        if token.start() >= cursor:
            break
        if token["open"]:
            closers.append(_CLOSERS[token["open"]])
        elif token["close"] and closers:
            closers.pop()
        elif token["quote"] and not token["long"] and cursor <= token.end("body"):
            end = token.end("body") if token["closed"] else cursor
            closing = "".join(reversed(closers))
            return _String(token.start("body"), end, token["quote"], bool(token["closed"]), closing)
    return None


def _finished(text: str, start: int, string: _String, line_end: int) -> Iterator[str]:
    """The text with a probe for the string, and each way in which the statement might end."""
    before = f"{text[:start]}{string.quote}{PROBE}{string.quote}"
    yield before + text[string.end + string.is_closed :]
    # An unclosed bracket of an earlier statement is not ours to close.
    for count in range(1, len(string.closers) + 1):
        yield before + string.closers[:count] + text[line_end:]


def _fits(word: str, quote: str) -> bool:
    return bool(word) and word.isprintable() and quote not in word and "\\" not in word

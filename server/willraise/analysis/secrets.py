"""Keeps out of a finding the values that its own line doesn't spell out.

Findings end up in CI logs, in annotations and in the cache. The value to blame is shown, since the
finding would mean little without it, unless it is a secret.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from willraise.base import redaction
from willraise.base.findings import Finding, Fix, Span
from willraise.base.redaction import MASK
from willraise.base.text import Text
from willraise.engine.checking.verdicts import Verdict
from willraise.engine.values import containers
from willraise.engine.values.kinds import Table, string_of
from willraise.engine.values.origins import Deps, Written, written
from willraise.models.stdlib.machine.disk import CHECKPOINT
from willraise.sources import Files
from willraise.sources.parsing.walking import nodes_on

_FRAGMENT = re.compile(r"[\w+/-]{6,}")
_NAME = re.compile(r"[A-Za-z_][\w-]*")
_LEAD_IN = 200
"""How much of the text before a value is searched for its name."""


class Known(NamedTuple):
    """A value that the check came across."""

    text: str
    is_wanted: bool
    """Whether it is to blame, or the reader has it before their eyes for another reason."""
    is_secret: bool


@dataclass(frozen=True)
class Secrets:
    """What one finding must not show."""

    values: tuple[str, ...] = ()
    """The longest first."""
    public: tuple[str, ...] = ()
    """Texts that the reader can see anyway."""

    @classmethod
    def among(cls, known: Iterable[Known], flagged: str, library: str = "") -> Secrets:
        """`flagged` is the text of the finding's lines, and `library` that of the raise's file."""
        # A mask in a list of the library's own choices would give the value away.
        choices = library.split("\n")
        known = [
            k for k in known if k.text.strip() and k.text not in flagged and k.text not in choices
        ]
        wanted = [each.text for each in known if each.is_wanted and not each.is_secret]
        hidden = {part for each in known for part in redaction.secrets_in(each.text)}
        for text, is_wanted, is_secret in known:
            is_seen = is_wanted or text in library or any(text in each for each in wanted)
            if is_secret or not (is_seen or redaction.is_harmless(text)):
                hidden.add(text.strip())
        values = sorted(
            (text for text in hidden if text not in flagged), key=lambda t: (-len(t), t)
        )
        return cls(tuple(values), (flagged, library, *(t for t in wanted if t not in hidden)))

    def hide(self, text: str) -> str:
        """A text with a mask for each of the values, and for what is left of one in it."""
        if not self.values:
            return text
        for value in self.values:
            for form in {value, repr(value)[1:-1], " ".join(value.split())}:
                if len(form) > 7:
                    text = text.replace(form, MASK)
                else:
                    text = re.sub(rf"(?<![\w-]){re.escape(form)}(?![\w-])", MASK, text)
        return _FRAGMENT.sub(lambda word: MASK if self._is_part(word[0]) else word[0], text)

    def hidden_from(self, finding: Finding) -> Finding:
        """The finding without them. A fix that would show one is dropped."""
        guard = finding.guard and redaction.without_secret_strings(finding.guard)
        return replace(
            finding,
            message=self.hide(finding.message),
            written=tuple(replace(w, message=self.hide(w.message)) for w in finding.written),
            guard=guard and self.hide(guard),
            accepted=tuple(each for each in finding.accepted if not self.are_in(each)),
            assumptions=tuple(map(self.hide, finding.assumptions)),
            fixes=tuple(filter(self.allows, finding.fixes)),
        )

    def are_in(self, text: str) -> bool:
        """Whether a text shows any of them."""
        return self.hide(text) != text

    def allows(self, fix: Fix) -> bool:
        """Whether a fix shows none of them."""
        return not any(map(self.are_in, (fix.title, *(edit.text for edit in fix.edits))))

    def _is_part(self, word: str) -> bool:
        """A library may show a value cut short, split, or in other letters."""
        if word.isalpha() and word[1:].islower():
            return False
        is_inside = any(word.lower() in value.lower() for value in self.values)
        return is_inside and not any(
            word in text and not self._holds_one(text) for text in self.public
        )

    def _holds_one(self, text: str) -> bool:
        return any(value in text for value in self.values)


NO_SECRETS = Secrets()


def values_behind(
    verdict: Verdict, given: Deps, culprits: Sequence[Written], span: Span, files: Files
) -> Iterator[tuple[Written, Known]]:
    """The written values that a raise may show. `given` are those that the caller passed in."""
    # The culprits also hold whatever the message mentions.
    blamed = verdict.deciding.intersection(culprits) or frozenset(culprits[:1])
    names = list(_names_of(verdict))
    compared = set(_compared(verdict))
    messages = set(_messages_of(verdict))

    @cache
    def text_of(path: Path) -> Text:
        return Text(path, files.read_text(path) or "")

    # The choices that the user has written can come back as accepted values and as fixes.
    others = {id(each.other): each.other for each in verdict.comparisons}.values()
    choices = (containers.deep_deps(other, 1) for other in others if written(other.deps))
    for origin in given.union(verdict.deciding, *verdict.suspects, *choices):
        if type(origin) is not Written or type(origin.value) not in (str, bytes, int):
            continue
        is_message = isinstance(origin.node, ast.JoinedStr) and origin not in given | blamed
        if is_message or (isinstance(origin.place, Span) and not origin.data):
            continue
        value, place = origin.value, origin.span
        text = value.decode(errors="replace") if isinstance(value, bytes) else _short(value)
        file = text_of(place.path) if isinstance(origin.place, Span) else origin.place[0].lines
        start, end = file.offsets(place)
        is_whole_file = origin.data and start == end
        is_secret = (
            is_whole_file
            or any(redaction.is_secret_name(name) for name, held in names if held == text)
            or follows_a_secret_name(file.text, start, end)
            or _is_kept_as_a_secret(origin)
        )
        is_sentence = origin not in given and not origin.data and " " in text
        is_wording = is_sentence or origin.node in messages
        is_near = place.path == span.path and span.line <= place.line <= span.end_line
        is_a_choice = text in compared and (not origin.data or CHECKPOINT in verdict.assumed)
        is_wanted = origin in blamed or is_a_choice or is_wording or is_near
        yield origin, Known(text, is_wanted, is_secret)


def library_text(verdict: Verdict | None) -> str:
    """The source of the library's module that raises, whose words are no secret."""
    module = verdict.site.frame.module if verdict and verdict.site else None
    return module.parsed.text if module and module.parsed and not module.users else ""


def names_a_secret(source: str) -> bool:
    """Whether an expression or a word, as it is written, has a secret's name in it."""
    return any(map(redaction.is_secret_name, _NAME.findall(source)))


def follows_a_secret_name(text: str, start: int, end: int) -> bool:
    """Whether the value between two offsets is written under a secret's name."""
    first = max(text.rfind("\n", 0, max(text.rfind("\n", 0, start), 0)) + 1, start - _LEAD_IN)
    words = redaction.values_in(text[first : min(end, start + _LEAD_IN) + 1])
    inside = [word for word in words if start <= first + word.start < end]
    return bool(inside) and all(word.is_secret for word in inside)


def _is_kept_as_a_secret(origin: Written) -> bool:
    """Whether it is in a collection whose variable has a secret's name."""
    if isinstance(origin.place, Span):
        return False
    parsed, node = origin.place
    for statement in nodes_on([parsed.tree], [getattr(node, "lineno", 0)]):
        match statement:
            case (
                ast.Assign(targets=[target], value=value)
                | ast.AnnAssign(target=target, value=value)
            ):
                is_display = isinstance(value, ast.List | ast.Tuple | ast.Set | ast.Dict)
                if is_display and names_a_secret(ast.unparse(target)):
                    return True
    return False


def _messages_of(verdict: Verdict) -> Iterator[ast.expr]:
    """What the `raise` and `assert` statements themselves give as the message."""
    for link in verdict.raised.chain():
        match link.node:
            case ast.Raise(exc=ast.Call(args=[message])) | ast.Assert(msg=ast.expr() as message):
                yield message


def _short(value: object) -> str:
    return "" if isinstance(value, int) and value.bit_length() > 256 else str(value)


def _names_of(verdict: Verdict) -> Iterator[tuple[str, str | None]]:
    """The parameters on the way to a raise, each with the string that it was given."""
    for place in filter(None, (*verdict.trace, verdict.site)):
        if place.frame.function is not None:
            yield from ((name, string_of(value)) for name, value in place.frame.slots.items())


def _compared(verdict: Verdict) -> Iterator[str | None]:
    """The strings that the values were looked for among."""
    for comparison in verdict.comparisons:
        other = comparison.other
        if type(other) is Table:
            yield from (string_of(entry.key) for entry in other.entries.values())
        else:
            yield from map(string_of, (other, *containers.children_of(other)))

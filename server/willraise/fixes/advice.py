"""Proposals that do what an error's message asks for."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from willraise.findings import Edit, Kind
from willraise.fixes import options
from willraise.fixes.literals import spell
from willraise.fixes.proposals import Proposal, Rank
from willraise.fixes.suspects import Scene

_MAX_SETTINGS = 3
_ASKS = re.compile(r"(?i)\b(?:pass|set(?:ting)?|specify|add|use|enable|requires?|needs?|with)\b")
_VALUE = r"""True|False|None|-?[0-9]{1,9}(?:\.[0-9]{1,9})?(?!\w)|'[\w.-]+'|"[\w.-]+\""""
_KEYWORD = re.compile(rf"(?<![\w.-])([a-z]\w*)[`']?(?: ?= ?| to )({_VALUE})")
_FLAG = re.compile(rf"(?<![\w-])--([a-z][\w-]*)(?:[= ]({_VALUE})|[= ]([\w.-]+)(?=[`'])|=([\w-]+))?")


def advised(scene: Scene) -> Iterator[Proposal]:
    """Sets the options that the message tells the reader to set."""
    if scene.failure.blame.kind in (Kind.UNKNOWN_ARGUMENT, Kind.MISSING_IMPORT):
        return
    for name, value, rank in list(_settings(scene.failure.verdict.message))[:_MAX_SETTINGS]:
        title = f"Set {name} to {spell(value)}"
        for edits in additions(scene, name, value):
            yield Proposal(title, edits, rank, fallback=rank is Rank.LAST_RESORT)


def additions(scene: Scene, name: str, value: object) -> Iterator[list[Edit]]:
    """Ways to set an option: beside the one to blame, or in the call into the library."""
    beside = [(s.option.source, s.option.holder) for s in scene.suspects[:1] if s.option]
    for source, holder in dict.fromkeys([*beside, *list(scene.calls())[-1:]]):
        if not isinstance(holder, ast.Assign):
            text = spell(value, source.quote)
            present = options.find(source, holder, name)
            if present is None or source.of(present.value) != text:
                yield options.assign(source, holder, name.split("."), text)


def _settings(message: str) -> Iterator[tuple[str, object, Rank]]:
    """The options and values that follow a request in their sentence."""
    for sentence in re.split(r"[.;]\s", message):
        request = _ASKS.search(sentence)
        if request is None:
            continue
        is_order = request[0].lower() in ("pass", "set", "setting", "specify")
        for found in _KEYWORD.finditer(sentence, request.end()):
            is_plain = is_order and not re.search(r"\bgot\b|\bbut\b", sentence[: found.start()])
            yield found[1], _read(found[2]), Rank.CLOSE if is_plain else Rank.LAST_RESORT
        for found in _FLAG.finditer(sentence, request.end()):
            value = _read(found[2]) if found[2] else found[3] or found[4] or True
            yield found[1].replace("-", "_"), value, Rank.LAST_RESORT


def _read(text: str) -> object:
    try:
        return ast.literal_eval(text)
    except SyntaxError:
        return text

"""Proposals that do what an error's message asks for."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from willraise.base.findings import Edit, Kind
from willraise.fixes import guesses, options
from willraise.fixes.literals import spell
from willraise.fixes.proposals import Proposal, Rank
from willraise.fixes.source import Source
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
        for edits, _ in additions(scene, name, value):
            yield Proposal(title, edits, rank, fallback=rank is Rank.LAST_RESORT)


def additions(scene: Scene, name: str, value: object) -> Iterator[tuple[Sequence[Edit], bool]]:
    """Ways to set an option: beside the one to blame, or in the call into the library.

    With each comes whether it changes nothing but the failing operation.
    """
    beside = [(s.option.source, s.option.holder) for s in scene.suspects[:1] if s.option]
    calls = list(scene.calls())[-1:]
    sections = [(source, each) for source, call in calls for each in _sections(source, call, name)]
    for source, holder in dict.fromkeys([*beside, *sections, *calls]):
        if not isinstance(holder, ast.stmt):
            text = spell(value, source.quote)
            present = options.find(source, holder, name)
            if present is None or source.of(present.value) != text:
                edits = options.assign(source, holder, name.split("."), text)
                is_own = holder is scene.failure.node and scene.uses.is_private(source, holder)
                yield edits, is_own and present is None and "." not in name


def _sections(source: Source, call: ast.Call, name: str) -> Iterator[ast.Call | ast.Dict]:
    """The dicts and constructors, in a call or the calls that it follows, that a name may go in."""
    given = (option for node in ast.walk(call) for option in options.options_in(source, node))
    for option in given:
        if guesses.shares_a_word(option.name, name):
            assigned = [
                node.value
                for node in source.parents
                if isinstance(node, ast.Assign)
                and source.of(node.targets[0]) == source.of(option.value)
            ]
            value = assigned[0] if len(assigned) == 1 else option.value
            if isinstance(value, ast.Call | ast.Dict):
                yield value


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

"""What a release no longer accepts, written as drafts of entries."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from willraise.catalog.facts import Facts
from willraise.catalog.remedies import as_keyword


@dataclass(frozen=True, slots=True)
class Removal:
    """A keyword, a flag or a choice that the older release takes and the newer one doesn't."""

    symbol: str | None
    """The entry point; None for the server's command."""
    option: str
    choice: str | None = None
    successor: str | None = None
    """The new name that is most like the old. It is only a guess."""


def changes_between(old: Facts, new: Facts) -> Iterator[Removal]:
    """The removals, for calls first and then for flags."""
    for symbol, call in old.calls.items():
        if (later := new.calls.get(symbol)) and not later.open:
            yield from _changes(
                symbol,
                {name: keyword.choices for name, keyword in call.keywords.items()},
                {name: keyword.choices for name, keyword in later.keywords.items()},
            )
    yield from _changes(
        None,
        {name: flag.choices for flag in old.flags for name in flag.names},
        {name: flag.choices for flag in new.flags for name in flag.names},
    )


def draft(change: Removal, library: str, version: str) -> str:
    """The front matter of an entry, which a maintainer must confirm and write a body for."""
    is_choice = change.choice is not None
    subject = f"{change.option} {change.choice}" if is_choice else change.option
    words = as_keyword(subject).lower().replace(" ", "_").replace(".", "_").split("_")
    keys: dict[str, object] = {
        "format": 1,
        "code": "-".join([library, *filter(None, words)]),
        "title": f"{subject} was removed",
        "library": library,
        "versions": f">={version}",
        "kind": "invalid-value" if is_choice else "unknown-argument",
        "exception": "TypeError" if change.symbol else "SystemExit",
        "options" if is_choice else "unknown": [change.option],
    }
    if change.symbol:
        keys["symbols"] = [change.symbol]
    fix: dict[str, object] = {"action": "remove"}
    if change.successor and is_choice:
        fix = {"action": "replace-value", "value": change.successor}
    elif change.successor:
        fix = {"action": "rename", "to": change.successor}
    return "\n".join(["+++", *_toml(keys), "", "[[fixes]]", *_toml(fix), "+++", ""])


def _changes(
    symbol: str | None, old: dict[str, tuple[str, ...]], new: dict[str, tuple[str, ...]]
) -> Iterator[Removal]:
    added = [name for name in new if name not in old]
    for name, choices in old.items():
        if name not in new:
            yield Removal(symbol, name, None, _nearest(name, added) or _nearest(name, new, 0.85))
        elif new[name]:
            for choice in map(str, (each for each in choices if each not in new[name])):
                yield Removal(symbol, name, choice, _nearest(choice, [*map(str, new[name])]))


def _nearest(name: str, names: Collection[str], cutoff: float = 0.75) -> str | None:
    return next(iter(get_close_matches(name, names, 1, cutoff)), None)


def _toml(keys: dict[str, object]) -> list[str]:
    return [f"{key} = {json.dumps(value)}" for key, value in keys.items()]

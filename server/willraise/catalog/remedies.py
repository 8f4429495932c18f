"""Fixes as data: what an entry lists, and what that means for one finding."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from willraise.catalog.tables import TomlTable


class Action(StrEnum):
    """The kinds of change that an entry can ask for."""

    REPLACE_VALUE = "replace-value"
    """Gives `option` the value `value`, adding the option if it is not there."""
    RENAME = "rename"
    """Calls `option` by the name `to`, keeping its value."""
    REMOVE = "remove"
    """Drops `option` and its value."""
    MOVE = "move"
    """Drops `option` and gives its value to `to`, a dotted path from the outermost call."""
    GATHER = "gather"
    """Puts several keywords into one dict called `to`. `value` gives each keyword's key."""
    RENAME_IMPORT = "rename-import"
    """Imports `to` in place of `option`. Both are dotted paths of a module or a name in one."""
    ADVICE = "advice"
    """No edit: the title says what to do."""


@dataclass(frozen=True, slots=True)
class Remedy:
    """One concrete change for one finding. It is not yet an edit, and has not been checked.

    `option` and `to` are flags when the finding is on a flag, and keywords otherwise.
    """

    action: Action
    title: str
    option: str = ""
    to: str = ""
    value: Any = None
    safe: bool = False
    preferred: bool = False


@dataclass(frozen=True, slots=True)
class FixRule:
    """One `[[fixes]]` table of an entry."""

    action: Action
    title: str | None = None
    option: str | None = None
    to: str = ""
    values: tuple[Any, ...] = ()
    replacements: Mapping[str, Any] = field(default_factory=dict)
    keys: Mapping[str, Any] = field(default_factory=dict)
    for_options: tuple[str, ...] = ()
    for_values: tuple[Any, ...] = ()
    for_exception: str | None = None
    safe: bool = False
    preferred: bool = False


def read_fix(table: TomlTable) -> FixRule:
    """Checks and converts one `[[fixes]]` table."""
    value = table.value("value")
    rule = FixRule(
        action=table.choice("action", Action),
        title=table.optional_text("title"),
        option=table.optional_text("option"),
        to=table.optional_text("to") or "",
        values=table.items("values") + (() if value is None else (value,)),
        replacements=table.mapping("replacements"),
        keys=table.mapping("keys"),
        for_options=table.texts("for-options"),
        for_values=table.items("for-values"),
        for_exception=table.optional_text("for-exception"),
        safe=table.flag("safe"),
        preferred=table.flag("preferred"),
    )
    table.finish()
    if rule.action in (Action.RENAME, Action.MOVE, Action.RENAME_IMPORT) and not rule.to:
        table.fail("to", f"is needed for {rule.action}")
    if rule.action is Action.GATHER and not (rule.to and rule.keys):
        table.fail("keys", "and `to` are needed for gather")
    for key, name in (("to", rule.to), ("option", rule.option)):
        if name and not all(part.isidentifier() for part in as_keyword(name).split(".")):
            table.fail(key, "must be a keyword, a flag or a dotted path")
    if rule.action is Action.REPLACE_VALUE and not (rule.values or rule.replacements):
        table.fail("value", "or `values` or `replacements` is needed for replace-value")
    if rule.action is Action.ADVICE and not rule.title:
        table.fail("title", "is needed for advice")
    return rule


def remedies_for(
    rules: Iterable[FixRule], option: str | None, value: object, exception: str | None
) -> tuple[Remedy, ...]:
    """The changes that fit a finding, best first.

    Several can be `preferred`: the first of them that passes its check is the one.
    """
    remedies = [
        remedy
        for rule in rules
        if _applies(rule, option, value, exception)
        for remedy in _expand(rule, option or "", value)
    ]
    remedies.sort(key=lambda remedy: (not remedy.preferred, not remedy.safe))
    unique: dict[str, Remedy] = {}
    for remedy in remedies:
        unique.setdefault(remedy.title, remedy)
    return tuple(unique.values())


def as_keyword(option: str) -> str:
    """`max_model_len` for `--max-model-len`."""
    return option.lstrip("-").replace("-", "_")


def as_flag(option: str) -> str:
    """`--max-model-len` for `max_model_len`. Keys after a dot keep their underscores."""
    if option.startswith("-"):
        return option
    name, dot, keys = option.partition(".")
    return f"--{name.replace('_', '-')}{dot}{keys}"


def _applies(rule: FixRule, option: str | None, value: object, exception: str | None) -> bool:
    if rule.for_exception and exception and rule.for_exception != exception:
        return False
    # A flag's value is a string even when it stands for a number.
    if rule.for_values and str(value) not in map(str, rule.for_values):
        return False
    if not rule.for_options:
        return True
    last_key = as_keyword(option or "").rpartition(".")[2]
    return option in rule.for_options or last_key in map(as_keyword, rule.for_options)


def _expand(rule: FixRule, blamed: str, current: object) -> list[Remedy]:
    if rule.action is Action.ADVICE:
        return [Remedy(rule.action, rule.title or "")]
    spell = as_flag if blamed.startswith("-") else as_keyword
    option = spell(rule.option) if rule.option else blamed
    if not option:
        return []
    to = spell(rule.to) if rule.to else ""
    remedy = Remedy(rule.action, "", option, to, None, rule.safe, rule.preferred)
    if rule.action is Action.GATHER:
        title = rule.title or f"Gather the options into {to}"
        return [] if option.startswith("-") else [replace(remedy, title=title, value=rule.keys)]
    if rule.action is not Action.REPLACE_VALUE:
        return [replace(remedy, title=rule.title or _title(remedy, blamed))]
    if rule.replacements:
        known = str(current) in rule.replacements
        values: tuple[Any, ...] = (rule.replacements[str(current)],) if known else ()
    else:
        values = rule.values
    remedies = []
    for value in values:
        changed = replace(remedy, value=value)
        if option == blamed and isinstance(current, str) and isinstance(value, str):
            if value == current:
                continue
            if value.lower() == current.lower():
                changed = replace(changed, safe=True, preferred=True)
        remedies.append(replace(changed, title=rule.title or _title(changed, blamed)))
    return remedies


def _title(remedy: Remedy, blamed: str) -> str:
    shown = f'"{remedy.value}"' if isinstance(remedy.value, str) else repr(remedy.value)
    match remedy.action:
        case Action.REPLACE_VALUE if remedy.option == blamed:
            return f"Use {shown}"
        case Action.REPLACE_VALUE if remedy.value is True and remedy.option.startswith("-"):
            return f"Add {remedy.option}"
        case Action.REPLACE_VALUE:
            return f"Set {remedy.option} to {shown}"
        case Action.RENAME:
            return f"Rename {remedy.option} to {remedy.to}"
        case Action.MOVE:
            return f"Move the value to {remedy.to}"
        case Action.RENAME_IMPORT:
            return f"Import {remedy.to}"
        case _:
            return f"Remove {remedy.option}"

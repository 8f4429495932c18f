"""Turns the catalog's remedies and our own guesses into edits of a command."""

from __future__ import annotations

from collections.abc import Iterator

from willraise.analysis.commands.findings import Found
from willraise.base.findings import Edit, Fix, Kind
from willraise.catalog import Action, Remedy
from willraise.catalog.remedies import as_keyword
from willraise.fixes import commands
from willraise.fixes.commands import Change
from willraise.launch import json_text
from willraise.launch.edits import remove_words
from willraise.launch.mistakes import SuspectOption, WordMistake
from willraise.launch.options import Option, Part


def candidate_fixes(found: Found) -> Iterator[Fix]:
    """Fixes to check, best first. Any of the preferred ones may turn out to be the one."""
    mistake = found.mistake
    first = mistake.suspects[0] if mistake.suspects else None
    value = first.option.values[0].text if first and first.option.values else None
    value = first.part.text if first and not first.is_name else value
    # A remedy is spelt as flags when what is blamed is.
    option = found.option or "--"
    remedies = found.entry.remedies(option, value, found.finding.exception) if found.entry else ()
    known = [
        Change(remedy.title, _edits(mistake, remedy, option), remedy.preferred, remedy.safe)
        for remedy in remedies
        if remedy.action is not Action.ADVICE
    ]
    guessed = list(commands.guess_changes(mistake))
    if found.entry and found.finding.site is None and found.finding.kind is Kind.CONFLICT:
        guessed = []
    changes = sorted(
        [*known, *guessed],
        key=lambda change: (not change.safe, not change.close, not change.preferred),
    )
    seen = set()
    for change in changes:
        fix = change.as_fix()
        if fix is not None and fix.edits not in seen:
            seen.add(fix.edits)
            yield fix


def _edits(mistake: WordMistake, remedy: Remedy, blamed: str) -> list[Edit | None]:
    suspect = _suspect(mistake, remedy.option, blamed)
    if remedy.action is Action.REPLACE_VALUE:
        return _set(mistake, suspect, remedy)
    if suspect is None:
        return []
    option = suspect.option
    if remedy.action is Action.REMOVE:
        return _remove(mistake, suspect)
    if suspect.key is not None and remedy.action is Action.RENAME:
        key = _key_of(suspect)
        name = as_keyword(remedy.to).rpartition(".")[2]
        return [commands.replacement(key, name) if key else None]
    if suspect.key is not None and "." not in option.name:
        return []
    if remedy.action is Action.RENAME:
        return [commands.renaming(option, remedy.to)]
    return _move(option, remedy.to) if remedy.action is Action.MOVE else []


def _key_of(suspect: SuspectOption) -> Part | None:
    """Where the blamed key is written: at the end of a dotted flag, or in JSON."""
    option = suspect.option
    if option.flag and "." in option.name:
        return option.flag.within(option.name.rindex(".") + 1, len(option.name))
    keys = (
        value.within(token.start, token.end)
        for value in option.values
        for token in json_text.tokens(value.text)
        if token.key is None and token.text == suspect.key
    )
    return next(keys, None)


def _suspect(mistake: WordMistake, flag: str, blamed: str) -> SuspectOption | None:
    if mistake.suspects and flag == blamed:
        return mistake.suspects[0]
    for option in reversed(mistake.options):
        if option.flag and option.keyword == as_keyword(flag):
            return SuspectOption(option, option.values[0] if option.values else option.flag)
    return None


def _set(mistake: WordMistake, suspect: SuspectOption | None, remedy: Remedy) -> list[Edit | None]:
    text = commands.spelled(remedy.value)
    if suspect is None:
        if remedy.value is False or remedy.option == "--":
            return []
        words = [remedy.option] if remedy.value is True else [remedy.option, text]
        return [commands.addition(mistake, words)]
    if not suspect.option.values:
        return _remove(mistake, suspect) if remedy.value is False else []
    if suspect.is_name and suspect.key is not None:
        return []
    return [
        commands.replacement(suspect.option.values[0] if suspect.is_name else suspect.part, text)
    ]


def _remove(mistake: WordMistake, suspect: SuspectOption) -> list[Edit | None]:
    """A flag that switches a feature on takes that feature's other flags with it."""
    option = suspect.option
    if not option.name.endswith("-algorithm") or suspect.through:
        return list(commands.removal(suspect).edits)
    prefix = option.name.removesuffix("algorithm")
    family = [other for other in mistake.options if other.name.startswith(prefix)]
    return list(remove_words([word for other in family for word in other.words]) or ())


def _move(option: Option, to: str) -> list[Edit | None]:
    """A switch has no value to take along, and a dotted key needs one."""
    return [commands.renaming(option, to if option.values or "." not in to else f"{to}=true")]

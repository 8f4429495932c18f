"""Reads a command's words by a release's facts, as its argument parser would."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from willraise.analysis.absent.mistakes import CatalogMistake, shown
from willraise.base.findings import Kind
from willraise.catalog.facts import Facts, Flag
from willraise.catalog.libraries import Server
from willraise.catalog.remedies import as_keyword
from willraise.engine.values.kinds import Const, Unknown, Value
from willraise.launch.commands import Word
from willraise.launch.mapped import UNKNOWN
from willraise.models.parsers.argparse.matching import Arity, Match, Use, match_words

_FLAG = re.compile(r"--?[A-Za-z_][\w.+-]*(?:=|$)")
_CONVERTERS = {"int": int, "float": float}


@dataclass(frozen=True, slots=True)
class FlagUse:
    """One flag on the command line, with its value."""

    flag: str
    flag_word: Word
    value_word: Word | None
    text: str | None
    value: Value


@dataclass
class Reading:
    """What a command's words mean to one release."""

    flags: list[str]
    """Every flag's name as it is written."""
    may_start_another: bool
    uses: dict[str, FlagUse] = field(default_factory=dict)
    """The last use for each destination, that of a flag which the facts lack included."""
    mistakes: list[CatalogMistake] = field(default_factory=list)
    rejected: dict[str, FlagUse] = field(default_factory=dict)
    """The use behind each mistake, by the mistake's option."""
    is_open: bool = False
    """Whether a file or an unknown word can set the options that are left out."""
    can_be_overridden: bool = False
    """Whether an unknown word can set any option again."""

    def reject(self, mistake: CatalogMistake, use: FlagUse) -> None:
        self.mistakes.append(mistake)
        self.rejected.setdefault(mistake.option or "", use)


def read_flags(facts: Facts, server: Server | None, command: str, words: Sequence[Word]) -> Reading:
    """With no server, every flag is taken to have at most one value, a string."""
    texts = [_normalised(word.text, server) for word in words]
    names = [text.partition("=")[0] for text in texts if _FLAG.match(text)]
    reading = Reading(names, bool(server and command in server.either_server))
    reading.can_be_overridden = any(word.many for word in words)
    flags = list(facts.flags) if server else []
    flags = [flag for flag in flags if flag.names]
    if server and command in server.positional_model:
        flags.append(Flag((), server.model_option, "?"))
    # A dotted flag sets one key of another's JSON, and takes any next word as its value.
    dotted = _dotted(texts, reading) if server and server.flexible else set()
    kept = [index for index in range(len(words)) if index not in dotted]
    words, texts = [words[index] for index in kept], [texts[index] for index in kept]
    match = match_words([Arity(flag.names, flag.nargs) for flag in flags], texts, "-", True)
    for use in match.uses:
        _take(reading, flags[use.argument], use, words)
    _take_extras(reading, match, flags, words, texts)
    if match.mismatch is None and not (reading.is_open or reading.mistakes):
        for flag in (each for each in flags if each.required and each.dest not in reading.uses):
            message = f"the following arguments are required: {flag.names[0]}"
            reading.mistakes.append(
                CatalogMistake(Kind.MISSING_ARGUMENT, "SystemExit", message, flag.dest)
            )
    return reading


def _normalised(text: str, server: Server | None) -> str:
    if not (server and server.flexible):
        return text
    if re.fullmatch(r"-O=?\d", text):
        return f"--optimization-level={text[-1]}"
    name = re.match(r"--[^.=]*", text)
    return name[0].replace("_", "-") + text[name.end() :] if name else text


def _dotted(texts: list[str], reading: Reading) -> set[int]:
    indexes: set[int] = set()
    for index, text in enumerate(texts):
        name, equals, _ = text.partition("=")
        if index not in indexes and (text == "-O" or (_FLAG.match(text) and "." in name)):
            indexes |= {index} if equals else {index, index + 1}
            reading.is_open = True
    return indexes


def _take(reading: Reading, flag: Flag, use: Use, words: Sequence[Word]) -> None:
    if use.word is None and (not use.values or flag.dest in reading.uses):
        return
    first = words[use.values[0][0]] if use.values else None
    flag_word = first if use.word is None else words[use.word]
    assert flag_word is not None
    name = use.option_string if flag.action == "boolean" else next(iter(flag.names), "")
    values = []
    for index, text in use.values:
        value, problem = _converted(flag, text)
        values.append(value)
        if problem:
            message = f"argument {name}: {problem}"
            reading.reject(
                CatalogMistake(
                    Kind.INVALID_VALUE, "SystemExit", message, flag.dest, None, flag.choices
                ),
                FlagUse(name or "", flag_word, words[index], text, value),
            )
    if flag.action == "boolean":
        stored: Value = Const(use.option_string not in flag.off)
    elif flag.nargs == 0 and flag.action is None:
        stored = Const(flag.const)
    elif flag.nargs in (None, "?") and flag.action is None and values:
        stored = values[0]
    else:
        # Conditions only ask whether such a flag is set.
        stored = Const(True) if values else Unknown(why="set by a custom action")
    known = use.values[0][1] if use.values and UNKNOWN not in use.values[0][1] else None
    reading.uses[flag.dest] = FlagUse(name or "", flag_word, first, known, stored)
    reading.is_open |= flag.dest == "config"


def _converted(flag: Flag, text: str) -> tuple[Value, str | None]:
    if UNKNOWN in text:
        return Unknown(why="an unknown word"), None
    value: object = text
    if flag.type == "other":
        # The converter is not known. A number stays one, and `None` may stand for no value.
        if text in ("", "None"):
            return Unknown(why="may stand for no value"), None
        if re.fullmatch(r"-?\d{1,18}(\.\d+)?", text):
            value = float(text) if "." in text else int(text)
    elif flag.type in _CONVERTERS:
        try:
            value = _CONVERTERS[flag.type](text)
        except ValueError:
            return Unknown(), f"invalid {flag.type} value: {shown(text)}"
    if flag.choices and value not in flag.choices:
        return Const(value), f"invalid choice: {shown(value)}"
    return Const(value), None


def _take_extras(
    reading: Reading, match: Match, flags: list[Flag], words: Sequence[Word], texts: list[str]
) -> None:
    if (mismatch := match.mismatch) is not None:
        reading.is_open = reading.can_be_overridden = True
        if mismatch.word is not None and mismatch.candidates:
            use = _loose_use(mismatch.word, words, texts)
            kind, accepted = Kind.UNKNOWN_ARGUMENT, mismatch.candidates
            reading.reject(
                CatalogMistake(kind, "SystemExit", mismatch.message, use.flag, None, accepted), use
            )
        return
    is_all_known = all(word.value is not None for word in words)
    has_unknown_flag = False
    for index in match.extras:
        if _FLAG.match(texts[index]):
            has_unknown_flag = True
            use = _loose_use(index, words, texts)
            reading.uses[as_keyword(use.flag)] = use
            names = tuple(name for flag in flags for name in flag.names)
            message = f"unrecognized arguments: {use.flag}"
            reading.reject(
                CatalogMistake(Kind.UNKNOWN_ARGUMENT, "SystemExit", message, use.flag, None, names),
                use,
            )
        elif words[index].value is None:
            reading.is_open = reading.can_be_overridden = True
        elif is_all_known and not has_unknown_flag and flags:
            use = FlagUse(texts[index], words[index], None, None, Const(texts[index]))
            message = f"unrecognized arguments: {texts[index]}"
            reading.reject(
                CatalogMistake(Kind.UNKNOWN_ARGUMENT, "SystemExit", message, use.flag), use
            )
            return
    reading.is_open |= reading.can_be_overridden


def _loose_use(index: int, words: Sequence[Word], texts: list[str]) -> FlagUse:
    """A flag that the facts don't have, with the word after it as its value."""
    name, equals, text = texts[index].partition("=")
    value_word: Word | None = words[index]
    if not equals:
        has_value = index + 1 < len(words) and not _FLAG.match(texts[index + 1])
        value_word, text = (words[index + 1], texts[index + 1]) if has_value else (None, "")
    if UNKNOWN in text:
        return FlagUse(name, words[index], value_word, None, Unknown(why="an unknown word"))
    return FlagUse(
        name, words[index], value_word, text or None, Const(text if value_word else True)
    )

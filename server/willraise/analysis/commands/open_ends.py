"""Judges the known values of a command whose unknown words could be any flags.

Those could settle a conflict or add what is missing. A value that is wrong by itself they could
only replace.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from willraise.analysis.commands.lines import Line, lacking, parameter_for, positions_in
from willraise.analysis.commands.runs import CommandResult
from willraise.analysis.commands.targets import Target
from willraise.base.findings import Kind
from willraise.engine.values.origins import DEFAULTED, written
from willraise.launch.commands import Word, implied
from willraise.launch.mapped import UNKNOWN
from willraise.launch.mistakes import WordMistake
from willraise.launch.options import Option, group_options
from willraise.models.parsers.interface import ParserView

NUMBER = re.compile(r"-?[\d.]+")
NOT_REPLACED = "no unknown word replaces the value"


def closed(
    target: Target, parsers: Sequence[ParserView], left_out: Sequence[Word]
) -> tuple[Target, Line]:
    """The command as if the unknown words gave only the values that are due."""
    words: list[Word] = []
    for option in group_options(target.arguments):
        # Of a mere guess only numbers and the keys of JSON are judged, which many lists share.
        is_wanted = not target.command.is_guess or _is_a_number(option) or "." in option.name
        if is_wanted and not any(map(option.holds, left_out)):
            words += _known_part(
                option, parsers, is_operand=not any(w.text[:1] == "-" for w in words)
            )
    known = replace(target, arguments=tuple(words))
    line = Line.of(known)
    return known, replace(line, texts=(*line.texts, *lacking(parsers, line.texts)))


def has_values(target: Target) -> bool:
    """Whether there is anything to judge."""
    options = (each for each in group_options(target.arguments) if not each.is_model)
    return any(UNKNOWN not in value.text for option in options for value in option.values)


def is_wrong_alone(mistake: WordMistake, outcome: CommandResult) -> bool:
    """Whether one flag's value decides a raise, with no default and no file having a say."""
    assert outcome.verdict is not None
    deciding, suspects = outcome.verdict.deciding, mistake.suspects
    if len(suspects) != 1 or suspects[0].is_model or not suspects[0].option.values:
        return False
    if mistake.kind is not Kind.INVALID_VALUE and suspects[0].key is None:
        return False
    is_refused = outcome.verdict.raised.detail is not None or mistake.kind is Kind.UNKNOWN_ARGUMENT
    if "." in suspects[0].option.name and not is_refused:
        # It is one part of a value, whose other keys may be missing here.
        return False
    is_alone = not deciding >= DEFAULTED and not any(each.data for each in written(deciding))
    is_named = mistake.kind is not Kind.MISSING_ARGUMENT and bool(positions_in(deciding))
    return is_alone and is_named


def _is_a_number(option: Option) -> bool:
    return any(NUMBER.fullmatch(value.text) for value in option.values[:1])


def _known_part(option: Option, parsers: Sequence[ParserView], *, is_operand: bool) -> list[Word]:
    first, *values = option.words
    if option.flag is None:
        return [replace(first, loose=False)] if is_operand and not first.many else []
    if UNKNOWN in option.name:
        return []
    parameter = parameter_for(option, parsers)
    count = parameter.nargs if parameter and "." not in option.name else None
    if count == 0 or option.name != first.text:
        return [first]
    given = next((i for i, word in enumerate(values) if word.many), len(values))
    kept = values[: min(given, 1) if count in (None, "?") else given]
    if "." in option.name and not (kept and kept[0].value):
        # One unknown key would make all of its flag's JSON unknown.
        return []
    return [first, *(replace(word, loose=False) for word in kept or [implied(UNKNOWN, first)])]

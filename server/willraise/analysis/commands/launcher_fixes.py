"""Changes for what goes wrong between a launcher and the script that it starts."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace

from willraise.analysis.commands.reports import Found
from willraise.base.findings import Edit, Kind
from willraise.catalog.remedies import as_keyword
from willraise.fixes.commands.changes import Change
from willraise.launch.edits import expansions
from willraise.launch.launchers import Launcher
from willraise.launch.options import Option
from willraise.launch.steps import Insert, Remove, Rewrite, Step


def between_programs(found: Found) -> list[Change] | None:
    """None for any other mistake."""
    command, suspects = found.mistake.command, found.mistake.suspects
    launcher = command.launcher
    if launcher is None or not suspects or found.mistake.kind is not Kind.UNKNOWN_ARGUMENT:
        return None
    word = suspects[0].part.word
    if word is launcher.rank:
        return list(_for_rank(found, launcher, suspects[0].option))
    if command.is_launcher and any(word is each for each in launcher.words[launcher.script :]):
        # The launcher's parser takes a flag of the script's for an abbreviation of its own.
        end = Insert(launcher.words[launcher.script - 1], ("--",))
        return [Change("End the launcher's own options with --", [end], safe=True)]
    option = suspects[0].option
    is_written = not suspects[0].through and all(each.value for each in option.words)
    if not command.is_launcher and option.keyword in launcher.usual_options and is_written:
        texts = tuple(each.text for each in option.words)
        steps: list[Step] = [Remove(option.words), Insert(launcher.words[launcher.head - 1], texts)]
        is_plain = not any(map(expansions, option.words))
        return [Change(f"Give {option.name} to the launcher", steps)] if is_plain else []
    return None


def _for_rank(found: Found, launcher: Launcher, rank: Option) -> Iterator[Change]:
    """A script that has the flag in another spelling needs its value, so it must still get it."""
    parameters = (each for parser in found.parsers for each in parser.parameters)
    own = next((p for p in parameters if rank.keyword in map(as_keyword, p.flags)), None)
    if own is not None and own.declared is not None:
        end = replace(own.declared, line=own.declared.end_line, column=own.declared.end_column)
        alias = Rewrite((Edit(end, f", {json.dumps(rank.name)}"),))
        yield Change(f"Accept {rank.name} in the script too", [alias])
    switch = Insert(launcher.words[launcher.head - 1], (launcher.rank_switch,), launcher.rank)
    yield Change(f"Add {launcher.rank_switch}", [switch], preferred=own is None)

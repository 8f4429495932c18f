"""Applies the rules that say which of a program's options go on to a library."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from willraise.launch.commands import Command, Container, Pair, Word, implied
from willraise.launch.pairs import as_option, handed_to, is_off, pairs_of
from willraise.launch.search import Reading
from willraise.project.launch_settings import PassThrough

_PYTHON = re.compile(r"python[\d.]*|\0")


def passed_through(reading: Reading, rules: Sequence[PassThrough]) -> Iterator[Command]:
    """What the library gets of a document's commands, tables and lists."""
    for command in reading.commands:
        fitting = [rule for rule in rules if _is_for(rule, command)]
        pairs = pairs_of(command.words[1:]) if fitting else []
        for rule in fitting:
            yield from _applied(rule, pairs, command)
    for table in filter(None, reading.tables):
        for rule in (each for each in rules if not each.commands):
            yield from _applied(rule, table, _surroundings(table[0].key, table))
    for listed in reading.lists:
        for rule in (r for r in rules if any(fnmatchcase(listed.name, p) for p in r.lists)):
            source = Command(listed.words, directory=None, container=Container())
            clause = f"{listed.name} is handed to {rule.to}"
            yield handed_to(rule.to, listed.words, replace(source, words=_nothing(source)), clause)


def _is_for(rule: PassThrough, command: Command) -> bool:
    if not rule.commands:
        return any("=" in word.text or word.text.startswith("-") for word in command.words)
    program, *rest = (text for text in command.texts[:6] if text != "-u")
    program = program.rpartition("/")[2]
    texts = ["python" if _PYTHON.fullmatch(program) else program, *rest]
    heads = (each.split() for each in rule.commands)
    return any(len(head) <= len(texts) and all(map(fnmatchcase, texts, head)) for head in heads)


def _surroundings(word: Word, table: Sequence[Pair]) -> Command:
    """A file that names an image is for that image's release."""
    has_image = any(pair.key.text.rpartition(".")[2] == "image" for pair in table)
    return Command(
        (implied("", word),), directory=None, container=Container() if has_image else None
    )


def _nothing(command: Command) -> tuple[Word, ...]:
    return (implied("", command.words[0]),)


def _applied(rule: PassThrough, pairs: Sequence[Pair], source: Command) -> Iterator[Command]:
    last = {pair.key.text: [value.text for value in pair.values] for pair in pairs}
    if any(last.get(key) != [value] for key, value in rule.when):
        return
    renamed, groups = dict(rule.rename), [list[Word]()]
    seen: set[str] = set()
    for pair in pairs:
        key = pair.key.text
        start = _after(rule.prefix, key) if rule.prefix is not None else None
        if key in renamed:
            name = implied(renamed[key].lstrip("-"), pair.key).content
        elif start is not None and not any(fnmatchcase(key[start:], each) for each in rule.kept):
            name = pair.key.content[start:]
        else:
            continue
        if " " in rule.to and is_off(pair):
            # No flag is made of it.
            continue
        # A key comes again in each item of a list, and each item configures an engine of its own.
        if key in seen and source.texts == ("",):
            groups, seen = [*groups, []], set()
        seen.add(key)
        groups[-1] += as_option(name, pair)
    for words in filter(None, groups):
        command = handed_to(rule.to, words, source, f"the option is handed to {rule.to}")
        yield replace(command, drops_unknown=rule.ignores_unknown)


def _after(prefix: str, key: str) -> int | None:
    """Where the rest of a key starts. A prefix that starts with `*.` may be at any depth."""
    start = f".{key}".find(prefix[1:]) if prefix.startswith("*.") else 0
    prefix = prefix.removeprefix("*.")
    end = start + len(prefix)
    return end if start >= 0 and key.startswith(prefix, start) and end < len(key) else None

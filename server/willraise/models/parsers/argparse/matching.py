"""Matches the words of a command line to a parser's arguments.

The host's own argparse does the matching, on a copy of the parser that has only its option strings
and their numbers of values. Conversion and actions are left to the caller.
"""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

_CORNER = re.compile(r"--$|-(?!\d+$|\d*\.\d+$)\.?\d")
"""Two dashes, and what looks like a negative number only to some releases."""


class Arity(NamedTuple):
    """What decides which words an argument takes. A positional one has no option strings."""

    option_strings: tuple[str, ...]
    nargs: int | str | None


class Use(NamedTuple):
    """One occurrence of an argument. Each value is a word's index and its text from there."""

    argument: int
    option_string: str | None
    word: int | None
    values: tuple[tuple[int, str], ...]


class Mismatch(NamedTuple):
    """Why matching stopped."""

    message: str
    word: int | None
    candidates: tuple[str, ...] = ()
    """The options that an ambiguous abbreviation could be."""


@dataclass
class Match:
    uses: list[Use] = field(default_factory=list)
    extras: list[int] = field(default_factory=list)
    mismatch: Mismatch | None = None


def match_words(
    shapes: Sequence[Arity], texts: Sequence[str], prefix_chars: str, allow_abbrev: bool
) -> Match:
    parser = _Parser(prefix_chars=prefix_chars, allow_abbrev=allow_abbrev, add_help=False)
    parser.words = [_Word(text, index) for index, text in enumerate(texts)]
    parser.match = Match()
    # Real parsers have hundreds of options, and only those that a word may name can matter.
    names = tuple(text.partition("=")[0] for text in texts if text.startswith(tuple(prefix_chars)))
    for index, (option_strings, nargs) in enumerate(shapes):
        if not option_strings:
            action = parser.add_argument(f"argument{index}", action=_Recorder, const=index)
        elif any(len(name) < 3 or name.startswith(names) for name in option_strings):
            action = parser.add_argument(*option_strings, action=_Recorder, const=index, dest="_")
        else:
            continue
        action.nargs, action.required = nargs, False
    try:
        extras = parser.parse_known_args(parser.words)[1]
    except _MismatchError as error:
        parser.match.mismatch = _explain(str(error), parser)
    else:
        parser.match.extras = [parser.index_of(extra) for extra in extras]
    return parser.match


def differs_by_release(shapes: Sequence[Arity], texts: Sequence[str], match: Match) -> bool:
    """Whether the words touch a corner that Python 3.11 to 3.14 don't all read alike."""
    flags = {flag: nargs for option_strings, nargs in shapes for flag in option_strings}
    short = [flag for flag in flags if not flag.startswith("--")]
    for text in (each for each in texts if len(each) > 1 and each not in flags):
        if _CORNER.match(text) or any(
            f.startswith(text.partition("=")[0]) or text.startswith(f) for f in short
        ):
            return True
    # A later release lets a counted value look like a flag, and a subcommand have an ambiguous one.
    for index, text in enumerate(texts):
        count = flags.get(text)
        if type(count) is int and any(each[:1] == "-" for each in texts[index + 1 :][:count]):
            return True
    if match.mismatch is not None:
        takes_the_rest = any(nargs in (argparse.PARSER, argparse.REMAINDER) for _, nargs in shapes)
        return takes_the_rest and bool(match.mismatch.candidates)
    surplus = any(not texts[index].startswith("-") or " " in texts[index] for index in match.extras)
    return surplus and any(use.word is None and not use.values for use in match.uses)


class _Word(str):
    index_in_line: int

    def __new__(cls, text: str, index: int) -> _Word:
        word = super().__new__(cls, text)
        word.index_in_line = index
        return word


class _MismatchError(Exception):
    pass


class _Parser(argparse.ArgumentParser):
    words: list[_Word]
    match: Match
    position = 0
    """No later option can stand before this word."""

    def error(self, message: str) -> NoReturn:
        raise _MismatchError(message)

    def index_of(self, text: str) -> int:
        if isinstance(text, _Word):
            return text.index_in_line
        return next((word.index_in_line for word in self.words if word.endswith(text[1:])), 0)

    def find_option(self, option_strings: Sequence[str]) -> int | None:
        """The next word that spells one of these: in full, abbreviated, or among short options."""
        later = [word for word in self.words[self.position :] if word[:1] in self.prefix_chars]
        for word in later:
            name = word.partition("=")[0]
            if len(name.strip(self.prefix_chars)) and any(
                option.startswith(name) or (len(option) == 2 and name.startswith(option))
                for option in option_strings
            ):
                return word.index_in_line
        return None


class _Recorder(argparse.Action):
    def __call__(
        self, parser: Any, namespace: object, values: Any, option_string: str | None = None
    ) -> None:
        # An optional value that is left out comes as None or as `const`.
        texts = [values] if isinstance(values, str) else values if isinstance(values, list) else []
        word = None
        if option_string is not None:
            found = parser.find_option([option_string])
            word = max(parser.position - 1, 0) if found is None else found
            parser.position = word + 1
        taken = tuple(
            (text.index_in_line if isinstance(text, _Word) else word or 0, str(text))
            for text in texts
        )
        parser.match.uses.append(Use(self.const, option_string, word, taken))


def _explain(message: str, parser: _Parser) -> Mismatch:
    head, _, rest = message.partition(": ")
    if head == "ambiguous option":
        text, _, options = rest.rpartition(" could match ")
        word = next((word.index_in_line for word in parser.words if word == text), None)
        return Mismatch(message, word, tuple(options.split(", ")))
    return Mismatch(message, parser.find_option(head.removeprefix("argument ").split("/")))

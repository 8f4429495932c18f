"""The words that a parser is given, some of which may be unknown."""

from __future__ import annotations

from dataclasses import dataclass

from willraise.models.parsers.argparse.arguments import Unclear
from willraise.models.parsers.argparse.matching import Match, Use
from willraise.models.parsers.interface import (
    ANY_WORDS,
    LOOSE_VALUE,
    MARKED,
    MARKERS,
    NO_FLAG,
    ONE_VALUE,
)
from willraise.models.toolkit import (
    Assumption,
    Const,
    Many,
    Maybe,
    Run,
    Seq,
    Value,
    attributes,
    is_exact,
    is_none,
    module_files,
    plain,
    string_of,
    unknown_of,
)


@dataclass(frozen=True, slots=True)
class Words:
    values: tuple[Value, ...]
    texts: tuple[str, ...]

    @classmethod
    def of(cls, run: Run, given: Value) -> Words:
        """The words of a list, or of `sys.argv` for None. Raises `Unclear` if there is no list."""
        skipped = 0
        if is_none(given):
            given, skipped = attributes.get(run, module_files.load(run, "sys"), "argv"), 1
        if type(given) is not Seq or (skipped and not is_exact(given.items[:1])):
            raise Unclear
        items = given.items[skipped:]
        texts = tuple(map(_text_of, items))
        if texts and all(text == ANY_WORDS for text in texts) and type(items[0]) is not Const:
            raise Unclear
        if (
            any(string_of(item) is None for item in items)
            and run.assume(Assumption(NO_FLAG)) is None
        ):
            raise Unclear
        return cls(tuple(map(plain, items)), texts)

    def value(self, index: int, text: str) -> Value:
        """What a word, or the end of it, gives to an argument."""
        deps = self.values[index].deps
        if not _is_unknown(text):
            return Const(text, deps - {MARKED})
        return unknown_of(str, deps - {MARKED}, "an unknown word")

    def leave_open(self, match: Match) -> bool:
        """Whether an unknown word may hold flags that could change any value."""
        if any(ANY_WORDS in text for text in self.texts):
            return True
        if any(_is_unknown(self.texts[index]) for index in match.extras):
            return True
        first_flag = min((use.word for use in match.uses if use.word is not None), default=None)
        for use in match.uses:
            loose = [index for index, text in use.values if LOOSE_VALUE in text]
            if use.word is not None and loose and loose[-1] > use.values[0][0]:
                return True
            late = bool(loose) and first_flag is not None and loose[0] > first_flag
            if use.word is None and late:
                return True
        return False

    def certain_extras(self, match: Match) -> list[int]:
        """The words that nothing takes, whatever the unknown ones are."""
        any_loose = any(LOOSE_VALUE in text or ANY_WORDS in text for text in self.texts)
        return [
            index
            for index in match.extras
            if not _is_unknown(self.texts[index].partition("=")[0])
            and (
                self.texts[index].startswith("-")
                or not self.texts[index].strip()
                or not self._after_unknown(index, any_loose)
            )
        ]

    def follows_unknown(self, use: Use) -> bool:
        """Whether words that may be any number stand before a positional argument's."""
        before = self.texts[: use.values[0][0]] if use.values else ()
        return any(ANY_WORDS in text or LOOSE_VALUE in text for text in before)

    def unknown_after(self, index: int) -> bool:
        """Whether an unknown word stands between a flag and the next one."""
        for text in self.texts[index + 1 :]:
            if text.startswith("-"):
                return False
            if _is_unknown(text):
                return True
        return False

    def spell_in_full(self, match: Match) -> bool:
        """Whether the match would be the same if the parser had more options."""
        return match.mismatch is None and all(
            use.word is None or self.texts[use.word].partition("=")[0] == use.option_string
            for use in match.uses
        )

    def _after_unknown(self, index: int, any_loose: bool) -> bool:
        """An unknown word may be a flag that takes this one, or may have taken its place."""
        before = self.texts[:index]
        return any(map(_is_unknown, before if any_loose else before[-1:]))


def _text_of(item: Value) -> str:
    if type(item) is Many or type(item) is Maybe:
        return ANY_WORDS
    text = string_of(item)
    return ONE_VALUE if text is None else text


def _is_unknown(text: str) -> bool:
    """Also true of a marker that has been through `json.dumps`."""
    return any(marker in text for marker in MARKERS) or "\\u2039" in text

"""Groups a command's words into flags and their values, as a reader would, with no parser."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from willraise.launch.commands import Word

_FLAG = re.compile(r"--?[A-Za-z][^\s=]*")


@dataclass(frozen=True, slots=True)
class Part:
    """A stretch of one word's value."""

    word: Word
    start: int
    end: int

    @classmethod
    def whole(cls, word: Word) -> Part:
        return cls(word, 0, len(word.text))

    @property
    def text(self) -> str:
        return self.word.text[self.start : self.end]

    def within(self, start: int, end: int) -> Part:
        return Part(self.word, self.start + start, self.start + end)


@dataclass(frozen=True, slots=True)
class Option:
    """A flag and the words up to the next one, or a word that comes before any flag."""

    flag: Part | None
    values: tuple[Part, ...]
    words: tuple[Word, ...]

    @property
    def name(self) -> str:
        return self.flag.text if self.flag else ""

    @property
    def keyword(self) -> str:
        """`max_model_len` for `--max-model-len`."""
        return self.name.lstrip("-").replace("-", "_")

    @property
    def is_model(self) -> bool:
        """Whether it is the command's main operand."""
        return self.flag is None or self.keyword.removesuffix("_path") == "model"

    def holds(self, word: Word) -> bool:
        return any(own is word for own in self.words)


def group_options(words: Sequence[Word]) -> list[Option]:
    options: list[Option] = []
    for word in words:
        if flag := _FLAG.match(word.text):
            attached = flag.end() < len(word.text)
            values = (Part(word, flag.end() + 1, len(word.text)),) if attached else ()
            options.append(Option(Part(word, 0, flag.end()), values, (word,)))
        elif options and options[-1].flag and options[-1].flag.text == options[-1].words[0].text:
            last = options.pop()
            options.append(Option(last.flag, (*last.values, Part.whole(word)), (*last.words, word)))
        else:
            options.append(Option(None, (Part.whole(word),), (word,)))
    return options

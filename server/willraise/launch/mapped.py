"""Text that remembers where each of its characters was written, and inside which quotes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from willraise.base.findings import Span
from willraise.base.text import Text
from willraise.launch.quoting import Quoting

if TYPE_CHECKING:
    from willraise.launch.commands import Word

UNKNOWN = "\0"
"""Stands for any text that is not known. No real argument can hold this character."""

_ESCAPE = re.compile(
    r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[^}]*\}|[0-7]{1,3}|.)", re.DOTALL
)
_ESCAPED_LINE_BREAK = re.compile(r"\\(?:\r\n|\r|\n)")


class Stretch(NamedTuple):
    """A stretch of a file, by offsets."""

    file: Text
    start: int
    end: int
    quoting: tuple[Quoting, ...] = ()
    """The quotes around it, innermost first."""
    editable: bool = True
    """False when it is not the text itself."""
    read: Read | None = None
    """The last of the variables that took the text from here to where it is now."""
    may_hold: Possible | None = None
    """For text that is unknown because paths differ, the flags that some of them give."""

    @property
    def span(self) -> Span:
        return self.file.span(self.start, self.end)

    @property
    def reads(self) -> Iterator[Read]:
        """Every read on the text's way, the last one first."""
        read = self.read
        while read is not None:
            yield read
            yield from read.origin.reads
            read = read.earlier


@dataclass(frozen=True, slots=True, eq=False)
class Read:
    """One evaluation of a variable, such as `$NAME`."""

    name: str
    origin: Stretch
    """Where the variable is named."""
    plain: bool
    """Whether it just gives what the file's own code assigned, with no default or override."""
    earlier: Read | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Possible:
    """Runs of words, each of which is there on some paths."""

    runs: tuple[tuple[Word, ...], ...]


@dataclass(frozen=True, slots=True)
class Mapped:
    """A string with one origin for each character."""

    text: str = ""
    origins: tuple[Stretch, ...] = ()

    @classmethod
    def of_file(cls, file: Text, start: int = 0, end: int | None = None) -> Mapped:
        """Part of a file, with every line break read as a line feed."""
        text = file.text[start:end]
        origins = [
            Stretch(file, index, index + 1 + file.text.startswith("\r\n", index))
            for index in range(start, start + len(text))
            if not (index > start and file.text.startswith("\r\n", index - 1))
        ]
        return cls(text.replace("\r\n", "\n").replace("\r", "\n"), tuple(origins))

    @classmethod
    def derived(cls, text: str, origin: Stretch) -> Mapped:
        """Text that the code at `origin` stands for but does not spell."""
        return cls(text, (origin._replace(editable=False, may_hold=None),) * len(text))

    @classmethod
    def aligned(cls, value: str, origin: Stretch, *, escapes: bool) -> Mapped:
        """Finds the characters of a decoded literal in its source, which `origin` covers."""
        source, position = origin.file.text, origin.start
        origins: list[Stretch] = []
        while len(origins) < len(value) and position < origin.end:
            wanted, end = value[len(origins)], position + 1
            if escapes and (skipped := _ESCAPED_LINE_BREAK.match(source, position)):
                position = skipped.end()
                continue
            if escapes and (escape := _ESCAPE.match(source, position)):
                kept = wanted == "\\" and escape[0] != "\\\\"
                end = end if kept else escape.end()
            elif source[position] != wanted and not (wanted + source[position]).isspace():
                position = end
                continue
            origins.append(origin._replace(start=position, end=end))
            position = end
        if len(origins) < len(value):
            return cls.derived(value, origin)
        return cls(value, tuple(origins))

    @classmethod
    def join(cls, pieces: Iterable[Mapped]) -> Mapped:
        listed = list(pieces)
        origins = tuple(origin for piece in listed for origin in piece.origins)
        return cls("".join(piece.text for piece in listed), origins)

    @property
    def value(self) -> str | None:
        """The text, if all of it is known."""
        return None if UNKNOWN in self.text else self.text

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, part: slice) -> Mapped:
        return Mapped(self.text[part], self.origins[part])

    def __add__(self, other: Mapped) -> Mapped:
        return Mapped(self.text + other.text, self.origins + other.origins)

    def extent(self, start: int = 0, end: int | None = None) -> Stretch:
        """The stretch of the file from one character up to another. It must not be empty."""
        first, last = self.origins[start], self.origins[(len(self) if end is None else end) - 1]
        if last.file is not first.file or last.end < first.start:
            return first._replace(editable=False)
        editable = first.editable and last.editable and first.read is last.read
        return first._replace(end=last.end, editable=editable)

    def quoted(self, quoting: Quoting) -> Mapped:
        """The same text, known to sit inside one more kind of quotes."""
        origins = (
            Stretch(file, start, end, (quoting, *outer), editable, read, may_hold)
            for file, start, end, outer, editable, read, may_hold in self.origins
        )
        return Mapped(self.text, tuple(origins))

    def through(self, read: Read) -> Mapped:
        """The same text, as a variable gives it."""
        earlier = {origin.read for origin in self.origins}
        reads = {each: Read(read.name, read.origin, read.plain, each) for each in earlier}
        origins = (Stretch(*origin[:5], reads[origin.read], origin[6]) for origin in self.origins)
        return Mapped(self.text, tuple(origins))

    def fixed(self) -> Mapped:
        """The same text, after a way on which an edit's effect can't be told."""
        return Mapped(self.text, tuple(each._replace(editable=False) for each in self.origins))

    def lines(self) -> list[Mapped]:
        """With their line feeds."""
        return [self[each.start() : each.end()] for each in re.finditer(r".*\n|.+", self.text)]

    def substitute(self, pattern: re.Pattern[str], text: str) -> Mapped:
        """Replaces every match with text that stands for it."""
        return self.expand(pattern, lambda match, origin: self.derived(text, origin))

    def expand(
        self, pattern: re.Pattern[str], value: Callable[[re.Match[str], Stretch], Mapped]
    ) -> Mapped:
        """Replaces every match with its value, which may depend on where it is."""
        pieces, position = [], 0
        for match in pattern.finditer(self.text):
            pieces += [self[position : match.start()], value(match, self.extent(*match.span()))]
            position = match.end()
        return self.join([*pieces, self[position:]]) if pieces else self

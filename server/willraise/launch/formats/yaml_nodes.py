"""The nodes of a YAML file that may be a template, as words that know where they are."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import yaml

from willraise.base.text import Text
from willraise.launch.commands import Spacing, Word
from willraise.launch.mapped import UNKNOWN, Mapped, Stretch
from willraise.launch.quoting import Quoting
from willraise.launch.shell.words import Unreadable
from willraise.sources.disk.yaml_loader import BoundedLoader

MAX_MERGED = 50
MAX_READ_TEXT = 2_000_000

_BLANK = "\ue000"
"""Stands in for a template's expression, as a character that YAML takes for plain text."""
_EXPRESSION = re.compile(r"\{\{[^\r\n]{0,500}?\}\}|\{%[^\r\n]{0,500}?%\}")
_TEMPLATE_LINE = re.compile(
    rf"(?:^|(?<=\r))[ \t]*{_BLANK}[ \t{_BLANK}]*(?=[\r\n]|\Z)", re.MULTILINE
)
_SEPARATOR = re.compile(r"(?:^|(?<=\r))---(?=\s)", re.MULTILINE)
_BLANKS = re.compile(rf"\$?{_BLANK}+")
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")
_OPENING = re.compile(r"[|>][^\r\n]*[\r\n]+|[\"']")
_QUOTING = {'"': Quoting.JSON, "'": Quoting.YAML_SINGLE, None: Quoting.YAML_PLAIN}


class YamlFile:
    """Each document is parsed alone, so that a broken one costs no other."""

    def __init__(self, file: Text, source: Mapped | None = None) -> None:
        self._source = source
        """Where each character was written, if the text is not a file of its own."""
        text = _EXPRESSION.sub(lambda match: _BLANK * len(match[0]), file.text)
        self.template_lines = [match.start() for match in _TEMPLATE_LINE.finditer(text)]
        self.text = Text(file.path, _TEMPLATE_LINE.sub(lambda match: " " * len(match[0]), text))
        self.is_template = self.text.text != file.text
        self.is_rendered = False
        """Whether it is what a template gives on one way through its conditions."""
        self.broken_lines: list[int] = []
        self._characters = 0

    @classmethod
    def of(cls, path: Path, source: Mapped) -> YamlFile:
        """A text that is part of a file, or that a template has made."""
        return cls(Text(path, source.text.replace(UNKNOWN, _BLANK)), source)

    def placed(self, stretch: Stretch) -> Stretch:
        """Where a stretch of this text was written."""
        if not self._source:
            return stretch
        start = min(stretch.start, len(self._source) - 1)
        end = min(max(stretch.end, start + 1), len(self._source))
        found = self._source.extent(start, end)
        is_whole = found.end - found.start == stretch.end - stretch.start
        editable = stretch.editable and found.editable and (is_whole or end == start + 1)
        return found._replace(quoting=found.quoting or stretch.quoting, editable=editable)

    def documents(self, wanted: str = "") -> Iterator[Node]:
        """The roots of the documents in which a pattern is found."""
        text = self.text.text
        starts = [0, *(match.start() for match in _SEPARATOR.finditer(text)), len(text)]
        for start, end in pairwise(starts):
            if not re.search(wanted, text[start:end]):
                continue
            try:
                root = yaml.compose(text[start:end], BoundedLoader)
            except (yaml.YAMLError, RecursionError, ValueError) as problem:
                mark = getattr(problem, "problem_mark", None)
                self.broken_lines.append(self.text.position(start + (mark.index if mark else 0))[0])
                continue
            if root is not None:
                yield Node(root, self, start)

    def charge(self, origin: Stretch) -> None:
        """Pays for reading a node, which aliases may repeat."""
        self._characters += 1 + origin.end - origin.start
        if self._characters > MAX_READ_TEXT:
            raise Unreadable


@dataclass(frozen=True)
class Node:
    """Aliases are followed but never copied, so they can't multiply."""

    raw: yaml.Node
    file: YamlFile
    offset: int
    """Where its document starts."""
    key: yaml.Node | None = None

    @property
    def origin(self) -> Stretch:
        return self.file.placed(self._extent)

    @property
    def _extent(self) -> Stretch:
        start, end = self.raw.start_mark.index, self.raw.end_mark.index
        return Stretch(self.file.text, self.offset + start, self.offset + end)

    @property
    def key_origin(self) -> Stretch:
        return replace(self, raw=self.key or self.raw).origin

    @property
    def text(self) -> str | None:
        """None unless it is a scalar."""
        return self.raw.value if isinstance(self.raw, yaml.ScalarNode) else None

    @property
    def is_null(self) -> bool:
        return self.raw.tag.endswith(":null")

    @property
    def is_list(self) -> bool:
        return isinstance(self.raw, yaml.SequenceNode)

    @property
    def items(self) -> list[Node]:
        return [
            Node(item, self.file, self.offset) for item in (self.is_list and self.raw.value) or ()
        ]

    @property
    def entries(self) -> list[Node]:
        """A mapping's own values, each with its key."""
        pairs = self.raw.value if isinstance(self.raw, yaml.MappingNode) else ()
        return [Node(value, self.file, self.offset, key) for key, value in pairs]

    @property
    def name(self) -> str | None:
        """The key that it is the value of."""
        return self.key.value if isinstance(self.key, yaml.ScalarNode) else None

    @cached_property
    def fields(self) -> dict[str, Node]:
        """A mapping's entries, with those that it merges in through `<<`."""
        fields: dict[str, Node] = {}
        pending = [self]
        for _ in range(MAX_MERGED):
            if not pending:
                break
            for entry in reversed(pending.pop(0).entries):
                if entry.name == "<<":
                    pending += entry.items or [entry]
                elif entry.name is not None:
                    fields.setdefault(entry.name, entry)
        return dict(reversed(fields.items()))

    def under(self, key: str) -> dict[str, Node]:
        """The fields of a field."""
        return self.fields[key].fields if key in self.fields else {}

    def listed(self, key: str) -> list[Node]:
        """The items of a field."""
        return self.fields[key].items if key in self.fields else []

    def text_of(self, key: str) -> str | None:
        return self.fields[key].text if key in self.fields else None

    def source(self) -> str:
        origin = self._extent
        self.file.charge(origin)
        return origin.file.text[origin.start : origin.end]

    def word(self) -> Word:
        """A scalar's value, in which a template's expressions are unknown."""
        origin, raw, placed = self._extent, self.raw, self.file.placed
        self.file.charge(origin)
        if not isinstance(raw, yaml.ScalarNode):
            raise Unreadable
        place = _after(_PROPERTIES, origin)
        quoting = (_QUOTING[raw.style],) if raw.style in _QUOTING else ()
        inside = _after(_OPENING, place)._replace(quoting=quoting)
        content = Mapped.aligned(raw.value, inside, escapes=raw.style == '"')
        content = Mapped(content.text, tuple(map(placed, content.origins)))
        # A template's quotes stand in another file than the value between them.
        whole = placed(origin) if placed(origin).editable or not content else content.extent()
        # An expression that is folded over two lines is whole only in the value.
        content = content.substitute(_EXPRESSION, UNKNOWN).substitute(_BLANKS, UNKNOWN)
        return Word(content, whole.span, placed(place), Spacing.ITEMS)

    def key_word(self) -> Word:
        """The key that it is the value of."""
        return replace(self, raw=self.key or self.raw).word()

    def words(self) -> list[Word]:
        """The scalars of a list."""
        if not isinstance(self.raw, yaml.SequenceNode):
            raise Unreadable
        layout = Spacing.COMMAS if self.raw.flow_style else Spacing.ITEMS
        return [replace(item.word(), layout=layout) for item in self.items]


def _after(pattern: re.Pattern[str], origin: Stretch) -> Stretch:
    match = pattern.match(origin.file.text, origin.start, origin.end)
    return origin._replace(start=match.end()) if match else origin

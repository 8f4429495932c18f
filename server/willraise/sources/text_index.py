"""Which files of a package define or mention a name, from their text alone."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

from willraise.base.errors import WillraiseError
from willraise.base.text import lines_with
from willraise.sources.disk import packages
from willraise.sources.disk.cache import checksum, load_entry, store_entry
from willraise.sources.disk.decoding import MAX_FILE_BYTES, read_regular_file
from willraise.sources.disk.files import Files
from willraise.sources.disk.journal import Journal
from willraise.sources.disk.packages import Survey, is_package_name, is_source_name

_TABLE = "functions and bases"

# Searching a package's text costs about a fiftieth of listing every word in it.
_SEARCHES_BEFORE_LISTING_WORDS = 50

# Finding memory for a package's text takes as long as reading it several times.
_READINGS_BEFORE_KEEPING_TEXT = 3
_REGISTERS = b"regist"
_DEFINITION = re.compile(rb"def[ \t]+([\w\x80-\xff]+)")
_BASES = re.compile(rb"class \w+\(([^)]*)")
BASE = "("
"""Put before a name, it asks `definitions` for the files that derive a class from it."""
_WORD_BYTES = bytes(
    byte if byte >= 0x80 or chr(byte).isalnum() or chr(byte) == "_" else 0x20 for byte in range(256)
)


class Digest(NamedTuple):
    """What most searches of a package need. One reading of its text gives both parts."""

    definitions: bytes
    register_lines: list[tuple[str, bytes]]
    survey: Survey


class Scanning(Protocol):
    """Works out the digest of an installed package elsewhere."""

    def begin(self, folder: Path) -> None:
        """Says that the digest is likely to be needed."""

    def digest(self, folder: Path) -> Digest | None:
        """The digest, if it was begun."""


class TextIndex:
    """The index of one package folder. Files are named by their path below it, with `/`.

    An installed package is stamped as a whole and its answers are cached on disk. In any other
    folder the index stamps each file itself, so that a result which asked it one question does
    not seem to depend on every file. Unsaved texts count in both.
    """

    def __init__(self, folder: Path, files: Files, installed: bool, cache: bool) -> None:
        self.folder = folder
        self._files = files
        self._installed = installed
        self._scanned = Files()
        self._cached = installed and cache
        self._stored = packages.stored_survey(folder) if self._cached else None
        self._survey: Survey | None = None
        self._texts: dict[str, bytes] | None = None
        self._definitions: bytes | None = None
        self._words: dict[bytes, list[str]] | None = None
        self._mentions: dict[bytes, list[str]] = {}
        self._defining: dict[bytes, list[str]] = {}
        self._knows_all_definitions = False
        self._searches = self._readings = 0
        self._names: list[str] = []
        self._register_lines: list[tuple[str, bytes]] | None = None
        self._scanner: Scanning | None = None

    def prepare(self, scanner: Scanning) -> None:
        """Has the package read ahead of the first search, unless that was done before."""
        if self._installed and not self._readings:
            self._definitions = self._definitions or self._load(_TABLE)
            if self._definitions is None:
                self._scanner = scanner
                scanner.begin(self.folder)

    def survey(self) -> Survey:
        """An installed package as it was before it was first read."""
        self._survey = self._survey or packages.survey(self.folder, self._stored)
        return self._survey

    def record(self, journal: Journal, question: str, word: str, answer: list[str]) -> None:
        """Notes what a result rests on, now that it has asked something."""
        if self._installed:
            journal.packages[self.folder] = self.survey().stamp
        else:
            journal.searches[self.folder, question, word] = answer

    def digest(self) -> Digest:
        """Reads the package once."""
        table, registering = [], []
        for file, text in self._each_text():
            table.append(_table_line(file, text))
            if lines := lines_with(text, _REGISTERS, b"\n"):
                registering.append((file, lines))
        return Digest(b"".join(table), registering, self.survey())

    def definitions(self, name: str) -> list[str]:
        """The files that hold `def name`."""
        word = name.encode("utf-8", "replace")
        if word not in self._defining and not self._knows_all_definitions:
            if len(self._defining) < _SEARCHES_BEFORE_LISTING_WORDS:
                self._defining[word] = self._saved_definitions(word)
            else:
                self._list_definitions()
        unsaved = {file: word in _defined(text) for file, text in self._unsaved()}
        return _overlaid(self._defining.get(word, []), unsaved)

    def _collect(self) -> None:
        scanner, self._scanner = self._scanner, None
        if scanner is not None and (digest := scanner.digest(self.folder)):
            self._definitions, self._register_lines, survey = digest
            # Of two surveys that differ, one is out of date, and then the index must seem so.
            if self._survey is None or survey.stamp != self._survey.stamp:
                self._survey = survey if self._survey is None else survey._replace(stamp=-1)
            self._store(_TABLE, digest.definitions)

    def _list_definitions(self) -> None:
        self._defining, self._knows_all_definitions = {}, True
        for line in self._definition_table().splitlines():
            file, _, names = line.partition(b"\t")
            name = os.fsdecode(file)
            for word in names.split():
                self._defining.setdefault(word, []).append(name)

    def _saved_definitions(self, word: bytes) -> list[str]:
        self._collect()
        self._definitions = self._definitions or self._load(_TABLE)
        if _REGISTERS in word and not self._definitions and not word.startswith(BASE.encode()):
            texts = ((file, self._read(file)) for file in self._saved_mentions(word))
            return [file for file, text in texts if word in _defined(text)]
        table = self._definition_table()
        found = []
        position = table.find(b" %s " % word)
        while position >= 0:
            start = table.rfind(b"\n", 0, position) + 1
            found.append(os.fsdecode(table[start : table.index(b"\t", start)]))
            position = table.find(b" %s " % word, table.index(b"\n", position))
        return found

    def mentions(self, name: str) -> list[str]:
        """The files that hold an identifier."""
        word = name.encode("utf-8", "replace")
        if word not in self._mentions:
            self._mentions[word] = self._saved_mentions(word)
        unsaved = {file: _holds_word(text, word) for file, text in self._unsaved()}
        return _overlaid(self._mentions[word], unsaved)

    def kept(self, entry: str, compute: Callable[[], bytes]) -> bytes:
        """Something that is worked out from the saved text of an installed package."""
        stamp = self.survey().stamp
        if self._files.journal:
            self._files.journal.packages[self.folder] = stamp
        data = self._load(entry)
        if data is None:
            self._store(entry, data := compute())
        return data

    def changed(self) -> set[Path]:
        """The scanned files and folders that have changed, which make this index out of date."""
        if self._survey is None:
            return self._scanned.changed()
        now = packages.survey(self.folder, self._survey)
        if now.stamp != self._survey.stamp:
            return {self.folder}
        self._survey = now
        return set()

    def rest(self) -> None:
        """Lets go of the package's text if the disk cache will answer most later questions."""
        if self._cached:
            self._texts = None

    def _definition_table(self) -> bytes:
        """A line for each file: its name, a tab, and its functions and bases between spaces."""
        if self._definitions is None:
            self._definitions = self._load(_TABLE)
        if self._definitions is None:
            self._definitions = b"".join(_table_line(*each) for each in self._each_text())
            self._store(_TABLE, self._definitions)
        return self._definitions

    def _saved_mentions(self, word: bytes) -> list[str]:
        entry = f"mentions of {word!r}"
        if (stored := self._load(entry)) is not None:
            return [os.fsdecode(file) for file in stored.splitlines()]
        self._searches += _REGISTERS not in word
        if _REGISTERS in word:
            found = [file for file, text in self._registering() if _holds_word(text, word)]
        elif self._searches > _SEARCHES_BEFORE_LISTING_WORDS:
            found = (self._words or self._list_words()).get(word, [])
        else:
            found = [file for file, text in self._each_text() if _holds_word(text, word)]
        self._store(entry, b"\n".join(map(os.fsencode, found)))
        return found

    def _registering(self) -> list[tuple[str, bytes]]:
        """Most searches are for the functions that fill a registry, so one reading serves all."""
        self._collect()
        if self._register_lines is None:
            lines = (
                (file, lines_with(text, _REGISTERS, b"\n")) for file, text in self._each_text()
            )
            self._register_lines = [(file, text) for file, text in lines if text]
        return self._register_lines

    def _list_words(self) -> dict[bytes, list[str]]:
        self._definition_table()
        self._words = {}
        for file, text in self._each_text():
            for word in words_of(text):
                self._words.setdefault(word, []).append(file)
        self._texts = None
        return self._words

    def _each_text(self) -> Iterable[tuple[str, bytes]]:
        if self._texts is None:
            self._readings += 1
            self._names = self._names or self._source_files()
            texts = ((file, self._read(file)) for file in self._names)
            if self._readings <= _READINGS_BEFORE_KEEPING_TEXT:
                return texts
            self._texts = dict(texts)
        return self._texts.items()

    def _read(self, file: str) -> bytes:
        if not self._installed:
            stamp = self._scanned.watch(self.folder / file)
            if self._files.journal:
                self._files.journal.searched[self.folder / file] = stamp
        try:
            return read_regular_file(f"{self.folder}/{file}", MAX_FILE_BYTES)
        except WillraiseError:
            return b""

    def _source_files(self) -> list[str]:
        if self._installed:
            return self.survey().files

        def watch(name: str) -> None:
            self._scanned.list(self.folder / name)
            if self._files.journal:
                self._files.list(self.folder / name)

        return packages.source_files(self.folder, watch)

    def _unsaved(self) -> Iterator[tuple[str, bytes]]:
        for path, text in self._files.buffers.items():
            if path.is_relative_to(self.folder) and is_source_name(path.name):
                parts = path.relative_to(self.folder).parts
                if all(map(is_package_name, parts[:-1])):
                    yield "/".join(parts), text.encode("utf-8", "replace")

    def _load(self, entry: str) -> bytes | None:
        # With nothing in the cache, the survey can be left to the scanner.
        if self._stored is None:
            return None
        return load_entry(packages.entry_path(self.folder, entry), self._key(entry))

    def _store(self, entry: str, data: bytes) -> None:
        if not self._cached:
            return
        if self._stored != self.survey():
            self._stored = self.survey()
            packages.store_survey(self.folder, self._stored)
        store_entry(packages.entry_path(self.folder, entry), self._key(entry), data)

    def _key(self, entry: str) -> str:
        return f"{self.folder} {self.survey().stamp} {entry}"


def digest_of(folder: Path) -> Digest:
    """The digest of an installed package."""
    return TextIndex(folder, Files(), installed=True, cache=False).digest()


def defines(text: str, name: str) -> bool:
    """Whether one text holds `def name`."""
    return name.encode("utf-8", "replace") in _defined(text.encode("utf-8", "replace"))


def mentions(text: str, name: str) -> bool:
    """Whether one text holds an identifier."""
    return _holds_word(text.encode("utf-8", "replace"), name.encode("utf-8", "replace"))


def checksums(text: str, question: str) -> set[int]:
    """Those of the names for which `defines`, or else `mentions`, is true of one text."""
    data = text.encode("utf-8", "replace")
    words = set(_defined(data)) if question == defines.__name__ else words_of(data)
    return set(map(checksum, words))


def words_of(text: bytes) -> set[bytes]:
    """The identifiers and numbers in a text."""
    return set(text.translate(_WORD_BYTES).split())


def _table_line(file: str, text: bytes) -> bytes:
    return b"%s\t %s \n" % (os.fsencode(file), b" ".join(dict.fromkeys(_defined(text))))


def _defined(text: bytes) -> list[bytes]:
    bases = b" ".join(_BASES.findall(text)).translate(_WORD_BYTES).split()
    return [*_DEFINITION.findall(text), *(BASE.encode() + base for base in bases)]


def _holds_word(text: bytes, word: bytes) -> bool:
    position = text.find(word)
    while position >= 0:
        end = position + len(word)
        neighbours = text[max(position - 1, 0) : position] + text[end : end + 1]
        if not neighbours.translate(_WORD_BYTES).strip():
            return True
        position = text.find(word, position + 1)
    return False


def _overlaid(saved: list[str], unsaved: dict[str, bool]) -> list[str]:
    if not unsaved:
        return saved
    return sorted(file for file, holds in (dict.fromkeys(saved, True) | unsaved).items() if holds)

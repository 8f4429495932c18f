"""What a YAML document holds outside containers and jobs: commands, flags and named values."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from willraise.launch.commands import Command, Container, Pair, Word
from willraise.launch.formats.pages import looks_like_yaml, read_text
from willraise.launch.formats.transcripts import IS_RUN
from willraise.launch.formats.yaml_nodes import Node
from willraise.launch.mapped import UNKNOWN, Mapped
from willraise.launch.shell.collector import Shell
from willraise.launch.shell.words import Unreadable, split_again

MAX_PAIRS = 5_000
MAX_DEPTH = 30

_CONTAINER_VARIABLE = re.compile(r"\$\([A-Z_][A-Z\d_]*\)")
_REFERENCE = re.compile(r"\$(?:\(\w+\)|\{[^{}]*\}|\w+)")


class LooseYaml:
    """Walks one document. `read_yaml` gets a document that is written inside a string."""

    def __init__(self, shell: Shell, read_yaml: Callable[[Mapped], None]) -> None:
        self._shell = shell
        self._read_yaml = read_yaml
        self._pairs: list[Pair] = []
        self._visited: set[int] = set()

    def read(self, root: Node) -> None:
        with suppress(Unreadable), self._shell.setting(container=Container()):
            self._visit(root, Mapped(), 0)
        self._shell.tables.append(self._pairs)

    def _visit(self, node: Node, path: Mapped, depth: int) -> None:
        if id(node.raw) in self._visited or depth > MAX_DEPTH:
            return
        self._visited.add(id(node.raw))
        if node.text is not None:
            self._scalar(node, path.text)
        elif node.items and all(item.text is not None for item in node.items):
            self._list(node, path.text)
        elif node.text_of("name") and node.text_of("value") and len(node.entries) == 2:
            self._scalar(node.fields["value"], node.text_of("name") or "")
        else:
            for item in node.items:
                self._visit(item, path, depth + 1)
            for entry in (each for each in node.entries if each.name and each.name != "<<"):
                key = entry.key_word()
                dot = Mapped.derived("." if path else "", key.content.extent())
                self._pair(replace(key, content=path + dot + key.content, place=None), entry)
                self._visit(entry, path + dot + key.content, depth + 1)

    def _pair(self, key: Word, entry: Node) -> None:
        if len(self._pairs) < MAX_PAIRS and not entry.entries:
            is_plain = entry.text is not None and "\n" not in entry.text
            self._pairs.append(
                Pair(key, (entry.word() if is_plain else Word.unknown(entry.origin),))
            )

    def _list(self, node: Node, name: str) -> None:
        texts = [item.text or "" for item in node.items]
        if not any("--" in text for text in texts):
            return
        words = [_filled_in(word, _REFERENCE) for word in node.words()]
        if self._shell.routes.heads.search(" ".join(texts[:5])) and " " not in texts[0]:
            if not self._is_read(words[0]):
                command = Command(tuple(words), directory=None, container=Container())
                self._shell.run_command(command.supposed(IS_RUN))
        elif texts[0].startswith("-"):
            self._shell.note_list(name, split_again(words))
        else:
            for item in node.items:
                self._scalar(item, name)

    def _scalar(self, node: Node, name: str) -> None:
        text = node.text or ""
        if "--" not in text and "\n" not in text.strip():
            return
        if self._is_read(word := node.word()):
            return
        word = _filled_in(word, _CONTAINER_VARIABLE)
        if text.lstrip().startswith("--") and not text.startswith("---"):
            self._shell.note_list(name, (word,))
        elif looks_like_yaml(text):
            self._read_yaml(word.content)
        elif "--" in text:
            read_text(word.content, self._shell, self._read_yaml)

    def _is_read(self, word: Word) -> bool:
        return any((o.file.path, o.start) in self._shell.seen for o in word.content.origins[:1])


def _filled_in(word: Word, reference: re.Pattern[str]) -> Word:
    """Whatever reads the file may give its references their values."""
    return replace(word, content=word.content.substitute(reference, UNKNOWN))

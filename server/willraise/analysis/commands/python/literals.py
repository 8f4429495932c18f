"""What the literals of a Python file show: commands, lists of flags, and tables of keywords."""

from __future__ import annotations

import ast
import re
from collections import defaultdict

from willraise.analysis.commands.python.words import PythonFile
from willraise.launch.commands import Command, Pair, Spacing, Word
from willraise.launch.formats.transcripts import IS_RUN
from willraise.launch.mapped import UNKNOWN, Mapped
from willraise.launch.python_strings import map_string
from willraise.launch.search import read_string
from willraise.launch.shell.collector import Shell
from willraise.launch.shell.words import split_again
from willraise.sources import Parsed

_FLAGS = re.compile(r"""(?:\s*+--\S++(?:\s++(?!--)(?:'[^']*+'|"[^"]*+"|\S++))?[\s\0]*+)++(?<!\.)""")
"""Flags with at most a value each. A message about a flag has more words, or ends a sentence."""


class Literals:
    """Adds to a shell what its commands don't hold already."""

    def __init__(self, parsed: Parsed, shell: Shell) -> None:
        self._parsed = parsed
        self._origin = PythonFile(parsed).origin
        self._shell = shell
        words = (word for command in shell.commands for word in command.words)
        self._taken = {o.start for word in words for o in word.content.origins if o.editable}

    def read(self) -> None:
        """Goes through the whole file."""
        waiting: list[ast.AST] = [self._parsed.tree]
        while waiting:
            waiting += reversed(self._parts_after_reading(waiting.pop()))

    def _parts_after_reading(self, node: ast.AST) -> list[ast.AST]:
        match node:
            case ast.Expr(ast.Constant(str(text)) as docstring):
                if "--" in text or self._shell.routes.heads.search(text):
                    read_string(self._word(docstring).content, self._shell, is_guess=False)
                return []
            case ast.Constant(str()) | ast.JoinedStr():
                self._string(node)
                return []
            case ast.List(elts=items) | ast.Tuple(elts=items) if any(map(_is_flag, items)):
                self._list(items)
                return [each for each in items if not _text_of(each).strip(UNKNOWN)]
            case ast.Dict(keys=keys, values=values):
                entries = zip(keys, values, strict=True)
                self._table([(self._word(k), value) for k, value in entries if k and _is_key(k)])
            case ast.Call(ast.Name("dict"), keywords=keywords):
                self._table([(self._name(k, k.arg), k.value) for k in keywords if k.arg])
            case ast.ClassDef(body=body):
                fields = (each for each in body if isinstance(each, ast.AnnAssign))
                named = ((each.target, each.value) for each in fields if each.value)
                self._table([(self._name(k, k.id), v) for k, v in named if type(k) is ast.Name])
            case ast.Module(body=body) | ast.FunctionDef(body=body) | ast.If(body=body):
                self._stores(body)
            case ast.Compare() | ast.Raise() | ast.Assert():
                # What a value is compared with, or an error says, is not passed to anything.
                return []
        return list(ast.iter_child_nodes(node))

    def _string(self, node: ast.expr) -> None:
        text = _text_of(node)
        if "--" in text and " " in text.strip() and self._is_new(word := self._word(node)):
            if _FLAGS.fullmatch(text):
                self._shell.note_list("", (word,))
            elif self._shell.routes.heads.search(text):
                read_string(word.content, self._shell, is_guess=True)

    def _list(self, items: list[ast.expr]) -> None:
        words = [self._word(item) for item in items]
        if not all(map(self._is_new, words)):
            return
        words = split_again(words)
        if self._shell.routes.heads.search(" ".join(word.text for word in words[:6])):
            self._shell.run_command(Command(tuple(words)).supposed(IS_RUN, is_guess=True))
        else:
            self._shell.note_list("", words)

    def _stores(self, block: list[ast.stmt]) -> None:
        """A table for each dict that the statements of a block fill in."""
        tables: dict[str, list[tuple[Word, ast.expr]]] = defaultdict(list)
        for statement in block:
            match statement:
                case ast.Assign([ast.Subscript(table, key)], value) | ast.Expr(
                    ast.Call(ast.Attribute(table, "setdefault"), [key, value])
                ) if _is_key(key):
                    tables[ast.dump(table)].append((self._word(key), value))
        for items in tables.values():
            self._table(items)

    def _table(self, items: list[tuple[Word, ast.expr]]) -> None:
        if len(items) > 2:
            self._shell.tables.append([Pair(key, self._number(value)) for key, value in items])

    def _number(self, node: ast.expr) -> tuple[Word, ...]:
        if not isinstance(node, ast.Constant) or type(node.value) not in (int, float):
            return ()
        origin = self._origin(node)
        return (Word(Mapped.of_file(origin.file, origin.start, origin.end), origin.span),)

    def _name(self, node: ast.AST, name: str) -> Word:
        origin = self._origin(node)
        content = Mapped.of_file(origin.file, origin.start, origin.start + len(name))
        return Word(content, content.extent().span)

    def _is_new(self, word: Word) -> bool:
        return self._taken.isdisjoint(each.start for each in word.content.origins if each.editable)

    def _word(self, node: ast.expr) -> Word:
        origin, text = self._origin(node), _text_of(node)
        if not text.strip(UNKNOWN):
            return Word.unknown(origin, many=isinstance(node, ast.Starred))
        return Word(map_string(text, origin), origin.span, origin, Spacing.PYTHON)


def _text_of(node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_text_of, node.values))
    return node.value if isinstance(node, ast.Constant) and type(node.value) is str else UNKNOWN


def _is_flag(node: ast.expr) -> bool:
    return _text_of(node).startswith("--")


def _is_key(node: ast.expr) -> bool:
    return _text_of(node).replace("-", "_").isidentifier()

"""The checked file, as the engine asks whether its code mentions something."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from willraise.base.facts import Fact
from willraise.engine.syntax.module_source import ModuleSource
from willraise.sources.parsing.walking import lines_holding, nodes_on

_WHOLE = "\0"
_ANSWERS: Fact[dict[str, bool]] = Fact()


class FileText:
    """Answers `word in text`, and notes the questions, since a result rests on their answers.

    A word counts if it is an identifier or a part of a string. Comments and docstrings don't.
    """

    def __init__(self, module: ModuleSource) -> None:
        self._parsed = module.parsed
        self._answers = module.facts.keep(_ANSWERS, dict)
        self.asked: set[str] = set()

    def __contains__(self, word: str) -> bool:
        self.asked.add(word)
        answer = self._answers.get(word)
        if answer is None:
            answer = self._answers[word] = self._answer(word)
        return answer

    def note_all(self) -> None:
        """Notes that a result rests on the whole text."""
        if self._parsed is not None:
            self.asked.add(f"{_WHOLE}{hash(self._parsed.text)}")

    def _answer(self, word: str) -> bool:
        parsed = self._parsed
        if parsed is None or word.startswith(_WHOLE):
            return parsed is not None and word[1:] == str(hash(parsed.text))
        lines = lines_holding(parsed, word)
        if any(first <= line <= last for first, last in parsed.broken for line in lines):
            return True
        prose: set[ast.AST] = set()
        for node in nodes_on([parsed.tree], lines) if lines else ():
            if type(node) is ast.Expr:
                prose.add(node.value)
            elif type(node) is ast.Constant:
                if node not in prose and type(node.value) is str and word in node.value:
                    return True
            elif word in _identifiers(node):
                return True
        return False


def _identifiers(node: ast.AST) -> Iterator[str]:
    for _, value in ast.iter_fields(node):
        if type(value) is str:
            yield from value.split(".")

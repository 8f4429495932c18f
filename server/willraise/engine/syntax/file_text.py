"""The text of the checked file, as the engine searches it for words."""

from __future__ import annotations

from willraise.base.text import lines_with
from willraise.engine.syntax.module_source import ModuleSource

_APART = "\0"


class FileText:
    """Answers `word in text`, and notes the questions, since a result rests on their answers."""

    def __init__(self, module: ModuleSource) -> None:
        self._text = module.parsed.text if module.parsed else ""
        self._answers: dict[str, bool] = module.cache.setdefault("words", {})
        self.asked: set[str] = set()

    def __contains__(self, word: str) -> bool:
        self.asked.add(word)
        answer = self._answers.get(word)
        if answer is None:
            answer = self._answers[word] = self._answer(word)
        return answer

    def holding(self, word: str) -> str:
        """The lines that hold a word. It is noted as the question whether they are still these."""
        if word not in self:
            return ""
        lines = self._lines_with(word)
        self.asked.add(_APART.join(("", word, lines)))
        return lines

    def _answer(self, question: str) -> bool:
        if not question.startswith(_APART):
            return question in self._text
        word, _, lines = question[1:].partition(_APART)
        return lines == self._lines_with(word)

    def _lines_with(self, word: str) -> str:
        return lines_with(self._text, word, "\n")

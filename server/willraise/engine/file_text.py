"""The text of the checked file, as the engine searches it for words."""

from __future__ import annotations

from willraise.engine.values import Module


class FileText:
    """Answers `word in text`, and notes the questions, since a result rests on their answers."""

    def __init__(self, module: Module) -> None:
        self._text = module.parsed.text if module.parsed else ""
        self._answers: dict[str, bool] = module.cache.setdefault("words", {})
        self.asked: set[str] = set()
        self.is_read = False
        """Whether the text was handed out, so that any part of it may have mattered."""

    def __contains__(self, word: str) -> bool:
        self.asked.add(word)
        answer = self._answers.get(word)
        if answer is None:
            answer = self._answers[word] = word in self._text
        return answer

    def holding(self, word: str) -> str:
        """The whole text if it holds a word, and otherwise none of it."""
        if word not in self:
            return ""
        self.is_read = True
        return self._text

"""The text of the checked file, as the engine searches it for words."""

from __future__ import annotations

from willraise.engine.values import Module


class FileText:
    """Answers `word in text`, and notes the questions, since a result rests on their answers."""

    def __init__(self, module: Module) -> None:
        self._text = module.parsed.text if module.parsed else ""
        self._answers: dict[str, bool] = module.cache.setdefault("words", {})
        self.asked: set[str] = set()

    def __contains__(self, word: str) -> bool:
        self.asked.add(word)
        answer = self._answers.get(word)
        if answer is None:
            answer = self._answers[word] = word in self._text or word == self._name()
        return answer

    def holding(self, word: str) -> str:
        """The whole text if it holds a word, and otherwise none of it."""
        if word not in self:
            return ""
        self.asked.add(self._name())
        return self._text

    def _name(self) -> str:
        """A word that counts as being in this very text, and in no other."""
        return f"\0{hash(self._text)}"

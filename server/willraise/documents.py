"""A text to check, and the language that it is in."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


class Language(StrEnum):
    """The kinds of file that can hold a call or a launch command."""

    PYTHON = "python"
    SHELL = "shell"
    DOCKERFILE = "dockerfile"
    YAML = "yaml"
    MARKDOWN = "markdown"


@dataclass(frozen=True, slots=True)
class Document:
    """Decoded text with no byte order mark and its own line ends. The path is absolute."""

    path: Path
    text: str
    language: Language = Language.PYTHON

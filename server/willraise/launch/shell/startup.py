"""How a shell is set up before its first command: by its options, or by a script's first lines."""

from __future__ import annotations

import re
from collections.abc import Sequence

from willraise.launch.shell.expansion import Dialect

_SHEBANG = re.compile(r"#![^\n]{0,200}")
_EXPORTS_ALL = re.compile(r"-[A-Za-z]*a[A-Za-z]*|(?i:(?:--)?all[-_]?export)")
_JOB_CONTAINER = re.compile(
    r"^#SBATCH\b[^#\n]*[ \t]--(?:container(?:-image|-name)?|uenv)[= \t]", re.M
)
_TUNES_ZSH = re.compile(
    r"(?i:sh[-_]?word[-_]?split|glob[-_]?subst|\bemulate +(?:-\w+ +)*(?:k|ba)?sh\b)"
    r"|\b(?:set|setopt|zsh)\b[^\n;&|]{0,100} -[A-Za-z]*y"
)


def shebang(script: str) -> list[str]:
    """The words of the `#!` line."""
    line = _SHEBANG.match(script)
    return line[0].split() if line else []


def exports_all(shell: Sequence[str]) -> bool:
    """Whether the words that start a shell have it export every variable that is assigned."""
    return any(map(_EXPORTS_ALL.fullmatch, shell))


def runs_in_container(script: str) -> bool:
    """Whether a job's header has the scheduler start all of it in a container."""
    return _JOB_CONTAINER.search(script) is not None


def dialect(shell: Sequence[str], script: str) -> Dialect:
    """That of a script, given the words that start its shell."""
    started = " ".join(shell)
    if not re.search(r"\bzsh\b", started):
        return Dialect.BASH
    return Dialect.TUNED_ZSH if _TUNES_ZSH.search(f"{started}\n{script}") else Dialect.ZSH

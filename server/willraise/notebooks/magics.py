"""Splits a notebook cell into the Python and the shell that IPython would run.

Both keep the cell's lines, and the columns of everything that the user wrote.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from willraise.base.python_text import statement_end
from willraise.suppressions.silencing import DIRECTIVE

_CELL_MAGIC = re.compile(r"\s*+%%(?:script[ \t]+)?(\S*)")
_PYTHON_CELLS = frozenset({"time", "timeit", "capture", "prun", "debug"})
_SHELL_CELLS = frozenset({"bash", "sh", "shell", "system", "sx", "!"})
_MAGIC = re.compile(
    r"(?P<indent>[ \t]*+)(?P<target>[\w.][\w., \t]*+=[ \t]*+)?"
    r"(?:(?P<shell>!!?(?!=)|%(?:sx|system)[ \t])|%|\?|[\w.*]++\?\??[ \t]*$"
    r"|(?:pip|conda)[ \t]+[a-z])(?:\\\n|.)*",
    re.MULTILINE,
)
_TIMED = re.compile(r"(?P<indent>[ \t]*+)%time (?=\w)")
_ENVIRONMENT = re.compile(r"%(?:set_)?env[ \t]+(\w+)[ \t=]+(.*?)[ \t]*")
_INTERPOLATED = re.compile(r"""'[^'\n]*+'|\{\{[^\s'"]*+|(?<!\$)\{[A-Za-z_][^{}\n]*+\}""")


@dataclass(frozen=True, slots=True)
class SplitCell:
    """A cell's lines in each language, and one more line that closes it."""

    python: list[str]
    shell: list[str]


def split_cell(source: str) -> SplitCell:
    """Takes a cell whose lines end in `\\n`."""
    lines = source.split("\n")
    blank = [""] * (len(lines) + 1)
    if magic := _CELL_MAGIC.match(source):
        header = magic[0].count("\n") + 1
        if magic[1] in _SHELL_CELLS:
            # Each cell and each `!` line runs in a shell of its own, hence the parentheses.
            return SplitCell(blank, [*blank[: header - 1], "( :", *lines[header:], ")"])
        if magic[1] not in _PYTHON_CELLS:
            return SplitCell(blank, blank)
        source = "\n".join([*blank[:header], *lines[header:]])
    python: list[str] = []
    shell: list[str] = []
    for python_text, shell_text in _statements(source):
        if shell_text and python and DIRECTIVE.match(python[-1].lstrip()):
            python[-1], shell[-1] = "", python[-1]
        python += python_text.split("\n")
        shell += shell_text.split("\n")
        count = max(len(python), len(shell))
        python += [""] * (count - len(python))
        shell += [""] * (count - len(shell))
    return SplitCell([*python, ""], [*shell, ""])


def _statements(source: str) -> Iterator[tuple[str, str]]:
    """Each statement as Python and as shell."""
    source += "\n"
    offset = 0
    while offset < len(source):
        magic = _MAGIC.match(source, offset)
        if magic and not _TIMED.match(source, offset):
            yield _translate(magic)
            offset = magic.end() + 1
            continue
        end = statement_end(source, offset)
        statement = source[offset:end].removesuffix("\n")
        yield _TIMED.sub(r"\g<indent>pass; ", statement, count=1) if magic else statement, ""
        offset = end


def _translate(magic: re.Match[str]) -> tuple[str, str]:
    indent, written = magic["indent"], magic[0].removesuffix("\n")
    if variable := _ENVIRONMENT.fullmatch(written, len(indent)):
        name, value = variable.groups()
        known = not re.search(r"[${]", value)
        python_value = repr(value) if known else "get_ipython()"
        return (
            f"{indent}import os as _os; _os.environ[{name!r}] = {python_value}",
            f"export {name}={shlex.quote(value) if known else '$__'}",
        )
    # The engine knows nothing of get_ipython, so whatever a magic assigns is unknown.
    python = f"{indent}{magic['target'] or ''}get_ipython()" + "\n" * written.count("\n")
    if not magic["shell"]:
        return python, ""
    column = magic.end("shell") - magic.start()
    command = _INTERPOLATED.sub(_unknown_word, written[column:])
    if "#" in command or command.startswith("(") or command.endswith("\\"):
        return python, " " * column + command
    return python, " " * (column - 1) + f"({command})"


def _unknown_word(match: re.Match[str]) -> str:
    """Stands in, at the same width, for text that IPython fills from Python variables."""
    text = match[0]
    if not text.startswith("'"):
        return "$" + "_" * (len(text) - 1)
    if re.search(r"\{[{A-Za-z_]", text):
        return '"$' + "_" * (len(text) - 3) + '"'
    return text

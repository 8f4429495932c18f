"""What `echo`, `printf` and the commands that work on paths print, and what is fed to one."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from willraise.launch.commands import Word, joined
from willraise.launch.mapped import UNKNOWN, Mapped, Stretch
from willraise.launch.shell.state import ShellState

_DIRECTIVE = re.compile(r"%.?|\\.?", re.DOTALL)
_SPELT = {"%%": "%", "\\n": "\n", "\\t": "\t", "\\\\": "\\"}
_SILENT = frozenset({"cd", "true", ":", "false", "test", "[", "shift", "unset", "return"})
_EXPANDED = re.compile(r"\\([\\$`\n])|\$(?:\w+|\{[^}\n]*\}|\([^()\n]*\)|[@*])|`[^`\n]*`")
_DIVERTED = re.compile(r"1?>|&>")


def print_to(state: ShellState, words: Sequence[Word], redirections: Sequence[str]) -> None:
    """Adds a command's output to what the state has collected."""
    if state.printed is None or words[0].text in _SILENT or any(map(_DIVERTED.match, redirections)):
        return
    text = None if any(word.many for word in words) else _output(words, state)
    state.printed = None if text is None else state.printed + text


def formatted(template: Word, values: Sequence[Word]) -> Mapped | None:
    """What `printf` makes. It takes the template again for as long as values are left."""
    directives = _DIRECTIVE.findall(template.text)
    slots = sum(each in ("%s", "%d") for each in directives)
    is_plain = all(each in _SPELT or each in ("%s", "%d") for each in directives)
    if template.value is None or not is_plain or any(w.many or w.loose for w in values):
        return None
    waiting, pieces = list(values), list[Mapped]()

    def filled(match: re.Match[str], origin: Stretch) -> Mapped:
        if match[0] in _SPELT:
            return Mapped.derived(_SPELT[match[0]], origin)
        value = waiting.pop(0).content if waiting else Mapped()
        is_as_written = match[0] == "%s" or re.fullmatch(r"0|-?[1-9]\d{0,17}", value.text)
        return value if is_as_written else Mapped.derived(UNKNOWN, origin)

    while not pieces or (waiting and slots):
        pieces.append(template.content.expand(_DIRECTIVE, filled))
    return Mapped.join(pieces)


def _output(words: Sequence[Word], state: ShellState) -> Mapped | None:
    program, *arguments = (word.text for word in words)
    origin = words[0].content.extent() if words[0].content else None
    operands = list(words[2 if arguments[:1] in (["--"], ["-n"]) else 1 :])
    if origin is None or (operands and re.fullmatch(r"-[neEv]+", operands[0].text)):
        return None
    if program == "printf":
        is_option = not operands or (operands[0].text[:1] == "-" and arguments[0] != "--")
        return None if is_option else formatted(operands[0], operands[1:])
    if program == "echo":
        # Shells differ in what they make of a backslash, and some print `--`.
        is_plain = arguments[:1] != ["--"] and all(w.content for w in operands)
        if not is_plain or any("\\" in text for text in arguments):
            return None
        return joined(operands) + Mapped.derived("" if arguments[:1] == ["-n"] else "\n", origin)
    path = _path(program, [text for text in arguments if text != "--"], state.directory or "")
    return None if path is None else Mapped.derived(f"{path}\n", origin)


def _path(program: str, arguments: list[str], directory: str) -> str | None:
    if any(UNKNOWN in text for text in arguments):
        return None
    match program, *arguments:
        case ("pwd",) | ("pwd", "-P" | "-L") if directory.startswith("/"):
            return directory
        case "dirname", path if not path.startswith("-") and not path.endswith("/"):
            return posixpath.dirname(path) or "."
        case "basename", path if not path.startswith("-") and not path.endswith("/"):
            return posixpath.basename(path)
        case ("realpath", path) | ("readlink", "-f", path) if path.startswith("/"):
            return posixpath.normpath(path)
    return None


def here_document(text: Mapped) -> Mapped:
    """What a command reads from one whose marker has no quotes. Its expansions are unknown."""

    def expanded(match: re.Match[str], origin: Stretch) -> Mapped:
        return Mapped.derived(UNKNOWN if match[1] is None else match[1].strip("\n"), origin)

    return text.expand(_EXPANDED, expanded)

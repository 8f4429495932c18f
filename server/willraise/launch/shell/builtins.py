"""The shell's own commands that change variables or the working directory."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from willraise.launch.commands import Word
from willraise.launch.mapped import UNKNOWN
from willraise.launch.shell.expansion import MAX_VALUE_LENGTH, Expander
from willraise.launch.shell.output import formatted
from willraise.launch.shell.state import POSITIONAL, ShellState, Variable, change_directory
from willraise.launch.shell.words import RawWord

DECLARATIONS = frozenset({"export", "local", "declare", "typeset", "readonly"})

_READERS = frozenset({"read", "mapfile", "readarray", "getopts", "let"})
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# These set up an interpreter, and leave a script's own variables alone.
_ACTIVATION = re.compile(r"(?:^|/)(?:activate|conda\.sh)$")


def assign(raw: RawWord, expander: Expander, state: ShellState, *, export: bool = False) -> None:
    """Carries out `name=value`, `name+=value` or `name=(...)`."""
    target = raw.assigns
    assert target is not None
    anything = (Word.unknown(raw.origin, many=True),)
    old = state.variables[target.name].elements if target.name in state.variables else anything
    if target.indexed or any(element.source[0] == "[" for element in target.elements or ()):
        elements: tuple[Word, ...] = anything
    elif target.elements is not None:
        elements = (*(old if target.appends else ()), *expander.words(target.elements, state))
    else:
        value = expander.scalar(target.value, raw.origin, state)
        if target.appends and old:
            value = replace(value, content=old[0].content + value.content)
        elements = (value, *old[1:])
    if sum(1 + len(element.text) for element in elements) > MAX_VALUE_LENGTH:
        elements = anything
    state.assign(target.name, elements, export=export)


def declare(
    raw_words: Sequence[RawWord],
    expander: Expander,
    state: ShellState,
    shadowed: dict[str, Variable | None] | None,
) -> None:
    """Carries out `export`, `local` and the like. `shadowed` is given inside a function."""
    program, *arguments = raw_words
    options = "".join(raw.source for raw in arguments if raw.source[0] in "-+")
    export = program.source == "export" or "x" in options
    local = program.source not in ("export", "readonly") and "g" not in options
    if "f" in options:
        return
    for raw in arguments:
        if raw.source[0] in "-+":
            continue
        name = raw.assigns.name if raw.assigns else raw.source
        if not _NAME.fullmatch(name) or "n" in options:
            state.forget_all()
            continue
        if local and shadowed is not None and name not in shadowed:
            shadowed[name] = state.variables.get(name)
            if not raw.assigns:
                state.variables[name] = Variable(())
        if set(options) - set("-xrag"):
            unknown = (Word.unknown(raw.origin, many=True),)
            state.variables[name] = Variable(unknown, export, opaque=True)
        elif raw.assigns:
            assign(raw, expander, state, export=export)
        elif export and name in state.variables:
            state.variables[name] = replace(state.variables[name], exported=True)


def run_builtin(words: Sequence[Word], state: ShellState) -> bool:
    """Applies a builtin's effect. False if the command is none of them."""
    program, *arguments = (word.text for word in words)
    if program == "printf" and arguments[:1] == ["-v"] and _assign_formatted(words[2:], state):
        return True
    if program in _READERS or (program == "printf" and "-v" in arguments):
        _forget_targets(words, state)
    elif program in ("source", ".", "eval"):
        if runs_other_code(words):
            state.forget_all()
            state.sourced = state.sourced or program != "eval"
    elif program == "unset":
        _unset(arguments, state)
    elif program == "alias":
        state.functions.update(dict.fromkeys(text.partition("=")[0] for text in arguments))
    elif program in ("cd", "pushd", "popd"):
        target = arguments[0] if len(arguments) == 1 and program != "popd" else UNKNOWN
        state.directory = change_directory(state.directory, target)
    elif program == "shift":
        _shift(arguments, state)
    elif program == "set":
        _set(words[1:], state)
    else:
        return False
    return True


def runs_other_code(words: Sequence[Word]) -> bool:
    """Whether a command has this shell run code that may use the script's variables."""
    program, *arguments = (word.text for word in words)
    code = arguments[0] if arguments and program != "eval" else " ".join(arguments)
    return program in ("source", ".", "eval") and not _ACTIVATION.search(code)


def _assign_formatted(words: Sequence[Word], state: ShellState) -> bool:
    """`printf -v NAME`. False if its result isn't known."""
    rest = words[2 if words[1:] and words[1].text == "--" else 1 :]
    text = formatted(rest[0], rest[1:]) if rest and _NAME.fullmatch(words[0].text) else None
    if text is not None:
        state.assign(words[0].text, (Word(text.fixed(), rest[0].span),))
    return text is not None


def _forget_targets(words: Sequence[Word], state: ShellState) -> None:
    for word in words[1:]:
        if word.text.startswith(UNKNOWN) and word is words[-1] and words[0].text != "printf":
            state.forget_all()
        for name in _NAME.findall(word.text):
            state.forget(name)
    for name in ("REPLY", "OPTARG", "OPTIND", "MAPFILE"):
        state.forget(name)


def _unset(arguments: list[str], state: ShellState) -> None:
    for name in arguments:
        if "-f" in arguments:
            state.functions.pop(name, None)
        elif name == "IFS":
            state.variables.pop(name, None)
        elif _NAME.fullmatch(name):
            state.variables[name] = Variable(())
        elif UNKNOWN in name:
            state.forget_all()
        else:
            state.forget(name.partition("[")[0])


def _shift(arguments: list[str], state: ShellState) -> None:
    count = arguments[0] if arguments else "1"
    elements = state.variables.get(POSITIONAL, Variable(())).elements
    if not re.fullmatch(r"[0-9]{1,4}", count) or any(
        element.many or element.loose for element in elements[: int(count)]
    ):
        state.forget(POSITIONAL)
    elif int(count) <= len(elements) and POSITIONAL in state.variables:
        state.variables[POSITIONAL] = Variable(elements[int(count) :])


def _set(arguments: Sequence[Word], state: ShellState) -> None:
    texts = [word.text for word in arguments]
    for position, text in enumerate(texts):
        if position and re.fullmatch(r"[-+]\w*o", texts[position - 1]):
            if text == "allexport":
                state.export_all = texts[position - 1][0] == "-"
        elif text == "--" or not text.startswith(("-", "+")):
            state.variables[POSITIONAL] = Variable(tuple(arguments[position + (text == "--") :]))
            return
        elif text in ("-A", "+A"):
            # zsh and ksh assign an array in this way.
            state.forget_all()
            return
        elif "a" in text:
            state.export_all = text[0] == "-"

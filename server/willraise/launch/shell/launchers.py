"""Takes off the programs that start a script on each GPU, such as `torchrun`."""

from __future__ import annotations

import re
from dataclasses import replace

from willraise.launch.commands import Command, Word, any_words_at, implied
from willraise.launch.mapped import UNKNOWN

_ADDING_A_RANK = ("deepspeed", "-m torch.distributed.launch", "-m deepspeed.launcher.runner")
_LAUNCHERS = (
    *("torchrun", "-m torch.distributed.run"),
    *("accelerate launch", "accelerate-launch", "-m accelerate.commands.launch"),
    *_ADDING_A_RANK,
)
_NO_PYTHON = ("--no-python", "--no_python")
_AS_MODULE = ("-m", "--module")
_SWITCHES = (*_NO_PYTHON, *_AS_MODULE, "--standalone")


def launched(command: Command) -> Command | None:
    """What a launcher starts, with no words if that can't be told. None for any other command."""
    program, *rest = command.words
    name = program.text.rpartition("/")[2]
    is_python = re.fullmatch(r"python[\d.]*", name) is not None
    rest = rest[1:] if is_python and rest and rest[0].text == "-u" else rest
    texts = [*([] if is_python else [name]), *(word.text for word in rest[:2])]
    launcher = next((each for each in _LAUNCHERS if texts[: len(each.split())] == each.split()), "")
    if not launcher:
        return None
    own, words = _split(rest[len(launcher.split()) - (not is_python) :])
    if words and own.isdisjoint(_NO_PYTHON):
        folder = program.content[: len(program.text) - len(name)]
        python = replace(program, content=folder + implied("python", program).content, place=None)
        module = [implied("-m", words[0])] if own.intersection(_AS_MODULE) else []
        words = [program if is_python else python, *module, *words]
    if words and launcher in _ADDING_A_RANK:
        words.append(any_words_at(words[-1]))
    # Each sets variables of its own, such as `RANK`.
    environment = {**command.environment, UNKNOWN: any_words_at(program)}
    return replace(command, words=tuple(words), environment=environment, entry_point=None)


def _split(words: list[Word]) -> tuple[set[str], list[Word]]:
    """The launcher's own flags, and the script with its arguments."""
    own: set[str] = set()
    takes_a_value = False
    for position, word in enumerate(words):
        if word.text.startswith("-"):
            own.add(word.text)
            takes_a_value = "=" not in word.text and word.text not in _SWITCHES
        elif word.text.endswith(".py") or not (takes_a_value or _may_be_options(word)):
            return own, words[position:]
        else:
            takes_a_value = False
    return own, []


def _may_be_options(word: Word) -> bool:
    return (word.many or word.loose) and not word.text.strip(UNKNOWN)

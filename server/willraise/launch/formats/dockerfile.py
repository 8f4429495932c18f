"""The commands that a Dockerfile runs while it is built, and when its image starts."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from willraise.base.text import Text
from willraise.launch.commands import Command, Container, Spacing, Word
from willraise.launch.installs import alters_libraries
from willraise.launch.mapped import UNKNOWN, Mapped
from willraise.launch.quoting import Quoting
from willraise.launch.shell.expansion import Expander
from willraise.launch.shell.scripts import Shell
from willraise.launch.shell.state import ShellState
from willraise.launch.shell.words import Unreadable, WordReader
from willraise.launch.shell.wrappers import shell_words

_LINE = re.compile(r"[^\n]*\n?")
_CONTINUATION = re.compile(r"\\[ \t]*\n")
_INSTRUCTION = re.compile(r"\s*([A-Za-z]+)\s+(?:--[\w-]+=\S*\s+)*")
_HEREDOC = re.compile(r"(?<!<)<<-?[\"']?([A-Za-z_]\w*)")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_CHANGES_CODE = re.compile(r"\b(?:(?:pip3?|uv|conda)\b.*\b(?:install|sync)|patch|git apply)\b")
_OTHER_ESCAPE = re.compile(r"^#\s*escape\s*=\s*`", re.IGNORECASE | re.MULTILINE)


@dataclass(slots=True)
class _Stage:
    container: Container
    entry_point: tuple[Word, ...] = ()
    arguments: tuple[Word, ...] | None = None
    own_entry_point: bool = False
    state: ShellState = field(default_factory=ShellState)

    def command(self, words: tuple[Word, ...]) -> Command:
        return Command(words, self.state.environment(), None, self.container)


def read_dockerfile(file: Text, shell: Shell) -> None:
    if _OTHER_ESCAPE.search(file.text):
        return
    expander = Expander(file.text, lambda steps: None, lambda script, state: None)
    stages: list[_Stage] = []
    named: dict[str, _Stage] = {}
    for keyword, rest in _instructions(Mapped.of_file(file)):
        if keyword == "FROM":
            image, *alias = rest.text.split()
            container = Container.of(re.sub(r"\$\{[^}]*\}|\$\w+", UNKNOWN, image))
            entry_point = container.entry_point(shell.images, rest.extent(0, len(image)))
            base = named.get(image.lower(), _Stage(container, entry_point))
            stages.append(replace(base, state=base.state.copy(), arguments=None))
            named.update({name.lower(): stages[-1] for name in alias[1:]})
        elif stages:
            _apply(keyword, rest, stages[-1], expander, shell)
    for stage in stages:
        if stage.arguments is not None:
            shell.run_command(stage.command(stage.entry_point + stage.arguments))
        elif stage.own_entry_point and stage.entry_point:
            # Whoever starts the image gives the rest.
            rest_of_words = replace(stage.entry_point[-1], place=None, many=True)
            content = Mapped.derived(UNKNOWN, Mapped.of_file(file, 0, 1).extent())
            words = (*stage.entry_point, replace(rest_of_words, content=content))
            shell.run_command(stage.command(words))


def _apply(keyword: str, rest: Mapped, stage: _Stage, expander: Expander, shell: Shell) -> None:
    if keyword == "ENV":
        _set_variables(rest, stage.state, expander)
        for name, variable in stage.state.variables.items():
            if variable.texts == [("", False)]:
                # It is there to be set by whoever starts the image.
                stage.state.assign(name, (Word.unknown(rest.extent()),))
    elif keyword == "RUN":
        shell.run_command(stage.command(_words(rest)))
    elif keyword == "CMD":
        stage.arguments = _words(rest)
        if stage.entry_point and not rest.text.startswith("["):
            stage.arguments = (Word.unknown(rest.extent(), many=True),)
    elif keyword == "ENTRYPOINT":
        stage.entry_point, stage.own_entry_point = _words(rest), True
    if alters_libraries(rest.text) or (keyword == "RUN" and _CHANGES_CODE.search(rest.text)):
        # The image's tag no longer says which versions it holds.
        stage.container = replace(stage.container, tag=None)


def _instructions(text: Mapped) -> Iterator[tuple[str, Mapped]]:
    """Each instruction's keyword and the rest of it, with its lines joined."""
    pieces: list[Mapped] = []
    heredocs: list[str] = []
    for match in _LINE.finditer(text.text):
        line = text[match.start() : match.end()]
        if heredocs:
            heredocs = heredocs[1:] if line.text.strip() == heredocs[0] else heredocs
            continue
        if line and line.text.lstrip()[:1] in ("#", ""):
            continue
        if continuation := _CONTINUATION.search(line.text):
            pieces.append(line[: continuation.start()])
            continue
        whole, pieces = Mapped.join([*pieces, line]), []
        heredocs = _HEREDOC.findall(whole.text)
        head = _INSTRUCTION.match(whole.text)
        if head and not heredocs and (rest := whole[head.end() : len(whole.text.rstrip())]):
            yield head[1].upper(), rest


def _words(rest: Mapped) -> tuple[Word, ...]:
    """The argv of an instruction in either form."""
    try:
        values = json.loads(rest.text)
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        return shell_words(rest)
    words = []
    for value, match in zip(values, _STRING.finditer(rest.text), strict=True):
        place = rest.extent(*match.span())
        inside = place._replace(start=place.start + 1, quoting=(Quoting.JSON,))
        content = Mapped.aligned(value, inside, escapes=True)
        words.append(Word(content, place.span, place, Spacing.COMMAS))
    return tuple(words)


def _set_variables(rest: Mapped, state: ShellState, expander: Expander) -> None:
    try:
        written = WordReader(rest).command(0)
    except Unreadable:
        state.forget_all()
        return
    before = state.copy()
    if written.end < len(rest) or not all(raw.assigns for raw in written.words):
        # The old form, `ENV name value`, or characters that only a shell treats specially.
        for name in {rest.text.split()[0].partition("=")[0], *re.findall(r"(\w+)=", rest.text)}:
            state.assign(name, (Word.unknown(rest.extent()),), export=True)
        if written.end == len(rest) and len(written.words) == 2 and not written.words[0].assigns:
            name_word, value = written.words
            scalar = expander.scalar(value.parts, value.origin, before)
            state.assign(name_word.source, (scalar,), export=True)
        return
    for raw in written.words:
        assert raw.assigns is not None
        scalar = expander.scalar(raw.assigns.value, raw.origin, before)
        state.assign(raw.assigns.name, (scalar,), export=True)

"""The commands that a Dockerfile runs while it is built, and when its image starts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from willraise.base.text import Text
from willraise.launch.commands import Command, Container, EntryPoint, Word
from willraise.launch.formats.instructions import HEREDOC, Instruction, instructions
from willraise.launch.installs import Installs, alters_libraries
from willraise.launch.mapped import UNKNOWN, Mapped
from willraise.launch.shell.collector import Shell
from willraise.launch.shell.expansion import Expander
from willraise.launch.shell.state import ShellState, Variable
from willraise.launch.shell.words import Unreadable, WordReader
from willraise.launch.shell.wrappers import shell_words

_INSTALLS = re.compile(r"\b(?:pip[\d.]*|uv|conda|(?:micro)?mamba|poetry)\b.*\b(?:install|sync)\b")
_CHANGES_CODE = re.compile(r"\b(?:patch|git apply|setup\.py)\b|\w\.sh\b")
_OTHER_ESCAPE = re.compile(r"^#\s*escape\s*=\s*`", re.IGNORECASE | re.MULTILINE)
_SHEBANG = re.compile(r"#!(.*)")
_EXPANDER = Expander(lambda steps: None, lambda script, state: None)

_Variables = dict[str, Word]


@dataclass(slots=True)
class _Stage:
    container: Container
    entry_point: tuple[Word, ...] = ()
    own_entry_point: Instruction | None = None
    arguments: tuple[Word, ...] = ()
    own_arguments: Instruction | None = None
    inherits_arguments: bool = False
    shell: tuple[str, ...] = ("/bin/sh", "-c")
    environment: _Variables = field(default_factory=dict)
    build_arguments: _Variables = field(default_factory=dict)
    installs: Installs = field(default_factory=Installs)
    base: _Stage | None = None

    def continued(self) -> _Stage:
        """A stage that is built on this one."""
        return replace(
            self,
            inherits_arguments=True,
            environment=dict(self.environment),
            build_arguments=dict(self.build_arguments),
            installs=replace(self.installs, versions=dict(self.installs.versions)),
            base=self,
        )

    def words(self, instruction: Instruction) -> tuple[Word, ...]:
        listed = instruction.listed
        return shell_words(instruction.rest, self.shell) if listed is None else listed

    def run(self, command: Command, shell: Shell) -> None:
        with shell.setting(installs={self.container: self.installs}):
            shell.run_command(replace(command, directory=None, container=self.container))


def read_dockerfile(file: Text, shell: Shell) -> None:
    if _OTHER_ESCAPE.search(file.text):
        return
    stages: list[_Stage] = []
    named: dict[str, _Stage] = {}
    defaults: _Variables = {}
    for instruction in instructions(Mapped.of_file(file)):
        if instruction.keyword == "FROM":
            written, *alias = instruction.rest.text.split()
            image = _image(instruction.rest[: len(written)], defaults)
            container = replace(Container.of(image), is_default="$" in written)
            entry_point = container.entry_point(shell.images, instruction.rest.extent(0, 1))
            base = named.get(image.lower())
            stages.append(base.continued() if base else _Stage(container, entry_point))
            named.update({name.lower(): stages[-1] for name in alias[1:]})
        elif stages:
            _apply(instruction, stages[-1], defaults, shell)
        elif instruction.keyword == "ARG":
            defaults.update(_variables(instruction, defaults, {}))
    bases = {id(stage.base) for stage in stages if _starts_like_its_base(stage)}
    for stage in stages:
        if id(stage) not in bases:
            _start(stage, shell)


def _apply(instruction: Instruction, stage: _Stage, defaults: _Variables, shell: Shell) -> None:
    visible = {**stage.build_arguments, **stage.environment}
    text = "\n".join(each.text for each in (instruction.rest, *instruction.heredocs))
    match instruction.keyword:
        case "ARG":
            stage.build_arguments.update(_variables(instruction, visible, defaults))
        case "ENV":
            for name, value in _variables(instruction, visible, {}):
                stage.environment[name] = value
                shell.note_list(name, (value,))
        case "SHELL":
            stage.shell = tuple(word.text for word in instruction.listed or ())
        case "RUN":
            stage.run(Command(_build_step(instruction, stage), visible), shell)
        case "CMD":
            stage.arguments, stage.own_arguments = stage.words(instruction), instruction
            stage.inherits_arguments = False
        case "ENTRYPOINT":
            stage.entry_point, stage.own_entry_point = stage.words(instruction), instruction
            if stage.inherits_arguments:
                stage.arguments, stage.own_arguments = (), None
    is_step = instruction.keyword == "RUN"
    is_installing = is_step and _INSTALLS.search(text) is not None
    is_altering = alters_libraries(text) or (is_step and _CHANGES_CODE.search(text) is not None)
    if is_installing or is_altering:
        # The image's tag no longer says which versions it holds.
        stage.container = replace(stage.container, tag=None)
    if is_altering:
        stage.installs = stage.installs.doubted()


def _build_step(instruction: Instruction, stage: _Stage) -> tuple[Word, ...]:
    """A heredoc that stands alone is the script. Any other is some command's input."""
    if not instruction.heredocs:
        return stage.words(instruction)
    script = instruction.heredocs[0]
    if not HEREDOC.fullmatch(instruction.rest.text):
        return shell_words(instruction.rest.substitute(HEREDOC, " "), stage.shell)
    shebang = _SHEBANG.match(script.text)
    return shell_words(script, (*shebang[1].split(), "-c") if shebang else stage.shell)


def _starts_like_its_base(stage: _Stage) -> bool:
    """Whether it takes over how its base starts, which is then only a draft of that."""
    base = stage.base
    if base is None:
        return False
    keeps_arguments = base.own_arguments is None or stage.own_arguments is base.own_arguments
    return keeps_arguments and stage.own_entry_point is base.own_entry_point


def _start(stage: _Stage, shell: Shell) -> None:
    command = Command(stage.entry_point + stage.arguments, stage.environment)
    if stage.own_arguments and not stage.own_entry_point and stage.entry_point:
        key = stage.own_arguments.place
        unasked = EntryPoint(len(stage.entry_point), key=key, overriding_key="ENTRYPOINT")
        stage.run(replace(command, entry_point=unasked), shell)
    elif stage.own_arguments:
        stage.run(command, shell)
    elif stage.own_entry_point and stage.entry_point:
        # Whoever starts the image gives the rest.
        rest = Word.unknown(stage.own_entry_point.rest.extent(), many=True)
        words = (*stage.entry_point, replace(rest, span=stage.entry_point[-1].span))
        stage.run(replace(command, words=words), shell)


def _image(written: Mapped, defaults: _Variables) -> str:
    try:
        raw = WordReader(written).word(0)
    except Unreadable:
        return UNKNOWN
    return _EXPANDER.scalar(raw.parts, raw.origin, _state_of(defaults)).text


def _variables(
    instruction: Instruction, visible: _Variables, defaults: _Variables
) -> Iterator[tuple[str, Word]]:
    """What `ENV` or `ARG` sets. An empty value is there to be set by whoever builds or starts."""
    rest, state = instruction.rest, _state_of(visible)
    unknown = Word.unknown(rest.extent())
    try:
        written = WordReader(rest).command(0)
    except Unreadable:
        written = None
    if written is None or written.end < len(rest) or written.redirections or not written.words:
        # It has characters that only a shell treats specially.
        names = (rest.text.split()[0].partition("=")[0], *re.findall(r"(\w+)=", rest.text))
        yield from ((name, unknown) for name in names)
        return
    first, *others = written.words
    if instruction.keyword == "ENV" and not first.assigns:
        values = [_EXPANDER.scalar(raw.parts, raw.origin, state) for raw in others]
        yield first.source, values[0] if len(values) == 1 and values[0].text else unknown
        return
    for raw in written.words:
        if raw.assigns is None:
            yield raw.source, defaults.get(raw.source, unknown)
        else:
            value = _EXPANDER.scalar(raw.assigns.value, raw.origin, state)
            yield raw.assigns.name, value if value.text else unknown


def _state_of(variables: _Variables) -> ShellState:
    return ShellState({name: Variable((w,), inherited=True) for name, w in variables.items()})

"""The commands of Compose services, Kubernetes containers, and jobs with a `run` script."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import yaml

from willraise.base.text import Text
from willraise.launch.commands import Command, Container, Spacing, Word
from willraise.launch.installs import alters_libraries
from willraise.launch.mapped import UNKNOWN, Mapped, Stretch
from willraise.launch.placeholders import blanked, value_of
from willraise.launch.quoting import Quoting
from willraise.launch.shell.scripts import Shell
from willraise.launch.shell.words import Unreadable, split_words
from willraise.launch.shell.wrappers import shell_words
from willraise.sources.disk.yaml_loader import BoundedLoader

MAX_MERGED = 50
MAX_JOB_STEPS = 500
MAX_CONTAINER_TEXT = 2_000_000

_BLANK = "\ue000"
"""Stands in for a template's expression, as a character that YAML takes for plain text."""
_EXPRESSION = re.compile(r"\{\{[^\r\n]{0,500}?\}\}|\{%[^\r\n]{0,500}?%\}")
_TEMPLATE_LINE = re.compile(
    rf"(?:^|(?<=\r))[ \t]*{_BLANK}[ \t{_BLANK}]*(?=[\r\n]|\Z)", re.MULTILINE
)
_SEPARATOR = re.compile(r"(?:^|(?<=\r))---(?=\s)", re.MULTILINE)
_BLANKS = re.compile(f"{_BLANK}+")
_COMPOSE_VARIABLE = re.compile(r"(?<!\$)\$(?:\{(?:[^{}]|\{[^{}]*\})*\}|[A-Za-z_]\w*)")
_KUBERNETES_VARIABLE = re.compile(r"\$\([A-Za-z_][\w.-]*\)|\$\{[A-Za-z_]\w*\}")
_BARE_VARIABLE = re.compile(r"\$[A-Za-z_]\w*")
_EXPRESSION_OF_A_JOB = re.compile(rf"\$?{_BLANK}+")
_DOUBLED_DOLLAR = re.compile(r"\$\$")
_MOUNTS = ("volumes", "volumeMounts", "environment", "env")
_QUOTING = {'"': Quoting.JSON, "'": Quoting.YAML_SINGLE, None: Quoting.YAML_PLAIN}


def read_manifests(file: Text, shell: Shell) -> None:
    text = _EXPRESSION.sub(lambda match: _BLANK * len(match[0]), file.text)
    template_lines = [match.start() for match in _TEMPLATE_LINE.finditer(text)]
    text = _TEMPLATE_LINE.sub(lambda match: " " * len(match[0]), text)
    starts = [0, *(match.start() for match in _SEPARATOR.finditer(text))]
    masked = Text(file.path, text)
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        if not re.search("command|args|entrypoint|run:", text[start:end]):
            continue
        try:
            root = yaml.compose(text[start:end], BoundedLoader)
        except (yaml.YAMLError, RecursionError, ValueError) as problem:
            mark = getattr(problem, "problem_mark", None)
            line = masked.position(start + (mark.index if mark else 0))[0]
            # A template is not meant to be YAML yet.
            if text == file.text:
                shell.skipped.append(f"line {line} is not valid YAML, so its document was skipped")
            continue
        for command in _Manifest(masked, start, template_lines).commands(root, shell):
            shell.run_command(command)


def scalar_content(node: yaml.ScalarNode, file: Text, offset: int = 0) -> Mapped:
    """A scalar's value, mapped into the file whose text from `offset` on was parsed."""
    start, end = offset + node.start_mark.index, offset + node.end_mark.index
    properties = re.compile(r"(?:[&!]\S*\s+)*(?:[|>][^\r\n]*[\r\n]+|[\"'])?").match(
        file.text, start
    )
    quoting = (_QUOTING[node.style],) if node.style in _QUOTING else ()
    inside = Stretch(file, min(properties.end() if properties else start, end), end, quoting)
    return Mapped.aligned(node.value, inside, escapes=node.style == '"')


class _Manifest:
    """One YAML document. Aliases are followed but never copied, so they can't multiply."""

    def __init__(self, file: Text, offset: int, template_lines: list[int]) -> None:
        self._file = file
        self._offset = offset
        self._template_lines = template_lines
        self._characters = 0

    def commands(self, root: yaml.Node | None, shell: Shell) -> Iterator[Command]:
        for node, compose in _containers(root):
            try:
                yield self._command(_fields(node), compose, shell)
            except Unreadable:
                continue
        for scopes, scripts in _jobs(root):
            with suppress(Unreadable):
                yield from self._job(scopes, scripts)

    def _job(self, scopes: list[yaml.Node], scripts: list[yaml.ScalarNode]) -> Iterator[Command]:
        """A job runs on another machine. Its variables can be overridden when it is started."""
        tables = (_fields(scope).get(key) for scope in scopes for key in ("env", "envs"))
        environment = {
            name: Word.unknown(self._origin(value))
            for table in tables
            for name, value in _fields(table).items()
        }
        for node in scripts:
            self._count(node)
            script = scalar_content(node, self._file, self._offset)
            words = shell_words(script.substitute(_EXPRESSION_OF_A_JOB, UNKNOWN))
            yield Command(words, environment, None, Container())

    def _command(self, fields: dict[str, yaml.Node], compose: bool, shell: Shell) -> Command:
        program_key, arguments_key = ("entrypoint", "command") if compose else ("command", "args")
        container, words = Container(), []
        if isinstance(image := fields.get("image"), yaml.ScalarNode) and "build" not in fields:
            container = Container.of(self._word(image, compose).text)
            words = list(container.entry_point(shell.images, self._origin(image)))
        if any(alters_libraries(self._source(fields[key])) for key in _MOUNTS if key in fields):
            container = replace(container, tag=None)
        present = [fields[key] for key in (program_key, arguments_key) if key in fields]
        if not present or ("extends" in fields and program_key not in fields):
            raise Unreadable
        if program_key in fields:
            words = []
        for node in present:
            words += self._words(node, compose)
        if arguments_key not in fields and not compose and len(words) < 4:
            # A bare program is usually completed by an overlay.
            words.append(Word.unknown(self._origin(present[-1]), many=True))
        environment = dict(self._environment(fields, compose))
        if not compose:
            words = [blanked(w) if _is_for_envsubst(w, environment) else w for w in words]
        return Command(self._before_templates(words, present), environment, None, container)

    def _before_templates(self, words: list[Word], nodes: list[yaml.Node]) -> tuple[Word, ...]:
        """A line such as `{{ if }}` can add or drop anything that follows it."""
        origins = [self._origin(node) for node in nodes]
        start, end = min(origin.start for origin in origins), max(origin.end for origin in origins)
        cut = next((line for line in self._template_lines if line >= start), None)
        if cut is None or self._file.text[end:cut].strip():
            return tuple(words)
        kept = []
        for word in words:
            if word.place and word.place.end > cut:
                break
            kept.append(word)
        return (*kept, Word.unknown(origins[-1], many=True))

    def _words(self, node: yaml.Node, compose: bool) -> list[Word]:
        if isinstance(node, yaml.SequenceNode):
            layout = Spacing.COMMAS if node.flow_style else Spacing.ITEMS
            return [replace(self._word(item, compose), layout=layout) for item in node.value]
        if not compose or node.tag.endswith(":null"):
            raise Unreadable
        # Compose splits a string by the shell's quoting rules, and runs no shell.
        words = split_words(self._word(node, compose).content)
        if words is None:
            raise Unreadable
        return words

    def _word(self, node: yaml.Node, compose: bool) -> Word:
        origin = self._count(node)
        if not isinstance(node, yaml.ScalarNode):
            raise Unreadable
        content = scalar_content(node, self._file, self._offset).substitute(_BLANKS, UNKNOWN)
        content = content.substitute(
            _COMPOSE_VARIABLE if compose else _KUBERNETES_VARIABLE, UNKNOWN
        )
        return Word(content.substitute(_DOUBLED_DOLLAR, "$"), origin.span, origin)

    def _environment(
        self, fields: dict[str, yaml.Node], compose: bool
    ) -> Iterator[tuple[str, Word]]:
        node = fields.get("environment" if compose else "env")
        for name, value in _fields(node).items():
            known = isinstance(value, yaml.ScalarNode) and value.value
            yield name, self._word(value, compose) if known else Word.unknown(self._origin(value))
        for item in node.value if isinstance(node, yaml.SequenceNode) else ():
            unknown, entry = Word.unknown(self._origin(item)), _fields(item)
            if "name" in entry:
                word = self._word(entry["value"], compose) if "value" in entry else unknown
                yield self._word(entry["name"], compose).text, word
            else:
                word = self._word(item, compose)
                name, sign, _ = word.text.partition("=")
                yield name, word.tail(len(name) + 1) if sign else unknown

    def _source(self, node: yaml.Node) -> str:
        origin = self._count(node)
        return self._file.text[origin.start : origin.end]

    def _count(self, node: yaml.Node) -> Stretch:
        """Charges for reading a node, which aliases may repeat."""
        origin = self._origin(node)
        self._characters += 1 + origin.end - origin.start
        if self._characters > MAX_CONTAINER_TEXT:
            raise Unreadable
        return origin

    def _origin(self, node: yaml.Node) -> Stretch:
        return Stretch(
            self._file, self._offset + node.start_mark.index, self._offset + node.end_mark.index
        )


def _is_for_envsubst(word: Word, environment: Mapping[str, Word]) -> bool:
    """Kubernetes leaves `$NAME` as it is, which is a mistake only if the container has `NAME`."""
    value = value_of(word)
    return _BARE_VARIABLE.fullmatch(value) is not None and value[1:] not in environment


def _jobs(root: yaml.Node | None) -> Iterator[tuple[list[yaml.Node], list[yaml.ScalarNode]]]:
    """The scripts of a SkyPilot task or a workflow's step, after the mappings around them."""
    if root is None:
        return
    scopes = [[root]] if "resources" in _fields(root) else []
    for job in _fields(_fields(root).get("jobs")).values():
        steps = _fields(job).get("steps")
        if isinstance(steps, yaml.SequenceNode) and len(scopes) < MAX_JOB_STEPS:
            scopes += [[root, job, step] for step in steps.value[:MAX_JOB_STEPS]]
    for around in scopes:
        fields = _fields(around[-1])
        scripts = [fields.get("setup"), fields.get("run")]
        if "shell" not in fields or fields["shell"].value in ("bash", "sh"):
            yield around, [node for node in scripts if isinstance(node, yaml.ScalarNode)]


def _containers(root: yaml.Node | None) -> Iterator[tuple[yaml.Node, bool]]:
    """Each container's node, and whether it is a Compose service."""
    for service in _fields(_fields(root).get("services")).values():
        yield service, True
    seen: set[int] = set()
    pending = [(root, False)]
    while pending:
        node, is_container = pending.pop()
        if node is None or id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, yaml.SequenceNode):
            pending += [(item, is_container) for item in reversed(node.value)]
        elif is_container:
            yield node, False
        elif isinstance(node, yaml.MappingNode):
            pending += [
                (value, key.value in ("containers", "initContainers"))
                for key, value in reversed(node.value)
            ]


def _fields(node: yaml.Node | None) -> dict[str, yaml.Node]:
    """A mapping's entries, with those that it merges in through `<<`."""
    fields: dict[str, yaml.Node] = {}
    pending = [node]
    for _ in range(MAX_MERGED):
        if not pending:
            break
        current = pending.pop(0)
        for key, value in reversed(current.value) if isinstance(current, yaml.MappingNode) else ():
            if key.value == "<<":
                pending += value.value if isinstance(value, yaml.SequenceNode) else [value]
            elif isinstance(key.value, str):
                fields.setdefault(key.value, value)
    return dict(reversed(fields.items()))

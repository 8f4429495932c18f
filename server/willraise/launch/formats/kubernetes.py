"""The commands of Kubernetes containers, and of any mapping that is written like one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from willraise.catalog.images import Images
from willraise.launch.commands import Command, Container, EntryPoint, Word
from willraise.launch.formats.yaml_gpus import of_container
from willraise.launch.formats.yaml_nodes import Node, YamlFile
from willraise.launch.installs import alters_libraries
from willraise.launch.mapped import UNKNOWN, Mapped, Read, Stretch
from willraise.launch.placeholders import blanked, value_of
from willraise.launch.shell.words import Unreadable

MAX_VALUE_LENGTH = 10_000

_VARIABLE = re.compile(r"\$\$|\$\(([A-Za-z_][\w.-]*)\)|\$\{[A-Za-z_]\w*\}")
_BARE_VARIABLE = re.compile(r"\$[A-Za-z_]\w*")

_LISTS = ("containers", "initContainers")
_IS_STARTED = "a container is started with these words"

_Variables = dict[str, Word]


class Kubernetes:
    """Reads the containers of one file, whose other documents may be their ConfigMaps."""

    def __init__(self, images: Images, file: YamlFile) -> None:
        self._images = images
        self._file = file

    def commands(self, root: Node) -> Iterator[Command]:
        for node, pod in _containers(root):
            with suppress(Unreadable):
                command = replace(self._command(node), gpus=of_container(node, pod))
                yield command if pod or not command.words else command.supposed(_IS_STARTED)

    def _command(self, node: Node) -> Command:
        fields = node.fields
        present = [fields[key] for key in ("command", "args") if key in fields]
        if not present:
            raise Unreadable
        container, words, unasked = Container(), [], None
        image = _image_of(node)
        if image is not None:
            container = Container.of(image)
        if any(
            alters_libraries(fields[k].source()) for k in ("volumeMounts", "env") if k in fields
        ):
            container = replace(container, tag=None)
        if container.image and not node.listed("command"):
            origin = fields.get("image", fields.get("repository", node)).origin
            words = list(container.entry_point(self._images, origin))
        if words and "command" not in fields:
            unasked = EntryPoint(len(words), key=present[0].key_origin, overriding_key="command")
        environment = self._environment(node)
        written = (_expanded(word, environment) for each in present for word in each.words())
        words += (blanked(w) if _is_for_envsubst(w, environment) else w for w in written)
        if "args" not in fields and len(words) < 4:
            # A bare program is usually completed by an overlay.
            words.append(Word.unknown(present[-1].origin, many=True))
        command = Command(tuple(words), environment, None, container)
        return replace(command, entry_point=unasked)

    def _environment(self, container: Node) -> _Variables:
        """A later source wins, and `env` wins over them all."""
        variables: _Variables = {}
        for source in container.listed("envFrom"):
            data = self._config_map(source.fields.get("configMapRef"))
            if data is None:
                variables = dict.fromkeys([*variables, UNKNOWN], Word.unknown(source.origin))
            for name, value in (data or {}).items():
                variables[(source.text_of("prefix") or "") + name] = value.word()
        for entry in container.listed("env"):
            key = entry.fields["name"].word().value if "name" in entry.fields else None
            variables[key or UNKNOWN] = self._value(entry, variables)
        return variables

    def _value(self, entry: Node, earlier: _Variables) -> Word:
        if "value" in entry.fields:
            return _expanded(entry.fields["value"].word(), earlier)
        reference = entry.under("valueFrom").get("configMapKeyRef")
        key = reference.text_of("key") if reference else None
        value = (self._config_map(reference) or {}).get(key or "")
        return value.word() if value else Word.unknown(entry.origin)

    def _config_map(self, reference: Node | None) -> dict[str, Node] | None:
        name = reference.text_of("name") if reference else None
        return self._config_maps.get(name) if name else None

    @cached_property
    def _config_maps(self) -> dict[str, dict[str, Node] | None]:
        """The data of each, or None where two have one name. A template's may have more."""
        found: dict[str, dict[str, Node] | None] = {}
        for root in () if self._file.is_rendered else self._file.documents("ConfigMap"):
            name = root.under("metadata").get("name")
            if root.text_of("kind") == "ConfigMap" and name and name.text:
                found[name.text] = None if name.text in found else root.under("data")
        return found


def _expanded(word: Word, variables: _Variables) -> Word:
    """What the container lacks stays unknown: a service, Kustomize or envsubst may fill it in."""

    def value(match: re.Match[str], origin: Stretch) -> Mapped:
        if match[1] in variables:
            return variables[match[1]].content.through(Read(match[1], origin, plain=False))
        return Mapped.derived("$" if match[0] == "$$" else UNKNOWN, origin)

    lengths = (len(variables[n].text) for n in _VARIABLE.findall(word.text) if n in variables)
    if sum(lengths) > MAX_VALUE_LENGTH:
        raise Unreadable
    return replace(word, content=word.content.expand(_VARIABLE, value))


def _is_for_envsubst(word: Word, environment: _Variables) -> bool:
    """Kubernetes leaves `$NAME` as it is, which is a mistake only if the container has `NAME`."""
    value = value_of(word)
    return _BARE_VARIABLE.fullmatch(value) is not None and value[1:] not in environment


def _image_of(node: Node) -> str | None:
    """A chart's values give the parts of the name apart."""
    image = node.fields.get("image", node)
    if image.text is not None:
        return _expanded(image.word(), {}).text
    registry, name, tag = (
        image.fields[key].word().text if image.text_of(key) else ""
        for key in ("registry", "repository", "tag")
    )
    return f"{registry}/{name}:{tag}".strip("/:") if name else None


def _containers(root: Node) -> Iterator[tuple[Node, Node | None]]:
    """Each with its pod, if Kubernetes itself takes it for a container."""
    seen = {id(root.fields["services"].raw)} if root.under("services") else set()
    pending: list[tuple[Node, Node | None]] = [(root, None)]
    while pending:
        node, pod = pending.pop()
        if id(node.raw) in seen:
            continue
        seen.add(id(node.raw))
        if node.is_list:
            pending += [(item, pod) for item in reversed(node.items)]
        elif pod or node.listed("command") or (node.listed("args") and _has_image(node)):
            yield node, pod
        if pod is None:
            pending += [(e, node if e.name in _LISTS else None) for e in reversed(node.entries)]


def _has_image(node: Node) -> bool:
    return "image" in node.fields or "repository" in node.fields

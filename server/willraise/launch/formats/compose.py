"""The commands of Compose services, with what they inherit from other services and files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from willraise.base.text import Text
from willraise.catalog.images import Images
from willraise.launch import mounts
from willraise.launch.commands import Command, Container, EntryPoint, Word
from willraise.launch.formats.compose_strings import by_default, interpolated, read_env_file, split
from willraise.launch.formats.yaml_gpus import of_service
from willraise.launch.formats.yaml_nodes import Node, YamlFile
from willraise.launch.installs import alters_libraries
from willraise.launch.mapped import UNKNOWN
from willraise.launch.shell.words import Unreadable
from willraise.sources import Files

MAX_LAYERS = 20

# Compose takes the first of each that is there.
_MAIN_FILES = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
_OVERRIDE_FILES = (
    *("compose.override.yml", "compose.override.yaml"),
    *("docker-compose.override.yml", "docker-compose.override.yaml"),
)
_VARIANT_FILE = re.compile(r"(?:docker-)?compose[._-].+\.ya?ml")
_STARTING = ("entrypoint", "command")

_Layers = list[Node]
"""The definitions that make up a service. A later one wins."""


class Compose:
    def __init__(self, images: Images, files: Files) -> None:
        self._images = images
        self._files = files
        self._roots: dict[Path, Node | None] = {}

    def commands(self, root: Node) -> Iterator[Command]:
        for service in root.under("services").values():
            with suppress(Unreadable):
                yield self._command(service, self._merged(root, service))

    def _merged(self, root: Node, service: Node) -> _Layers:
        path, own = _path_of(root), self._extended(root, service)
        if path.name in _MAIN_FILES:
            override = self._namesake(service, _OVERRIDE_FILES)
            # A command that is overridden still runs under `-f`, which leaves the override out.
            return own if _last(override, "command") else own + override
        if not _VARIANT_FILE.fullmatch(path.name):
            return own
        main = self._namesake(service, _MAIN_FILES)
        if not any(_last(own, key) for key in (*_STARTING, "image")):
            raise Unreadable
        if path.name in _OVERRIDE_FILES or not (_last(own, "image") or _last(own, "build")):
            return main + own
        if any(_last(main, key) and not _last(own, key) for key in _STARTING):
            # It may be used alone or on top of the main file, and the two differ.
            raise Unreadable
        return main + own if _last(main, "environment") or _last(main, "env_file") else own

    def _namesake(self, service: Node, names: tuple[str, ...]) -> _Layers:
        """The same service in the first of some files beside its own."""
        paths = (_path_of(service).with_name(name) for name in names)
        path = next((path for path in paths if self._files.kind(path) == "file"), None)
        root = self._root(path) if path else None
        other = root.under("services").get(service.name or "") if root else None
        return self._extended(root, other) if root and other else []

    def _extended(self, root: Node, service: Node) -> _Layers:
        layers = [service]
        while extends := layers[0].fields.get("extends"):
            if "file" in extends.fields:
                path = _named_file(extends.fields["file"])
                root = root if path == _path_of(root) else self._root(path)
            base = root.under("services").get(extends.text or extends.text_of("service") or "")
            if base is None or len(layers) == MAX_LAYERS:
                raise Unreadable
            layers.insert(0, base)
        return layers

    def _root(self, path: Path | None) -> Node:
        if path is not None and path not in self._roots:
            text = self._files.read_text(path) or ""
            self._roots[path] = next(YamlFile(Text(path, text)).documents(), None)
        if path is None or (root := self._roots[path]) is None:
            raise Unreadable
        return root

    def _command(self, service: Node, layers: _Layers) -> Command:
        program, arguments = (_last(layers, key) for key in _STARTING)
        present = [node for node in (program, arguments) if node]
        if not present:
            raise Unreadable
        container, words, unasked = _container(layers), [], None
        if not program and (image := _last(layers, "image")):
            words = list(container.entry_point(self._images, image.origin))
        if words and arguments and arguments.file is service.file:
            unasked = EntryPoint(len(words), key=arguments.key_origin, overriding_key="entrypoint")
        for node in present:
            is_list = node.is_list
            words += map(interpolated, node.words()) if is_list else split(_value(node).content)
        # A finding on what another file gives goes on the service's name.
        name = service.key_origin.span
        words = [
            word if word.span.path == name.path else replace(word, span=name) for word in words
        ]
        command = Command(tuple(words), self._environment(layers), None, published=_ports(layers))
        command = replace(command, mounts=tuple(_mounts(layers)))
        return replace(command, container=container, entry_point=unasked, gpus=of_service(layers))

    def _environment(self, layers: _Layers) -> dict[str, Word]:
        variables: dict[str, Word] = {}
        for listing in _all(layers, "env_file"):
            for entry in listing.items if listing.is_list else [listing]:
                path = _named_file(entry.fields.get("path", entry))
                text = self._files.read_text(path) if path else None
                read = read_env_file(Text(path, text)) if path and text is not None else None
                unknown = dict.fromkeys([*variables, UNKNOWN], Word.unknown(entry.origin))
                variables.update(unknown if read is None else read)
        for node in _all(layers, "environment"):
            variables.update(_variables(node))
        return variables


def _ports(layers: _Layers) -> tuple[str, ...]:
    ports = (each for layer in layers for each in layer.listed("ports"))
    long = "{}:{}".format
    texts = [each.text or long(each.text_of("published"), each.text_of("target")) for each in ports]
    mode = _last(layers, "network_mode")
    return ("host",) if mode and mode.text == "host" else tuple(map(by_default, texts))


def _mounts(layers: _Layers) -> Iterator[mounts.Mount]:
    for each in (each for layer in layers for each in layer.listed("volumes")):
        text = each.text or f"{each.text_of('source')}:{each.text_of('target')}"
        # A variable's default is there to be overridden.
        yield mounts.of_text(text.replace("$", UNKNOWN), _path_of(each).parent.as_posix())


def _container(layers: _Layers) -> Container:
    image = _last(layers, "image")
    if image is None or image.text is None or _last(layers, "build"):
        return Container()
    written = image.word().text
    container = Container.of(by_default(written))
    if "$" in written:
        # The default names the program well enough, but a tag is there to be changed.
        container = replace(container, tag=None)
    mounts = (*_all(layers, "volumes"), *_all(layers, "environment"))
    is_altered = any(alters_libraries(node.source()) for node in mounts)
    return replace(container, tag=None) if is_altered else container


def _variables(node: Node) -> Iterator[tuple[str, Word]]:
    for name, value in node.fields.items():
        known = value.text and not value.is_null and value.raw.tag != "!reset"
        yield name, _value(value) if known else Word.unknown(value.origin)
    for item in node.items:
        word = _value(item)
        name, sign, _ = word.text.partition("=")
        yield name, word.tail(len(name) + 1) if sign else Word.unknown(item.origin)


def _all(layers: _Layers, key: str) -> list[Node]:
    """What the layers give for a key, after the last one that discards the others'."""
    nodes: list[Node] = []
    for node in (layer.fields[key] for layer in layers if key in layer.fields):
        if node.raw.tag == "!reset" or (node.is_null and key in _STARTING):
            nodes = []
        else:
            nodes = [node] if node.raw.tag == "!override" else [*nodes, node]
    return nodes


def _last(layers: _Layers, key: str) -> Node | None:
    return next(reversed(_all(layers, key)), None)


def _value(node: Node) -> Word:
    return interpolated(node.word())


def _named_file(node: Node) -> Path | None:
    name = _value(node).value
    return Path(os.path.normpath(_path_of(node).parent / name)) if name else None


def _path_of(node: Node) -> Path:
    return node.file.text.path

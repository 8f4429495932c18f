"""Finds the launch command whose server a request goes to."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from willraise.analysis.commands.searches import MAX_BYTES, Searcher
from willraise.analysis.commands.targets import Target
from willraise.analysis.requests.bodies import Request
from willraise.base.documents import Document, Language, language_of
from willraise.base.errors import WillraiseError
from willraise.catalog.routes import Endpoints, Route
from willraise.launch.commands import Command
from willraise.launch.options import group_options
from willraise.project.discovery import Project
from willraise.sources.project_files import files_under

MOST_IN_A_DOCUMENT = 8
SETTING = "<setting>"
"""The name of the file that a command in the settings is taken to be in."""

_MAPPING = re.compile(r"(?:.*:)?(\d+):(\d+)(?:/tcp)?")


@dataclass(frozen=True)
class Server:
    """A command that listens. With no target it is some other program."""

    command: Command
    port: int | None
    """On the host. None if it isn't known, and 0 if it can't be reached."""
    target: Target | None = None
    endpoints: Endpoints | None = None


@dataclass
class Servers:
    project: Project
    searcher: Searcher
    _read: dict[Path, list[Server]] = field(default_factory=dict)

    def of(self, request: Request, document: Document, commands: Sequence[Command]) -> list[Server]:
        """Those that the request may go to, or none if another one is as likely.

        A document's own come before the project's. Of the project's there must be just one.
        """
        port = request.address[0]
        if self.project.settings.server is not None:
            return [] if request.is_remote else self._named
        if port is None:
            return []
        own = _on_port(self._among(document, commands), port)
        if own:
            is_clear = len(own) <= MOST_IN_A_DOCUMENT and all(e.port and e.target for e in own)
            return own if is_clear else []
        found: list[Server] = []
        for servers in self._by_file(str(port)):
            found = _on_port([*found, *servers], port)
            if len(found) > 1:
                return []
        return [each for each in found if each.port and each.target]

    def any_of(self, library: str) -> bool:
        """Whether the project starts this library's server anywhere."""
        servers = (each for servers in self._by_file(None) for each in servers)
        return any(each.endpoints and each.endpoints.library == library for each in servers)

    @cached_property
    def _named(self) -> list[Server]:
        """Raises WillraiseError unless the setting leads to one."""
        setting, root = self.project.settings.server or "", self.project.root
        text = (
            self.searcher.sources.files.read_text(root / setting) if "\0" not in setting else None
        )
        language = language_of(root / setting, text) if text is not None else Language.SHELL
        path = root / (setting if text is not None else SETTING)
        document = Document(path, setting if text is None else text, language or Language.SHELL)
        servers = self._among(document, self.searcher.search(document).reading.commands)
        if len(found := [each for each in _distinct(servers) if each.target]) != 1:
            raise WillraiseError(
                f"`server` must be one launch command, or a file that has one, not {setting!r:.80}"
            )
        return found

    def _by_file(self, word: str | None) -> Iterator[list[Server]]:
        """Those of each file that names a launch command, an image of one, or else the word."""
        files, routes = self.searcher.sources.files, self.searcher.catalog.routes
        words = [*filter(None, [word]), *(each.name for each in routes.images.known)]
        for path in self._paths:
            data = None if path.suffix == ".ipynb" else files.read_bytes(path, MAX_BYTES)
            text = files.buffers.get(path) or (data or b"").decode("utf-8-sig", "replace")
            if not (any(each in text for each in words) or routes.heads.search(text)):
                continue
            if path not in self._read and (language := language_of(path, text)):
                self._read[path], document = [], Document(path, text, language)
                with suppress(WillraiseError):
                    commands = self.searcher.search(document).reading.commands
                    self._read[path] = self._among(document, commands)
            yield self._read.get(path, [])

    @cached_property
    def _paths(self) -> list[Path]:
        found = files_under(self.project.root, self.searcher.sources.files) or ()
        return sorted((p for p in found if language_of(p)), key=lambda path: path.suffix == ".py")

    def _among(self, document: Document, commands: Sequence[Command]) -> list[Server]:
        catalog, servers = self.searcher.catalog, []
        for command in (each for each in commands if not each.is_guess):
            target = self.searcher.target_of(document, command)
            route = target.leads_to if target and isinstance(target.leads_to, Route) else None
            library = catalog.libraries.get(route.library) if route else None
            endpoints = catalog.routes.endpoints.get(library.name) if library else None
            if target and library and library.server and target.name in library.server.commands:
                port = _port_of(command, endpoints.port if endpoints else None)
                servers.append(Server(command, port, target, endpoints))
            elif not route and (port := _port_of(command, 0)):
                servers.append(Server(command, port))
        return servers


def _on_port(servers: Sequence[Server], port: int) -> list[Server]:
    return _distinct([each for each in servers if each.port in (port, None)])


def _distinct(servers: Sequence[Server]) -> list[Server]:
    """A command that is only supposed repeats a written one."""
    written = {each.command.words[0].span for each in servers if not each.command.supposing}
    own = (s for s in servers if not s.command.supposing or s.command.words[0].span not in written)
    return list({each.command.texts: each for each in own}.values())


def _port_of(command: Command, default: int | None) -> int | None:
    options = group_options(command.words[1:])
    given = [each.values[0].text for each in options if each.name == "--port" and each.values]
    is_open = any(w.many for w in command.words) or any(o.name == "--config" for o in options)
    port = default if not given and not (is_open and default) else None
    port = int(given[-1]) if given and given[-1].isdecimal() and len(given[-1]) < 6 else port
    if not port or command.container is None or "host" in command.published:
        return port
    mappings = [_MAPPING.fullmatch(each) for each in command.published]
    outer = [int(each[1]) for each in mappings if each and int(each[2]) == port]
    return outer[0] if outer else None if None in mappings else 0

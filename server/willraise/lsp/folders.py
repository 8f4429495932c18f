"""The client's workspace folders, and its settings for each."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from lsprotocol import types

from willraise.lsp.connection import Connection
from willraise.lsp.uris import path_of, uri_of

_SECTION = "willraise"
_MODES = ("openFilesOnly", "workspace")
_CLIENT_SETTINGS = ("path", "trace")
"""Clients keep these in the same section, for their own use."""
_ANSWER_SECONDS = 3


@dataclass(frozen=True)
class EditorSettings:
    """The editor's settings for one folder."""

    overrides: Mapping[str, object] = field(default_factory=dict)
    """Those that a project's settings file could also give."""
    fallback_python: str | None = None
    """The interpreter selected in the editor, for projects that name none."""
    diagnostic_mode: str | None = None
    problem: str | None = None

    @classmethod
    def of(cls, *layers: object) -> EditorSettings:
        """Merges the client's JSON values. A later one wins, except where it is null or empty."""
        merged: dict[str, object] = {}
        for layer in map(_section, layers):
            if layer and not isinstance(layer, dict):
                return cls(problem=f"settings must be an object, not {layer!r:.80}")
            if isinstance(layer, dict):
                merged.update({k: v for k, v in layer.items() if v not in (None, "", [], {})})
        for name in _CLIENT_SETTINGS:
            merged.pop(name, None)
        fallback, mode = merged.pop("fallbackPython", None), merged.pop("diagnosticMode", None)
        options = cls(merged, fallback if isinstance(fallback, str) else None)
        if mode is None:
            return options
        if isinstance(mode, str) and mode in _MODES:
            return replace(options, diagnostic_mode=mode)
        problem = f"settings: diagnosticMode must be {' or '.join(_MODES)}, not {mode!r:.80}"
        return replace(options, problem=problem)


@dataclass(frozen=True)
class FolderView:
    """The folders at one moment. It never changes, so both threads can read it."""

    folders: Mapping[Path, EditorSettings]
    default: EditorSettings

    def around(self, path: Path) -> Path | None:
        """The innermost folder that holds a path."""
        holders = (folder for folder in self.folders if path.is_relative_to(folder))
        return max(holders, key=lambda folder: len(folder.parts), default=None)

    def options(self, path: Path) -> EditorSettings:
        """The settings in force for a path."""
        folder = self.around(path)
        return self.default if folder is None else self.folders[folder]


class Folders:
    """Keeps `layout` up to date. `ready` is clear while the client is being asked."""

    def __init__(self, connection: Connection, params: types.InitializeParams, asks: bool) -> None:
        self._connection = connection
        self._asks = asks
        self._initial = params.initialization_options
        self._pushed: object = None
        self._uris: dict[Path, str] = {}
        root = params.root_uri or (params.root_path and uri_of(Path(params.root_path).absolute()))
        self._add([folder.uri for folder in params.workspace_folders or ()] or [root or ""])
        self.layout = self._merged([])
        self.ready = asyncio.Event()
        if not asks:
            self.ready.set()

    def home(self) -> Path:
        """The folder that documents with no file are taken to be in."""
        return next(iter(self._uris), Path.home())

    def change(self, event: types.WorkspaceFoldersChangeEvent) -> None:
        """Adds and removes folders. `update` must follow."""
        removed = {path_of(folder.uri) for folder in event.removed}
        self._uris = {path: uri for path, uri in self._uris.items() if path not in removed}
        self._add(folder.uri for folder in event.added)

    def push(self, settings: object) -> None:
        """Keeps settings that the client sent unasked. `update` must follow."""
        # Clients that answer questions may send every tool's settings, or none, as a signal.
        is_signal = self._asks and not (isinstance(settings, dict) and _SECTION in settings)
        self._pushed = None if is_signal else settings

    async def update(self) -> None:
        """Works out each folder's settings again, asking the client if it can be asked."""
        answers = None
        if self._asks:
            self.ready.clear()
            scopes = [None, *self._uris.values()]
            params = types.ConfigurationParams(
                [types.ConfigurationItem(s, _SECTION) for s in scopes]
            )
            answers = await self._connection.request(
                types.WORKSPACE_CONFIGURATION, params, _ANSWER_SECONDS
            )
        self.layout = self._merged(list(answers) if isinstance(answers, list | tuple) else [])
        self.ready.set()

    def _add(self, uris: Iterable[str]) -> None:
        self._uris.update({path: uri for uri in uris if (path := path_of(uri))})

    def _merged(self, answers: list[object]) -> FolderView:
        answers += [None] * (len(self._uris) + 1 - len(answers))
        default, *rest = (
            EditorSettings.of(self._initial, self._pushed, answer) for answer in answers
        )
        return FolderView(dict(zip(self._uris, rest, strict=False)), default)


def _section(layer: object) -> object:
    """Some clients wrap settings in the server's name, and some don't."""
    return layer.get(_SECTION, layer) if isinstance(layer, dict) else layer

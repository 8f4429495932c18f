"""What the client can do, and what the server offers it in return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from lsprotocol import types

from willraise import __version__
from willraise.lsp.positions import ENCODINGS

FIX_ALL = "source.fixAll.willraise"
APPLY_COMMAND = "willraise.server.applyAction"
FETCH_COMMAND = "willraise.server.fetchSources"


@dataclass(frozen=True)
class Abilities:
    """The client's capabilities, reduced to the choices that depend on them."""

    encoding: str
    pulls: bool
    """Whether diagnostics are left for the client to ask for."""
    refreshes: bool
    markdown: bool
    needs_commands: bool
    """Whether code actions must be sent as commands, as before version 3.8 of the protocol."""
    resolves: bool
    versioned_edits: bool
    configuration: bool
    registers_configuration: bool
    watches: bool
    progress: bool
    questions: bool
    status: bool
    raise_in_hover: bool
    """Whether the link to a `raise` is left to the hover, and is not in the diagnostic too."""

    @classmethod
    def of(cls, params: types.InitializeParams) -> Abilities:
        """Reads a client's `initialize` request."""

        def has(path: str) -> Any:
            value: Any = params.capabilities
            for name in path.split("."):
                value = value.get(name) if isinstance(value, dict) else getattr(value, name, None)
            return value

        refreshes = bool(has("workspace.diagnostics.refresh_support"))
        # Pulling needs a way to say that another file's findings changed. Neovim answers such a
        # request by asking about the workspace, and keeps the old findings of its open buffers.
        hears_of_changes = refreshes and getattr(params.client_info, "name", "") != "Neovim"
        only_pulls = has("text_document.publish_diagnostics") is None
        encodings = [name for name in has("general.position_encodings") or () if name in ENCODINGS]
        literals = has("text_document.code_action.code_action_literal_support")
        return cls(
            encoding=next(iter(encodings), types.PositionEncodingKind.Utf16),
            pulls=has("text_document.diagnostic") is not None and (hears_of_changes or only_pulls),
            refreshes=refreshes,
            markdown=types.MarkupKind.Markdown in (has("text_document.hover.content_format") or ()),
            needs_commands=literals is None and bool(has("workspace.apply_edit")),
            resolves=bool(has("text_document.code_action.data_support"))
            and "edit" in (has("text_document.code_action.resolve_support.properties") or ()),
            versioned_edits=bool(has("workspace.workspace_edit.document_changes")),
            configuration=bool(has("workspace.configuration")),
            registers_configuration=bool(
                has("workspace.did_change_configuration.dynamic_registration")
            ),
            watches=bool(has("workspace.did_change_watched_files.dynamic_registration")),
            progress=bool(has("window.work_done_progress")),
            questions=has("window.show_message") is not None,
            status=bool(has("experimental.willraiseStatus")),
            raise_in_hover=bool(has("experimental.willraiseRaiseInHover")),
        )

    def offer(self) -> types.InitializeResult:
        """The answer to `initialize`."""
        diagnostics = types.DiagnosticOptions(
            identifier="willraise",
            inter_file_dependencies=True,
            workspace_diagnostics=True,
            work_done_progress=True,
        )
        # Clients built on lsprotocol can't read a selector that names cells but no notebook.
        python_cells = types.NotebookDocumentFilterWithNotebook(
            notebook="*", cells=[types.NotebookCellLanguage("python")]
        )
        kinds = [types.CodeActionKind.QuickFix, types.CodeActionKind.RefactorRewrite, FIX_ALL]
        capabilities = types.ServerCapabilities(
            position_encoding=self.encoding,
            text_document_sync=types.TextDocumentSyncOptions(
                open_close=True, change=types.TextDocumentSyncKind.Incremental, save=True
            ),
            notebook_document_sync=types.NotebookDocumentSyncOptions([python_cells]),
            diagnostic_provider=diagnostics if self.pulls else None,
            hover_provider=True,
            completion_provider=types.CompletionOptions(trigger_characters=['"', "'", "=", " "]),
            code_action_provider=types.CodeActionOptions(kinds, resolve_provider=True),
            execute_command_provider=types.ExecuteCommandOptions([APPLY_COMMAND, FETCH_COMMAND]),
            workspace=types.WorkspaceOptions(
                types.WorkspaceFoldersServerCapabilities(supported=True, change_notifications=True)
            ),
        )
        return types.InitializeResult(capabilities, types.ServerInfo("willraise", __version__))

"""Code actions: quick fixes, suppressions, refactorings and fix-all."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from weakref import WeakKeyDictionary

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from willraise.analysis.workspace import Workspace
from willraise.base.findings import Finding, Fix, Kind, Span
from willraise.lsp import diagnostics
from willraise.lsp.abilities import APPLY_COMMAND, FIX_ALL
from willraise.lsp.checks import Checks
from willraise.lsp.fix_all import fix_all
from willraise.lsp.results import Found, Result
from willraise.lsp.session import Session
from willraise.lsp.snapshots import Buffer, Snapshot
from willraise.lsp.worker import IsCancelled, Priority
from willraise.suppressions.silencing import suppress_fix

_QUICK_FIX = types.CodeActionKind.QuickFix.value
_REFACTORING = types.CodeActionKind.RefactorRewrite.value
_REMEMBERED = 200
_FINDINGS_PER_REQUEST = 20

T = TypeVar("T")


class Actions:
    """Offers actions, and gives an action's edit only while the text that it is for stands."""

    def __init__(self, session: Session, checks: Checks) -> None:
        self._session = session
        self._checks = checks
        self._offers: dict[int, _Offer] = {}
        self._numbers = itertools.count(1)
        self._fixes: WeakKeyDictionary[Result, dict[Finding, Sequence[Fix]]] = WeakKeyDictionary()

    async def at(self, params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
        """Answers `textDocument/codeAction`."""
        found = self._session.buffers.find(params.text_document.uri)
        result = await self._checks.result(found[0]) if found else None
        if found is None or result is None or result.snapshot is not found[0]:
            return []
        texts = self._session.buffers.texts
        actions: list[types.CodeAction | types.Command] = []
        for action, fix in await self._candidates(result, found[1], params):
            offer = _Offer(action.title, result.snapshot, texts, fix)
            if self._stands(offer) and (presented := await self._present(action, offer)):
                actions.append(presented)
        return actions

    async def resolve(self, action: types.CodeAction) -> types.CodeAction:
        """Answers `codeAction/resolve`."""
        if action.edit is None:
            action.edit = self._workspace_edit(await self._edits(self._offer(action.data)))
        return action

    async def apply(self, number: object) -> None:
        """Makes an action's edit for a client that knows actions only as commands."""
        offer = self._offer(number)
        edit = self._workspace_edit(await self._edits(offer))
        params = types.ApplyWorkspaceEditParams(edit, offer.title)
        await self._session.connection.request(types.WORKSPACE_APPLY_EDIT, params)

    async def _candidates(
        self, result: Result, buffer: Buffer, params: types.CodeActionParams
    ) -> list[tuple[types.CodeAction, Fix | None]]:
        snapshot, context = result.snapshot, params.context
        start, end = (snapshot.locate(buffer, p) for p in (params.range.start, params.range.end))
        if start is None or end is None:
            return []
        span = Span(snapshot.path, *start[1:], *end[1:])
        candidates: list[tuple[types.CodeAction, Fix | None]] = []
        if _is_wanted(_QUICK_FIX, context.only):
            for item in _selected(result.found, span)[:_FINDINGS_PER_REQUEST]:
                candidates += await self._quick_fixes(result, item)
        # Editors ask at every move of the cursor, which is too often to look for guards.
        is_automatic = context.trigger_kind == types.CodeActionTriggerKind.Automatic
        if _is_wanted(_REFACTORING, context.only) and not is_automatic:
            fixes = await self._find(snapshot, lambda w, stop: w.refactorings(start[0], span, stop))
            candidates += [(types.CodeAction(fix.title, _REFACTORING), fix) for fix in fixes]
        has_safe_fix = any(fix and fix.safe for _, fix in candidates)
        if _is_wanted(FIX_ALL, context.only) and (result.found if context.only else has_safe_fix):
            candidates.append((types.CodeAction("Apply all safe willraise fixes", FIX_ALL), None))
        return candidates

    async def _quick_fixes(self, result: Result, item: Found) -> list[tuple[types.CodeAction, Fix]]:
        fixes = list(await self._fixes_of(result, item))
        if item[1].kind is not Kind.UNUSED_SUPPRESSION:
            fixes += await self._find(result.snapshot, lambda *_: [suppress_fix(*item)])
        about = [diagnostics.diagnostic(self._session, result.snapshot, item[1])]
        return [
            (types.CodeAction(fix.title, _QUICK_FIX, about, fix.preferred or None), fix)
            for fix in fixes
        ]

    async def _fixes_of(self, result: Result, item: Found) -> Sequence[Fix]:
        known = self._fixes.setdefault(result, {})
        if item[1] not in known:
            known[item[1]] = await self._find(result.snapshot, lambda w, stop: w.fixes(*item, stop))
        return known[item[1]]

    async def _find(
        self, snapshot: Snapshot, search: Callable[[Workspace, IsCancelled], Iterable[Fix]]
    ) -> list[Fix]:
        return list(filter(snapshot.allows, await self._ask(snapshot, search) or ()))

    async def _ask(
        self, snapshot: Snapshot, question: Callable[[Workspace, IsCancelled], T]
    ) -> T | None:
        return await self._session.ask(Priority.ACTIONS, snapshot, question)

    async def _present(
        self, action: types.CodeAction, offer: _Offer
    ) -> types.CodeAction | types.Command | None:
        abilities = self._session.abilities
        if not (abilities.resolves or abilities.needs_commands):
            edits = await self._edits(offer)
            action.edit = self._workspace_edit(edits)
            return action if edits else None
        action.data = number = next(self._numbers)
        self._offers[number] = offer
        self._offers.pop(number - _REMEMBERED, None)
        if abilities.resolves:
            return action
        return types.Command(title=action.title, command=APPLY_COMMAND, arguments=[number])

    def _offer(self, number: object) -> _Offer:
        if not isinstance(number, int) or number not in self._offers:
            raise _outdated()
        return self._offers[number]

    def _stands(self, offer: _Offer) -> bool:
        buffers = self._session.buffers
        paths = {edit.span.path for edit in offer.fix.edits} if offer.fix else set()
        return buffers.get(offer.snapshot.uri) is offer.snapshot and all(
            buffers.texts.get(path) == offer.texts.get(path) for path in paths
        )

    async def _edits(self, offer: _Offer) -> dict[Buffer, list[types.TextEdit]]:
        snapshot = offer.snapshot
        by_buffer: dict[Buffer, list[types.TextEdit]] = {}
        if offer.fix is None:
            by_buffer = await self._ask(snapshot, lambda w, stop: fix_all(w, snapshot, stop)) or {}
        if not self._stands(offer):
            raise _outdated()
        for edit in offer.fix.edits if offer.fix else ():
            buffer, where = self._session.buffers.place(snapshot, edit.span)
            by_buffer.setdefault(buffer, []).append(types.TextEdit(where, edit.text))
        return by_buffer

    def _workspace_edit(self, edits: dict[Buffer, list[types.TextEdit]]) -> types.WorkspaceEdit:
        if not self._session.abilities.versioned_edits:
            return types.WorkspaceEdit(changes={buffer.uri: edits[buffer] for buffer in edits})
        identifier = types.OptionalVersionedTextDocumentIdentifier
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(identifier(buffer.uri, buffer.version), edits[buffer])
                for buffer in edits
            ]
        )


@dataclass(frozen=True)
class _Offer:
    title: str
    snapshot: Snapshot
    texts: Mapping[Path, str]
    """The open files when the offer was made."""
    fix: Fix | None
    """None for fix-all, whose edits are worked out only when it is chosen."""


def _selected(found: Sequence[Found], span: Span) -> list[Found]:
    """The findings under the cursor, or else those on its lines."""
    if touching := [item for item in found if item[1].span.overlaps(span)]:
        return touching
    return [i for i in found if i[1].span.line <= span.end_line and span.line <= i[1].span.end_line]


def _is_wanted(kind: str, only: Sequence[str] | None) -> bool:
    return not only or any(kind == wanted or kind.startswith(wanted + ".") for wanted in only)


def _outdated() -> JsonRpcException:
    message = "The text changed after this action was offered."
    return JsonRpcException(message, types.LSPErrorCodes.ContentModified.value)

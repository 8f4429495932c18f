"""Hover and completion, which every other job gives way to."""

from __future__ import annotations

from lsprotocol import types

from willraise.base.documents import Language
from willraise.lsp.session import Session
from willraise.lsp.worker import Priority


async def hover(session: Session, params: types.HoverParams) -> types.Hover | None:
    """Answers `textDocument/hover`."""
    found = session.buffers.find(params.text_document.uri)
    place = found[0].locate(found[1], params.position) if found else None
    if found is None or place is None:
        return None
    snapshot = found[0]
    answer = await session.ask(Priority.CURSOR, snapshot, lambda w, stop: w.hover(*place, stop))
    if answer is None:
        return None
    contents = types.MarkupContent(types.MarkupKind.PlainText, answer.plain)
    if session.abilities.markdown:
        contents = types.MarkupContent(types.MarkupKind.Markdown, answer.markdown)
    return types.Hover(contents, snapshot.place(answer.span)[1])


async def complete(session: Session, params: types.CompletionParams) -> types.CompletionList:
    """Answers `textDocument/completion`."""
    found = session.buffers.find(params.text_document.uri)
    place = found[0].locate(found[1], params.position) if found else None
    # A space brings a flag's value in a command, but in Python it is just typing.
    after_space = params.context is not None and params.context.trigger_character == " "
    if found is None or place is None or (after_space and place[0].language is Language.PYTHON):
        return types.CompletionList(is_incomplete=False, items=[])
    snapshot = found[0]
    values = await session.ask(Priority.CURSOR, snapshot, lambda w, stop: w.complete(*place, stop))
    items = [
        types.CompletionItem(
            label=value.text,
            kind=types.CompletionItemKind.EnumMember,
            detail=value.detail or None,
            sort_text=f"{index:04}",
            text_edit=types.TextEdit(snapshot.place(value.span)[1], value.text),
        )
        for index, value in enumerate(values or ())
    ]
    # An incomplete list makes the client ask again, about the text that it has by now.
    return types.CompletionList(is_incomplete=values is None, items=items)

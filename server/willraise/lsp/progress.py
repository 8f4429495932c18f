"""A progress bar in the client."""

from __future__ import annotations

import uuid
from collections.abc import Callable

from lsprotocol import types

from willraise.lsp.connection import Unanswered
from willraise.lsp.session import Session


class ClientProgress:
    """Shows nothing until `begin`, nor in a client without progress bars. Use it in a `with`."""

    def __init__(self, session: Session, title: str, token: types.ProgressToken | None) -> None:
        self._session = session
        self._title = title
        self._token = token
        self._message = ""
        self._tried = False
        self._shown = False

    def __enter__(self) -> ClientProgress:
        return self

    def __exit__(self, *_: object) -> None:
        self._send(types.WorkDoneProgressEnd())
        self._shown = False
        self._session.cancellers.pop(self._token, None)

    async def begin(
        self, percentage: int | None = None, on_cancel: Callable[[], object] | None = None
    ) -> None:
        """Shows the bar, unless it was asked for before. With no percentage it only spins."""
        if self._tried:
            return
        self._tried = True
        if self._token is None and self._session.abilities.progress:
            params = types.WorkDoneProgressCreateParams(str(uuid.uuid4()))
            method = types.WINDOW_WORK_DONE_PROGRESS_CREATE
            if not isinstance(await self._session.connection.request(method, params), Unanswered):
                self._token = params.token
        self._shown = True
        if on_cancel and self._token is not None:
            self._session.cancellers[self._token] = on_cancel
        cancellable = on_cancel is not None
        self._send(
            types.WorkDoneProgressBegin(self._title, cancellable=cancellable, percentage=percentage)
        )

    def report(self, message: str, percentage: int | None = None) -> None:
        """Says how far the work is."""
        if message != self._message:
            self._message = message
            self._send(types.WorkDoneProgressReport(message=message, percentage=percentage))

    def _send(self, value: object) -> None:
        if self._shown and self._token is not None:
            params = types.ProgressParams(self._token, value)
            self._session.connection.notify(types.PROGRESS, params)

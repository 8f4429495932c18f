"""JSON-RPC on standard streams, which keeps going whatever the client sends.

pygls frames, dispatches and cancels messages. Its LSP layer is left out, because that layer's copy
of a document also breaks lines at form feeds, and fails on edits to a document that is not open.
"""

from __future__ import annotations

import asyncio
import logging
import re
import threading
from collections.abc import Callable, Sequence
from typing import Any, BinaryIO

from lsprotocol import types
from pygls import io_
from pygls.exceptions import JsonRpcException
from pygls.protocol import JsonRPCProtocol
from pygls.server import JsonRPCServer

from willraise.base.stack import start_thread
from willraise.lsp.enumerations import open_converter

_READER_STACK_BYTES = 16 * 1024 * 1024
"""Deeply nested JSON recurses up to the engine's limit, which overflows the default on Windows."""
_LENGTH_HEADER = re.compile(rb"content-length:[ \t]*(\d{1,9})[ \t]*\r?\n\Z", re.IGNORECASE)

logger = logging.getLogger(__name__)


class Connection(JsonRPCServer):
    """The client's end of the session. Only the event loop's thread may use it."""

    protocol: _Protocol

    def __init__(self) -> None:
        super().__init__(_Protocol, open_converter)
        self.initialized = False
        self.shutting_down = False
        self.closed = asyncio.Event()

    def handle(self, method: str, handler: Callable[[Any], Any]) -> None:
        """Sends a method's parameters to a function, or to a coroutine that can be cancelled."""
        self.protocol.fm.add_builtin_feature(method, handler)

    def notify(self, method: str, params: object) -> None:
        """Sends a notification."""
        self.protocol.notify(method, params)

    async def request(self, method: str, params: object, timeout: float | None = 10) -> Any:
        """The client's answer, or a `Refused` if it fails or doesn't come."""
        try:
            answer = asyncio.wrap_future(self.protocol.send_request(method, params))
            return await asyncio.wait_for(answer, timeout)
        except Exception as error:
            logger.warning("The client did not answer %s: %r", method, error)
            return Unanswered()

    def show(self, message: str, kind: types.MessageType = types.MessageType.Error) -> None:
        """Puts a message before the user."""
        self.notify(types.WINDOW_SHOW_MESSAGE, types.ShowMessageParams(kind, _signed(message)))

    async def ask(self, question: str, answers: Sequence[str]) -> str | None:
        """The answer that the user chooses, however long that takes."""
        actions = [types.MessageActionItem(answer) for answer in answers]
        params = types.ShowMessageRequestParams(
            types.MessageType.Warning, _signed(question), actions
        )
        chosen = await self.request(types.WINDOW_SHOW_MESSAGE_REQUEST, params, None)
        return getattr(chosen, "title", None)

    def listen(self, reader: BinaryIO, writer: BinaryIO) -> None:
        """Starts reading messages. `closed` is set when either stream ends."""
        loop = asyncio.get_running_loop()
        self.protocol.set_writer(_Writer(writer, self.closed.set))
        relay: Any = _Relay(loop, self._receive)

        def read() -> None:
            try:
                io_.run(threading.Event(), _Reader(reader), relay, logger, self._unreadable(loop))
            finally:
                if not loop.is_closed():
                    loop.call_soon_threadsafe(self.closed.set)

        start_thread(read, "willraise-reader", _READER_STACK_BYTES)

    def report_server_error(self, error: Exception, source: object) -> None:
        """Keeps failures out of the user's way: they go to the log."""
        if not isinstance(error, JsonRpcException) or error.data:
            logger.error("%s %s", error, getattr(error, "data", ""))

    def _unreadable(self, loop: asyncio.AbstractEventLoop) -> Callable[[Exception, Any], object]:
        code = types.ErrorCodes.ParseError
        return lambda error, _: loop.call_soon_threadsafe(self._reject, None, code, str(error))

    def _receive(self, data: object) -> None:
        if not isinstance(data, dict) or not isinstance(data.get("id", 0), int | str | None):
            self._reject(None, types.ErrorCodes.InvalidRequest, "not a JSON-RPC message")
            return
        problem = self._objection(data)
        if problem is None:
            try:
                message = self.protocol.structure_message(_with_usable_params(data))
            except JsonRpcException:
                problem = types.ErrorCodes.InvalidParams, "invalid parameters"
            else:
                self.protocol.handle_message(message)
                return
        logger.warning("Dropped %.80r: %s", data.get("method"), problem[1])
        if "id" in data and "method" in data:
            self._reject(data["id"], *problem)

    def _objection(self, data: dict[str, Any]) -> tuple[int, str] | None:
        method = data.get("method", "")
        if data.get("jsonrpc") != "2.0" or not isinstance(method, str):
            return types.ErrorCodes.InvalidRequest, "not a JSON-RPC 2.0 message"
        if method in ("", types.EXIT):
            return None
        if self.shutting_down:
            return types.ErrorCodes.InvalidRequest, "the server is shutting down"
        if method == types.INITIALIZE:
            repeated = types.ErrorCodes.InvalidRequest, "the server is already initialized"
            return repeated if self.initialized else None
        if not self.initialized:
            return types.ErrorCodes.ServerNotInitialized, "the server is not initialized"
        return None

    def _reject(self, identifier: object, code: int, message: str) -> None:
        error = {"code": int(code), "message": message}
        self.protocol.send({"jsonrpc": "2.0", "id": identifier, "error": error})


class Unanswered:
    """Stands for an answer that the client did not give."""


class _Protocol(JsonRPCProtocol):
    def get_message_type(self, method: str) -> type[Any] | None:
        return types.METHOD_TO_TYPES.get(method, (None,))[0]

    def get_result_type(self, method: str) -> type[Any] | None:
        return types.METHOD_TO_TYPES.get(method, (None, None))[1]

    def send(self, message: dict[str, object]) -> None:
        self._send_data(message)


def _signed(message: str) -> str:
    # Some editors make a link of `[text](target)`, and messages quote the project's files.
    return f"willraise: {message}".replace("](", "] (")


def _with_usable_params(data: dict[str, Any]) -> dict[str, Any]:
    """Clients differ in how they write "no parameters", and lsprotocol takes one way for each."""
    if "method" not in data:
        return data
    if data["method"] in (types.SHUTDOWN, types.EXIT):
        return {**data, "params": None}
    return {**data, "params": data.get("params") or {}}


class _Relay:
    """Stands in for the protocol on the reading thread, and passes plain JSON to the loop."""

    def __init__(self, loop: asyncio.AbstractEventLoop, receive: Callable[[object], None]) -> None:
        self._loop = loop
        self._receive = receive

    def structure_message(self, data: object) -> object:
        return data

    def handle_message(self, data: object) -> None:
        self._loop.call_soon_threadsafe(self._receive, data)


class _Reader:
    """Finds the next header even after stray bytes, so that one bad frame costs one message."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def readline(self) -> bytes:
        line = self._stream.readline()
        if header := _LENGTH_HEADER.search(line[-100:]):
            return b"Content-Length: %s\r\n" % header[1]
        # Any other line is passed on as a header of no meaning, unless it ends the headers.
        return b"Ignored\r\n" if line.strip() else line

    def read(self, n: int) -> bytes:
        return self._stream.read(n)


class _Writer:
    def __init__(self, stream: BinaryIO, on_lost: Callable[[], None]) -> None:
        self._stream = stream
        self._on_lost = on_lost

    def write(self, data: bytes) -> None:
        try:
            self._stream.write(data)
            self._stream.flush()
        except OSError:
            self._on_lost()

    def close(self) -> None:
        self._stream.close()

"""Gives the engine, which recurses as deeply as the code that it reads, the stack to do so."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import TypeVar

_STACK_BYTES = 255 * 1024 * 1024
"""Windows refuses 256 MiB or more."""
_RECURSION_LIMIT = 20_000
_FRAME_SLOTS = 1 << 19

T = TypeVar("T")


def run_with_deep_stack(work: Callable[[], T]) -> T:
    """Calls `work` on a thread with a large stack, and returns or raises what it does."""
    results: list[T] = []
    errors: list[BaseException] = []

    def call() -> None:
        try:
            results.append(_in_one_block(work))
        except BaseException as error:
            errors.append(error)

    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    start_thread(call, "willraise", _STACK_BYTES).join()
    sys.setrecursionlimit(limit)
    if errors:
        raise errors[0]
    return results[0]


def start_thread(work: Callable[[], object], name: str, stack_bytes: int) -> threading.Thread:
    """A daemon, so that Ctrl-C in a thread that waits for it ends the process."""
    size = threading.stack_size(stack_bytes)
    thread = threading.Thread(target=work, name=name, daemon=True)
    try:
        thread.start()
    finally:
        threading.stack_size(size)
    return thread


def _in_one_block(work: Callable[[], T]) -> T:
    """Calls `work` with room for all of its frames.

    CPython keeps frames in blocks of 16 KB, and maps and unmaps one whenever a call crosses the
    edge of the last. Recursion does that all the time, at the cost of a page fault each. A frame
    that asks for 4 MB gets a block of 8, and the frames above it use the rest.
    """
    return work()


_in_one_block.__code__ = _in_one_block.__code__.replace(co_stacksize=_FRAME_SLOTS)

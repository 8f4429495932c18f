"""Makes the standard streams of Windows behave as they do elsewhere."""

from __future__ import annotations

import errno
import io
import os
import sys

_ESCAPE_SEQUENCES = 0x0004
"""The console mode that Windows calls ENABLE_VIRTUAL_TERMINAL_PROCESSING."""


def prepare(stream: io.TextIOWrapper) -> None:
    """A file or a pipe gets UTF-8 and LF, not the code page. A console is told to show colours."""
    if not stream.isatty():
        stream.reconfigure(encoding="utf-8", errors=stream.errors, newline="\n")
    elif sys.platform == "win32":
        import ctypes
        import msvcrt

        console = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        kernel, mode = ctypes.windll.kernel32, ctypes.c_ulong()
        is_console = kernel.GetConsoleMode(console, ctypes.byref(mode))
        if is_console and not kernel.SetConsoleMode(console, mode.value | _ESCAPE_SEQUENCES):
            os.environ["NO_COLOR"] = "1"


def is_closed_pipe(error: OSError) -> bool:
    """Writing to a pipe that nobody reads is an invalid argument there, and names no file."""
    return sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None

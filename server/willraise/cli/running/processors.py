"""What the machine allows a run to do side by side."""

from __future__ import annotations

import os
import sys
import threading


def processors() -> int:
    """How many this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def can_fork() -> bool:
    """A fork starts at once, but is only safe on Linux and while there is one thread."""
    return sys.platform == "linux" and threading.active_count() == 1


def most_children() -> int:
    """How many processes can be waited for at once. Windows takes a little under 64."""
    return 61 if sys.platform == "win32" else sys.maxsize

"""Flags calls and launch commands that will raise.

The names here are the public API. Each is imported on first use, to keep start-up quick.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from willraise.api import check_path, check_text
    from willraise.base.errors import WillraiseError
    from willraise.base.findings import (
        Edit,
        Finding,
        Fix,
        Kind,
        MissingSource,
        Related,
        Report,
        Severity,
        Span,
    )

__version__ = "0.1.0"

__all__ = [
    "Edit",
    "Finding",
    "Fix",
    "Kind",
    "MissingSource",
    "Related",
    "Report",
    "Severity",
    "Span",
    "WillraiseError",
    "check_path",
    "check_text",
]

_HOMES = {"check_path": "api", "check_text": "api", "WillraiseError": "base.errors"}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'base.findings')}"), name)

"""What reading a module's syntax needs to know of the module."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from willraise.base.facts import Facts

if TYPE_CHECKING:
    from willraise.engine.syntax.bindings import Bindings
    from willraise.sources import Parsed


class ModuleSource(Protocol):
    """A module's tree, and what has been read off it so far."""

    parsed: Parsed | None
    bindings: Bindings | None
    facts: Facts

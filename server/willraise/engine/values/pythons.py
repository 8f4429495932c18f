"""Where the environment's Python may differ from the one that computes on its behalf.

The tables come from comparing the builtins of Python 3.9 and 3.11 to 3.15.
"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from willraise.engine.values.run import Run

NEWEST_COMPARED = (3, 15)

_VARYING: dict[str, str] = {
    "int": "bit_count is_integer",
    "float": "from_number",
    "complex": "from_number __complex__",
    "bytes": "__buffer__ __bytes__",
    "bytearray": "__buffer__ resize take_bytes",
    "memoryview": "__buffer__ __iter__ count index",
    "object": "__getstate__",
    "type": "__annotate__ __or__ __ror__ __type_params__",
    "property": "__name__ __set_name__",
    "BaseException": "add_note",
    "AttributeError": "name obj",
    "ImportError": "name_from",
    "NameError": "name",
    "SyntaxError": "end_lineno end_offset",
    **dict.fromkeys(("dict_keys", "dict_items", "dict_values"), "mapping"),
    "generator": "gi_state gi_suspended",
    "coroutine": "cr_state cr_suspended",
}
"""The attributes of builtin classes that only some versions have."""

_LOOSENED = frozenset({"replace", "splitlines", "fromhex", "from_bytes", "to_bytes", "__round__"})
"""The builtins' methods that take arguments in some versions which others refuse."""


def is_hosts(run: Run) -> bool:
    """Whether the analysed code runs under the same version of Python as we do."""
    return run.program.sources.environment.python_version == sys.version_info[:2]


def may_have(run: Run, kind: type, name: str) -> bool:
    """Whether a class may have an attribute in the environment, though it has none here."""
    if is_hosts(run):
        return False
    if name in _VARYING.get(kind.__name__, "").split():
        return True
    return name[0] != "_" and kind is not object and not _is_compared(run, kind.__module__)


def may_accept(run: Run, function: object) -> bool:
    """Whether a function may take arguments in the environment that it refuses here."""
    if is_hosts(run):
        return False
    owner = getattr(function, "__objclass__", function)
    is_compared = _is_compared(run, getattr(owner, "__module__", None) or "builtins")
    return not is_compared or getattr(function, "__name__", "") in _LOOSENED


def _is_compared(run: Run, module: str) -> bool:
    version = max(run.program.sources.environment.python_version, sys.version_info[:2])
    return module == "builtins" and version <= NEWEST_COMPARED

"""How far a call in a function's body is followed.

Most such calls pass parameters, of which nothing is known, to the project's own code. That code's
bodies are checked anyway, so only the values that are written at the call are worth following.
"""

from __future__ import annotations

from willraise.engine import containers
from willraise.engine.arguments import Arguments
from willraise.engine.origins import Written
from willraise.engine.values import Bound, Class, Function, Module, Unknown, Value

OWN_CALL_STEPS = 1_200
"""For a call of the project's own code. The libraries that it calls in turn have their own."""
BLIND_CALL_STEPS = 30
"""For such a call that passes no value that was written down."""
BLIND_LIBRARY_STEPS = 1_500


def in_body(module: Module, callee: Value, arguments: Arguments) -> tuple[int | None, bool]:
    """The budget for a call, None for the full one, and whether libraries are paid for apart."""
    values = arguments.values()
    if type(callee) is Bound:
        values.append(callee.receiver)
        callee = callee.function
    scope = callee.scope if type(callee) is Function or type(callee) is Class else None
    if scope is None:
        return None, False
    is_own = scope.module.users or scope.module.package == module.package
    has_unknown = not arguments.exact or any(type(value) is Unknown for value in values)
    is_blind = has_unknown and not any(map(_is_written, values))
    if is_own:
        return BLIND_CALL_STEPS if is_blind else OWN_CALL_STEPS, module.users and not is_blind
    return (BLIND_LIBRARY_STEPS if is_blind and not arguments.key_deps else None), False


def _is_written(value: Value) -> bool:
    if type(value) is Unknown:
        return False
    return any(type(dep) is Written for dep in containers.deep_deps(value, 2))

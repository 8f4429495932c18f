"""How far a call in a function's body is followed.

Most such calls pass parameters, of which nothing is known, to the project's own code. That code's
bodies are checked anyway, so only the values that are written at the call are worth following.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from willraise.base.facts import Fact
from willraise.engine.syntax import identities, picking
from willraise.engine.values import containers
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import Bound, Instance, Module, Unknown, Value
from willraise.engine.values.origins import DEFAULTED, Written
from willraise.engine.values.run import Run

SCRIPT_CALL_STEPS = 20_000
"""For a call of the project's own code from the top level of a script."""
WRAPPER_CALL_STEPS = 2_000
"""For a call of the project's own code, in a file that imports a library of the catalog."""
OWN_CALL_STEPS = 250
"""For any other call of the project's own code. The libraries that it calls have their own."""
SWITCHED_CALL_STEPS = 80
"""For such a call that passes no string or number, but `None`, a switch or a container."""
BLIND_CALL_STEPS = 20
"""For such a call that passes no value that was written down."""
OWN_FORK_STEPS = 10
"""What an unknown condition costs in these calls, as each makes a certain raise less likely."""

REMOTE_STEP_PRICE = 5
"""For an ordinary library that the project's code calls on behalf of the checked code.

Code that builds a model makes thousands of such calls, which seldom test the caller's values.
"""
BLIND_LIBRARY_STEPS = 150
"""For a call of a library that no written value reaches. It is enough to bind the arguments."""
_IMPORTS_CATALOGUED: Fact[bool] = Fact()


def is_own(checked: Module, module: Module) -> bool:
    """Whether a module belongs to the same project as the one being checked."""
    return module.users or module.package == checked.package


@contextmanager
def own_call(run: Run, frame: Frame) -> Iterator[None]:
    """Sets the budget for entering a frame of the project's own from checked code."""
    budget = _own_budget([value for value in frame.slots.values() if not value.deps >= DEFAULTED])
    if run.frame.function is None and "." not in run.frame.module.name:
        budget = SCRIPT_CALL_STEPS
    elif budget > BLIND_CALL_STEPS and any(
        _imports_catalogued(run, module) for module in (frame.module, run.frame.module)
    ):
        budget = WRAPPER_CALL_STEPS
    limit, fork_steps, library_steps = run.limit, run.fork_steps, run.library_steps
    is_blind = budget <= BLIND_CALL_STEPS
    run.limit, run.fork_steps = min(limit, run.steps + budget), OWN_FORK_STEPS
    run.library_steps = 0 if is_blind else library_steps
    try:
        yield
    finally:
        run.limit, run.fork_steps = limit, fork_steps
        run.library_steps = library_steps if is_blind else run.library_steps


@contextmanager
def operation(run: Run, steps: int, own_steps: int) -> Iterator[None]:
    """Sets the budget of a checked operation. In the user's code, libraries are paid for apart."""
    apart = run.library_steps = steps if run.frame.module.users else 0
    run.limit = run.steps + (min(steps, own_steps) if apart else steps)
    try:
        yield
    finally:
        run.steps += apart - run.library_steps
        run.steps_in_libraries += apart - run.library_steps
        run.library_steps = 0


@contextmanager
def library_call(run: Run, price: int = 1) -> Iterator[None]:
    """Pays for a library's code out of `library_steps`, of which there are some left."""
    steps, limit, fork_steps, left = run.steps, run.limit, run.fork_steps, run.library_steps
    run.limit, run.fork_steps, run.library_steps = steps + left, 0, 0
    try:
        yield
    finally:
        run.library_steps = max(left - price * (run.steps - steps), 0)
        run.steps, run.limit, run.fork_steps = steps, limit, fork_steps


def price_of(run: Run, library: Module) -> int:
    """What a step in a library counts as, for the code that calls it."""
    is_ordinary = run.program.policy_of(library).in_full == ()
    return REMOTE_STEP_PRICE if is_ordinary and not run.frame.checked else 1


def is_blind(run: Run, callee: Value, arguments: Arguments) -> bool:
    """Whether a call gets nothing that was written down, and can't be expected to give much.

    That is so if some argument is unknown, or if the result is dropped.
    """
    values = [*arguments.values(), *([callee.receiver] if type(callee) is Bound else ())]
    has_unknown = not arguments.exact or any(type(value) is Unknown for value in values)
    is_idle = (has_unknown and run.frame.function is not None) or run.node is run.frame.unused
    values += [callee] if type(callee) is Instance else []
    return is_idle and not arguments.key_deps and next(_written_in(values), None) is None


def _imports_catalogued(run: Run, module: Module) -> bool:
    def search() -> bool:
        deep = {name for name, policy in run.program.policies.items() if policy.in_full is None}
        others = deep - {module.package}
        parts = picking.parts_naming(module, *others)
        imports = (each for part in parts for each in part.summary(module).imports.values())
        return any(identities.imported_as(*each).partition(".")[0] in others for each in imports)

    return module.derived.keep(_IMPORTS_CATALOGUED, search)


def _own_budget(values: list[Value]) -> int:
    if not any(map(_holds_unknown, values)):
        return OWN_CALL_STEPS
    budget = BLIND_CALL_STEPS
    for place in _written_in(values):
        if place.value is not None and type(place.value) is not bool:
            return OWN_CALL_STEPS
        if type(place.node) is not ast.Call:
            budget = SWITCHED_CALL_STEPS
    return budget


def _holds_unknown(value: Value) -> bool:
    return any(type(part) is Unknown for part in (value, *containers.children_of(value)))


def _written_in(values: Iterable[Value]) -> Iterator[Written]:
    for value in values:
        if type(value) is not Unknown:
            yield from (dep for dep in containers.deep_deps(value, 2) if type(dep) is Written)

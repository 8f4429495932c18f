"""The one call protocol, for functions, methods, classes and callable objects."""

from __future__ import annotations

import ast
from collections.abc import Callable

from willraise.base.facts import Fact
from willraise.engine.effects import forgetting, skipping
from willraise.engine.interpreter import budgets, expressions, generators, statements
from willraise.engine.objects import attributes, construction
from willraise.engine.syntax.nodes import is_generator
from willraise.engine.values import binding, branching
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import class_of
from willraise.engine.values.frames import NORMAL, RESULT, RETURN, Frame
from willraise.engine.values.kinds import (
    NONE,
    Bound,
    Box,
    Builtin,
    Class,
    Const,
    Deferred,
    Function,
    Instance,
    Maybe,
    Seq,
    StaticMethod,
    Table,
    TypeForm,
    Union,
    Unknown,
    Value,
    forced,
    is_none,
)
from willraise.engine.values.origins import written
from willraise.engine.values.raising import Raised, error
from willraise.engine.values.run import (
    LIBRARY_CALL_STEPS,
    MAX_DEPTH,
    SIDE_CALL_STEPS,
    UNLIMITED,
    OutOfSteps,
    Run,
)
from willraise.sources.parsing.outline import body_of

LIBRARY_FORK_STEPS = 12
LIBRARY_PATIENCE = 70
"""So many unknown conditions in a row show that the written values are past their checks."""
LIBRARY_SIDE_STEPS = 400
"""In such a library, the budget of a call that none of the user's values flow into."""
LIBRARY_BRANCH_STEPS = 800
"""Likewise of one that is made only if an unknown condition holds."""
MAX_RECURSION = 8
MAX_SPECULATIVE_RECURSION = 2

_REWRITTEN = frozenset({"__code__", "__defaults__", "__kwdefaults__"})
"""The attributes that, once assigned, make a function differ from its source."""
_SIGNATURE: Fact[binding.Signature] = Fact()


def call(run: Run, callee: Value, arguments: Arguments) -> Value:
    """Calls any value."""
    if type(callee) is Bound:
        if type(callee.function) is Unknown:
            return skipping.call_unknown(run, callee.function, arguments, callee.receiver)
        arguments, callee = arguments.after(callee.receiver), callee.function
    if type(callee) is Function:
        return call_function(run, callee, arguments)
    if type(callee) is Builtin:
        return _call_model(run, callee.model, arguments)
    if type(callee) is Class:
        return construction.construct(run, callee, arguments)
    if type(callee) is Union:
        return branching.each_option(run, callee, lambda option: call(run, option, arguments))
    if type(callee) is Bound:
        return call(run, callee, arguments)
    if type(callee) is StaticMethod:
        return call(run, callee.function, arguments)
    if type(callee) is TypeForm:
        origin = callee.origin
        return call(run, origin if type(origin) is Class else Unknown(), arguments)
    if type(callee) is Maybe:
        return call(run, callee.value, arguments)
    if type(callee) is Unknown and not (callee.cls and callee.exact):
        return skipping.call_unknown(run, callee, arguments)
    method = attributes.special(run, callee, "__call__")
    if method is None:
        cls = class_of(callee)
        raise error(run, TypeError, f"{cls and cls.name!r} object is not callable", callee.deps)
    if type(method) is Maybe:
        return skipping.call_unknown(run, Unknown(why="an unknown __call__"), arguments, callee)
    return call(run, method, arguments)


def invoke(run: Run, callee: Value, /, *args: Value, **keywords: Value) -> Value:
    """`callee(*args, **keywords)`, for models."""
    return call(run, callee, Arguments(list(args), keywords))


def invoke_method(run: Run, target: Value, name: str, /, *args: Value, **keywords: Value) -> Value:
    """`target.name(*args, **keywords)`, for models."""
    return call(run, attributes.get(run, target, name), Arguments(list(args), keywords))


def call_function(run: Run, function: Function, arguments: Arguments) -> Value:
    """Calls a function that has source, or forgets what it can write if that is too costly."""
    if run.library_steps > 0 and not function.scope.module.users:
        with budgets.library_call(run, budgets.price_of(run, function.scope.module)):
            return call_function(run, function, arguments)
    if function.intercept is not None:
        result = function.intercept(run, function, arguments)
        if result is not None:
            return result
    return enter_function(run, function, arguments)


def enter_function(run: Run, function: Function, arguments: Arguments) -> Value:
    """Likewise, but without the function's intercept."""
    if function.slots and not _REWRITTEN.isdisjoint(function.slots):
        return skipping.call_unknown(run, Unknown(why="a rewritten function"), arguments)
    frame = new_frame(run, function, arguments)
    node = function.node
    if type(node) is ast.AsyncFunctionDef or is_generator(frame.module, node):
        return generators.suspended(run, frame)
    active = run.active.get(node, 0)
    allowed = MAX_SPECULATIVE_RECURSION if run.speculation > 1 else MAX_RECURSION
    if run.depth >= MAX_DEPTH or active > allowed:
        return skipping.skip(run, function, arguments, "recursion")
    if (result := run.hook.pass_over(run, frame, arguments)) is not None:
        return result
    if function.qualname.endswith(".__init_subclass__"):
        # Each base's hook has a share of its own, so that a long one leaves the others known.
        budget = min(SIDE_CALL_STEPS, (run.limit - run.steps) // 2)
    elif not _is_fed(run, function, arguments):
        budget = run.own_side_steps if frame.module.users else SIDE_CALL_STEPS
        budget = budget if run.patience == UNLIMITED else LIBRARY_SIDE_STEPS
    elif enters_library(run, frame):
        result = enter_library(run, frame)
        return result or skipping.skip(run, function, arguments, "over budget", everything=True)
    elif run.nesting and run.depth and run.fork_steps and function.qualname.endswith(".__init__"):
        # Decorators make objects that parse a docstring, which is unknown, at great length.
        budget = SIDE_CALL_STEPS
    elif run.speculation or active > 1:
        budget = run.branch_steps
    else:
        return enter(run, frame)
    if run.limit - run.steps <= budget:
        return enter(run, frame)
    key = (node, budget)
    result = None if key in run.too_costly else within(run, budget, lambda: enter(run, frame))
    if result is None:
        run.too_costly.add(key)
        return skipping.skip(run, function, arguments, "over budget")
    return result


def new_frame(run: Run, function: Function, arguments: Arguments) -> Frame:
    """The frame of a call, with the arguments bound."""
    scope, node = function.scope, function.node
    module = scope.module
    if module.users:
        (module.consulted if run.nesting else run.used).add(node)
    signature = module.facts.get(_SIGNATURE, node)
    if signature is None:
        signature = module.facts.put(_SIGNATURE, binding.signature_of(node), node)

    def default(name: str) -> Value:
        value = function.defaults[name]
        return forced(run, value) if isinstance(value, Deferred) else value

    slots = binding.bind(run, function.qualname, signature, arguments, default, (scope, node))
    frame = Frame(run.state, module, scope.enclosing(), slots)
    frame.function = function
    frame.cls = scope.cls
    return frame


def enter(run: Run, frame: Frame) -> Value:
    """Runs a function's body in its frame, and joins the ways in which it returns."""
    caller = run.frame
    if caller.checked and budgets.is_own(caller.module, frame.module):
        with budgets.own_call(run, frame):
            return _enter(run, frame)
    return run.hook.enter_shared(run, frame, _enter) if run.nesting else _enter(run, frame)


def _enter(run: Run, frame: Frame) -> Value:
    assert frame.function is not None
    node = frame.function.node
    caller, call_node, guard, handling = run.frame, run.node, run.guard, run.handling
    speculation = run.speculation
    frame.caller, frame.call_node = caller, call_node
    base = len(run.state.pending)
    run.frame = frame
    run.depth += 1
    run.active[node] = run.active.get(node, 0) + 1
    ended: int | Raised
    try:
        if isinstance(node, ast.Lambda):
            run.step()
            return expressions.evaluate(run, node.body, frame)
        try:
            ended = statements.execute_block(run, body_of(node), frame)
        except Raised as raised:
            if len(run.state.pending) == base:
                raise
            ended = raised
        if len(run.state.pending) > base:
            if ended == NORMAL:
                run.state.write(frame, RESULT, NONE)
            ended = branching.settle(run, base, RETURN, ended)
            if isinstance(ended, Raised):
                raise ended
        result: Value = frame.slots.get(RESULT, NONE)
        return result
    finally:
        run.frame, run.node, run.guard, run.handling = caller, call_node, guard, handling
        run.speculation = speculation
        run.depth -= 1
        run.active[node] -= 1


def within(run: Run, budget: int, action: Callable[[], Value | None]) -> Value | None:
    """Runs an action with a budget of its own. If that runs out, undoes it and returns None."""
    state = run.state
    mark, pending, catches = state.mark(), len(state.pending), len(run.catches)
    frame, guard, speculation, limit = run.frame, run.guard, run.speculation, run.limit
    run.limit, idle_forks = min(limit, run.steps + budget), run.idle_forks
    try:
        return action()
    except OutOfSteps:
        if run.steps > limit:
            raise
        del state.pending[pending:], run.catches[catches:]
        state.suspend(mark)
        run.frame, run.guard, run.speculation = frame, guard, speculation
        run.idle_forks = idle_forks
        return None
    finally:
        run.limit = limit


def enters_library(run: Run, frame: Frame) -> bool:
    """Whether a call leads from the user's code into a library that is followed a short way."""
    if not (run.frame.checked or run.frame.module.users) or not run.program.is_shallow(
        frame.module
    ):
        return False
    return frame.function is None or not run.program.follows_in_full(frame.function)


def enter_library(run: Run, frame: Frame) -> Value | None:
    """Most libraries check their arguments first and compute afterwards, which isn't followed."""
    outer = run.branch_steps, run.fork_steps, run.patience, run.idle_forks
    run.branch_steps, run.fork_steps = LIBRARY_BRANCH_STEPS, LIBRARY_FORK_STEPS
    run.patience, run.idle_forks = LIBRARY_PATIENCE, 0
    try:
        return within(run, LIBRARY_CALL_STEPS, lambda: enter(run, frame))
    finally:
        run.branch_steps, run.fork_steps, run.patience, run.idle_forks = outer


def give_up(run: Run, callee: Value, arguments: Arguments) -> Value:
    """Stands in for a call that fails or is not worth its steps. It changes all that it gets."""
    run.doubts += 1
    values = arguments.values()
    function = callee.function if type(callee) is Bound else callee
    if type(function) in (Function, Builtin, Instance, Class) or type(callee) is Bound:
        values.append(callee)
    forgetting.forget_all(run, values)
    skipping.after_unknown_code(run)
    cls = callee if type(callee) is Class and construction.makes_itself(callee) else None
    return Unknown(cls=cls, why="the result of a call that fails or was given up")


def _call_model(run: Run, model: Callable[[Run, Arguments], Value], arguments: Arguments) -> Value:
    run.step()
    return model(run, arguments)


def _is_fed(run: Run, function: Function, arguments: Arguments) -> bool:
    """Whether anything flows into a call that could make it worth following far."""
    owner = run.state.identity
    if function.scope.owner == owner or arguments.key_deps:
        return True
    for value in (*arguments.args, *arguments.keywords.values()):
        if type(value) is Const:
            if value.deps and not is_none(value):
                return True
        elif isinstance(value, Box):
            if value.owner == owner or type(value) is Class or written(value.deps):
                return True
            if run.nesting and not run.depth and type(value) in (Seq, Table):
                # A module's own statement builds something from one of its tables, once.
                return True
        elif type(value) is not Unknown:
            return True
    return False

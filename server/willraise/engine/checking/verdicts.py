"""Deciding whether a certain raise is worth reporting, and what caused it."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from willraise.base.findings import Span
from willraise.engine.objects import strings
from willraise.engine.syntax.nodes import body_nodes, last_name, parameters_of
from willraise.engine.values import containers
from willraise.engine.values.builtin_classes import class_of
from willraise.engine.values.frames import Frame, Guard
from willraise.engine.values.kinds import Class, Instance, Seq, Table, Unknown, Value, with_deps
from willraise.engine.values.origins import (
    DEFAULTED,
    NO_DEPS,
    Assumption,
    Deps,
    Shared,
    Written,
    assumptions,
)
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import SIDE_CALL_STEPS, Comparison, OutOfSteps, Run
from willraise.sources.parsing.walking import Parents

_OF_OTHER_VERSIONS = (TypeError, AttributeError, NameError, ImportError)
_NEVER = ("NoReturn", "Never")
_NOT_OPERATIONS = frozenset(
    f"__{name}__"
    for name in (
        "init",
        "post_init",
        "new",
        "call",
        "enter",
        "exit",
        "next",
        "aenter",
        "aexit",
        "anext",
    )
)


class Place(NamedTuple):
    """A node of some module's source, and the frame that was running it."""

    frame: Frame
    node: ast.AST

    @property
    def span(self) -> Span | None:
        """Where the node is; None if the code comes from no file."""
        module = self.frame.module
        if module.parsed is None or module.file.path is None:
            return None
        return module.parsed.lines.node_span(self.node)

    @property
    def function(self) -> str:
        """The qualified name of the function around the node."""
        return self.frame.function.qualname if self.frame.function else "<module>"


@dataclass
class Verdict:
    """A raise that is certain, and that the caller's values decide."""

    raised: Raised
    """The exception that the user sees."""
    root: Raised
    """The innermost cause, which has the kind and the subject if any has."""
    exception: str
    message: str
    site: Place | None
    guard: Place | None
    """The condition that leads to the raise."""
    trace: list[Place]
    """The calls on the way to the site, outermost first, without the user's operation."""
    suspects: list[Deps]
    """What may be to blame, in groups from the likeliest to the least likely."""
    mentioned: Deps
    """What the message shows."""
    deciding: Deps
    """What the raising function's own conditions rest on."""
    assumptions: frozenset[Assumption]
    """The assumptions that the deciding values rest on."""
    assumed: frozenset[Assumption]
    """Every assumption made so far in the run. If there is none, the raise is an error."""
    comparisons: list[Comparison]
    rests_on: Deps
    """The shared things that other code might change, among those that lead to the raise."""


def judge(run: Run, raised: Raised, top: Frame, start: Guard | None) -> Verdict | None:
    """The verdict on an exception that came out of an operation in `top`; None for silence.

    `start` is the guard that the operation began under.
    """
    ways = [way for way in (raised, *raised.others) if _is_decided(way, top, start)]
    classes = [_class_of(way) for way in ways]
    if not ways or None in classes or _runs_twice(raised, top) or _is_fallback(run):
        return None
    # One option of a value is unusable, and the others lead to a raise that isn't the caller's.
    if len(ways) <= len(raised.others) and all(_same_call(way.frame, top) for way in ways):
        return None
    if any(_class_of(way) is None for way in raised.others if not way.explicit and not way.cause):
        return None
    way = next((way for way in ways if _has_written(_nearest_deps(way, start))), ways[0])
    chain = list(way.chain())
    nearest = _nearest_deps(way, start)
    if any(type(dep) is Assumption and dep.placeholder for dep in nearest):
        return None
    root = next((link for link in reversed(chain) if link.kind), chain[-1])
    shown = _shown_link(chain)
    message = _message(run, way)
    guards = list(_guards(shown.guard, start))
    own = [guard for guard in guards if _same_call(guard.frame, shown.frame)]
    deciding = nearest.union(*(guard.deps for guard in own if guard.outcome is not None))
    every = [guard.deps for link in reversed(chain) for guard in _guards(link.guard, start)]
    return Verdict(
        raised=way,
        root=root,
        exception=_common_base([cls for cls in classes if cls]).name,
        message=strings.shown(message),
        site=_site(shown, top),
        guard=Place(own[0].frame, own[0].node) if own and shown.explicit else None,
        trace=_trace(shown, top),
        suspects=[*(link.deps for link in reversed(chain)), nearest, message.deps, *every],
        mentioned=message.deps,
        deciding=deciding,
        assumptions=assumptions(deciding.union(*every)),
        assumed=frozenset(run.assumed),
        comparisons=[_as_it_is_now(comparison) for comparison in run.comparisons],
        rests_on=_shared_among([raised, *raised.others]),
    )


def _shared_among(ways: list[Raised]) -> Deps:
    links = [link for way in ways for link in way.chain()]
    guards = (g for link in links for g in _guards(link.guard, None) if g.outcome is not None)
    deps = NO_DEPS.union(*(link.deps for link in links), *(guard.deps for guard in guards))
    return frozenset(dep for dep in deps if type(dep) is Shared)


def _is_fallback(run: Run) -> bool:
    """Whether the code is a handler for another version's interface, and nothing known leads in."""
    caught = run.handling.exception if run.handling is not None else None
    return type(caught) is Unknown and getattr(caught.cls, "host", None) in _OF_OTHER_VERSIONS


def _runs_twice(raised: Raised, top: Frame) -> bool:
    """Whether a top-level statement meets what it did itself, when its module was imported."""
    namespace = top.module.namespace
    if top.function is not None or namespace is None or not namespace.applied:
        return False
    frame, node = raised.frame, raised.node
    while frame.caller is not None and not _same_call(frame, top):
        frame, node = frame.caller, frame.call_node
    line = getattr(node, "lineno", 0)
    return any(done.lineno <= line <= (done.end_lineno or 0) for done in namespace.applied)


def _as_it_is_now(comparison: Comparison) -> Comparison:
    """A comparison whose container keeps its content, whatever the program does next."""
    if type(comparison.other) is not Seq and type(comparison.other) is not Table:
        return comparison
    container = copy.copy(comparison.other)
    container.slots = dict(container.slots)
    return comparison._replace(other=container)


def _guards(guard: Guard | None, start: Guard | None) -> Iterator[Guard]:
    while guard is not None and guard is not start:
        yield guard
        guard = guard.parent


def _same_call(first: Frame, second: Frame) -> bool:
    return (first.host or first) is (second.host or second)


def _has_written(deps: Deps) -> bool:
    return any(type(dep) is Written for dep in deps)


def _is_callers(deps: Deps) -> bool:
    return _has_written(deps) or deps >= DEFAULTED


def _nearest_deps(raised: Raised, start: Guard | None) -> Deps:
    """What most directly caused the innermost exception that has a cause we know."""
    for link in reversed(list(raised.chain())):
        if link.deps and not link.explicit:
            return link.deps
        known = (guard for guard in _guards(link.guard, start) if guard.outcome is not None)
        first = next(known, None)
        if first is not None and first.deps:
            return first.deps
    return NO_DEPS


def _is_decided(raised: Raised, top: Frame, start: Guard | None) -> bool:
    """Whether the caller's values, defaults or objects have a say in this raise."""
    for link in raised.chain():
        if not link.explicit:
            if _class_of(link) is None:
                continue
            if _same_call(link.frame, top) or _has_written(link.deps):
                return True
            if link.kind is None and _is_callers(link.deps):
                return True
            if link.kind is not None and _forwards_arguments(link):
                return True
            continue
        if _is_tombstone(link, top) or _refuses_operation(link, top):
            return True
        guards = [guard for guard in _guards(link.guard, start) if guard.outcome is not None]
        if guards:
            innermost = [guard for guard in guards if _same_call(guard.frame, guards[0].frame)]
            if any(_is_callers(guard.deps) or _reads_locals(guard) for guard in innermost):
                return True
    return False


def _is_tombstone(raised: Raised, top: Frame) -> bool:
    """Whether the callee is a library's function that is kept only to say that it is gone."""
    frame = raised.frame
    if frame.caller is None or not _same_call(frame.caller, top) or raised.node is None:
        return False
    if (
        frame.function is None
        or frame.cls is not None
        or frame.module.package == top.module.package
    ):
        return False
    body = [each for each in body_nodes(frame.function.node) if not isinstance(each, ast.Expr)]
    if body != [raised.node] or _is_stub(raised):
        return False
    never_returns = last_name(getattr(frame.function.node, "returns", None) or body[0]) in _NEVER
    if never_returns and not _is_result_needed(frame.call_node, top):
        return False
    # A helper for raising words its message from what it is given. This one looks at none of it.
    inputs = {arg.arg for arg in parameters_of(frame.function.node)}
    is_deaf = not any(getattr(node, "id", None) in inputs for node in ast.walk(raised.node))
    return is_deaf and (bool(inputs) or top.function is None)


def _is_result_needed(call: ast.AST | None, top: Frame) -> bool:
    """Whoever reads or stores what a call gives didn't make it in order to raise."""
    parsed = top.module.parsed
    around = Parents(parsed.tree).get(call) if parsed and call else None
    return isinstance(around, ast.Attribute | ast.Subscript | ast.Assign)


def _is_stub(raised: Raised) -> bool:
    cls = _class_of(raised)
    return cls is None or any(base.host in (NotImplementedError, SystemExit) for base in cls.mro)


def _refuses_operation(raised: Raised, top: Frame) -> bool:
    """Whether a library's object refuses an operator or an attribute, as in `if table:`."""
    frame, cls = raised.frame, _class_of(raised)
    if frame.caller is None or not _same_call(frame.caller, top) or frame.function is None:
        return False
    if frame.cls is None or frame.module.users or frame.module.package == top.module.package:
        return False
    if cls is None or any(base.host is NotImplementedError for base in cls.mro):
        return False
    name = frame.function.qualname.rpartition(".")[2]
    is_operator = name[:2] == name[-2:] == "__" and name not in _NOT_OPERATIONS
    is_implicit = is_operator or type(frame.call_node) is ast.Attribute
    receiver = next(iter(frame.slots.values()), None)
    return is_implicit and type(receiver) is Instance


def _forwards_arguments(raised: Raised) -> bool:
    """Whether a call that doesn't bind passes on its own caller's arguments."""
    node = raised.node
    return isinstance(node, ast.Call) and (
        any(isinstance(arg, ast.Starred) for arg in node.args)
        or any(keyword.arg is None for keyword in node.keywords)
    )


def _reads_locals(guard: Guard) -> bool:
    function = guard.frame.function
    if function is None or not any(ast.iter_child_nodes(function.node.args)):
        return False
    if isinstance(guard.node, ast.pattern):
        return True
    return any(type(n) is ast.Name and n.id in guard.frame.slots for n in ast.walk(guard.node))


def _class_of(raised: Raised) -> Class | None:
    return class_of(raised.exception) if type(raised.exception) is Instance else None


def _common_base(classes: list[Class]) -> Class:
    return next(base for base in classes[0].mro if all(base in cls.mro for cls in classes))


def _shown_link(chain: list[Raised]) -> Raised:
    """The link whose place says most: the innermost `raise` statement outside the stdlib."""
    explicit = [link for link in reversed(chain) if link.explicit]
    outside = [link for link in explicit if not link.frame.module.file.stdlib]
    declared = [link for link in reversed(chain) if link.declared]
    return next(iter([*outside, *declared, *explicit]), chain[-1])


def _site(raised: Raised, top: Frame) -> Place | None:
    if raised.declared is not None:
        return Place(*raised.declared)
    if raised.node is None or _same_call(raised.frame, top):
        return None
    return Place(raised.frame, raised.node)


def _trace(raised: Raised, top: Frame) -> list[Place]:
    at_call = raised.declared and raised.node and not _same_call(raised.frame, top)
    places = [Place(raised.frame, raised.node)] if at_call and raised.node else []
    current: Frame | None = raised.frame
    while current is not None and not _same_call(current, top) and len(places) < 200:
        caller = current.caller
        if caller is not None and current.call_node and not _same_call(caller, top):
            places.append(Place(caller, current.call_node))
        current = caller
    return places[::-1]


def _message(run: Run, raised: Raised) -> Value:
    limit, run.limit = run.limit, run.steps + 2 * SIDE_CALL_STEPS
    try:
        text = strings.to_str(run, raised.exception)
    except (Raised, OutOfSteps):
        text = strings.partly(strings.GAP)
    finally:
        run.limit = limit
    args = raised.exception.slots.get("args") if type(raised.exception) is Instance else None
    return with_deps(text, containers.deep_deps(args, 2)) if args else text

"""The hover on a call that has no finding: the conditions under which its arguments raise."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from willraise.analysis.assists.hovers import Page
from willraise.analysis.assists.probes import PROBE, Prober
from willraise.analysis.reuse.observations import is_same_call
from willraise.base.findings import Hover
from willraise.base.redaction import without_secret_strings
from willraise.engine.syntax.nodes import last_name
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import class_of
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import Builtin, Const, Unknown, Value, afresh, is_none
from willraise.engine.values.origins import Origin
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import Run
from willraise.fixes.literals import spell

MAX_CONDITIONS = 8
MAX_LENGTH = 160
PROBING_STEPS = 200_000
"""Once this much is used, no further argument is probed for its accepted values."""

_PAIRS: list[tuple[type[ast.cmpop], type[ast.cmpop]]] = [
    (ast.Eq, ast.NotEq),
    (ast.In, ast.NotIn),
    (ast.Is, ast.IsNot),
]
_OPPOSITES = {**dict(_PAIRS), **{second: first for first, second in _PAIRS}}


def call_hover(prober: Prober, line: int, column: int) -> Hover | None:
    """For a callee's name, the conditions on every argument; for an argument, those on it."""
    lines = prober.source.lines
    for call in prober.calls_at(line, column)[:1]:
        arguments = _arguments_of(call)
        span = lines.node_span(call.func)
        if not span.contains(line, column):
            spans = {key: lines.node_span(node) for key, node in arguments.items()}
            key = next((key for key in spans if spans[key].contains(line, column)), None)
            if key is None:
                return None
            arguments, span = {key: arguments[key]}, spans[key]
        page = _page(prober, call, arguments)
        return page.hover(span) if page else None
    return None


class _Mark(Origin):
    """Rides on an argument, to show which conditions depend on it."""

    __slots__ = ("key",)

    def __init__(self, key: int | str) -> None:
        self.key = key


class _Watcher:
    """Makes one call's arguments unknown, and notes the raises that then become possible."""

    def __init__(self, call: ast.Call, keys: list[int | str]) -> None:
        self.call = call
        self.marks = {key: _Mark(key) for key in keys}
        self.conditions: dict[int | str, dict[str, bool]] = {key: {} for key in keys}
        """For each argument, its conditions, and whether each tests that very value."""
        self.passed: dict[int | str, Value] = {}
        self.may_be_text: dict[int | str, None] = {}

    def __call__(self, run: Run, node: ast.Call, callee: Value, arguments: Arguments) -> None:
        run.on_drop = None
        if not is_same_call(node, self.call) or type(callee) is Builtin:
            return
        run.on_drop = self._note
        for key, mark in self.marks.items():
            if isinstance(key, int) and key < len(arguments.args):
                arguments.args[key] = self._vague(arguments.args[key], mark)
            elif isinstance(key, str) and key in arguments.keywords:
                arguments.keywords[key] = self._vague(arguments.keywords[key], mark)

    def _vague(self, value: Value, mark: _Mark) -> Value:
        if type(value) is Unknown:
            vague = afresh(value)
        elif type(value) is Const:
            vague = Unknown(cls=None if is_none(value) else class_of(value), why="any value")
        else:
            return value
        if vague.cls is None or vague.cls.host in (str, int):
            self.may_be_text[mark.key] = None
        vague.deps = frozenset({mark})
        self.passed[mark.key] = vague
        return vague

    def _note(self, raised: Raised) -> None:
        frame, node = raised.frame, raised.node
        if not raised.explicit or node is None or frame.module.file.stdlib:
            return
        tests = list(_tests_around(frame, node))
        deciding: set[Origin] = set()
        guard = raised.guard
        while guard is not None:
            if tests and guard.node is tests[-1][0]:
                deciding |= guard.deps
            guard = guard.parent
        keys = [key for key, mark in self.marks.items() if mark in deciding]
        if not keys or _is_caught(frame, node):
            return
        cls = class_of(raised.exception)
        text = f"if {_condition(tests)}: raise {cls.name if cls else '...'}"
        for key in keys:
            self.conditions[key][without_secret_strings(text)] = _reads(
                frame, tests[-1][0], key, self.passed[key]
            )

    def conditions_on(self, key: int | str) -> list[str]:
        """Those that test the argument itself; failing that, those on what is made from it."""
        found = self.conditions[key]
        return [text for text, is_direct in found.items() if is_direct] or list(found)


def _page(prober: Prober, call: ast.Call, arguments: dict[int | str, ast.AST]) -> Page | None:
    watcher = prober.watch(call, _Watcher(call, list(arguments)), question=tuple(arguments))
    page, is_empty = Page(), True
    for key, node in arguments.items():
        name = key if isinstance(key, str) else f"Argument {key + 1}"
        refusal = None
        is_affordable = len(arguments) == 1 or prober.meter.steps() < PROBING_STEPS
        if key in watcher.may_be_text and is_affordable:
            refusal = prober.with_value(
                node.value if isinstance(node, ast.keyword) else node, PROBE
            )
        if refusal and refusal.accepted:
            page.values(f"{name} accepts", [spell(value) for value in refusal.accepted])
            is_empty = False
        if conditions := watcher.conditions_on(key):
            page.label(f"{name} is checked by")
            more = len(conditions) - MAX_CONDITIONS
            page.code("\n".join(conditions[:MAX_CONDITIONS] + [f"# and {more} more"] * (more > 0)))
            is_empty = False
    return None if is_empty else page


def _arguments_of(call: ast.Call) -> dict[int | str, ast.AST]:
    arguments: dict[int | str, ast.AST] = {}
    for position, node in enumerate(call.args):
        if isinstance(node, ast.Starred):
            break
        arguments[position] = node
    return arguments | {keyword.arg: keyword for keyword in call.keywords if keyword.arg}


def _path_to(frame: Frame, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Each node on the way from a frame's function down to a node, with the next one."""
    outer: ast.AST | None = frame.function.node if frame.function else None
    while outer is not None and outer is not node:
        inner = next((each for each in ast.iter_child_nodes(outer) if node in ast.walk(each)), None)
        if inner is not None:
            yield outer, inner
        outer = inner


def _tests_around(frame: Frame, node: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """The conditions that a raise is written under, outermost first, with the outcome needed."""
    for outer, inner in _path_to(frame, node):
        if isinstance(outer, ast.If):
            yield outer.test, inner in outer.body
    if isinstance(node, ast.Assert):
        yield node.test, False


def _condition(tests: list[tuple[ast.expr, bool]]) -> str:
    """The conjunction of the tests, without the outer ones if it would be too long."""
    parts = [test if holds else _negated(test) for test, holds in tests]
    text = ast.unparse(ast.BoolOp(ast.And(), parts) if parts[1:] else parts[0])
    if len(text) <= MAX_LENGTH:
        return text
    if parts[1:]:
        return f"... and {_condition(tests[1:]).removeprefix('... and ')}"
    return f"{text[:MAX_LENGTH]}..."


def _negated(test: ast.expr) -> ast.expr:
    match test:
        case ast.UnaryOp(op=ast.Not()):
            return test.operand
        case ast.Compare(ops=[operator]) if type(operator) in _OPPOSITES:
            return ast.Compare(test.left, [_OPPOSITES[type(operator)]()], test.comparators)
    return ast.UnaryOp(ast.Not(), test)


def _reads(frame: Frame, test: ast.expr, key: int | str, value: Value) -> bool:
    """Whether a condition reads an argument, by its own name or as another variable."""
    for node in ast.walk(test):
        held = None
        match node:
            case ast.Name(id=name):
                held = frame.slots.get(name)
            case ast.Attribute(value=ast.Name(id=owner), attr=name):
                held = getattr(frame.slots.get(owner), "slots", {}).get(name)
        if held is value or last_name(node) == key:
            return True
    return False


def _is_caught(frame: Frame | None, node: ast.AST | None) -> bool:
    """Whether a `try` on the way has a handler that may go on."""
    while frame is not None and node is not None and not frame.checked:
        for outer, inner in _path_to(frame, node):
            handlers = outer.handlers if isinstance(outer, ast.Try) and inner in outer.body else []
            if any(not isinstance(handler.body[-1], ast.Raise) for handler in handlers):
                return True
        node, frame = frame.call_node, frame.caller
    return False

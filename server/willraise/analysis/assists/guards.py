"""The refactoring that checks an argument before the call, when its value isn't known."""

from __future__ import annotations

import ast
import operator
from collections.abc import Iterable, Iterator

from willraise.analysis.assists.probes import PROBE, Prober, Refusal
from willraise.analysis.python.documents import PythonFiles
from willraise.analysis.reuse.observations import is_same_call
from willraise.base.documents import Document
from willraise.base.findings import Fix, Span
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.kinds import Unknown, Value
from willraise.engine.values.run import Run
from willraise.fixes.guards import can_guard, insert_guard
from willraise.fixes.guesses import across
from willraise.fixes.limits import distinct, is_number
from willraise.fixes.literals import spell

MAX_ARGUMENTS = 3
MAX_EXCEPTIONS = 12
"""How many values that are tested on the way are each tried, in case they get through."""

_FAR = 2**40
_RELATIONS = {
    "<": (operator.lt, ">=", "less than"),
    "<=": (operator.le, ">", "at most"),
    ">": (operator.gt, "<=", "greater than"),
    ">=": (operator.ge, "<", "at least"),
}
"""For each ordering: its function, its negation, and its words."""


def guard_fixes(python: PythonFiles, document: Document, span: Span) -> tuple[Fix, ...]:
    """A guard for the argument at the start of a span, or for each one if it is on the callee."""
    prober = Prober(python, document, span.line)
    source = prober.source
    for call in prober.calls_at(span.line, span.column)[:1]:
        unknown = _unknown_arguments(prober, call)
        here = [
            node
            for node in (*call.args, *call.keywords)
            if source.lines.node_span(node).contains(span.line, span.column)
        ]
        chosen = [n.value if isinstance(n, ast.keyword) else n for n in here]
        nodes = [node for node in unknown if node in chosen or not here]
        fixes = (_guard(prober, node) for node in nodes[:MAX_ARGUMENTS])
        return tuple(fix for fix in fixes if fix)
    return ()


def _unknown_arguments(prober: Prober, call: ast.Call) -> list[ast.expr]:
    unknown: dict[ast.expr, None] = {}

    def observe(run: Run, node: ast.Call, callee: Value, arguments: Arguments) -> None:
        if is_same_call(node, call):
            is_plain = not any(isinstance(each, ast.Starred) for each in call.args)
            pairs: list[tuple[ast.expr, Value | None]] = []
            pairs += zip(call.args, arguments.args, strict=False) if is_plain else ()
            pairs += ((k.value, arguments.keywords.get(k.arg or "")) for k in call.keywords)
            unknown.update((each, None) for each, value in pairs if type(value) is Unknown)

    prober.observe(observe)
    return [node for node in unknown if can_guard(prober.source, node)]


def _guard(prober: Prober, node: ast.expr) -> Fix | None:
    source, name = prober.source, prober.source.of(node)
    refusal = prober.with_value(node, PROBE)
    check = _choice(prober, node, refusal) if refusal and refusal.accepted else _range(prober, node)
    if check is None or "\n" in name:
        return None
    condition, rule = check
    quote = '"' if "'" in name + rule else source.quote
    message = spell(f"{name} must be {rule}, got ", quote)
    if name.replace(".", "").isidentifier() and not {"{", "}"} & set(rule):
        message = f"f{message[:-1]}{{{name}!r}}{quote}"
    else:
        message += f" + repr({name})"
    edits = insert_guard(source, node, condition, f"ValueError({message})")
    before, after = map(prober.evaluate, (source.text, source.lines.apply(edits)))
    if not edits or len(after) > len(before):
        return None
    return Fix(f"Check {name} before the call", tuple(edits))


def _choice(prober: Prober, node: ast.expr, refusal: Refusal) -> tuple[str, str] | None:
    """The condition and the rule in words, for an argument that is one of some values."""
    others = [each for each in (*refusal.limits.seen, None) if each not in refusal.accepted]
    methods = {PROBE: "", PROBE.lower(): ".lower()", PROBE.upper(): ".upper()", None: ""}
    tested = refusal.limits.tested_as
    if len(others) > MAX_EXCEPTIONS or not isinstance(tested, str | None) or tested not in methods:
        return None
    values = distinct([*refusal.accepted, *_let_through(prober, node, others)])
    name, quote = prober.source.of(node), prober.source.quote
    rule = f"one of {', '.join(map(repr, values))}"
    if methods[tested] and None in values:
        listed = spell(tuple(each for each in values if each is not None), quote)
        return f"{name} is not None and {name}{methods[tested]} not in {listed}", rule
    return f"{name}{methods[tested]} not in {spell(tuple(values), quote)}", rule


def _range(prober: Prober, node: ast.expr) -> tuple[str, str] | None:
    """The same for a number that has a lower or an upper bound."""
    name = prober.source.of(node)
    tests, rules, special = [], [], []
    for far in (-_FAR, _FAR):
        refusal = prober.with_value(node, far)
        if refusal is None or not refusal.limits.bounds:
            continue
        symbol, bound = refusal.limits.bounds[0]
        symbol = symbol if _RELATIONS[symbol][0](far, bound) else _RELATIONS[symbol][1]
        holds, negation, _ = _RELATIONS[symbol]
        # The bound is the reason for the refusal only if the first value past it is refused too.
        edge = across(across(far, symbol, bound), symbol, bound)
        numbers = (each for each in refusal.limits.seen if is_number(each))
        seen = [each for each in numbers if holds(each, bound)]
        if edge in seen or prober.with_value(node, edge) is not None:
            tests.append(f"{name} {symbol} {bound!r}")
            rules.append(f"{_RELATIONS[negation][2]} {bound!r}")
            special += seen
    if not tests or len(special) > MAX_EXCEPTIONS:
        return None
    allowed = list(_let_through(prober, node, distinct([None, *special])))
    exempt = [f"{name} is not None" if each is None else f"{name} != {each!r}" for each in allowed]
    refused = f"({' or '.join(tests)})" if exempt and tests[1:] else " or ".join(tests)
    return " and ".join([*exempt, refused]), " or ".join([" and ".join(rules), *map(repr, allowed)])


def _let_through(prober: Prober, node: ast.expr, values: Iterable[object]) -> Iterator[object]:
    return (value for value in values if prober.with_value(node, value) is None)

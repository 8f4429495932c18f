"""The `match` statement."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from willraise.engine.interpreter import conditions, expressions, names, statements
from willraise.engine.objects import attributes, comparisons, inheritance, tables
from willraise.engine.syntax.nodes import bound_names
from willraise.engine.values import branching, containers
from willraise.engine.values.frames import NORMAL, Frame, Guard
from willraise.engine.values.joins import join
from willraise.engine.values.kinds import (
    Class,
    Const,
    Instance,
    Maybe,
    Seq,
    Table,
    Unknown,
    Value,
    is_exact,
    plain,
    string_of,
)
from willraise.engine.values.run import Run

Captures = dict[str, Value]


def execute_match(run: Run, node: ast.Match, frame: Frame) -> int:
    """Runs a `match` statement."""
    subject = expressions.evaluate(run, node.subject, frame)
    return _cases(run, node.cases, subject, frame)


def _cases(run: Run, cases: list[ast.match_case], subject: Value, frame: Frame) -> int:
    if not cases:
        return NORMAL
    case = cases[0]
    captures: Captures = {}
    outcome = _match(run, case.pattern, subject, frame, captures)
    run.guard = Guard(run.guard, frame, case.pattern, outcome, containers.deep_deps(subject, 1))

    def rest() -> int:
        return _cases(run, cases[1:], subject, frame)

    def body() -> int:
        return statements.execute_block(run, case.body, frame)

    def matched() -> int:
        for name in bound_names([case.pattern]):
            names.write(run, frame, name, captures.get(name) or Unknown(subject.deps))
        if case.guard is None:
            return body()
        return conditions.branch(run, case.guard, frame, body, rest)

    if outcome is None:
        return branching.fork(run, matched, rest)
    return matched() if outcome else rest()


def _match(
    run: Run, pattern: ast.pattern, subject: Value, frame: Frame, captures: Captures
) -> bool | None:
    if isinstance(pattern, ast.MatchValue):
        value = expressions.evaluate(run, pattern.value, frame)
        return conditions.truth(run, comparisons.compare(run, "==", subject, value))
    if isinstance(pattern, ast.MatchSingleton):
        return comparisons.identical(subject, Const(pattern.value))
    if isinstance(pattern, ast.MatchAs):
        if pattern.name is not None:
            earlier = captures.get(pattern.name)
            captures[pattern.name] = subject if earlier is None else join(earlier, subject)
        return pattern.pattern is None or _match(run, pattern.pattern, subject, frame, captures)
    if isinstance(pattern, ast.MatchOr):
        outcomes = [_match(run, one, subject, frame, captures) for one in pattern.patterns]
        return True if True in outcomes else None if None in outcomes else False
    if isinstance(pattern, ast.MatchClass):
        return _match_class(run, pattern, subject, frame, captures)
    if isinstance(pattern, ast.MatchSequence):
        return _match_sequence(run, pattern, subject, frame, captures)
    if isinstance(pattern, ast.MatchMapping):
        if type(subject) is not Table or subject.kind is not dict:
            return False if type(subject) in (Const, Seq, Table) or _is_plain(subject) else None
        keys = [expressions.evaluate(run, key, frame) for key in pattern.keys]
        found = [tables.find(run, subject, key) for key in keys]
        return _match_all(run, zip(pattern.patterns, found, strict=True), frame, captures)
    return None


def _is_plain(subject: Value) -> bool:
    """Whether it is an instance of a class that can be neither a sequence nor a mapping."""
    if type(subject) is not Instance or subject.cls.metaclass is not None:
        return False
    return all(base.scope and not base.defines("__len__") for base in subject.cls.mro[:-1])


def _match_all(
    run: Run, pairs: Iterable[tuple[ast.pattern, Value | None]], frame: Frame, captures: Captures
) -> bool | None:
    outcome: bool | None = True
    for pattern, value in pairs:
        one = value is not None and _match(run, pattern, plain(value), frame, captures)
        if one is False:
            return False
        if one is None or type(value) is Maybe:
            outcome = None
    return outcome


def _match_sequence(
    run: Run, pattern: ast.MatchSequence, subject: Value, frame: Frame, captures: Captures
) -> bool | None:
    is_scalar = type(subject) is Const and not isinstance(subject.value, range)
    if is_scalar or type(subject) is Table or _is_plain(subject):
        return False
    if type(subject) is not Seq or not is_exact(subject.items) or subject.shuffled:
        return None
    parts, items = list(pattern.patterns), list(subject.items)
    for index, star in enumerate(parts):
        if isinstance(star, ast.MatchStar):
            end = len(items) - (len(parts) - index - 1)
            if end < index:
                return False
            if star.name is not None:
                captures[star.name] = containers.make_list(run, items[index:end])
            del parts[index], items[index:end]
            break
    if len(parts) != len(items):
        return False
    return _match_all(run, zip(parts, items, strict=True), frame, captures)


def _match_class(
    run: Run, pattern: ast.MatchClass, subject: Value, frame: Frame, captures: Captures
) -> bool | None:
    cls = expressions.evaluate(run, pattern.cls, frame)
    outcome = inheritance.is_instance(run, subject, cls)
    if not outcome or type(cls) is not Class:
        return outcome and None
    pairs: list[tuple[ast.pattern, Value | None]] = []
    attribute_names: list[str | None] = []
    if pattern.patterns and cls.host is not None:
        pairs.append((pattern.patterns[0], subject))
    elif pattern.patterns:
        order = attributes.probe(run, cls, "__match_args__")
        if type(order) is not Seq or len(order.items) < len(pattern.patterns):
            return None
        attribute_names = [string_of(item) for item in order.items[: len(pattern.patterns)]]
    by_name = [*zip(attribute_names, pattern.patterns, strict=False)]
    for name, part in (*by_name, *zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True)):
        pairs.append((part, attributes.probe(run, subject, name) if name else Maybe(Unknown())))
    return _match_all(run, pairs, frame, captures)

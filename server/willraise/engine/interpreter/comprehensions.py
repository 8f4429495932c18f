"""Comprehensions and generator expressions."""

from __future__ import annotations

import ast
from typing import NamedTuple, TypeAlias

from willraise.engine.interpreter import conditions, expressions, generators, loops, statements
from willraise.engine.objects import iteration, tables
from willraise.engine.values import containers
from willraise.engine.values.frames import NORMAL, Frame
from willraise.engine.values.kinds import (
    CONTENT,
    Entries,
    Failing,
    Items,
    Iterator,
    Many,
    Maybe,
    Seq,
    Table,
    Unknown,
    Value,
    plain,
)
from willraise.engine.values.raising import Raised
from willraise.engine.values.run import Run

Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def evaluate(run: Run, node: Comprehension, frame: Frame) -> Value:
    """The list, set, dict or generator that a comprehension makes."""
    source = expressions.evaluate(run, node.generators[0].iter, frame)
    if type(node) is ast.GeneratorExp:
        generator = Iterator(
            run.state, generators.GENERATOR, lambda run: _lazily(run, node, frame, source)
        )
        generator.shuffled, generator.code = iteration.is_unordered(source), (node, frame, source)
        return generator
    results = Seq(run.state, list, (), frame.origin(node, None))
    _collect(run, node, frame.inner(run.state), source, results)
    if type(node) is ast.ListComp:
        results.shuffled = iteration.is_unordered(source)
        return results
    run.node = node
    if type(node) is ast.SetComp:
        return tables.make_set(run, results.items)
    entries: Entries = {}
    for item in results.items:
        pair = plain(item)
        key, value = pair.items if type(pair) is Seq else (Unknown(), Unknown())
        if type(item) is Many:
            key, value = plain(Many(key)), plain(Many(value))
        tables.put(run, entries, key, value, type(item) is not Maybe and type(item) is not Many)
    return Table(run.state, dict, entries, results.deps)


def _lazily(run: Run, node: Comprehension, frame: Frame, source: Value) -> Items:
    """A generator's elements. What raises in it is the consumer's doing, not checked here."""
    scope = frame.inner(run.state)
    scope.checked, scope.caller, scope.call_node = False, run.frame, run.node
    results = Seq(run.state, list, ())
    try:
        _collect(run, node, scope, source, results)
    except Raised as raised:
        return (*results.items, Failing(raised))
    return results.items


def _collect(run: Run, node: Comprehension, scope: Frame, source: Value, results: Seq) -> None:
    outer, operation, guard = run.frame, run.node, run.guard
    run.frame = scope
    try:
        _Collector(run, node, scope, results).loop(0, source)
    finally:
        run.frame, run.node, run.guard = outer, operation, guard


class _Collector(NamedTuple):
    """Runs a comprehension's clauses, from the outermost in."""

    run: Run
    node: Comprehension
    scope: Frame
    results: Seq

    def loop(self, depth: int, iterable: Value) -> int:
        run, clause = self.run, self.node.generators[depth]

        def one_pass(item: Value) -> int:
            guard = run.guard
            statements.assign(run, clause.target, item, self.scope)
            self._filter(depth, 0)
            run.guard = guard
            return NORMAL

        if clause.is_async:
            iterable = Unknown(why="an asynchronous iterable")
        return loops.for_each(run, clause.iter, self.scope, iterable, one_pass, None)

    def _filter(self, depth: int, place: int) -> int:
        run, node, scope, _ = self
        tests = node.generators[depth].ifs
        if place < len(tests):
            return conditions.branch(
                run, tests[place], scope, lambda: self._filter(depth, place + 1), lambda: NORMAL
            )
        if depth + 1 == len(node.generators):
            return self._emit()
        inner = expressions.evaluate(run, node.generators[depth + 1].iter, scope)
        return self.loop(depth + 1, inner)

    def _emit(self) -> int:
        run, node, scope, results = self
        if isinstance(node, ast.DictComp):
            pair = tuple(expressions.evaluate(run, part, scope) for part in (node.key, node.value))
            value: Value = Seq(run.state, tuple, pair)
        else:
            value = expressions.evaluate(run, node.elt, scope)
        run.state.write(results, CONTENT, containers.bounded((*results.items, value)))
        return NORMAL

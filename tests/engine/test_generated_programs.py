"""What the engine says of a generated program holds in every way that CPython can run it."""

import ast
import contextlib
from collections import Counter, defaultdict

import pytest

from support import programs
from support.flips import outside
from support.snippets import no_internal_failure, project
from willraise.engine.values import containers
from willraise.engine.values.kinds import Const

RUNS = 24


def executions(code, **variables):
    """Runs a program in many ways, and yields what each run has passed to `flips.see`."""
    for seed in range(RUNS):
        with outside(seed) as flips, contextlib.suppress(Exception):
            exec(code, dict(variables))
        yield flips.seen


def place_of(node):
    return type(node), node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


class Watching(ast.NodeTransformer):
    """Makes each reported operation count how often it starts and how often it completes."""

    def __init__(self, places):
        self.places = places
        self.repeated = set()
        self.repeating = 0
        self.final = set()

    def visit(self, node):
        self.final.update(part for s in getattr(node, "finalbody", ()) for part in ast.walk(s))
        repeats = isinstance(node, ast.For | ast.While | ast.ListComp | ast.GeneratorExp)
        self.repeating += repeats
        node = self.generic_visit(node)
        self.repeating -= repeats
        if not isinstance(node, ast.expr) or place_of(node) not in self.places:
            return node
        if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            return node
        # A `finally` block is checked for the way in that has no jump and no exception.
        if node in self.final:
            return node
        number = self.places.index(place_of(node))
        if self.repeating:
            self.repeated.add(number)
        watched = ast.parse(f"(started({number}), 0, completed({number}))[1]", mode="eval").body
        watched.value.elts[1] = node
        return watched


def confirm(source):
    """Returns how many errors were confirmed, and the lines of those that are false."""
    with project(source) as opened, no_internal_failure():
        mistakes = opened.workspace.checkers_for(opened.document).python.mistakes(opened.document)
    places = [place_of(mistake.failure.node) for mistake in mistakes]
    watching = Watching(places)
    code = compile(ast.fix_missing_locations(watching.visit(ast.parse(source))), "main", "exec")
    started, completed = Counter(), Counter()
    counters = {
        "started": lambda n: started.update([n]),
        "completed": lambda n: completed.update([n]),
    }
    list(executions(code, **counters))
    # In a loop, an error is about one of the passes.
    false = [n for n in completed if n not in watching.repeated or completed[n] == started[n]]
    return len(started) - len(false), [places[number][1] for number in false]


def compare(source):
    """Returns how many values the engine predicted, and the lines where it left one out."""
    possible = defaultdict(list)

    def observe(run, node, callee, arguments):
        if getattr(node.func, "attr", "") == "see":
            possible[node.lineno] += containers.options_of(arguments.args[0])

    with project(source) as opened, no_internal_failure():
        lines = range(1, source.count("\n") + 2)
        opened.workspace.checkers_for(opened.document).python.observe(
            opened.document, observe, lines
        )
    known = {
        line: [option.value for option in options]
        for line, options in possible.items()
        if all(type(option) is Const for option in options)
    }
    seen = {pair for pairs in executions(compile(source, "main", "exec")) for pair in pairs}
    predicted = [(line, value) for line, value in seen if line in known]
    return len(predicted), sorted({line for line, value in predicted if value not in known[line]})


@pytest.mark.parametrize("batch", range(2))
def test_every_predicted_value_is_right(batch):
    predicted = 0
    for seed in range(batch * 50, batch * 50 + 50):
        source = programs.program(seed)
        count, wrong = compare(source)
        assert not wrong, f"seed {seed}, lines {wrong}:\n{source}"
        predicted += count
    assert predicted >= 100


@pytest.mark.parametrize("batch", range(2))
def test_every_reported_error_raises(batch):
    confirmed = 0
    for seed in range(batch * 50, batch * 50 + 50):
        source = programs.program(seed)
        count, false = confirm(source)
        assert not false, f"seed {seed}, lines {false}:\n{source}"
        confirmed += count
    assert confirmed >= 20

"""The laws that findings obey, on generated scripts that use a generated, installed library."""

import ast
import contextlib
import io
import random
import re
import sys
import tokenize
import types
from unittest import mock

import pytest

from support import flips
from support.installed import install
from support.libraries import Linked, linked
from support.snippets import no_internal_failure
from willraise.base.documents import Document
from willraise.engine.effects import skipping, tracing
from willraise.engine.interpreter import calls
from willraise.engine.reuse.hook import ReusingHook

SEEDS = range(40)
RUNS = 8
WORDS = (
    *("encode", "to_dict", "tokens", "patch", "version", "dispatch", "copy", "get", "register"),
    *("read", "is_available", "mock", "raises", "format", "conversion", "skip", "cache", "load"),
)
COMMENTS = (
    "# N_TABLE['late'] = 1",
    "# mock.patch(thing)",
    "# setattr(thing, name, 1)",
    "# version",
)


@pytest.fixture
def found(tmp_path_factory):
    """Gives a program's findings, each with the number of its statement."""

    def findings(program, earlier=()):
        root = tmp_path_factory.mktemp("project")
        workspace = install(root, program.library, program.script)
        if earlier:
            workspace.evaluator.start_editing()
        with no_internal_failure():
            for text in (*earlier, program.script):
                results = workspace.check(Document(root / "main.py", text), fixes=False).findings
        ends = [statement.end_lineno for statement in ast.parse(program.script).body]
        return {(sum(end < f.span.line for end in ends), f.severity, f.exception) for f in results}

    return findings


def completed(program):
    """The numbers of the statements that CPython gets through, in any of several runs."""
    library = compile(program.library, "kit", "exec")
    statements = [compile(line, "main", "exec") for line in program.script.splitlines()]
    numbers = set()
    for seed in range(RUNS):
        kit, variables = types.ModuleType("kit"), {}
        with flips.outside(seed), mock.patch.dict(sys.modules, kit=kit):
            exec(library, vars(kit))
            for number, statement in enumerate(statements):
                with contextlib.suppress(Exception):
                    exec(statement, variables)
                    numbers.add(number)
    return numbers


@contextlib.contextmanager
def budgets(steps):
    """Cuts calls into libraries short after so many steps, and traces of effects in proportion."""
    with (
        mock.patch.multiple(calls, LIBRARY_CALL_STEPS=steps, SIDE_CALL_STEPS=steps),
        mock.patch.multiple(tracing, MAX_FUNCTIONS=steps // 4, MAX_WORK=steps * 40),
    ):
        yield


def renamed(program, seed):
    """The program with words that suggest a purpose in place of its names."""
    source, names = random.Random(seed), {}

    def word(match):
        if match[0] not in names:
            unused = [each for each in WORDS if each not in names.values()]
            plain = unused and source.random() < 0.5
            names[match[0]] = (
                source.choice(unused) if plain else f"{source.choice(WORDS)}_{len(names)}"
            )
        return names[match[0]]

    return Linked(*(re.sub(r"N_\w+", word, text) for text in (program.library, program.script)))


def reformatted(text, seed):
    """The text with line breaks and comments after some of its opening brackets."""
    source, lines = random.Random(seed), text.splitlines(keepends=True)
    for token in reversed(list(tokenize.generate_tokens(io.StringIO(text).readline))):
        if token.type == tokenize.OP and token.string in "([" and source.random() < 0.4:
            (row, column), comment = token.end, source.choice(COMMENTS)
            lines[row - 1] = f"{lines[row - 1][:column]}  {comment}\n{lines[row - 1][column:]}"
    return "".join(lines)


@pytest.mark.parametrize("steps", [10_000, 10, 4])
def test_what_is_reported_raises_whatever_the_budget(found, steps):
    confirmed, skipped = 0, 0
    for seed in SEEDS:
        program = linked(seed)
        with budgets(steps), mock.patch.object(skipping, "skip", wraps=skipping.skip) as skip:
            reported = {number for number, *_ in found(program)}
        assert not reported & completed(program), f"seed {seed}:\n{program.script}"
        confirmed, skipped = confirmed + len(reported), skipped + skip.called
    assert confirmed >= len(SEEDS)
    assert steps > 10 or skipped >= len(SEEDS) // 3


def test_names_layout_and_comments_change_no_finding(found):
    for seed in SEEDS:
        program = linked(seed)
        laid_out = Linked(reformatted(program.library, seed), reformatted(program.script, seed))
        with budgets(40 if seed % 2 else 10_000):
            assert found(renamed(laid_out, seed)) == found(program), f"seed {seed}"


def test_a_smaller_budget_only_loses_findings(found):
    lost = 0
    for seed in SEEDS:
        whole = {number for number, *_ in found(linked(seed))}
        with budgets(random.Random(seed).choice((2, 6, 15, 40))):
            fewer = {number for number, *_ in found(linked(seed))}
        # A statement that fails leaves its operands unknown, which may hide a later finding.
        gained = min(fewer - whole, default=None)
        assert gained is None or any(each < gained for each in whole - fewer), f"seed {seed}"
        lost += len(whole - fewer)
    assert lost


def test_reuse_changes_no_finding(found):
    for seed in SEEDS:
        program = linked(seed)
        with mock.patch.multiple(
            ReusingHook,
            call=lambda self, *call: calls.call(*call),
            enter_shared=lambda self, run, frame, enter: enter(run, frame),
        ):
            fresh = found(program)
        lines = program.script.splitlines(keepends=True)
        earlier = [linked(seed + 1).script, "".join(lines[:5] + lines[6:]), program.script + "\n"]
        assert found(program, earlier) == fresh, f"seed {seed}"

"""A call's outcome serves for another value only if that would go the same way."""

import random

import pytest

from support.installed import check_with, install
from support.snippets import no_internal_failure
from willraise.base.documents import Document
from willraise.engine.reuse import library_calls, records
from willraise.engine.values.memo import Memo, Topic

USES = (
    "if {a} < {n}: raise ValueError(f'{{{a}}} is under {n}')",
    "if not 0 < {a} <= {n}: raise OverflowError({a})",
    "if {a} % ({n} + 2) == 1: raise KeyError({a})",
    "if {a} in ({n}, 7): {a} = {b} + 1",
    "if {a} and {a} == {b}: {b} = {a} * 2",
    "if isinstance({a}, float): {a} = int({a})",
    "if type({a}) is bool: {a} = {n}",
    "{a} = max({a}, {n}) - {b}",
    "{a} = {n} // ({b} - 3)",
    "{a} = {{1: 5, 2: 6}}.get({b}, {a})",
    "{a} = len(str({b})) + len(name)",
    "{a} = -{a} if name.startswith('a') else abs({a})",
    "if name not in ('a', 'ab', ''): name = name.lower()",
    "if name == 'b': raise LookupError(name)",
    "name = name or str({a})",
)
NUMBERS = ("0", "1", "2", "3", "5", "7", "-1", "12", "1.0", "2.5", "-0.0", "True")
NAMES = ("'a'", "'ab'", "'B'", "'b'", "''", "'cd'")
SHOW = """
def show(made):
    if (made.x, made.y, made.name) != (9, 9, "z"):
        raise RuntimeError(f"{made.x!r} {made.y!r} {made.name!r}")
"""


def library(rng):
    lines = []
    for use in rng.sample(USES, 5):
        a, b = rng.sample(["x", "y"], 2)
        lines.append(use.format(a=a, b=b, n=rng.randrange(4)))
    lines.append("self.x, self.y, self.name = x, y, name")
    body = "".join(f"        {line}\n" for line in lines)
    return f"class Made:\n    def __init__(self, x, y, name):\n{body}{SHOW}"


def program(rng):
    given = (", ".join((*rng.choices(NUMBERS, k=2), rng.choice(NAMES))) for _ in range(40))
    functions = (f"def f{n}():\n    show(Made({each}))\n" for n, each in enumerate(given))
    return "from kit import Made, show\n" + "".join(functions)


@pytest.fixture(autouse=True)
def _every_call_is_remembered(monkeypatch):
    monkeypatch.setattr(library_calls, "COSTLY_STEPS", 0)
    monkeypatch.setattr(records, "WORTHWHILE_STEPS", 0)


def found(root, source, text, memo):
    workspace = install(root, source, text)
    workspace.evaluator.program.memo = memo
    with no_internal_failure():
        return workspace.check(Document(root / "main.py", text), fixes=False).findings


@pytest.mark.parametrize("seed", range(12))
def test_many_values_give_what_they_give_with_no_reuse(tmp_path, seed):
    rng = random.Random(seed)
    source, text = library(rng), program(rng)
    expected = found(tmp_path, source, text, Memo(0))
    assert len({each.message for each in expected}) > 5
    assert found(tmp_path, source, text, Memo()) == expected
    assert found(tmp_path, source, text, Memo(20_000)) == expected


def test_values_that_pass_the_same_tests_are_evaluated_once(tmp_path, entered):
    source = """
class Pool:
    def __init__(self, size):
        if size < 1:
            raise ValueError("too small")
        self.spare = size - 1

    def take(self):
        if self.spare == 4:
            raise ValueError(self.spare)
"""
    text = """
    from kit import Pool
    Pool(2).take()
    Pool(3)
    last = Pool(5)
    last.take()  # raises: ValueError
    """
    check_with(tmp_path, source, text)
    assert entered.count("Pool.__init__") == 1


def test_the_memo_drops_what_was_used_longest_ago_to_stay_within_its_bytes():
    memo, topic = Memo(100), Topic()
    for key in "abc":
        memo.put(topic, key, key, 40)
        memo.get(topic, "a")
    memo.put(topic, "d", "d", 101)
    assert [memo.get(topic, key) for key in "abcd"] == ["a", None, "c", None]

"""On generated calls, a model gives the real module's result or its exception, or says nothing."""

import ast
import random
import re
import warnings

import pytest

from support.snippets import project
from willraise.engine.checking import units
from willraise.engine.interpreter import expressions, statements
from willraise.engine.values import host
from willraise.engine.values.raising import Raised

CALLS = 250
SETUP = """
import collections, copy, datetime, decimal, fractions, functools, inspect, itertools, json, math
import operator, os, pathlib, re, shlex, textwrap
def f(a, /, b=1, *, c, d=2): return a, b, c, d
def g(a, *rest, b=0, **more): return a, rest, b, more
def after(value, change): return change(value), list(value)
"""
PARTS = {
    "n": ("0", "1", "2", "3", "-1", "13", "2.5", "None", "'2'", "True"),
    "i": ("0", "1", "2", "3", "12", "31"),
    "s": ("''", "'a'", "'ab a'", "'a/b.c'", "'/x/../y'", "'1.5'", "'1/0'", "'\"a'", "'[1, {}]'"),
    "l": ("[]", "[1]", "[3, 1, 2]", "'aab'", "(0, 0)", "range(3)", "{'a': 1}", "5"),
    "k": ("", "c=$i", "b=$i, c=$i", "a=$i", "c=$i, e=$i"),
    "a": ("", "$i,", "$i, $i,", "$i, $i, $i,"),
    "f": ("f", "g"),
    "r": ("$R", "$R$R", "$R$R$R", "($R|$R)$q", "$R(?=$R)"),
    "R": ("a$q", "b", ".$q", "[a-c]$q", "\\w$q", "(a$q)$q", "^", "$", "(", "\\b"),
    "q": ("", "", "*", "+", "?", "{2}", "*?"),
}
TEMPLATES = {
    "re": (
        *("re.findall(r'$r', $s)", "re.sub(r'$r', '-', $s, $i)", "re.split(r'$r', $s)"),
        *("bool(re.fullmatch(r'$r', $s, re.I))", "re.compile(r'$r').search($s).span()"),
        *("re.sub(r'$r', lambda m: m[0].upper(), $s)", "re.match(r'$r', $n)"),
    ),
    "paths": (
        *("os.path.join($s, $s)", "os.path.splitext($s)", "os.path.normpath($s)"),
        *("os.path.join($s, $n)", "str(pathlib.Path($s) / $s)", "pathlib.Path($n).name"),
        *("str(pathlib.Path($s).with_suffix($s))", "str(pathlib.Path($s).relative_to($s))"),
    ),
    "itertools": (
        *("list(itertools.islice($s, $n, $n))", "list(itertools.product($l, $l))"),
        *("list(itertools.combinations($l, $n))", "list(itertools.chain($l, $l))"),
        *("list(itertools.zip_longest($l, $l, fillvalue=$n))", "list(itertools.accumulate($l))"),
        *("list(itertools.repeat($s, $i))", "functools.reduce(operator.add, $l)"),
    ),
    "calls": (
        *("functools.partial($f, $a $k)($a $k)", "inspect.signature($f).bind($a $k).arguments"),
        *("inspect.signature($f).bind_partial($a $k).kwargs", "functools.cache($f)($l, $k)"),
        "inspect.signature($f).bind($a $k).args",
    ),
    "collections": (
        *("dict(collections.Counter($l))", "collections.deque($l).pop()"),
        *("after(collections.deque($l), lambda d: d.popleft())", "copy.deepcopy([$l, $n])"),
        "after(collections.OrderedDict(a=1, b=2), lambda d: d.move_to_end($s, $i))",
        "after(collections.OrderedDict.fromkeys($l), lambda d: d.popitem($i))",
        "after(collections.defaultdict(int), lambda d: d[$l])",
        "tuple(collections.namedtuple('P', $s, defaults=[$i] * $i)($a))",
    ),
    "numbers": (
        *("math.sqrt($n)", "math.log($n, $n)", "math.comb($n, $n)", "math.prod($l)"),
        *("operator.index($n)", "operator.floordiv($n, $n)", "datetime.date(2024, $n, $i).day"),
        *("datetime.timedelta($n, hours=$n).seconds", "decimal.Decimal($s) is None"),
        *("fractions.Fraction($s) is None", "fractions.Fraction($n, $n) is None"),
    ),
    "texts": ("json.loads($s)", "json.dumps($l, indent=$i)", "json.loads($l)", "shlex.split($s)"),
}


def filled(template, generator):
    return re.sub(
        r"\$([a-zR])", lambda m: filled(generator.choice(PARTS[m[1]]), generator), template
    )


def real_outcome(call, variables):
    try:
        with warnings.catch_warnings(action="ignore"):
            return repr(eval(call, variables))
    except Exception as error:
        return type(error).__name__


def modelled_outcome(run, call):
    frame = run.frame
    try:
        value = expressions.evaluate(run, ast.parse(call, mode="eval").body, frame)
        return repr(host.to_host(value))
    except Raised as raised:
        run.frame = frame
        return raised.exception.cls.name
    except host.NotKnown:
        return None


@pytest.mark.parametrize("area", TEMPLATES)
def test_the_models_agree_with_the_modules(area):
    generator, variables = random.Random(area), {}
    exec(SETUP, variables)
    calls = [filled(generator.choice(TEMPLATES[area]), generator) for _ in range(CALLS)]
    with project(SETUP) as opened:
        evaluator, document = opened.workspace.evaluator, opened.document
        with (
            evaluator.module_of(document) as module,
            units.running(evaluator.program, module, evaluator.options(document.path)) as run,
        ):
            statements.execute_block(run, ast.parse(SETUP).body, run.frame)
            modelled = {call: modelled_outcome(run, call) for call in calls}
    known = {call: outcome for call, outcome in modelled.items() if outcome is not None}
    assert known == {call: real_outcome(call, variables) for call in known}
    assert len(known) > 0.8 * len(modelled)

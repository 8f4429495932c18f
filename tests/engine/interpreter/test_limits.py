"""Programs that would take the host forever. What follows each is still checked."""

import pytest

from support.snippets import check

AFTERWARDS = '\nint("x")  # raises: ValueError\n'
BRANCHES = "".join(f"if sys.argv[{n}]:\n    x = (x, {n})\n    y += {2**n}\n" for n in range(40))
DOUBLED = "x = [1]\nfor _ in range(35):\n    x = [x, x]\n"

PROGRAMS = {
    "tower of powers": "x = 10**10**10\ny = pow(10, 10**10)\nz = 1 << 10**12",
    "squaring": "x = 3\nfor _ in range(100):\n    x *= x",
    "repeats": "a = 'a' * 10**12\nb = [0] * 10**12\nc = b'a' * 10**12\nd = bytes(10**12)",
    "doubling": "s, l = 'a', [1]\nfor _ in range(100):\n    s += s\n    l += l",
    "ranges": "r = range(10**30)\nlist(r), sum(r), sorted(r), max(r), set(r), 1.5 in r, [*r]",
    "counting in a range": "range(10**12).count(1.5), range(10**12).index(1.5)",
    "a long loop": "for i in range(10**12):\n    for j in range(10**12):\n        x = i * j",
    "padding": "'a'.ljust(10**12), 'a'.zfill(10**12), f'{1:{10**12}}', '%*d' % (10**12, 1)",
    "more padding": "'{:{}}'.format(1, 10**12), '\\t'.expandtabs(10**9), (1).to_bytes(10**12)",
    "replacing": "s = 'a' * 10**5\ns.replace('a', s), s.join(s), s.translate({97: s})",
    "rounding": "round(1, -10**10)",
    "recursion": "def f(n):\n    return f(n + 1) + f(n + 2)\nf(0)",
    "mutual recursion": "f = lambda n: [g(n) for _ in range(9)]\ng = lambda n: f(n)\nf(1)",
    "attribute recursion": "class A:\n    def __getattr__(self, n):\n        return self.y\nA().x",
    "an endless generator": "def g():\n    while True:\n        yield 1\nlist(g())",
    "a list in itself": "x = []\nx.append(x)\nrepr(x), x == [x], sorted([x, x])",
    "shared halves": f"import copy, json\n{DOUBLED}json.dumps(x), '%s' % x, copy.deepcopy(x)",
    "equal halves": f"{DOUBLED}y = x\n{DOUBLED}x == y",
    "hashed halves": "x = (1,)\nfor _ in range(60):\n    x = (x, x)\n{x: 1}",
    "a long dict": f"x = {{{', '.join(f'{n}: {n}' for n in range(12_000))}}}",
    "a cube": "x = [[[0] * 5000] * 5000] * 5000\nstr(x), x == x[:], sorted(x), f(x)",
    "forty unknown branches": f"import sys\nx = y = 0\n{BRANCHES}",
    "a chain of elif": "if a: pass\n" + "elif b: pass\n" * 2300,
    "nested brackets": f"x = {'[' * 10_000}{']' * 10_000}",
    "a chain of calls": "x = a" + ".b()" * 10_000,
    "backtracking": "import re\nre.match('(a+)+$', 'a' * 50 + 'b')\nre.sub('(a*)*b', '', 'a' * 99)",
    "a wide search": "import re\nre.search('.*.*.*.*.*x', 'a' * 5000)",
    "empty repeats": "import re\nre.match('(?:){999999999}', '')",
    "math": "import math as m\nm.factorial(10**9), m.comb(10**9, 10**8), m.prod(range(1, 10**9))",
    "itertools": (
        "import itertools as it\nlist(it.product(range(99), repeat=9)), list(it.count())\n"
        "list(it.permutations(range(50))), list(it.product('ab', repeat=10**9))"
    ),
    "exact numbers": (
        "from decimal import Decimal\nfrom fractions import Fraction\n"
        "Fraction('1e999999999'), int(Decimal('1e999999999')), 10 ** Fraction(10**10)"
    ),
    "json": "import json\njson.loads('[' * 100000), json.dumps([1], indent=10**12)",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_work_is_bounded(name):
    check(PROGRAMS[name] + AFTERWARDS, leaving_out=PROGRAMS[name])


def test_a_cycle_of_imports():
    files = {
        "first.py": "from second import *\nfrom second import b\na = b + 1\nclass A(B): pass",
        "second.py": "from first import *\nfrom first import a\nb = a + 1\nclass B(A): pass",
    }
    cycle = "import first\nfirst.a, first.A(), first.B()"
    check(cycle + AFTERWARDS, files, leaving_out=cycle)


def test_nested_loops_over_known_values_are_not_all_unrolled(monkeypatch):
    monkeypatch.setattr("willraise.engine.interpreter.loops.MAX_CHECKED_STEPS", 2_000)
    loops = "".join(f"{'    ' * n}for n{n} in range(60):\n" for n in range(6))
    loops += f"{'    ' * 6}abs(n0 + n5)"
    check(loops + AFTERWARDS, leaving_out=loops)

"""Generates small programs that mix known values with conditions that can't be known.

A program takes its unknown conditions from `outside.flips`, which a test provides.
"""

import random

PRELUDE = """\
import contextlib, copy, functools
from outside import flips
def need(value, wanted):
    if value != wanted:
        raise ValueError(f"{value!r} is not {wanted!r}")
    return value
def avoid(value, unwanted):
    if value == unwanted:
        raise LookupError(f"{value!r} is not allowed")
    return value
class Box:
    shared = 0
    def __init__(self, n=0):
        self.n = n
        self.items = []
    def bump(self, by=1):
        self.n += by
        return self.n
    @property
    def twice(self):
        return 2 * self.n
    def __enter__(self):
        self.n += 1
        return self
    def __exit__(self, *problem):
        self.n -= 1
class Child(Box):
    def bump(self, by=1):
        return super().bump(avoid(by, 2))
def counting(box, limit):
    for step in range(limit):
        box.n += 1
        yield step
def walking(items):
    for item in items:
        yield item
def remember(item, kept=[]):
    kept.append(item)
    return len(kept)
@functools.cache
def memo(key):
    return []
@contextlib.contextmanager
def holding(box, n):
    earlier, box.n = box.n, n
    try:
        yield box
    finally:
        box.n = earlier
"""
VARIABLES = (
    "a, b, c = 0, 1, 2",
    "xs, ys, table = [0, 1], [], {0: 1}",
    "p, q = Box(), Child(1)",
    "later, steps, nest, marks = (lambda: 0), iter([1, 2]), [xs], set()",
)
_STATE = ("a", "b", "c", "len(xs)", "sum(ys)", "len(table)", "p.n", "q.n", "p is q", "xs is ys")
_NUMBERS, _LISTS, _BOXES = ("a", "b", "c"), ("xs", "ys"), ("p", "q")
_ERRORS = ("ValueError", "LookupError", "Exception", "ZeroDivisionError", "(KeyError, ValueError)")


def program(seed):
    """A program whose work is in `main`, or at its top level."""
    generator = _Generator(seed)
    in_function = generator.random.random() < 0.6
    generator.keyword = "nonlocal" if in_function else "global"
    lines = [*VARIABLES, *generator.block(3, generator.random.randint(3, 7))]
    lines += [f"flips.see({part})" for part in _STATE]
    lines += [generator.probe() for _ in range(6)]
    if in_function:
        lines = ["def main(seed):", *_indented(lines), "main(1)"]
    return PRELUDE + "\n".join(lines) + "\n"


def _indented(lines):
    return [f"    {line}" for line in lines]


class _Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.keyword = "global"
        self.functions = []
        self.jumps = ()
        self.count = 0

    def fill(self, *templates):
        """One of the templates. Each `$x` in it stands for a generated part."""
        choose = self.random.choice
        parts = {
            "k": lambda: str(self.random.randint(0, 3)),
            "v": lambda: choose(_NUMBERS),
            "l": lambda: choose(_LISTS),
            "o": lambda: choose(_BOXES),
            "n": self.number,
            "c": self.condition,
            "e": lambda: choose(_ERRORS),
        }
        first, *rest = choose(templates).split("$")
        return first + "".join(parts[piece[0]]() + piece[1:] for piece in rest)

    def number(self):
        if self.random.random() < 0.6:
            return self.fill("$k", "$v", "$v", "$o.n", "len($l)")
        return self.fill(
            *("($n + $n)", "($n - $k)", "($n if $c else $n)", "($n or $n)", "($n and $n)"),
            *("$l[$k - 1]", "table.get($n, $k)", "len(table)", "$o.twice", "$o.bump($n)"),
            *("sum($l)", "len($o.items)", "Box.shared", "$o.shared", "later()", "max($n, $n)"),
            *("len([x for x in $l if $c])", "next(iter($l), $k)", "getattr($o, 'extra', $k)"),
            *("sum(x + $v for x in $l)", "(6 // $n)", "table[$n]", "int($c)", "$l.count($n)"),
            *("next(steps, $k)", "remember($n)", "len(memo($k))", "len(nest[0])", "len(marks)"),
            *("len(set($l))", "(lambda x=$n: x + $v)()", "len(str($n))", "sorted($l + [$k])[0]"),
        )

    def condition(self):
        if self.random.random() < 0.45:
            return "flips.pop()"
        return self.fill(
            *("$n == $n", "$n < $k", "$n in $l", "$n not in table", "bool($l)", "not $v"),
            *("($c and $c)", "($c or $c)", "p is q", "xs is ys", "xs == ys", "bool(table)"),
            *("isinstance($o, Child)", "hasattr($o, 'extra')", "any(x > $n for x in $l)"),
        )

    def probe(self):
        """A statement that raises or not, depending on the state."""
        return self.fill("need($n, $k)", "avoid($n, $k)", "avoid($n, $k)", "avoid($c, $k)")

    def block(self, depth, count=None):
        count = count or self.random.randint(1, 3)
        return [line for _ in range(count) for line in self.statement(depth)]

    def inner(self, depth, jumps=None):
        outer, defined = self.jumps, len(self.functions)
        self.jumps = outer if jumps is None else jumps
        lines = self.block(depth - 1)
        if self.jumps and self.random.random() < 0.3:
            lines.append(self.fill(*self.jumps))
        self.jumps = outer
        del self.functions[defined:]
        return _indented(lines)

    def statement(self, depth):
        if depth and self.random.random() < 0.45:
            forms = (self.branch, self.loop, self.attempt, self.function, self.context)
            return self.random.choice(forms)(depth)
        if self.functions and self.random.random() < 0.35:
            name = self.random.choice(self.functions)
            return [
                self.fill(
                    f"{name}($n, $l)", f"$v = {name}($n, $l) or 0", f"flips.call({name}, $n, $l)"
                )
            ]
        return [
            self.fill(
                *("flips.see($n)", "flips.see($n)", "flips.see($c)", "flips.see($v)"),
                *("$v = $n", "$v = $n", "$v += $n", "$v, $v = $n, $n", "$o.n = $n", "$o.bump()"),
                *("$l.append($n)", "$l = $l", "$l = list($l)", "$l += [$n]", "$l[0] = $n"),
                *("$l.pop()", "$l.clear()", "$l.extend($l[:1])", "$l = $o.items", "$o.items = $l"),
                *("table[$n] = $n", "table.pop($n, 0)", "table.setdefault($n, $n)", "$o = $o"),
                *("$o = Box($n)", "$o = $o if $c else $o", "$l = $l if $c else $l", "$l.sort()"),
                *("Box.shared = $n", "$o.extra = $n", "$o = copy.copy($o)", "avoid($n, $k)"),
                *("later = lambda: $v", "later = $o.bump", "later = functools.partial(len, $l)"),
                *("flips.grow($l)", "flips.call($o.bump)", "$l = flips.same($l)", "need($n, $k)"),
                *("$o = flips.same($o)", "$l.insert($n, $n)", "vars($o).update(n=$n)"),
                *("[$l, $l][int($c)].append($n)", "$v = ($v := $n) + 1", "assert $c"),
                *(
                    "steps = counting($o, $k)",
                    "steps = iter($l)",
                    "steps = (x + $v for x in $l)",
                    "steps = walking($l)",
                    "steps = (x + $o.n for x in $l[:])",
                ),
                *("steps = map($o.bump, $l)", "memo($k).append($n)", "nest[0] = $l"),
                *(
                    "nest[0].append($n)",
                    "nest = copy.deepcopy(nest)",
                    "marks.add($n)",
                    "del $l[:1]",
                ),
                *("marks -= {$n}", "$v, *$l = [$n, *$l]", "table.update({$n: $n})", "$l.reverse()"),
                *("setattr($o, 'n' if $c else 'extra', $n)", "$l[:] = $l", "flips.grow(nest[0])"),
                *("table = {**table, $n: $n}", "$l.remove($n)", "del table[$n]", "$l *= $k"),
            )
        ]

    def branch(self, depth):
        lines = [self.fill("if $c:"), *self.inner(depth)]
        return lines + (["else:", *self.inner(depth)] if self.random.random() < 0.5 else [])

    def loop(self, depth):
        header = self.fill(
            *("for $v in range($k):", "for $v in $l[:3]:", "while flips.pop():"),
            *("for _ in range(min($n, 3)):", "for $v in list(table):", "while $c and flips.pop():"),
            *("for $v, _ in zip(steps, range(2)):", "for $v in counting($o, $k):"),
        )
        lines = [header, *self.inner(depth, (*self.jumps, "break", "continue"))]
        return lines + (["else:", *self.inner(depth)] if self.random.random() < 0.2 else [])

    def attempt(self, depth):
        lines = ["try:", *self.inner(depth, (*self.jumps, "raise KeyError"))]
        handled = self.random.random() < 0.8
        if handled:
            lines += [self.fill("except $e:"), *self.inner(depth)]
        if handled and self.random.random() < 0.3:
            lines += ["else:", *self.inner(depth)]
        if not handled or self.random.random() < 0.3:
            lines += ["finally:", *self.inner(depth)]
        return lines

    def function(self, depth):
        self.count += 1
        name = f"f{self.count}"
        body = self.inner(depth, ("return $n", "return given"))
        use = self.fill("items.append(given)", "avoid(given, $k)", "$v = given", "pass")
        self.functions.append(name)
        names = f"{self.keyword} a, b, c, xs, ys, p, q, later, steps, nest, marks, table"
        return [f"def {name}(given, items):", *_indented([names, use]), *body]

    def context(self, depth):
        header = self.fill("with $o:", "with holding($o, $n):", "with contextlib.suppress($e):")
        return [header, *self.inner(depth)]

"""What a generated program can't know: its conditions, and helpers that have no source."""

import contextlib
import random
import sys
from types import SimpleNamespace

MAX_FLIPS = 60


class Flips:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.bias = self.random.choice((0.2, 0.5, 0.8))
        self.left = MAX_FLIPS
        self.seen = []

    def pop(self):
        self.left -= 1
        return self.left > 0 and self.random.random() < self.bias

    def call(self, function, *args):
        return self.pop() and function(*args)

    def grow(self, items):
        items.extend([1] * self.pop())

    def same(self, value):
        return value

    def see(self, value):
        self.seen.append((sys._getframe(1).f_lineno, value))


@contextlib.contextmanager
def outside(seed):
    """Lets a program import `flips` from the module `outside`."""
    flips = Flips(seed)
    sys.modules["outside"] = SimpleNamespace(flips=flips)
    try:
        yield flips
    finally:
        del sys.modules["outside"]

"""A text that is parsed with the help of an earlier one gives the tree that it gives alone."""

import ast
import random
from pathlib import Path

import pytest

from willraise.sources.parsing import recovery, reparsing
from willraise.sources.parsing.reparsing import Reparser
from willraise.sources.parsing.tolerant import parse_tolerantly
from willraise.sources.parsing.walking import Parents, nodes_on

PATH = Path("main.py")
TEXT = '''"""A module.

def not_code(): pass
"""
import os; import sys
a = 1; \\
b = 2

@first
@second(1,
    2)
def one(x):
    """Doc."""
    if x:
        return f"""{x}
{x + 1}"""
    return (x,
1)

@(
    third
)
class Two:
    size = 1

    def method(self): return [y for y in self.z]

    @property
    def long(self):
        """Doc."""
        return (1,
    2)
    async def short(self):
        pass
    last = 2
if a:
    pass
else:
    c = {"é": 1}
try:
    d = one(a)
finally:
    pass
# the end
'''
TYPED = [*"()[]:'\"#@\\ \n\t;=x\f\r", '"""', "\n\n", "    y = 1\n", "else:\n", "def f():\n", "@d\n"]


def described(parsed):
    return ast.dump(parsed.tree, include_attributes=True), parsed.broken, parsed.broken_names


@pytest.mark.parametrize("seed", range(4))
def test_random_edits_give_the_same_trees(seed):
    rng, reparser, text = random.Random(seed), Reparser(), TEXT
    for _ in range(250):
        text = TEXT if rng.random() < 0.4 else text
        reparser.parse(PATH, text, as_base=True)
        start = rng.randrange(len(text) + 1)
        if rng.random() < 0.3:
            start = text.rfind("\n", 0, start) + 1
        text = text[:start] + rng.choice(["", *TYPED]) + text[start + rng.choice([0, 0, 1, 5]) :]
        spliced = reparser.parse(PATH, text, as_base=rng.random() < 0.8)
        assert described(spliced) == described(parse_tolerantly(PATH, text)), text


def test_statements_that_stayed_in_place_are_not_parsed_again():
    reparser = Reparser()
    before = reparser.parse(PATH, TEXT, as_base=True).tree.body
    for typed in ("size = 12", "size = ("):
        after = reparser.parse(PATH, TEXT.replace("size = 1", typed), as_base=True).tree.body
        assert after[0] is before[0]
        assert after[-2] is before[-2]
        assert after[-3].body[-3] is before[-3].body[-3]


@pytest.mark.parametrize("module", [recovery, reparsing, None])
def test_nodes_are_found_by_their_lines(module):
    tree = ast.parse(Path(module.__file__).read_text(encoding="utf-8") if module else TEXT)
    links = [(child, node) for node in ast.walk(tree) for child in ast.iter_child_nodes(node)]
    for child, node in links[::7]:
        if isinstance(child, ast.expr | ast.stmt):
            assert Parents(tree)[child] is node
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    assert all(name in nodes_on([tree], [name.lineno]) for name in names[::5])
    assert tree not in Parents(tree)

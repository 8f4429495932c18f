"""Fixes that change a value's form, or follow the advice in a message."""

import pytest

from support.fixing import fixed, fixes_of, opened, titles
from willraise.fixes.options import find
from willraise.fixes.source import Source

SHOP = {
    "shop.py": """
import json

def order(name="a", limits=None, ids=(), text="{}",
          risky=False, trusted=False, fast=False, hot=False):
    name.lower()
    if limits is not None and not isinstance(limits, dict):
        raise TypeError("limits must be a dictionary")
    set(ids)
    json.loads(text)
    if risky and not trusted:
        raise ValueError("It is risky. Please pass `trusted=True` to go on.")
    if fast and not hot:
        raise ValueError("--fast requires --hot")

def visit(base_url):
    base_url.lower()

class Pot:
    def boil(self):
        pass

def fry(fast, hot=False):
    if fast and not hot:
        raise ValueError("--fast requires --hot")
"""
}
HEADER = "from pathlib import Path\nfrom shop import Pot, order, visit, fry\n"


@pytest.mark.parametrize(
    ("call", "repaired"),
    [
        ('order(Path("a"))', 'order(str(Path("a")))'),
        ("order(ids=2)", "order(ids=[2])"),
        ('order(limits="tea=2,milk=1")', 'order(limits={"tea": 2, "milk": 1})'),
        ("""order(limits='{"tea": true}')""", "order(limits={'tea': True})"),
        ("""order(text="{'a': None}")""", r'order(text="{\"a\": null}")'),
        ("order(risky=True)", "order(risky=True, trusted=True)"),
        ("fry(True)", "fry(True, hot=True)"),
        ('visit({"base_url": "a"})', 'visit(**{"base_url": "a"})'),
        ("Pot().boill()", "Pot().boil()"),
        ('d = {}\nd.setdefault("sugar", 1)\norder(**d)', "d = {}\norder(**d)"),
        (
            'order(**{k: "a" for k in ["name", "sugar"]})',
            'order(**{k: "a" for k in ["name"]})',
        ),
        (
            """import json\norder(**json.loads('{"name": "a", "sugar": 1}'))""",
            """import json\norder(**json.loads('{"name": "a"}'))""",
        ),
        ("from shop import kettle\norder()", "order()"),
        ('visit(url="a")', 'visit(base_url="a")'),
    ],
)
def test_the_first_fix(call, repaired):
    assert fixed(HEADER + call, SHOP, preferred="sugar" not in call) == HEADER + repaired


def test_advice_is_never_safe():
    assert not any(fix.safe for fix in fixes_of(HEADER + "order(risky=True)", SHOP))


def test_a_required_flag_is_not_added_if_dropping_the_other_will_do():
    found = titles(HEADER + "order(fast=True)", SHOP)
    assert found[0] == "Remove fast*"
    assert "Set hot to True" not in found


def test_keywords_are_gathered_into_one_dict(tmp_path):
    text = "f(\n    1,\n    draft='d',\n    keep=2,\n    steps=3,\n)\n"
    with opened(text) as project:
        source = Source(project.workspace.sources.parse_text(tmp_path / "a.py", text))
    option = find(source, source.tree.body[0].value, "steps")
    edits = option.gather("config", {"draft": "model", "steps": "steps"})
    assert source.lines.apply(edits) == (
        "f(\n    1,\n    config={'model': 'd', 'steps': 3},\n    keep=2,\n)\n"
    )

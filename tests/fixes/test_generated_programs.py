"""Working programs get one mistake on one path. After `--fix` every other path is as it was.

A program takes its path from `PATH`, which willraise can't know. CPython is the judge.
"""

import contextlib
import io
import random
import runpy
import sys

import pytest

from support.command_line import willraise, write
from support.damage import SCALE

LIBRARY = """
def paint(colour, coats=1, strict=True):
    if strict and colour not in ("red", "blue"):
        raise ValueError(f"unknown colour {colour!r}")
    print("painted", colour, coats)
"""
HOLDERS = [
    ("", "V"),
    ("shade = V", "shade"),
    ("first = V\nshade = first", "shade"),
    ("shade, coats = V, 2", "shade"),
    ("table = {'colour': V, 'coats': 2}", "table['colour']"),
    ("table = {}\ntable['colour'] = V", "table['colour']"),
    ("shades = ['blue', V]", "shades[1]"),
    ("shades = [V, V]", "shades.pop()"),
    ("def pick():\n    return V", "pick()"),
    ("def pick(shade=V):\n    print('picked')\n    return shade", "pick()"),
    ("class Theme:\n    shade = V", "Theme.shade"),
    ("import enum\nclass Theme(enum.Enum):\n    shade = V", "Theme.shade.value"),
    ("class Box:\n    def __init__(self, c):\n        self.c = c\nbox = Box(V)", "box.c"),
]
"""What keeps a value, and the expression that gets it back."""
USES = [
    "paint(X)",
    "paint(coats=2, colour=X)",
    "options = {'colour': X}\npaint(**options)",
    "for each in ('blue', X):\n    paint(each)",
    "for each in (X, 'blue'):\n    print(each)\n    paint(each)",
    "for options in ({'colour': 'blue'}, {'colour': X}):\n    paint(**options)",
    "for strict in (False, True):\n    paint(X, strict=strict)",
    "[paint(each) for each in ['blue', X]]",
    "def draw(colour):\n    paint(colour)\ndraw('blue')\ndraw(X)",
    "def draw(strict):\n    paint(X, strict=strict)\ndraw(False)\ndraw(True)",
]
BYSTANDERS = ["print(X)", "paint(X, strict=False)", "print(len([X]))", "print('nothing')", "pass"]


def indented(text):
    return "".join(f"    {line}\n" for line in text.split("\n"))


def files_of(seed, value):
    """Only path 0 hands the value to a check that refuses a wrong one."""
    chance = random.Random(seed)
    holder, getter = chance.choice(HOLDERS)
    holder = holder.replace("V", repr(value))
    getter = getter.replace("V", repr(value))
    paths = [chance.choice(USES), *chance.choices(BYSTANDERS, k=2)]
    body = "".join(
        f"if PATH == {number}:\n{indented(text.replace('X', getter))}"
        for number, text in enumerate(paths)
    )
    header = "import sys\nfrom paints import paint\nPATH = int(sys.argv[1])\n"
    other = f"from settings import *\n{chance.choice(BYSTANDERS).replace('X', getter)}\n"
    match chance.choice(["top level", "function", "module"]):
        case "top level":
            return {"main.py": f"{header}{holder}\n{body}"}
        case "function":
            return {"main.py": f"{header}def main():\n{indented(holder)}{indented(body)}main()\n"}
    return {
        "main.py": f"{header}from settings import *\n{body}",
        "settings.py": holder,
        "tools/other.py": header + other,
    }


def output_of(project, name, path, monkeypatch):
    """What a script prints, and whether it gets to its end."""
    monkeypatch.setattr(sys, "argv", [name, str(path)])
    output = io.StringIO()
    try:
        with contextlib.redirect_stdout(output):
            runpy.run_path(str(project / name))
    except ValueError:
        return output.getvalue(), False
    finally:
        for module in ("paints", "settings"):
            sys.modules.pop(module, None)
    return output.getvalue(), True


@pytest.mark.parametrize("batch", range(SCALE))
def test_a_fix_changes_no_other_path(project, monkeypatch, batch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    mended = 0
    for seed in range(batch * 25, batch * 25 + 25):
        root, files = project / f"case{seed}", files_of(seed, "RED")
        write(root, {**files, "paints.py": LIBRARY, "willraise.toml": ""})
        runs = [("main.py", 0), ("main.py", 1), ("main.py", 2), ("tools/other.py", 0)]
        runs = [run for run in runs if run[0] in files]
        with monkeypatch.context() as patch:
            patch.syspath_prepend(root)
            failing, *others = (output_of(root, *run, patch) for run in runs)
            assert willraise("check", "--fix", "--no-cache", str(root)).status in (0, 1)
            fixed, *after = (output_of(root, *run, patch) for run in runs)
        assert (failing[1], [ends for _, ends in others]) == (False, [True] * len(others)), files
        assert after == others, files
        assert fixed[0].startswith(failing[0]), files
        mended += fixed[1]
    assert mended >= 5

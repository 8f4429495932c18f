"""Generated parsers and command lines, with the real argparse as the judge."""

import contextlib
import io
import random
import shlex
import sys
from pathlib import Path

import pytest

from support.launches import Project

ARGUMENTS = [
    "parser.add_argument('first', nargs='?')",
    "parser.add_argument('count', type=int)",
    "parser.add_argument('--size', '-s', type=int, default='3')",
    "parser.add_argument('--sizes', type=float, nargs='+')",
    "parser.add_argument('--pair', nargs=2)",
    "parser.add_argument('--mode', choices=['a', 'b'], nargs='?', const='a')",
    "parser.add_argument('--name', required=True)",
    "parser.add_argument('-v', action='count')",
    "parser.add_argument('--tag', action='append', choices=range(3), type=int)",
    "parser.add_argument('--cache', action=argparse.BooleanOptionalAction)",
    "group = parser.add_mutually_exclusive_group()\n"
    "group.add_argument('--on', action='store_true')\n"
    "group.add_argument('--off', action='store_false')",
]
SUBCOMMAND = "parser.add_subparsers(dest='name').add_parser('go').add_argument('--n', type=int)"
WORDS = [
    *("--size", "--si", "-s", "-s2", "--size=x", "--sizes", "--pair", "--mode", "--mode=b"),
    *("--name=n", "-v", "-vv", "--tag", "--cache", "--no-cache", "--on", "--off", "--n", "go"),
    *("1", "2", "7", "-1", "a", "1.5", "", "--"),
]


def is_refused(source: str, argv: list[str], monkeypatch: pytest.MonkeyPatch) -> bool:
    monkeypatch.setattr(sys, "argv", ["script", *argv])
    with contextlib.redirect_stderr(io.StringIO()):
        try:
            exec(source, {})
        except SystemExit:
            return True
    return False


def test_a_command_is_flagged_when_argparse_refuses_it(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    generator = random.Random(4)
    scripts = {}
    for number in range(20):
        lines = [*generator.sample(ARGUMENTS, 7), *[SUBCOMMAND] * (number % 4 == 0)]
        start = "import argparse\nparser = argparse.ArgumentParser()\n"
        scripts[f"project/s{number}.py"] = start + "\n".join(lines) + "\nparser.parse_args()\n"
    project = Project(tmp_path, scripts)
    refused = caught = accepted = 0
    for name, source in scripts.items():
        for _ in range(15):
            argv = generator.choices(WORDS, k=generator.randint(0, 3))
            argv += ["--name=n"] * ("required" in source and generator.random() < 0.8)
            found = project.check(shlex.join(["python", Path(name).name, *argv]))
            if is_refused(source, argv, monkeypatch):
                refused, caught = refused + 1, caught + bool(found)
            else:
                accepted += 1
                assert not found, (source, argv)
    assert accepted > 30
    assert caught >= 0.97 * refused

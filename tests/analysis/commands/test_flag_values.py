"""Completion and hovers for flags whose values the parser doesn't list."""

import pytest

from support.launches import Project

LIBRARY = '''\
import argparse
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from .loaders import Formats

METHODS = ("awq", "fp8")
PARSERS = {"hermes": 1, "llama": 2}


@dataclass
class Config:
    load_format: "str | Formats" = "auto"
    """How to `load_it` [1]:

    - "auto" tries each
      in turn.
      * first <this>
    - "pt" doesn't.

    1) Then
    2) this.
    """


def find(name, plugins):
    if name in PARSERS:
        return PARSERS[name]
    if name in plugins:
        return plugins[name]
    raise KeyError(name)


def add_arguments(parser):
    parser.add_argument("model")
    parser.add_argument("--size", type=int, required=True)
    parser.add_argument("--method")
    parser.add_argument("--parser")
    parser.add_argument("--tools", action="store_true")
    parser.add_argument("--tool-parser")
    parser.add_argument("--reasoner", metavar="{%s} or a plugin" % ",".join(PARSERS))
    parser.add_argument("--mode", metavar=["fast", "slow"])
    parser.add_argument("--pair", nargs=2, metavar=("from", "to"))
    parser.add_argument("--load-format")
    parser.add_argument("--name")
    return parser


def main(argv):
    args = add_arguments(argparse.ArgumentParser()).parse_args(argv)
    if args.method and args.method.lower() not in METHODS:
        raise ValueError("unknown method")
    if args.parser:
        find(args.parser, {})
    if args.tools and args.tool_parser not in PARSERS:
        raise ValueError("unknown parser")
'''


@pytest.fixture(scope="module")
def acme(tmp_path_factory):
    files = {
        "site/acme/__init__.py": LIBRARY,
        "site/acme/loaders.py": 'from typing import Literal\nFormats = Literal["auto", "pt"]\n',
        "project/train.py": LIBRARY + "\nimport sys\nmain(sys.argv[1:])\n",
    }
    return Project(tmp_path_factory.mktemp("acme"), files)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("acme serve m --size 1 --method |", "awq fp8"),
        ("acme serve m --method f| --size 1", "awq fp8"),
        ("acme serve m --size 1 --method=|", "awq fp8"),
        ("acme serve --method |", "awq fp8"),
        ("acme serve $MODEL --size wrong --method |", "awq fp8"),
        ("python train.py --method |", "awq fp8"),
        ("acme serve m --size 1 --parser |", "hermes llama"),
        ("acme serve m --size 1 --tool-parser | --tools", "hermes llama"),
        ("acme serve m --reasoner |", "hermes llama"),
        ("acme serve m --mode |", "fast slow"),
        ("acme serve m --load-format |", "auto pt"),
        ("acme serve m --size 1 --method wrong --name |", ""),
        ("acme serve m --pair |", ""),
        ("acme serve m --size |", ""),
        ("acme serve m --tools |", ""),
    ],
)
def test_completion(acme, text, values):
    found = acme.workspace.complete(acme.document(text.replace("|", "")), 1, text.index("|") + 1)
    assert [each.text for each in found] == values.split()


def test_the_lists_in_a_flags_help_stay_lists(acme):
    hover = acme.workspace.hover(acme.document("acme serve m --load-format pt"), 1, 18)
    assert hover.markdown.split("\n\n")[2:] == [
        "**Known values:** `auto`, `pt`",
        r"How to `load_it` \[1\]\:",
        '- "auto" tries each in turn.\n    - first \\<this\\>\n- "pt" doesn\'t.\n1. Then\n2. this.',
    ]
    assert '\n- "auto" tries each in turn.\n    - first <this>\n- "pt"' in hover.plain

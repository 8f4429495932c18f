"""A project with a small library that has a command, and a route to it."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document, language_of
from willraise.base.findings import Finding
from willraise.base.text import Text
from willraise.cli.fixing.rounds import Fixer
from willraise.project.settings import Settings
from willraise.sources.disk.decoding import decode

LIBRARY = '''\
import argparse
import json
import os
from dataclasses import dataclass

import yaml


@dataclass
class Config:
    nodes: int = 1
    """How many machines share the work."""


class Removed(argparse.Action):
    def __call__(self, parser, namespace, values, option_string=None):
        parser.error(f"{option_string} was removed; use --eager.")


def add_arguments(parser):
    parser.add_argument("model")
    parser.add_argument("--dtype", choices=["half", "float"], default="half", help="The <type>.")
    parser.add_argument("--size", type=int, default=1)
    parser.add_argument("--nodes", default=Config.nodes, type=int)
    parser.add_argument("--limits", type=json.loads, default={})
    parser.add_argument("--eager", action="store_true")
    parser.add_argument("--slow", action=Removed, nargs=0)
    parser.add_argument("--config")
    return parser


def main(argv):
    if "--config" in argv:
        with open(argv[argv.index("--config") + 1]) as file:
            for key, value in yaml.safe_load(file).items():
                argv = [argv[0], "--" + key, str(value), *argv[1:]]
    args = add_arguments(argparse.ArgumentParser()).parse_args(argv)
    if args.size % args.nodes:
        raise ValueError("size must be divisible by nodes")
    if args.size > 64 and not os.environ.get("ACME_LARGE"):
        raise ValueError("size must be at most 64")
    for key in args.limits:
        if key not in ("image", "video"):
            raise ValueError(f"unknown limit {key!r}")
'''
ROUTES = """\
format = 1
library = "acme"
program = "routes.py"
parser-builders = ["acme.add_arguments"]
documented-in = ["acme"]

[[routes]]
commands = ["acme serve", "python -m acme"]
function = "serve"

[[images]]
names = ["acme/server"]
entry-point = ["acme", "serve"]
"""
REMOVED = """\
+++
format = 1
code = "acme-old"
title = "The flags were removed"
library = "acme"
kind = "unknown-argument"
exception = "SystemExit"
commands = ["acme serve"]
unknown = ["--old", "--swap"]

[[fixes]]
action = "remove"
safe = true
preferred = true
+++

## What it means

They do nothing.

## When it happens

After an upgrade.

## How to fix it

Remove them.

## Examples

```bash fails
acme serve m --old
```

```bash passes
acme serve m
```
"""
FILES = {
    "site/acme/__init__.py": LIBRARY,
    "site/acme-1.2.0.dist-info/METADATA": "Name: acme\nVersion: 1.2.0\n",
    "catalog/routes.toml": ROUTES,
    "catalog/old.md": REMOVED,
    "catalog/routes.py": "import acme\n\ndef serve(argv):\n    acme.main(argv)\n",
}


class Project:
    def __init__(self, folder: Path, files: dict[str, str] | None = None, **chosen: Any) -> None:
        self.root = folder / "project"
        self.root.mkdir()
        for name, text in {**FILES, **(files or {})}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        settings = Settings(
            python=sys.executable,
            extra_search_paths=(folder / "site",),
            catalog_paths=(folder / "catalog",),
            cache=False,
            **chosen,
        )
        self.workspace = Workspace(self.root, settings)

    def document(self, text: str, name: str = "run.sh") -> Document:
        language = language_of(self.root / name)
        assert language is not None
        return Document(self.root / name, text, language)

    def check(self, text: str, name: str = "run.sh", fixes: bool = False) -> tuple[Finding, ...]:
        return self.workspace.check(self.document(text, name), fixes=fixes).findings

    def marked(self, text: str, name: str = "run.sh") -> list[tuple[str, str, str]]:
        """The severity, the kind and the underlined text of each finding."""
        lines = Text(self.root / name, text)
        return [(f.severity, f.kind, lines.slice(f.span)) for f in self.check(text, name)]

    def fixed(self, text: str, name: str = "run.sh") -> str:
        """The text after the first finding's preferred fix."""
        (fix,) = [fix for fix in self.check(text, name, fixes=True)[0].fixes if fix.preferred]
        return Text(self.root / name, text).apply(fix.edits)

    def after_fixes(self, text: str, name: str = "run.sh", *, unsafe: bool = False) -> str:
        """The text that `--fix` leaves."""
        path = self.root / name
        fixer = Fixer(unsafe=unsafe, given={path: decode(text.encode(), python=False)})
        fixer.fix(self.workspace, [path])
        self.workspace.set_text(path, None)
        assert not fixer.failures
        return fixer.drafts[path].text

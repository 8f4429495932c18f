"""Runs the command line on a small project with a small library."""

from __future__ import annotations

import io
import json
import sys
from collections.abc import Mapping
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from willraise.cli import main

LIBRARY = """\
def paint(colour, coats=1):
    if colour not in ("red", "blue"):
        raise ValueError(f"unknown colour {colour!r}")
    if coats < 1:
        raise ValueError("coats must be positive")
"""


@dataclass
class Result:
    status: int
    data: bytes
    stderr: str

    @property
    def stdout(self) -> str:
        return self.data.decode()

    @property
    def json(self) -> Any:
        return json.loads(self.data)


def write(root: Path, files: Mapping[str, str | bytes]) -> None:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def willraise(*arguments: str, stdin: bytes = b"") -> Result:
    stdout, stderr = io.TextIOWrapper(output := io.BytesIO(), "utf-8", newline="\n"), io.StringIO()
    with (
        redirect_stdout(stdout),
        redirect_stderr(stderr),
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
    ):
        status = main(arguments)
    stdout.flush()
    return Result(status, output.getvalue(), stderr.getvalue())


def places(*arguments: str, stdin: bytes = b"") -> list[str]:
    """The `path:line:column` of each finding of `willraise check`."""
    result = willraise("check", "--output-format", "json", *arguments, stdin=stdin)
    assert result.status in (0, 1), result.stderr
    return [f"{f['path']}:{f['line']}:{f['column']}" for f in result.json]


def notebook(*cells: str) -> str:
    """An .ipynb file as Jupyter saves it. A cell that starts with `md:` is Markdown."""
    saved = [
        {
            "cell_type": "markdown" if cell.startswith("md:") else "code",
            "metadata": {},
            "outputs": [],
            "source": cell.splitlines(keepends=True),
        }
        for cell in cells
    ]
    content = {"cells": saved, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(content, indent=1, ensure_ascii=False) + "\n"

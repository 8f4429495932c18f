"""Entries and small libraries for the catalog's tests."""

from __future__ import annotations

from pathlib import Path

from support.command_line import willraise, write

ACME = """\
MODES = ("fast", "exact")


class Loader:
    def __init__(self, batch_size=8, mode="fast"):
        if batch_size % 8:
            raise ValueError(f"batch_size must be a multiple of 8, got {batch_size}")
        if batch_size > 4096:
            raise ValueError("batch_size is too large for one device")
        if mode not in MODES:
            message = "the mode %r is not one that the loader knows" % (mode,)
            raise ValueError(message)
"""

ENTRY = """\
+++
format = 1
code = "acme-batch-size"
title = "The batch size is not a multiple of 8"
library = "acme"
kind = "invalid-value"
exception = "ValueError"
messages = ["batch_size must be a multiple of 8, got {}"]
sites = ["acme:Loader.__init__"]
symbols = ["acme.Loader"]
options = ["batch_size"]
when = "batch_size % 8 != 0"

[[fixes]]
action = "replace-value"
values = [16, 8]
preferred = true
+++

## What it means

The kernels work on tiles of eight rows.

## Examples

```python fails
import acme

acme.Loader(batch_size=12)
```

```python passes
import acme

acme.Loader(batch_size=16)
```
"""

SITE = ".venv/lib/python3.11/site-packages"


def install(root: Path, library: str = ACME, name: str = "acme", version: str = "1.0") -> None:
    """Puts a one-file package into the project's environment."""
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    files = {f"{name}/__init__.py": library, f"{name}-{version}.dist-info/METADATA": metadata}
    write(root / SITE, files)


def add_entry(root: Path, text: str = ENTRY) -> None:
    write(root, {"entries/batch.md": text, "willraise.toml": 'catalog-paths = ["entries"]\n'})


def check(root: Path, text: str, name: str = "main.py") -> list[dict]:
    """The JSON findings for a text, each with the `text` that it marks."""
    write(root, {name: text})
    result = willraise("check", "--no-cache", "--output-format", "json", name)
    assert result.status in (0, 1), result.stderr
    assert "internal" not in result.stderr
    findings = result.json
    for finding in findings:
        line = text.split("\n")[finding["line"] - 1]
        finding["text"] = line[finding["column"] - 1 : finding["end_column"] - 1]
    return findings


def verdicts(root: Path, text: str, name: str = "main.py") -> list[tuple[str, str, str]]:
    return [(f["severity"], f["code"], f["text"]) for f in check(root, text, name)]

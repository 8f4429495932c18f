"""Damaged logs and entries give an answer or a message, and never an internal failure."""

from __future__ import annotations

from pathlib import Path

from support.catalogs import ENTRY, add_entry, install
from support.command_line import willraise, write
from support.damage import damaged

LOG = """\
(Worker pid=41) ERROR 08-15 14:56:15 [core.py:708] Traceback (most recent call last):
  File "/home/someone/train.py", line 3, in <module>
    acme.Loader(batch_size=12)
  File "/opt/env/lib/python3.12/site-packages/acme/__init__.py", line 7, in __init__
    raise ValueError(f"batch_size must be a multiple of 8, got {batch_size}")
ValueError: batch_size must be a multiple of 8, got 12

During handling of the above exception, another exception occurred:

[rank1]:   File "acme/__init__.py", line 12, in __init__
[rank1]: pydantic_core.ValidationError: 1 validation error for Loader
[rank1]: mode
[rank1]:   Value error, the mode 'slow' is not one that the loader knows [type=value_error]
acme: error: argument --mode: invalid choice: 'slow'
"""


def test_logs(bare_project: Path) -> None:
    install(bare_project)
    add_entry(bare_project)
    explained = 0
    for log in damaged(LOG, 12):
        result = willraise("explain", "-", stdin=log.encode())
        assert "internal" not in result.stderr, log
        assert result.status in (0, 1) or not log.strip(), log
        explained += result.status == 0
    assert explained > 10


def test_entries(bare_project: Path) -> None:
    """Without the library, an entry's condition is evaluated. With it, its message is matched."""
    write(bare_project, {"main.py": "import acme\nacme.Loader(batch_size=12)\n"})
    coded = 0
    front, _, body = ENTRY.rpartition("+++\n")
    entries = [*(each + "+++\n" + body for each in damaged(front, 8)), *damaged(ENTRY, 4)]
    for number, entry in enumerate(entries):
        if number == len(entries) // 2:
            install(bare_project)
        add_entry(bare_project, entry)
        result = willraise("check", "--no-cache", "main.py")
        assert "internal" not in result.stderr, entry
        assert result.status != 2 or "batch.md:" in result.stderr, entry
        coded += "acme-batch-size" in result.stdout
    assert coded

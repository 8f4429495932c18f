"""`willraise explain`."""

from __future__ import annotations

import os
from pathlib import Path

import pytest

from support.catalogs import ACME, add_entry, install
from support.command_line import willraise, write
from willraise.analysis.explain.logs import read_errors

TRACEBACK = """\
Traceback (most recent call last):
  File "/home/someone/train.py", line 3, in <module>
    acme.Loader(mode="slow")
  File "/opt/env/lib/python3.12/site-packages/acme/__init__.py", line 90, in __init__
    raise ValueError(message)
ValueError: the mode 'slow' is not one that the loader knows
"""


def test_a_code_shows_its_page(bare_project: Path) -> None:
    result = willraise("explain", "vllm-online-shorthand")
    assert result.status == 0
    assert "| `nvfp4_weight_only`, `mxfp4_hadamard32` | yes | no |" in result.stdout
    assert "  vllm-quantization-key: " in result.stdout
    assert willraise("explain", "conflict").stdout.startswith("conflict\n")


def test_a_wrong_code_gets_the_nearest(bare_project: Path) -> None:
    result = willraise("explain", "vllm-tasks")
    assert (result.status, result.stdout) == (2, "")
    assert result.stderr.endswith("did you mean vllm-task?\n")


@pytest.mark.parametrize(
    "prefix",
    [
        "",
        "\x1b[1;36m(EngineCore_DP0 pid=41)\x1b[0;0m ERROR 08-15 14:56:15 [core.py:708] ",
        "[rank0]: ",
        "[2025-06-03 08:20:40 TP0] ",
        "worker-1  | 2025-05-15 23:11:06 | ERROR | stderr | ",
        "(ActorWorker(infer-0) pid=12, ip=10.0.0.1) ",
    ],
)
def test_a_log_leads_to_the_site_with_no_entry(bare_project: Path, prefix: str) -> None:
    install(bare_project)
    log = "".join(prefix + line for line in f"starting\n{TRACEBACK}done\n".splitlines(True))
    result = willraise("explain", "-", stdin=log.encode())
    assert result.status == 0
    assert result.stdout.startswith(
        "ValueError: the mode 'slow' is not one that the loader knows\n"
    )
    assert f"acme{os.sep}__init__.py:12, in Loader.__init__" in result.stdout
    assert "    if mode not in MODES:\n" in result.stdout
    assert "Accepted: 'fast', 'exact'" in result.stdout
    assert "Set by: Loader(mode=...)" in result.stdout


def test_a_bare_message_finds_the_site_the_entry_and_the_neighbours(bare_project: Path) -> None:
    install(bare_project)
    add_entry(bare_project)
    output = willraise("explain", "batch_size must be a multiple of 8, got 12").stdout
    assert f"acme{os.sep}__init__.py:7, in Loader.__init__" in output
    assert "line 9: batch_size is too large for one device" in output
    assert "acme-batch-size: The batch size is not a multiple of 8" in output


def test_a_library_outside_the_catalog_must_be_named(bare_project: Path) -> None:
    install(bare_project)
    assert willraise("explain", "batch_size is too large for one").status == 1
    result = willraise("explain", "--library", "acme", "batch_size is too large for one")
    assert f"acme{os.sep}__init__.py:9" in result.stdout
    assert willraise("explain", "--library", "absent", "some text").status == 2


def test_a_traceback_picks_among_equal_messages(bare_project: Path) -> None:
    install(bare_project)
    write(bare_project, {".venv/lib/python3.11/site-packages/acme/other.py": ACME})
    log = TRACEBACK.replace("acme/__init__.py", "acme/other.py")
    output = willraise("explain", "-", stdin=log.encode()).stdout
    assert f"acme{os.sep}other.py:12" in output
    assert "also raised" not in output


def test_an_assert_with_no_message_is_found_by_its_line(bare_project: Path) -> None:
    write(bare_project, {"shapes.py": "def area(side):\n    assert side\n    assert side > 0\n"})
    log = '  File "shapes.py", line 3, in area\n    assert side > 0\nAssertionError\n'
    assert "    assert side > 0\n" in willraise("explain", "-", stdin=log.encode()).stdout


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ("TypeError: EngineArgs.__init__() got an unexpected keyword argument 'task'", "vllm-task"),
        ("vllm: error: unrecognized arguments: --x 1 --swap-space 4", "vllm-swap-space"),
        ("sglang serve: error: argument --dtype: invalid choice: 'bf16'", "sglang-dtype"),
        (
            "ModuleNotFoundError: No module named 'sglang.srt.openai_api'",
            "sglang-openai-api-module",
        ),
        ("Unsupported split_k: 3", "sglang-split-k"),
    ],
)
def test_entries_are_found_with_no_library(bare_project: Path, message: str, code: str) -> None:
    assert f"\n{code}: " in willraise("explain", message).stdout


def test_the_root_cause_is_explained(bare_project: Path) -> None:
    install(bare_project)
    log = f"{TRACEBACK}RuntimeError: Engine core initialization failed. See root cause above.\n"
    assert willraise("explain", "-", stdin=log.encode()).stdout.startswith("ValueError: the mode")


def test_interleaved_workers_keep_their_own_frames() -> None:
    errors = read_errors(
        '[rank0]:   File "a.py", line 1, in first\n'
        '[rank1]:   File "b.py", line 2, in second\n'
        "[rank0]: KeyError: 'x'\n"
        "[rank0]: During handling of the above exception, another exception occurred:\n"
        "[rank1]: pydantic_core.ValidationError: 1 validation error for C\n"
        "[rank1]: size\n"
        "[rank1]:   Input should be less than 1\n"
    )
    assert [(e.exception, e.frames[0].function, e.handled) for e in errors] == [
        ("KeyError", "first", True),
        ("ValidationError", "second", False),
    ]
    assert errors[1].message.endswith("size\nInput should be less than 1")


def test_empty_and_binary_input(bare_project: Path) -> None:
    assert willraise("explain", "-", stdin=b" \n").status == 2
    result = willraise("explain", "-", stdin=bytes(range(256)) * 50)
    assert (result.status, result.stdout) == (1, "")

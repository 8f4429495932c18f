"""Memory errors get their entries with no library, in old wordings too."""

from __future__ import annotations

import pytest

from support.command_line import willraise

FULL = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 MiB."
pytestmark = pytest.mark.usefixtures("bare_project")


def explained(log: str) -> dict:
    return willraise("explain", "--output-format", "json", "-", stdin=log.encode()).json


def frame(library: str, function: str) -> str:
    return f'  File "/env/site-packages/{library}/worker.py", line 1, in {function}\n'


@pytest.mark.parametrize(
    ("log", "code"),
    [
        ("No available memory for the cache blocks.", "vllm-weights-memory"),
        (
            "9 is larger than the maximum number of tokens that can be stored in KV cache",
            "vllm-cache-memory",
        ),
        ("(1/2 GiB) on startup is less than desired GPU memory utilization", "vllm-free-memory"),
        (
            "Not enough memory. Please try to increase --mem-fraction-static.",
            "sglang-weights-memory",
        ),
        ("CUDA out of memory occurred when warming up sampler", "vllm-warm-up-memory"),
        ("Prefill out of memory. Try to lower your batch size.", "sglang-cache-memory"),
        ("Capture cuda graph failed: CUDA out of memory.", "sglang-graph-memory"),
        (frame("vllm", "load_model") + FULL, "vllm-weights-memory"),
        (frame("vllm", "capture_model") + FULL, "vllm-warm-up-memory"),
        (frame("vllm", "execute_model") + FULL, "vllm-out-of-memory"),
        (frame("sglang", "load_model") + FULL, "sglang-weights-memory"),
        (frame("sglang", "forward") + FULL, "sglang-out-of-memory"),
    ],
)
def test_the_wording_and_the_traceback_pick_the_entry(log: str, code: str) -> None:
    found = explained(log)
    assert (found["code"], found["doubtful"]) == (code, False)
    assert found["options"][0].startswith("--")


def test_a_message_of_several_libraries_is_doubtful() -> None:
    assert explained(FULL)["doubtful"]


def test_the_error_raised_from_it_says_more() -> None:
    log = (
        f"{frame('vllm', 'sample')}{FULL}\n\n"
        "The above exception was the direct cause of the following exception:\n\n"
        "RuntimeError: CUDA out of memory occurred when warming up sampler with 9 dummy requests.\n"
    )
    assert explained(log)["code"] == "vllm-warm-up-memory"

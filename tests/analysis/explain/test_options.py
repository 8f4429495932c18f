"""What the user is told to change is public."""

from __future__ import annotations

from pathlib import Path

import pytest

from support.catalogs import SITE, install
from support.command_line import willraise, write

PLANNING = """\
def plan_cache(config, free_bytes, dtype):
    if free_bytes < config.model_config.max_model_len and dtype:
        raise ValueError("the plan has no room for a sequence")


def _verify(length):
    if length % 2:
        raise ValueError("a sequence must have an even length")


def start(config):
    _verify(config.max_model_len)


class Renderer:
    def _check(self, tokens):
        if len(tokens) > self.token_limit:
            raise ValueError(f"the prompt is over the limit of {self.token_limit}")
"""


def test_a_private_method_gives_way_to_its_class(explained) -> None:
    found = explained("a queue must have room for one request, got 0")
    assert found["options"] == ["Server(queue_size=...)"]


def test_a_private_function_is_not_named(explained) -> None:
    assert explained("The device was full while warming up the pooler with 9 rows")["options"] == []


@pytest.mark.parametrize(
    "message",
    [
        "the plan has no room for a sequence",
        "the prompt is over the limit of 8",
        "a sequence must have an even length",
    ],
)
def test_an_inner_check_is_traced_to_its_flag(bare_project: Path, message: str) -> None:
    install(bare_project, PLANNING, "vllm", "0.35.0")
    write(bare_project / SITE, {"vllm/setup.py": "make(a, token_limit=config.max_model_len)\n"})
    found = willraise("explain", "--output-format", "json", message).json
    assert found["options"] == ["--max-model-len", "LLM(max_model_len=...)"]

"""Verdicts on launch commands when the library is not there."""

from __future__ import annotations

from pathlib import Path

import pytest

from support.catalogs import check, verdicts
from support.command_line import willraise, write

LAUNCH = "python -m sglang.launch_server --model-path m"
GLM = (
    "python3 -m sglang.launch_server --model-path /data/models/GLM-5-mxfp4/ --tp 8"
    " --speculative-algorithm EAGLE --speculative-num-steps 3"
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("vllm serve m --swap_space 4", ("warning", "vllm-swap-space", "--swap_space")),
        ("vllm serve m --max-num 4", ("warning", "unknown-argument", "--max-num")),
        ("vllm serve m --dtype bf16", ("warning", "vllm-dtype", "bf16")),
        ("vllm serve m -tp two", ("warning", "invalid-value", "two")),
        ("vllm serve m --gpu-memory-util 90", ("warning", "vllm-memory-utilization", "90")),
        ("vllm serve m --enforce-eager true", ("warning", "unknown-argument", "true")),
        ('vllm serve "$1" "$@" --task embed', ("warning", "vllm-task", "--task")),
        (
            "vllm serve m --no-enable-chunked-prefill --max-model-len 99 --max-num-batched 9",
            ("warning", "vllm-batched-tokens", "9"),
        ),
        (f"{LAUNCH} --max-model-len 9", ("warning", "sglang-vllm-options", "--max-model-len")),
        (f"{LAUNCH} --nnodes 2", ("warning", "sglang-nodes", "2")),
        (f"{LAUNCH} --stream-output", ("hint", "sglang-renamed-options", "--stream-output")),
        (
            "sglang serve --model-path /models/minimax-h3-ref2va --model-variant fl2va",
            ("hint", "sglang-minimax-partition", "fl2va"),
        ),
        (GLM, ("hint", "sglang-glm-mxfp4-nextn", "EAGLE")),
    ],
)
def test_flagged(bare_project: Path, text: str, expected: tuple[str, str, str]) -> None:
    assert verdicts(bare_project, text, "run.sh") == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "vllm serve m --no-enable-prefix-caching --trust-remote -O3 -cc.mode=0 --seed=1",
        "vllm serve m --limit-mm-per-prompt.image 2 --compilation_config.custom_ops+ -rms_norm",
        "vllm serve --model m --served-model-name a b --max-model-len -1 --quantization None",
        'vllm serve m --dtype "$DTYPE" $EXTRA',
        "vllm serve m --enable-auto-tool-choice $EXTRA",
        "vllm serve m --enable-auto-tool-choice --config server.yaml",
        'vllm serve m --gpu-memory-utilization 90 "$@"',
        "vllm serve m --omni --stage-configs-path x",
        "vllm serve m --help=all --anything",
        "python -m sglang.launch_server $OPTIONS",
        f'{LAUNCH} --nnodes 2 --tp "$1"',
        f"{LAUNCH} --enable-hierarchical-cache --disable-radix-cache --disaggregation-mode decode",
        "sglang serve --model-path m --num-gpus 2 --some-component-path x",
        "sglang serve --model-path m --attention-backend sage_attn",
        "sglang serve --model-path /models/minimax-h3-ref2va --model-variant ref2va",
    ],
)
def test_silent(bare_project: Path, text: str) -> None:
    assert verdicts(bare_project, text, "run.sh") == []


def test_a_pin_settles_the_version(bare_project: Path) -> None:
    write(bare_project, {"requirements.txt": "sglang==0.5.19\n"})
    assert verdicts(bare_project, f"{GLM}\n{LAUNCH} --stream-output\n", "run.sh") == []
    write(bare_project, {"requirements.txt": "sglang==1.0.1\n"})
    [finding] = check(bare_project, f"{LAUNCH} --stream-output", "run.sh")
    assert finding["severity"] == "warning"


def test_an_upgrade_is_one_fix_run(bare_project: Path) -> None:
    script = "vllm serve m --enable-reasoning --reasoning-parser qwen3 --swap-space 4\n"
    program = "from vllm import SamplingParams\nSamplingParams(max_new_tokens=9, best_of=1)\n"
    write(bare_project, {"run.sh": script, "main.py": program, "requirements.txt": "vllm==0.35.0"})
    assert willraise("check", "--fix", "--no-cache").status == 0
    assert (bare_project / "run.sh").read_text() == "vllm serve m --reasoning-parser qwen3\n"
    assert (bare_project / "main.py").read_text().endswith("SamplingParams(max_tokens=9)\n")


def test_every_finding_links_to_a_page(bare_project: Path) -> None:
    findings = check(bare_project, "vllm serve m --swap-space 4 --no-such-flag", "run.sh")
    assert [finding["url"].split("/")[-2:] for finding in findings] == [
        ["vllm", "swap-space.md"],
        ["kinds", "unknown-argument.md"],
    ]

#!/usr/bin/env python3
"""Make cases for score.py by building common models with the real library's constructors.

    constructors.py vllm==0.35.0 --python ENV/bin/python --out CASES.jsonl

Each architecture of cases/architectures.jsonl is built with tensor-parallel sizes 1 to 16. At the
sizes that work, it is built again with each quantization. A model that fails on one GPU is left
out, since the pretence may be the cause. A failure's `kind` says if the configuration shows it.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterable
from pathlib import Path

from label import Json, labelled

ARCHITECTURES = Path(__file__).with_name("cases") / "architectures.jsonl"
GPU = "H100-9999GB"
"""The card decides on kernels. Its memory is never what fails."""
COMMANDS = {
    "vllm": "vllm serve ./model --tensor-parallel-size {}\n",
    "sglang": "python -m sglang.launch_server --model-path ./model --tp-size {}\n",
}
_GROUPS = {"num_bits": 4, "type": "int", "symmetric": True, "strategy": "group", "group_size": 128}
QUANTIZATIONS: dict[str, Json] = {
    "fp8": {"activation_scheme": "dynamic", "weight_block_size": [128, 128]},
    "awq": {"bits": 4, "group_size": 128, "version": "gemm", "zero_point": True},
    "gptq": {"bits": 4, "group_size": 128, "desc_act": False, "sym": True},
    "compressed-tensors": {
        "format": "pack-quantized",
        "ignore": ["lm_head"],
        "config_groups": {"group_0": {"targets": ["Linear"], "weights": _GROUPS}},
    },
}


def case_of(library: str, model: Json, method: str, size: int) -> Json:
    config = dict(model["config"])
    if method != "plain":
        config["quantization_config"] = {"quant_method": method, **QUANTIZATIONS[method]}
    command = COMMANDS[library.partition("==")[0]].format(size)
    return {
        "id": f"{model['id']}+{method}+{size}",
        "library": library,
        "entry": "run.sh",
        "files": {
            "run.sh": command,
            "model/config.json": json.dumps(config, indent=1),
            "willraise.toml": f'gpu = "{GPU}"\n',
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="such as vllm==0.35.0")
    parser.add_argument("--python", required=True, help="interpreter that has the library")
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()

    def run(wanted: Iterable[tuple[Json, str, int]]) -> list[Json]:
        return labelled([case_of(args.library, *each) for each in wanted], args.python)

    models = map(json.loads, ARCHITECTURES.read_text().splitlines())
    plain = [(model, "plain", size) for model in models for size in range(1, 17)]
    cases = run(plain)
    working = [each for each, case in zip(plain, cases, strict=True) if not case["raises"]]
    cases += run((model, method, size) for model, _, size in working for method in QUANTIZATIONS)
    broken = tuple(c["id"][:-1] for c in cases if c["raises"] and c["id"].endswith("+1"))
    print("left out:", *(name.rstrip("+") for name in broken))
    with args.out.open("w") as out:
        for case in (c for c in cases if not c["id"].startswith(broken)):
            is_early = "/config/" in ((case["raises"] or {}).get("site") or "")
            kind = "configuration" if is_early else "constructor"
            print(json.dumps(case | {"kind": kind}), file=out)


if __name__ == "__main__":
    main()

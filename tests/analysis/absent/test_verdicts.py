"""Verdicts on Python code when the library is not there."""

from __future__ import annotations

import json
from pathlib import Path

import pytest

from support.catalogs import ENTRY, add_entry, check, install, verdicts
from support.command_line import write

VLLM = "from vllm import LLM, EngineArgs, LLMEngine, SamplingParams\n"
SGLANG = "import sglang as sgl\nfrom sglang.srt.sampling.sampling_params import SamplingParams\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            'scheme = ModelSlimW4A4MXFP4MoEScheme(cfg, weight_prefix="W13")',
            ("warning", "sglang-weight-prefix", '"W13"'),
        ),
        ('ModelSlimW8A8Int8MoE(cfg, "w12")', ("warning", "sglang-weight-prefix", '"w12"')),
        (
            "QuantizationConfigArgs(moe='some_linear_only_shorthand')",
            ("warning", "vllm-quantization-key", "'some_linear_only_shorthand'"),
        ),
        (
            "QuantizationConfigArgs(moe='nvfp4_weight_only')",
            ("warning", "vllm-online-shorthand", "'nvfp4_weight_only'"),
        ),
        (
            "QuantizationConfigArgs(moe='fp8_static_tensor_sym')",
            ("warning", "vllm-quantization-key", "'fp8_static_tensor_sym'"),
        ),
        ("out = fused_gather_attn_decode_dsv4(..., split_k=3)", ("warning", "sglang-split-k", "3")),
        ("out = fused_gather_attn_decode_dsv4(..., split_k=4)", ("hint", "sglang-split-k", "4")),
        (VLLM + "LLM(input(), task='embed')", ("warning", "vllm-task", "task")),
        (VLLM + "LLM('m', max_modle_len=1)", ("warning", "unknown-argument", "max_modle_len")),
        (VLLM + "LLM('m', runner='embed')", ("warning", "invalid-value", "'embed'")),
        (
            VLLM + "def load(**options):\n    LLM('m', **options)\nload(gpu_memory_utilization=90)",
            ("warning", "vllm-memory-utilization", "90"),
        ),
        (
            VLLM + "LLM('m', quantization_config={'moe': 'nvfp4_weight_only'})",
            ("warning", "vllm-online-shorthand", "'nvfp4_weight_only'"),
        ),
        (
            VLLM + "llm = LLM('m')\nllm.generate(prompt_token_ids=[[1]])",
            ("warning", "unknown-argument", "prompt_token_ids"),
        ),
        (
            VLLM + "args = EngineArgs('m')\nargs.dtype = 'bf16'\nLLMEngine.from_engine_args(args)",
            ("warning", "vllm-dtype", "args"),
        ),
        (
            "from vllm.sampling_params import GuidedDecodingParams",
            ("warning", "vllm-guided-decoding-params", "GuidedDecodingParams"),
        ),
        (
            "from sglang.srt.openai_api.protocol import Tool, Function",
            ("warning", "sglang-openai-api-module", "sglang.srt.openai_api.protocol"),
        ),
        (SGLANG + "sgl.Engine('m')", ("warning", "unknown-argument", "'m'")),
        (SGLANG + "sgl.Engine(tp_size=2)", ("warning", "missing-argument", "Engine")),
        (SGLANG + "SamplingParams(top_k=0).verify(9)", ("warning", "sglang-top-k", "verify")),
    ],
)
def test_flagged(bare_project: Path, text: str, expected: tuple[str, str, str]) -> None:
    assert verdicts(bare_project, text) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        'scheme = ModelSlimW4A4MXFP4MoEScheme(cfg, weight_prefix="w13")',
        "ModelSlimW4A4MXFP4MoE(cfg, weight_prefix=input())",
        "QuantizationConfigArgs(moe='fp8_per_tensor_static')",
        "from elsewhere import QuantizationConfigArgs\nQuantizationConfigArgs(moe='x')",
        "from elsewhere import *\nQuantizationConfigArgs(moe='x')",
        "def QuantizationConfigArgs(moe): pass\nQuantizationConfigArgs(moe='x')",
        "LLM(task='embed')",
        VLLM + "try:\n    LLM('m', task='embed')\nexcept TypeError:\n    LLM('m')",
        VLLM + "def f(**options):\n    SamplingParams(min_tokens=50, **options)",
        VLLM + "def f(limit):\n    SamplingParams(min_tokens=50, max_tokens=limit)",
        VLLM + "def f(old):\n    LLM('m', **({'task': 'embed'} if old else {}))",
        VLLM + "a = EngineArgs('m', dtype='bf16')\na.dtype = 'auto'\na.create_engine_config()",
        VLLM + "import x\na = EngineArgs('m', dtype='bf16')\nx.fix(a)\na.create_engine_config()",
        VLLM + "a = EngineArgs('m')\nprint(a.seed + 1, a.anything(), len(a), [*a], a == 1)",
        VLLM + "with LLM('m') as llm:\n    llm.anything(task=1)",
        VLLM + "LLM('m', max_model_len=10**9, tensor_parallel_size=3)",
        VLLM + "import vllm\nif vllm.__version__ < '0.12':\n    LLM('m', task='embed')",
        VLLM + "LLM.generate(LLM('m'), ['hello'], SamplingParams())",
        VLLM + "a = EngineArgs('m')\nprint(vars(a)['seed'], a.__dict__['dtype'])",
        VLLM + "import dataclasses as d\nLLM(**d.asdict(d.replace(EngineArgs('m'), seed=1)))",
        VLLM + "import copy\na = copy.deepcopy(EngineArgs('m'))\nassert a.seed == 0",
        VLLM + "a = EngineArgs('m', compilation_config={})\nprint(a.compilation_config.mode)",
        SGLANG + "p = SamplingParams(top_k=-1)\nassert p.top_k > 0",
        VLLM + "a = EngineArgs('m', dtype='b')\nsetattr(a, input(), 1)\na.create_engine_config()",
        VLLM
        + "a = EngineArgs('m', dtype='b')\nvars(a).update(dtype='auto')\na.create_engine_config()",
        VLLM + "a = EngineArgs('m', dtype='b')\na.other_method()\na.create_engine_config()",
        VLLM + "LLM('m', speculative_config={'num-speculative-tokens': 3})",
        SGLANG + "SamplingParams(top_k=0)",
        SGLANG + "sgl.Engine(server_args=input(), anything=1)",
    ],
)
def test_silent(bare_project: Path, text: str) -> None:
    assert verdicts(bare_project, text) == []


def test_each_mistake_of_a_call_is_a_warning_with_no_site(bare_project: Path) -> None:
    findings = check(bare_project, VLLM + "LLM('m', swap_space=4, dtype='bf16')")
    assert [(f["code"], f["exception"], f["site"]) for f in findings] == [
        ("vllm-swap-space", "TypeError", None),
        ("vllm-dtype", "ValidationError", None),
    ]
    assert findings[0]["message"].endswith("the catalog is right about vLLM 0.35.0)")


@pytest.mark.parametrize(
    ("pin", "keyword", "severities"),
    [
        ("", "enable_dp_attention", ["hint"]),
        ("sglang==0.5.19", "enable_dp_attention", []),
        ("sglang==1.0.1", "enable_dp_attention", ["warning"]),
        ("", "cuda_graph_max_bs", ["warning"]),
        ("sglang==0.5.11", "cuda_graph_max_bs", []),
        ("sglang==1.2.0", "cuda_graph_max_bs", ["warning"]),
        ("sglang==1.2.0", "some_new_option", []),
    ],
)
def test_a_warning_holds_for_every_possible_release(
    bare_project: Path, pin: str, keyword: str, severities: list[str]
) -> None:
    write(bare_project, {"requirements.txt": pin})
    found = verdicts(bare_project, f"{SGLANG}sgl.Engine(model_path='m', {keyword}=1)")
    assert [severity for severity, _, _ in found] == severities


def test_conditions_read_the_checkpoint_and_the_environment(bare_project: Path) -> None:
    config = {"model_type": "llama", "max_position_embeddings": 2048, "num_attention_heads": 12}
    write(bare_project, {"model/config.json": json.dumps(config)})
    call = "LLM('./model', max_model_len=4096)"
    assert verdicts(bare_project, VLLM + call) == [("warning", "vllm-max-model-len", "4096")]
    allowed = "import os\nos.environ['VLLM_ALLOW_LONG_MAX_MODEL_LEN'] = '1'\n"
    assert verdicts(bare_project, VLLM + allowed + call) == []
    write(bare_project, {"model/config.json": "{"})
    assert verdicts(bare_project, VLLM + call) == []


def test_source_overrules_the_catalog(bare_project: Path) -> None:
    add_entry(bare_project)
    text = "import acme\nacme.Loader(batch_size=12)\n"
    assert verdicts(bare_project, text) == [("warning", "acme-batch-size", "12")]
    install(bare_project)
    assert verdicts(bare_project, text) == [("error", "acme-batch-size", "12")]
    install(bare_project, "class Loader:\n    def __init__(self, batch_size): pass\n")
    assert verdicts(bare_project, text) == []


def test_the_projects_own_package_is_not_the_library(bare_project: Path) -> None:
    write(bare_project, {"vllm.py": "globals().update(LLM=dict)\n"})
    assert verdicts(bare_project, "import vllm\nvllm.LLM(task='embed')") == []


@pytest.mark.parametrize(
    "condition",
    [
        "open('ran', 'w').write('x')",
        "__import__('os').mkdir('ran')",
        "exec('import os; os.mkdir(\\\"ran\\\")')",
        "10**10**10 > batch_size",
        "batch_size.pop() and False",
        "input() or 1 / 0",
    ],
)
def test_a_condition_runs_nothing_and_changes_nothing(bare_project: Path, condition: str) -> None:
    add_entry(bare_project, ENTRY.replace("batch_size % 8 != 0", condition))
    assert verdicts(bare_project, "import acme\nacme.Loader(batch_size=[12])\n") == []
    assert not (bare_project / "ran").exists()


SPLIT_K_MODULE = "sglang/kernels/ops/attention/nsa_triton_decode/triton_mla_kernels_decode_fused.py"
RELEASED = "def fused_gather_attn_decode_dsv4(q, s_q=1): pass\n"
FORKED = """\
def fused_gather_attn_decode_dsv4(q, split_k):
    if split_k not in (2, 4):
        raise ValueError(f"Unsupported split_k: {split_k}")
"""


@pytest.mark.parametrize(
    ("source", "value", "expected"),
    [
        (None, 3, [("warning", "ValueError", ["Remove split_k", "Use 4", "Use 2"])]),
        (RELEASED, 3, [("error", "TypeError", ["Remove split_k"])]),
        (RELEASED, 4, [("error", "TypeError", ["Remove split_k"])]),
        (FORKED, 3, [("error", "ValueError", ["Use 4", "Use 2"])]),
        (FORKED, 4, []),
    ],
)
def test_split_k_by_source(
    bare_project: Path, source: str | None, value: int, expected: list
) -> None:
    if source:
        install(bare_project, "", "sglang", "0.5.19")
        write(bare_project / ".venv/lib/python3.11/site-packages", {SPLIT_K_MODULE: source})
    module = SPLIT_K_MODULE.removesuffix(".py").replace("/", ".")
    text = f"from {module} import fused_gather_attn_decode_dsv4 as f\nf(input(), split_k={value})"
    findings = check(bare_project, text)
    assert {finding["code"] for finding in findings} <= {"sglang-split-k"}
    assert [
        (finding["severity"], finding["exception"], [fix["title"] for fix in finding["fixes"]])
        for finding in findings
    ] == expected


def test_a_required_argument_is_not_offered_for_removal(bare_project: Path) -> None:
    [finding] = check(bare_project, 'ModelSlimW4A4MXFP4MoEScheme(cfg, weight_prefix="W13")')
    assert [fix["title"] for fix in finding["fixes"]] == ['Use "w13"', 'Use "w2"']


@pytest.mark.parametrize(
    ("wanted", "safe"), [("", False), ("vllm>=0.30", False), ("vllm==0.35.0", True)]
)
def test_only_an_exact_pin_makes_a_fix_safe(bare_project: Path, wanted: str, safe: bool) -> None:
    write(bare_project, {"requirements.txt": wanted})
    [finding] = check(bare_project, VLLM + "SamplingParams(max_new_tokens=9)")
    assert [(fix["preferred"], fix["safe"]) for fix in finding["fixes"]][:1] == [(True, safe)]

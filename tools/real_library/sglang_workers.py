"""What SGLang's first scheduler does before it computes anything."""

import os
import sys
from typing import Any

import torch
from pretence import MockPackages, bytes_of, machine, measured, pretend_ranks


def start(server_args: Any) -> None:
    """Builds the model on the meta device."""
    from sglang.srt import runtime_context
    from sglang.srt.configs.load_config import LoadConfig
    from sglang.srt.configs.model_config import ModelConfig
    from sglang.srt.layers.moe.utils import initialize_moe_config
    from sglang.srt.model_executor.model_runner_components import moe_ep_setup
    from sglang.srt.model_loader import loader
    from sglang.srt.model_loader.utils import set_default_torch_dtype

    runtime_context.publish(server_args, role="scheduler")
    sizes, config = runtime_context.get_parallel(), ModelConfig.from_server_args(server_args)
    _find_gpus(server_args, sizes)
    pretend_ranks(sizes.tp_size * sizes.pp_size)
    _make_groups(server_args, sizes, config)
    initialize_moe_config()
    quantization = loader._get_quantization_config(config, LoadConfig())
    with set_default_torch_dtype(config.dtype), torch.device("meta"):
        model = loader._initialize_model(config, LoadConfig(), quantization)
    measured["weights"] = bytes_of(model)
    share = server_args.mem_fraction_static or 1
    if measured["weights"] - server_args.cpu_offload_gb * 2**30 >= machine.memory * share:
        raise ValueError("Loaded weights leave no GPU memory for the KV cache")
    moe_ep_setup.check_quantized_moe_compatibility(
        model_config=config,
        tp_size=sizes.tp_size,
        moe_ep_size=sizes.ep_size,
        moe_dp_size=sizes.moe_dp_size,
    )


def _find_gpus(server_args: Any, sizes: Any) -> None:
    """What CUDA says to the last rank on this node."""
    from sglang.srt.entrypoints.engine import _calculate_rank_ranges

    _, _, stages, width = _calculate_rank_ranges(sizes.nnodes, sizes.pp_size, sizes.tp_size, 0)
    copies = 1 if sizes.enable_dp_attention else sizes.dp_size
    step = server_args.gpu_id_step
    last = server_args.base_gpu_id + (copies - 1) * stages * width * step
    if last + (stages - 1) * width + (width - 1) * step >= machine.visible():
        raise RuntimeError("CUDA error: invalid device ordinal")


def _make_groups(server_args: Any, sizes: Any, config: Any) -> None:
    from sglang.srt.distributed import parallel_state as state
    from sglang.srt.layers.dp_attention import initialize_dp_attention

    make = state.GroupCoordinator.__init__

    def without_devices(self: Any, **options: Any) -> None:
        make(self, **options | {name: False for name in options if name.startswith("use_")})

    state.GroupCoordinator.__init__ = without_devices
    state._WORLD = state.init_world_group(list(range(sizes.tp_size * sizes.pp_size)), 0, "fake")
    state.initialize_model_parallel(
        tensor_model_parallel_size=sizes.tp_size,
        attention_data_parallel_size=sizes.dp_size if sizes.enable_dp_attention else 1,
        pipeline_model_parallel_size=sizes.pp_size,
        expert_model_parallel_size=sizes.ep_size,
        attention_context_model_parallel_size=sizes.attn_cp_size,
        moe_data_model_parallel_size=sizes.moe_dp_size,
    )
    initialize_dp_attention(server_args, config)


def load_draft_weight(server_args: Any) -> None:
    """Builds a Quark-quantized NextN draft layer on one CPU rank, and loads a made-up eh_proj."""
    from sglang.srt import distributed
    from sglang.srt.configs.load_config import LoadConfig
    from sglang.srt.configs.model_config import ModelConfig
    from sglang.srt.layers.dp_attention import initialize_dp_attention
    from sglang.srt.layers.quantization.quark.utils import should_ignore_layer
    from sglang.srt.model_loader import loader

    path = server_args.speculative_draft_model_path
    draft = ModelConfig.from_server_args(server_args, path, is_draft_model=True)
    config = draft.hf_config
    if not config.architectures[0].endswith("NextN") or draft.quantization != "quark":
        return
    sys.meta_path.append(MockPackages("vllm"))
    if not hasattr(server_args, "resolve_once"):
        from sglang.srt.server_args import set_global_server_args_for_scheduler

        set_global_server_args_for_scheduler(server_args)
    distributed.init_distributed_environment(1, 0, f"file://{os.getcwd()}/rendezvous", 0, "gloo")
    distributed.initialize_model_parallel()
    initialize_dp_attention(server_args, draft)
    torch.set_default_dtype(draft.dtype)
    quantization = loader._get_quantization_config(draft, LoadConfig())
    model = loader._initialize_model(draft, LoadConfig(), quantization)

    layer, size = f"model.layers.{config.num_hidden_layers}.eh_proj", config.hidden_size
    stored = config.quantization_config
    is_fp4 = stored["global_quant_config"]["weight"]["dtype"] == "fp4"
    if is_fp4 and not should_ignore_layer(layer, stored["exclude"]):
        weight = torch.zeros(size, size, dtype=torch.uint8)  # Two FP4 values fill a byte.
    else:
        weight = torch.zeros(size, 2 * size)
    model.load_weights([(f"{layer}.weight", weight)])

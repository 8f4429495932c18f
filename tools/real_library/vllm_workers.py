"""What vLLM's first worker does before it computes anything, with the model on the meta device."""

import math
from types import SimpleNamespace
from typing import Any

import torch
from pretence import bytes_of, machine, measured, pretend_ranks, stored_tensors

adapters: list[str] = []
"""The folders of the LoRA adapters that the server was told to load."""


def start(config: Any) -> None:
    from vllm.config import set_current_vllm_config
    from vllm.distributed import parallel_state
    from vllm.model_executor.model_loader.utils import initialize_model
    from vllm.platforms import current_platform
    from vllm.utils.torch_utils import set_default_torch_dtype

    parallel = config.parallel_config
    _find_gpus(parallel)
    current_platform.check_if_supports_dtype(config.model_config.dtype)
    pretend_ranks(parallel.world_size_across_dp)
    with set_current_vllm_config(config):
        _make_groups(parallel_state, parallel)
        with set_default_torch_dtype(config.model_config.dtype), torch.device("meta"):
            model = initialize_model(config)
        if config.load_config.load_format != "dummy":
            _load_names(model, config.model_config.model)
        _plan_cache(config, model)
        for folder in adapters if config.lora_config else ():
            _load_adapter(config, model, folder)


def _find_gpus(parallel: Any) -> None:
    """The assertion of `Worker.init_device`, for the last rank on this node."""
    if parallel.distributed_executor_backend in ("ray", "external_launcher"):
        return
    last = parallel.get_local_gpu_index(
        parallel.local_world_size - 1, max(parallel.data_parallel_size_local, 1) - 1
    )
    count = machine.visible()
    assert last < count, f"DP adjusted local rank {last} is out of bounds for {count} devices."


def _make_groups(state: Any, parallel: Any) -> None:
    make = state.GroupCoordinator.__init__

    def without_devices(self: Any, **options: Any) -> None:
        idle = {"use_device_communicator": False, "use_message_queue_broadcaster": False}
        make(self, **options | idle)

    state.GroupCoordinator.__init__ = without_devices
    state._WORLD = state.init_world_group(list(range(parallel.world_size_across_dp)), 0, "fake")
    state.initialize_model_parallel(
        parallel.tensor_parallel_size,
        parallel.pipeline_parallel_size,
        parallel.prefill_context_parallel_size,
        parallel.decode_context_parallel_size,
    )


def _load_names(model: Any, folder: str) -> None:
    """Finds the parameter of each stored tensor, and copies nothing."""
    tensors = list(stored_tensors(folder))
    for parameter in model.parameters() if tensors else ():
        parameter.weight_loader = lambda *_, **__: True
    if tensors:
        model.load_weights(iter(tensors))


def _plan_cache(config: Any, model: Any) -> None:
    """The library's own plan, if nothing but the parameters took any memory."""
    from vllm.platforms import current_platform
    from vllm.v1.attention.backends.utils import resolve_kv_cache_layout
    from vllm.v1.core import kv_cache_planning as planning
    from vllm.v1.worker.gpu.attn_utils import get_kv_cache_layer_configs
    from vllm.v1.worker.worker_base import WorkerBase

    cache = config.cache_config
    offloaded = int(config.offload_config.uva.cpu_offload_gb * 2**30)
    measured["weights"] = max(bytes_of(model) - offloaded, 0)
    current_platform.update_block_size_for_backend(config)
    layers = get_kv_cache_layer_configs(config)
    if size := planning.resolve_mamba_block_size(config, [layers]):
        cache.mamba_block_size = size
        layers = get_kv_cache_layer_configs(config)
    if not layers:
        return
    layouts = WorkerBase.get_supported_kv_cache_layouts(SimpleNamespace(vllm_config=config))
    resolve_kv_cache_layout(config, [layouts], list(layers.values()))
    groups = planning.get_global_kv_cache_groups(config, [layers])
    builder = planning.get_kv_cache_config_builder(config)
    measured["cache"] = planning._max_memory_usage_bytes_from_groups(builder, config, groups)
    allowed = math.ceil(machine.memory * cache.resolved_gpu_memory_utilization)
    available = cache.kv_cache_memory_bytes or allowed - measured["weights"]
    planning.get_kv_cache_configs(config, [layers], [available], groups)


def _load_adapter(config: Any, model: Any, folder: str) -> None:
    from vllm.lora.lora_model import LoRAModel
    from vllm.lora.peft_helper import PEFTHelper
    from vllm.lora.utils import get_supported_lora_modules, process_packed_modules_mapping

    helper = PEFTHelper.from_local_dir(folder, None)
    helper.validate_legal(config.lora_config)
    packed = process_packed_modules_mapping(model)
    supported = get_supported_lora_modules(model)
    expected = {part for name in supported for part in packed.get(name, [name])}
    expected |= {"experts"}.intersection(supported)
    mapper = getattr(model, "hf_to_vllm_mapper", None)
    names = [name for name, _ in stored_tensors(folder)]
    skipped = getattr(model, "lora_skip_prefixes", None)
    mapper = mapper and mapper.get_rename_mapper()
    LoRAModel._validate_lora_modules(names, expected, helper, mapper, skipped, None)

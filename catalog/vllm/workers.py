"""What vLLM's first worker does before it computes. willraise evaluates this, and never runs it."""

# ruff: noqa: F821

import json
from types import SimpleNamespace

MODELS = "vllm.model_executor.models"
GIB = 2**30


class OutOfMemoryError(RuntimeError):
    pass


def platform():
    gpu = machine()
    name = "rocm.RocmPlatform" if gpu.vendor == "AMD" else "cuda.CudaPlatformBase"

    class Stated(need(f"vllm.platforms.{name}")):
        @classmethod
        def device_count(cls):
            return gpu.count or unknown()

        @classmethod
        def get_device_name(cls, device_id=0):
            return gpu.name or unknown()

        @classmethod
        def get_device_capability(cls, device_id=0):
            if gpu.capability is None:
                return unknown()
            return need("vllm.platforms.interface.DeviceCapability")(*divmod(gpu.capability, 10))

    return Stated()


def start(worker, config, adapters=None):
    gpu, settings = machine(), config.model_config
    if gpu.count:
        find_gpus(worker, config.parallel_config, gpu.count)
    if gpu.capability:
        platform().check_if_supports_dtype(settings.dtype)
    rank = getattr(config.lora_config, "max_lora_rank", None)
    kind = settings.hf_config.model_type if settings.hf_text_config is settings.hf_config else None
    worker.remember(max_lora_rank=rank, model_type=kind)
    is_own = settings.model_impl in ("auto", "vllm") and settings.hf_config.model_type != "ordinary"
    if surely(is_own and not settings.hf_config_path) and on_disk(f"{settings.model}/config.json"):
        load_model(worker, config)
    for adapter in adapters if adapters and config.lora_config else ():
        beside("adapters").check(worker, adapter.path, rank, kind)


def find_gpus(worker, parallel, count):
    """Only without Ray are all of a node's ranks on the machine that the command runs on."""
    backend = parallel.distributed_executor_backend
    is_spread = backend not in ("mp", "uni") or parallel.data_parallel_backend != "mp"
    if surely(is_spread, "it doesn't run in a Ray cluster") or not surely(type(backend) is str):
        return
    copies = parallel.data_parallel_size_local if parallel.nnodes_within_dp == 1 else 1
    ranks = parallel.local_world_size * copies
    worker.offer(
        data_parallel_size=[count // parallel.world_size or None] if copies > 1 else [],
        tensor_parallel_size=[count // copies or None],
    )
    assert ranks <= count, f"local rank {ranks - 1} is out of bounds for {count} devices"
    worker.offer()


def load_model(worker, config):
    settings, size = config.model_config, config.parallel_config.tensor_parallel_size
    check_architecture(settings)
    check_rope(worker, settings)
    layers = beside("layers")
    heads = getattr(settings.hf_text_config, "num_attention_heads", 0)
    worker.offer(tensor_parallel_size=[n for n in range(size - 1, 0, -1) if heads % n == 0][:4])
    model = layers.build(worker, config)
    worker.offer()
    if surely(
        layers.generates(settings) and config.load_config.load_format in ("auto", "safetensors")
    ):
        load_names(model, settings.model)
    if machine().memory and not surely(settings.multimodal_config and is_encoder_only(settings)):
        check_memory(worker, config, model)


def check_rope(worker, settings):
    """An override replaces all of the model's RoPE settings, and torch then fails on the base."""
    overrides, config = settings.hf_overrides, settings.hf_config
    given = overrides.get("rope_scaling") if surely(isinstance(overrides, dict)) else None
    if not surely(given and "rope_theta" not in given and "rope_theta" not in overrides):
        return
    if surely(config is settings.hf_text_config and not hasattr(config, "rope_theta")):
        with open(f"{settings.model}/config.json") as file:
            stored = json.load(file)
        base = (stored.get("rope_parameters") or stored).get("rope_theta")
        worker.offer(**{"hf_overrides.rope_scaling.rope_theta": [base]})
        raise TypeError(f"The override {given} has no rope_theta, so the base of RoPE is None")


def is_encoder_only(settings):
    return getattr(settings.multimodal_config, "mm_encoder_only", False)


def check_architecture(settings):
    """With no class of its own, vLLM tries a related one, the checkpoint's, and transformers'."""
    registry, config = need(f"{MODELS}.registry"), settings.hf_config
    names = config.architectures
    if not surely(len(names) == 1 and names[0] not in registry._VLLM_MODELS):
        return
    endings = [ending for ending, _ in need("vllm.config.model.iter_architecture_defaults")()]
    stems = [names[0].removesuffix(ending) for ending in endings if names[0].endswith(ending)]
    if any(stem + ending in registry._VLLM_MODELS for stem in stems for ending in endings):
        return
    if any(name.startswith("AutoModel") for name in getattr(config, "auto_map", None) or ()):
        return
    is_typed = maybe(f"transformers.models.{config.model_type}") or not settings.trust_remote_code
    if is_typed and modules_naming("transformers.models.auto", config.model_type) != []:
        return
    if modules_naming("transformers.models", names[0]) == [] and assuming("no plugin adds it"):
        known = SimpleNamespace(get_supported_archs=lambda: ["..."])
        registry._ModelRegistry._raise_for_unsupported(known, names)


def load_names(model, folder):
    """Gives the model one name for each part that the checkpoint has at its top."""
    names = tensor_names(folder, "model", 0, 1)
    if not names or on_disk(f"{folder}/params.json"):
        return
    loader = need(f"{MODELS}.utils.AutoWeightsLoader")
    mapper = need(f"{MODELS}.utils.WeightsMapper")
    load, rename, skip = loader._load_module, mapper.apply, loader._filter_skipped
    mapper.apply = lambda self, weights: list(rename(self, weights))
    loader._filter_skipped = lambda self, weights: list(skip(self, weights))
    for owner, name in (
        (loader, "REMOVE_UNUSED_ROTARY_EMBEDS_MAPPER"),
        (model, "hf_to_vllm_mapper"),
    ):
        if surely(getattr(owner, name, None)):
            setattr(owner, name, as_written(getattr(owner, name)))
    loader._load_module = lambda self, prefix, *rest: [] if prefix else load(self, prefix, *rest)
    loader._groupby_prefix = lambda self, pairs: [(name.split(".")[0], []) for name, _ in pairs]
    model.load_weights([(name, inert("tensor")) for name in names])


def check_memory(worker, config, model):
    cache, settings = config.cache_config, config.model_config
    share = getattr(cache, "resolved_gpu_memory_utilization", cache.gpu_memory_utilization)
    length = settings.max_model_len
    is_planned = cache.kv_cache_memory_bytes is None and cache.num_gpu_blocks_override is None
    if not surely(is_planned):
        share, length = 1, 0
    is_sparse = getattr(getattr(config, "attention_config", None), "hisparse_config", None)
    if not surely(settings.original_max_model_len != -1 and not is_sparse):
        length = 0
    total = worker.add_up(model, share, length, offloaded(config))
    if total is None:
        return
    size, most = config.parallel_config.tensor_parallel_size, machine().count or 8
    worker.offer(
        max_model_len=[total.fitting_length] if total.weights_fit else [],
        tensor_parallel_size=[size * n for n in (2, 4, 8) if size * n <= most],
    )
    if not total.fits_the_card:
        raise OutOfMemoryError(f"Out of GPU memory: {total.text}")
    if not total.weights_fit:
        raise ValueError(f"No available memory for the cache blocks: {total.text}")
    if not total.fits:
        raise ValueError(f"The KV cache can't hold one request of the full length: {total.text}")
    worker.offer()


def offloaded(config):
    if not hasattr(config, "offload_config"):
        return config.cache_config.cpu_offload_gb * GIB
    if surely(not config.offload_config.prefetch.offload_group_size):
        return config.offload_config.uva.cpu_offload_gb * GIB
    return unknown()


def request_adapter(request, max_lora_rank=None, model_type=None):
    if max_lora_rank and assuming("the request goes to the engine that was started before it"):
        beside("adapters").check(None, request.lora_path, max_lora_rank, model_type)

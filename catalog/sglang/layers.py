"""Builds SGLang's model for the first rank. willraise evaluates this file, and never runs it."""

# ruff: noqa: F821

import torch

LEAVES = ("LinearBase", "VocabParallelEmbedding", "RadixAttention", "FusedMoE", "MultiPlatformOp")
BAGS = ["device", "model", "schedule", "memory", "spec", "lora", "mm", "disagg", "serving"]
SECTIONS = ("moe", "kernel", "comm", "features", "graph", "mamba", "deterministic", "overlap")
METHODS = "sglang.srt.layers.quantization.QUANTIZATION_METHODS"
MOE = "sglang.srt.layers.moe.utils"


def build(worker, settings, config, cls):
    worker.prepare(
        (settings, config),
        stand_ins(worker, settings, config, cls),
        LEAVES,
        ("layer_id", "layer_idx"),
    )
    quantization = None
    if config.quantization is not None:
        settle(cls, packed_modules_mapping={}, remap_prefix=None, hf_to_sglang_mapper=None)
        cls.packed_modules_mapping = as_written(cls.packed_modules_mapping)
        loading = need("sglang.srt.configs.load_config.LoadConfig")()
        quantization = need("sglang.srt.model_loader.loader._get_quantization_config")(
            config, loading
        )
    return cls(config=config.hf_config, quant_config=keep(quantization))


class Settings:
    """Any of the namespaces into which the server's settings are sorted."""

    def __init__(self, settings, **more):
        self.settings = settings
        for name, value in more.items():
            setattr(self, name, value)

    def __getattr__(self, name):
        if name in SECTIONS:
            return Settings(self.settings)
        return 0 if name.endswith("_rank") else getattr(self.settings, name, inert(name))


class Group:
    def __init__(self, size):
        self.world_size, self.rank_in_group = size, 0
        self.is_first_rank, self.is_last_rank = True, size == 1

    def __getattr__(self, name):
        return inert(name)


def stand_ins(worker, settings, config, cls):
    """For the other ranks, for the GPU, and to note what each part takes of its memory."""
    size, stages, experts = settings.tp_size, settings.pp_size, settings.ep_size
    if hasattr(settings, "enable_dp_attention"):
        copies = settings.dp_size if settings.enable_dp_attention else 1
    else:
        copies = settings.attn_dp_size
    widths = {
        "tp_size": size,
        "attn_dp_size": copies,
        "attn_dp_enabled": copies > 1,
        "attn_tp_size": size // copies // getattr(settings, "attn_cp_size", 1),
        "moe_ep_size": experts,
        "moe_tp_size": size // experts // getattr(settings, "moe_dp_size", 1),
    }
    capability = machine().capability
    plain, weight = number_sizes(settings, config) if machine().memory else (0, 0)
    is_tied = getattr(config.hf_text_config, "tie_word_embeddings", True)
    is_tied = is_tied or getattr(config.hf_config, "tie_word_embeddings", False)

    def make_layers(num_hidden_layers, layer_fn, pp_rank, pp_size, prefix):
        is_split = pp_rank is not None and pp_size is not None
        indices = need("sglang.srt.distributed.utils.get_pp_indices")
        start, end = indices(num_hidden_layers, 0, pp_size) if is_split else (0, num_hidden_layers)

        def make(index):
            return layer_fn(idx=index, prefix=f"{prefix}.{index}" if prefix else f"{index}")

        layers = worker.layers(config.hf_text_config, num_hidden_layers, start, end, make)
        return (layers, start, end) if is_split else layers

    def linear(self, input_size, output_size):
        shares = 1 if type(self).__name__ == "ReplicatedLinear" else size
        holds(self, input_size * output_size * weight / shares)
        return NotImplemented

    def embedding(self, num_embeddings, embedding_dim):
        if type(self).__name__ == "VocabParallelEmbedding":
            holds(self, num_embeddings * embedding_dim * (plain if weight >= 1 else weight) / size)
        elif surely(not is_tied):
            holds(self, num_embeddings * embedding_dim * weight / size)
        return NotImplemented

    def mixture(self, num_experts, hidden_size, intermediate_size, is_gated):
        matrices = num_experts * (3 if surely(is_gated) else 2)
        holds(self, matrices * hidden_size * intermediate_size * weight / size)
        return NotImplemented

    return {
        **dict.fromkeys(
            [f"get_{bag}" for bag in BAGS if bag != "device"], lambda: Settings(settings)
        ),
        "sglang.srt.runtime_context.get_device": lambda: Settings(settings),
        **dict.fromkeys(("is_cpu", "is_npu", "is_xpu", ".is_out_of_tree"), lambda: False),
        "get_exec": lambda: Settings(settings),
        "get_server_args": lambda: Settings(settings),
        "get_global_server_args": lambda: Settings(settings),
        "get_parallel": lambda: Settings(settings, **widths),
        "get_tp_group": lambda: Group(size),
        "get_pp_group": lambda: Group(stages),
        "get_attention_tp_size": lambda: widths["attn_tp_size"],
        "get_attention_tp_rank": lambda: 0,
        "get_attention_dp_size": lambda: copies,
        "get_moe_ep_group": lambda: Group(experts),
        "get_moe_tp_group": lambda: Group(widths["moe_tp_size"]),
        "is_dp_attention_enabled": lambda: copies > 1,
        "get_moe_runner_backend": lambda: need(f"{MOE}.MoeRunnerBackend")(
            settings.moe_runner_backend
        ),
        "get_moe_a2a_backend": lambda: need(f"{MOE}.MoeA2ABackend")(settings.moe_a2a_backend),
        "get_device_capability": lambda: divmod(capability, 10) if capability else NotImplemented,
        "get_model_architecture": lambda: (cls, cls.__name__),
        "get_quantization_config": lambda quantization: need(METHODS)[quantization],
        "BasevLLMParameter.__init__": lambda self: leave_open(self),
        "set_weight_attrs": lambda: None,
        "make_layers": make_layers,
        "get_rope": lambda: inert("rope"),
        "get_rope_wrapper": lambda: inert("rope"),
        "LinearBase.__init__": linear,
        "VocabParallelEmbedding.__init__": embedding,
        "FusedMoE.__init__": mixture,
    }


def number_sizes(settings, config):
    """The fewest bytes of a plain weight, and of one that may be quantized."""
    plain = 4 if surely(config.dtype is torch.float32) else 2
    bits, _ = stored_bits(settings.model_path)
    stored = getattr(config.hf_config, "quantization_config", None) or {}
    if surely(config.quantization is None and not getattr(settings, "torchao_config", None)):
        bits = 8 * plain
    elif not surely(settings.json_model_override_args == "{}"):
        bits = 0
    elif surely(config.quantization == "fp8"):
        bits = min(bits or 8, 8)
    elif not surely(str(config.quantization).startswith(stored.get("quant_method", "?"))):
        bits = 0
    return plain, bits / 8

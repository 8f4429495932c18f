"""Builds vLLM's model for the first rank. willraise evaluates this file, and never runs it."""

# ruff: noqa: F821

from contextlib import contextmanager, nullcontext
from copy import copy
from types import SimpleNamespace

import torch

MODELS = "vllm.model_executor.models"
LAYERS = "vllm.model_executor.layers"
LEAVES = ("LinearBase", "VocabParallelEmbedding", "Attention", "MLAAttention", "CustomOp")
KERNEL_CHOOSERS = ("choose_mp_linear_kernel", "choose_scaled_mm_linear_kernel")
GENERATING = ("ForCausalLM", "ForConditionalGeneration", "LMHeadModel")


def build(worker, config):
    # It would lack the layers that aren't built.
    config.compilation_config.static_forward_context = unknown()
    interface = need(f"{MODELS}.interfaces.SupportsMultiModal")
    interface._mark_tower_model = interface._mark_composite_model = tower
    interface._mark_language_model = unmarked
    worker.prepare(config, stand_ins(worker, config), LEAVES, ("layer_id", "layer_idx"))
    return initialize_model(config, "", None)


def tower(*args, **options):
    return uncounted()


def unmarked(*args, **options):
    return nullcontext()


@contextmanager
def uncounted():
    """A limit of no images leaves a vision tower without weights."""
    counting(False)
    yield
    counting(True)


def generates(settings):
    """Whether the class is used as it is, and not turned into one that pools."""
    is_plain = settings.runner in ("auto", "generate") and settings.convert in ("auto", "none")
    is_named_so = settings.hf_config.architectures[0].endswith(GENERATING)
    return is_plain and is_named_so and not on_disk(f"{settings.model}/modules.json")


def class_of(config):
    registry = need(f"{MODELS}.registry")
    for architecture in config.architectures:
        if architecture in registry._VLLM_MODELS:
            module, name = registry._VLLM_MODELS[architecture]
            if module == "transformers":
                return beside("backend").Model
            return need(f"{module if module.startswith('vllm.') else f'{MODELS}.{module}'}.{name}")
    return unknown()


def initialize_model(vllm_config, prefix, model_class):
    cls = model_class or class_of(vllm_config.model_config.hf_config)
    if vllm_config.quant_config is not None:
        settle(cls, hf_to_vllm_mapper=None, packed_modules_mapping=None)
        cls.packed_modules_mapping = as_written(cls.packed_modules_mapping)
        cls.hf_to_vllm_mapper = as_written(cls.hf_to_vllm_mapper)
        need("vllm.model_executor.model_loader.utils.configure_quant_config")(
            vllm_config.quant_config, cls
        )
    return cls(vllm_config=vllm_config, prefix=prefix)


def with_hf_config(self, hf_config, architectures):
    config, settings, hf_config = copy(self), copy(self.model_config), copy(hf_config)
    hf_config.architectures = architectures or hf_config.architectures or unknown()
    if hasattr(settings.hf_config, "tie_word_embeddings"):
        hf_config.get_text_config().tie_word_embeddings = settings.hf_config.tie_word_embeddings
    config.model_config, settings.hf_config = settings, hf_config
    settings.model_arch_config = settings.get_model_arch_config()
    return keep(config)


def stand_ins(worker, config):
    """For the other ranks, for the GPU, and to note what each part takes of its memory."""
    parallel, settings = config.parallel_config, config.model_config
    size, stages = parallel.tensor_parallel_size, parallel.pipeline_parallel_size
    copies = parallel.data_parallel_size
    context = getattr(parallel, "prefill_context_parallel_size", 1)
    plain, weight, cached = number_sizes(config) if machine().memory else (0, 0, 0)
    cached /= context * getattr(parallel, "decode_context_parallel_size", 1)
    is_tied = getattr(settings.hf_text_config, "tie_word_embeddings", True)
    is_tied = is_tied or getattr(settings.hf_config, "tie_word_embeddings", False)
    mixtures = {}

    def make_layers(num_hidden_layers, layer_fn, prefix):
        start, end = need("vllm.distributed.utils.get_pp_indices")(num_hidden_layers, 0, stages)
        make = lambda index: layer_fn(prefix=f"{prefix}.{index}")  # noqa: E731
        return (
            start,
            end,
            worker.layers(settings.hf_text_config, num_hidden_layers, start, end, make),
        )

    def linear(self, input_size, output_size):
        shares = 1 if type(self).__name__ == "ReplicatedLinear" else size
        holds(self, input_size * output_size * weight / shares)
        return NotImplemented

    def embedding(self, num_embeddings, embedding_dim):
        if type(self).__name__ == "VocabParallelEmbedding":
            holds(self, num_embeddings * embedding_dim * (plain if weight >= 1 else weight) / size)
        elif surely(not is_tied and generates(settings)):
            holds(self, num_embeddings * embedding_dim * weight / size)
        return NotImplemented

    def experts(moe_config):
        keep(moe_config)
        matrices = moe_config.num_local_experts * (3 if moe_config.is_act_and_mul else 2)
        width = moe_config.intermediate_size // moe_config.tp_size
        mixtures["last"] = matrices * moe_config.hidden_dim * width * weight
        return NotImplemented

    def mixture(proceed, num_experts, hidden_size, intermediate_size, quant_config):
        kind = f"{num_experts} {hidden_size} {intermediate_size} {quant_config is None}"

        def first():
            mixtures["last"] = 0
            proceed()
            return mixtures["last"]

        made = object.__new__(need(f"{LAYERS}.fused_moe.runner.moe_runner.MoERunner"))
        leave_open(made)
        holds(made, worker.once(kind, first))
        return made

    def attention(self, num_heads, head_size, num_kv_heads, head_size_v, attn_type, cache_config,
                  per_layer_sliding_window, kv_sharing_target_layer_name):  # fmt: skip
        is_usual = type(self).__name__ == "Attention" and attn_type == "decoder"
        if surely(is_usual and kv_sharing_target_layer_name is None):
            window = per_layer_sliding_window or (cache_config and cache_config.sliding_window)
            numbers = (num_kv_heads or num_heads) * (head_size + (head_size_v or head_size))
            caches(self, numbers * cached, window)
        return NotImplemented

    def latent_attention(self, kv_lora_rank, qk_rope_head_dim, sliding_window,
                         kv_sharing_target_layer_name):  # fmt: skip
        if surely(type(self).__name__ == "MLAAttention" and kv_sharing_target_layer_name is None):
            caches(self, (kv_lora_rank + qk_rope_head_dim) * cached, sliding_window)
        leave_open(self)

    return {
        **dict.fromkeys((".is_cpu", ".is_xpu", ".is_tpu", ".is_out_of_tree"), lambda: False),
        "get_tp_group": lambda: group(size),
        "get_pp_group": lambda: group(stages),
        "get_dp_group": lambda: group(copies),
        "get_pcp_group": lambda: group(context),
        "get_ep_group": lambda: group(size * copies * context),
        "get_current_vllm_config": lambda: config,
        "get_current_vllm_config_or_none": lambda: config,
        "initialize_model": initialize_model,
        "VllmConfig.with_hf_config": with_hf_config,
        "make_layers": make_layers,
        "convert_model_cls": lambda model_cls: (
            model_cls if surely(generates(settings)) else unknown()
        ),
        "get_rope": lambda: inert("rope"),
        "get_attn_backend": lambda: inert("backend"),
        "get_vit_attn_backend": lambda: inert("backend"),
        "CustomOp.dispatch_forward": lambda: inert("forward"),
        "_get_tied_embedding_params": lambda: {},
        **dict.fromkeys(KERNEL_CHOOSERS, lambda: inert("kernel")),
        "LinearBase.__init__": linear,
        "VocabParallelEmbedding.__init__": embedding,
        "RoutedExperts.__init__": experts,
        "FusedMoEFactory": mixture,
        "BasevLLMParameter.__init__": lambda self: leave_open(self),
        "set_weight_attrs": lambda: None,
        f"{LAYERS}.attention.attention.Attention.__init__": attention,
        "MLAAttention.__init__": latent_attention,
    }


def group(size):
    made = Group()
    made.world_size, made.is_first_rank, made.is_last_rank = size, True, size == 1
    made.rank_in_group = 0
    made.device_group = SimpleNamespace(size=lambda: size, rank=lambda: 0)
    return made


class Group:
    def __getattr__(self, name):
        return inert(name)


def number_sizes(config):
    """The fewest bytes of a plain weight, of one that may be quantized, and of a cached number."""
    settings, kind = config.model_config, config.cache_config.cache_dtype
    plain = 4 if surely(settings.dtype is torch.float32) else 2
    weight_bits, cache_bits = stored_bits(settings.model)
    if surely(settings.quantization is None and config.quant_config is None):
        weight_bits = 8 * plain
    elif not surely(not settings.hf_overrides and not getattr(settings, "quantization_config", 0)):
        weight_bits = 0
    elif not weight_bits and surely(settings.quantization == "fp8"):
        weight_bits = 8
    if not surely(kind in ("auto", "bfloat16", "float16")):
        cache_bits = 8 if surely(kind.startswith("fp8")) else 0
    return plain, weight_bits / 8, cache_bits / 8

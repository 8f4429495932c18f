"""A model that vLLM takes from transformers. willraise evaluates this file, and never runs it.

vLLM traces such a model with torch.fx, and puts its own layers in the place of transformers'. That
can't be followed. These are the layers that it makes for the parts that the configuration's
tensor-parallel plan names.
"""

# ruff: noqa: F821

import torch
from vllm.model_executor.layers import linear
from vllm.model_executor.layers.attention.attention import Attention
from vllm.model_executor.layers.vocab_parallel_embedding import (
    ParallelLMHead,
    VocabParallelEmbedding,
)
from vllm.model_executor.models.utils import make_layers

WIDENING = ("up_proj", "fc1", "c_fc", "dense_h_to_4h")
NARROWING = ("down_proj", "fc2", "c_proj", "dense_4h_to_h")
EXPERT_COUNTS = ("num_experts", "num_local_experts", "n_routed_experts")
MIXED = ("mlp_only_layers", "first_k_dense_replace", "mlp_layer_types", "num_dense_layers")


class Model(torch.nn.Module):
    def __init__(self, vllm_config, prefix):
        super().__init__()
        config = vllm_config.model_config.hf_config
        plan = {name.rpartition(".")[2] for name in config.base_model_tp_plan or ()}
        self.embed_tokens = VocabParallelEmbedding(config.vocab_size, config.hidden_size)
        _, _, self.layers = make_layers(
            config.num_hidden_layers,
            lambda prefix: Layer(vllm_config, plan, prefix),
            "model.layers",
        )
        if vllm_config.parallel_config.pipeline_parallel_size == 1:
            self.lm_head = ParallelLMHead(config.vocab_size, config.hidden_size)


class Layer(torch.nn.Module):
    def __init__(self, vllm_config, plan, prefix):
        super().__init__()
        config, quantization = vllm_config.model_config.hf_config, vllm_config.quant_config
        if "k_proj" in plan or "qkv_proj" in plan:
            self.attend(vllm_config, config, quantization, prefix)
        experts = [
            getattr(config, name) for name in EXPERT_COUNTS if surely(getattr(config, name, 0))
        ]
        if not experts:
            self.feed(config, quantization, plan, config.intermediate_size, f"{prefix}.mlp")
        elif not any(surely(getattr(config, name, 0)) for name in MIXED):
            self.route(config, quantization, plan, experts[0], f"{prefix}.mlp")

    def attend(self, vllm_config, config, quantization, prefix):
        parallel = vllm_config.parallel_config
        width, heads = config.hidden_size, config.num_attention_heads
        size = getattr(config, "head_dim", None) or width // heads
        options = {"bias": False, "quant_config": quantization}
        shared = getattr(config, "num_key_value_heads", None) or heads
        self.qkv_proj = linear.QKVParallelLinear(
            width, size, heads, shared, prefix=f"{prefix}.self_attn.qkv_proj", **options
        )
        self.o_proj = linear.RowParallelLinear(
            heads * size, width, prefix=f"{prefix}.self_attn.o_proj", **options
        )
        kinds = getattr(config, "layer_types", None)
        slides = kinds and kinds[int(prefix.rpartition(".")[2])] == "sliding_attention"
        self.attn = Attention(
            heads // parallel.tensor_parallel_size,
            size,
            1.0,
            max(1, shared // parallel.tensor_parallel_size),
            cache_config=vllm_config.cache_config,
            per_layer_sliding_window=config.sliding_window if slides else None,
            prefix=f"{prefix}.self_attn.attn",
        )

    def feed(self, config, quantization, plan, inner, prefix):
        width, options = config.hidden_size, {"bias": False, "quant_config": quantization}
        if "gate_proj" in plan:
            self.up = linear.MergedColumnParallelLinear(
                width, [inner, inner], prefix=f"{prefix}.gate_up_proj", **options
            )
        elif "gate_up_proj" in plan:
            self.up = linear.ColumnParallelLinear(
                width, 2 * inner, prefix=f"{prefix}.gate_up_proj", **options
            )
        elif name := next((name for name in WIDENING if name in plan), None):
            self.up = linear.ColumnParallelLinear(
                width, inner, prefix=f"{prefix}.{name}", **options
            )
        if name := next((name for name in NARROWING if name in plan), None):
            self.down = linear.RowParallelLinear(inner, width, prefix=f"{prefix}.{name}", **options)

    def route(self, config, quantization, plan, count, prefix):
        if getattr(config, "decoder_sparse_step", 1) != 1:
            return
        if inner := getattr(config, "shared_expert_intermediate_size", 0):
            self.feed(config, quantization, plan, inner, f"{prefix}.shared_expert")
        self.experts = need("vllm.model_executor.layers.fused_moe.layer.FusedMoEFactory")(
            num_experts=count,
            top_k=config.num_experts_per_tok,
            hidden_size=config.hidden_size,
            intermediate_size=getattr(config, "moe_intermediate_size", config.intermediate_size),
            quant_config=quantization,
            prefix=f"{prefix}.experts",
        )

"""SGLang: no kernel merges three splits, and no release takes the argument at all."""

from sglang.kernels.ops.attention.nsa_triton_decode.triton_mla_kernels_decode_fused import (
    fused_gather_attn_decode_dsv4,
)


def decode(q, kv_cache, indices):
    return fused_gather_attn_decode_dsv4(q, kv_cache, indices, 64, 0.04, split_k=3)

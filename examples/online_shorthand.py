"""vLLM: a shorthand for linear layers used for MoE layers, and a widely quoted fix that raises."""

from vllm.config.quantization import QuantizationConfigArgs

wrong_field = QuantizationConfigArgs(moe="nvfp4_weight_only")
quoted_fix = QuantizationConfigArgs(moe="fp8_static_tensor_sym")
working_fix = QuantizationConfigArgs(moe="fp8_per_tensor_static")

"""SGLang: the prefix of an MoE weight group is matched exactly."""

from sglang.srt.layers.quantization.modelslim.schemes import ModelSlimW4A4MXFP4MoE

config = {"quant_method": "modelslim"}
scheme = ModelSlimW4A4MXFP4MoE(config, weight_prefix="W13")

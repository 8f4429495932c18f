"""Runs SGLang up to the launch of its schedulers, a pipeline's config, or a Triton kernel.

The GPU is stood in for: the device is "cuda" with capability 9.0, and `sgl_kernel` is a mock.
"""

import argparse
import importlib.abc
import importlib.machinery
import importlib.util
import os
import sys
from types import ModuleType
from typing import Any, NoReturn
from unittest.mock import MagicMock

from harness import Cut

VARIABLES = {"SGLANG_SKIP_SGL_KERNEL_VERSION_CHECK": "1"}
PROGRAMS = ("ffmpeg", "ffprobe")


def prepare() -> None:
    """Imports SGLang once, so that each example only has to fork."""
    import torch

    if torch.version.cuda is None:
        schema = "(Tensor dets, Tensor scores, float iou_threshold) -> Tensor"
        torch.library.define("torchvision::nms", schema)
        torch.library.define("torchvision::qnms", schema)
    for operator in ("npu_dynamic_quant", "npu_dynamic_mx_quant"):
        torch.library.define(f"npu::{operator}", "(Tensor x) -> (Tensor, Tensor)")
    torch.cuda.get_device_capability = lambda device=None: (9, 0)
    sys.meta_path.append(_MockPackage("sgl_kernel"))

    from sglang.srt import utils
    from triton.runtime.jit import KernelInterface

    for module in (utils, sys.modules[utils.get_device.__module__]):
        vars(module)["get_device_capability"] = lambda device_id=0: (9, 0)
        vars(module)["get_device"] = lambda device_id=None: "cuda"

    from sglang.srt.entrypoints.http_server import Engine

    Engine._launch_scheduler_processes = staticmethod(_start_schedulers)
    KernelInterface.__getitem__ = _cut
    if importlib.util.find_spec("cache_dit"):
        _prepare_diffusion()


def server_parser() -> argparse.ArgumentParser:
    """The parser of `python -m sglang.launch_server`."""
    from sglang.srt.server_args import ServerArgs

    parser = argparse.ArgumentParser()
    ServerArgs.add_cli_args(parser)
    return parser


def other_flags() -> list[str]:
    """The flags of the diffusion server, which `sglang serve` starts for such a model."""
    if not importlib.util.find_spec("cache_dit"):
        return []
    from sglang.multimodal_gen.runtime.entrypoints.cli import serve

    parser = serve.FlexibleArgumentParser()
    serve.add_multimodal_gen_serve_args(parser)
    return sorted(parser._option_string_actions)


def extra_keywords(path: str) -> tuple[str, ...]:
    """The old keywords that Engine still translates."""
    module = importlib.import_module("sglang.srt.server_args")
    return tuple(getattr(module, "RENAMED_KWARGS", ())) if path == "sglang.Engine" else ()


class _MockPackage(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, name: str) -> None:
        self.name = name

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name.partition(".")[0] != self.name:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        def attribute(name: str) -> MagicMock:
            if name.startswith("__"):
                raise AttributeError(name)
            return MagicMock(name=name)

        vars(module)["__getattr__"] = attribute


def _prepare_diffusion() -> None:
    """Builds a pipeline in this process and not in a worker, and stops once its config is read."""
    from sglang.multimodal_gen import registry
    from sglang.multimodal_gen.runtime import launch_server, pipelines_core
    from sglang.multimodal_gen.runtime.entrypoints import diffusion_generator

    def start_workers(server_args: Any, *_arguments: Any, **_keywords: Any) -> None:
        pipelines_core.build_pipeline(server_args)

    def read_config(self: Any, model_path: str, server_args: Any, **_keywords: Any) -> NoReturn:
        self.model_path, self.server_args = model_path, server_args
        self._load_config()
        raise Cut

    launch_server.launch_server = diffusion_generator.launch_server = start_workers
    pipelines_core.ComposedPipelineBase.__init__ = read_config
    registry.get_registered_pipeline_names()


def _start_schedulers(server_args: Any, *_arguments: Any, **_keywords: Any) -> NoReturn:
    if server_args.speculative_algorithm:
        _load_draft_weight(server_args)
    raise Cut


def _load_draft_weight(server_args: Any) -> None:
    """Builds a Quark-quantized NextN draft layer on one CPU rank, and loads a made-up eh_proj."""
    import torch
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
    sys.meta_path.append(_MockPackage("vllm"))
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


def _cut(*_arguments: object) -> NoReturn:
    raise Cut

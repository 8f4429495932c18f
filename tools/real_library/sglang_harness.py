"""Runs SGLang up to a model on the meta device, a pipeline's config, or a Triton kernel.

The GPU is stood in for, and the packages of kernels are mocks.
"""

import argparse
import importlib.abc
import importlib.machinery
import importlib.util
import re
import sys
from collections.abc import AsyncIterator
from types import SimpleNamespace
from typing import Any, NoReturn
from unittest.mock import MagicMock

import posting
import sglang_workers
import torch
from harness import Cut
from pretence import MockPackages, machine, pretend_gpus

VARIABLES = {"SGLANG_SKIP_SGL_KERNEL_VERSION_CHECK": "1"}
PROGRAMS = ("ffmpeg", "ffprobe")


def prepare() -> None:
    """Imports SGLang once, so that each example only has to fork."""
    pretend_gpus()
    for operator in ("npu_dynamic_quant", "npu_dynamic_mx_quant"):
        torch.library.define(f"npu::{operator}", "(Tensor x) -> (Tensor, Tensor)")
    sys.meta_path.append(MockPackages("sgl_kernel", "flashinfer"))
    importlib.import_module("sgl_kernel.scalar_type").scalar_types = _ScalarTypes()

    from sglang.srt import utils
    from triton.runtime.jit import KernelInterface

    for module in (utils, sys.modules[utils.get_device.__module__]):
        vars(module)["get_device_capability"] = torch.cuda.get_device_capability
        vars(module)["get_device"] = lambda device_id=None: "cuda"
        vars(module)["is_cuda"] = lambda: True
        vars(module)["get_nvgpu_memory_capacity"] = lambda: machine.memory >> 20

    torch.version.cuda = torch.version.cuda or "13.0"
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


class _ScalarTypes:
    """The formats of quantized numbers, such as `uint4b8`, which layers take their sizes from."""

    def __getattr__(self, name: str) -> MagicMock:
        kind = MagicMock(name=name, size_bits=int(re.findall(r"\d+", name)[0]))
        setattr(self, name, kind)
        return kind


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
    if posting.commands:
        posting.send(_front_end())
    if server_args.speculative_algorithm:
        sglang_workers.load_draft_weight(server_args)
    elif hasattr(server_args, "resolve_once"):
        sglang_workers.start(server_args)
    raise Cut


def _front_end() -> Any:
    """The real application, which stops once a request's sampling parameters are accepted."""
    from sglang.srt.entrypoints import http_server
    from sglang.srt.sampling.sampling_params import SamplingParams

    async def generate_request(request: Any, _raw: object) -> AsyncIterator[dict[str, Any]]:
        SamplingParams(**request.sampling_params or {}).verify(sys.maxsize)
        yield {}

    async def handle_request(request: Any, _raw: object) -> Any:
        try:
            SamplingParams(**request.to_sampling_params([], {})).verify(sys.maxsize)
        except ValueError as error:
            return http_server._create_error_response(error)
        return {}

    manager = SimpleNamespace(generate_request=generate_request)
    http_server._global_state = SimpleNamespace(tokenizer_manager=manager)
    http_server.app.state.openai_serving_chat = SimpleNamespace(handle_request=handle_request)
    return http_server.app


def _cut(*_arguments: object) -> NoReturn:
    raise Cut

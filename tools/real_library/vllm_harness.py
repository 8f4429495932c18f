"""Runs vLLM up to the point where its first worker would compute. No weight is read."""

import argparse
import asyncio
import importlib
import logging
import pkgutil
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn
from unittest.mock import MagicMock

import posting
import vllm_workers
from harness import Cut
from pretence import MockPackages, machine, pretend_gpus, pretend_operators

VARIABLES = {
    "VLLM_CACHE_ROOT": str(Path(sys.prefix, "cache")),
    "VLLM_HOST_IP": "127.0.0.1",
    "VLLM_NO_USAGE_STATS": "1",
}
_PRELOADED = (
    "vllm.entrypoints.llm",
    "vllm.entrypoints.cli.benchmark.main",
    "vllm.entrypoints.cli.launch",
    "vllm.entrypoints.cli.run_batch",
    "vllm.entrypoints.cli.serve",
    "vllm.model_executor.models.llama",
)
_COMPILED = (
    "vllm._C_stable_libtorch",
    "vllm._moe_C_stable_libtorch",
    "vllm.vllm_flash_attn._vllm_fa2_C",
    "vllm.vllm_flash_attn._vllm_fa3_C",
)
_CUTS = (
    ("vllm.entrypoints.cli.serve", "CoreEngineProcManager"),
    ("vllm.entrypoints.cli.serve", "MultiprocExecutor"),
)


def prepare() -> None:
    """Imports vLLM once, so that each example only has to fork."""
    logging.disable()
    _pretend_cuda()
    for module in _PRELOADED:
        importlib.import_module(module)
    logging.disable(logging.NOTSET)
    # Only now, so that the libraries which are loaded go on taking them for absent.
    sys.meta_path.append(MockPackages("torchvision", "cutlass", "cuda", "quack", "humming"))
    for owner, name in _CUTS:
        setattr(pkgutil.resolve_name(owner), name, _cut)
    for engine in ("llm_engine:LLMEngine", "async_llm:AsyncLLM"):
        pkgutil.resolve_name(f"vllm.v1.engine.{engine}").__init__ = _start_workers
    pkgutil.resolve_name("vllm.entrypoints.cli.serve").launch_core_engines = partial(
        _start_workers, None
    )
    arguments = pkgutil.resolve_name("vllm.engine.arg_utils:EngineArgs")
    arguments.from_cli_args = classmethod(_noting_adapters(arguments.from_cli_args.__func__))
    serve = pkgutil.resolve_name("vllm.entrypoints.cli.serve:ServeSubcommand")
    serve.cmd = staticmethod(partial(_serve, serve.cmd))
    # A class is inspected in this process, since a new one wouldn't pretend.
    pkgutil.resolve_name("vllm.model_executor.models.registry")._run_in_subprocess = lambda f: f()


def server_parser() -> argparse.ArgumentParser:
    """The parser of `vllm serve`."""
    parser = pkgutil.resolve_name("vllm.utils.argparse_utils:FlexibleArgumentParser")()
    serve = pkgutil.resolve_name("vllm.entrypoints.cli.serve:ServeSubcommand")()
    return serve.subparser_init(parser.add_subparsers())


def probe(path: str, callee: Any) -> tuple[list[Any], Callable[..., object]] | None:
    """For EngineArgs: the config classes that declare its fields, and a way to try keywords."""
    if path != "vllm.EngineArgs":
        return None
    model = Path("model")
    model.mkdir()
    shutil.copy(Path(__file__).with_name("small_model.json"), model / "config.json")
    configs = [each for each in vars(sys.modules["vllm.config"]).values() if isinstance(each, type)]
    return configs, lambda **keywords: callee(str(model), **keywords).create_engine_config()


def _pretend_cuda() -> None:
    pretend_gpus()
    pretend_operators("_C", "_moe_C")
    sys.meta_path.insert(0, MockPackages(*_COMPILED))
    cuda = pkgutil.resolve_name("vllm.platforms.cuda:NonNvmlCudaPlatform")
    cuda.device_count = classmethod(lambda cls: machine.visible())
    cuda.get_device_capability = classmethod(cuda.get_device_capability.__func__.__wrapped__)
    sys.modules["vllm.platforms"]._current_platform = cuda()
    triton = pkgutil.resolve_name("vllm.triton_utils:triton")
    triton.Config = lambda kwargs, **options: MagicMock(kwargs=kwargs, **options)


def _serve(serve: Callable[[argparse.Namespace], None], args: argparse.Namespace) -> None:
    """Requests go to the front end alone, which stops once it has made a prompt's tokens."""
    if not posting.commands:
        return serve(args)
    entry: Any = importlib.import_module("vllm.entrypoints.launchers.render.entry")
    entry.serve_http = lambda application, **_: posting.send(application, "/render")
    args.model = args.model_tag or args.model
    return asyncio.run(entry.run_launch_fastapi(args))


def _noting_adapters(from_cli_args: Any) -> Any:
    def noting(cls: type, args: argparse.Namespace) -> Any:
        vllm_workers.adapters[:] = [each.path for each in getattr(args, "lora_modules", None) or ()]
        return from_cli_args(cls, args)

    return noting


def _start_workers(self: object, vllm_config: Any, *_arguments: Any, **_keywords: Any) -> NoReturn:
    vllm_workers.start(vllm_config)
    raise Cut


def _cut(*_arguments: object, **_keywords: object) -> NoReturn:
    raise Cut

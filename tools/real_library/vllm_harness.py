"""Runs vLLM up to a validated VllmConfig: no worker starts and no weight is read."""

import argparse
import importlib
import logging
import pkgutil
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from harness import Cut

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
_CUTS = (
    ("vllm.v1.engine.llm_engine:LLMEngine", "__init__"),
    ("vllm.v1.engine.async_llm:AsyncLLM", "__init__"),
    ("vllm.entrypoints.cli.serve", "launch_core_engines"),
    ("vllm.entrypoints.cli.serve", "CoreEngineProcManager"),
    ("vllm.entrypoints.cli.serve", "MultiprocExecutor"),
)


def prepare() -> None:
    """Imports vLLM once, so that each example only has to fork."""
    logging.disable()
    platform = pkgutil.resolve_name("vllm.platforms:current_platform")
    if platform.is_unspecified():
        type(platform).device_type = "cpu"
    for module in _PRELOADED:
        importlib.import_module(module)
    logging.disable(logging.NOTSET)
    for owner, name in _CUTS:
        setattr(pkgutil.resolve_name(owner), name, _cut)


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


def _cut(*_arguments: object, **_keywords: object) -> NoReturn:
    raise Cut

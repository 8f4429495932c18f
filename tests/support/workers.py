"""A small library with a model's constructor and a server, and the catalog's programs for them."""

from __future__ import annotations

import json
import struct
from pathlib import Path

from support.launches import Project

LIBRARY = """\
import argparse
import json
from types import SimpleNamespace

import torch


def parse(argv):
    parser = argparse.ArgumentParser()
    parser.add_argument("model")
    parser.add_argument("--size", type=int, default=1)
    parser.add_argument("--length", type=int, default=4096)
    parser.add_argument("--rank", type=int, default=16)
    parser.add_argument("--port", type=int, default=8000)
    return parser.parse_args(argv)


class Engine:
    def __init__(self, model, size=1, length=4096, rank=16):
        launch(SimpleNamespace(model=model, size=size, length=length, rank=rank))


def launch(settings):
    pass


def adapter(rank):
    pass


class Linear(torch.nn.Module):
    def __init__(self, width, size):
        super().__init__()
        if width % size:
            raise ValueError(f"{width} is not divisible by {size}")


class Attention(torch.nn.Module):
    def __init__(self, heads, window):
        super().__init__()


class Missing(torch.nn.Identity):
    pass


class Layer(torch.nn.Module):
    def __init__(self, config, size, index):
        super().__init__()
        assert config.heads % size == 0
        self.attention = Attention(config.heads // size, config.windows[index])
        self.feed = Linear(config.widths[index], size)
        if not isinstance(self.feed, Missing):
            self.share = 1 // (config.groups // size)


def read(folder):
    with open(f"{folder}/config.json") as file:
        return SimpleNamespace(**json.load(file))


class Sampling:
    def __init__(self, temperature=1.0, max_new_tokens=16):
        if temperature < 0:
            raise ValueError(f"temperature must not be negative, got {temperature}")
"""
WORKERS = """\
import acme


def start(worker, settings):
    gpu, size = machine(), settings.size
    worker.remember(most=settings.rank)
    worker.offer(size=[gpu.count])
    assert size <= (gpu.count or size), "too few GPUs"
    if not on_disk(settings.model):
        return
    config = acme.read(settings.model)
    if config.architectures != ["Known"]:
        raise ValueError(f"{config.architectures[0]} is not supported")
    for name in tensor_names(settings.model, "model", 0, 1):
        if not name.startswith("layers."):
            raise ValueError(f"no place for {name}")

    def linear(self, width):
        holds(self, width * 2**20 // size)
        return NotImplemented

    def attention(self, heads, window):
        caches(self, heads * 2**15, window)

    stand_ins = {"Linear.__init__": linear, "Attention.__init__": attention}
    worker.prepare(config, stand_ins, ("Linear", "Attention"), ("index",))
    worker.offer(size=list(range(size - 1, 0, -1)))
    count = len(config.widths)
    model = worker.layers(config, count, 0, count, lambda index: acme.Layer(config, size, index))
    total = worker.add_up(model, 0.5, settings.length, 0) if gpu.memory else None
    if total is not None:
        worker.offer(length=[total.fitting_length])
        if not total.fits:
            raise ValueError(total.text)


def adapter(rank, most):
    if rank > most:
        raise ValueError(f"rank {rank} is above {most}")
"""
ROUTES = """\
import acme


def serve(argv):
    settings = acme.parse(argv)
    serving(model=settings.model)
    start_workers(settings)
"""
ENDPOINTS = """\
import acme


def answer(server, path, body, content_type):
    if surely(content_type != "application/json"):
        refuse(415, "only JSON is read", content_type)
    if path == "/generate":
        acme.Sampling(**body["sampling"])
    elif surely(body["model"] != server.model):
        refuse(404, "no such model", body["model"], [server.model])
    else:
        acme.Sampling(body.get("temperature", 1))
"""
FILES = {
    "site/acme/__init__.py": LIBRARY,
    "catalog/acme/library.toml": """\
format = 1
import-name = "acme"
distribution = "acme"
title = "Acme"
releases = ["1.2.0"]
checkpoint = "model"

[model-arguments]
"acme.Engine" = [0, "model"]

[server]
commands = ["acme serve"]
entry-point = "acme.Engine"
positional-model = ["acme serve"]

[[entry-points]]
paths = ["acme.Engine"]
""",
    "catalog/acme/assumptions.toml": 'package = "acme"\nunfollowed = ["torch"]\n',
    "catalog/routes.toml": """\
format = 1
library = "acme"
program = "routes.py"

[[workers]]
program = "workers.py"
started-by = ["acme.launch"]
parameter = "settings"
later = { "acme.adapter" = "adapter" }

[[endpoints]]
program = "endpoints.py"
port = 8000
paths = ["/v1/completions", "/generate"]
signs = ["/generate sampling text"]

[[routes]]
commands = ["acme serve"]
function = "serve"

[[images]]
names = ["acme/server"]
entry-point = ["acme", "serve"]
""",
    "catalog/routes.py": ROUTES,
    "catalog/workers.py": WORKERS,
    "catalog/endpoints.py": ENDPOINTS,
}


def project(folder: Path, files: dict[str, str] | None = None, **settings: str) -> Project:
    """Its model has 8 layers of 1 GiB, each with 256 KiB of cache for a token."""
    return Project(folder, FILES | model() | (files or {}), **settings)


def model(**changes: object) -> dict[str, str]:
    config = {"architectures": ["Known"], "heads": 8, "groups": 8, "widths": [1024] * 8}
    config |= {"windows": [None] * 8, **changes}
    return {"project/model/config.json": json.dumps(config)}


def header(*names: str) -> bytes:
    """A safetensors file with these tensors, all empty."""
    empty = {"dtype": "F16", "shape": [0], "data_offsets": [0, 0]}
    text = json.dumps(dict.fromkeys(names, empty)).encode()
    return struct.pack("<Q", len(text)) + text

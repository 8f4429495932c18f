"""Stands in for a machine's GPUs and for the other ranks, so that a model builds on the CPU."""

import importlib.abc
import importlib.machinery
import json
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest.mock import MagicMock

GIB = 1 << 30


@dataclass
class Machine:
    """By default it is never the reason for a failure."""

    name: str = "H100"
    capability: tuple[int, int] = (9, 0)
    memory: int = 100_000 * GIB
    count: int = 1024

    def visible(self) -> int:
        listed = os.environ.get("CUDA_VISIBLE_DEVICES")
        return self.count if listed is None else min(self.count, len(listed.split(",")))


machine = Machine()
measured: dict[str, int] = {}
"""The bytes of the model that was built last: `weights`, and `cache` for one full request."""


class MockPackages(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Supplies compiled packages, in which every name exists."""

    def __init__(self, *names: str) -> None:
        self.names = names

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if not any(f"{name}.".startswith(f"{each}.") for each in self.names):
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        def attribute(name: str) -> MagicMock:
            if name.startswith("__"):
                raise AttributeError(name)
            return MagicMock(name=name)

        vars(module)["__getattr__"] = attribute


def pretend_gpus() -> None:
    """Makes torch answer for `machine`."""
    import torch

    def properties(device: object = None) -> SimpleNamespace:
        major, minor = machine.capability
        sizes = {"total_memory": machine.memory, "multi_processor_count": 108}
        return SimpleNamespace(name=machine.name, major=major, minor=minor, **sizes)

    torch.cuda.get_device_capability = lambda device=None: tuple(machine.capability)
    torch.cuda.get_device_name = lambda device=None: machine.name
    torch.cuda.get_device_properties = properties
    if torch.version.cuda is None:
        schema = "(Tensor dets, Tensor scores, float iou_threshold) -> Tensor"
        torch.library.define("torchvision::nms", schema)
        torch.library.define("torchvision::qnms", schema)


def pretend_operators(*namespaces: str) -> None:
    """Makes every compiled operator of these namespaces exist."""
    import torch

    def register_fake(name: Any, *arguments: Any, **options: Any) -> Any:
        is_pretended = str(name).partition("::")[0] in namespaces
        return (lambda f: f) if is_pretended else real(name, *arguments, **options)

    real, torch.library.register_fake = torch.library.register_fake, register_fake
    for namespace in namespaces:
        setattr(torch.ops, namespace, MagicMock(name=namespace))


def pretend_ranks(count: int) -> None:
    """Makes this process the first of so many, and puts what is meant for a GPU on `meta`."""
    import torch
    from torch.testing._internal.distributed.fake_pg import FakeStore

    torch.distributed.init_process_group("fake", rank=0, world_size=count, store=FakeStore())
    new_group = torch.distributed.new_group
    torch.distributed.new_group = lambda ranks=None, **_: new_group(ranks, backend="fake")
    torch.cuda.current_device = torch.accelerator.current_device_index = lambda: 0
    torch.cuda.Stream = torch.cuda.Event = torch.Stream = torch.Event = MagicMock

    class OnMeta(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None):
            kwargs = dict(kwargs or {})
            if kwargs.get("device") is not None and str(kwargs["device"]) != "cpu":
                kwargs["device"] = "meta"
            if kwargs.get("pin_memory"):
                kwargs["pin_memory"] = False
            return function(*args, **kwargs)

    OnMeta().__enter__()


def bytes_of(model: Any) -> int:
    """The size of a model's parameters. One that is tied to another counts once."""
    return sum(each.numel() * each.element_size() for each in model.parameters())


def stored_tensors(folder: str) -> Iterator[tuple[str, Any]]:
    """A checkpoint's tensors, with no data. Those that only an index names have no shape."""
    import torch

    shapes: dict[str, list[int]] = {}
    for index in Path(folder).glob("*.safetensors.index.json"):
        shapes |= {name: [] for name in json.loads(index.read_text())["weight_map"]}
    for path in Path(folder).glob("*.safetensors"):
        with path.open("rb") as file:
            header = json.loads(file.read(struct.unpack("<Q", file.read(8))[0]))
        shapes |= {name: each["shape"] for name, each in header.items() if "shape" in each}
    return ((name, torch.empty(shape, device="meta")) for name, shape in shapes.items())

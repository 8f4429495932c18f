"""What schedulers and container engines are asked for, in their own notations.

A count is never less than a command may get. Where it could be, there is none.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from willraise.base.machines import AMD, NVIDIA, Wanted
from willraise.launch.mapped import UNKNOWN

ELSEWHERE = Wanted(is_elsewhere=True)
"""For a command on a host of which nothing is said."""
SET_BY_SLURM = ("CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES")
"""Slurm gives these its own values in each job and step."""
CONTAINER_VARIABLE = "NVIDIA_VISIBLE_DEVICES"
"""It can give a container other GPUs than it has asked for."""
AMD_DEVICE, NVIDIA_DEVICE = "/dev/kfd", "nvidia.com/gpu="

_Options = Iterable[tuple[str, str]]
_COUNT = re.compile(r"[1-9][0-9]{0,2}")
_CARD = re.compile(r"[A-Za-z]+[-_ ]?[0-9][\w.-]*")
_DEVICE = re.compile(rf"(?:{re.escape(NVIDIA_DEVICE)})?(?:[0-9]+|GPU-[\w-]+)")
_SHORT_OPTIONS = {"-G": "--gpus", "-n": "--ntasks"}
_REQUESTS = ("--gres", "--gpus-per-node", "--gpus", "--gpus-per-task")


def count_of(text: str | None) -> int | None:
    return int(text) if text and _COUNT.fullmatch(text) else None


def count_of_devices(lists: Iterable[str]) -> int | None:
    """How many whole GPUs some lists such as `0,1` name, by number or by UUID."""
    devices = [each.strip() for text in lists for each in text.split(",")]
    return len(devices) if devices and all(map(_DEVICE.fullmatch, devices)) else None


def of_card(text: str) -> Wanted:
    """That of `CARD:COUNT`, `COUNT` or `CARD`. A word such as `$N` may be either of the two."""
    name, colon, count = text.rpartition(":")
    if colon or count_of(count):
        return Wanted(count_of(count), name.partition(":")[0] or None)
    return Wanted(1, text) if _CARD.fullmatch(text) else Wanted()


def of_job_header(script: str) -> Wanted:
    """That of the `#SBATCH` lines, which Slurm reads up to the first command."""
    words: list[str] = []
    for line in script.splitlines() if "#SBATCH" in script else ():
        if line.strip() and not line.lstrip().startswith("#"):
            break
        with suppress(ValueError):
            words += shlex.split(line[1:], comments=True)[1:] if _is_directive(line) else ()
    return ELSEWHERE if {"hetjob", "packjob"} & {*words} else of_slurm(_options_in(words))


def of_slurm(options: _Options) -> Wanted:
    """The most that one node has. A later option replaces an earlier one of its name."""
    given = {_SHORT_OPTIONS.get(option, option): value for option, value in options}
    requests = ((name, _request(name, given[name])) for name in _REQUESTS if name in given)
    asked = {name: each for name, each in requests if each is not None}
    if not asked:
        return Wanted()
    counts = {name: each.gpus for name, each in asked.items()}
    if each_task := counts.get("--gpus-per-task"):
        tasks = (count_of(given.get(name)) for name in ("--ntasks-per-node", "--ntasks"))
        counts["--gpus-per-task"] = each_task * min(filter(None, tasks), default=0)
    count = counts.get("--gpus-per-node") or max(filter(None, counts.values()), default=None)
    is_vague = any(each.gpus is None for each in asked.values())
    # Such a job is given every GPU of its nodes.
    if is_vague or given.get("--exclusive", "user") not in ("user", "mcs"):
        count = None
    name = next((each.name for each in asked.values() if each.name), None)
    return Wanted(count, name, is_elsewhere=count is None)


def of_container(options: _Options, host: Wanted) -> Wanted:
    """That of `docker run` and its like. The engine isn't bound by the job that calls it."""
    counts: list[int | None] = []
    vendors, is_unbound = set(), False
    for option, value in options:
        if option == "--gpus":
            counts.append(_count_of_request(value.strip('"')))
            vendors.add(NVIDIA)
        elif option == "--device" and value.startswith(NVIDIA_DEVICE):
            counts.append(count_of_devices([value]))
            vendors.add(NVIDIA)
        elif option == "--device" and value.startswith(AMD_DEVICE):
            vendors.add(AMD)
        is_unbound |= option == "--privileged" or value.startswith(CONTAINER_VARIABLE)
    is_counted = bool(counts) and all(counts) and not is_unbound and AMD not in vendors
    count = sum(each or 0 for each in counts) if is_counted else None
    vendor = AMD if AMD in vendors else next(iter(vendors), host.vendor)
    return Wanted(count, host.name, vendor, host.is_elsewhere or bool(host.gpus and not count))


def _request(option: str, value: str) -> Wanted | None:
    """None if it isn't about GPUs."""
    parts = value.split(",")
    if option == "--gres":
        resources = (each.removeprefix("gres/").partition(":") for each in parts)
        parts = [amount or "1" for name, _, amount in resources if name == "gpu"]
        if not parts and UNKNOWN not in value and not value.startswith(("shard", "mps")):
            return None
    return of_card(parts[0]) if len(parts) == 1 else Wanted()


def _count_of_request(text: str) -> int | None:
    """Such as `2`, `count=2,driver=nvidia` or `device=0,1`."""
    first = re.split(r'"?,"?\w+=', text, maxsplit=1)[0]
    if first.startswith("device="):
        return count_of_devices([first.removeprefix("device=")])
    return count_of(first.removeprefix("count="))


def _options_in(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    for word, after in zip(words, [*words[1:], ""], strict=False):
        if word.startswith("--") and "=" in word:
            yield word.partition("=")[::2]
        elif word[:2] in _SHORT_OPTIONS and word[2:]:
            yield word[:2], word[2:]
        else:
            yield word, after


def _is_directive(line: str) -> bool:
    return line.startswith("#SBATCH") and line[7:8].isspace()
